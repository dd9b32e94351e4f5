//! The lines under one heading of an INI file, as Salt reads and writes them.

use saltire_value::Map;
use saltire_value::python::is_space;

#[derive(Default)]
pub(super) struct Section {
    lines: Vec<Line>,
}

/// Each holds the more deeply indented lines that follow it, too.
enum Line {
    Option {
        name: String,
        value: String,
    },
    Comment(String),
    /// Blank, or not understood. It is written back as it came.
    Other(String),
}

impl Line {
    fn name(&self) -> Option<&str> {
        match self {
            Self::Option { name, .. } => Some(name),
            _ => None,
        }
    }

    fn text(&mut self) -> &mut String {
        let (Self::Option { value: text, .. } | Self::Comment(text) | Self::Other(text)) = self;
        text
    }

    fn is_blank(&self) -> bool {
        matches!(self, Self::Other(text) if text.is_empty())
    }
}

/// A name has at least one character, even if that is the separator.
fn split<'a>(line: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let line = line.trim_start_matches(is_space);
    let first = line.chars().next()?.len_utf8();
    let (name, rest) = line.split_at(first + line[first..].find(separator)?);
    Some((name.trim_end_matches(is_space), rest[separator.len()..].trim_start_matches(is_space)))
}

fn indentation(line: &str) -> usize {
    line.chars().take_while(|it| is_space(*it)).map(|it| if it == '\t' { 4 } else { 1 }).sum()
}

impl Section {
    pub(super) fn parse(lines: &[&str], separator: &str) -> Self {
        let mut section = Self::default();
        // The place of the line that was read last, and the indentation of the last option.
        let (mut last, mut depth) = (None::<usize>, 0);
        for &line in lines {
            let end = section.lines.len();
            if line.trim_start_matches(is_space).starts_with(['#', ';']) {
                section.lines.push(Line::Comment(line.to_owned()));
                last = Some(end);
            } else if let Some(last) = last.filter(|_| indentation(line) > depth) {
                section.lines[last].text().extend(["\n", line]);
            } else if let Some((name, value)) = split(line, separator) {
                last = Some(section.add(name, value, separator));
                depth = indentation(line);
            } else {
                section.lines.push(Line::Other(line.to_owned()));
                last = Some(end);
            }
        }
        section.trim();
        section
    }

    /// A new option takes the place of the first comment that looks like it. Returns its place.
    fn add(&mut self, name: &str, value: &str, separator: &str) -> usize {
        let is_its_comment = |line: &Line| match line {
            Line::Comment(text) if !text.contains('\n') => {
                split(text.trim_start_matches('#'), separator).is_some_and(|(it, _)| it == name)
            }
            _ => false,
        };
        let comment = self.lines.iter().position(is_its_comment);
        let option = Line::Option { name: name.to_owned(), value: value.to_owned() };
        match comment.filter(|_| self.get(name).is_none()) {
            Some(place) => {
                self.lines[place] = option;
                place
            }
            None => {
                self.lines.push(option);
                self.lines.len() - 1
            }
        }
    }

    fn trim(&mut self) {
        while self.lines.pop_if(|line| line.is_blank()).is_some() {}
        let leading = self.lines.iter().take_while(|line| line.is_blank()).count();
        self.lines.drain(..leading);
    }

    fn options(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.lines.iter().filter_map(|line| match line {
            Line::Option { name, value } => Some((name.as_str(), value.as_str())),
            _ => None,
        })
    }

    pub(super) fn to_map(&self) -> Map {
        self.options().collect()
    }

    /// Of several with one name, the last counts.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.options().rfind(|(held, _)| *held == name).map(|(_, value)| value)
    }

    /// Leaves one option of that name, where the first was.
    pub(super) fn set(&mut self, name: &str, value: &str, separator: &str) {
        let Some(first) = self.lines.iter().position(|line| line.name() == Some(name)) else {
            self.add(name, value, separator);
            return;
        };
        self.lines.retain(|line| line.name() != Some(name));
        self.lines.insert(first, Line::Option { name: name.to_owned(), value: value.to_owned() });
        self.trim();
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.lines.retain(|line| line.name() != Some(name));
        self.trim();
    }

    /// `joint` stands between each name and its value.
    pub(super) fn write(&self, joint: &str, out: &mut String) {
        for line in &self.lines {
            match line {
                Line::Option { name, value } => out.extend([name, joint, value, "\n"]),
                Line::Comment(text) | Line::Other(text) => out.extend([text, "\n"]),
            }
        }
    }
}
