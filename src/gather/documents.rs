//! The JSON files that the caller's own rules are about.

use std::collections::{BTreeSet, HashSet};

use super::{Evidence, Gatherer};
use crate::model::Finding;
use crate::source::{ReadError, Root, SafePath, Target};
use crate::util::digest::{Algorithm, Digest, Hasher};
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

/// A file is known by its path in the target, and also as the report shows it.
pub(super) fn patterns_for(path: &str, target: &Target, gatherer: &Gatherer<'_>) -> BTreeSet<String> {
    let shown =
        (!gatherer.documents.is_empty() && !target.named_as.is_empty()).then(|| format!("{}/{path}", target.named_as));
    let naming = gatherer
        .documents
        .iter()
        .filter(|pattern| shown.as_deref().into_iter().chain([path]).any(|path| pattern.names_path(path)));
    naming.map(|pattern| pattern.as_str().to_owned()).collect()
}

pub(super) fn read(evidence: &mut Evidence, target: &Target, gatherer: &Gatherer<'_>) {
    if gatherer.documents.is_empty() {
        return;
    }
    let rows = evidence.outcome.entries.iter().map(|row| (&row.path, Some(row)));
    let mut bytes = 0;
    for (path, row) in rows.chain(target.ignored.iter().map(|path| (path, None))) {
        let patterns = patterns_for(path, target, gatherer);
        if patterns.is_empty() {
            continue;
        }
        let text = SafePath::found(path).map_err(|_| ReadError::Missing);
        let text =
            text.and_then(|path| text_of(&target.root, &path, row.and_then(|row| row.sha256.as_ref()), gatherer));
        bytes += text.as_ref().map_or(0, String::len);
        if let Err(limit) = limits::DOCUMENT_BYTES.check(bytes) {
            return evidence
                .findings
                .push(Finding::past(limit, "the content").help("Let the rules' `path` match fewer files."));
        }
        let text = text.map_err(|error| error.to_string());
        evidence.documents.push(Document {
            path: path.clone(),
            id: row.map(|row| row.id.clone()),
            scope: None,
            patterns,
            text,
        });
    }
    let paths: HashSet<_> = evidence.documents.iter().map(|document| &document.path).collect();
    evidence.unknown.retain(|(file, _)| !paths.contains(file));
}

/// They must be the bytes that were hashed.
pub(super) fn text_of(
    root: &Root,
    path: &SafePath,
    sha256: Option<&Digest>,
    gatherer: &Gatherer<'_>,
) -> Result<String, ReadError> {
    gatherer.reader.one(
        root,
        path,
        || Hasher::new([Algorithm::Sha256]),
        |mut content| {
            let bytes = content.whole(|_| {})?;
            let (digests, decoded) = (content.finish()?, text::decode(&bytes));
            match sha256 {
                Some(sha256) if !digests.contains(sha256) => {
                    Err(ReadError::Unreadable("it changed during the run".into()))
                }
                _ if decoded.is_malformed => Err(ReadError::Unreadable("it is not UTF-8".into())),
                _ => Ok(decoded.text.into_owned()),
            }
        },
    )
}
