//! `InRelease` and `Release`, which pin the other indexes of a suite of a Debian repository.

use chrono::DateTime;

use super::control::{self, DigestFields};
use super::{BadLine, Index, Lists, Sort, plain_name};
use crate::util::digest::Algorithm;
use crate::util::time::Time;

pub const SORT: Sort = Sort {
    lists: Lists::Indexes,
    is_named: |name| matches!(plain_name(name), "InRelease" | "Release"),
    is_start: |head| control::has_table(head, DIGESTS),
    read,
};

pub const DIGESTS: &DigestFields = &[
    ("SHA256", Algorithm::Sha256),
    ("SHA512", Algorithm::Sha512),
    ("SHA1", Algorithm::Sha1),
    ("MD5Sum", Algorithm::Md5),
];

fn read(text: &str) -> Result<Index, BadLine> {
    let paragraph = control::only_paragraph(text)?;
    let date = |text| date(text).ok_or((paragraph.line, "its Valid-Until is not a date"));
    let valid_until = paragraph.value("Valid-Until")?.map(date).transpose()?;
    Ok(Index { entries: paragraph.table(DIGESTS, "")?, valid_until })
}

/// As `Mon, 08 Jan 2024 12:00:00 UTC`. RFC 2822 has no such zone, and some tools pad the hour with a space.
fn date(text: &str) -> Option<Time> {
    let after_weekday = text.split_once(',').map_or(text, |(_, rest)| rest);
    let (time, zone) = after_weekday.trim().rsplit_once(' ')?;
    let zone = if matches!(zone, "UTC" | "GMT" | "Z") { "+0000" } else { zone };
    Some(DateTime::parse_from_str(&format!("{time} {zone}"), "%d %b %Y %H:%M:%S %z").ok()?.to_utc())
}
