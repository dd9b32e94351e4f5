//! The layout of Python's `pprint`.

use super::text::{is_space, lines_with_ends};
use super::{repr, sorted_entries};
use crate::{Map, Value};

const WIDTH: usize = 80;
const BYTES_PER_PIECE: usize = 4;

/// What is to be laid out: data, or those of Python's objects that data has no form for.
pub enum Shape {
    /// Never a list or a map.
    Scalar(Value),
    /// A `repr` that is never broken.
    Word(String),
    /// What opens and what closes, and the items between.
    Items(&'static str, Vec<Self>, &'static str),
    /// Each key's `repr` and its value, in order.
    Dict(Vec<(String, Self)>),
}

impl Shape {
    fn of(value: &Value) -> Self {
        match value {
            Value::List(items) => Self::Items("[", items.iter().map(Self::of).collect(), "]"),
            Value::Map(map) => {
                let entry = |(key, item)| (repr(key), Self::of(item));
                Self::Dict(Self::order(map).into_iter().map(entry).collect())
            }
            scalar => Self::Scalar(scalar.clone()),
        }
    }

    /// A map's entries as `pprint` sorts them.
    pub fn order(map: &Map) -> Vec<(&Value, &Value)> {
        sorted_entries(map).unwrap_or_else(|| sorted_within_types(map))
    }

    pub fn lay_out(&self, indent: usize) -> String {
        let mut printer = Printer { out: String::new(), indent };
        printer.value(self, Room { left: 0, right: 0, is_root: true });
        printer.out
    }

    fn one_line(&self) -> String {
        match self {
            Self::Scalar(value) => repr(value),
            Self::Word(word) => word.clone(),
            Self::Items(open, items, close) => {
                format!(
                    "{open}{}{close}",
                    Vec::from_iter(items.iter().map(Self::one_line)).join(", ")
                )
            }
            Self::Dict(entries) => {
                let entries =
                    entries.iter().map(|(key, item)| format!("{key}: {}", item.one_line()));
                format!("{{{}}}", Vec::from_iter(entries).join(", "))
            }
        }
    }
}

/// Python's `pprint.pformat(value, indent)`, where the usual `indent` is 1.
pub fn pformat(value: &Value, indent: usize) -> String {
    Shape::of(value).lay_out(indent)
}

/// Keys that cannot be compared go by the names of their types, with all numbers together.
fn sorted_within_types(map: &Map) -> Vec<(&Value, &Value)> {
    let kind = |key: &Value| match key {
        Value::Bool(_) | Value::Float(_) => "int",
        _ => key.type_name(),
    };
    let number = |key: &Value| key.as_number().unwrap_or(f64::from(key.is_truthy()));
    let mut entries = Vec::from_iter(map);
    entries.sort_by(|(left, _), (right, _)| {
        (kind(left).cmp(kind(right)))
            .then_with(|| left.as_bytes().cmp(&right.as_bytes()))
            .then_with(|| number(left).total_cmp(&number(right)))
    });
    entries
}

/// The columns taken before a value, and those needed after its last line.
#[derive(Clone, Copy)]
struct Room {
    left: usize,
    right: usize,
    is_root: bool,
}

impl Room {
    fn fits(self, text: &str, is_last: bool) -> bool {
        self.left + text.chars().count() + if is_last { self.right } else { 0 } <= WIDTH
    }

    /// Text that is broken up at the root goes in parentheses.
    fn for_pieces(self) -> Self {
        let parenthesis = usize::from(self.is_root);
        Self { left: self.left + parenthesis, right: self.right + parenthesis, ..self }
    }
}

struct Printer {
    out: String,
    indent: usize,
}

impl Printer {
    fn value(&mut self, value: &Shape, room: Room) {
        let one_line = value.one_line();
        match value {
            _ if room.fits(&one_line, true) => self.out.push_str(&one_line),
            Shape::Items(open, items, close) => self.items(open, items, close, room, Self::value),
            Shape::Dict(entries) => {
                self.items("{", entries, "}", room, |printer, (key, item), room| {
                    let key = format!("{key}: ");
                    printer.out.push_str(&key);
                    printer.value(item, Room { left: room.left + key.chars().count(), ..room });
                });
            }
            Shape::Scalar(Value::Str(text)) => {
                match text_pieces(text, room.for_pieces()).as_slice() {
                    [] | [_] => self.out.push_str(&one_line),
                    pieces => self.pieces(pieces, room),
                }
            }
            Shape::Scalar(Value::Bytes(bytes)) if bytes.len() > BYTES_PER_PIECE => {
                self.pieces(&byte_pieces(bytes, room.for_pieces()), room);
            }
            _ => self.out.push_str(&one_line),
        }
    }

