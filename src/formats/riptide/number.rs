//! Numbers as Riptide's engine reads and writes them.
//!
//! The engine reads floats inexactly, and published hashes depend on that. serde_json reads them the same way by
//! default, but any dependency could turn on its exact parsing, so we do the arithmetic ourselves.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// Reads a JSON number, unless it is too large for a float.
    pub fn parse(token: &str) -> Option<Self> {
        if let Ok(whole) = token.parse::<i128>()
            && (i64::MIN.into()..=u64::MAX.into()).contains(&whole)
            && token != "-0"
        {
            return Some(Self::Integer(whole));
        }
        let (sign, unsigned) = token.strip_prefix('-').map_or((1.0, token), |rest| (-1.0, rest));
        let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut mantissa = 0;
        let skipped = whole.len() - append_digits(&mut mantissa, whole);
        let decimals = append_digits(&mut mantissa, fraction);
        // The exponent is parsed as a float, so that one of any length saturates instead of failing.
        let exponent = i64::from(exponent.parse::<f64>().ok()? as i32) + skipped as i64 - decimals as i64;
        let float = sign * scale(mantissa as f64, exponent);
        float.is_finite().then_some(Self::Float(float))
    }

    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }
}

/// Appends decimal digits to the mantissa until it would overflow, and returns how many it took.
fn append_digits(mantissa: &mut u64, digits: &str) -> usize {
    let mut taken = 0;
    for digit in digits.chars().map_while(|c| c.to_digit(10)) {
        let Some(next) = mantissa.checked_mul(10).and_then(|tens| tens.checked_add(digit.into())) else { break };
        *mantissa = next;
        taken += 1;
    }
    taken
}

fn scale(mut value: f64, mut exponent: i64) -> f64 {
    while exponent < -308 && value != 0.0 {
        value /= 1e308;
        exponent += 308;
    }
    let power: f64 = format!("1e{}", exponent.abs()).parse().unwrap_or(f64::INFINITY);
    if value == 0.0 {
        value
    } else if exponent >= 0 {
        value * power
    } else {
        value / power
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let float = match self {
            Self::Integer(whole) => return whole.fmt(f),
            Self::Float(float) => *float,
        };
        if float.is_sign_negative() {
            f.write_str("-")?;
        }
        let (digits, point) = shortest_digits(float.abs());
        let Some((first, rest)) = digits.split_at_checked(1) else { return f.write_str("0.0") };
        let width = point.unsigned_abs();
        match point {
            -4..=0 => write!(f, "0.{}{digits}", "0".repeat(width)),
            1..=16 if digits.len() > width => {
                let (whole, decimals) = digits.split_at(width);
                write!(f, "{whole}.{decimals}")
            }
            1..=16 => write!(f, "{digits:0<width$}.0"),
            _ if rest.is_empty() => write!(f, "{first}e{:+}", point - 1),
            _ => write!(f, "{first}.{rest}e{:+}", point - 1),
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
