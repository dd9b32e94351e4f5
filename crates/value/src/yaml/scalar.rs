//! Which type a scalar has, and what it is worth.

use std::iter;
use std::num::IntErrorKind;

use crate::{Value, python};

#[derive(PartialEq)]
pub(super) enum Tag {
    Null,
    Bool,
    Int,
    Float,
    Str,
    Binary,
    Seq,
    Map,
    Omap,
    Pairs,
    Set,
    /// `<<`
    Merge,
    /// `=`
    Value,
    Unknown(String),
}

impl Tag {
    pub fn named(name: String) -> Self {
        match name.strip_prefix("tag:yaml.org,2002:") {
            Some("null") => Self::Null,
            Some("bool") => Self::Bool,
            Some("int") => Self::Int,
            Some("float") => Self::Float,
            Some("str" | "python/unicode" | "timestamp") => Self::Str,
            Some("binary") => Self::Binary,
            Some("seq") => Self::Seq,
            Some("map") => Self::Map,
            Some("omap") => Self::Omap,
            Some("pairs") => Self::Pairs,
            Some("set") => Self::Set,
            Some("merge") => Self::Merge,
            Some("value") => Self::Value,
            _ => Self::Unknown(name),
        }
    }

    /// The type of `text` when it stands unquoted.
    pub fn implied_by(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Self::Bool,
            "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Self::Bool,
            "<<" => Self::Merge,
            "=" => Self::Value,
            _ if is_int(text) => Self::Int,
            _ if is_float(text) => Self::Float,
            _ => Self::Str,
        }
    }
}

pub(super) fn read(tag: &Tag, text: &str) -> Result<Value, String> {
    let (value, kind) = match tag {
        Tag::Null => return Ok(Value::Null),
        Tag::Bool => (read_bool(text).map(Value::Bool), "a boolean"),
        Tag::Int => (read_int(text), "an integer"),
        Tag::Float => (read_float(text).map(Value::Float), "a float"),
        Tag::Binary => return read_binary(text).map(Value::Bytes),
        _ => return Ok(text.into()),
    };
    value.ok_or_else(|| format!("{text:?} is not {kind}"))
}

/// Whether `text` is negative, and the rest of it.
fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn only_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|character| character == '_' || character.is_digit(radix))
}

/// Decimal digits, which may go on in base 60: `190:20:30`.
fn is_whole_part(text: &str) -> bool {
    let mut places = text.split(':');
    text.starts_with(|first: char| first.is_ascii_digit())
        && places.next().is_some_and(|first| only_digits(first, 10))
        && places
            .all(|place| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

fn is_int(text: &str) -> bool {
    let (_, text) = split_sign(text);
    match text.split_at_checked(2) {
        Some(("0b", digits)) => !digits.is_empty() && only_digits(digits, 2),
        Some(("0x", digits)) => !digits.is_empty() && only_digits(digits, 16),
        _ if text.starts_with('0') => only_digits(text, 8),
        _ => is_whole_part(text),
    }
}

fn is_float(text: &str) -> bool {
    let (_, unsigned) = split_sign(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return true;
    }
    let Some((whole, rest)) = unsigned.split_once('.') else { return false };
    let fraction = match rest.split_once(['e', 'E']) {
        Some((fraction, exponent)) if is_exponent(exponent) && !whole.contains(':') => fraction,
        _ => rest,
    };
    let starts_at_the_point =
        text.starts_with('.') && fraction.starts_with(|first: char| first.is_ascii_digit());
    only_digits(fraction, 10) && (is_whole_part(whole) || starts_at_the_point)
}

/// YAML 1.1 demands the sign, so `1.0e3` is text.
fn is_exponent(text: &str) -> bool {
    text.strip_prefix(['-', '+'])
        .is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()))
}

fn read_bool(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "yes" | "true" | "on" => Some(true),
        "no" | "false" | "off" => Some(false),
        _ => None,
    }
}

/// An integer beyond 128 bits stays as it was written.
fn read_int(text: &str) -> Option<Value> {
    // Salt drops leading zeros so that a file mode keeps its digits. After a sign they mean octal.
    let trimmed = match text.trim_start_matches('0') {
        _ if text.starts_with("0b") || text.starts_with("0x") => text,
        "" if !text.is_empty() => "0",
        trimmed => trimmed,
    };
    let bare = trimmed.replace('_', "");
    let (negative, unsigned) = split_sign(bare.trim());
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0b", digits)) => (2, digits),
        Some(("0x", digits)) => (16, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    let mut total = Some(0_i128);
    for place in digits.split(':') {
        total = match i128::from_str_radix(place, radix) {
            Ok(place) => total.and_then(|total| total.checked_mul(60)?.checked_add(place)),
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => None,
            Err(_) => return None,
        };
    }
    let signed = total.and_then(|total| total.checked_mul(if negative { -1 } else { 1 }));
    Some(signed.map_or_else(|| text.into(), Value::Int))
}

fn read_float(text: &str) -> Option<f64> {
    let bare = text.replace('_', "").to_ascii_lowercase();
    let (negative, unsigned) = split_sign(bare.trim());
    let magnitude = match unsigned {
        ".nan" => return Some(f64::NAN),
        ".inf" => f64::INFINITY,
        _ => {
            // From the right, so that it rounds as Python does.
            let (mut total, mut weight) = (0.0, 1.0);
            for place in unsigned.rsplit(':') {
                total += place.parse::<f64>().ok()? * weight;
                weight *= 60.0;
            }
            total
        }
    };
    Some(if negative { -magnitude } else { magnitude })
}

fn read_binary(text: &str) -> Result<Vec<u8>, String> {
    if !text.is_ascii() {
        return Err("failed to decode base64 data: it is not ASCII".into());
    }
    let missing_padding = iter::repeat_n(b'=', text.len().next_multiple_of(4) - text.len());
    python::from_base64(text.bytes().chain(missing_padding))
        .map_err(|error| format!("failed to decode base64 data: {error}"))
}
