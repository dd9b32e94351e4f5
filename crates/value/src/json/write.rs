//! Writing. Every value can be written: what JSON lacks becomes a string that holds its `repr`.

use crate::{Value, python};

/// The options of Python's `json.dumps`. The default is Salt's: one line, and UTF-8 left alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Format<'a> {
    /// Spaces for each level. `None` keeps everything on one line.
    pub indent: Option<usize>,
    /// Keys that Python cannot order go by their text.
    pub sort_keys: bool,
    pub ensure_ascii: bool,
    /// What follows an item, and what follows a key.
    pub separators: Option<(&'a str, &'a str)>,
    /// Puts `NaN` and `Infinity` in quotes. Python leaves them bare, which is not JSON.
    pub quote_non_finite: bool,
}

/// Python's `json.dumps(value, ensure_ascii=False)`.
pub fn dump(value: &Value) -> String {
    dump_with(value, &Format::default())
}

pub fn dump_with(value: &Value, format: &Format) -> String {
    let usual = (if format.indent.is_some() { "," } else { ", " }, ": ");
    let (after_item, after_key) = format.separators.unwrap_or(usual);
    let mut writer = Writer { out: String::new(), format, after_item, after_key, depth: 0 };
    writer.value(value);
    writer.out
}

struct Writer<'a> {
    out: String,
    format: &'a Format<'a>,
    after_item: &'a str,
    after_key: &'a str,
    depth: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value) {
        match value {
            Value::Str(text) => self.string(text),
            Value::Bytes(_) => self.string(&as_text(value)),
            Value::Float(number) if !number.is_finite() && self.format.quote_non_finite => {
                self.string(&as_text(value));
            }
            Value::List(items) => self.collection('[', items, ']', Self::value),
            Value::Map(map) => {
                let entries = if self.format.sort_keys {
                    python::sorted_entries(map).unwrap_or_else(|| {
                        let mut entries = Vec::from_iter(map);
                        entries.sort_by_cached_key(|(key, _)| as_text(key));
                        entries
                    })
                } else {
                    Vec::from_iter(map)
                };
                self.collection('{', &entries, '}', |writer, (key, value)| {
                    writer.string(&as_text(key));
                    writer.out.push_str(writer.after_key);
                    writer.value(value);
                });
            }
            _ => self.out.push_str(&as_text(value)),
        }
    }

    fn collection<T>(&mut self, open: char, items: &[T], close: char, write: fn(&mut Self, &T)) {
        self.out.push(open);
        self.depth += 1;
        for (index, item) in items.iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { self.after_item });
            self.new_line();
            write(self, item);
        }
        self.depth -= 1;
        if !items.is_empty() {
            self.new_line();
        }
        self.out.push(close);
    }

    fn new_line(&mut self) {
        if let Some(indent) = self.format.indent {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', indent * self.depth));
        }
    }

    fn string(&mut self, text: &str) {
        self.out.push('"');
        for character in text.chars() {
            match character {
                '"' | '\\' => self.out.extend(['\\', character]),
                '\x08' => self.out.push_str("\\b"),
                '\x0c' => self.out.push_str("\\f"),
                '\n' => self.out.push_str("\\n"),
                '\r' => self.out.push_str("\\r"),
                '\t' => self.out.push_str("\\t"),
                ' '..='~' => self.out.push(character),
                '\x7f'.. if !self.format.ensure_ascii => self.out.push(character),
                _ => {
                    for unit in character.encode_utf16(&mut [0; 2]) {
                        self.out.push_str(&format!("\\u{unit:04x}"));
                    }
                }
            }
        }
        self.out.push('"');
    }
}

/// A value as it reads in a key, before quoting.
fn as_text(value: &Value) -> String {
    match *value {
        Value::Null => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Float(number) if number.is_nan() => "NaN".into(),
        Value::Float(f64::INFINITY) => "Infinity".into(),
        Value::Float(f64::NEG_INFINITY) => "-Infinity".into(),
        _ => python::str(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{list, map};

    #[test]
    fn options_are_pythons() {
        let value = map! { "b" => list![1.0, list![]], "a" => "é😀\n\x01" }.into();
        assert_eq!(dump(&value), r#"{"b": [1.0, []], "a": "é😀\n\u0001"}"#);
        let tight =
            Format { ensure_ascii: true, separators: Some((",", ":")), ..Format::default() };
        assert_eq!(dump_with(&value, &tight), r#"{"b":[1.0,[]],"a":"\u00e9\ud83d\ude00\n\u0001"}"#);
        let tall = Format { indent: Some(1), sort_keys: true, ..Format::default() };
        let expected = "{\n \"a\": \"é😀\\n\\u0001\",\n \"b\": [\n  1.0,\n  []\n ]\n}";
        assert_eq!(dump_with(&value, &tall), expected);
    }

    #[test]
    fn keys_become_strings_and_sort_by_those_when_mixed() {
        let value = map! { true => f64::NAN, () => 1, 2.5 => 2, "a" => 3 }.into();
        let sorted = Format { sort_keys: true, ..Format::default() };
        assert_eq!(dump_with(&value, &sorted), r#"{"2.5": 2, "a": 3, "null": 1, "true": NaN}"#);
    }
}
