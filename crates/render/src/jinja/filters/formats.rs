//! JSON, Python's literals and plain text.

use saltire_jinja::limits::{Walk, check_text};
use saltire_jinja::{Args, Optional, Result, Session, Value, fail, sort_by_keys};
use saltire_value::json::{self, Format};

use super::{Filters, decoded, plain, string};

pub(super) const FILTERS: Filters = &[
    ("json", json),
    ("tojson", json_for_html),
    plain!("python", |value| Value::Markup(value.pretty()?.into())),
    plain!("load_json", |value| load_json(&imported(value)?)?),
    plain!("load_text", |value| imported(value)?),
];

/// The text of an imported template. Anything else is left alone.
pub(super) fn imported(value: Value) -> Result<Value> {
    Ok(if value.type_name() == "TemplateModule" { Value::Str(value.to_text()?) } else { value })
}

fn load_json(value: &Value) -> Result<Value> {
    let loaded = decoded(value).ok().map(json::load);
    match loaded {
        Some(Ok(data)) => Ok(Value::from(&data)),
        Some(Err(cause)) => {
            fail!(Runtime, "Unable to load json from {}\n{cause}", value.to_text()?)
        }
        None => fail!(Runtime, "Unable to load json from {}", value.to_text()?),
    }
}

fn json(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [sort_keys, indent]) = args.bind("json", [], ["sort_keys", "indent"])?;
    let format = Format { sort_keys: sort_keys.flag_or(true)?, ..Format::default() };
    Ok(Value::Markup(dump(&value, format, indent)?.into()))
}

fn json_for_html(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [indent, sort_keys, ensure_ascii, separators]) =
        args.bind("tojson", [], ["indent", "sort_keys", "ensure_ascii", "separators"])?;
    let separators = separators.given().map(|pair| pair.to_vec()).transpose()?;
    let format = Format {
        sort_keys: sort_keys.flag_or(false)?,
        ensure_ascii: ensure_ascii.flag_or(true)?,
        separators: match separators.as_deref() {
            None => None,
            Some([item, key]) => Some((string(item)?, string(key)?)),
            Some(_) => fail!("'separators' must be a pair of strings"),
        },
        ..Format::default()
    };
    let escape = |text: String, mark: char| text.replace(mark, &format!("\\u{:04x}", mark as u8));
    Ok("<>&'".chars().fold(dump(&value, format, indent)?, escape).into())
}

fn dump(value: &Value, format: Format, indent: Option<Value>) -> Result<String> {
    check(value, format.sort_keys, &mut Walk::default())?;
    let data = value.to_data()?;
    let unit = match indent.given() {
        None => return Ok(json::dump_with(&data, &format)),
        Some(Value::Str(unit)) => unit.to_string(),
        Some(width) => {
            let width = usize::try_from(width.to_index()?).unwrap_or(0);
            check_text(width)?;
            " ".repeat(width)
        }
    };
    let mut out = String::new();
    // No string holds a bare line break, so each leading space is one level.
    for line in json::dump_with(&data, &Format { indent: Some(1), ..format }).split_inclusive('\n')
    {
        let content = line.trim_start_matches(' ');
        let depth = line.len() - content.len();
        check_text(out.len() + depth * unit.len())?;
        out.extend(std::iter::repeat_n(unit.as_str(), depth).chain([content]));
    }
    Ok(out)
}

/// Refuses what Python's `json` refuses.
fn check(value: &Value, sorts: bool, walk: &mut Walk) -> Result<()> {
    let children = match value {
        Value::List(_) | Value::Tuple(_) => value.to_vec()?,
        Value::Dict(dict) => {
            let pairs = if sorts { sort_by_keys(dict.pairs(), false)? } else { dict.pairs() };
            if let Some((key, _)) = pairs.iter().find(|(key, _)| !is_scalar(key)) {
                fail!("keys must be str, int, float, bool or None, not {}", key.type_name());
            }
            pairs.into_iter().map(|(_, item)| item).collect()
        }
        _ if is_scalar(value) => return Ok(()),
        _ => fail!("Object of type {} is not JSON serializable", value.type_name()),
    };
    walk.enter(children.len(), |walk| children.iter().try_for_each(|item| check(item, sorts, walk)))
}

fn is_scalar(value: &Value) -> bool {
    value.is_none() || value.as_str().is_some() || value.as_float().is_some()
}
