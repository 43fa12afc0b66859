//! How a policy names packages.

use std::collections::BTreeSet;

use super::components::{Package, Purl, split_version};
use super::ecosystem::{Ecosystem, Range, Version};
use crate::model::quote;
use crate::util::pattern::Pattern;
use crate::util::pattern_index::PatternIndex;

/// A name or a purl. A version or a range may follow an `@`.
#[derive(Clone, Debug)]
pub struct PackagePattern {
    pub written: Pattern,
    /// A package matches if one of these fits one of its own [`spellings`].
    spellings: BTreeSet<String>,
    range: Option<Range>,
}

impl PackagePattern {
    /// The policy has refused what [`Self::parse`] refuses. Such a text would name no package.
    pub fn new(text: &str) -> Self {
        Self::parse(text).unwrap_or(Self { written: Pattern::new(text), spellings: BTreeSet::new(), range: None })
    }

    /// What looks like a range and is none that we can use is an error, since as a name it would match nothing.
    pub fn parse(text: &str) -> Result<Self, String> {
        let unusable = |why: &str| format!("{} is no usable range: {why}", quote(text));
        let purl =
            text.split_at_checked(4).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("pkg:")).map(|(_, rest)| rest);
        let (plain, tail) = match purl {
            Some(rest) => rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len())),
            None => (text, ""),
        };
        let (name, version) = split_version(plain);
        let (name, version) = (name.trim(), version.map(str::trim));
        let (name, version) = match purl {
            Some(_) => {
                let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
                (Purl::parse(&format!("pkg:{name}{tail}")).base, version.map(decoded))
            }
            None => (name.to_owned(), version.map(str::to_owned)),
        };
        if name.contains(['<', '>', '=', '^']) || tail.split(['?', '&']).any(|part| part.starts_with("vers=")) {
            return Err(unusable("a range follows an `@`, as in `pkg:npm/lodash@<4.17.21`"));
        }
        let ecosystem = if purl.is_some() { Ecosystem::of_purl(&name) } else { Ecosystem::Other };
        let (version, range) = match version {
            Some(version) if looks_like_range(&version) => {
                (None, Some(Range::parse(ecosystem, &version).map_err(unusable)?))
            }
            version => (version, None),
        };
        let mut spellings = BTreeSet::from([spelling(Ecosystem::Other, text, None)]);
        // A bare name, or a `*` in place of the type, may mean a package of any ecosystem.
        for ecosystem in [Ecosystem::Other, Ecosystem::SemVer, Ecosystem::Cargo, Ecosystem::Python] {
            let version = version.as_deref().map(|version| ecosystem.version_text(version));
            spellings.insert(spelling(ecosystem, &name, version.as_deref()));
        }
        Ok(Self { written: Pattern::new(text), spellings, range })
    }

    /// It is absent if the version cannot be compared with the range.
    fn takes(&self, version: Option<&Version>) -> Option<bool> {
        self.range.as_ref().map_or(Some(true), |range| range.contains(version?))
    }
}

/// Refuses a range that no ecosystem could use.
#[cfg(feature = "rules")]
pub fn check_range(text: &str) -> Result<(), String> {
    let range = Range::parse(Ecosystem::SemVer, text).or_else(|_| Range::parse(Ecosystem::Python, text));
    range.map(drop).map_err(|why| format!("{} is no usable range: {}", quote(text), why.replace('@', "")))
}

/// As `deny` holds a package against a range. The error follows "since".
#[cfg(feature = "rules")]
pub fn version_in(purl: &str, version: &str, range: &str) -> Result<bool, &'static str> {
    let Purl { base, version: in_purl, .. } = Purl::parse(purl);
    let ecosystem = Ecosystem::of_purl(&base);
    if matches!(ecosystem, Ecosystem::Other | Ecosystem::AnyCase) {
        return Err("`versionIn` needs a package URL of the type npm, cargo, golang or pypi");
    }
    let range = Range::parse(ecosystem, range).map_err(|_| "`versionIn` cannot use its range in this ecosystem")?;
    let version = ecosystem.version(in_purl.as_deref().unwrap_or(version));
    version.and_then(|version| range.contains(&version)).ok_or("`versionIn` cannot compare the version")
}

/// Debian's `1.0~rc1`, RPM's `1.0^git1` and Python's `1!2.0` are single versions.
fn looks_like_range(version: &str) -> bool {
    let version = version.trim();
    version.is_empty()
        || version.starts_with(['^', '~', '!', '[', '(', ']'])
        || version.ends_with('+')
        || version.contains(['<', '>', '=', '|', ',', '≤', '≥'])
        || [" - ", "..", "vers:"].iter().any(|sign| version.contains(sign))
        || version.split('.').any(|part| part.eq_ignore_ascii_case("x"))
}

