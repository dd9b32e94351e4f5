//! Command lines for the tools that change accounts, services and settings.

use std::time::Duration;

use super::programs::{self, Output, TOOL_LIMIT};
use crate::{Context, Error, Result};

/// Moving a home folder or stopping a database may take hours, and ending it half-way does harm.
const CHANGE_LIMIT: Duration = Duration::from_secs(24 * 3600);

/// A command that has yet to run. As in Salt, its exit code becomes the job's return code.
pub struct Tool<'a> {
    context: &'a Context,
    program: &'a str,
    arguments: Vec<String>,
}

impl<'a> Tool<'a> {
    pub fn new(context: &'a Context, program: &'a str) -> Self {
        Self { context, program, arguments: Vec::new() }
    }

    /// Adds words as they are, so any that a user supplied must follow `--`.
    pub fn words(mut self, words: &[&str]) -> Self {
        self.arguments.extend(words.iter().map(|word| (*word).to_owned()));
        self
    }

    pub fn flag(self, flag: &str, is_wanted: bool) -> Self {
        if is_wanted { self.words(&[flag]) } else { self }
    }

    /// Adds a one-letter option, if it has a value.
    pub fn option(self, flag: &str, value: Option<impl AsRef<str>>) -> Self {
        match value.as_ref().map(AsRef::as_ref) {
            // The shadow tools look for `--root` in every word, even in another option's value.
            Some(value) if value.starts_with('-') => self.words(&[&format!("{flag}{value}")]),
            Some(value) => self.words(&[flag, value]),
            None => self,
        }
    }

    /// Adds the name of what the tool works on.
    pub fn name(self, name: &str) -> Result<Self> {
        if name.starts_with('-') || name.contains('/') {
            let program = self.program;
            return Err(Error::Invocation(format!("'{name}' is not a valid name for {program}")));
        }
        Ok(self.words(&[name]))
    }

    /// Adds a word that may be a path, for a program that would read it as an option if it could.
    pub fn operand(self, word: &str) -> Result<Self> {
        if word.starts_with('-') {
            let program = self.program;
            return Err(Error::Invocation(format!("'{word}' would be an option to {program}")));
        }
        Ok(self.words(&[word]))
    }

    /// Runs it to change something. A failure is logged.
    pub fn run(self) -> Result<Output> {
        let output = self.output(CHANGE_LIMIT)?;
        self.context.set_retcode(output.retcode);
        if output.retcode != 0 {
            let Output { retcode, stderr, .. } = &output;
            tracing::error!("'{}' failed with code {retcode}: {}", self.program, stderr.trim());
        }
        Ok(output)
    }

    pub fn succeeds(self) -> Result<bool> {
        Ok(self.run()?.retcode == 0)
    }

    /// Runs it to learn something, so that any exit code is an answer.
    pub fn ask(self) -> Result<Output> {
        self.output(TOOL_LIMIT)
    }

    fn output(&self, limit: Duration) -> Result<Output> {
        if programs::installed(self.program).next().is_none() {
            return Err(Error::Execution(format!("Command '{}' cannot be found", self.program)));
        }
        let arguments: Vec<_> = self.arguments.iter().map(String::as_str).collect();
        programs::run(self.program, &arguments, limit)
    }
}
