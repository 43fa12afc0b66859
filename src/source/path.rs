//! The path rule. A source opens nothing but a [`SafePath`], and only this file makes one.

use crate::util::limits::{self, Limit};

/// A path beneath a root, with `/` between its parts and without empty or `.` parts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SafePath(Box<str>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathError {
    Empty,
    Traversal,
    Secret,
    TooLong(Limit),
}

impl SafePath {
    /// The root itself.
    pub fn root() -> Self {
        Self::default()
    }

    pub fn new(path: &str) -> Result<Self, PathError> {
        if path.is_empty() {
            return Err(PathError::Empty);
        }
        if is_plain(path.as_bytes()) {
            return Ok(Self(path.into()));
        }
        if leaves_root(path) {
            return Err(PathError::Traversal);
        }
        if path.split(['/', '\\']).any(is_env_name) || hides_secret(path) {
            return Err(PathError::Secret);
        }
        limits::PATH_BYTES.check(path.len()).map_err(PathError::TooLong)?;
        Ok(Self(normalize(path).into()))
    }

    /// A name that a listing gave. Unlike a path that someone wrote, it may begin like a drive: `c:notes`.
    pub fn found(name: &str) -> Result<Self, PathError> {
        Self::new(&format!("./{name}"))
    }

    /// A name that is written in our own code, such as `meta.json`.
    pub fn fixed(name: &'static str) -> Self {
        debug_assert_eq!(Self::new(name).as_ref().map(Self::as_str), Ok(name));
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, below: &Self) -> Self {
        match (self.is_root(), below.is_root()) {
            (true, _) => below.clone(),
            (_, true) => self.clone(),
            _ => Self(format!("{}/{}", self.0, below.0).into()),
        }
    }

    /// Whether it is that folder, or lies in it at any depth.
    pub fn is_beneath(&self, folder: &Self) -> bool {
        folder.is_root() || self.0.strip_prefix(&*folder.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The folder and the last part.
    pub fn split(&self) -> (&str, &str) {
        self.0.rsplit_once('/').unwrap_or(("", &self.0))
    }

    pub fn parent(&self) -> Self {
        Self(self.split().0.into())
    }

    pub fn name(&self) -> &str {
        self.split().1
    }
}

impl std::fmt::Display for SafePath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.is_root() { "." } else { &self.0 })
    }
}

/// Whether a path has none of the characters that the rules look at, which is true of most and quick to tell.
fn is_plain(path: &[u8]) -> bool {
    let mut previous = b'/';
    for byte in path {
        if matches!((previous, byte), (_, b'\\' | b':') | (b'/', b'/' | b'.')) {
            return false;
        }
        previous = *byte;
    }
    previous != b'/' && limits::PATH_BYTES.check(path.len()).is_ok()
}

/// Absolute on any system, or with a `..` part.
pub fn leaves_root(path: &str) -> bool {
    let drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    drive || path.starts_with(['/', '\\']) || path.split(['/', '\\']).any(|part| part == "..")
}

pub use crate::util::text::folders_above;

pub fn normalize(path: &str) -> std::borrow::Cow<'_, str> {
    let kept = |part: &&str| !matches!(*part, "" | ".");
    if path.split('/').all(|part| kept(&part)) {
        return path.into();
    }
    path.split('/').filter(kept).collect::<Vec<_>>().join("/").into()
}

/// Normalizing removes doubled slashes. The sanitizer would then no longer know a URL with a password, and show it.
pub fn hides_secret(path: &str) -> bool {
    path.contains("//") && crate::secrets::holds_secret(path)
}

fn is_env_name(part: &str) -> bool {
    matches!(part.as_bytes().split_at_checked(4), Some((head, [] | [b'.', ..])) if head.eq_ignore_ascii_case(b".env"))
}
