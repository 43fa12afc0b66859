//! `vex`.

use super::{EvidenceKind, Reader};
use crate::model::BundleVersion;

pub const KIND: EvidenceKind =
    EvidenceKind { name: "vex", since: BundleVersion::V1_4, reader: Reader::Dialects(&[]), ..super::file::KIND };
