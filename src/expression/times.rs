//! CEL's timestamps and durations, in UTC.

use std::any::Any;
use std::cmp::Ordering;

use cel::common::traits::Comparer;
use cel::common::types::{CelInt, CelString, DURATION_TYPE, TIMESTAMP_TYPE, Type};
use cel::common::value::{StaticVal, Val};
use chrono::{Datelike, TimeDelta, Timelike};

use super::values::{Evaluated, error, wrong_type};
use crate::util::time::{self, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timely {
    At(Time),
    Span(TimeDelta),
}

impl Timely {
    pub fn parse(function: &str, text: &str) -> Option<Self> {
        if function == "timestamp" {
            return time::parse(text).map(Self::At);
        }
        let span = TimeDelta::from_std(humantime::parse_duration(text.strip_prefix('-').unwrap_or(text)).ok()?).ok()?;
        Some(Self::Span(if text.starts_with('-') { -span } else { span }))
    }

    /// What the function of this name makes of a value.
    pub fn call(function: &str, value: &dyn Val) -> Evaluated<Box<dyn Val>> {
        let (text, seconds) = (value.downcast_ref::<CelString<'_>>(), value.downcast_ref::<CelInt>());
        let made = match (function, value.downcast_ref::<Self>().copied(), text, seconds) {
            ("timestamp", own @ Some(Self::At(_)), ..) | ("duration", own @ Some(Self::Span(_)), ..) => own,
            ("timestamp" | "duration", _, Some(text), _) => Self::parse(function, text.inner()),
            ("timestamp", _, _, Some(seconds)) => Time::from_timestamp_secs(*seconds.inner()).map(Self::At),
            ("string", Some(Self::At(at)), ..) => return Ok(Box::new(CelString::from(time::format(at)))),
            (_, Some(own), ..) => return Ok(Box::new(CelInt::from(own.part(function).ok_or_else(wrong_type)?))),
            _ => return Err(wrong_type()),
        };
        Ok(Box::new(made.ok_or_else(|| error(&format!("a value is empty, or is no {function}")))?))
    }

    fn part(self, function: &str) -> Option<i64> {
        Some(match (self, function) {
            (Self::At(at), "int") => at.timestamp(),
            (Self::At(at), "getFullYear") => at.year().into(),
            (Self::At(at), "getMonth") => at.month0().into(),
            (Self::At(at), "getDate") => at.day().into(),
            (Self::At(at), "getDayOfMonth") => at.day0().into(),
            (Self::At(at), "getDayOfWeek") => at.weekday().num_days_from_sunday().into(),
            (Self::At(at), "getDayOfYear") => at.ordinal0().into(),
            (Self::At(at), "getHours") => at.hour().into(),
            (Self::At(at), "getMinutes") => at.minute().into(),
            (Self::At(at), "getSeconds") => at.second().into(),
            (Self::Span(span), "getHours") => span.num_hours(),
            (Self::Span(span), "getMinutes") => span.num_minutes(),
            (Self::Span(span), "getSeconds") => span.num_seconds(),
            _ => return None,
        })
    }

    pub fn calculate(self, sign: &str, other: Self) -> Evaluated<Self> {
        let result = match (self, sign, other) {
            (Self::At(at), "_+_", Self::Span(span)) | (Self::Span(span), "_+_", Self::At(at)) => {
                at.checked_add_signed(span).map(Self::At)
            }
            (Self::At(at), "_-_", Self::Span(span)) => at.checked_sub_signed(span).map(Self::At),
            (Self::At(at), "_-_", Self::At(earlier)) => Some(Self::Span(at.signed_duration_since(earlier))),
            (Self::Span(span), "_+_", Self::Span(more)) => span.checked_add(&more).map(Self::Span),
            (Self::Span(span), "_-_", Self::Span(less)) => span.checked_sub(&less).map(Self::Span),
            _ => return Err(wrong_type()),
        };
        result.ok_or_else(|| error("a time is out of range"))
    }
}

impl Comparer for Timely {
    fn compare(&self, other: &dyn Val) -> Evaluated<Ordering> {
        match (self, other.downcast_ref::<Self>()) {
            (Self::At(one), Some(Self::At(other))) => Ok(one.cmp(other)),
            (Self::Span(one), Some(Self::Span(other))) => Ok(one.cmp(other)),
            _ => Err(wrong_type()),
        }
    }
}

static TYPES: [Type; 2] = [TIMESTAMP_TYPE, DURATION_TYPE];

impl Val for Timely {
    fn get_type(&self) -> &Type {
        let [at, span] = &TYPES;
        if matches!(self, Self::At(_)) { at } else { span }
    }

    fn cel_type() -> &'static Type {
        let [at, _] = &TYPES;
        at
    }

    fn as_comparer(&self) -> Option<&dyn Comparer> {
        Some(self)
    }

    fn equals(&self, other: &dyn Val) -> bool {
        other.downcast_ref::<Self>() == Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(*self)
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Timely {}
