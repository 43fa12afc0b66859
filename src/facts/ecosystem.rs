//! How each type of package URL compares names and orders versions.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ecosystem {
    /// It tells letter case apart, as Maven does, or we do not know it.
    Other,
    AnyCase,
    /// npm and Go. Their registries tell letter case apart, but their package URLs do not keep it.
    SemVer,
    Cargo,
    Python,
}

impl Ecosystem {
    pub const ALL: [Self; 5] = [Self::Other, Self::AnyCase, Self::SemVer, Self::Cargo, Self::Python];

    pub fn of_type(purl_type: &str) -> Self {
        match purl_type.to_ascii_lowercase().as_str() {
            "npm" | "golang" => Self::SemVer,
            "cargo" => Self::Cargo,
            "pypi" => Self::Python,
            "alpm" | "apk" | "bitbucket" | "composer" | "deb" | "github" | "hex" | "nuget" | "oci" | "pub" => {
                Self::AnyCase
            }
            _ => Self::Other,
        }
    }

    pub fn of_purl(purl: &str) -> Self {
        purl.split([':', '/']).nth(1).map_or(Self::Other, Self::of_type)
    }

    /// One spelling for all those that it takes for the same name.
    pub fn name(self, name: &str) -> String {
        match self {
            Self::Other => name.to_owned(),
            Self::AnyCase | Self::SemVer => name.to_lowercase(),
            Self::Cargo => name.to_lowercase().replace('_', "-"),
            Self::Python => {
                let mut letters: Vec<_> = name.to_lowercase().replace(['_', '.'], "-").chars().collect();
                letters.dedup_by(|one, other| *one == '-' && *other == '-');
                letters.into_iter().collect()
            }
        }
    }

    /// One spelling for `v1.2.0` and `1.2.0`, and in Python for `1.2` and `1.2.0`.
    pub fn version_text(self, text: &str) -> String {
        match self.version(text) {
            Some(Version::SemVer(version)) => version.to_string(),
            Some(Version::Python(version)) => {
                let length = version.release().iter().rposition(|number| *number != 0).map_or(1, |last| last + 1);
                let release: Vec<_> = version.release().iter().take(length).copied().collect();
                version.with_release(release).to_string()
            }
            None => text.to_owned(),
        }
    }

    pub fn version(self, text: &str) -> Option<Version> {
        match self {
            Self::SemVer | Self::Cargo => text.strip_prefix('v').unwrap_or(text).parse().ok().map(Version::SemVer),
            Self::Python => text.parse().ok().map(Version::Python),
            Self::Other | Self::AnyCase => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Version {
    SemVer(semver::Version),
    Python(pep440_rs::Version),
}

impl Version {
    fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::SemVer(one), Self::SemVer(other)) => Some(one.cmp_precedence(other)),
            (Self::Python(one), Self::Python(other)) => Some(one.cmp(other)),
            _ => None,
        }
    }
}

/// As in `>=2.0,<2.17.1`. Versions are compared by their order alone, so a pre-release has no rule of its own.
#[derive(Clone, Debug)]
pub struct Range(Vec<Bound>);

#[derive(Clone, Debug)]
struct Bound {
    version: Version,
    /// On which side of it the range lies.
    side: Ordering,
    is_included: bool,
}

impl Range {
    /// The error says why the text is no usable range.
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Result<Self, &'static str> {
        if matches!(ecosystem, Ecosystem::Other | Ecosystem::AnyCase) {
            return Err("a range needs a package URL of the type npm, cargo, golang or pypi");
        }
        let bounds =
            text.split(',').map(|bound| Bound::parse(ecosystem, bound.trim())).collect::<Result<Vec<_>, _>>()?;
        let excludes = |one: &Bound, other: &Bound| one.side != other.side && one.admits(&other.version) != Some(true);
        if bounds.iter().any(|one| bounds.iter().any(|other| excludes(one, other))) {
            return Err("no version meets all of its bounds, so write two patterns for two ranges");
        }
        Ok(Self(bounds))
    }

    /// It is absent if that cannot be told.
    pub fn contains(&self, version: &Version) -> Option<bool> {
        let is_within = |version| self.0.iter().try_fold(true, |all, bound| Some(all && bound.admits(version)?));
        let answer = is_within(version)?;
        // `2.5.1+cpu` is ordered above `2.5.1`, but is a build of that very release.
        if let Version::Python(local) = version
            && local.is_local()
        {
            let release = Version::Python(local.clone().without_local());
            return is_within(&release).filter(|of_release| *of_release == answer);
        }
        Some(answer)
    }
}

impl Bound {
    fn parse(ecosystem: Ecosystem, text: &str) -> Result<Self, &'static str> {
        let (side, rest) = match text.split_at_checked(1) {
            Some(("<", rest)) => (Ordering::Less, rest),
            Some((">", rest)) => (Ordering::Greater, rest),
            _ => return Err("expected bounds that start with `<`, `<=`, `>` or `>=`, as in `@>=2.0,<2.17.1`"),
        };
        let written = rest.strip_prefix('=').unwrap_or(rest).trim();
        // SemVer has three numbers, and a bound may leave out zeros at the end.
        let version = ["", ".0", ".0.0"].iter().find_map(|zeros| ecosystem.version(&format!("{written}{zeros}")));
        let version =
            version.ok_or("expected one version after each `<`, `<=`, `>` or `>=`, and commas between the bounds")?;
        Ok(Self { version, side, is_included: rest.starts_with('=') })
    }

    fn admits(&self, version: &Version) -> Option<bool> {
        let order = version.compare(&self.version)?;
        Some(order == self.side || (order.is_eq() && self.is_included))
    }
}
