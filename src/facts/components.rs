//! The packages of all bills of materials, and how they differ from the baseline's.

use std::collections::{BTreeMap, BTreeSet};

use packageurl::PackageUrl;
use serde_json::{Value, json};

use super::{Waivers, change_list};
use crate::model::items::{Component, Items, License, ReportFile};
use crate::model::review::ChangeList;
use crate::model::{identifier, mask_value};

pub struct Package<'a> {
    pub component: &'a Component,
    /// Its purl without version and qualifiers, or else its name.
    pub key: String,
    pub version: Option<String>,
    /// From every report that has the package. All of them apply.
    pub licenses: BTreeSet<&'a License>,
    /// A report that has it.
    pub file: &'a ReportFile,
}

/// A purl in one spelling, without escapes.
pub struct Purl {
    /// As in `pkg:npm/@scope/name`.
    pub base: String,
    pub version: Option<String>,
    canonical: String,
}

impl Purl {
    /// The crate refuses some purls that tools write, and those are only taken apart.
    pub fn parse(written: &str) -> Self {
        let plain = written.split(['?', '#']).next().unwrap_or(written);
        // A version may be a URL with a password, which the sanitizer would no longer recognise in pieces.
        if mask_value(plain) != plain {
            return Self { base: plain.to_owned(), version: None, canonical: written.to_owned() };
        }
        if let Ok(purl) = written.parse::<PackageUrl<'_>>() {
            let namespace = purl.namespace().map(|namespace| format!("{namespace}/")).unwrap_or_default();
            // PyPI takes a dot in a name for a hyphen, as it does an underscore.
            let name = if purl.ty() == "pypi" { purl.name().replace('.', "-") } else { purl.name().to_owned() };
            let base = format!("pkg:{}/{namespace}{name}", purl.ty());
            return Self { base, version: purl.version().map(str::to_owned), canonical: purl.to_string() };
        }
        let (base, version) = match plain.rsplit_once('@') {
            Some((base, version)) if !base.ends_with('/') => (base, Some(version)),
            _ => (plain, None),
        };
        let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        Self { base: decoded(base), version: version.map(decoded), canonical: written.to_owned() }
    }
}

impl Package<'_> {
    /// As in `left-pad 1.3.0`. It is not masked yet.
    pub fn title(&self) -> String {
        let name = if self.component.name.is_empty() { &self.key } else { &self.component.name };
        self.version.as_ref().map_or(name.clone(), |version| format!("{name} {version}"))
    }

    /// Every name by which a policy may mean it.
    pub fn names(&self) -> Vec<String> {
        let mut names = vec![self.key.clone(), self.component.name.clone()];
        if let Some(version) = &self.version {
            names.extend([format!("{}@{version}", self.key), format!("{}@{version}", self.component.name)]);
        }
        names
    }

    /// It is not masked yet.
    pub fn license_text(&self) -> String {
        license_text(&self.licenses)
    }
}

fn license_text(licenses: &BTreeSet<&License>) -> String {
    let texts: Vec<_> = super::licenses::applicable(licenses).map(super::licenses::written).take(8).collect();
    if texts.is_empty() { "no licence".into() } else { texts.join(", ") }
}

/// The packages are sorted by their keys. A blocked bill of materials has nothing to say.
pub fn join<'a>(reports: &[&'a ReportFile], waivers: &dyn Waivers) -> Option<Vec<Package<'a>>> {
    let (mut packages, mut has_bom) = (BTreeMap::new(), false);
    for file in reports {
        let Items::Components(bom) = &file.report.items else { continue };
        has_bom |= bom.status().is_passing();
        for component in &bom.components {
            let (key, version, canonical) = match component.purl.as_deref().map(Purl::parse) {
                Some(Purl { base, version, canonical }) => (base, version.or(component.version.clone()), canonical),
                None => (component.name.clone(), component.version.clone(), String::new()),
            };
            let identity = (key.clone(), version.clone(), canonical);
            let package = packages.entry(identity).or_insert(Package {
                component,
                key,
                version,
                licenses: BTreeSet::new(),
                file,
            });
            if waivers.has_package(package) {
                (package.component, package.file) = (component, file);
            }
            package.licenses.extend(&component.licenses);
        }
    }
    has_bom.then(|| packages.into_values().collect())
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
    let purl = first.filter(|package| package.component.purl.is_some()).map(|package| identifier(&package.key));
    let version = identifier(&versions(packages).into_iter().take(8).collect::<Vec<_>>().join(", "));
    let license = identifier(&license_text(&licenses(packages)));
    let json = json!({"name": name, "version": version, "purl": purl, "license": license});
    Described { name, version, license, json }
}
