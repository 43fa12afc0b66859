//! Evidence branches: ours, and those of no-mistakes.

use crate::read::Reader;
use crate::source::{Root, SafePath};
use crate::util::digest::Digest;

pub const MARKER: &str = ".evidence-bundle-branch";
/// Branches that exist hold these very bytes, so they can never change.
pub const MARKER_TEXT: &str =
    "This branch holds release evidence, added by `evidence publish`. It shares no history with the code.\n";
pub const MESSAGE_PREFIX: &str = "evidence: publish ";

/// The tool no-mistakes marks its own evidence branches with this file.
const NO_MISTAKES_MARKER: &str = ".no-mistakes-evidence";
pub const MARKERS: [&str; 2] = [MARKER, NO_MISTAKES_MARKER];
const NO_MISTAKES_SHA256: &str = "8fe23c54da175eb1722e691c425269294dc4c48ce8cc59c3964d4c45a93fd324";

/// The file at the root of a tree that says that it belongs to an evidence branch.
pub struct Marker {
    pub name: &'static str,
    /// Whether it has the right bytes.
    pub is_genuine: bool,
}

impl Marker {
    pub fn find(root: &Root, reader: &Reader) -> Option<Self> {
        let name = MARKERS.into_iter().find(|name| root.has(name))?;
        let is_genuine = reader.whole(root, &SafePath::fixed(name)).is_ok_and(|bytes| match name {
            MARKER => bytes == MARKER_TEXT.as_bytes(),
            _ => Digest::sha256(&bytes).hex() == NO_MISTAKES_SHA256,
        });
        Some(Self { name, is_genuine })
    }
}

pub fn is_marker(path: &str) -> bool {
    MARKERS.contains(&path)
}

/// Git's rules for a branch name, without the names that mean something else to it.
pub fn is_valid_name(name: &str) -> bool {
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let bad_char = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    let reserved =
        name == "@" || name == "HEAD" || name.starts_with("refs/") || name.starts_with('-') || name.ends_with('.');
    !(reserved
        || name.contains("..")
        || name.contains("@{")
        || name.contains(bad_char)
        || name.split('/').any(bad_part))
}

/// The folder that a commit of no-mistakes writes to, below its configured one.
pub fn no_mistakes_folder(message: &str) -> Option<String> {
    let (branch, run) = message.strip_prefix("no-mistakes: evidence for ")?.strip_suffix(')')?.rsplit_once(" (run ")?;
    let slug = |part: &str| {
        let words: Vec<_> = part
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        words.join("-")
    };
    let parts: Vec<_> = branch.split('/').map(slug).filter(|part| !matches!(part.as_str(), "" | "." | "..")).collect();
    Some(if parts.is_empty() { run.to_owned() } else { parts.join("/") })
}
