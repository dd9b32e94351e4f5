//! Salt's usual outputter: an indented tree.

use std::collections::BTreeMap;

use saltire_value::{Map, Value, python};

use crate::{Color, Style};

pub(crate) fn render(data: &Value, retcode: i64, style: &Style) -> String {
    let mut tree = Tree { out: String::new(), style, failed: retcode != 0 };
    tree.value(data, 0, "");
    tree.out
}

pub(crate) fn render_indented(data: &Value, indent: usize, style: &Style) -> String {
    let mut tree = Tree { out: String::new(), style, failed: false };
    tree.value(data, indent, "");
    tree.out
}

struct Tree<'a> {
    out: String,
    style: &'a Style,
    failed: bool,
}

impl Tree<'_> {
    fn value(&mut self, value: &Value, indent: usize, bullet: &str) {
        match value {
            Value::Str(text) => self.text(text, indent, bullet),
            // As in Salt, bytes that are not text show as nothing.
            Value::Bytes(bytes) => self.text(str::from_utf8(bytes).unwrap_or(""), indent, bullet),
            Value::List(items) => self.list(items, indent),
            Value::Map(map) => self.map(map, indent),
            _ => self.line(indent, Color::LightYellow, bullet, &python::repr(value), ""),
        }
    }

    fn text(&mut self, text: &str, indent: usize, bullet: &str) {
        let blank = " ".repeat(bullet.len());
        for (index, line) in python::split_lines(text).enumerate() {
            self.line(indent, Color::Green, if index == 0 { bullet } else { &blank }, line, "");
        }
    }

    fn list(&mut self, items: &[Value], indent: usize) {
        for item in items {
            if matches!(item, Value::List(_) | Value::Map(_)) {
                self.line(indent, self.unless_failed(Color::Green), "", "|_", "");
                self.value(item, indent + 2, "");
            } else {
                self.value(item, indent, "- ");
            }
        }
    }

    fn map(&mut self, map: &Map, indent: usize) {
        let color = self.unless_failed(Color::Cyan);
        if indent > 0 {
            self.line(indent, color, "", "----------", "");
        }
        for (key, value) in sorted_by_key(map) {
            self.line(indent, color, "", &key, ":");
            self.value(value, indent + 4, "");
        }
    }

    fn unless_failed(&self, color: Color) -> Color {
        if self.failed { Color::Red } else { color }
    }

    fn line(&mut self, indent: usize, color: Color, bullet: &str, text: &str, suffix: &str) {
        let text = self.style.strip_line(text);
        let painted = self.style.paint(color, format_args!("{bullet}{text}"));
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.out.extend([&painted, suffix, "\n"]);
    }
}

/// Keys that Python cannot order go by their text.
fn sorted_by_key(map: &Map) -> Vec<(String, &Value)> {
    let with_text_key = |(key, value)| (python::str(key), value);
    match python::sorted_entries(map) {
        Some(entries) => entries.into_iter().map(with_text_key).collect(),
        None => BTreeMap::from_iter(map.iter().map(with_text_key)).into_iter().collect(),
    }
}
