//! The codes under which the paths of a bundle's index, stored report and signature are refused.

use crate::model::Code;
use crate::read::paths::{ENTRY, Role};

pub const INDEX: Role = Role {
    empty: Code::MissingArchiveIndexPath,
    traversal: Code::ArchiveIndexPathTraversal,
    secret: Code::ArchiveIndexSecretPath,
    not_file: Code::ArchiveIndexNotFile,
    missing: Code::ArchiveIndexMissing,
    symlink: Code::ArchiveIndexSymlinkEscape,
    unreadable: Code::ArchiveIndexUnreadable,
};

pub const REPORT: Role = Role {
    empty: Code::MissingArchivePath,
    traversal: Code::ArchivePathTraversal,
    secret: Code::ArchiveSecretPath,
    not_file: Code::ArchiveNotFile,
    symlink: Code::ArchiveSymlinkEscape,
    ..ENTRY
};

pub const SIGNATURE: Role = Role {
    empty: Code::ProvenanceDetachedSignatureMissing,
    traversal: Code::SignaturePathTraversal,
    secret: Code::SignatureSecretPath,
    not_file: Code::SignatureNotFile,
    missing: Code::ProvenanceDetachedSignatureMissing,
    symlink: Code::SignatureSymlinkEscape,
    unreadable: Code::SignatureUnreadable,
};
