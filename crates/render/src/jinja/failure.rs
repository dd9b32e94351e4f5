//! Telling an operator why a template failed: Salt's first line, then the place and a hint.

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
        for (index, Place { template, line }) in self.error.trace().iter().enumerate() {
            let is_main = template == self.request.name;
            let line = line + if is_main { self.header_lines } else { 0 };
            if index > 0 {
                message += &format!("\n  from {template}, line {line}");
                continue;
            }
            let imported = self.imports.text_of(template).filter(|_| !is_main);
            let text = imported.as_deref().unwrap_or(self.request.text);
            message += &format!("\n  in {template}, line {line}{}", excerpt::around(text, line));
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
        let place = self.error.trace().first();
        let imported = place.and_then(|place| self.imports.text_of(&place.template));
        let text = imported.as_deref().unwrap_or(self.request.text);
        let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
        let words: Vec<_> =
            text.split(|c| !is_in_name(c)).filter(|word| !word.is_empty()).collect();
        let declared = words
            .windows(2)
            .filter(|pair| matches!(pair[0], "set" | "for" | "as" | "import" | "macro" | "with"));
        declared.map(|pair| pair[1].to_owned()).chain(self.session.global_names()).collect()
    }
}
