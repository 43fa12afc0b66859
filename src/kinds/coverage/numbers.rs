//! Totals, hit counts and times, as coverage tools write them.

use std::hash::{DefaultHasher, Hash, Hasher};

use chrono::DateTime;

use crate::json::Node;
use crate::kinds::xml::Xml;
use crate::kinds::{Invalid, invalid};
use crate::model::items::Ratio;
use crate::util::time::Stamp;

/// No project has this many lines. Up to here a float holds each whole number, so percentages are not distorted.
const MAX_TOTAL: f64 = 1e15;

/// As seconds this is the year 5138, and as milliseconds the year 1973.
const FIRST_TIME_IN_MILLISECONDS: f64 = 1e11;

/// Tools that are written in JavaScript print this for code that a source map does not reach.
const UNDEFINED: &str = "undefined";

/// A number of lines or branches. Some converters write it as `12.0`.
pub fn total(text: &str) -> Option<u64> {
    let number: f64 = text.trim().parse().ok()?;
    ((0.0..=MAX_TOTAL).contains(&number) && number.fract() == 0.0).then_some(number as u64)
}

/// Whether a hit count shows that the code ran. Counts overflow 64 bits, are written as `1.5e+06`, go negative
/// when threads race, or are `NaN`. The last two prove nothing.
pub fn is_hit(count: &str) -> Option<bool> {
    match count.trim() {
        UNDEFINED => Some(false),
        count => count.parse::<f64>().ok().map(|count| count > 0.0),
    }
}

/// A tool that has no line to give may print -1 without its sign, as 4294967295.
pub fn line_number(text: &str) -> Option<i32> {
    match text.trim() {
        UNDEFINED => Some(0),
        number => number.parse().or_else(|_| number.parse().map(u32::cast_signed)).ok(),
    }
}

/// The id of a probe or a function that a report names by a text.
pub fn probe_id(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

/// Tools that write the same attribute disagree on whether it holds seconds, milliseconds or a date.
pub fn timestamp(text: &str) -> Option<Stamp> {
    let Ok(number) = text.trim().parse::<f64>() else { return Stamp::parse(text) };
    let milliseconds = if number < FIRST_TIME_IN_MILLISECONDS { number * 1000.0 } else { number };
    // A tool that has no time to give writes 0.
    if milliseconds > 0.0 { DateTime::from_timestamp_millis(milliseconds as i64).map(Stamp::exact) } else { None }
}

pub fn xml_total(xml: &Xml<'_>, name: &str) -> Result<u64, Invalid> {
    let number = xml.attribute(name).and_then(|text| total(&text));
    number.ok_or_else(|| xml.invalid(format!("expected `{name}` to be a whole number that is not negative")))
}

/// A ratio in two attributes. It is absent if both are, or if both are `NaN`, as MATLAB writes for branches.
pub fn xml_ratio(xml: &Xml<'_>, covered: &str, total: &str) -> Result<Option<Ratio>, Invalid> {
    let is_absent = |name| xml.attribute(name).is_none_or(|text| text == "NaN");
    if is_absent(covered) && is_absent(total) {
        return Ok(None);
    }
    let ratio = Ratio { covered: xml_total(xml, covered)?, total: xml_total(xml, total)? };
    if ratio.covered > ratio.total {
        return Err(xml.invalid(format!("expected `{covered}` to be at most `{total}`")));
    }
    Ok(Some(ratio))
}

pub fn xml_line_number(xml: &Xml<'_>, name: &str) -> Result<i32, Invalid> {
    let number = xml.attribute(name).and_then(|text| line_number(&text));
    number.ok_or_else(|| xml.invalid(format!("expected `{name}` to be a line number")))
}

pub fn xml_is_hit(xml: &Xml<'_>, name: &str) -> Result<bool, Invalid> {
    let is_hit = xml.attribute(name).and_then(|count| is_hit(&count));
    is_hit.ok_or_else(|| xml.invalid(format!("expected `{name}` to be a number")))
}

pub fn json_line_number(node: Node<'_>) -> Result<i32, Invalid> {
    node.int().and_then(|line| line.try_into().ok()).ok_or_else(|| invalid(node, "a line number"))
}

pub fn json_ratio(holder: Node<'_>, covered: &str, total: &str) -> Result<Ratio, Invalid> {
    let read = |key: &str| {
        let number = holder.get(key).number_token().and_then(self::total);
        number.ok_or_else(|| invalid(holder.get(key), &format!("`{key}` as a whole number that is not negative")))
    };
    let ratio = Ratio { covered: read(covered)?, total: read(total)? };
    if ratio.covered > ratio.total {
        return Err(invalid(holder.get(covered), &format!("at most as many as `{total}`")));
    }
    Ok(ratio)
}
