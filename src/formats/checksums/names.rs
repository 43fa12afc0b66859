//! What the name of a list says.

use crate::util::digest::Algorithm;

/// The name without the endings that say only that it is text, or that it is clear-signed.
fn stem(name: &str) -> &str {
    let mut stem = name;
    while let Some((before, ending)) = stem.rsplit_once('.')
        && ["txt", "asc", "sig"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    {
        stem = before;
    }
    stem
}

fn without_sum(word: &str) -> &str {
    word.trim_end_matches("sums").trim_end_matches("sum")
}

/// The file that a list called `NAME.sha256` or `NAME.sha256.txt` is about.
pub fn subject_of(list: &str) -> Option<&str> {
    let (subject, ending) = stem(list).rsplit_once('.')?;
    let ending = ending.to_ascii_lowercase();
    (Algorithm::named_in_list(without_sum(&ending)).is_some() || ending == "sha3").then_some(subject)
}

/// Whether the name is like `SHA256SUMS`, `md5sum.txt`, `app_1.0_checksums.txt` or `app.tar.gz.sha256`.
///
/// The names of BLAKE and SHA-3 lists are not among these. Such a list usually lies beside one of SHA-2, which then
/// stays the folder's own.
pub fn is_usual_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let stem = name.strip_suffix(".txt").unwrap_or(&name);
    let last_word = stem.rsplit(['.', '_', '-']).next().unwrap_or_default();
    let summed = last_word.strip_suffix("sums").or_else(|| last_word.strip_suffix("sum"));
    stem.rsplit_once('.').is_some_and(|(_, ending)| Algorithm::named(ending.trim_end_matches("sum")).is_some())
        || last_word.starts_with("shasums")
        || summed.is_some_and(|what| what == "check" || Algorithm::named(what).is_some())
}

/// Whether a name has `sums`, `checksum` or an algorithm in it, or is like `hashes.txt`, so that the file is worth a look.
pub fn may_be_list(name: &str) -> bool {
    const WORDS: [&str; 12] =
        ["sums", "checksum", "md5", "sha1", "sha2", "sha3", "sha5", "sha-", "blake", "b2sum", "b3sum", ".digests"];
    let name = name.to_ascii_lowercase();
    WORDS.iter().any(|word| name.contains(word))
        || subject_of(&name).is_some()
        || name.ends_with(".mds")
        || matches!(stem(&name), "hashes" | "digests")
}

/// Whether a name is that of a list, and does not end like that of a program, as `checksums.sh` does.
pub fn is_only_a_list(name: &str) -> bool {
    let ending = stem(name).rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_foreign = ending.starts_with(|c: char| c.is_alphabetic()) && !may_be_list(&format!("x.{ending}"));
    may_be_list(name) && (!is_foreign || stem(name) != name)
}

/// The algorithms that a list's name may mean, those of its last word first. No two of one word have the same length.
pub fn algorithms_of(list: &str) -> Vec<Algorithm> {
    let list = list.to_ascii_lowercase().replace("sha-", "sha").replace("shasums", "sha");
    let mut algorithms = Vec::new();
    for word in list.rsplit(|c: char| !c.is_ascii_alphanumeric()).map(without_sum) {
        match word {
            "sha3" => {
                algorithms.extend([Algorithm::Sha3_224, Algorithm::Sha3_256, Algorithm::Sha3_384, Algorithm::Sha3_512])
            }
            "b2" | "blake2" | "blake2b" => {
                algorithms.extend([Algorithm::Blake2b256, Algorithm::Blake2b384, Algorithm::Blake2b512])
            }
            _ if word.starts_with(['s', 'b']) => algorithms.extend(Algorithm::named_in_list(word)),
            _ => {}
        }
    }
    algorithms
}
