//! How `{{ ... }}` prints a dict: as Python would, except that a value with a line break or a tab
//! in it is quoted so that YAML reads it back.

use saltire_jinja::{Result, Value};
use saltire_value::yaml;

pub(super) fn finalize(value: Value) -> Result<Value> {
    if !matches!(value, Value::Dict(_) | Value::List(_) | Value::Tuple(_)) {
        return Ok(value);
    }
    let quote = |text: &str| text.contains(['\n', '\r', '\t']).then(|| double_quoted(text));
    value.repr_quoting(quote).map(Value::from)
}

fn double_quoted(text: &str) -> String {
    let write = |character| match character {
        ..' '
        | '"'
        | '\\'
        | '\u{7f}'..'\u{a0}'
        | '\u{2028}'
        | '\u{2029}'
        | '\u{feff}'
        | '\u{fffe}'.. => yaml::escape(character),
        _ => character.to_string(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(write)))
}
