//! Where a declaration was written, for errors to point at.

use std::fmt::Write;
use std::rc::Rc;

/// A state file, before and after its template ran.
pub(crate) struct StateFile {
    pub(crate) url: String,
    pub(crate) source: String,
    pub(crate) rendered: String,
    /// The files that led to this one, innermost first.
    pub(crate) included_from: Vec<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// `None` for data that a caller gave.
    pub(crate) file: Option<Rc<StateFile>>,
    /// Where the declaration starts and where the next one does, as lines of the rendered text.
    pub(crate) lines: Option<(usize, usize)>,
}

impl Origin {
    /// Lines to put after an error. They show the line of the declaration that names `word`.
    pub(crate) fn describe(&self, word: &str) -> String {
        let Some(StateFile { url, source, rendered, included_from }) = self.file.as_deref() else {
            return String::new();
        };
        let mut place = format!("\n  in {url}");
        if let Some((first, next)) = self.lines {
            let own = || (1..).zip(rendered.lines()).take(next - 1).skip(first - 1);
            let found = own().find(|(_, line)| names(line, word)).or_else(|| own().next());
            if let Some((number, line)) = found {
                let (number, of) = match line_in_source(source, rendered, number, line) {
                    Some(number) => (number, ""),
                    None => (number, " of what it renders to"),
                };
                _ = write!(place, ", line {number}{of}\n    {number} | {line}");
            }
        }
        place + &describe_includes(included_from)
    }
}

/// Whether `word` is a key or a value, and not just part of some text, which may hold a secret.
fn names(line: &str, word: &str) -> bool {
    !word.is_empty()
        && line.match_indices(word).any(|(at, _)| {
            let before = line[..at].trim_end().chars().next_back();
            let after = line[at + word.len()..].trim_start().chars().next();
            before.is_none_or(|it| "-:,.[{'\"".contains(it))
                && after.is_none_or(|it| "#:,.]}('\"".contains(it))
        })
}

pub(crate) fn describe_includes(included_from: &[String]) -> String {
    included_from.iter().map(|url| format!("\n  included from {url}")).collect()
}

/// Finds a rendered line in the template, if that wrote it as it stands.
fn line_in_source(source: &str, rendered: &str, number: usize, line: &str) -> Option<usize> {
    let alike = |text: &str| -> Vec<usize> {
        (1..).zip(text.lines()).filter(|(_, other)| *other == line).map(|(at, _)| at).collect()
    };
    let (written, produced) = (alike(source), alike(rendered));
    match written[..] {
        [only] => Some(only),
        _ if written.len() == produced.len() => {
            produced.iter().position(|at| *at == number).map(|nth| written[nth])
        }
        _ => None,
    }
}

/// A line that offers the closest of `known`, if any is close enough to be what was meant.
pub fn suggestion(written: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let tolerance = (written.chars().count() / 4).min(3);
    let near = known.into_iter().filter_map(|name| {
        let distance = strsim::osa_distance(written, name.as_ref());
        (1..=tolerance).contains(&distance).then(|| (distance, name.as_ref().to_owned()))
    });
    near.min().map(|(_, name)| format!("\n  Did you mean '{name}'?")).unwrap_or_default()
}
