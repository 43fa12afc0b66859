//! The JSON files that the caller's own rules are about.

use std::collections::{BTreeSet, HashSet};

use super::{Evidence, Gatherer};
use crate::model::Finding;
use crate::source::{ReadError, Root, SafePath, Target};
use crate::util::digest::{Algorithm, Digest, Hasher};
use crate::util::pattern::Pattern;
use crate::util::{limits, text};

pub struct Document {
    pub path: String,
    /// The id of its entry. An ignored file has none.
    pub id: Option<String>,
    /// The number of its scope, if it is a download. That of any other file follows from its path.
    pub scope: Option<usize>,
    /// Those that name it.
    pub patterns: BTreeSet<String>,
    /// The error follows "it".
    pub text: Result<String, String>,
}

/// Which files one rule is about.
pub struct DocumentRule<'a> {
    pub path: &'a Pattern,
    /// Whether the file with this path is in the rule's scope.
    pub reaches: Box<dyn Fn(&str) -> bool + Sync + 'a>,
}

impl Document {
    pub(super) fn of(
        path: &str,
        id: Option<&str>,
        bytes: Result<Vec<u8>, ReadError>,
        target: &Target,
        gatherer: &Gatherer<'_>,
    ) -> Self {
        let patterns = patterns_for(path, target, gatherer);
        Self { path: path.to_owned(), id: id.map(str::to_owned), scope: None, patterns, text: text_of(bytes) }
    }
}

/// A file is known by its path in the target, and also as the report shows it.
pub(super) fn patterns_for(path: &str, target: &Target, gatherer: &Gatherer<'_>) -> BTreeSet<String> {
    if gatherer.documents.is_empty() {
        return BTreeSet::new();
    }
    let shown = if target.named_as.is_empty() { path.to_owned() } else { format!("{}/{path}", target.named_as) };
    let names_it = |rule: &&DocumentRule<'_>| {
        (rule.path.names_path(path) || rule.path.names_path(&shown)) && (rule.reaches)(&shown)
    };
    gatherer.documents.iter().filter(names_it).map(|rule| rule.path.as_str().to_owned()).collect()
}

/// Those in archives have been read with the reports there.
pub(super) fn read(evidence: &mut Evidence, target: &Target, gatherer: &Gatherer<'_>) {
    let Evidence { outcome, documents, findings, unknown, .. } = evidence;
    let archives: HashSet<_> = documents.iter().filter_map(|document| document.id.clone()).collect();
    let rows = outcome.entries.iter().filter(|row| !archives.contains(&row.id)).map(|row| (&row.path, Some(row)));
    let (mut paths, mut total) = (HashSet::new(), 0);
    for (path, row) in rows.chain(target.ignored.iter().map(|path| (path, None))) {
        if patterns_for(path, target, gatherer).is_empty() {
            continue;
        }
        let bytes = SafePath::found(path).map_err(|_| ReadError::Missing);
        let bytes =
            bytes.and_then(|path| bytes_of(&target.root, &path, row.and_then(|row| row.sha256.as_ref()), gatherer));
        total += bytes.as_ref().map_or(0, Vec::len);
        if let Err(limit) = limits::DOCUMENT_BYTES.check(total) {
            return findings.push(Finding::past(limit, "the content").help("Let the rules' `path` match fewer files."));
        }
        documents.push(Document::of(path, row.map(|row| row.id.as_str()), bytes, target, gatherer));
        paths.insert(path);
    }
    unknown.retain(|(file, _)| !paths.contains(file));
}

/// They must be the bytes that were hashed.
pub(super) fn bytes_of(
    root: &Root,
    path: &SafePath,
    sha256: Option<&Digest>,
    gatherer: &Gatherer<'_>,
) -> Result<Vec<u8>, ReadError> {
    gatherer.reader.one(
        root,
        path,
        || Hasher::new([Algorithm::Sha256]),
        |mut content| {
            let (bytes, digests) = (content.whole(|_| {})?, content.finish()?);
            let is_same = sha256.is_none_or(|sha256| digests.contains(sha256));
            if is_same { Ok(bytes) } else { Err(ReadError::Unreadable("it changed during the run".into())) }
        },
    )
}

pub(super) fn text_of(bytes: Result<Vec<u8>, ReadError>) -> Result<String, String> {
    let bytes = bytes.map_err(|error| error.to_string())?;
    let decoded = text::decode(&bytes);
    if decoded.is_malformed { Err("is not UTF-8".into()) } else { Ok(decoded.text.into_owned()) }
}
