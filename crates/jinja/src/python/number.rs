//! `int()`, `float()`, and the attributes of numbers.

use saltire_value::python::is_space;

use super::Body;
use crate::limits::integer_overflow;
use crate::value::quoted;
use crate::{Result, Value};

/// The text without its underscores, if each of them stands between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |c: char| c.is_digit(radix);
    let is_placed =
        |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(is_placed).then(|| text.replace('_', ""))
}

/// Python's `int(text, base)`, or `None` where that fails.
pub fn parse_int(text: &str, base: i128) -> Result<Option<i128>> {
    let text = text.trim_matches(is_space).to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0b", 2), ("0o", 8), ("0x", 16)].into_iter().find_map(|(prefix, radix)| {
        let digits =
            unsigned.strip_prefix(prefix).filter(|_| base == 0 || base == i128::from(radix))?;
        Some((digits.strip_prefix('_').unwrap_or(digits), radix))
    });
    let (digits, radix) = match (prefixed, base) {
        (Some(found), _) => found,
        (None, 0) if unsigned.starts_with('0') && unsigned.contains(|c| c != '0' && c != '_') => {
            return Ok(None);
        }
        (None, 0) => (unsigned, 10),
        (None, 2..=36) => (unsigned, base as u32),
        _ => return Ok(None),
    };
    let is_number =
        |digits: &String| !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    let Some(digits) = without_underscores(digits, radix).filter(is_number) else {
        return Ok(None);
    };
    let magnitude = i128::from_str_radix(&digits, radix).map_err(|_| integer_overflow())?;
    Ok(Some(if text.starts_with('-') { -magnitude } else { magnitude }))
}

/// Python's `float(text)`, or `None` where that fails.
pub fn parse_float(text: &str) -> Option<f64> {
    without_underscores(text.trim_matches(is_space), 10)?.parse().ok()
}

/// Python's `float(value)`.
pub fn to_float(value: &Value) -> Result<f64> {
    match value.defined()? {
        Value::Str(text) | Value::Markup(text) => parse_float(text)
            .ok_or_else(|| error!("could not convert string to float: {}", quoted(text))),
        Value::Bytes(bytes) => to_float(&String::from_utf8_lossy(bytes).into_owned().into()),
        _ => value.as_float().ok_or_else(|| {
            error!(
                "float() argument must be a string or a real number, not '{}'",
                value.type_name()
            )
        }),
    }
}

pub(super) fn field(number: &Value, name: &str) -> Option<Value> {
    Some(match (name, number.as_int()) {
        ("real" | "numerator", Some(whole)) => Value::Int(whole),
        ("imag", Some(_)) => Value::Int(0),
        ("denominator", Some(_)) => Value::Int(1),
        ("real", None) => number.clone(),
        ("imag", None) => Value::Float(0.0),
        _ => return None,
    })
}

pub(super) fn method(number: &Value, name: &str) -> Option<Body<Value>> {
    Some(match (name, number.as_int()) {
        ("bit_length" | "bit_count", Some(_)) => |number, name, args| {
            args.none(name)?;
            let bits = number.to_int()?.unsigned_abs();
            let count =
                if name == "bit_count" { bits.count_ones() } else { 128 - bits.leading_zeros() };
            Ok(Value::Int(count.into()))
        },
        ("is_integer", None) => |number, name, args| {
            args.none(name)?;
            Ok((to_float(number)?.fract() == 0.0).into())
        },
        _ => return None,
    })
}
