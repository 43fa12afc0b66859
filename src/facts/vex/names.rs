//! Turns the names of products and packages into keys. A statement's name fits a package or a release if they share a key,
//! so no name is ever tried against another.

use percent_encoding::percent_decode_str;

use crate::facts::components::{Purl, split_version};
use crate::facts::ecosystem::Ecosystem;
use crate::model::items::AffectedPackage;

/// What stands for the qualifiers, in the key that is for a package or a release which states none.
const UNKNOWN_BUILD: [Option<&str>; 2] = [Some("\0"), None];

/// A package URL, or any other name.
pub struct Name {
    /// It is absent if this is no package URL.
    ecosystem: Option<Ecosystem>,
    /// Without the version and the qualifiers.
    base: String,
    /// Its spellings, the fullest first.
    versions: Vec<String>,
    /// The qualifiers that tell builds apart. Tools agree on no others.
    build: [Option<String>; 2],
}

impl Name {
    /// `version` counts only if the text has none.
    pub fn parse(text: &str, version: Option<&str>) -> Self {
        if !text.starts_with("pkg:") {
            let (base, own_version) = split_version(text);
            let versions = Vec::from_iter(own_version.or(version).map(str::to_owned));
            return Self { ecosystem: None, base: base.to_owned(), versions, build: [None, None] };
        }
        let qualifiers = text.split('#').next().and_then(|text| text.split_once('?')).map_or("", |(_, rest)| rest);
        let qualifier = |key: &str| {
            let value = qualifiers.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))?;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        let Purl { base, version: own_version, .. } = Purl::parse(text);
        let version = own_version.or(version.map(str::to_owned));
        let with_epoch = qualifier("epoch").zip(version.as_ref()).map(|(epoch, version)| format!("{epoch}:{version}"));
        let build = match base.strip_prefix("pkg:oci/") {
            Some(name) => [qualifier("repository_url").map(|url| registry_folder(&url, name)), qualifier("tag")],
            None => [qualifier("arch"), qualifier("distro")],
        };
        let versions = with_epoch.into_iter().chain(version).collect();
        Self { ecosystem: Some(Ecosystem::of_purl(&base)), base, versions, build }
    }

    fn is_image(&self) -> bool {
        self.base.starts_with("pkg:oci/")
    }

    fn own_form(&self) -> Form<'_> {
        Form { sort: if self.ecosystem.is_some() { Sort::Purl } else { Sort::Plain }, ..self.bare_form(&self.base) }
    }

    fn bare_form<'a>(&self, name: &'a str) -> Form<'a> {
        Form { sort: Sort::Bare, ecosystem: self.ecosystem.unwrap_or(Ecosystem::Other), name }
    }

    /// How scanners that write no package URL name this package.
    fn bare_names(&self) -> Vec<String> {
        let purl = self.base.strip_prefix("pkg:").filter(|_| !self.is_image());
        let Some((purl_type, path)) = purl.and_then(|purl| purl.split_once('/')) else { return Vec::new() };
        let last = path.rsplit('/').next().unwrap_or(path).to_owned();
        match purl_type {
            "npm" | "golang" | "composer" | "swift" | "github" => vec![path.to_owned()],
            "maven" => vec![path.replace('/', ":"), path.to_owned(), last],
            _ => vec![last],
        }
    }

    /// The keys of a name in a statement. What it leaves out may be anything.
    pub fn stated_keys(&self) -> Vec<String> {
        let (version, form) = (self.versions.first().map(String::as_str), self.own_form());
        // A digest says which image it is, wherever that lies. Without one, a tag is as good as a version.
        let build = if self.is_image() && version.is_some() { [None, None] } else { self.build() };
        let has_tag = self.is_image() && matches!(build, [_, Some(_)]);
        let mut keys = vec![form.key(version, build)];
        keys.extend((build != [None, None] && !has_tag).then(|| form.key(version, UNKNOWN_BUILD)));
        keys.extend(self.bare_names().iter().map(|name| self.bare_form(name).key(version, [None, None])));
        keys
    }

    /// The keys that it would have without its version and qualifiers.
    pub fn keys_of_any_version(self) -> Vec<String> {
        Self { versions: Vec::new(), build: [None, None], ..self }.stated_keys()
    }

    /// The keys of all the names in statements that fit this release or package.
    pub fn fitting_keys(&self) -> Vec<String> {
        let builds = match self.build() {
            [None, None] if self.ecosystem.is_none() => vec![[None, None]],
            [None, None] => vec![[None, None], UNKNOWN_BUILD],
            [first, second] => vec![[None, None], [first, None], [None, second], [first, second]],
        };
        let versions = self.versions.iter().map(|version| Some(version.as_str())).chain([None]);
        versions.flat_map(|version| builds.iter().map(move |build| self.own_form().key(version, *build))).collect()
    }

    fn build(&self) -> [Option<&str>; 2] {
        self.build.each_ref().map(Option::as_deref)
    }
}

