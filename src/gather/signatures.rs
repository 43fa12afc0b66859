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
pub struct FileNames(Vec<String>);

impl FileNames {
    /// `members` are sorted.
    pub fn of(members: &[Member]) -> Self {
        let files = members.iter().filter(|member| member.kind != Kind::Folder && member.exact);
        Self(files.map(|member| member.name.clone()).collect())
    }

    /// Only the usual names of one file's signatures, found without listing the folder.
    pub fn probed(root: &Root, signed: &str) -> Self {
        let endings = names::SIGNATURE_ENDINGS.iter().chain(&names::CERTIFICATE_ENDINGS);
        let mut found: Vec<_> =
            endings.map(|ending| format!("{signed}.{ending}")).filter(|name| root.has(name)).collect();
        found.sort_unstable();
        Self(found)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.binary_search_by(|known| known.as_str().cmp(name)).is_ok()
    }

    /// Each name `NAME.ENDING`, with its ending.
    pub fn companions_of<'a>(&'a self, name: &str) -> Vec<(&'a str, &'a str)> {
        let prefix = format!("{name}.");
        let first = self.0.partition_point(|known| *known < prefix);
        self.all().skip(first).map_while(|known| Some((known, known.strip_prefix(&prefix)?))).collect()
    }

    pub fn signatures_of(&self, name: &str) -> Vec<&str> {
        let is_wanted = |ending| names::is_signature_ending(ending) || names::is_certificate_ending(ending);
        self.companions_of(name).into_iter().filter(|(_, ending)| is_wanted(ending)).map(|(name, _)| name).collect()
    }

    /// The attestations that may be about any file here, and how many more were left out for their number.
    pub fn attestations(&self) -> (Vec<&str>, usize) {
        let mut found: Vec<_> = self.all().filter(|name| names::attestation_stem(name).is_some()).collect();
        let all = found.len();
        if found.len() > MOST_COMPANIONS_OF_OTHERS {
            found.retain(|name| names::attestation_stem(name).is_some_and(|stem| !self.has(stem)));
        }
        if found.len() > MOST_COMPANIONS_OF_OTHERS {
            found.retain(|name| *name == "multiple.intoto.jsonl");
        }
        let left_out = all - found.len();
        (found, left_out)
    }

    pub fn has_any_saved_by_gh(&self) -> bool {
        let first = self.0.partition_point(|known| known.as_str() < "sha");
        self.all().skip(first).take_while(|name| name.starts_with("sha")).any(|name| name.ends_with(".jsonl"))
    }

    /// What `gh attestation download` saves. On Windows it writes a dash for the colon.
    pub fn saved_by_gh(&self, digests: &[Digest]) -> Vec<String> {
        let mut found = Vec::new();
        for digest in digests {
            let algorithm = digest.algorithm().prefix();
            found.extend([':', '-', '_'].map(|mark| format!("{algorithm}{mark}{digest}.jsonl")));
        }
        found.retain(|name| self.has(name));
        found
    }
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
