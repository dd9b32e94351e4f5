//! Filters for numbers.

use super::Filters;
use crate::args::Optional;
use crate::limits::integer_overflow;
use crate::python::{parse_float, parse_int, to_float};
use crate::value::{Operator, float_to_int};
use crate::{Args, Result, Session, Value};

pub(super) const FILTERS: Filters = &[
    ("abs", absolute),
    ("filesizeformat", file_size),
    ("float", float),
    ("int", int),
    ("round", round),
];

fn absolute(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("abs")?;
    let refusal = || error!("bad operand type for abs(): '{}'", value.type_name());
    value.signed(value.as_float().ok_or_else(refusal)?.is_sign_negative())
}

fn float(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [default]) = args.bind("float", [], ["default"])?;
    Ok(to_float(value.defined()?).ok().map(Value::Float).or(default).unwrap_or(Value::Float(0.0)))
}

fn int(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [default, base]) = args.bind("int", [], ["default", "base"])?;
    let from_text = |text: &str, base| match parse_int(text, base)? {
        None => parse_float(text).filter(|number| number.is_finite()).map(float_to_int).transpose(),
        whole => Ok(whole),
    };
    let number = match value.defined()? {
        Value::Str(text) | Value::Markup(text) => {
            from_text(text, base.map_or(10, |base| base.as_int().unwrap_or(-1)))?
        }
        Value::Bytes(bytes) => from_text(&String::from_utf8_lossy(bytes), 10)?,
        Value::Float(number) if !number.is_nan() => Some(float_to_int(*number)?),
        other => other.as_int(),
    };
    Ok(number.map(Value::Int).or(default).unwrap_or(Value::Int(0)))
}

fn round(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [precision, method]) = args.bind("round", [], ["precision", "method"])?;
    let precision = precision.unwrap_or(Value::Int(0));
    let towards = match method.as_ref().map_or(Some("common"), Value::as_str) {
        Some("common") => return round_to_even(&value, &precision),
        Some("ceil") => f64::ceil,
        Some("floor") => f64::floor,
        _ => fail!(Runtime, "method must be common, ceil or floor"),
    };
    let scale = Operator::Power.apply(&Value::Int(10), &precision)?;
    let whole = match Operator::Multiply.apply(&value, &scale)? {
        Value::Float(number) => float_to_int(towards(number))?,
        other => other
            .as_int()
            .ok_or_else(|| error!("must be real number, not {}", other.type_name()))?,
    };
    Operator::Divide.apply(&Value::Int(whole), &scale)
}

/// Python's `round`.
fn round_to_even(value: &Value, precision: &Value) -> Result<Value> {
    let Some(number) = value.as_float() else {
        fail!("type {} doesn't define __round__ method", value.type_name());
    };
    if precision.is_none() {
        return value
            .as_int()
            .map_or_else(|| float_to_int(number.round_ties_even()), Ok)
            .map(Value::Int);
    }
    let places = precision.to_int()?.clamp(-308, 400) as i32;
    match value.as_int() {
        Some(whole) if places >= 0 => Ok(Value::Int(whole)),
        Some(whole) => {
            let Some(unit) = 10_i128.checked_pow(places.unsigned_abs()) else {
                return Ok(Value::Int(0));
            };
            let (units, rest) = (whole.div_euclid(unit), whole.rem_euclid(unit));
            let goes_up = rest > unit / 2 || rest == unit / 2 && units % 2 != 0;
            (units + i128::from(goes_up))
                .checked_mul(unit)
                .map(Value::Int)
                .ok_or_else(integer_overflow)
        }
        // Printing rounds the exact value, which multiplying would not.
        None if places >= 0 => {
            Ok(Value::Float(format!("{number:.*}", places as usize).parse().unwrap_or(number)))
        }
        None => {
            let unit = 10_f64.powi(-places);
            Ok(Value::Float((number / unit).round_ties_even() * unit))
        }
    }
}

fn file_size(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [binary]) = args.bind("filesizeformat", [], ["binary"])?;
    let (bytes, is_binary) = (to_float(&value)?, binary.flag_or(false)?);
    let base: f64 = if is_binary { 1024.0 } else { 1000.0 };
    if bytes < base {
        return Ok(
            format!("{} Byte{}", float_to_int(bytes)?, if bytes == 1.0 { "" } else { "s" }).into()
        );
    }
    let prefixes = if is_binary { "KMGTPEZY" } else { "kMGTPEZY" };
    let mut units = prefixes.chars().zip((2..).map(|power| base.powi(power)));
    let (prefix, limit) = units.find(|(_, limit)| bytes < *limit).unwrap_or(('Y', base.powi(9)));
    let amount = format!("{:.1}", base * bytes / limit).to_lowercase();
    Ok(format!("{amount} {prefix}{}B", if is_binary { "i" } else { "" }).into())
}
