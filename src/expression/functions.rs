//! The functions that the checker puts into an expression. Their names begin with `@`, so no rule can call them itself.

use std::any::Any;
use std::sync::Arc;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelNull, CelString, CelUInt, DYN_TYPE, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError};
use regex::{Regex, RegexBuilder};

use super::budget::{Meter, STEP, VALUE};
use super::times::Timely;
use super::values::{Evaluated, Part, error, list, wrong_type};
use crate::facts::package_pattern;

type Arguments<'b, 'v> = Vec<CowVal<'b, 'v>>;
type Function = for<'b, 'v> fn(Arguments<'b, 'v>, &Meter) -> Evaluated<CowVal<'b, 'v>>;

const FUNCTIONS: [(&str, usize, Function); 10] = [
    ("@take", 2, take),
    ("@range", 2, range),
    ("@size", 1, size),
    ("@has", 2, has),
    ("@filled", 1, filled),
    ("@calculate", 3, calculate),
    ("@quotient", 2, quotient),
    ("@time", 2, time),
    ("@matches", 2, matches),
    ("@versionIn", 3, version_in),
];

pub fn environment(meter: &Meter) -> Result<Arc<Env>, DeclarationError> {
    let mut environment = Env::default().with_optional_support(false).with_stdlib();
    environment.add_extension(cel::extensions::strings)?;
    for (name, arguments, function) in FUNCTIONS {
        let meter = meter.clone();
        environment.add_overload_with(name, name, Vec::from_iter((0..arguments).map(|_| DYN_TYPE)), move |given| {
            function(given, &meter)
        })?;
    }
    Ok(Arc::new(environment))
}

#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    cost_of_a_byte: u64,
}

impl Val for Pattern {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        Part::cel_type()
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Pattern {}

impl Pattern {
    /// At worst, a search takes as long as the text times the pattern, so a larger pattern costs more for each byte.
    pub fn new(pattern: &str) -> Result<Self, regex::Error> {
        let pattern = &with_ascii_classes(pattern);
        let within = |kibibytes: u64| {
            let regex = RegexBuilder::new(pattern).size_limit(kibibytes as usize * 1024).build()?;
            Ok(Self { regex, cost_of_a_byte: kibibytes / 4 })
        };
        within(8).or_else(|_: regex::Error| within(128)).or_else(|_| within(1024))
    }

    fn is_in<'b, 'v>(&self, text: &dyn Val, meter: &Meter) -> Evaluated<CowVal<'b, 'v>> {
        let text = string(text)?;
        meter.charge(self.cost_of_a_byte.saturating_mul(text.len() as u64))?;
        Ok(flag(self.regex.is_match(text)))
    }
}

/// In CEL's patterns, `\w` and its like are ASCII. In the crate's they are Unicode, and a hundred times as large.
fn with_ascii_classes(pattern: &str) -> String {
    let (mut letters, mut written) = (pattern.chars(), String::new());
    while let Some(letter) = letters.next() {
        let escaped = if letter == '\\' { letters.next() } else { None };
        match escaped {
            Some('w') => written += "[[:word:]]",
            Some('W') => written += "[[:^word:]]",
            Some('d') => written += "[[:digit:]]",
            Some('D') => written += "[[:^digit:]]",
            Some('s') => written += "[[:space:]]",
            Some('S') => written += "[[:^space:]]",
            Some('b') => written += r"(?-u:\b)",
            _ => written.extend([letter].into_iter().chain(escaped)),
        }
    }
    written
}

fn time<'b, 'v>(arguments: Arguments<'b, 'v>, _: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [value, function] = exactly(arguments)?;
    Ok(CowVal::Owned(Timely::call(string(&*function)?, &*value)?))
}

fn exactly<'b, 'v, const N: usize>(arguments: Arguments<'b, 'v>) -> Evaluated<[CowVal<'b, 'v>; N]> {
    arguments.try_into().map_err(|_| wrong_type())
}

fn string(value: &dyn Val) -> Evaluated<&str> {
    value.downcast_ref::<CelString<'_>>().map(CelString::inner).ok_or_else(wrong_type)
}

fn count(value: &dyn Val) -> Evaluated<u64> {
    value.downcast_ref::<CelInt>().and_then(|number| (*number.inner()).try_into().ok()).ok_or_else(wrong_type)
}

fn flag<'b, 'v>(flag: bool) -> CowVal<'b, 'v> {
    CowVal::owned(CelBool::from(flag))
}

fn weight(value: &dyn Val) -> u64 {
    let inside = if let Some(list) = value.downcast_ref::<CelList<'_>>() {
        list.iter().map(|item| weight(&**item)).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap<'_>>() {
        3 * VALUE + map.inner().iter().map(|(key, item)| weight(key.inner()) + weight(&**item)).sum::<u64>()
    } else {
        value.downcast_ref::<CelString<'_>>().map_or(0, |text| text.inner().len() as u64)
    };
    VALUE + inside
}

/// Pays for a value before something copies it or goes through it. The second argument is how many times over.
fn take<'b, 'v>(arguments: Arguments<'b, 'v>, meter: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [value, times] = exactly(arguments)?;
    if let Some(part) = value.downcast_ref::<Part>() {
        return Ok(CowVal::Owned(part.copy()?));
    }
    meter.charge(weight(&*value).saturating_mul(count(&*times)?))?;
    Ok(value)
}

