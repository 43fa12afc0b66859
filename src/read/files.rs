//! The one inventory check that every format shares: listed against present, by size and digest.

use std::collections::{HashMap, HashSet};

use super::content::Content;
use super::unicode_names::Spellings;
use super::{changes, paths};
use crate::json::Node;
use crate::model::{Code, Finding, Place};
use crate::pipeline::request::Request;
use crate::source::{ReadError, Root, SafePath};
use crate::util::digest::{Algorithm, Digest, Hasher};

/// A changed file up to this size is read again, to say whether line ends are to blame.
const EXPLAINED_BYTES: u64 = 32 * 1024 * 1024;

/// A file as a manifest lists it.
pub struct ExpectedFile<'a> {
    pub path: SafePath,
    pub digests: Vec<Digest>,
    pub size: Option<u64>,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// An object with the keys `path`, `sha256` and perhaps `bytes`.
    Json(Node<'a>),
    Line(&'a str, usize),
}

impl<'a> ExpectedFile<'a> {
    /// A digest or size that cannot be read is left out: the schema has reported it.
    pub fn of(object: Node<'a>, path: SafePath) -> Self {
        let digest = object.get("sha256").str().and_then(|hex| Digest::parse(Algorithm::Sha256, hex));
        let size = object.get("bytes").int().and_then(|size| size.try_into().ok());
        Self { path, digests: digest.map_or_else(Vec::new, |digest| vec![digest]), size, origin: Origin::Json(object) }
    }
}

impl Origin<'_> {
    pub fn place(self, key: &str) -> Place {
        match self {
            Self::Json(object) => object.get(key).place(),
            Self::Line(file, line) => Place::line(file, line),
        }
    }
}

/// What became of one listed file.
pub struct FileResult<T> {
    /// Absent if it could not be read to its end.
    pub file: Option<HashedFile<T>>,
    pub findings: Vec<Finding>,
}

pub struct HashedFile<T> {
    pub size: u64,
    pub sha256: Option<Digest>,
    pub hard_linked: bool,
    pub value: T,
}

impl<T> HashedFile<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> HashedFile<U> {
        HashedFile { size: self.size, sha256: self.sha256, hard_linked: self.hard_linked, value: change(self.value) }
    }
}

