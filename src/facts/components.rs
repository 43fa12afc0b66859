//! The packages of all bills of materials, and how they differ from the baseline's.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use packageurl::PackageUrl;
use serde_json::{Value, json};

use super::ecosystem::Ecosystem;
use super::{Waivers, change_list};
use crate::model::items::{Component, Items, License, ReportFile};
use crate::model::review::ChangeList;
use crate::model::{identifier, mask_value};

pub struct Package<'a> {
    pub component: &'a Component,
    /// Its purl without version and qualifiers.
    pub purl: Option<String>,
    /// That purl as its ecosystem compares it, or else its name.
    pub key: String,
    pub version: Option<String>,
    /// From every report that has the package. All of them apply.
    pub licenses: BTreeSet<&'a License>,
    /// A report that has it.
    pub file: &'a ReportFile,
    /// The further reports that have it, apart from those for which it is waived.
    pub other_files: Vec<&'a ReportFile>,
    /// Whether every report that has it says that only development needs it.
    pub is_dev: bool,
}

/// A purl in one spelling, without escapes.
pub struct Purl {
    /// As in `pkg:npm/@scope/name`. That of a Go module includes the part after `#`.
    pub base: String,
    pub version: Option<String>,
    /// What tells two builds of one version apart: the qualifiers and any other subpath.
    variant: String,
}

impl Purl {
    /// The crate refuses some purls that tools write, and those are only taken apart.
    pub fn parse(written: &str) -> Self {
        let (plain, tail) = written.split_at(written.find(['?', '#']).unwrap_or(written.len()));
        // A version may be a URL with a password, which the sanitizer would no longer recognise in pieces.
        if mask_value(plain) != plain {
            return Self { base: plain.to_owned(), version: None, variant: tail.to_owned() };
        }
        let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (qualifiers, subpath) = tail.split_once('#').unwrap_or((tail, ""));
        let (mut base, version, mut variant) = if let Ok(purl) = written.parse::<PackageUrl<'_>>() {
            let namespace = purl.namespace().map(|namespace| format!("{namespace}/")).unwrap_or_default();
            let name = if purl.ty() == "pypi" { Ecosystem::Python.name(purl.name()) } else { purl.name().to_owned() };
            let qualifiers = format!("{:?}", BTreeMap::from_iter(purl.qualifiers()));
            (format!("pkg:{}/{namespace}{name}", purl.ty()), purl.version().map(str::to_owned), qualifiers)
        } else {
            let (base, version) = split_version(plain);
            (decoded(base), version.map(decoded), qualifiers.to_owned())
        };
        // Syft wrote the end of a long module path as the subpath.
        let path = if base.starts_with("pkg:golang/") { &mut base } else { &mut variant };
        for step in subpath.split('/').filter(|step| !["", ".", ".."].contains(step)) {
            path.extend(["/", &decoded(step)]);
        }
        Self { base, version, variant }
    }
}

/// The `@` that starts the scope of an npm package is not that of a version.
pub(super) fn split_version(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once('@') {
        Some((name, version)) if !name.is_empty() && !name.ends_with('/') => (name, Some(version)),
        _ => (text, None),
    }
}

impl<'a> Package<'a> {
    /// One report's word on a package, and what tells its builds apart.
    pub fn of(component: &'a Component, file: &'a ReportFile) -> (Self, String) {
        let (purl, version, variant) = match component.purl.as_deref().map(Purl::parse) {
            Some(Purl { base, version, variant }) => (Some(base), version.or(component.version.clone()), variant),
            None => (None, component.version.clone(), String::new()),
        };
        let key = purl.as_ref().map_or_else(|| component.name.clone(), |purl| Ecosystem::of_purl(purl).name(purl));
        let (licenses, other_files) = (BTreeSet::new(), Vec::new());
        (Self { component, purl, key, version, licenses, file, other_files, is_dev: component.is_dev }, variant)
    }

    /// As in `left-pad 1.3.0`. It is not masked yet.
    pub fn title(&self) -> String {
        let name = self.purl.as_ref().filter(|_| self.component.name.is_empty()).unwrap_or(&self.component.name);
        self.version.as_ref().map_or(name.clone(), |version| format!("{name} {version}"))
    }

    pub(super) fn ecosystem(&self) -> Ecosystem {
        self.purl.as_deref().map_or(Ecosystem::Other, Ecosystem::of_purl)
    }

    /// It is not masked yet.
    pub fn license_text(&self) -> String {
        license_text(&self.licenses)
    }
}

fn license_text(licenses: &BTreeSet<&License>) -> String {
    let texts: Vec<_> = licenses.iter().map(|license| license.text.as_str()).take(8).collect();
    if texts.is_empty() { "no licence".into() } else { texts.join(", ") }
}

