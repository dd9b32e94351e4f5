//! Filters for HTML, URLs and scripts.

use saltire_value::json;
use saltire_value::python::is_space;

use super::Filters;
use crate::args::Optional;
use crate::limits::{Walk, check_text, push_text};
use crate::value::{quoted, sort_by_keys};
use crate::{Args, ErrorKind, Result, Session, Value};

pub(super) const FILTERS: Filters = &[
    ("e", escape),
    ("escape", escape),
    ("forceescape", |session, value, args| escape(session, Value::Str(value.to_text()?), args)),
    ("safe", |_, value, args| args.none("safe").and_then(|()| value.to_text()).map(Value::Markup)),
    ("striptags", strip_tags),
    ("tojson", to_json),
    ("urlencode", encode_url),
    ("urlize", super::links::filter),
    ("xmlattr", attributes),
];

const ENTITIES: [(&str, char); 16] = [
    ("amp", '&'),
    ("apos", '\''),
    ("copy", '©'),
    ("deg", '°'),
    ("euro", '€'),
    ("gt", '>'),
    ("hellip", '…'),
    ("laquo", '«'),
    ("lt", '<'),
    ("mdash", '—'),
    ("nbsp", '\u{a0}'),
    ("ndash", '–'),
    ("quot", '"'),
    ("raquo", '»'),
    ("reg", '®'),
    ("trade", '™'),
];

fn escape(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("escape")?;
    value.escaped().map(Value::Markup)
}

fn remove_between(mut text: &str, open: &str, close: &str) -> String {
    let mut out = String::new();
    while let Some(start) = text.find(open)
        && let Some((_, rest)) = text[start..].split_once(close)
    {
        out.push_str(&text[..start]);
        text = rest;
    }
    out + text
}

fn entity(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return ENTITIES.iter().find(|(own, _)| *own == name).map(|(_, character)| *character);
    };
    let (digits, radix) =
        number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

fn strip_tags(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("striptags")?;
    let text = remove_between(&remove_between(&value.to_text()?, "<!--", "-->"), "<", ">");
    let text = Vec::from_iter(text.split(is_space).filter(|word| !word.is_empty())).join(" ");
    let mut parts = text.split('&');
    let mut out = String::from_iter(parts.next());
    for part in parts {
        let known = part.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest)));
        let (character, rest) = known.unwrap_or(('&', part));
        out.push(character);
        out.push_str(rest);
    }
    Ok(out.into())
}

fn attributes(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [leading_space]) = args.bind("xmlattr", [], ["autospace"])?;
    let mut out = String::new();
    for (key, item) in super::pairs(&value)? {
        match key.as_str() {
            _ if item.is_none() || item.is_undefined() => {}
            None => fail!("expected string or bytes-like object, got '{}'", key.type_name()),
            Some(name) if name.contains(|c| " \t\n\r\x0b\x0c/>=".contains(c)) => {
                fail!("Invalid character in attribute name: {}", quoted(name))
            }
            Some(_) => {
                push_text(&mut out, &format!(" {}=\"{}\"", key.escaped()?, item.escaped()?))?
            }
        }
    }
    Ok(session.rendered(if leading_space.flag_or(true)? {
        out
    } else {
        out.trim_start_matches(' ').into()
    }))
}

fn quote_url(value: &Value, in_query: bool, out: &mut String) -> Result<()> {
    let bytes = match value {
        Value::Bytes(bytes) => bytes.clone(),
        _ => value.to_text()?.into(),
    };
    for &byte in bytes.iter() {
        match byte {
            b' ' if in_query => out.push('+'),
            b'/' if !in_query => out.push('/'),
            _ if byte.is_ascii_alphanumeric() || b"_.-~".contains(&byte) => out.push(byte.into()),
            _ => push_text(out, &format!("%{byte:02X}"))?,
        }
    }
    check_text(out.len())
}

fn encode_url(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("urlencode")?;
    let mut out = String::new();
    let pairs = match value.mapping_pairs()? {
        Some(pairs) => pairs.into_iter().map(|(key, item)| vec![key, item]).collect(),
        None if value.as_str().is_some() || !value.is_iterable() => {
            return quote_url(&value, false, &mut out).map(|()| out.into());
        }
        None => value.iterate()?.map(|pair| pair?.unpack(2)).collect::<Result<Vec<_>>>()?,
    };
    for (index, part) in pairs.iter().flatten().enumerate() {
        out.push_str(if index == 0 { "" } else { ["&", "="][index % 2] });
        quote_url(part, true, &mut out)?;
    }
    Ok(out.into())
}

/// Refuses what Python's `json` does, and returns how many lines the rest take, times their depths.
fn check_json(value: &Value, depth: usize, walk: &mut Walk) -> Result<usize> {
    let items = match value {
        Value::List(_) | Value::Tuple(_) => value.to_vec()?,
        Value::Dict(dict) => {
            let pairs = sort_by_keys(dict.pairs(), false)?;
            if let Some((key, _)) =
                pairs.iter().find(|(key, _)| matches!(key, Value::Tuple(_) | Value::Bytes(_)))
            {
                fail!("keys must be str, int, float, bool or None, not {}", key.type_name());
            }
            pairs.into_iter().map(|(_, item)| item).collect()
        }
        Value::Undefined(_) | Value::Bytes(_) | Value::Object(_) => {
            fail!("Object of type {} is not JSON serializable", value.type_name())
        }
        _ => return Ok(depth),
    };
    let inner = |walk: &mut Walk| {
        items.iter().map(|item| check_json(item, depth + 1, walk)).sum::<Result<usize>>()
    };
    Ok(2 * depth + walk.enter(items.len(), inner)?)
}

fn to_json(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [indent]) = args.bind("tojson", [], ["indent"])?;
    let indent = indent.given().map(|indent| indent.to_index()).transpose()?;
    let indent = indent.map(|indent| usize::try_from(indent).unwrap_or(0));
    let levels = match check_json(&value, 0, &mut Walk::default()) {
        // Only the conversion can tell a cycle from mere depth.
        Err(error) if error.kind() == ErrorKind::Limit => value.to_data().and(Err(error))?,
        checked => checked?,
    };
    check_text(levels.saturating_mul(indent.unwrap_or(0)))?;
    let (data, mut out) = (value.to_data()?, String::new());
    let format =
        json::Format { indent, sort_keys: true, ensure_ascii: true, ..json::Format::default() };
    for character in json::dump_with(&data, &format).chars() {
        match character {
            '<' | '>' | '&' | '\'' => out.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
    }
    check_text(out.len()).map(|()| Value::Markup(out.into()))
}
