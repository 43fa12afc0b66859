//! Tells a target's format from its content, and finds the manifest of a folder.

use super::request::Request;
use crate::formats::bundle::manifest::MANIFEST_NAME;
use crate::formats::probe::{Probe, probe_files};
use crate::formats::{Candidate, FORMATS, Format, bundle};
use crate::model::{Code, Finding, quote};
use crate::read::paths;
use crate::source::{Kind, Member, ReadError, Root, SafePath, Target};
use crate::util::digest::Hasher;
use crate::util::text;

pub type Detected = (&'static Format, SafePath);

pub fn manifest(target: &Target, request: &Request) -> Result<Detected, Vec<Finding>> {
    let Some(file) = &target.file else { return in_folder(&target.root, request) };
    let look = probe_files(&target.root, &[file], 1).pop().unwrap_or(Err(ReadError::Missing));
    let look = look.map_err(|fault| vec![paths::MANIFEST.refuse(file.as_str(), &fault)])?;
    let forced = || request.kind.as_ref().and(allowed(request).next()).map(|format| (format, file.clone()));
    claim(&target.root, file, &look, true, request).or_else(forced).ok_or_else(|| {
        let mut findings = vec![unknown(file.as_str(), request).in_file(file.as_str())];
        findings
            .iter_mut()
            .filter(|_| text::is_lfs_pointer(&look.head))
            .for_each(|finding| finding.help = Some(text::LFS_HELP.into()));
        if look.sniffer.is_json() || is_json_name(file.as_str()) {
            findings.extend(bundle::why_not(&target.root, file));
        }
        findings
    })
}

/// Where a folder holds no manifest itself, the one below it that a format's tool writes to.
pub fn enter_nested(target: &Target, request: &Request) -> Target {
    let nested = || FORMATS.iter().find_map(|format| (format.nested_in)(&target.root));
    match target.file.is_none().then(nested).flatten().filter(|_| is_bare(&target.root, request)) {
        Some(folder) => Target { root: target.root.enter(&folder), ..target.clone() },
        None => target.clone(),
    }
}

fn is_bare(root: &Root, request: &Request) -> bool {
    in_folder(root, request).is_err_and(|findings| findings.iter().any(|finding| finding.code == Code::BundleNotFound))
}

pub fn holds_manifest(target: &Target, request: &Request) -> bool {
    !is_bare(&enter_nested(target, request).root, request)
}

fn in_folder(root: &Root, request: &Request) -> Result<Detected, Vec<Finding>> {
    // The usual case needs no listing.
    let usual = SafePath::new(MANIFEST_NAME).ok().filter(|name| root.kind(name).is_ok());
    if let Some(found) = allowed(request).find(|format| format.name == bundle::FORMAT.name).zip(usual) {
        return Ok(found);
    }
    let members = root.list(&SafePath::root()).map_err(|fault| vec![paths::MANIFEST.refuse(".", &fault)])?;
    let mut best = best_among(root, &members, request, is_promising);
    if best.is_empty() {
        best = best_among(root, &members, request, |name| !is_promising(name));
    }
    match best.as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(vec![
            Finding::new(Code::BundleNotFound, "the folder holds no manifest"),
            unknown("the folder", request),
        ]),
        several => {
            let names: Vec<_> = several
                .iter()
                .take(10)
                .map(|(format, file)| format!("{} ({})", quote(file.as_str()), format.name))
                .collect();
            let message = format!(
                "the folder holds {} manifests of equal rank: {}. Which one do you mean?",
                several.len(),
                names.join(", ")
            );
            Err(vec![Finding::new(Code::TargetAmbiguous, message)])
        }
    }
}

/// Whether a name suggests a manifest. Other files are only looked into when none of these is one.
pub fn is_promising(name: &str) -> bool {
    is_json_name(name) || FORMATS.iter().any(|format| (format.suggested_by)(name))
}

fn is_json_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("json"))
}

/// The manifests of the best rank among the members whose names pass `consider`.
pub fn best_among(
    root: &Root,
    members: &[Member],
    request: &Request,
    consider: impl Fn(&str) -> bool,
) -> Vec<Detected> {
    // `._NAME` is the Finder's companion of NAME.
    let wanted = |member: &&Member| {
        member.exact && member.kind != Kind::Folder && !member.name.starts_with("._") && consider(&member.name)
    };
    let files: Vec<_> = members.iter().filter(wanted).filter_map(|member| SafePath::new(&member.name).ok()).collect();
    let mut claims = root.read_each(
        &files.iter().collect::<Vec<_>>(),
        request.jobs,
        |_| Hasher::default(),
        |index, content| Ok(files.get(index).and_then(|file| claim(root, file, &Probe::of(content), false, request))),
    );
    // A file that cannot be read may still be claimed by its name, and then be refused by its format.
    let by_name = |(claimed, file): (Result<_, _>, &SafePath)| {
        claimed.unwrap_or_else(|_| claim(root, file, &Probe::unread(), false, request))
    };
    let mut found: Vec<Detected> = claims.drain(..).zip(&files).filter_map(by_name).collect();
    let rank = |(format, file): &Detected| (file.as_str() != MANIFEST_NAME, format.rank);
    let best = found.iter().map(rank).min();
    found.retain(|detected| Some(rank(detected)) == best);
    found.sort_by(|a, b| a.1.cmp(&b.1));
    found.dedup_by(|a, b| a.1 == b.1);
    found
}

fn allowed(request: &Request) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(|format| request.kind.as_ref().is_none_or(|kind| kind == format.name))
}

fn claim(root: &Root, file: &SafePath, look: &Probe, is_target: bool, request: &Request) -> Option<Detected> {
    let candidate = Candidate { root, name: file.as_str(), sniffer: &look.sniffer, head: &look.head, is_target };
    allowed(request).find_map(|format| Some((format, SafePath::found((format.claims)(&candidate)?).ok()?)))
}

fn unknown(what: &str, request: &Request) -> Finding {
    let sought: Vec<_> = allowed(request).map(|format| format.looks_for).collect();
    let what = if what == "the folder" { what.to_owned() } else { quote(what) };
    Finding::new(Code::FormatUnknown, format!("{what} is of no known format. Looked for: {}", sought.join("; ")))
}
