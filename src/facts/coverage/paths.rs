//! The parts of a source file's path, which has `/` between them.

use crate::model::items::{Coverage, is_absolute};

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// In lower case. A name such as `.profile` has none.
pub fn extension_of(path: &str) -> Option<String> {
    let (stem, extension) = name_of(path).rsplit_once('.')?;
    (!stem.is_empty() && !extension.is_empty()).then(|| extension.to_lowercase())
}

/// The last few parts, or the whole of a path that has no more.
pub fn ending(path: &str, parts: usize) -> &str {
    let start = path.rmatch_indices('/').nth(parts.saturating_sub(1)).map_or(0, |(at, _)| at + 1);
    path.get(start..).unwrap_or(path)
}

/// How many parts two paths have in common at their ends.
pub fn shared_parts(one: &str, other: &str) -> usize {
    one.rsplit('/').zip(other.rsplit('/')).take_while(|(own, others)| own == others).count()
}

pub fn below(source: &str, path: &str) -> String {
    if is_absolute(path) { path.to_owned() } else { format!("{source}{path}") }
}

/// The folders that a report's paths may start from. There is at least one.
pub fn sources(coverage: &Coverage) -> impl Iterator<Item = &str> {
    coverage.sources.iter().map(String::as_str).chain(coverage.sources.is_empty().then_some(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endings_and_extensions() {
        assert_eq!([1, 2, 9].map(|parts| ending("a/b/c", parts)), ["c", "b/c", "a/b/c"]);
        assert_eq!(["a/B.Py", "a/.profile", "a."].map(extension_of), [Some("py".into()), None, None]);
    }
}
