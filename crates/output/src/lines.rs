//! The small outputters that work a line at a time: txt, newline_values_only and no_return.

use saltire_value::{Value, python};

use crate::{Color, Style};

/// Each line of a result after its minion's id.
pub(crate) fn txt(data: &Value, style: &Style) -> String {
    let results = match data {
        Value::Map(results) => results,
        Value::Str(text) => return style.clean_text(text),
        _ => return python::pformat(data, 1),
    };
    let mut out = String::new();
    for (id, result) in results {
        let id = style.clean_line(&python::str(id));
        let mut push = |line: &str| out.extend([&id, ": ", &style.clean_line(line), "\n"]);
        match result {
            Value::Str(text) => python::split_lines(text).for_each(push),
            Value::Bytes(bytes) => byte_lines(bytes).for_each(|line| push(&python::repr(&line))),
            _ => push(&python::repr(result)),
        }
    }
    out
}

/// Python's `bytes.splitlines()`.
fn byte_lines(bytes: &[u8]) -> impl Iterator<Item = Value> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').flat_map(|line| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r')
    });
    lines.map(|line| Value::Bytes(line.to_vec()))
}

/// Results without their ids, and a list as its items.
pub(crate) fn values_only(data: &Value, style: &Style) -> Option<String> {
    let results = data.as_map()?.values();
    let values = results.flat_map(Value::one_or_many);
    Some(values.map(|value| style.clean_text(&python::str(value)) + "\n").collect())
}

/// Minions that did not answer, each with its message in red.
pub(crate) fn no_return(data: &Value, style: &Style) -> Option<String> {
    let mut out = String::new();
    push_no_return(&mut out, data, "", style).map(|()| out)
}

fn push_no_return(out: &mut String, data: &Value, indent: &str, style: &Style) -> Option<()> {
    let paint = |color, text: &str| style.paint(color, indent.to_owned() + &style.clean_line(text));
    match data {
        Value::Str(text) => out.extend(text.split('\n').map(|line| paint(Color::Red, line) + "\n")),
        Value::Map(map) => {
            for (key, value) in python::sorted_entries(map)? {
                out.extend([&paint(Color::Cyan, &python::str(key)), ":\n"]);
                push_no_return(out, value, &format!("{indent}    "), style)?;
            }
        }
        _ => {}
    }
    Some(())
}
