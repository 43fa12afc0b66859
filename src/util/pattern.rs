//! A name in a policy, in which `*` stands for any text.

#[derive(Clone, Debug)]
pub struct Pattern(String);

impl Pattern {
    pub fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// For a path from some folder, however people type one.
    pub fn of_path(path: &str) -> Self {
        Self::new(path.replace('\\', "/").trim_start_matches("./").trim_end_matches('/'))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, text: &str) -> bool {
        matches(&self.0, text)
    }

    /// A pattern that names a folder names all that it holds.
    pub fn names_path(&self, path: &str) -> bool {
        super::text::folders_above(path).chain([path]).any(|path| self.matches(path))
    }

    pub fn matches_in_any_case(&self, text: &str) -> bool {
        matches(&self.0.to_lowercase(), &text.to_lowercase())
    }
}

/// Taking each piece at its first place is enough, since a later place could only leave less room for the rest.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, others)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = others.rsplit_once('*').unwrap_or(("", others));
    let Some(mut rest) = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else { return false };
    for piece in middle.split('*') {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_pattern_must_match_the_whole_name() {
        for (pattern, text) in [("a", "a"), ("*", ""), ("a*", "a"), ("*b*d", "abcd"), ("a**c*c", "acc")] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in
            [("a", "ab"), ("b", "ab"), ("a*a", "a"), ("*b*b*", "abc"), ("*c*b*", "abc"), ("a*", "ba")]
        {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