/// Pays for all the turns of a loop at once, and puts a map's keys in order. So no answer depends on the order of a hash table.
fn range<'b, 'v>(arguments: Arguments<'b, 'v>, meter: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [value, cost_of_a_turn] = exactly(arguments)?;
    meter.charge(length(&*value, meter)?.saturating_mul(count(&*cost_of_a_turn)?))?;
    if let Some(part) = value.downcast_ref::<Part>() {
        return Ok(CowVal::Owned(part.range()?));
    }
    meter.charge(weight(&*value))?;
    let Some(map) = value.downcast_ref::<CelMap<'_>>() else { return Ok(value) };
    let mut keys: Vec<_> = map.inner().keys().collect();
    keys.sort_unstable();
    Ok(CowVal::Owned(list(keys.into_iter().map(|key| Ok(key.inner().clone_as_boxed())))?))
}

fn length(value: &dyn Val, meter: &Meter) -> Evaluated<u64> {
    if let Some(part) = value.downcast_ref::<Part>() {
        return Ok(part.length() as u64);
    }
    meter.charge(string(value).map_or(0, str::len) as u64)?;
    count(&value.as_sizer().ok_or_else(wrong_type)?.size())
}

fn size<'b, 'v>(arguments: Arguments<'b, 'v>, meter: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [value] = exactly(arguments)?;
    Ok(CowVal::owned(CelInt::from(length(&*value, meter)? as i64)))
}

/// For a document, in which null stands for nothing.
fn has<'b, 'v>(arguments: Arguments<'b, 'v>, _: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [object, key] = exactly(arguments)?;
    if let Some(part) = object.downcast_ref::<Part>().filter(|part| part.node().is_object()) {
        return Ok(flag(part.node().get(string(&*key)?).is_set()));
    }
    let map = object.downcast_ref::<CelMap<'_>>().and_then(Val::as_indexer).ok_or_else(wrong_type)?;
    Ok(flag(map.get(&*key).is_ok_and(|value| value.downcast_ref::<CelNull>().is_none())))
}

/// For an item, all of whose fields are always there.
fn filled<'b, 'v>(arguments: Arguments<'b, 'v>, _: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    fn is_filled(value: &dyn Val) -> bool {
        match (value.downcast_ref::<CelMap<'_>>(), value.downcast_ref::<Part>()) {
            (Some(map), _) => map.inner().values().any(|field| is_filled(&**field)),
            (_, Some(part)) => part.length() > 0,
            _ => value.as_zeroer().is_some_and(|value| !value.is_zero_value()),
        }
    }
    let [value] = exactly(arguments)?;
    Ok(flag(is_filled(&*value)))
}

fn fraction(value: &dyn Val) -> Option<f64> {
    let whole = value.downcast_ref::<CelInt>().map(|number| *number.inner() as f64);
    let unsigned = || value.downcast_ref::<CelUInt>().map(|number| *number.inner() as f64);
    whole.or_else(unsigned).or_else(|| value.downcast_ref::<CelDouble>().map(|number| *number.inner()))
}

/// CEL mixes no whole number with a fractional one, while one key of a document may hold either.
fn calculate<'b, 'v>(arguments: Arguments<'b, 'v>, _: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [mut left, mut right, sign] = exactly(arguments)?;
    if let Some((one, other)) = left.downcast_ref::<Timely>().zip(right.downcast_ref::<Timely>()) {
        return Ok(CowVal::owned(one.calculate(string(&*sign)?, *other)?));
    }
    if let Some((one, other)) = fraction(&*left).zip(fraction(&*right))
        && left.get_type().kind() != right.get_type().kind()
    {
        (left, right) = (CowVal::owned(CelDouble::from(one)), CowVal::owned(CelDouble::from(other)));
    }
    let result = match string(&*sign)? {
        "_+_" => left.as_adder().map(|left| left.add(&*right)),
        "_-_" => left.as_subtractor().map(|left| left.sub(&*right)),
        _ => left.as_multiplier().map(|left| left.mul(&*right)),
    };
    Ok(CowVal::Owned(result.ok_or_else(wrong_type)??.into_owned()))
}

/// It keeps the fraction. CEL would make 0 by 0 a number that is neither above nor below any limit.
fn quotient<'b, 'v>(arguments: Arguments<'b, 'v>, _: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [left, right] = exactly(arguments)?;
    let (left, right) = fraction(&*left).zip(fraction(&*right)).ok_or_else(wrong_type)?;
    if right == 0.0 {
        return Err(ExecutionError::DivisionByZero(cel::Value::Null));
    }
    Ok(CowVal::owned(CelDouble::from(left / right)))
}

/// A pattern that the rule spells out has been compiled already. Any other is compiled each time.
fn matches<'b, 'v>(arguments: Arguments<'b, 'v>, meter: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [text, pattern] = exactly(arguments)?;
    if let Some(known) = pattern.downcast_ref::<Pattern>() {
        return known.is_in(&*text, meter);
    }
    let pattern = string(&*pattern)?;
    meter.charge((100 + 10 * pattern.len() as u64) * STEP)?;
    let compiled = Pattern::new(pattern);
    meter.charge(compiled.as_ref().map_or(256, |pattern| pattern.cost_of_a_byte) * 40 * STEP)?;
    compiled.map_err(|_| error("`matches` was given no usable pattern"))?.is_in(&*text, meter)
}

fn version_in<'b, 'v>(arguments: Arguments<'b, 'v>, meter: &Meter) -> Evaluated<CowVal<'b, 'v>> {
    let [purl, version, range] = exactly(arguments)?;
    let (purl, version, range) = (string(&*purl)?, string(&*version)?, string(&*range)?);
    // Each bound is held against every other.
    meter.charge(
        (2 + (range.len() as u64 / 8).saturating_pow(2)).saturating_mul(STEP).saturating_add(purl.len() as u64 * VALUE),
    )?;
    package_pattern::version_in(purl, version, range).map(flag).map_err(error)
}
