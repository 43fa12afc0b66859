//! Reads what a report says of a package's licence: an SPDX expression, a common name, a list, or any other text.

mod list;
mod names;
mod tokens;

pub use self::list::LicenseList;
pub use self::names::Name;
use self::tokens::{Sign, Token};
use crate::model::items::License;

/// A longer text is only searched for names, since its terms would take many times its size.
const LONGEST_EXPRESSION: usize = 64 * 1024;
const MAX_DEPTH: usize = 64;

pub enum Tree {
    Term(Box<Term>),
    All(Vec<Tree>),
    /// A choice.
    Any(Vec<Tree>),
}

/// One licence, or a text that stands for others.
#[derive(Default)]
pub struct Term {
    pub name: Option<Name>,
    /// Any pattern that matches one of these allows or denies it. The first is the one that the report has.
    pub spellings: Vec<String>,
    /// These allow it only if the policy spells them out. A `*` is meant for the rest of one licence's name, and not
    /// for a second licence or a further condition.
    pub full_texts: Vec<String>,
    /// These deny it, but do not allow it: a text that mentions a licence may change its terms.
    pub mentions: Vec<String>,
    /// As in `GPL-2.0-only WITH Classpath-exception-2.0`, if it has an exception.
    pub with_exception: Vec<String>,
    /// The parts of a text, or what a `LicenseRef-` stands for.
    pub meaning: Option<Tree>,
}

impl From<Term> for Tree {
    fn from(term: Term) -> Self {
        Self::Term(term.into())
    }
}

impl Tree {
    pub fn of(license: &License) -> Self {
        read(&license.text, license)
    }

    /// Each term, with those that it stands for.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Term(term) => [&**term].into_iter().chain(term.meaning.iter().flat_map(Self::terms)).collect(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::terms).collect(),
        }
    }

    /// The licence that it is, if it is only one.
    pub fn only_name(&self) -> Option<Name> {
        let Self::Term(term) = self else { return None };
        term.name.or_else(|| term.meaning.as_ref()?.only_name())
    }

    fn has_choice(&self) -> bool {
        match self {
            Self::Term(term) => term.meaning.as_ref().is_some_and(Self::has_choice),
            Self::All(parts) => parts.iter().any(Self::has_choice),
            Self::Any(_) => true,
        }
    }
}

/// The ids that a licence names, without exceptions. In an expression, any single word is an id.
pub fn ids(license: &License) -> Vec<String> {
    let id = |term: &Term| match term.name {
        Some(Name::Id(id)) => Some(id.to_owned()),
        _ => term.spellings.first().filter(|word| !license.is_name && !word.contains(License::is_separator)).cloned(),
    };
    Tree::of(license).terms().into_iter().filter_map(id).collect()
}

fn read(text: &str, license: &License) -> Tree {
    if text.len() > LONGEST_EXPRESSION {
        let mut term = unknown(text, false);
        term.mentions.extend(license.references.iter().flat_map(|(_, name)| unknown(name, false).mentions));
        return term.into();
    }
    let tokens = tokens::tokens(text);
    if let [only @ Token { sign: Sign::Words, .. }] = tokens.as_slice() {
        return term(only, license).into();
    }
    let is_plain = is_plain(&tokens, license);
    let (whole, parts) = match parse(&tokens, license, is_plain, 0) {
        Some(parts) if is_plain => (Term { full_texts: vec![text.to_owned()], ..Term::default() }, parts),
        Some(parts) => (unknown(text, false), parts),
        None => {
            let is_one = tokens.iter().all(|token| matches!(token.sign, Sign::Words | Sign::Open | Sign::Close));
            let named = tokens.iter().filter(|token| token.sign == Sign::Words).map(|token| term(token, license));
            // The empty term stands for what we could not read, so that the parts alone do not allow the text.
            (unknown(text, is_one), Tree::All(named.chain([Term::default()]).map(Tree::from).collect()))
        }
    };
    Term { meaning: Some(parts), ..whole }.into()
}