/// The packages are sorted by their keys. A blocked bill of materials has nothing to say.
pub fn join<'a>(reports: &[&'a ReportFile], waivers: &dyn Waivers) -> Option<Vec<Package<'a>>> {
    let (mut packages, mut has_bom) = (BTreeMap::new(), false);
    for file in reports {
        let Items::Components(bom) = &file.report.items else { continue };
        has_bom |= bom.status().is_passing();
        for component in &bom.components {
            let (one, variant) = Package::of(component, file);
            let entry = packages.entry((one.key.clone(), one.version.clone(), variant));
            let is_unwaived_repeat = matches!(entry, Entry::Occupied(_)) && !waivers.has_package(&one);
            let package = entry.or_insert(one);
            package.is_dev &= component.is_dev;
            package.licenses.extend(&component.licenses);
            if !is_unwaived_repeat {
                continue;
            }
            if waivers.has_package(package) {
                (package.component, package.file) = (component, file);
            } else if !std::ptr::eq(*package.other_files.last().unwrap_or(&package.file), *file) {
                package.other_files.push(file);
            }
        }
    }
    let mut packages: Vec<_> = packages.into_values().collect();
    // Tools differ in the qualifiers that they give one package, so a version is shipped if any build of it is.
    for builds in packages.chunk_by_mut(|one, other| (&one.key, &one.version) == (&other.key, &other.version)) {
        let is_dev = builds.iter().all(|build| build.is_dev);
        for build in builds {
            build.is_dev = is_dev;
        }
    }
    has_bom.then_some(packages)
}

/// All the versions of one package.
pub type Versions<'a> = &'a [Package<'a>];

#[derive(Default)]
pub struct ComponentChanges<'a> {
    pub added: Vec<Versions<'a>>,
    pub removed: Vec<Versions<'a>>,
    /// Before and now, with another version or licence.
    pub changed: Vec<(Versions<'a>, Versions<'a>)>,
}

fn versions<'a>(packages: Versions<'a>) -> BTreeSet<&'a str> {
    packages.iter().filter_map(|package| package.version.as_deref()).collect()
}

fn licenses<'a>(packages: Versions<'a>) -> BTreeSet<&'a License> {
    packages.iter().flat_map(|package| package.licenses.iter().copied()).collect()
}

impl<'a> ComponentChanges<'a> {
    pub fn between(before: &'a [Package<'a>], now: &'a [Package<'a>]) -> Self {
        let by_key = |packages: &'a [Package<'a>]| {
            packages.chunk_by(|a, b| a.key == b.key).filter_map(|all| Some((&all.first()?.key, all)))
        };
        let (mut changes, mut left) = (Self::default(), by_key(before).collect::<BTreeMap<_, _>>());
        for (key, new) in by_key(now) {
            match left.remove(key) {
                None => changes.added.push(new),
                Some(old) if versions(old) != versions(new) || licenses(old) != licenses(new) => {
                    changes.changed.push((old, new))
                }
                Some(_) => {}
            }
        }
        changes.removed.extend(left.into_values());
        changes
    }

    pub fn lists(&self) -> [ChangeList; 3] {
        let one = |packages: &Versions<'_>| {
            let Described { name, version, license, json } = describe(packages);
            (format!("{} ({license})", format!("{name} {version}").trim_end()), json)
        };
        let both = |(old, new): &(Versions<'_>, Versions<'_>)| {
            let (old, mut new) = (describe(old), describe(new));
            let step = |old: &str, new: &str| if old == new { new.to_owned() } else { format!("{old} to {new}") };
            let text =
                format!("{} {} ({})", new.name, step(&old.version, &new.version), step(&old.license, &new.license));
            if let Value::Object(members) = &mut new.json {
                members.insert("before".into(), json!({"version": old.version, "license": old.license}));
            }
            (text, new.json)
        };
        [
            change_list(["components", "added", "components added"], true, &self.added, one),
            change_list(["components", "changed", "components changed"], false, &self.changed, both),
            change_list(["components", "removed", "components removed"], false, &self.removed, one),
        ]
    }
}

struct Described {
    name: String,
    version: String,
    license: String,
    json: Value,
}

fn describe(packages: Versions<'_>) -> Described {
    let first = packages.first();
    let name = identifier(first.map_or("", |package| &package.component.name));
    let purl = first.and_then(|package| package.purl.as_deref()).map(identifier);
    let version = identifier(&versions(packages).into_iter().take(8).collect::<Vec<_>>().join(", "));
    let license = identifier(&license_text(&licenses(packages)));
    let json = json!({"name": name, "version": version, "purl": purl, "license": license});
    Described { name, version, license, json }
}

#[cfg(test)]
mod tests {
    use super::Ecosystem;

    fn same_name(purl_type: &str, one: &str, other: &str) -> bool {
        let ecosystem = Ecosystem::of_type(purl_type);
        ecosystem.name(one) == ecosystem.name(other)
    }

    #[test]
    fn each_ecosystem_has_its_own_equal_names() {
        assert!(same_name("pypi", "Left_.Pad", "left-pad") && same_name("cargo", "Left_Pad", "left-pad"));
        assert!(same_name("nuget", "Left.Pad", "left.pad") && !same_name("maven", "Left", "left"));
        assert!(!same_name("npm", "left_pad", "left-pad") && !same_name("cargo", "left.pad", "left-pad"));
    }

    #[test]
    fn python_takes_a_run_of_separators_for_one() {
        assert_eq!(Ecosystem::Python.name("Aa-_b"), "aa-b");
    }

    #[test]
    fn a_scope_is_no_version() {
        for name in ["@scope/a", "pkg:npm/@scope/a"] {
            assert_eq!(super::split_version(name), (name, None));
        }
    }
}
