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

/// Why evidence that was made at `created` is not fresh. A date in the future counts, since it would never grow old.
pub fn staleness(created: Time, max_age: Option<TimeDelta>, now: Time) -> Option<String> {
    let made = format(created);
    if created - now > CLOCK_SKEW {
        return Some(format!("it is dated {made}, which is in the future"));
    }
    let most = max_age.filter(|most| now - created > *most)?;
    Some(format!("expected an age of at most {}, but it was made at {made}", format_span(most)))
}

pub fn format_span(span: TimeDelta) -> String {
    humantime::format_duration(std::time::Duration::from_secs(span.num_seconds().unsigned_abs())).to_string()
}
