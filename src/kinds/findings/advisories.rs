//! What the scanners of packages have in common: lists, ratings, fixes, package URLs and the names of images.

use std::cell::OnceCell;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Collector, MAX_ALIASES, Package};
use crate::json::Node;
use crate::kinds::{Invalid, invalid};
use crate::model::items::{Fix, Rating};
use crate::util::time::Stamp;

/// One text may be used for each of many findings, so its length must be bounded.
const MAX_TEXT_BYTES: usize = 1024;
const MAX_FIXES: usize = 32;
/// A VEX statement is tried on each target.
const MAX_TARGETS: usize = 64;
const ENCODED_IN_PURL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':').remove(b'/');

/// A string that is not empty, cut to a length.
pub fn text(node: Node<'_>) -> Option<&str> {
    node.str().filter(|text| !text.is_empty()).map(cut)
}

pub fn cut(text: &str) -> &str {
    text.get(..text.floor_char_boundary(MAX_TEXT_BYTES)).unwrap_or(text)
}

/// The first few strings of a list.
pub fn texts(list: Node<'_>) -> impl Iterator<Item = &str> {
    list.items().take(MAX_ALIASES).filter_map(text)
}

pub fn created(stated: Node<'_>) -> Option<Stamp> {
    Stamp::parse(text(stated)?)
}

/// The items of a list that must be there.
pub fn objects(list: Node<'_>) -> Result<impl Iterator<Item = Node<'_>> + Clone, Invalid> {
    if list.is_array() { objects_if_any(list) } else { Err(invalid(list, "a list of objects")) }
}

/// The items of a list that a scanner leaves out, or writes as null, if it is empty.
pub fn objects_if_any(list: Node<'_>) -> Result<impl Iterator<Item = Node<'_>> + Clone, Invalid> {
    if list.is_set() && !(list.is_array() && list.items().all(Node::is_object)) {
        return Err(invalid(list, "a list of objects"));
    }
    Ok(list.items())
}

/// By a word of the scanner's own scale. What it has not rated is high.
pub fn rating(severity: Node<'_>) -> Result<Rating, Invalid> {
    if !severity.is_set() || severity.is("") {
        return Ok(Rating::High);
    }
    text(severity).and_then(Rating::of_word).ok_or_else(|| invalid(severity, "a severity, such as high"))
}

/// By a vector of CVSS 3 or 4. Any other gives no rating.
pub fn rating_of_vector(vector: Node<'_>) -> Option<Rating> {
    Rating::of_score(text(vector)?.parse::<cvss::Cvss>().ok()?.score())
}

/// For a scanner that lists the versions with the fix, or the ranges that begin with them, and none if there is no fix.
pub fn fix<'a>(stated: impl Iterator<Item = &'a str>) -> Fix {
    let lowest = |range: &'a str| {
        let range = range.trim();
        range.strip_prefix(">=").unwrap_or(range).trim_start_matches(['^', '=', ' ']).split([',', ' ']).next()
    };
    let mut versions = Vec::new();
    for version in stated.filter_map(lowest).filter(|version| !version.is_empty()) {
        if versions.len() < MAX_FIXES && !versions.iter().any(|known| known == version) {
            versions.push(version.to_owned());
        }
    }
    if versions.is_empty() { Fix::None } else { Fix::In(versions) }
}

/// Only an empty list says that there is no fix. Anything else that names none must not let `only-fixable` drop a finding.
pub fn fix_of_list(list: Node<'_>) -> Fix {
    match fix(texts(list)) {
        Fix::None if !list.is_array() || list.items().len() > 0 => Fix::Unstated,
        fix => fix,
    }
}

pub fn purl(ecosystem: &str, name: &str, version: Option<&str>) -> String {
    purl_in_version(&format!("pkg:{ecosystem}/{}", utf8_percent_encode(name, ENCODED_IN_PURL)), version)
}

/// The same package in another version.
pub fn purl_in_version(purl: &str, version: Option<&str>) -> String {
    let (package, _, qualifiers) = split_purl(purl);
    match version {
        Some(version) => format!("{package}@{}{qualifiers}", utf8_percent_encode(version, ENCODED_IN_PURL)),
        None => format!("{package}{qualifiers}"),
    }
}

/// What stands before the version, the version, and what follows it.
pub fn split_purl(purl: &str) -> (&str, Option<&str>, &str) {
    let (plain, qualifiers) = purl.split_at(purl.find(['?', '#']).unwrap_or(purl.len()));
    // Some tools do not encode the `@` of npm's scopes.
    match plain.rsplit_once('@').filter(|(package, _)| !package.ends_with('/')) {
        Some((package, version)) => (package, Some(version), qualifiers),
        None => (plain, None, qualifiers),
    }
}

/// Holds the name and the version from a package URL, which a report has only in an encoded form.
pub type Decoded = OnceCell<(String, Option<String>)>;

pub fn package_of_purl<'a>(purl: &str, decoded: &'a Decoded) -> Option<Package<'a>> {
    let (package, version, _) = split_purl(purl);
    let (ecosystem, path) = package.strip_prefix("pkg:")?.split_once('/')?;
    let name = if matches!(ecosystem, "npm" | "golang" | "composer") { path } else { path.rsplit('/').next()? };
    let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let (name, version) = decoded.get_or_init(|| (decode(name), version.map(decode)));
    Some(Package { name, version: version.as_deref(), purl: Some(purl.to_owned()), fix: Fix::Unstated })
}

/// An image's name without its tag and digest, which differ from the baseline's.
pub fn repository(image: &str) -> &str {
    let image = image.split('@').next().unwrap_or(image);
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(repository, _)| repository)
}

pub fn add_target(scan: &mut Collector, target: Option<&str>) {
    let scan = &mut scan.scan;
    if let Some(target) = target
        && scan.targets.len() < MAX_TARGETS
        && !scan.targets.iter().any(|known| known == target)
    {
        scan.item_bytes += (size_of::<String>() + target.len()) as u64;
        scan.targets.push(target.to_owned());
    }
}

/// A VEX statement may name an image as a registry does, or by a package URL.
pub fn add_images<'a>(scan: &mut Collector, images: impl IntoIterator<Item = &'a str>) {
    for image in images {
        let name = repository(image).rsplit('/').next().unwrap_or_default();
        let digest = image.split_once('@').map(|(_, digest)| digest);
        let url = utf8_percent_encode(repository(image), ENCODED_IN_PURL);
        let tag = image.split('@').next().and_then(|name| name.strip_prefix(repository(image))?.strip_prefix(':'));
        let tag = tag.map(|tag| format!("&tag={}", utf8_percent_encode(tag, ENCODED_IN_PURL))).unwrap_or_default();
        add_target(scan, Some(image));
        add_target(scan, Some(&format!("{}?repository_url={url}{tag}", purl("oci", name, digest))));
    }
}
