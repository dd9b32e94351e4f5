//! Text, and the numbers and flags that it spells.

use saltire_jinja::{
    Args, Operator, Optional, Result, Session, Value, error, float_to_int, parse_float, parse_int,
};
use saltire_value::pattern::{Glob, python_regex};
use saltire_value::python::is_space;

use super::set::is_hashable;
use super::{Filters, bytes, decoded, failure, method, plain, string};

pub(super) const FILTERS: Filters = &[
    plain!("skip", |_value| ""),
    plain!("to_bool", |value| to_bool(&value)?),
    plain!("to_num", |value| to_number(value)?),
    plain!("str_to_num", |value| to_number(value)?),
    plain!("is_hex", |value| is_hex(&value)),
    plain!("quote", |value| quote(&value)?),
    plain!("contains_whitespace", |value| string(&value)?.contains(is_space)),
    plain!("to_snake_case", |value| snake_case(string(&value)?)),
    ("to_camelcase", camel_case),
    ("to_bytes", to_bytes),
    ("human_to_bytes", size_in_bytes),
    ("path_join", join_paths),
    ("check_whitelist_blacklist", is_allowed),
    ("method_call", call_method),
];

fn to_bool(value: &Value) -> Result<bool> {
    Ok(match value {
        _ if let Some(text) = value.as_str() => {
            matches!(text.to_lowercase().as_str(), "yes" | "1" | "true")
        }
        _ if let Some(number) = value.as_int() => number > 0,
        _ => !is_hashable(value) && value.length()? > 0,
    })
}

/// An integer if it can be read as one, or else a float, or else the value itself.
pub(super) fn to_number(value: Value) -> Result<Value> {
    Ok(match value.defined()? {
        Value::Float(number) if number.is_nan() => value,
        Value::Float(number) => Value::Int(float_to_int(*number)?),
        _ if let Some(number) = value.as_int() => Value::Int(number),
        _ => {
            let text = decoded(&value)?;
            let integer = parse_int(text, 10)?.map(Value::Int);
            integer.or_else(|| parse_float(text).map(Value::Float)).unwrap_or(value)
        }
    })
}

fn is_hex(value: &Value) -> bool {
    // The only error is a number too large to hold.
    decoded(value).is_ok_and(|text| !matches!(parse_int(text, 16), Ok(None)))
}

/// Python's `shlex.quote`.
fn quote(value: &Value) -> Result<Value> {
    if !value.is_true()? {
        return Ok("''".into());
    }
    let text = string(value)?;
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c)) {
        return Ok(value.clone());
    }
    Ok(format!("'{}'", text.replace('\'', r#"'"'"'"#)).into())
}

fn snake_case(text: &str) -> String {
    let letters = Vec::from_iter(text.chars());
    let is_lower = |at: usize| letters.get(at).is_some_and(|letter| letter.is_lowercase());
    let mut out = String::new();
    for (at, letter) in letters.iter().enumerate() {
        if at > 0 && letter.is_uppercase() && (is_lower(at - 1) || is_lower(at + 1)) {
            out.push('_');
        }
        out.extend(letter.to_lowercase());
    }
    out
}

fn camel_case(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [upper]) = args.bind("to_camelcase", [], ["uppercamel"])?;
    let mut words = string(&value)?.split('_');
    let mut out = String::new();
    if !upper.flag_or(false)? {
        out.extend(words.next());
    }
    for word in words {
        out += &method(session, &word.into(), "capitalize", Vec::new())?.to_text()?;
    }
    Ok(out.into())
}

fn to_bytes(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [encoding, errors]) = args.bind("to_bytes", [], ["encoding", "errors"])?;
    encode(session, &value, encoding, errors)
}

