//! A `git fast-import` stream that adds a bundle to an evidence branch.

mod destination;
mod remote;

use std::io::Write;

pub use self::destination::Destination;
use self::destination::{check_names, check_place, refusal, tip};
use super::scanned::holds_credential;
use super::verified_files::{Piece, StreamError, Streamed, VerifiedFiles};
use crate::gather::branch::marker::{MARKER, MARKER_TEXT, MESSAGE_PREFIX};
use crate::gather::{Gatherer, git_rejection};
use crate::model::{Code, Rejection, Verdict, quote};
use crate::source::SafePath;
use crate::source::git::{ObjectId, Repository};
use crate::util::text::count;

pub struct Publication {
    files: VerifiedFiles,
    path: SafePath,
    /// What comes before the files. It is absent if the branch has them already, and then nothing is printed.
    opening: Option<String>,
}

pub fn publish(
    files: VerifiedFiles,
    mut verdict: Verdict,
    to: Destination,
    gatherer: &Gatherer<'_>,
) -> Result<(Publication, Verdict), Rejection> {
    let names: Vec<_> = files.files().iter().map(|file| format!("{}/{}", to.path, file.path)).collect();
    check_names(&names)?;
    let tip = tip(&to, gatherer)?;
    let (mut base, mut replaces_files) = (None, false);
    if let Some(tip) = tip {
        replaces_files = check_place(&to, tip, &names, gatherer)?;
        base = Some(to.repository.objects().commit(tip).map_err(git_rejection)?.tree);
    }
    let tree = new_tree(&to.repository, base, &names, &files)?;

    let (commit, opening) = match tip {
        Some(tip) if base == Some(tree) => (tip, None),
        _ => {
            let (commit, opening) = new_commit(&to, tip, tree, gatherer.now.timestamp().max(0))?;
            (commit, Some(opening))
        }
    };
    let (branch, amount, path) = (quote(&to.branch), count(names.len(), "file"), quote(to.path.as_str()));
    let outcome = verdict.outcome_mut();
    outcome.headline = Some(match (&opening, replaces_files) {
        (None, _) => format!("the branch {branch} already has {amount} at {path}"),
        (_, true) => format!("the branch {branch} gets {amount} at {path}, in place of those that it has there"),
        (_, false) => format!("the branch {branch} gets {amount} at {path}"),
    });
    outcome.facts = facts(&to, &commit.to_string(), outcome.manifest_path().unwrap_or_default());
    Ok((Publication { files, path: to.path, opening }, verdict))
}

/// The id of the tree that the branch will have. The first commit of a branch also adds the marker.
fn new_tree(
    repository: &Repository,
    base: Option<ObjectId>,
    names: &[String],
    files: &VerifiedFiles,
) -> Result<ObjectId, Rejection> {
    let mut blobs: Vec<_> = names.iter().map(String::as_str).zip(blob_ids(files, repository)?).collect();
    if base.is_none() {
        let mut marker = repository.blob_hasher(MARKER_TEXT.len() as u64);
        marker.update(MARKER_TEXT.as_bytes());
        blobs.push((MARKER, marker.finish().map_err(git_rejection)?));
    }
    repository.objects().overlay(base, blobs).map_err(git_rejection)?.ok_or_else(|| {
        refusal(Code::PublishRefused, "the branch has a file where the bundle has a folder, or the reverse".into())
    })
}

/// The id that git will give the commit, and the part of the stream that comes before the files.
fn new_commit(
    to: &Destination,
    tip: Option<ObjectId>,
    tree: ObjectId,
    seconds: i64,
) -> Result<(ObjectId, String), Rejection> {
    let message = format!("{MESSAGE_PREFIX}{}\n", to.path);
    let people = format!("author {0} {seconds} +0000\ncommitter {0} {seconds} +0000\n", to.committer);
    let (parent, start) = match tip {
        Some(tip) => (format!("parent {tip}\n"), format!("from {tip}\n")),
        None => (String::new(), format!("M 100644 inline {MARKER}\ndata {}\n{MARKER_TEXT}", MARKER_TEXT.len())),
    };
    // With `feature done`, git updates no reference unless the stream reaches its last line.
    let opening =
        format!("feature done\ncommit refs/heads/{}\n{people}data {}\n{message}{start}", to.branch, message.len());
    if holds_credential(&opening) {
        return Err(refusal(Code::SecretLikeContent, "the committer's name or address holds a credential".into()));
    }
    let object = format!("tree {tree}\n{parent}{people}\n{message}");
    Ok((to.repository.objects().commit_id(object.as_bytes()).map_err(git_rejection)?, opening))
}

/// The commit and, if the remote is on GitHub or GitLab, links to the bundle in it.
fn facts(to: &Destination, commit: &str, manifest: &str) -> Vec<(&'static str, String)> {
    let mut facts = vec![("commit", commit.to_owned())];
    let [url] = to.repository.settings([&format!("remote.{}.url", to.repository.objects().main_remote())]);
    let manifest = format!("{}/{manifest}", to.path);
    if let Some([folder, manifest]) = url.and_then(|url| remote::links(&url, commit, to.path.as_str(), &manifest)) {
        facts.extend([("folder", folder), ("manifest", manifest)]);
    }
    facts
}

fn blob_ids(files: &VerifiedFiles, repository: &Repository) -> Result<Vec<ObjectId>, Rejection> {
    let (mut ids, mut current) = (Vec::new(), None);
    let hashed = files.each_piece(|piece| {
        match (piece, current.take()) {
            (Piece::Start(file), _) => current = Some(repository.blob_hasher(file.size)),
            (Piece::Bytes(bytes), Some(mut hasher)) => {
                hasher.update(bytes);
                current = Some(hasher);
            }
            (Piece::End(_), Some(hasher)) => ids.push(hasher.finish()),
            (_, None) => {}
        }
        Ok(())
    });
    match hashed {
        Ok(()) => ids.into_iter().collect::<Result<_, _>>().map_err(git_rejection),
        Err(StreamError::Changed(rejection)) => Err(rejection),
        Err(StreamError::Output(error)) => Err(git_rejection(error.into())),
    }
}

impl Streamed for Publication {
    fn write(&self, out: &mut dyn Write) -> Result<(), StreamError> {
        let Some(opening) = &self.opening else { return Ok(()) };
        out.write_all(opening.as_bytes())?;
        self.files.each_piece(|piece| match piece {
            Piece::Start(file) => {
                let path = format!("{}/{}", self.path, file.path).replace('\\', "\\\\").replace('"', "\\\"");
                write!(out, "M 100644 inline \"{path}\"\ndata {}\n", file.size)
            }
            Piece::Bytes(bytes) => out.write_all(bytes),
            Piece::End(_) => out.write_all(b"\n"),
        })?;
        Ok(out.write_all(b"\ndone\n")?)
    }
}
