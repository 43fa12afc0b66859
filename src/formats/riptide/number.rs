//! Numbers as Riptide's engine reads and writes them. It reads floats inexactly, and published hashes
//! depend on that, so the arithmetic is here: in serde_json any dependency could switch it off.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// Reads a JSON number. Nothing if it is infinite.
    pub fn parse(token: &str) -> Option<Self> {
        let exact = token
            .parse::<i128>()
            .ok()
            .filter(|whole| (i64::MIN.into()..=u64::MAX.into()).contains(whole) && token != "-0");
        if let Some(whole) = exact {
            return Some(Self::Integer(whole));
        }
        let (sign, unsigned) = token.strip_prefix('-').map_or((1.0, token), |rest| (-1.0, rest));
        let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut mantissa = 0u64;
        let mut gather = |part: &str| {
            let fits = |digit: &char| {
                let next = digit.to_digit(10).and_then(|digit| mantissa.checked_mul(10)?.checked_add(digit.into()));
                next.map(|next| mantissa = next).is_some()
            };
            part.chars().take_while(fits).count()
        };
        let (skipped, decimals) = (whole.len() - gather(whole), gather(fraction));
        // Through a float, an exponent of any length saturates.
        let exponent = i64::from(exponent.parse::<f64>().ok()? as i32) + skipped as i64 - decimals as i64;
        Some(sign * scale(mantissa as f64, exponent)).filter(|float| float.is_finite()).map(Self::Float)
    }

    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }
}

fn scale(mut value: f64, mut exponent: i64) -> f64 {
    while exponent < -308 && value != 0.0 {
        value /= 1e308;
        exponent += 308;
    }
    let power: f64 = format!("1e{}", exponent.abs()).parse().unwrap_or(f64::INFINITY);
    match exponent {
        _ if value == 0.0 => value,
        0.. => value * power,
        _ => value / power,
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let float = match self {
            Self::Integer(whole) => return whole.fmt(f),
            Self::Float(float) => *float,
        };
        f.write_str(if float.is_sign_negative() { "-" } else { "" })?;
        let (digits, point) = shortest_digits(float.abs());
        let (length, width) = (digits.len(), point.unsigned_abs());
        match (point, digits.split_at_checked(width), digits.split_at_checked(1)) {
            (_, _, None) => f.write_str("0.0"),
            (-4..=0, ..) => write!(f, "0.{digits:0>0$}", length + width),
            (1..=16, Some((whole, decimals)), _) if !decimals.is_empty() => write!(f, "{whole}.{decimals}"),
            (1..=16, ..) => write!(f, "{digits:0<width$}.0"),
            (_, _, Some((first, ""))) => write!(f, "{first}e{:+}", point - 1),
            (_, _, Some((first, rest))) => write!(f, "{first}.{rest}e{:+}", point - 1),
        }
    }
}

/// The value is 0.DIGITS times ten to the power given. The digits are serde_json's, since the
/// standard library breaks a tie between two shortest forms another way.
fn shortest_digits(float: f64) -> (String, isize) {
    let text = serde_json::Value::from(float).to_string();
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{decimals}");
    let significant = all.trim_start_matches('0');
    let point = exponent.parse::<isize>().unwrap_or_default() + significant.len() as isize - decimals.len() as isize;
    (significant.trim_end_matches('0').to_owned(), point)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_as_the_engine_does() {
        for (token, written) in [
            ("1000", "1000"),
            ("1000.0", "1000.0"),
            ("15e2", "1500.0"),
            ("-0", "-0.0"),
            ("0e999999999999", "0.0"),
            ("1e-999999999999", "0.0"),
            ("99.84295801959203", "99.84295801959205"),
            ("18446744073709551615", "18446744073709551615"),
            ("18446744073709551616", "1.8446744073709552e+19"),
            ("-9223372036854775808", "-9223372036854775808"),
            ("-9223372036854775809", "-9.223372036854776e+18"),
            ("0.00001", "0.00001"),
            ("0.000001", "1e-6"),
            ("1.2345E-7", "1.2345e-7"),
            ("1e15", "1000000000000000.0"),
            ("1e+16", "1e+16"),
            ("0.5", "0.5"),
            ("5e-324", "5e-324"),
        ] {
            assert_eq!(Number::parse(token).unwrap().to_string(), written, "{token}");
        }
        assert_eq!(Number::parse("1e309"), None);
    }
}