/// Encodes a string with the first of the encodings that can hold it.
pub(super) fn encode(
    session: &Session,
    value: &Value,
    encoding: Option<Value>,
    errors: Option<Value>,
) -> Result<Value> {
    if value.as_str().is_none() {
        return Ok(Value::Bytes(bytes(value)?.into()));
    }
    let encodings = match encoding.given() {
        Some(several @ (Value::List(_) | Value::Tuple(_))) => several.to_vec()?,
        one => vec![one.unwrap_or_else(|| "utf-8".into())],
    };
    let mut outcome = Err(error!("encoding cannot be empty"));
    for encoding in encodings {
        let arguments = [encoding].into_iter().chain(errors.clone()).collect();
        outcome = outcome.or_else(|_| method(session, value, "encode", arguments));
    }
    outcome
}

fn size_in_bytes(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [default_unit, metric]) =
        args.bind("human_to_bytes", [], ["default_unit", "handle_metric"])?;
    let text = value.to_text()?;
    let text = text.trim_matches(is_space);
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = to_number(text[..text.len() - after_number.len()].into())?;
    let unit = match after_number.trim_start_matches(is_space) {
        "" => string(&default_unit.unwrap_or_else(|| "B".into()))?.to_lowercase(),
        unit => unit.to_lowercase(),
    };
    let mut letters = unit.chars();
    let power = letters.next().and_then(|letter| "bkmgtpezy".find(letter));
    let (base, power): (i128, _) = match (power, letters.as_str()) {
        _ if number.as_float().is_none() => return Ok(Value::Int(0)),
        (Some(power @ 1..), "b") if metric.flag_or(false)? => (1000, power),
        (Some(power), "") | (Some(power @ 1..), "b" | "ib") => (1024, power),
        _ => return Ok(Value::Int(0)),
    };
    to_number(Operator::Multiply.apply(&number, &Value::Int(base.pow(power as u32)))?)
}

fn join_paths(_: &Session, value: Value, mut args: Args) -> Result<Value> {
    // Paths are always POSIX's here, whatever this says.
    args.take_named("use_posixpath");
    let mut path = normal_path(decoded(&value)?);
    for part in args.only_positional("path_join")? {
        let separator = if path.ends_with('/') { "" } else { "/" };
        path = path + separator + normal_path(decoded(&part)?).trim_start_matches('/');
    }
    Ok(normal_path(&path).into())
}

/// Python's `os.path.normpath`.
fn normal_path(path: &str) -> String {
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut parts = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", None) if !root.is_empty() => {}
            ("..", Some(last)) if *last != ".." => parts.truncate(parts.len() - 1),
            _ => parts.push(part),
        }
    }
    if root.is_empty() && parts.is_empty() {
        ".".into()
    } else {
        root.to_owned() + &parts.join("/")
    }
}

fn is_allowed(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [allowed, denied]) =
        args.bind("check_whitelist_blacklist", [], ["whitelist", "blacklist"])?;
    let is_denied = is_listed(&value, denied)?.unwrap_or(false);
    Ok((is_listed(&value, allowed)?.unwrap_or(true) && !is_denied).into())
}

/// Whether a glob or a regular expression of the list matches. `None` if the list is empty.
fn is_listed(value: &Value, list: Option<Value>) -> Result<Option<bool>> {
    let patterns = match list {
        Some(list) if list.is_true()? && list.as_str().is_some() => vec![list],
        Some(list) if list.is_true()? => list.to_vec()?,
        _ => return Ok(None),
    };
    let Some(text) = value.as_str() else { return Ok(Some(false)) };
    for pattern in patterns.iter().filter_map(Value::as_str) {
        let as_regex =
            || python_regex(&format!(r"\A{pattern}\Z")).ok().map(|r| r.matches_start(text));
        if Glob::new(pattern).matches(text)
            || as_regex().transpose().map_err(failure)? == Some(true)
        {
            return Ok(Some(true));
        }
    }
    Ok(Some(false))
}

fn call_method(session: &Session, value: Value, mut args: Args) -> Result<Value> {
    let name = args.take_first().or_else(|| args.take_named("f_name"));
    let name = name.ok_or_else(|| error!("method_call() missing required argument 'f_name'"))?;
    value.defined()?;
    match session.filter("attr", value, vec![name].into())? {
        Value::Undefined(_) => Ok(Value::None),
        method => method.call(session, args),
    }
}
