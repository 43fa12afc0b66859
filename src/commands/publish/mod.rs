//! A `git fast-import` stream that adds a bundle to an evidence branch.

mod destination;
mod remote;

use std::io::Write;

pub use self::destination::Destination;
use self::destination::{check_names, check_place, refusal, tip};
use super::verified_files::{Piece, StreamError, Streamed, VerifiedFiles};
use crate::model::{Code, Outcome, Rejection, quote};
use crate::pipeline::branch::marker::{MARKER, MARKER_TEXT, MESSAGE_PREFIX};
use crate::pipeline::git_refusal;
use crate::pipeline::request::Request;
use crate::source::SafePath;
use crate::source::git::{ObjectId, Repository};
use crate::util::text::count;

pub struct Publication {
    cargo: VerifiedFiles,
    path: SafePath,
    /// What comes before the files; nothing if the branch has them already.
    opening: Option<String>,
}

pub fn publish(
    cargo: VerifiedFiles,
    mut outcome: Outcome,
    to: Destination,
    request: &Request,
) -> Result<(Publication, Outcome), Rejection> {
    let objects = to.repository.objects();
    let names: Vec<_> = cargo.items.iter().map(|item| format!("{}/{}", to.path, item.name)).collect();
    check_names(&names)?;
    let tip = tip(&to)?;
    let replaces = tip.map(|tip| check_place(&to, tip, &names, request)).transpose()?.unwrap_or_default();
    let base = tip.map(|tip| objects.commit(tip)).transpose().map_err(git_refusal)?.map(|commit| commit.tree);
    let mut files: Vec<_> = names.iter().map(String::as_str).zip(blob_ids(&cargo, &to.repository)?).collect();
    if tip.is_none() {
        let mut marker = to.repository.blob_hasher(MARKER_TEXT.len() as u64);
        marker.update(MARKER_TEXT.as_bytes());
        files.push((MARKER, marker.finish().map_err(git_refusal)?));
    }
    let clash =
        || refusal(Code::PublishRefused, "the branch has a file where the bundle has a folder, or the reverse".into());
    let tree = objects.overlay(base, files).map_err(git_refusal)?.ok_or_else(clash)?;

    let message = format!("{MESSAGE_PREFIX}{}\n", to.path);
    let people =
        format!("author {0} {1} +0000\ncommitter {0} {1} +0000\n", to.committer, request.now.timestamp().max(0));
    let from = |keyword: &str| tip.map(|tip| format!("{keyword} {tip}\n")).unwrap_or_default();
    let marker = if tip.is_none() {
        format!("M 100644 inline {MARKER}\ndata {}\n{MARKER_TEXT}", MARKER_TEXT.len())
    } else {
        String::new()
    };
    // With `feature done`, git updates no reference unless the stream reaches its last line.
    let opening = format!(
        "feature done\ncommit refs/heads/{}\n{people}data {}\n{message}{}{marker}",
        to.branch,
        message.len(),
        from("from")
    );
    let new_commit = objects
        .commit_id(format!("tree {tree}\n{}{people}\n{message}", from("parent")).as_bytes())
        .map_err(git_refusal)?;
    let unchanged = tip.filter(|_| base == Some(tree));
    let commit = unchanged.unwrap_or(new_commit).to_string();

    let (verb, instead) = match (unchanged, replaces) {
        (Some(_), _) => ("already has", ""),
        (None, true) => ("gets", ", in place of those that it has there"),
        (None, false) => ("gets", ""),
    };
    let (branch, files, path) = (quote(&to.branch), count(names.len(), "file"), quote(to.path.as_str()));
    outcome.headline = Some(format!("the branch {branch} {verb} {files} at {path}{instead}"));
    let manifest = format!("{}/{}", to.path, outcome.manifest_path().unwrap_or_default());
    let [url] = to.repository.settings([&format!("remote.{}.url", objects.main_remote())]);
    let links = url.and_then(|url| remote::links(&url, &commit, to.path.as_str(), &manifest)).into_iter().flatten();
    outcome.facts =
        [("commit", commit.clone())].into_iter().chain(["folder", "manifest"].into_iter().zip(links)).collect();
    Ok((Publication { cargo, path: to.path, opening: unchanged.is_none().then_some(opening) }, outcome))
}

fn blob_ids(cargo: &VerifiedFiles, repository: &Repository) -> Result<Vec<ObjectId>, Rejection> {
    let (mut ids, mut hasher) = (Vec::new(), None);
    let hashed = cargo.each_piece(|piece| {
        match piece {
            Piece::Start(item) => hasher = Some(repository.blob_hasher(item.pin.bytes)),
            Piece::Bytes(bytes) => hasher.iter_mut().for_each(|hasher| hasher.update(bytes)),
            Piece::End(_) => ids.extend(hasher.take().map(|hasher| hasher.finish())),
        }
        Ok(())
    });
    if let Err(StreamError::Changed(refusal)) = hashed {
        return Err(refusal);
    }
    ids.into_iter().collect::<Result<_, _>>().map_err(git_refusal)
}

impl Streamed for Publication {
    fn write(&self, out: &mut dyn Write) -> Result<(), StreamError> {
        let Some(opening) = &self.opening else { return Ok(()) };
        out.write_all(opening.as_bytes())?;
        self.cargo.each_piece(|piece| match piece {
            Piece::Start(item) => {
                let path = format!("{}/{}", self.path, item.name).replace('\\', "\\\\").replace('"', "\\\"");
                write!(out, "M 100644 inline \"{path}\"\ndata {}\n", item.pin.bytes)
            }
            Piece::Bytes(bytes) => out.write_all(bytes),
            Piece::End(_) => out.write_all(b"\n"),
        })?;
        Ok(out.write_all(b"\ndone\n")?)
    }
}
