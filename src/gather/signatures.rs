//! Finds the signatures that lie beside a file, and checks them against it.

use crate::model::Code;
use crate::read::{Loader, paths};
use crate::source::host::LoadedFile;
use crate::source::{Kind, Member, Root, SafePath};
use crate::trust::{
    Attempt, Context, Message, Pending, SignatureError, SignatureFile, Signer, Source, TrustPolicy, names,
};
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;

/// Files such as `OTHER.sha256` or `OTHER.intoto.jsonl` are most likely about `OTHER`. If a folder has more of them
/// than this, they are not opened for the sake of another file.
pub const MOST_COMPANIONS_OF_OTHERS: usize = 100;

/// What `gh` writes between an algorithm and a digest. On Windows it cannot be a colon.
const DIGEST_MARKS: [char; 3] = [':', '-', '_'];

/// A file of signatures, parsed.
pub struct Found<'p> {
    /// As a report shows it.
    pub path: String,
    pub source: Source,
    pub file: SignatureFile<'p>,
}

impl<'p> Found<'p> {
    pub fn named(named: &LoadedFile, policy: &'p TrustPolicy) -> Self {
        let file = match &named.bytes {
            Ok(bytes) => SignatureFile::parse(bytes, policy),
            Err(error) => SignatureFile::unusable(SignatureError::Damaged(format!("its file {error}")), policy),
        };
        Self { path: named.name.clone(), source: Source::Caller, file }
    }

    /// One attempt for each of the file's signatures.
    pub fn attempts(&self, verdicts: Vec<Result<Signer, SignatureError>>, context: &Context) -> Vec<Attempt> {
        let attempt = |(result, claim): (_, Option<&str>)| Attempt {
            path: self.path.clone(),
            source: self.source,
            context: context.clone(),
            claim: claim.map(str::to_owned),
            result,
        };
        verdicts.into_iter().zip(self.file.claims()).map(attempt).collect()
    }
}

/// The names of a folder's files, sorted.
pub struct FileNames {
    names: Vec<String>,
    has_sha512_name: bool,
}

/// The attestations of a folder, which may be about any file in it.
pub struct Attestations<'a> {
    pub of_any_file: Vec<&'a str>,
    /// Those that are named for a file which is there. If there are too many, each is only read for its own.
    pub of_one_file: Vec<&'a str>,
    pub has_too_many: bool,
}

impl FileNames {
    fn new(names: Vec<String>) -> Self {
        let has_sha512_name = names.iter().any(|name| name.starts_with("sha512") && name.ends_with(".jsonl"));
        Self { names, has_sha512_name }
    }

    /// `members` are sorted.
    pub fn of(members: &[Member]) -> Self {
        let files = members.iter().filter(|member| member.kind != Kind::Folder && member.exact);
        Self::new(files.map(|member| member.name.clone()).collect())
    }

    /// Only the usual names of one file's signatures, found without listing the folder.
    pub fn probed(root: &Root, signed: &str) -> Self {
        let endings = names::SIGNATURE_ENDINGS.iter().chain(&names::CERTIFICATE_ENDINGS);
        let mut found: Vec<_> =
            endings.map(|ending| format!("{signed}.{ending}")).filter(|name| root.has(name)).collect();
        found.sort_unstable();
        Self::new(found)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.binary_search_by(|known| known.as_str().cmp(name)).is_ok()
    }

    /// Each name `NAME.ENDING`, with its ending.
    pub fn companions_of<'a>(&'a self, name: &str) -> Vec<(&'a str, &'a str)> {
        self.starting_with(format!("{name}.")).collect()
    }

    /// Each with the rest of its name.
    fn starting_with(&self, prefix: String) -> impl Iterator<Item = (&str, &str)> {
        let from_first = self.names.get(self.names.partition_point(|known| *known < prefix)..).unwrap_or_default();
        from_first.iter().map_while(move |known| Some((known.as_str(), known.strip_prefix(&prefix)?)))
    }

    /// The file here that a signature of this name is for. If several fit, it is the one with the longest name:
    /// `app.zip.sigstore.json` is for `app.zip`, and not for `app`.
    pub fn signed_by<'a>(&self, signature: &'a str) -> Option<&'a str> {
        let fitting = names::splits(signature).filter(|(signed, ending)| is_wanted(ending) && self.has(signed));
        fitting.last().map(|(signed, _)| signed)
    }

    /// `name` need not be here, since a file may have been published under another name.
    pub fn signatures_of(&self, name: &str) -> Vec<&str> {
        let mut found = self.named_for(name);
        found.retain(|signature| !self.is_for_longer_name(signature, name));
        found
    }

    /// The signatures of files such as `NAME.sbom`, if there are few. One may be an attestation of `NAME` all the same.
    pub fn signatures_of_companions(&self, name: &str) -> Vec<&str> {
        let mut found = self.named_for(name);
        found.retain(|signature| self.is_for_longer_name(signature, name));
        if found.len() > MOST_COMPANIONS_OF_OTHERS { Vec::new() } else { found }
    }

    fn named_for(&self, name: &str) -> Vec<&str> {
        self.starting_with(format!("{name}.")).filter(|(_, ending)| is_wanted(ending)).map(|(name, _)| name).collect()
    }

    fn is_for_longer_name(&self, signature: &str, name: &str) -> bool {
        self.signed_by(signature).is_some_and(|signed| signed.len() > name.len())
    }

    pub fn attestations(&self) -> Attestations<'_> {
        let all = self.all().filter(|name| names::attestation_stem(name).is_some());
        let (mut of_one_file, of_any_file): (Vec<_>, _) = all.partition(|name| self.signed_by(name).is_some());
        let has_too_many = of_one_file.len() > MOST_COMPANIONS_OF_OTHERS;
        if has_too_many {
            of_one_file.clear();
        }
        Attestations { of_any_file, of_one_file, has_too_many }
    }

    pub fn has_any_saved_by_gh(&self) -> bool {
        self.starting_with("sha".into()).any(|(name, _)| name.ends_with(".jsonl"))
    }

    /// What `gh attestation download` saves.
    pub fn saved_by_gh(&self, digests: &[Digest]) -> Vec<String> {
        let mut found = Vec::new();
        for digest in digests {
            let algorithm = digest.algorithm().prefix();
            found.extend(DIGEST_MARKS.map(|mark| format!("{algorithm}{mark}{digest}.jsonl")));
        }
        found.retain(|name| self.has(name));
        found
    }

    /// The digests that `saved_by_gh` needs. SHA-512 costs a second hash, so it is only among them if a name asks for it.
    pub fn algorithms_of_gh(&self) -> Vec<Algorithm> {
        if self.has_sha512_name { vec![Algorithm::Sha256, Algorithm::Sha512] } else { vec![Algorithm::Sha256] }
    }

    pub fn saved_by_gh_for(&self, bytes: &[u8]) -> Vec<String> {
        self.saved_by_gh(&Digest::all_of(bytes, self.algorithms_of_gh()))
    }
}

