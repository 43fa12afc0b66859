//! The files that a pack refers to. They lie in the pack, or where Riptide was run.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use super::result::strings;
use crate::formats::files;
use crate::json::Node;
use crate::model::{Entry, Outcome, Status};
use crate::pipeline::request::Request;
use crate::read::files::{ExpectedFile, Origin};
use crate::read::paths::{ENTRY, other_normal_form};
use crate::read::unicode_names::Spellings;
use crate::source::{Kind, ReadError, Root, SafePath};
use crate::util::digest::Digest;

const DEFAULT_RESULT: &str = "outputs/simulation-result.json";

/// Adds a row for each file, and gives the result's path and bytes.
pub fn check(
    outcome: &mut Outcome,
    pack: &Root,
    manifest: Node<'_>,
    indexes: [Option<Node<'_>>; 2],
    request: &Request,
) -> Option<(SafePath, Vec<u8>)> {
    let roots = roots(pack);
    let mut spellings: Vec<_> = roots.iter().map(Spellings::new).collect();
    let [_, outputs] = indexes;
    let keys = ["simulation_result", "simulation-result", "simulationResult"];
    let named = outputs.into_iter().chain([manifest.get("outputs")]).flat_map(|holder| keys.map(|key| holder.get(key)));
    let result = named.into_iter().find(|node| node.str().is_some_and(|path| !path.is_empty()));
    let result = result.map_or((DEFAULT_RESULT, manifest), |node| (node.str().unwrap_or_default(), node));
    let indexed = indexes.into_iter().flatten().flat_map(strings).filter_map(|node| Some((node.str()?, node)));

    let (mut inside, mut asked, mut read) = (BTreeMap::new(), HashSet::new(), None);
    for (written, node) in [result].into_iter().chain(indexed).filter(|(written, _)| asked.insert(*written)) {
        let Some(path) = outcome.accept(ENTRY.admit(written).map_err(|finding| finding.at(node.place()).into())) else {
            continue;
        };
        let found = resolve(&roots, &mut spellings, &path).and_then(|(root, on_disk, kind)| {
            outcome.findings.extend((on_disk != path).then(|| other_normal_form(&on_disk)));
            let bytes = (written == result.0).then(|| root.read(&on_disk)).transpose()?;
            let digests = Vec::from_iter(bytes.as_deref().map(Digest::sha256));
            read = read.take().or(bytes.map(|bytes| (on_disk.clone(), bytes)));
            // Outside the pack lie the caller's own files. A stranger's index does not get them hashed.
            if !roots.first().is_some_and(|pack| std::ptr::eq(pack, root)) {
                let row = Entry::unread(written, written, Cow::Borrowed("reference"));
                outcome.entries.push(Entry { status: Status::Pass, ..row });
                return Ok(());
            }
            for file in if kind == Kind::Folder { beneath(pack, &on_disk)? } else { vec![on_disk] } {
                inside.entry(file.clone()).or_insert(ExpectedFile {
                    path: file,
                    digests: digests.clone(),
                    size: None,
                    origin: Origin::Json(node),
                });
            }
            Ok(())
        });
        found.unwrap_or_else(|fault| outcome.findings.push(ENTRY.refuse(written, &fault).against(node.place())));
    }
    let mut listed: Vec<_> = inside.into_values().collect();
    let seen = files::read(pack, &mut listed, request);
    files::add_rows(outcome, &listed, seen, request);
    // Nothing in the pack pins these files, so the replay hash does.
    let digests = outcome
        .entries
        .iter()
        .filter_map(|entry| entry.sha256.clone())
        .chain(read.as_ref().map(|(_, bytes)| Digest::sha256(bytes)));
    outcome.record = digests.map(|digest| digest.hex()).collect();
    read
}

/// The pack; for an emitted pack, the folder above `.riptide/pack`; and the repository around it.
fn roots(pack: &Root) -> Vec<Root> {
    let above: Vec<_> = std::iter::successors(pack.up(), |(_, folder)| folder.up()).collect();
    let emitted = match above.as_slice() {
        [_, (second, _), (third, folder), ..] if second == "pack" && third == ".riptide" => Some(folder),
        _ => None,
    };
    let repository =
        [pack].into_iter().chain(above.iter().map(|(_, folder)| folder)).find(|folder| folder.is_repository());
    [Some(pack), emitted, repository].into_iter().flatten().cloned().collect()
}

fn resolve<'a>(
    roots: &'a [Root],
    spellings: &mut [Spellings<'_>],
    path: &SafePath,
) -> Result<(&'a Root, SafePath, Kind), ReadError> {
    for (root, spellings) in roots.iter().zip(spellings) {
        let on_disk = spellings.on_disk(path).unwrap_or_else(|| path.clone());
        match root.kind(&on_disk) {
            Ok(kind @ (Kind::File | Kind::Folder)) => return Ok((root, on_disk, kind)),
            Ok(other) => return Err(other.fault()),
            Err(ReadError::Missing) => {}
            Err(fault) => return Err(fault),
        }
    }
    Err(ReadError::Missing)
}

fn beneath(pack: &Root, folder: &SafePath) -> Result<Vec<SafePath>, ReadError> {
    let files = pack.enter(folder).walk()?.into_iter().filter(|item| item.kind != Kind::Folder);
    Ok(files.filter_map(|item| Some(folder.join(&item.safe?))).collect())
}
