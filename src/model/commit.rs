//! Commit ids as manifests and callers write them.

/// Either id may be abbreviated, as git does, to seven digits or more.
pub fn same_commit(a: &str, b: &str) -> bool {
    a.len().min(b.len()) >= 7 && a.bytes().zip(b.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}
