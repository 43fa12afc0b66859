//! Reads what a pull request changes, from git or from a diff. Either way gives each file before and after, and the same
//! code then finds the renames and the lines, so the two cannot disagree.

mod diff;
mod lines;
mod names;
mod renames;
mod undo;

use std::borrow::Cow;
use std::hash::Hash;
use std::path::Path;

use crate::facts::change::{Change, RepositoryFiles};
use crate::model::Clean;
use crate::source::checkout::Checkout;
use crate::source::git::{ObjectId, Repository};

/// A larger file is not read, and lacks its lines.
const MOST_BYTES: u64 = 16 << 20;

/// A path with its content before and after, where it has any. Equal values of `V` stand for equal content.
type Edit<V> = (String, Option<V>, Option<V>);

/// The bytes of one version of a file, if they can be had.
type Content<'a> = Result<Option<Cow<'a, [u8]>>, String>;

/// From the merge base of `revision` and `HEAD` to `HEAD`.
pub fn since(folder: &Path, revision: &str) -> Result<Change, String> {
    let (repository, _) = Repository::checked_out_around(folder)?;
    let (fork, blob) = (repository.fork_from(revision)?, repository.blobs(MOST_BYTES));
    let read = |id: ObjectId| Ok(blob(id).map_err(|error| format!("the repository {error}"))?.map(Cow::Owned));
    Ok(Change {
        base: Some(fork.base.to_string()),
        head: Some(fork.head.to_string()),
        repository: RepositoryFiles::of(fork.files),
        ..compare(&fork.edits, &read)?
    })
}

/// The files under `folder` are those after the change.
pub fn of_diff(folder: &Path, bytes: &[u8]) -> Result<Change, String> {
    let text = diff::plain(bytes);
    let sections = diff::parse(&text)?;
    let checkout =
        Checkout::list(folder).map_err(|error| format!("the folder {} {error}", *Clean::typed_path(folder)))?;
    let versions = undo::all(&sections, &checkout)?;
    let edits: Vec<_> = versions.iter().map(|(path, old, new)| (path.clone(), old.as_ref(), new.as_ref())).collect();
    let change = compare(&edits, &|version: &undo::Version| Ok(version.bytes().map(Cow::Borrowed)))?;
    Ok(Change { repository: RepositoryFiles::of(checkout.into_files()), ..change })
}

fn compare<'a, V: Copy + Eq + Hash>(edits: &[Edit<V>], read: &dyn Fn(V) -> Content<'a>) -> Result<Change, String> {
    let (mut deleted, mut added) = (Vec::new(), Vec::new());
    for (path, old, new) in edits {
        match (old, new) {
            (Some(old), None) => deleted.push((path.as_str(), *old)),
            (None, Some(new)) => added.push((path.as_str(), *new)),
            _ => {}
        }
    }
    let renamed = renames::find(&deleted, &added, read)?;
    let mut change =
        Change { deleted: deleted.iter().map(|(path, _)| (*path).to_owned()).collect(), ..Change::default() };
    for (path, old, new) in edits {
        let Some(new) = new.filter(|_| old != new) else { continue };
        let origin = old.map(|old| (path.as_str(), old)).or(renamed.get(path.as_str()).copied());
        let after = read(new)?;
        let mut file = match origin {
            Some((_, old)) if old == new => lines::unchanged(after.as_deref()),
            Some((_, old)) if after.is_some() => lines::compare(read(old)?.as_deref(), after.as_deref()),
            _ => lines::compare(Some(b""), after.as_deref()),
        };
        if let Some((old_path, _)) = origin {
            change.deleted.remove(old_path);
            file.old_path = Some(old_path.to_owned());
        }
        // Two names that are not UTF-8 can read the same, and one must not hide the other's lines.
        file.lacks_lines |= change.files.contains_key(path);
        change.files.insert(path.clone(), file);
    }
    Ok(change)
}
