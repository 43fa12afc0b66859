//! Commit ids as manifests and callers write them.

/// Either id may be abbreviated, as git does, to seven digits or more.
pub fn same_commit(a: &str, b: &str) -> bool {
    a.len().min(b.len()) >= 7 && a.bytes().zip(b.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}

/// The same for an id that the caller expects, which may have nothing behind it, such as `-dirty`.
pub fn is_expected_commit(found: &str, expected: &str) -> bool {
    let is_too_long = matches!(found.len(), 40 | 64) && expected.len() > found.len();
    same_commit(found, expected) && !is_too_long && expected.bytes().all(|byte| byte.is_ascii_hexdigit())
}