    fn items<T>(
        &mut self,
        open: &str,
        items: &[T],
        close: &str,
        room: Room,
        write: fn(&mut Self, &T, Room),
    ) {
        let left = room.left + open.len() - 1 + self.indent;
        self.out.push_str(open);
        self.out.push_str(&" ".repeat(self.indent.saturating_sub(1)));
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.out.push_str(",\n");
                self.out.push_str(&" ".repeat(left));
            }
            let right = if index + 1 == items.len() { room.right + close.len() } else { 1 };
            write(self, item, Room { left, right, is_root: false });
        }
        self.out.push_str(close);
    }

    fn pieces(&mut self, pieces: &[String], room: Room) {
        let joined = pieces.join(&format!("\n{}", " ".repeat(room.for_pieces().left)));
        self.out.push_str(&if room.is_root { format!("({joined})") } else { joined });
    }
}

/// A piece for each line, or for as many of its words as fit.
fn text_pieces(text: &str, room: Room) -> Vec<String> {
    let show = |bytes: &[u8]| repr(&Value::text_or_bytes(bytes.to_vec()));
    let mut pieces = Vec::new();
    let mut lines = lines_with_ends(text).peekable();
    while let Some(line) = lines.next() {
        let whole = show(line.as_bytes());
        let is_last = lines.peek().is_none();
        if room.fits(&whole, is_last) {
            pieces.push(whole);
        } else {
            pieces.extend(fill(words(line).map(str::as_bytes), room, is_last, show));
        }
    }
    pieces
}

fn byte_pieces(bytes: &[u8], room: Room) -> Vec<String> {
    // Python forgets what follows the last piece when that piece is full.
    let leaves_room = !bytes.len().is_multiple_of(BYTES_PER_PIECE);
    fill(bytes.chunks(BYTES_PER_PIECE), room, leaves_room, |part| repr(&Value::Bytes(part.into())))
}

/// Joins parts for as long as they fit on a line.
fn fill<'a>(
    parts: impl Iterator<Item = &'a [u8]>,
    room: Room,
    ends_value: bool,
    show: impl Fn(&[u8]) -> String,
) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    let mut parts = parts.peekable();
    while let Some(part) = parts.next() {
        let is_last = ends_value && parts.peek().is_none();
        if !piece.is_empty() && !room.fits(&show(&[&piece, part].concat()), is_last) {
            pieces.push(show(&piece));
            piece.clear();
        }
        piece.extend(part);
    }
    pieces.push(show(&piece));
    pieces
}

/// Each word with the spaces that follow it.
fn words(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let after_word = line.trim_start_matches(|character| !is_space(character));
        let rest = after_word.trim_start_matches(is_space);
        let word = line.strip_suffix(rest).filter(|word| !word.is_empty());
        line = rest;
        word
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{list, map};

    #[test]
    fn what_fits_stays_on_one_line_with_sorted_keys() {
        let value = map! { "b" => 1, 2 => 2, () => 3, 1.5 => 4, "a" => 5 }.into();
        assert_eq!(pformat(&value, 1), "{None: 3, 1.5: 4, 2: 2, 'a': 5, 'b': 1}");
    }

    #[test]
    fn what_does_not_fit_breaks_between_items_lines_and_words() {
        let word = "x".repeat(40);
        let value = map! { "k" => list![format!("a\n{word} {word}"), 1] }.into();
        let expected = format!("{{'k': ['a\\n'\n       '{word} '\n       '{word}',\n       1]}}");
        assert_eq!(pformat(&value, 1), expected);
        assert_eq!(pformat(&list![&word, &word], 3), format!("[  '{word}',\n   '{word}']"));
        let bytes = Value::Bytes(word.repeat(2).into());
        assert_eq!(pformat(&bytes, 1), format!("(b'{}'\n b'xxxx')", "x".repeat(76)));
    }
}