/// Reads each listed file once, on all cores, and lets `inspect` see the bytes as they are hashed.
/// Afterwards each `path` is spelled as it is on disk.
pub fn check<T: Send + Sync>(
    root: &Root,
    listed: &mut [ExpectedFile<'_>],
    request: &Request,
    inspect: impl Fn(usize, &SafePath, &mut Content<'_>) -> Result<T, ReadError> + Sync,
) -> Vec<FileResult<T>> {
    let respelled = respell(root, listed);
    let listed = &*listed;
    let files: Vec<_> = listed.iter().map(|file| &file.path).collect();
    let hasher = |index: usize| {
        let digests = listed.get(index).map_or(&[][..], |file| &file.digests);
        Hasher::new(
            digests
                .iter()
                .map(Digest::algorithm)
                .chain((digests.is_empty() || request.needs_sha256).then_some(Algorithm::Sha256)),
        )
    };
    let results = root.read_each(&files, request.jobs, hasher, |index, mut content| {
        let file = listed.get(index).ok_or(ReadError::Missing)?;
        let value = inspect(index, &file.path, &mut content)?;
        let (size, hard_linked) = (content.size(), content.hard_linked());
        let digests = content.finish()?;
        let findings = compare(file, size, &digests);
        let sha256 = digests.into_iter().find(|digest| digest.algorithm() == Algorithm::Sha256);
        Ok(FileResult { file: Some(HashedFile { size, sha256, hard_linked, value }), findings })
    });
    let refused = |file: &ExpectedFile<'_>, fault| {
        let finding = paths::ENTRY.refuse(file.path.as_str(), &fault).against(file.origin.place("path"));
        FileResult { file: None, findings: vec![finding] }
    };
    let mut seen: Vec<_> = results
        .into_iter()
        .zip(listed)
        .map(|(result, file)| result.unwrap_or_else(|fault| refused(file, fault)))
        .collect();
    explain_changes(root, listed, &mut seen, request.jobs);
    for (index, warning) in respelled {
        seen.get_mut(index).into_iter().for_each(|seen| seen.findings.push(warning.clone()));
    }
    seen
}

fn compare(file: &ExpectedFile<'_>, size: u64, digests: &[Digest]) -> Vec<Finding> {
    let path = file.path.as_str();
    let sizes = changes::size(path, file.size, size).map(|finding| finding.against(file.origin.place("bytes")));
    let digest = file.digests.iter().find_map(|listed| changes::digest(path, listed, digests, Code::HashMismatch));
    sizes.into_iter().chain(digest.map(|finding| finding.against(file.origin.place("sha256")))).collect()
}

fn explain_changes<T>(root: &Root, listed: &[ExpectedFile<'_>], seen: &mut [FileResult<T>], jobs: usize) {
    let is_change = |finding: &Finding| matches!(finding.code, Code::HashMismatch | Code::SizeMismatch);
    let small = |seen: &FileResult<T>| seen.file.as_ref().is_some_and(|file| file.size <= EXPLAINED_BYTES);
    let (files, changed): (Vec<_>, Vec<_>) =
        listed.iter().zip(seen).filter(|(_, seen)| seen.findings.iter().any(is_change) && small(seen)).unzip();
    if files.is_empty() {
        return;
    }
    let paths: Vec<_> = files.iter().map(|file| &file.path).collect();
    let helps = root.read_each(
        &paths,
        jobs,
        |_| Hasher::default(),
        |index, content| {
            Ok(files.get(index).and_then(|file| file.digests.first()).and_then(|digest| culprit(content, digest)))
        },
    );
    for (seen, help) in changed.into_iter().zip(helps) {
        let help = help.ok().flatten();
        seen.findings
            .iter_mut()
            .filter(|finding| is_change(finding))
            .for_each(|finding| finding.help.clone_from(&help));
    }
}

fn culprit(mut content: Content<'_>, listed: &Digest) -> Option<String> {
    let mut culprit = changes::Conversion::new(listed);
    while let Some(chunk) = content.next_chunk() {
        culprit.feed(chunk);
    }
    culprit.help()
}

/// For each file that an earlier item lists too, its number and the finding.
pub fn repeated(listed: &[ExpectedFile<'_>]) -> Vec<(usize, Finding)> {
    let mut first = HashMap::with_capacity(listed.len());
    let repeats = listed.iter().enumerate().filter_map(|(index, file)| {
        let earlier =
            listed.get(*first.entry(&file.path).or_insert(index)).filter(|earlier| !std::ptr::eq(*earlier, file))?;
        let finding = paths::listed_twice(file.path.as_str());
        Some((index, finding.at(file.origin.place("path")).against(earlier.origin.place("path"))))
    });
    repeats.collect()
}

/// Gives a name that is not on disk the spelling of the one file that differs only in normal form,
/// unless another item lists that file: two names never share one file.
fn respell(root: &Root, listed: &mut [ExpectedFile<'_>]) -> Vec<(usize, Finding)> {
    let accented = |file: &ExpectedFile<'_>| !file.path.as_str().is_ascii();
    let mut taken: HashSet<_> = listed.iter().filter(|file| accented(file)).map(|file| file.path.clone()).collect();
    let mut spellings = Spellings::new(root);
    let mut warnings = Vec::new();
    for (index, file) in listed.iter_mut().enumerate().filter(|(_, file)| accented(file)) {
        if let Some(on_disk) = spellings.on_disk(&file.path).filter(|on_disk| taken.insert(on_disk.clone())) {
            warnings.push((index, paths::other_normal_form(&on_disk).against(file.origin.place("path"))));
            file.path = on_disk;
        }
    }
    warnings
}
