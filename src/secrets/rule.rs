//! A row in the tables of rules.

use super::binary::InBinary;
use super::shape::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A provider's token, which is known by its own form.
    Token,
    /// A private key.
    Key,
    /// A value that is known by what stands around it, such as a name.
    Value,
    /// No credential, but a place that tells who built a release, or on which network.
    Location,
}

/// Given the text before and from an anchor, how much of each belongs to the secret.
pub(super) type Find = fn(&[u8], &[u8]) -> Option<Extent>;

#[derive(Clone, Copy)]
pub(super) enum Matcher {
    Code(Find),
    Shape(Shape),
}

/// How many bytes of a secret lie before the start of its anchor, and how many from there on.
pub(super) struct Extent {
    pub back: usize,
    pub forward: usize,
}

pub struct Rule {
    pub name: &'static str,
    pub class: Class,
    /// Whether it judges only how a text looks, and takes the rest of the word with it. That may hold another secret,
    /// which a waiver for this rule must not hide.
    pub(super) is_loose: bool,
    /// Every secret of this kind holds one of these fixed texts. Each has at least three bytes.
    pub(super) anchors: &'static [&'static str],
    pub(super) ignores_case: bool,
    pub(super) matcher: Matcher,
    pub(super) in_binary: InBinary,
    /// Given a match and the text after it: whether it is only a setting or a well-known example.
    pub(super) is_harmless: fn(&[u8], &[u8]) -> bool,
    /// A made-up secret and a near miss. `@N` stands for N random characters, so that the program holds no token.
    #[cfg_attr(not(test), expect(dead_code, reason = "the examples stand in the rows, and the tests run them"))]
    pub(super) examples: [&'static str; 2],
}

impl Rule {
    pub(super) const fn new(name: &'static str, class: Class, anchors: &'static [&'static str], find: Find) -> Self {
        Self::with_matcher(name, class, anchors, Matcher::Code(find))
    }

    pub(super) const fn with_matcher(
        name: &'static str,
        class: Class,
        anchors: &'static [&'static str],
        matcher: Matcher,
    ) -> Self {
        Self {
            name,
            class,
            is_loose: matches!(matcher, Matcher::Shape(_)),
            anchors,
            ignores_case: false,
            matcher,
            in_binary: InBinary::Never,
            is_harmless: |_, _| false,
            examples: ["", ""],
        }
    }

    pub(super) const fn loose(self) -> Self {
        Self { is_loose: true, ..self }
    }

    pub(super) const fn in_any_case(self) -> Self {
        Self { ignores_case: true, ..self }
    }

    pub(super) const fn in_binary(self, in_binary: InBinary) -> Self {
        Self { in_binary, ..self }
    }

    pub(super) const fn unless(self, is_harmless: fn(&[u8], &[u8]) -> bool) -> Self {
        Self { is_harmless, ..self }
    }

    pub(super) const fn like(self, example: &'static str, near_miss: &'static str) -> Self {
        Self { examples: [example, near_miss], ..self }
    }

    /// Whether it knows a value by a name in any syntax. In JSON the two are separate strings.
    pub fn is_for_named_values(&self) -> bool {
        self.is_loose && self.class == Class::Value
    }

    pub fn is_credential(&self) -> bool {
        self.class != Class::Location
    }
}