/// Whether it is made of names and not of prose. Only then is an `or` a choice, or else `GPL 3 or similar` would pass a
/// deny list. A proper expression may also have ids that we do not know.
fn is_plain(tokens: &[Token<'_>], license: &License) -> bool {
    let is_proper = !license.is_name && tokens.iter().all(|token| token.sign != Sign::Or || token.text == "OR");
    tokens.iter().filter(|token| token.sign == Sign::Words).all(|token| {
        token.name.is_some()
            || referred_to(token.text).is_some()
            || names::exception(token.text).is_some()
            || (is_proper && !token.text.contains(char::is_whitespace))
    })
}

/// A comma binds least, then `OR`, `AND` and `WITH`.
fn parse(tokens: &[Token<'_>], license: &License, has_choices: bool, depth: usize) -> Option<Tree> {
    if depth > MAX_DEPTH {
        return None;
    }
    for sign in [Sign::Comma, Sign::Or, Sign::And] {
        let mut brackets = 0;
        let parts = tokens.split(|token| {
            brackets += i32::from(token.sign == Sign::Open) - i32::from(token.sign == Sign::Close);
            brackets == 0 && token.sign == sign
        });
        let mut parts: Vec<_> = parts.collect();
        if parts.len() > 1 {
            parts.retain(|part| sign != Sign::Comma || !part.is_empty());
            let trees = parts.iter().map(|part| parse(part, license, has_choices, depth + 1));
            let trees = trees.collect::<Option<Vec<_>>>().filter(|trees| !trees.is_empty())?;
            return Some(if sign == Sign::Or && has_choices { Tree::Any(trees) } else { Tree::All(trees) });
        }
    }
    match tokens {
        [Token { sign: Sign::Open, .. }, inside @ .., Token { sign: Sign::Close, .. }] => {
            parse(inside, license, has_choices, depth + 1)
        }
        [only @ Token { sign: Sign::Words, .. }] => Some(term(only, license).into()),
        [
            base @ Token { sign: Sign::Words, .. },
            Token { sign: Sign::With, .. },
            Token { sign: Sign::Words, text, .. },
        ] => Some(with(term(base, license), base.text, text).into()),
        _ => None,
    }
}

fn term(token: &Token<'_>, license: &License) -> Term {
    let written = token.text.to_owned();
    if let Some(name) = token.name {
        // SPDX's older ids for a licence with an exception are of this form.
        let with_exception = Vec::from_iter(name.as_str().contains("-with-").then(|| name.as_str().to_owned()));
        let spellings = [vec![written], name.spellings()].concat();
        return Term { name: Some(name), spellings, with_exception, ..Term::default() };
    }
    let Some(ending) = referred_to(token.text) else { return unknown(token.text, true) };
    let meaning = license.name_behind(token.text).map(|name| read(name, &License::name("")));
    // Tools make the id from the name, and a choice in the name cannot be read from the id.
    let mentions =
        if meaning.as_ref().is_some_and(Tree::has_choice) { Vec::new() } else { unknown(ending, false).mentions };
    Term { spellings: vec![written], mentions, meaning, ..Term::default() }
}

/// What follows `LicenseRef-`, if the text is such an id.
fn referred_to(text: &str) -> Option<&str> {
    const PREFIX: &str = "licenseref-";
    let id = text.rsplit(':').next().filter(|_| !text.contains(char::is_whitespace))?;
    id.split_at_checked(PREFIX.len()).filter(|(start, _)| start.eq_ignore_ascii_case(PREFIX)).map(|(_, rest)| rest)
}

/// SPDX's exceptions only add rights. Anything else may take some away, so the whole is then an unknown licence.
fn with(mut base: Term, base_text: &str, addition: &str) -> Term {
    let exception = names::exception(addition);
    let spelled = |name: &String| format!("{name} WITH {}", exception.unwrap_or(addition));
    let mut in_full: Vec<_> = base.spellings.iter().map(spelled).collect();
    in_full.push(format!("{base_text} WITH {addition}"));
    if exception.is_some() {
        let list = if base.spellings.is_empty() { &mut base.full_texts } else { &mut base.spellings };
        list.extend(in_full.clone());
        return Term { with_exception: in_full, ..base };
    }
    let mentions = [base.spellings, base.mentions, unknown(addition, false).mentions, in_full.clone()].concat();
    // What the base stands for can still deny it, but no longer allows it.
    let meaning = base.meaning.map(|meaning| Tree::All(vec![meaning, Term::default().into()]));
    Term { full_texts: in_full.clone(), with_exception: in_full, mentions, meaning, ..Term::default() }
}

/// `may_be_one` is false if the text is known to say more than one name does.
fn unknown(text: &str, may_be_one: bool) -> Term {
    let (names, written) = (Name::all_in(text), vec![text.to_owned()]);
    let mentions = names.iter().flat_map(|name| name.spellings()).chain(written.clone()).collect();
    let spellings = if may_be_one && names.len() <= 1 { written.clone() } else { Vec::new() };
    Term { spellings, full_texts: written, mentions, ..Term::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(tree: &Tree) -> String {
        let joined = |parts: &[Tree], sign: &str| format!("[{}]", Vec::from_iter(parts.iter().map(shown)).join(sign));
        match tree {
            Tree::Term(term) => {
                term.meaning.as_ref().map_or(term.spellings.first().cloned().unwrap_or_default(), shown)
            }
            Tree::All(parts) => joined(parts, " & "),
            Tree::Any(parts) => joined(parts, " | "),
        }
    }

    #[test]
    fn only_names_and_proper_expressions_give_a_choice() {
        for (license, expected) in [
            (License::expression("(MIT OR ISC) AND (Zlib OR Own)"), "[[MIT | ISC] & [Zlib | Own]]"),
            (License::expression("MIT or Own"), "[MIT & Own]"),
            (License::name("MIT OR Own"), "[MIT & Own]"),
            (License::name("MIT or LicenseRef-own"), "[MIT | LicenseRef-own]"),
            (License::name("GPL-2.0 WITH Classpath-exception-2.0 or MIT"), "[GPL-2.0 | MIT]"),
            (License::name("MIT, or ISC,"), "[MIT & ISC]"),
            (License::name("MIT and/or ISC"), "[MIT & ISC]"),
            (License::name("MIT || ISC"), "[MIT | ISC]"),
            (License::name("GPL (2 OR MIT)"), "[GPL & 2 & MIT & ]"),
            (License::name("MIT) (License"), "[MIT & License & ]"),
        ] {
            assert_eq!(shown(&Tree::of(&license)), expected, "{}", license.text);
        }
    }

    #[test]
    fn an_expression_past_a_limit_gives_no_choice() {
        let has_choice = |text: String| Tree::of(&License::expression(&text)).has_choice();
        let padded = |length: usize| format!("MIT OR{}ISC", " ".repeat(length - 9));
        assert_eq!([65_536, 65_537].map(padded).map(has_choice), [true, false]);
        let nested = |depth: usize| format!("{}MIT OR ISC{}", "(".repeat(depth), ")".repeat(depth));
        assert_eq!([MAX_DEPTH - 1, MAX_DEPTH].map(nested).map(has_choice), [true, false]);
    }

    #[test]
    fn a_word_is_an_id_only_in_an_expression() {
        assert_eq!(ids(&License::name(&format!("{:200}Apache License 2.0", ""))), ["Apache-2.0"]);
        assert_eq!(ids(&License::expression("Own-1.0 AND MIT")), ["Own-1.0", "MIT"]);
        assert_eq!(
            [License::name("Own"), License::expression("our own terms")].map(|license| ids(&license).len()),
            [0, 0]
        );
    }
}
