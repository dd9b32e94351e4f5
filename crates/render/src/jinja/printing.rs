//! How `{{ ... }}` prints a dict: as Python would, except that a value with a line break or a tab
//! in it is quoted so that YAML reads it back.

use saltire_jinja::{Result, Value};

pub(super) fn finalize(value: Value) -> Result<Value> {
    if !matches!(value, Value::Dict(_) | Value::List(_) | Value::Tuple(_)) {
        return Ok(value);
    }
    let quote = |text: &str| text.contains(['\n', '\r', '\t']).then(|| double_quoted(text));
    value.repr_quoting(quote).map(Value::from)
}

fn double_quoted(text: &str) -> String {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const NAMES: &str = "0abtnvfre\"\\NLP";
    let mut out = String::from('"');
    for character in text.chars() {
        let name = NAMED.chars().zip(NAMES.chars()).find(|(named, _)| *named == character);
        match (name, u32::from(character)) {
            (Some((_, name)), _) => out.extend(['\\', name]),
            (_, code @ (..0x20 | 0x7f..0xa0)) => out += &format!("\\x{code:02X}"),
            (_, code @ (0xfeff | 0xfffe | 0xffff)) => out += &format!("\\u{code:04X}"),
            (_, code @ 0x10000..) => out += &format!("\\U{code:08X}"),
            _ => out.push(character),
        }
    }
    out + "\""
}
