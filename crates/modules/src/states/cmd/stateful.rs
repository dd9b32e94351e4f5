//! Commands that say for themselves whether they changed anything.

use saltire_value::{Map, Value, json, python};

use crate::execution::cmd::split_words;
use crate::states::{Report, State};
use crate::{Error, Result};

/// The `stateful` argument.
pub(super) struct Stateful {
    is_on: bool,
    /// What a dry run runs in the command's place.
    test_name: Option<String>,
}

impl From<&Value> for Stateful {
    fn from(value: &Value) -> Self {
        let first = value.as_list().and_then(<[_]>::first);
        let test_name = first.and_then(|first| first.get("test_name")).filter(|it| it.is_truthy());
        Self {
            is_on: first.is_some() || value.as_bool() == Some(true),
            test_name: test_name.map(python::str),
        }
    }
}

impl Stateful {
    /// What to run, if anything.
    pub(super) fn command<'a>(&'a self, state: &State, name: &'a str) -> Option<&'a str> {
        if state.test { self.test_name.as_deref() } else { Some(name) }
    }

    /// Takes the comment and the changes from the output that `report` holds as its changes.
    pub(super) fn read(&self, report: Report) -> Result<Report> {
        if !self.is_on || report.changes.contains_key("cache_error") {
            return Ok(report);
        }
        let Report { result, changes: outcome, .. } = report;
        let stdout = outcome.get_str("stdout").unwrap_or_default();
        if stdout.is_empty() {
            return Ok(Report::new(result, outcome.get_str("stderr").unwrap_or_default()));
        }
        let (mut said, other_output) = match json::load(stdout) {
            Ok(Value::Map(said)) => (said, ""),
            Ok(_) => {
                return Ok(Report::failure("script JSON output must be a JSON object (e.g., {})!"));
            }
            Err(_) => match closing_pairs(stdout) {
                Some(found) => found,
                None => return Ok(Report::failure(UNREADABLE).with_changes(outcome)),
            },
        };
        let mut report = Report::new(result, "");
        if let Some(comment) = said.remove("comment") {
            report = report.with("comment", comment);
        }
        if !said.get("changed").map_or(Ok(false), is_yes)? {
            return Ok(report);
        }
        for (key, value) in &outcome {
            said.entry(key.clone()).or_insert_with(|| value.clone());
        }
        said.insert("stdout", other_output);
        Ok(report.with_changes(said))
    }
}

const UNREADABLE: &str =
    "Failed parsing script output! Stdout must be JSON or a line of name=value pairs.";

/// The pairs on the last line, and the output before them.
fn closing_pairs(stdout: &str) -> Option<(Map, &str)> {
    // Of a lone line, Salt keeps all but the last character.
    let lone = || (stdout.strip_suffix(|_| true).unwrap_or_default(), stdout);
    let (before, line) = stdout.trim_end().rsplit_once('\n').unwrap_or_else(lone);
    let words = split_words(line).ok()?;
    let pairs = words.iter().map(|word| word.split_once('=').filter(|(_, it)| !it.contains('=')));
    Some((pairs.collect::<Option<_>>()?, before))
}

fn is_yes(answer: &Value) -> Result<bool> {
    let answer = python::str(answer);
    match answer.to_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        _ => Err(Error::Exception(format!("ValueError: Failed parsing boolean value: {answer}"))),
    }
}
