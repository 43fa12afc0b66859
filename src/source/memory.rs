//! A source that is put together in memory, from bytes and from the files of other sources.

use std::collections::{BTreeMap, HashMap};

use super::{File, Kind, Member, ReadError, Root, SafePath, Source, Visit};

pub enum Body {
    Bytes(Vec<u8>),
    /// A file that stays where it is until it is read.
    File(Root, SafePath),
}

#[derive(Default)]
pub struct Memory {
    files: HashMap<SafePath, Body>,
    folders: HashMap<SafePath, BTreeMap<String, Kind>>,
}

impl Memory {
    pub fn add(&mut self, path: SafePath, body: Body) {
        let (mut member, mut kind) = (path.clone(), Kind::File);
        while !member.is_root() {
            self.folders.entry(member.parent()).or_default().insert(member.name().to_owned(), kind);
            (member, kind) = (member.parent(), Kind::Folder);
        }
        self.files.insert(path, body);
    }

    pub fn has_file(&self, path: &SafePath) -> bool {
        self.files.contains_key(path)
    }
}

impl Source for Memory {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        let mut elsewhere = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            match self.files.get(*path) {
                Some(Body::Bytes(bytes)) => visit(
                    index,
                    Ok(File { reader: &mut bytes.as_slice(), size: bytes.len() as u64, hard_linked: false }),
                ),
                Some(Body::File(root, path)) => elsewhere.push((index, root, path)),
                None => visit(index, Err(self.kind(path).map_or_else(|error| error, Kind::not_a_file))),
            }
        }
        for batch in elsewhere.chunk_by(|(_, one, _), (_, other, _)| one.is(other)) {
            let Some((_, root, _)) = batch.first() else { continue };
            let paths: Vec<_> = batch.iter().map(|(_, _, path)| *path).collect();
            root.open_each(&paths, jobs, &|number, file| {
                // What is served here is a copy, so the other names of the original do not matter.
                if let Some((index, ..)) = batch.get(number) {
                    visit(*index, file.map(|file| File { hard_linked: false, ..file }));
                }
            });
        }
    }

    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError> {
        let members = self.folders.get(folder).ok_or(ReadError::Missing)?;
        Ok(members.iter().map(|(name, kind)| Member { name: name.clone(), kind: *kind, exact: true }).collect())
    }

    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError> {
        if self.files.contains_key(path) {
            Ok(Kind::File)
        } else if self.folders.contains_key(path) {
            Ok(Kind::Folder)
        } else {
            Err(ReadError::Missing)
        }
    }
}
