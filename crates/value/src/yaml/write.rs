//! Writing, with the layout and line folding of Salt's `safe_dump`.
//!
//! The emitter of `unsafe-libyaml` will not do: unlike Salt's, it leaves emoji unescaped.

use super::Outline;
use super::quoting::{self, Quoting, Setting, is_break};
use crate::{Value, python};

/// A line is folded at its first chance beyond this column.
const WIDTH: usize = 80;
const MAX_SIMPLE_KEY_BYTES: usize = 128;
const BINARY_TAG: &str = "!!binary";

/// PyYAML's `default_flow_style`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Block,
    Flow,
    /// Flow for the lists and maps that hold only scalars.
    FlowLeaves,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Format {
    pub layout: Layout,
    /// Spaces for each level. Anything but 2 to 9 means 2.
    pub indent: usize,
    /// Leaves keys unsorted, as Salt does for its ordered dicts.
    pub keep_order: bool,
    /// The column beyond which lines are folded, if not the usual one.
    pub width: Option<usize>,
    /// Escapes every character that is not ASCII.
    pub ascii_only: bool,
    /// Starts the document with `---`.
    pub explicit_start: bool,
}

/// A document in block layout with sorted keys, ending in a newline.
pub fn dump(value: &Value) -> String {
    dump_with(value, &Format::default())
}

pub fn dump_with(value: &Value, format: &Format) -> String {
    dump_outline(&Outline::of(value, format.keep_order), format)
}

/// Keys come in the outline's order.
pub fn dump_outline(outline: &Outline, format: &Format) -> String {
    let indent = if (2..=9).contains(&format.indent) { format.indent } else { 2 };
    let mut writer = Writer {
        out: String::new(),
        format: Format { indent, ..*format },
        column: 0,
        after_space: true,
        in_margin: true,
    };
    if format.explicit_start {
        writer.word("---");
    }
    writer.node(outline, Position::default());
    if writer.column > 0 {
        writer.out.push('\n');
    }
    writer.out
}

#[derive(Clone, Copy, Default)]
struct Position {
    /// The indentation of the enclosing list or map.
    margin: Option<usize>,
    in_map: bool,
    setting: Setting,
}

struct Writer {
    out: String,
    format: Format,
    column: usize,
    after_space: bool,
    /// The line has only indentation and the marks `-`, `?` and `:`, so a block can start on it.
    in_margin: bool,
}

impl Writer {
    fn node(&mut self, node: &Outline, at: Position) {
        // A block at the root has no indentation, but anything else continues one level in.
        let margin = at.margin.unwrap_or(0) + self.format.indent;
        let block_margin = if at.margin.is_some() { margin } else { 0 };
        let in_flow = at.setting.in_flow;
        match node {
            Outline::List(items) if in_flow || self.flows(items.iter()) => {
                self.flow('[', items, ']', margin, Self::node);
            }
            Outline::Map(entries)
                if in_flow || self.flows(entries.iter().flat_map(|(key, item)| [key, item])) =>
            {
                self.flow('{', entries, '}', margin, Self::flow_entry);
            }
            // A list that follows its key is level with that key.
            Outline::List(items) if at.in_map && !self.in_margin => {
                self.block_list(items, at.margin.unwrap_or(0));
            }
            Outline::List(items) => self.block_list(items, block_margin),
            Outline::Map(entries) => self.block_map(entries, block_margin),
            Outline::Marked(mark, inner) => {
                self.word(mark);
                self.node(inner, at);
            }
            Outline::Alias(name) => {
                self.word(&format!("*{name}{}", if at.setting.key { " " } else { "" }));
            }
            Outline::Unknown => self.word("NULL"),
            Outline::Scalar(value) => match &**value {
                Value::Str(text) => self.text(text, margin, at.setting),
                Value::Bytes(bytes) => self.binary(bytes, margin, at.setting),
                Value::Null => self.word("null"),
                Value::Bool(flag) => self.word(&flag.to_string()),
                Value::Float(number) => self.word(&float_text(*number)),
                other => self.word(&python::str(other)),
            },
        }
    }

