//! Debian's `.dsc` and `.changes`, which list the files of a source package and of an upload.

use super::control::{self, DigestFields};
use super::{Index, Lists, Sort};
use crate::util::digest::Algorithm;

pub const SORT: Sort = Sort {
    lists: Lists::Files,
    is_named: |name| name.ends_with(".dsc") || name.ends_with(".changes"),
    is_start: |head| control::has_table(head, DIGESTS),
    read: |text| Ok(Index { entries: control::only_paragraph(text)?.table(DIGESTS, "")?, valid_until: None }),
};

pub const DIGESTS: &DigestFields = &[
    ("Checksums-Sha256", Algorithm::Sha256),
    ("Checksums-Sha512", Algorithm::Sha512),
    ("Checksums-Sha1", Algorithm::Sha1),
    ("Files", Algorithm::Md5),
];
