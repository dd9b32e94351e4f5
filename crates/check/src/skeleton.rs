//! The YAML that a template's own text makes, with a hole for each thing that it works out.
//!
//! No condition is evaluated. There are as many variants as it takes for each branch to be in one.

use saltire_jinja::outline::Piece;
use saltire_value::Map;
use saltire_value::yaml::{self, Located};

/// A character for private use, which YAML takes for a letter.
pub(crate) const HOLE: char = '\u{e000}';

#[derive(Default)]
pub(crate) struct Skeleton {
    /// With the template's own numbers for their lines.
    pub documents: Vec<Located>,
    /// Lines that are wholly worked out, where a state or an argument could stand.
    pub gaps: Vec<usize>,
    /// The lines at which text is not YAML as it stands.
    pub faults: Vec<usize>,
    pub has_branches: bool,
}

impl Skeleton {
    /// `globals` are the variables whose values are known.
    pub fn new(pieces: &[Piece], source: &str, globals: &Map) -> Self {
        let (source, variants) = (source.lines().collect::<Vec<_>>(), variants(pieces));
        let mut skeleton = Self { has_branches: variants > 1, ..Self::default() };
        for variant in 0..variants {
            let mut draft = Draft { source: &source, globals, lines: Vec::new() };
            draft.write(pieces, variant);
            let lines = skeleton.without_gaps(draft.lines);
            skeleton.read(&lines);
        }
        skeleton
    }

    fn without_gaps(&mut self, lines: Vec<Line>) -> Vec<Line> {
        let mut kept: Vec<Line> = Vec::new();
        for line in lines.into_iter().filter(|line| !line.is_blank()) {
            if !line.text.trim_matches([' ', '\t', HOLE]).is_empty() {
                kept.push(line);
            } else if !is_within_a_value(&line, &kept) {
                self.gaps.push(line.number);
            }
        }
        kept
    }

    /// If the whole is not YAML, each top-level entry is read on its own.
    fn read(&mut self, lines: &[Line]) {
        if let Ok(document) = parse(lines) {
            return self.documents.extend(document);
        }
        for entry in lines.chunk_by(|_, next| next.text.starts_with([' ', '\t', '#', '-'])) {
            match parse(entry) {
                Ok(document) => self.documents.extend(document),
                Err(line) => self.faults.push(line),
            }
        }
    }
}

/// Each text that some pieces can make.
pub(crate) fn texts(pieces: &[Piece], globals: &Map) -> Vec<String> {
    let text = |variant| {
        let mut draft = Draft { source: &[], globals, lines: Vec::new() };
        draft.write(pieces, variant);
        draft.lines.into_iter().map(|line| line.text).collect()
    };
    (0..variants(pieces)).map(text).collect()
}

fn variants(pieces: &[Piece]) -> usize {
    let each = pieces.iter().map(|piece| match piece {
        Piece::Choice(branches) => branches.iter().map(|branch| variants(branch)).sum::<usize>(),
        _ => 1,
    });
    each.max().unwrap_or(1).max(1)
}

fn parse(lines: &[Line]) -> Result<Option<Located>, usize> {
    let text: String = lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect();
    let number =
        |at: usize| lines.get(at.saturating_sub(1)).or(lines.last()).map_or(1, |line| line.number);
    let mut document = yaml::load_located(&text).map_err(|error| number(error.line))?;
    document.iter_mut().for_each(|document| document.renumber(&number));
    Ok(document)
}

/// Whether what stands `above` a line makes it part of an argument's value, or of a list of files.
fn is_within_a_value(line: &Line, above: &[Line]) -> bool {
    let mut above =
        above.iter().rev().filter(|it| !it.text.trim_start().starts_with('#')).peekable();
    let opens_text = |it: &&Line| it.text.trim_end_matches([' ', '-', '+']).ends_with(['|', '>']);
    if above.peek().is_some_and(opens_text) {
        return true;
    }
    let mut indent = line.indent();
    above.any(|it| {
        let is_parent = it.indent() < indent;
        indent = indent.min(it.indent());
        is_parent && (it.text.trim_start().starts_with("- ") || it.text.starts_with("include:"))
    })
}

#[derive(Default)]
struct Line {
    text: String,
    /// The line of the template on which its first word stands.
    number: usize,
}

impl Line {
    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

struct Draft<'a> {
    source: &'a [&'a str],
    globals: &'a Map,
    lines: Vec<Line>,
}

impl Draft<'_> {
    fn write(&mut self, pieces: &[Piece], variant: usize) {
        for piece in pieces {
            match piece {
                Piece::Text { text, line } => self.text(text, *line),
                Piece::Unknown { global, line } => {
                    match global.as_deref().and_then(|name| self.globals.get_str(name)) {
                        Some(text) => self.text(text, *line),
                        None => self.hole(*line),
                    }
                }
                Piece::Choice(branches) => self.choose(branches, variant),
            }
        }
    }

    /// A choice that has run out of variants stays at its last.
    fn choose(&mut self, branches: &[Vec<Piece>], mut variant: usize) {
        let Some((last, others)) = branches.split_last() else { return };
        for branch in others {
            match variant.checked_sub(variants(branch)) {
                Some(rest) => variant = rest,
                None => return self.write(branch, variant),
            }
        }
        self.write(last, variant);
    }

    fn text(&mut self, text: &str, first: usize) {
        for (number, part) in (first..).zip(text.split('\n')) {
            let mut line = self.lines.pop_if(|_| number == first).unwrap_or_default();
            if line.is_blank() {
                line.number = number;
            }
            line.text.push_str(part.trim_end_matches('\r'));
            self.lines.push(line);
        }
    }

    /// `{{- arguments() }}` eats the line break before it, and is bound to bring its own.
    fn hole(&mut self, number: usize) {
        let written = self.source.get(number.saturating_sub(1)).copied().unwrap_or_default();
        let is_joined = self.lines.last().is_some_and(|it| !it.is_blank() && it.number < number);
        if is_joined
            && let Some((indent, _)) = written.split_once("{{-")
            && indent.trim().is_empty()
        {
            self.lines.push(Line { text: indent.to_owned(), number });
        }
        self.text(HOLE.encode_utf8(&mut [0; 4]), number);
    }
}