/// The keys of all the names in statements that fit a finding's package.
pub fn fitting_package(AffectedPackage { name, version, purl, fix: _ }: &AffectedPackage) -> Vec<String> {
    let mut keys = Name::parse(name, version.as_deref()).fitting_keys();
    match purl {
        Some(purl) => keys.extend(Name::parse(purl, version.as_deref()).fitting_keys()),
        // Only the statement says to which ecosystem the package belongs.
        None => {
            for ecosystem in Ecosystem::ALL {
                let form = Form { sort: Sort::Bare, ecosystem, name };
                keys.extend([version.as_deref(), None].map(|version| form.key(version, [None, None])));
            }
        }
    }
    keys
}

#[derive(Clone, Copy)]
enum Sort {
    Purl,
    /// The name of a package URL, without its type.
    Bare,
    /// Any other name, which is compared as it is written.
    Plain,
}

struct Form<'a> {
    sort: Sort,
    ecosystem: Ecosystem,
    name: &'a str,
}

impl Form<'_> {
    fn key(&self, version: Option<&str>, [first, second]: [Option<&str>; 2]) -> String {
        let (name, version) = (self.ecosystem.name(self.name), version.map(|text| self.ecosystem.version_text(text)));
        let mut key = String::from_iter([self.sort as u8, self.ecosystem as u8].map(char::from));
        // With their lengths, no part can pass for the start of the next.
        for part in [Some(name.as_str()), version.as_deref(), first, second] {
            key.extend([&part.map_or_else(String::new, |part| part.len().to_string()), ":", part.unwrap_or_default()]);
        }
        key
    }
}

/// Tools differ in whether `repository_url` ends in the image's name, and in how much of Docker Hub's address it has.
fn registry_folder(url: &str, image: &str) -> String {
    let mut parts: Vec<_> = url.trim_start_matches("https://").split('/').collect();
    parts.pop_if(|last| *last == image);
    let is_implied = |part: &&str| ["index.docker.io", "docker.io", "library"].contains(part);
    parts.into_iter().skip_while(is_implied).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits(stated: &str, keys: Vec<String>) -> bool {
        Name::parse(stated, None).stated_keys().iter().any(|key| keys.contains(key))
    }

    #[test]
    fn a_build_that_a_release_does_not_state_fits_unless_it_is_a_tag() {
        for (stated, release, is_fit) in [
            ("pkg:deb/debian/a?distro=12", "pkg:deb/debian/a", true),
            ("pkg:oci/shop?repository_url=example.org", "pkg:oci/shop", true),
            ("pkg:oci/shop?tag=1", "pkg:oci/shop", false),
            ("pkg:generic/shop", "shop", false),
        ] {
            assert_eq!(fits(stated, Name::parse(release, None).fitting_keys()), is_fit, "{stated}");
        }
    }

    #[test]
    fn a_package_without_a_url_is_neither_an_image_nor_a_scoped_namesake() {
        let package =
            |name: &str| fitting_package(&AffectedPackage { name: name.into(), ..AffectedPackage::default() });
        assert!(fits("pkg:npm/%40scope/a", package("@scope/a")));
        assert!(!fits("pkg:npm/%40scope/a", package("a")) && !fits("pkg:oci/a", package("a")));
    }
}