fn is_wanted(ending: &str) -> bool {
    names::is_signature_ending(ending) || names::is_labelled_ending(ending) || names::is_certificate_ending(ending)
}

/// Reads files of signatures from the loader's folder, until they pass a limit together. `shown` gives a name's path.
pub fn read<'p, N: AsRef<str>>(
    names: &[N],
    loader: &mut Loader<'_>,
    policy: &'p TrustPolicy,
    shown: impl Fn(&str) -> String,
) -> Vec<Found<'p>> {
    let (mut found, mut total_bytes, mut total_signatures) = (Vec::new(), 0, 0);
    for name in names.iter().map(AsRef::as_ref) {
        let Ok(path) = SafePath::found(name) else { continue };
        let beside = |file| Found { path: shown(name), source: Source::Beside, file };
        let file = match loader.signature_within(&path, &paths::ENTRY, limits::SIGNATURE_BYTES) {
            Ok(bytes) => {
                total_bytes += bytes.len();
                SignatureFile::parse(&bytes, policy)
            }
            Err(finding) if finding.code == Code::LimitExceeded => {
                SignatureFile::unusable(limits::SIGNATURE_BYTES.into(), policy)
            }
            Err(finding) => {
                let why = format!("{}. Name what it stands for with --signature", finding.message);
                SignatureFile::unusable(SignatureError::Unsupported(why), policy)
            }
        };
        total_signatures += file.count();
        if let Err(limit) = limits::SIGNED_BYTES.check(total_bytes).and(limits::SIGNATURES.check(total_signatures)) {
            return vec![beside(SignatureFile::unusable(limit.into(), policy))];
        }
        if names::may_be_other_file(name) && file.is_junk() {
            continue;
        }
        // A `.pem` file is often a key, and a key that lies beside a file is never trusted.
        let has_certificate_name = name.rsplit('.').next().is_some_and(names::is_certificate_ending);
        if file.is_certificate() || !has_certificate_name {
            found.push(beside(file));
        }
    }
    found
}

/// All the signatures of one file, while its bytes go by.
pub struct Checking<'a> {
    files: Vec<(&'a Found<'a>, Pending<'a>)>,
    past_limit: Option<limits::Limit>,
}

impl<'a> Checking<'a> {
    pub fn start(files: &[&'a Found<'a>]) -> Self {
        let files: Vec<_> = files.iter().map(|found| (*found, found.file.start())).collect();
        let streams: usize = files.iter().map(|(_, pending)| pending.streams()).sum();
        Self { files, past_limit: limits::STREAMED_SIGNATURES.check(streams).err() }
    }

    pub fn algorithms(&self) -> Vec<Algorithm> {
        self.files.iter().flat_map(|(_, pending)| pending.algorithms()).collect()
    }

    pub fn update(&mut self, chunk: &[u8]) {
        if self.past_limit.is_none() {
            for (_, pending) in &mut self.files {
                pending.update(chunk);
            }
        }
    }

    pub fn finish(self, message: Message<'_>, context: &Context) -> Vec<Attempt> {
        if let (Some(limit), Some((found, _))) = (self.past_limit, self.files.first()) {
            return found.attempts(vec![Err(limit.into())], context);
        }
        let has_certificate = self.files.iter().any(|(found, _)| found.file.is_certificate());
        let mut attempts = Vec::new();
        for (found, pending) in self.files {
            let verdicts = pending.finish(message);
            // A bare signature beside a certificate is that certificate's, whose own attempt says what to do.
            if !(has_certificate && found.file.is_bare() && verdicts.iter().all(Result::is_err)) {
                attempts.extend(found.attempts(verdicts, context));
            }
        }
        attempts
    }
}

/// Checks signatures against bytes that are in memory.
pub fn verify(files: &[&Found<'_>], bytes: &[u8], context: &Context) -> Vec<Attempt> {
    let mut checking = Checking::start(files);
    let digests = Digest::all_of(bytes, checking.algorithms());
    checking.update(bytes);
    checking.finish(Message { digests: &digests, has_bytes: true }, context)
}

/// The attempts of a file that holds its own signature, as a clear-signed list does.
pub fn verify_inline(
    path: &str,
    bytes: &[u8],
    policy: &TrustPolicy,
    source: Source,
    context: &Context,
) -> Vec<Attempt> {
    if crate::trust::inline::split(bytes).is_none() {
        return Vec::new();
    }
    let found = Found { path: path.to_owned(), source, file: SignatureFile::parse(bytes, policy) };
    found.attempts(found.file.verify_own_message(), context)
}
