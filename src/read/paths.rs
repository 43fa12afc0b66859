//! Path safety: the code for each way in which a listed path, or what lies there, is refused.

use crate::json::Node;
use crate::model::{Code, Finding, quote};
use crate::source::{Kind, PathError, ReadError, SafePath, WalkEntry};

/// What a path is listed as, which decides its codes.
pub struct Role {
    pub empty: Code,
    pub traversal: Code,
    pub secret: Code,
    pub not_file: Code,
    pub missing: Code,
    pub symlink: Code,
    pub unreadable: Code,
}

pub const ENTRY: Role = Role {
    empty: Code::MissingEntryPath,
    traversal: Code::EntryPathTraversal,
    secret: Code::EntrySecretPath,
    not_file: Code::EntryNotFile,
    missing: Code::EntryMissing,
    symlink: Code::EntrySymlinkEscape,
    unreadable: Code::EntryUnreadable,
};

pub const MANIFEST: Role = Role {
    not_file: Code::BundleNotFile,
    missing: Code::BundleNotFound,
    symlink: Code::BundleSymlinkEscape,
    unreadable: Code::BundleUnreadable,
    ..ENTRY
};

impl Role {
    /// The path, if it may be opened. The finding has no place yet.
    pub fn admit(&self, path: &str) -> Result<SafePath, Box<Finding>> {
        SafePath::new(path).map_err(|error| {
            let shown = quote(path);
            Box::new(match error {
                PathError::Empty => Finding::new(self.empty, "expected a path, found none"),
                PathError::Traversal => {
                    Finding::new(self.traversal, format!("expected a path inside the bundle, found {shown}"))
                }
                PathError::Secret => {
                    Finding::new(self.secret, format!("{shown} has a .env part or holds a secret, and is not opened"))
                }
                PathError::TooLong(limit) => Finding::past(limit, &shown),
            })
        })
    }

    /// The path at `node`, which must have one of `endings` if there are any.
    pub fn admit_node(&self, node: Node<'_>, endings: &[&str]) -> Result<SafePath, Box<Finding>> {
        let written = node.str().unwrap_or_default();
        let path = self.admit(written).map_err(|finding| finding.at(node.place()))?;
        if endings.is_empty() || endings.iter().any(|ending| written.ends_with(ending)) {
            return Ok(path);
        }
        Err(node.expected(self.not_file, format!("a path that ends in {}", endings.join(" or "))).into())
    }

    pub fn refuse(&self, path: &str, error: &ReadError) -> Finding {
        let code = match error {
            ReadError::Missing => self.missing,
            ReadError::Symlink => self.symlink,
            ReadError::NotFile(_) => self.not_file,
            ReadError::Unreadable(_) | ReadError::TooManyOpenFiles => self.unreadable,
            ReadError::Limit(_) => Code::LimitExceeded,
        };
        let finding = Finding::new(code, format!("{} {error}", quote(path))).in_file(path);
        match error {
            ReadError::Missing if path.contains('\\') => {
                finding.help("Write `/` between folders. A backslash counts as a part of the name.")
            }
            ReadError::Missing if path.trim() != path => {
                finding.help("The listed name begins or ends with a space, which counts as a part of it.")
            }
            _ => finding,
        }
    }
}

/// The path, if this is a file that a manifest can list; nothing, if it is a folder.
pub fn listable(item: WalkEntry) -> Result<Option<SafePath>, Box<Finding>> {
    let error = match (item.safe, item.error, item.kind) {
        (None, ..) => {
            ENTRY.admit(&item.path).map_err(|finding| finding.in_file(&item.path))?;
            ReadError::Unreadable("its name is not UTF-8".into())
        }
        (_, Some(error), _) => error,
        (path, _, Kind::File) => return Ok(path),
        (_, _, Kind::Folder) => return Ok(None),
        (_, _, other) => other.not_a_file(),
    };
    Err(ENTRY.refuse(&item.path, &error).into())
}

pub fn listed_twice(path: &str) -> Finding {
    Finding::new(Code::DuplicateEntryPath, format!("{} is listed twice", quote(path)))
}

pub fn other_normal_form(on_disk: &SafePath) -> Finding {
    let message = format!("{} is listed in another Unicode normal form", quote(on_disk.as_str()));
    Finding::new(Code::NameNormalization, message).in_file(on_disk.as_str())
}
