//! Tells a target's format from its content, and finds the manifest of a folder.

use super::formats::{Candidate, FORMATS, Format, bundle};
use super::look::{Look, look_at};
use crate::base::digest::Hasher;
use crate::base::text;
use crate::format::bundle::MANIFEST_NAME;
use crate::options::Options;
use crate::report::{Code, Finding, quote};
use crate::rules::paths;
use crate::source::{Fault, Kind, Member, Root, SafePath, Target};

pub type Detected = (&'static Format, SafePath);

pub fn manifest(target: &Target, options: &Options) -> Result<Detected, Vec<Finding>> {
    let Some(file) = &target.file else { return in_folder(&target.root, options) };
    let look = look_at(&target.root, &[file], 1).pop().unwrap_or(Err(Fault::Missing));
    let look = look.map_err(|fault| vec![paths::MANIFEST.refuse(file.as_str(), &fault)])?;
    let forced = || options.kind.as_ref().and(allowed(options).next()).map(|format| (format, file.clone()));
    claim(&target.root, file, &look, true, options).or_else(forced).ok_or_else(|| {
        let mut findings = vec![unknown(file.as_str(), options).in_file(file.as_str())];
        findings
            .iter_mut()
            .filter(|_| text::is_lfs_pointer(&look.head))
            .for_each(|finding| finding.help = Some(text::LFS_HELP.into()));
        if look.outline.is_json() || is_json_name(file.as_str()) {
            findings.extend(bundle::why_not(&target.root, file));
        }
        findings
    })
}

/// Where a folder holds no manifest itself, the one below it that a format's tool writes to.
pub fn enter_nested(target: &Target, options: &Options) -> Target {
    let nested = || FORMATS.iter().find_map(|format| (format.nested_in)(&target.root));
    match target.file.is_none().then(nested).flatten().filter(|_| is_bare(&target.root, options)) {
        Some(folder) => Target { root: target.root.enter(&folder), ..target.clone() },
        None => target.clone(),
    }
}

fn is_bare(root: &Root, options: &Options) -> bool {
    in_folder(root, options).is_err_and(|findings| findings.iter().any(|finding| finding.code == Code::BundleNotFound))
}

pub fn holds_manifest(target: &Target, options: &Options) -> bool {
    !is_bare(&enter_nested(target, options).root, options)
}

fn in_folder(root: &Root, options: &Options) -> Result<Detected, Vec<Finding>> {
    // The usual case needs no listing.
    let usual = SafePath::new(MANIFEST_NAME).ok().filter(|name| root.kind(name).is_ok());
    if let Some(found) = allowed(options).find(|format| format.name == bundle::FORMAT.name).zip(usual) {
        return Ok(found);
    }
    let members = root.list(&SafePath::root()).map_err(|fault| vec![paths::MANIFEST.refuse(".", &fault)])?;
    let mut best = best_among(root, &members, options, is_promising);
    if best.is_empty() {
        best = best_among(root, &members, options, |name| !is_promising(name));
    }
    match best.as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(vec![
            Finding::new(Code::BundleNotFound, "the folder holds no manifest"),
            unknown("the folder", options),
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
    options: &Options,
    consider: impl Fn(&str) -> bool,
) -> Vec<Detected> {
    // `._NAME` is the Finder's companion of NAME.
    let wanted = |member: &&Member| {
        member.exact && member.kind != Kind::Folder && !member.name.starts_with("._") && consider(&member.name)
    };
    let files: Vec<_> = members.iter().filter(wanted).filter_map(|member| SafePath::new(&member.name).ok()).collect();
    let mut claims = root.read_each(
        &files.iter().collect::<Vec<_>>(),
        options.jobs,
        |_| Hasher::default(),
        |index, content| Ok(files.get(index).and_then(|file| claim(root, file, &Look::of(content), false, options))),
    );
    // A file that cannot be read may still be claimed by its name, and then be refused by its format.
    let by_name = |(claimed, file): (Result<_, _>, &SafePath)| {
        claimed.unwrap_or_else(|_| claim(root, file, &Look::unread(), false, options))
    };
    let mut found: Vec<Detected> = claims.drain(..).zip(&files).filter_map(by_name).collect();
    let rank = |(format, file): &Detected| (file.as_str() != MANIFEST_NAME, format.rank);
    let best = found.iter().map(rank).min();
    found.retain(|detected| Some(rank(detected)) == best);
    found.sort_by(|a, b| a.1.cmp(&b.1));
    found.dedup_by(|a, b| a.1 == b.1);
    found
}

fn allowed(options: &Options) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(|format| options.kind.as_ref().is_none_or(|kind| kind == format.name))
}

fn claim(root: &Root, file: &SafePath, look: &Look, is_target: bool, options: &Options) -> Option<Detected> {
    let candidate = Candidate { root, name: file.as_str(), outline: &look.outline, head: &look.head, is_target };
    allowed(options).find_map(|format| Some((format, SafePath::found((format.claims)(&candidate)?).ok()?)))
}

fn unknown(what: &str, options: &Options) -> Finding {
    let sought: Vec<_> = allowed(options).map(|format| format.looks_for).collect();
    let what = if what == "the folder" { what.to_owned() } else { quote(what) };
    Finding::new(Code::FormatUnknown, format!("{what} is of no known format. Looked for: {}", sought.join("; ")))
}
