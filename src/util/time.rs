//! Times as files and people write them.

use chrono::{DateTime, NaiveDate, SecondsFormat, TimeDelta, Timelike, Utc};

pub type Time = DateTime<Utc>;

/// Strict RFC 3339. chrono alone would also take a space for the `T`, and a leap second at noon.
pub fn parse(text: &str) -> Option<Time> {
    let time = DateTime::parse_from_rfc3339(text).ok()?.to_utc();
    let leap_second = time.nanosecond() >= 1_000_000_000;
    let well_formed = text.is_ascii() && !text.contains(' ');
    (well_formed && (!leap_second || (time.hour(), time.minute()) == (23, 59))).then_some(time)
}

/// A time on the command line: RFC 3339, or a date. Without an offset it is UTC.
pub fn parse_typed(text: &str) -> Result<Time, String> {
    let text = text.trim().replacen(' ', "T", 1).replace(' ', "");
    let midnight = || Some(NaiveDate::parse_from_str(&text, "%Y-%m-%d").ok()?.and_hms_opt(0, 0, 0)?.and_utc());
    let year_first = text.find('-') == Some(4);
    ["", "Z", ":00Z"]
        .into_iter()
        .find_map(|ending| parse(&format!("{text}{ending}")))
        .or_else(|| midnight().filter(|_| year_first))
        .ok_or_else(|| "expected a date that exists, as 2027-01-31 or 2027-01-31T09:30:00Z".into())
}

/// A time that a report states. Many tools write the local time of their machine, and leave out its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Without a zone, this is the local time read as UTC.
    pub time: Time,
    pub has_zone: bool,
}

const FURTHEST_EAST: TimeDelta = TimeDelta::hours(14);
const FURTHEST_WEST: TimeDelta = TimeDelta::hours(12);

impl Stamp {
    pub fn exact(time: Time) -> Self {
        Self { time, has_zone: true }
    }

    /// It takes what [`parse_typed`] takes.
    pub fn parse(text: &str) -> Option<Self> {
        // The date has two hyphens, so a third begins an offset.
        let has_zone = text.contains(['Z', 'z', '+']) || text.matches('-').count() > 2;
        Some(Self { time: parse_typed(text).ok()?, has_zone })
    }

    pub fn earliest(self) -> Time {
        if self.has_zone { self.time } else { self.time.checked_sub_signed(FURTHEST_EAST).unwrap_or(Time::MIN_UTC) }
    }

    pub fn latest(self) -> Time {
        if self.has_zone { self.time } else { self.time.checked_add_signed(FURTHEST_WEST).unwrap_or(Time::MAX_UTC) }
    }

    /// The one that is oldest even with the benefit of any zone.
    pub fn oldest(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter().min_by_key(|stamp| stamp.latest())
    }

    /// Why what was made at this time is not fresh in any zone. A date in the future counts, since it would never grow old.
    pub fn staleness(self, max_age: Option<TimeDelta>, now: Time) -> Option<String> {
        let made = format(self.time);
        let made = if self.has_zone { made } else { format!("{} in an unknown zone", made.trim_end_matches('Z')) };
        if self.earliest() - now > CLOCK_SKEW {
            return Some(format!("it is dated {made}, which is in the future"));
        }
        let most = max_age.filter(|most| now - self.latest() > *most)?;
        Some(format!("expected an age of at most {}, but it was made at {made}", format_span(most)))
    }
}

pub fn format(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

/// Whole days from `from` to `to`, rounded down.
pub fn days_between(from: Time, to: Time) -> i64 {
    let span = to - from;
    let days = span.num_days();
    days - i64::from(span < TimeDelta::days(days))
}

/// A span such as `14d`, `336h` or `1h30m`.
pub fn parse_span(text: &str) -> Result<TimeDelta, String> {
    let text = text.trim();
    let spelled = text.to_ascii_lowercase();
    if spelled.ends_with('m') && !spelled.contains(['h', 'd']) {
        return Err("`m` could be minutes or months: write 30min or 6months".into());
    }
    let span = humantime::parse_duration(&spelled).ok().and_then(|span| TimeDelta::from_std(span).ok());
    span.ok_or_else(|| "expected a number with a unit, as 14d or 336h".into())
}

/// Clocks differ by this much without anyone lying.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(5);

/// Why evidence that was made at `created` is not fresh.
pub fn staleness(created: Time, max_age: Option<TimeDelta>, now: Time) -> Option<String> {
    Stamp::exact(created).staleness(max_age, now)
}

pub fn format_span(span: TimeDelta) -> String {
    humantime::format_duration(std::time::Duration::from_secs(span.num_seconds().unsigned_abs())).to_string()
}
