//! Splits what a report says of a licence into names and the signs between them. It need not be an SPDX expression.

use std::ops::Range;

use super::names::{LONGEST_NAME, Name};
use crate::model::items::License;

/// `GNU Library or Lesser General Public License (LGPL), version 2.1 or later` has ten.
const MOST_TOKENS_IN_A_NAME: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Words,
    Comma,
    Or,
    And,
    With,
    Open,
    Close,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub sign: Sign,
    pub text: &'a str,
    /// The licence that its words name.
    pub name: Option<Name>,
}

/// A sign that is part of a name stays in it, as in `Apache License, Version 2.0` or `GPLv2 or later`.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (pieces, mut tokens) = (pieces(text), Vec::new());
    let mut rest = pieces.as_slice();
    while let Some((sign, own)) = rest.first() {
        let (length, text, name) = match longest_name(text, rest) {
            Some((length, text, name)) => (length, text, Some(name)),
            None => (1, text.get(own.clone()).unwrap_or_default(), None),
        };
        tokens.push(Token { sign: *sign, text, name });
        rest = rest.get(length..).unwrap_or_default();
    }
    tokens
}

/// How many of the pieces it takes, its text, and the licence.
fn longest_name<'a>(text: &'a str, pieces: &[(Sign, Range<usize>)]) -> Option<(usize, &'a str, Name)> {
    let (_, first) = pieces.first().filter(|(sign, _)| *sign == Sign::Words)?;
    let (mut depth, mut longest) = (0, None);
    for (number, (sign, piece)) in pieces.iter().take(MOST_TOKENS_IN_A_NAME).enumerate() {
        depth += i32::from(*sign == Sign::Open) - i32::from(*sign == Sign::Close);
        if depth < 0 || piece.end - first.start > LONGEST_NAME {
            break;
        }
        if depth == 0 && matches!(sign, Sign::Words | Sign::Close) {
            let span = text.get(first.start..piece.end)?;
            longest = Name::of(span).map(|name| (number + 1, span, name)).or(longest);
        }
    }
    longest
}

fn pieces(text: &str) -> Vec<(Sign, Range<usize>)> {
    let (mut pieces, mut start) = (Vec::<(Sign, Range<usize>)>::new(), 0);
    while let Some(rest) = text.get(start..)
        && let Some(first) = rest.chars().next()
    {
        let length = rest.find(License::is_separator).unwrap_or(rest.len()).max(first.len_utf8());
        let span = start..start + length;
        start += length;
        let sign = match rest.get(..length).unwrap_or_default().to_ascii_lowercase().as_str() {
            _ if first.is_whitespace() => continue,
            "," | ";" => Sign::Comma,
            // Cargo's older manifests write a choice with a slash.
            "or" | "/" | "|" => Sign::Or,
            "and" | "&" => Sign::And,
            "with" => Sign::With,
            "(" => Sign::Open,
            ")" => Sign::Close,
            _ => Sign::Words,
        };
        match (pieces.last_mut(), sign) {
            (Some((Sign::Words, words)), Sign::Words) => words.end = span.end,
            // In `A, and B`, `A and/or B` and `A || B`, the first sign decides.
            (Some((Sign::Comma | Sign::And, _)), Sign::And | Sign::Or) | (Some((Sign::Or, _)), Sign::Or) => {}
            _ => pieces.push((sign, span)),
        }
    }
    pieces
}
