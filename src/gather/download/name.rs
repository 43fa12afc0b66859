//! How the name that a list, an attestation or a signature gives a file is compared with the file's own.

use percent_encoding::percent_decode_str;

use crate::util::text::nfc;

/// A path in the normal form, with its parts in reverse order and a `/` after each. So the paths that end alike are
/// neighbours when sorted. The default is no name at all, with which every path ends.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(String);

impl Name {
    pub fn of(path: &str) -> Self {
        let parts: Vec<_> = path.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        Self(nfc(&parts.join("/")) + "/")
    }

    /// It compares whole parts, so `my-app` does not end with `app`.
    pub fn ends_with(&self, end: &Self) -> bool {
        self.0.starts_with(&end.0)
    }

    /// The shorter paths with which it ends.
    pub fn endings(&self) -> impl Iterator<Item = Self> {
        let endings = self.0.match_indices('/').filter_map(|(at, _)| self.0.get(..=at));
        endings.filter(|ending| *ending != self.0).map(|ending| Self(ending.to_owned()))
    }

    /// Whether these folders are on its way, one inside the other.
    pub fn leads_through(&self, folders: &str) -> bool {
        self.0.contains(&format!("/{}", Self::of(folders).0))
    }

    /// Whether a copy of the Debian index with this path and digest is called so: by its repository, as
    /// `by-hash/SHA256/HEX`, or by apt, with a `_` for each `/`.
    pub fn is_copy_of(&self, path: &str, hex: &str) -> bool {
        (self.last_part() == hex && self.0.split('/').nth(2) == Some("by-hash"))
            || self.last_part().ends_with(&format!("/{path}").replace('/', "_"))
    }

    pub fn last_part(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }
}

/// The name under which a file is looked for in one list.
pub struct Sought<'a> {
    pub name: Name,
    /// Whether that is its whole path from the list's folder, and not only the last part.
    pub is_whole: bool,
    /// If an index may have come apart from its files, the path by which the caller knows the file.
    pub apart: Option<Name>,
    /// Whether a listed path is that of another file on disk.
    pub is_another_file: Box<dyn Fn(&str) -> bool + 'a>,
}

/// What something that has a file's digest calls that file.
#[derive(Clone, PartialEq, Eq)]
pub enum Called {
    Nothing,
    OwnName,
    /// Another name in an attestation. It only warns, since in-toto matches a subject by its digest alone.
    Attested(String),
    /// Another name in a list.
    Listed(String),
    /// Another name in a signature's own comment.
    Signed(String),
}

impl Called {
    /// `own` is absent for a bare digest, here and below.
    pub fn in_comment(name: &str, own: Option<&str>) -> Self {
        match own {
            None => Self::Nothing,
            Some(own) if Name::of(own).last_part() == Name::of(name).last_part() => Self::OwnName,
            Some(_) => Self::Signed(name.to_owned()),
        }
    }

    /// `subjects` are those of one attestation that have the file's digest.
    pub fn in_subjects(subjects: &[String], own: Option<&str>) -> Self {
        let Some(own) = own.map(Name::of) else { return Self::Nothing };
        let mut called = Self::Nothing;
        for subject in subjects {
            let (name, files) = (Name::of(subject), npm_tarballs(subject));
            if name.last_part() == own.last_part() || files.iter().any(|file| file == own.last_part()) {
                return Self::OwnName;
            }
            // A subject may also be a placeholder, an image with its tag, or a package whose files we cannot name.
            let is_file = !subject.starts_with("pkg:") && name.last_part().len() > 1 && !name.last_part().contains(':');
            if called == Self::Nothing && (is_file || !files.is_empty()) {
                called = Self::Attested(subject.clone());
            }
        }
        called
    }

    /// Whether a chain that calls the file so must not count.
    pub fn is_refused(&self) -> bool {
        matches!(self, Self::Listed(_) | Self::Signed(_))
    }
}

/// The files that `pkg:npm/%40scope/name@1.0.0` stands for. `npm pack` writes the scope, and the registry leaves it out.
fn npm_tarballs(subject: &str) -> Vec<String> {
    let package = subject.strip_prefix("pkg:npm/").and_then(|rest| rest.split(['?', '#']).next());
    let Some(package) = package.map(|package| percent_decode_str(package).decode_utf8_lossy()) else {
        return Vec::new();
    };
    let Some((scoped, version)) = package.trim_start_matches('@').rsplit_once('@') else { return Vec::new() };
    let unscoped = scoped.rsplit('/').next().unwrap_or(scoped);
    vec![format!("{}-{version}.tgz", scoped.replace('/', "-")), format!("{unscoped}-{version}.tgz")]
}
