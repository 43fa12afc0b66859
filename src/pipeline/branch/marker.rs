//! Evidence branches: ours, and those of no-mistakes.

use crate::util::digest::Digest;

pub const MARKER: &str = ".evidence-bundle-branch";
/// Branches that exist hold these very bytes, so they can never change.
pub const MARKER_TEXT: &str =
    "This branch holds release evidence, added by `evidence publish`. It shares no history with the code.\n";
pub const MESSAGE_PREFIX: &str = "evidence: publish ";

/// Each marker's name and SHA-256.
pub fn markers() -> [(&'static str, String); 2] {
    let no_mistakes = "8fe23c54da175eb1722e691c425269294dc4c48ce8cc59c3964d4c45a93fd324";
    [(MARKER, Digest::sha256(MARKER_TEXT.as_bytes()).hex()), (".no-mistakes-evidence", no_mistakes.to_owned())]
}

pub fn is_marker(path: &str) -> bool {
    markers().iter().any(|(name, _)| *name == path)
}

/// Git's rules for a branch name, without the names that mean something else to it.
pub fn is_valid_name(name: &str) -> bool {
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let bad_char = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    let reserved =
        name == "@" || name == "HEAD" || name.starts_with("refs/") || name.starts_with('-') || name.ends_with('.');
    !(reserved
        || name.contains("..")
        || name.contains("@{")
        || name.contains(bad_char)
        || name.split('/').any(bad_part))
}

/// The folder that a commit of no-mistakes writes to, below its configured one.
pub fn no_mistakes_folder(message: &str) -> Option<String> {
    let (branch, run) = message.strip_prefix("no-mistakes: evidence for ")?.strip_suffix(')')?.rsplit_once(" (run ")?;
    let slug = |part: &str| {
        let words: Vec<_> = part
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        words.join("-")
    };
    let parts: Vec<_> = branch.split('/').map(slug).filter(|part| !matches!(part.as_str(), "" | "." | "..")).collect();
    Some(if parts.is_empty() { run.to_owned() } else { parts.join("/") })
}