/// It starts with the ecosystem, so that `a_b` is `a-b` only where that holds. Letter case never matters.
fn spelling(ecosystem: Ecosystem, name: &str, version: Option<&str>) -> String {
    let version = version.map(|version| format!("@{version}")).unwrap_or_default();
    format!("{ecosystem:?} {}{version}", ecosystem.name(name)).to_lowercase()
}

/// Every name by which a policy may mean a package.
fn spellings(package: &Package<'_>) -> BTreeSet<String> {
    let (own, written) = (package.ecosystem(), package.version.as_deref());
    let (purl, canonical) = (package.purl.as_deref(), written.map(|version| own.version_text(version)));
    let name_in_purl = purl.and_then(|purl| Some(purl.split_once('/')?.1));
    let mut spellings = BTreeSet::new();
    for name in [package.component.name.as_str()].into_iter().chain(purl).chain(name_in_purl) {
        for (ecosystem, version) in [(Ecosystem::Other, None), (Ecosystem::Other, written), (own, None), (own, written)]
        {
            spellings.insert(spelling(ecosystem, name, version));
        }
        spellings.insert(spelling(own, name, canonical.as_deref()));
    }
    spellings
}

fn version_of(package: &Package<'_>) -> Option<Version> {
    package.ecosystem().version(package.version.as_deref()?)
}

/// Any number of patterns. Asking about a package costs nothing for those that name others.
#[derive(Clone, Debug)]
pub struct PackagePatterns {
    patterns: Vec<PackagePattern>,
    index: PatternIndex,
}

impl PackagePatterns {
    pub fn new(patterns: Vec<PackagePattern>) -> Self {
        let numbered = patterns.iter().enumerate();
        let spellings = numbered.flat_map(|(number, one)| one.spellings.iter().map(move |text| (number, text.clone())));
        Self { index: PatternIndex::new(spellings), patterns }
    }

    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|pattern| pattern.written.as_str())
    }

    /// The numbers of those that surely name the package, in order. A waiver must ask this.
    pub fn matching(&self, package: &Package<'_>) -> Vec<usize> {
        let mut numbers = BTreeSet::new();
        self.any(package, |number, is_sure| {
            numbers.extend(is_sure.then_some(number));
            false
        });
        numbers.into_iter().collect()
    }

    /// Whether one names the package, or has a range with which its version cannot be compared. A deny list must ask this.
    pub fn may_match(&self, package: &Package<'_>) -> bool {
        self.any(package, |_, _| true)
    }

    /// Visits each pattern that may match, with whether it surely does, until `visit` gives true.
    fn any(&self, package: &Package<'_>, mut visit: impl FnMut(usize, bool) -> bool) -> bool {
        if self.patterns.is_empty() {
            return false;
        }
        let (names, version) = (spellings(package), version_of(package));
        names.iter().flat_map(|name| self.index.matching(name)).any(|number| {
            let takes = self.patterns.get(number).and_then(|pattern| pattern.takes(version.as_ref()));
            takes != Some(false) && visit(number, takes.is_some())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::items::{Component, Items, ParsedReport, ReportFile};

    #[test]
    fn a_set_gives_the_patterns_that_match_one_by_one() {
        let texts = ["other", "a.b", "pkg:pypi/a_b@<2", "*b", "pkg:pypi/a-b@>1", "A-B@1.0.0", "pkg:npm/a-b"];
        let (set, component) = (PackagePatterns::new(texts.map(PackagePattern::new).into()), Component::default());
        let report = ParsedReport::of(Items::Vex(Vec::new()), None);
        let file =
            ReportFile { id: String::new(), path: String::new(), sha256: None, on_disk: None, number: 0, report };
        for (version, expected) in [("1.0", &[1, 2, 3, 5][..]), ("2", &[1, 3, 4]), ("latest", &[1, 3])] {
            let package = Package {
                component: &component,
                purl: Some("pkg:pypi/a-b".into()),
                key: String::new(),
                version: Some(version.into()),
                licenses: BTreeSet::new(),
                file: &file,
                other_files: Vec::new(),
                is_dev: false,
            };
            assert_eq!(set.matching(&package), expected, "{version}");
            for (number, text) in texts.iter().enumerate() {
                assert_eq!(
                    PackagePatterns::new(vec![PackagePattern::new(text)]).matching(&package) == [0],
                    expected.contains(&number),
                    "{text} {version}"
                );
            }
        }
    }
}
