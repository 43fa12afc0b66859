//! A `git fast-import` stream that adds a bundle to an evidence branch.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::cargo::{Broken, Cargo, Piece, Streamed};
use super::{Refused, refused, remote};
use crate::base::text::count;
use crate::format::branch::{MARKER, MARKER_TEXT, MESSAGE_PREFIX};
use crate::options::Options;
use crate::report::{Code, Finding, Outcome, quote};
use crate::source::git::{ObjectId, Repository};
use crate::source::{Fault, Kind, SafePath, Target};
use crate::verify::{branch, detect, git_refusal};

pub struct Destination {
    pub repository: Arc<Repository>,
    pub branch: String,
    pub path: SafePath,
    /// `Name <address>`.
    pub committer: String,
}

pub struct Publication {
    cargo: Cargo,
    path: SafePath,
    /// What comes before the files; nothing if the branch has them already.
    opening: Option<String>,
}

fn refusal(code: Code, message: String) -> Refused {
    refused([Finding::new(code, message)])
}

pub fn publish(
    cargo: Cargo,
    mut outcome: Outcome,
    to: Destination,
    options: &Options,
) -> Result<(Publication, Outcome), Refused> {
    let objects = to.repository.objects();
    let names: Vec<_> = cargo.items.iter().map(|item| format!("{}/{}", to.path, item.name)).collect();
    if let Some(name) = names.iter().find(|name| {
        name.contains(|c: char| c.is_control())
            || name.split(['/', '\\']).any(is_git_folder)
            || [".gitmodules/", ".gitattributes/"].iter().any(|file| name.contains(file))
    }) {
        return Err(refusal(
            Code::PublishRefused,
            format!("{} has a part that git reserves, or a control character", quote(name)),
        ));
    }
    let tip = tip(&to)?;
    let replaces = tip.map(|tip| check_place(&to, tip, &names, options)).transpose()?.unwrap_or_default();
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
        format!("author {0} {1} +0000\ncommitter {0} {1} +0000\n", to.committer, options.now.timestamp().max(0));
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

    let verb = if unchanged.is_some() { "already has" } else { "gets" };
    outcome.headline = Some(format!(
        "the branch {} {verb} {} at {}",
        quote(&to.branch),
        count(names.len(), "file"),
        quote(to.path.as_str())
    ));
    outcome
        .headline
        .iter_mut()
        .filter(|_| replaces && unchanged.is_none())
        .for_each(|line| line.push_str(", in place of those that it has there"));
    let manifest = format!("{}/{}", to.path, outcome.manifest_path().unwrap_or_default());
    let [url] = to.repository.settings([&format!("remote.{}.url", objects.main_remote())]);
    let links = url.and_then(|url| remote::links(&url, &commit, to.path.as_str(), &manifest)).into_iter().flatten();
    outcome.facts =
        [("commit", commit.clone())].into_iter().chain(["folder", "manifest"].into_iter().zip(links)).collect();
    Ok((Publication { cargo, path: to.path, opening: unchanged.is_none().then_some(opening) }, outcome))
}

/// Also as Windows spells it.
fn is_git_folder(part: &str) -> bool {
    let part = part.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
    [".git", "git~1"].iter().any(|name| part.eq_ignore_ascii_case(name))
}

/// The newest of the local branch and its remote-tracking ones, which must hold all the others.
fn tip(to: &Destination) -> Result<Option<ObjectId>, Refused> {
    let (objects, name) = (to.repository.objects(), quote(&to.branch));
    let tips = objects.branch_tips(&to.branch);
    if tips.is_empty() && objects.name_is_taken(&to.branch) {
        return Err(refusal(
            Code::PublishRefused,
            format!("the name {name} clashes with a remote, a tag or another branch"),
        ));
    }
    for tip in &tips {
        let root = Target::in_commit(&to.repository, *tip, Path::new(".")).map_err(git_refusal)?.root;
        if !branch::marker(&root).is_some_and(|(_, genuine)| genuine) {
            return Err(refusal(
                Code::BranchMarkerInvalid,
                format!("the branch {name} exists, and has no marker of an evidence branch"),
            ));
        }
    }
    if objects.is_checked_out(&to.branch) {
        return Err(refusal(
            Code::PublishRefused,
            format!("the branch {name} is checked out, and HEAD is never moved"),
        ));
    }
    for tip in &tips {
        let mut history = HashSet::from([*tip]);
        if tips.iter().any(|other| other != tip) {
            history.clear();
            objects.ancestors([*tip], &mut history).map_err(git_refusal)?;
        }
        if tips.iter().all(|other| history.contains(other)) {
            return Ok(Some(*tip));
        }
    }
    let diverged = Finding::new(Code::PublishRefused, format!("the local and the remote branch {name} have diverged"));
    if tips.is_empty() {
        Ok(None)
    } else {
        Err(refused([diverged.help("Delete the local branch, and publish again on top of the remote one.")]))
    }
}

/// Nothing on the branch is ever deleted, so the bundle may neither leave files behind nor lie in another.
/// Says whether it replaces files.
fn check_place(to: &Destination, tip: ObjectId, names: &[String], options: &Options) -> Result<bool, Refused> {
    let root = Target::in_commit(&to.repository, tip, Path::new(".")).map_err(git_refusal)?.root;
    let mut above =
        std::iter::successors(Some(to.path.parent()), |folder| (!folder.is_root()).then(|| folder.parent()));
    let is_bundle = |folder: &SafePath| {
        detect::manifest(&Target::of(root.enter(folder)), options).is_ok_and(|(format, _)| format.owns_folder())
    };
    if let Some(folder) = above.find(is_bundle) {
        return Err(refusal(
            Code::PublishRefused,
            format!("--path lies inside the bundle at {}", quote(&folder.to_string())),
        ));
    }
    let (there, names) = (
        root.enter(&to.path)
            .walk()
            .or_else(|fault| if fault == Fault::Missing { Ok(Vec::new()) } else { Err(git_refusal(fault)) })?,
        HashSet::<_>::from_iter(names),
    );
    match there.iter().find(|item| item.kind != Kind::Folder && !names.contains(&format!("{}/{}", to.path, item.path)))
    {
        Some(stale) => Err(refusal(
            Code::PublishRefused,
            format!("--path already holds {}, which this bundle does not have", quote(&stale.path)),
        )),
        None => Ok(!there.is_empty()),
    }
}

fn blob_ids(cargo: &Cargo, repository: &Repository) -> Result<Vec<ObjectId>, Refused> {
    let (mut ids, mut hasher) = (Vec::new(), None);
    let hashed = cargo.each_piece(|piece| {
        match piece {
            Piece::Start(item) => hasher = Some(repository.blob_hasher(item.pin.bytes)),
            Piece::Bytes(bytes) => hasher.iter_mut().for_each(|hasher| hasher.update(bytes)),
            Piece::End(_) => ids.extend(hasher.take().map(|hasher| hasher.finish())),
        }
        Ok(())
    });
    if let Err(Broken::Changed(refusal)) = hashed {
        return Err(refusal);
    }
    ids.into_iter().collect::<Result<_, _>>().map_err(git_refusal)
}

impl Streamed for Publication {
    fn write(&self, out: &mut dyn Write) -> Result<(), Broken> {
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