    fn flows<'a>(&self, children: impl Iterator<Item = &'a Outline<'a>>) -> bool {
        let mut children = children.peekable();
        match self.format.layout {
            Layout::Block => children.peek().is_none(),
            Layout::Flow => true,
            Layout::FlowLeaves => children.all(Outline::is_leaf),
        }
    }

    fn block_list(&mut self, items: &[Outline], margin: usize) {
        for item in items {
            self.block_mark('-', margin);
            self.node(item, Position { margin: Some(margin), ..Position::default() });
        }
    }

    fn block_map(&mut self, entries: &[(Outline, Outline)], margin: usize) {
        let at = Position { margin: Some(margin), in_map: true, ..Position::default() };
        for (key, value) in entries {
            if is_simple_key(key) {
                self.go_to_margin(margin);
                self.simple_key(key, at);
            } else {
                self.block_mark('?', margin);
                self.node(key, at);
                self.block_mark(':', margin);
            }
            self.node(value, at);
        }
    }

    fn flow<T>(
        &mut self,
        open: char,
        items: &[T],
        close: char,
        margin: usize,
        write: fn(&mut Self, &T, Position),
    ) {
        let setting = Setting { in_flow: true, key: false };
        let at = Position { margin: Some(margin), in_map: false, setting };
        self.separate();
        self.put(open);
        self.after_space = true;
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.put(',');
            }
            self.fold_if_full(margin);
            write(self, item, at);
        }
        self.put(close);
    }

    fn flow_entry(&mut self, (key, value): &(Outline, Outline), at: Position) {
        if is_simple_key(key) {
            self.simple_key(key, at);
        } else {
            self.word("?");
            self.node(key, at);
            self.fold_if_full(at.margin.unwrap_or(0));
            self.word(":");
        }
        self.node(value, at);
    }

    fn simple_key(&mut self, key: &Outline, at: Position) {
        self.node(key, Position { setting: Setting { key: true, ..at.setting }, ..at });
        self.put(':');
    }

    fn binary(&mut self, bytes: &[u8], margin: usize, setting: Setting) {
        let lines = python::base64_lines(bytes);
        self.word(BINARY_TAG);
        if setting.in_flow || bytes.is_empty() {
            return self.quoted(&lines.collect::<String>(), Quoting::Double, margin, setting);
        }
        self.word("|\n");
        for line in lines {
            self.go_to_margin(margin);
            self.put_all(&line);
        }
    }

    fn text(&mut self, text: &str, margin: usize, setting: Setting) {
        let needs_escapes = self.format.ascii_only && !text.is_ascii();
        let quoting = if needs_escapes { Quoting::Double } else { Quoting::choose(text, setting) };
        self.quoted(text, quoting, margin, setting);
    }

    fn quoted(&mut self, text: &str, quoting: Quoting, margin: usize, setting: Setting) {
        self.word(quoting.mark());
        let mut previous = None;
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            let next = characters.peek().copied();
            let can_fold = character == ' '
                && !setting.key
                && previous.is_some_and(|previous| previous != ' ')
                && next.is_some_and(|next| next != ' ' || quoting == Quoting::Double);
            if can_fold && self.is_full() {
                self.go_to_margin(margin);
                if next == Some(' ') {
                    self.put('\\');
                }
            } else if quoting == Quoting::Double && self.must_escape(character) {
                self.put_all(&quoting::escape(character));
            } else if is_break(character) {
                // A reader folds a lone line break into a space, so the first is doubled.
                if character == '\n' && !previous.is_some_and(is_break) {
                    self.put('\n');
                }
                self.put(character);
                if !next.is_some_and(is_break) {
                    self.go_to_margin(margin);
                }
            } else if quoting == Quoting::Single && character == '\'' {
                self.put_all("''");
            } else {
                self.put(character);
            }
            previous = Some(character);
        }
        self.put_all(quoting.mark());
    }

    fn block_mark(&mut self, mark: char, margin: usize) {
        self.go_to_margin(margin);
        self.put(mark);
        self.in_margin = true;
    }

    fn must_escape(&self, character: char) -> bool {
        quoting::needs_escape(character) || (self.format.ascii_only && !character.is_ascii())
    }

    fn is_full(&self) -> bool {
        self.column > self.format.width.unwrap_or(WIDTH)
    }

    fn fold_if_full(&mut self, margin: usize) {
        if self.is_full() {
            self.go_to_margin(margin);
        }
    }

    fn go_to_margin(&mut self, margin: usize) {
        if !self.in_margin || self.column > margin {
            self.put('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', margin - self.column));
        (self.column, self.after_space, self.in_margin) = (margin, true, true);
    }

    fn word(&mut self, word: &str) {
        self.separate();
        self.put_all(word);
    }

    fn separate(&mut self) {
        if !self.after_space {
            self.put(' ');
        }
    }

    fn put_all(&mut self, text: &str) {
        text.chars().for_each(|character| self.put(character));
    }

    fn put(&mut self, character: char) {
        self.out.push(character);
        self.in_margin = is_break(character);
        self.after_space = self.in_margin;
        self.column = if self.in_margin { 0 } else { self.column + 1 };
    }
}

/// Whether a key can stand before its colon without a `?`.
fn is_simple_key(key: &Outline) -> bool {
    match key {
        Outline::Scalar(value) => match &**value {
            Value::Str(text) => text.len() <= MAX_SIMPLE_KEY_BYTES && !text.contains(is_break),
            Value::Bytes(bytes) => bytes.is_empty(),
            _ => true,
        },
        Outline::List(items) => items.is_empty(),
        Outline::Map(entries) => entries.is_empty(),
        Outline::Marked(_, inner) => is_simple_key(inner),
        Outline::Unknown | Outline::Alias(_) => true,
    }
}

fn float_text(number: f64) -> String {
    let text = python::float_repr(number);
    match text.as_str() {
        "nan" => ".nan".into(),
        "inf" => ".inf".into(),
        "-inf" => "-.inf".into(),
        // Without a point it would be read back as text.
        _ if !text.contains('.') => text.replace('e', ".0e"),
        _ => text,
    }
}
