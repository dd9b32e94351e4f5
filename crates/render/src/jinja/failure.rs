//! Telling an operator why a template failed: Salt's first line, then the place and a hint.

use std::rc::Rc;

use saltire_jinja::{ErrorKind, Place, Session};

use super::{Imports, Request, Salt};
use crate::{Error, excerpt};

/// How alike two names must be for one to be offered in place of the other.
const LIKENESS: f64 = 0.66;

pub(super) struct Failure<'a> {
    pub error: saltire_jinja::Error,
    pub request: &'a Request<'a>,
    /// How many lines were taken from the top of the template before it was compiled.
    pub header_lines: usize,
    pub imports: &'a Imports,
    pub session: &'a Session,
    pub salt: &'a Salt,
}

impl Failure<'_> {
    pub fn explain(&self) -> Error {
        let mut message = self.cause();
        for (index, place) in self.error.trace().iter().enumerate() {
            let (name, (text, line)) = (&place.template, self.text_at(place));
            message += &match index {
                0 => format!("\n  in {name}, line {line}{}", excerpt::around(&text, line)),
                _ => format!("\n  from {name}, line {line}"),
            };
        }
        if let Some(hint) = self.hint() {
            message += &format!("\n  {hint}");
        }
        Error(message)
    }

    fn cause(&self) -> String {
        let cause = self.error.message();
        let opening = match self.error.kind() {
            ErrorKind::Undefined => "Jinja variable",
            ErrorKind::Syntax | ErrorKind::Runtime => "Jinja syntax error:",
            ErrorKind::Host => "Problem running salt function in Jinja template:",
            ErrorKind::NotFound | ErrorKind::Python | ErrorKind::Limit => {
                return format!("Jinja error: {cause}");
            }
        };
        match self.error.trace().first().filter(|place| place.template == self.request.name) {
            Some(Place { line, .. }) => format!("{opening} {cause}; line {line}"),
            None => format!("{opening} {cause}"),
        }
    }

    fn hint(&self) -> Option<String> {
        if self.error.kind() == ErrorKind::NotFound {
            return Some(format!("There is no {}", self.imports.missed()?));
        }
        let message = self.error.message();
        let wanted = message.rsplit('\'').nth(1)?;
        let known = if message.starts_with("No filter named") {
            self.session.filter_names()
        } else if message.starts_with("No test named") {
            self.session.test_names()
        } else if message == format!("'{wanted}' is undefined") {
            self.variable_names()
        } else if message.contains(" object' has no attribute") && !message.starts_with("'salt.") {
            self.key_names()
        } else {
            self.salt.names_lacking(message)?
        };
        let scored = known
            .into_iter()
            .filter(|name| name != wanted)
            .map(|name| (strsim::normalized_damerau_levenshtein(wanted, &name), name));
        let best = scored.max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1)));
        best.filter(|(score, _)| *score >= LIKENESS)
            .map(|(_, name)| format!("Did you mean '{name}'?"))
    }

    /// The globals, and the words by which the failing template may have named a variable.
    fn variable_names(&self) -> Vec<String> {
        let Some(place) = self.error.trace().first() else { return Vec::new() };
        let text = self.text_at(place).0;
        let words = Vec::from_iter(words(&text));
        let declared = words
            .windows(2)
            .filter(|pair| matches!(pair[0], "set" | "for" | "as" | "import" | "macro" | "with"));
        declared.map(|pair| pair[1].to_owned()).chain(self.session.global_names()).collect()
    }

    /// The keys of each given dict, such as `grains`, that the failing line names.
    fn key_names(&self) -> Vec<String> {
        let Some(place) = self.error.trace().first() else { return Vec::new() };
        let (text, line) = self.text_at(place);
        let line = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let pairs =
            words(line).filter_map(|word| self.session.global(word)?.mapping_pairs().ok()?);
        pairs.flatten().filter_map(|(key, _)| key.as_str().map(str::to_owned)).collect()
    }

    /// The text of a place's file, and its line there.
    fn text_at(&self, Place { template, line }: &Place) -> (Rc<str>, usize) {
        if template == self.request.name {
            return (self.request.text.into(), line + self.header_lines);
        }
        (self.imports.text_of(template).unwrap_or_default(), *line)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    text.split(move |character| !is_in_name(character)).filter(|word| !word.is_empty())
}
