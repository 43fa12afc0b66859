//! Where a result is, as a path that is the same in every checkout.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::rules::item_at;
use crate::json::Node;
use crate::model::items::is_absolute;

/// 3.14.14: one base may build on another. This many steps are plenty, and a loop ends here too.
const MAX_BASES: usize = 8;
/// A path is copied for each result that refers to it, so its length must be bounded.
const MAX_PATH_CHARS: usize = 1024;
/// The names that tools give to the base that is the checkout.
const CHECKOUT_BASES: [&str; 5] = ["%SRCROOT%", "SRCROOT", "ROOTPATH", "PROJECTROOT", "REPO_ROOT"];

pub struct Locations<'a> {
    artifacts: Node<'a>,
    bases: Node<'a>,
    /// The base that the run maps its repository to.
    repository_base: Option<&'a str>,
    /// The folders that the run names as its checkout, longest first. Each ends in `/`.
    checkouts: Vec<String>,
}

impl<'a> Locations<'a> {
    pub fn of(run: Node<'a>) -> Self {
        let bases = run.get("originalUriBaseIds");
        let mapped = run.get("versionControlProvenance").item(0).get("mappedTo");
        let repository_base = mapped.get("uriBaseId").str().filter(|_| !mapped.get("uri").is_set());
        let named = CHECKOUT_BASES.into_iter().chain(repository_base).map(|name| bases.get(name));
        let working = run.get("invocations").item(0).get("workingDirectory");
        let mut checkouts = Vec::new();
        for folder in named.chain([mapped, working]).filter_map(|location| location.get("uri").str()) {
            let folder = plain_path(folder);
            if is_absolute(&folder) && folder != "/" {
                checkouts.push(format!("{}/", folder.trim_end_matches('/')));
            }
        }
        checkouts.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        Self { artifacts: run.get("artifacts"), bases, repository_base, checkouts }
    }

    /// The path and the region of a result's first location. A result in no file has its logical name, or nothing.
    pub fn of_result(&self, result: Node<'a>) -> (String, Option<Node<'a>>) {
        let location = result.get("locations").item(0);
        let physical = location.get("physicalLocation");
        let mut artifact = physical.get("artifactLocation");
        if !artifact.get("uri").is_set()
            && let Some(listed) = item_at(self.artifacts, artifact.get("index"))
        {
            artifact = listed.get("location");
        }
        let Some(uri) = artifact.get("uri").str() else {
            let logical = location.get("logicalLocations").item(0).get("fullyQualifiedName");
            return (logical.str().unwrap_or_default().to_owned(), None);
        };
        (self.below_checkout(plain_path(uri).into_owned(), artifact), Some(physical.get("region")))
    }

    fn below_checkout(&self, mut path: String, mut artifact: Node<'a>) -> String {
        for _ in 0..MAX_BASES {
            let Some(base) = artifact.get("uriBaseId").str().filter(|_| !is_absolute(&path)) else { break };
            artifact = self.bases.get(base);
            let folder = match artifact.get("uri").str() {
                Some(uri) => plain_path(uri),
                // A base that the run does not list may be a folder itself, and not the name of one.
                None => Some(plain_path(base)).filter(|folder| is_absolute(folder)).unwrap_or_default(),
            };
            let is_checkout = CHECKOUT_BASES.contains(&base) || self.repository_base == Some(base);
            if is_checkout && is_absolute(&folder) {
                break;
            }
            if !folder.is_empty() && folder != "." {
                path = format!("{}/{path}", folder.trim_end_matches('/'));
            }
        }
        match self.checkouts.iter().find_map(|folder| path.strip_prefix(folder)) {
            Some(below) => below.to_owned(),
            None => path,
        }
    }
}

/// A `file:` URI or a relative one as a path, with `/` between its parts.
fn plain_path(uri: &str) -> Cow<'_, str> {
    let uri = uri.get(..uri.floor_char_boundary(MAX_PATH_CHARS)).unwrap_or(uri);
    let mut path = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(uri);
    if matches!(path.as_bytes(), [b'/', _, b':', ..]) {
        path = path.trim_start_matches('/');
    }
    let path = path.trim_start_matches("./").trim_start_matches(".\\");
    if path.contains(['%', '\\']) {
        percent_decode_str(path).decode_utf8_lossy().replace('\\', "/").into()
    } else {
        path.into()
    }
}
