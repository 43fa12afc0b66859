//! A look at the first tags of XML, to tell a report from another file whose root has the same name.

/// A text may have a root on each of its lines, so the work for each must be bounded.
const TAGS_LOOKED_AT: usize = 16;

pub struct Tag<'a> {
    /// The local name. It is empty for the root and for an end tag.
    pub name: &'a str,
    rest: &'a str,
}

impl Tag<'_> {
    pub fn has(&self, attribute: &str) -> bool {
        let mut before_values = self.rest.split('=');
        before_values.next_back();
        before_values.any(|before| before.split_ascii_whitespace().next_back() == Some(attribute))
    }

    pub fn has_any(&self, attributes: &[&str]) -> bool {
        attributes.iter().any(|attribute| self.has(attribute))
    }

    pub fn contains(&self, text: &str) -> bool {
        self.rest.contains(text)
    }
}

/// `after` is the text after the root's name.
pub fn root(after: &str) -> Tag<'_> {
    Tag { name: "", rest: after.split_once('<').map_or(after, |(tag, _)| tag) }
}

pub fn below_root(after: &str) -> impl Iterator<Item = Tag<'_>> {
    after.split('<').skip(1).take(TAGS_LOOKED_AT).map(|tag| {
        let (name, rest) = tag.split_once([' ', '\t', '\r', '\n', '/', '>']).unwrap_or((tag, ""));
        Tag { name: name.split_once(':').map_or(name, |(_, local)| local), rest }
    })
}
