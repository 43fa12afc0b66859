//! Words, counts, durations and dates, as test runners write them.

use chrono::{DateTime, FixedOffset, NaiveDateTime};

use crate::kinds::xml::Xml;
use crate::util::time::Stamp;

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether a runner's own word for a result says that the test broke or was stopped.
pub fn means_error(word: &str) -> bool {
    is_among(word, &["error", "errored", "broken", "crashed", "timeout", "timedout", "timed_out"])
        || is_among(word, &["aborted", "interrupted", "cancelled", "canceled"])
}

pub fn means_failure(word: &str) -> bool {
    is_among(word, &["fail", "failed", "failure"])
}

/// Whether an attribute of the latest start tag is one of these words.
pub fn attribute_is(xml: &Xml<'_>, name: &str, words: &[&str]) -> bool {
    xml.attribute(name).is_some_and(|value| is_among(value.trim(), words))
}

/// A count in a header, which may be written as `1.0`. Runners that have no count write `""` or `N/A`.
pub fn count(text: &str) -> Option<u64> {
    Some(text.trim().parse::<f64>().ok()?.ceil() as u64)
}

/// The sum of those of these counts that the latest start tag states.
pub fn sum_of(xml: &Xml<'_>, names: &[&str]) -> u64 {
    names.iter().filter_map(|name| count(&xml.attribute(name)?)).fold(0, u64::saturating_add)
}

/// An attribute of the latest start tag as a number. Runners write it as their locale does: `1,234.5` or `0,5`.
pub fn number(xml: &Xml<'_>, name: &str) -> Option<f64> {
    let text = xml.raw_attribute(name)?.trim();
    text.parse().or_else(|_| text.replace(',', if text.contains('.') { "" } else { "." }).parse()).ok()
}

pub fn line_number(xml: &Xml<'_>, name: &str) -> Option<i64> {
    xml.raw_attribute(name)?.trim().parse().ok()
}

pub fn in_seconds(milliseconds: f64) -> f64 {
    milliseconds / 1000.0
}

/// The earliest of the dates that a report states.
#[derive(Default)]
pub struct Earliest(pub Option<Stamp>);

impl Earliest {
    pub fn add(&mut self, time: Option<Stamp>) {
        self.0 = Stamp::oldest(self.0.into_iter().chain(time));
    }

    pub fn add_text(&mut self, text: &str) {
        self.add(date(text.trim()));
    }

    pub fn add_attribute(&mut self, xml: &Xml<'_>, name: &str) {
        if let Some(text) = xml.attribute(name) {
            self.add_text(&text);
        }
    }

    /// For a date whose day and time of day stand in two attributes.
    pub fn add_attributes(&mut self, xml: &Xml<'_>, day: &str, time_of_day: &str) {
        if let Some(day) = xml.attribute(day) {
            let both = xml.attribute(time_of_day).and_then(|time_of_day| date(&format!("{day}T{time_of_day}")));
            self.add(both.or_else(|| date(&day)));
        }
    }
}

/// A zone's abbreviation may stand for several zones, so only UTC and an offset in digits count as a zone.
fn date(text: &str) -> Option<Stamp> {
    for format in ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f"] {
        if let Ok((local, zone)) = NaiveDateTime::parse_and_remainder(text, format)
            && text.find('-') == Some(4)
        {
            let offset = zone.trim_start_matches(|letter: char| letter == ' ' || letter.is_ascii_alphabetic());
            return match offset.parse::<FixedOffset>().or_else(|_| format!("{offset}00").parse()) {
                Ok(offset) => Some(Stamp::exact(local.checked_sub_offset(offset)?.and_utc())),
                Err(_) => Some(Stamp { time: local.and_utc(), has_zone: is_among(zone.trim(), &["Z", "UTC", "GMT"]) }),
            };
        }
    }
    // Mocha writes its date as an HTTP header has it.
    DateTime::parse_from_rfc2822(text).ok().map(|time| Stamp::exact(time.to_utc())).or_else(|| Stamp::parse(text))
}
