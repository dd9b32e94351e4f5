//! Adding text to the start or the end of a file.

use saltire_value::pattern::Flags;
use saltire_value::{Map, Value, map, python};

use super::sources::Sources;
use super::{named, not_found};
use crate::files::edit::substitution::open_existing;
use crate::files::edit::{Document, Reading, append_lines};
use crate::files::{Permissions, make_folders};
use crate::function::Parameters;
use crate::states::file::arguments::absolute;
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Addition {
    text: Option<Value>,
    #[default(false)]
    makedirs: bool,
    sources: Sources,
}

/// Adds each text that a file lacks to its end, and makes the file if there is none.
///
/// The texts are `text`, which may be a list, or else the templates `source` or `sources`. One is there
/// already if whole lines differ from it only in spaces. With `ignore_whitespace` off, it is there if it
/// is anywhere in the file, as it stands or as a regular expression.
#[function]
fn append(
    state: &State,
    name: String,
    addition: Addition,
    #[default(true)] ignore_whitespace: bool,
    #[default(true)] show_changes: bool,
) -> Result<Report> {
    named(state, &name, |path| {
        addition.run(state, path, |document, texts| {
            let is_there = |text: &str| match ignore_whitespace {
                true => has_but_for_spaces(&document.text, text),
                false => {
                    document.text.contains(text)
                        || document.bytewise().has(text, Flags::MULTILINE).unwrap_or(false)
                }
            };
            let added = missing_lines(texts, is_there);
            if !added.is_empty() && !state.test {
                append_lines(&document.path, &(added.join("\n") + "\n"))?;
            }
            let old: Vec<_> = python::split_lines(&document.text).collect();
            let diff = document.diff(&old, &[&old[..], &added].concat()).join("\n");
            Ok(report(state, path, ("Appended", added.len()), show_changes.then_some(diff)))
        })
    })
}

/// Adds each text that a file lacks to its start, and makes the file if there is none.
///
/// The texts are `text`, which may be a list, or else the templates `source` or `sources`. One is there
/// already if whole lines anywhere differ from it only in spaces. With `header`, all are added unless
/// the file starts with exactly them.
#[function]
fn prepend(
    state: &State,
    name: String,
    addition: Addition,
    header: Option<bool>,
    #[default(true)] show_changes: bool,
) -> Result<Report> {
    let header = header.unwrap_or(false);
    named(state, &name, |path| {
        addition.run(state, path, |document, texts| {
            let mut added =
                missing_lines(texts, |text| !header && has_but_for_spaces(&document.text, text));
            // Salt's dry run does not look for the header, and so always foresees a change.
            let head = python::split_lines(&document.text).take(added.len());
            if header && !state.test && head.eq(added.iter().copied()) {
                added.clear();
            }
            let added: Vec<_> = added.into_iter().map(|line| format!("{line}\n")).collect();
            let old: Vec<_> = python::lines_with_ends(&document.text).collect();
            let new: Vec<_> = added.iter().map(String::as_str).chain(old.clone()).collect();
            if !added.is_empty() && !state.test {
                document.save(&new.concat(), None)?;
            }
            let diff = show_changes.then(|| document.diff(&old, &new).concat());
            Ok(report(state, path, ("Prepended", added.len()), diff))
        })
    })
}

impl Addition {
    /// Gives `add` the file and the texts, once the file exists.
    fn run(
        &self,
        state: &State,
        path: &str,
        add: impl FnOnce(&Document, &[String]) -> Result<Report>,
    ) -> Result<Report> {
        self.sources.listed()?;
        let file = absolute(path)?;
        if state.test && !file.exists() {
            let report = Report::pending(format!("File {path} is set to be created"));
            return Ok(report.with_changes(map! { "new" => path }));
        }
        let texts = self.texts(state)?;
        if !file.exists() {
            let folder = file.parent().unwrap_or(file);
            if self.makedirs {
                make_folders(folder, &Permissions::default())?;
            } else if !folder.is_dir() {
                return Err(not_found(path));
            }
            Document::empty(file).save("", None)?;
        }
        add(&open_existing(path, Reading::Utf8)?, &texts)
    }

    fn texts(&self, state: &State) -> Result<Vec<String>> {
        let rendered = self.sources.texts(state)?;
        Ok(match self.text.as_ref().unwrap_or(&Value::Null) {
            _ if !rendered.is_empty() => rendered,
            Value::List(texts) => texts.iter().map(python::str).collect(),
            Value::Bytes(bytes) => {
                vec![str::from_utf8(bytes).map_err(Error::during("text"))?.into()]
            }
            text => vec![python::str(text)],
        })
    }
}

fn missing_lines(texts: &[String], is_there: impl Fn(&str) -> bool) -> Vec<&str> {
    texts.iter().filter(|text| !is_there(text)).flat_map(|text| python::split_lines(text)).collect()
}

fn report(state: &State, path: &str, (verb, lines): (&str, usize), diff: Option<String>) -> Report {
    let changes: Map = map! { "diff" => diff.unwrap_or_else(|| "<show_changes=False>".into()) };
    match lines {
        0 => Report::success(format!("File {path} is in correct state")),
        _ if state.test => {
            Report::pending(format!("File {path} is set to be updated")).with_changes(changes)
        }
        _ => Report::success(format!("{verb} {lines} lines")).with_changes(changes),
    }
}

/// Whether whole lines of `content` are the words of `text`, with any spaces or none between them.
fn has_but_for_spaces(content: &str, text: &str) -> bool {
    let is_space = |character| matches!(character, ' ' | '\t'..='\r');
    let words: Vec<_> = python::split_lines(text).flat_map(words).collect();
    let starts = [0].into_iter().chain(content.match_indices('\n').map(|(at, _)| at + 1));
    let is_blank_to_line_end = |rest: &str| rest.chars().take_while(|c| *c != '\n').all(is_space);
    starts.map(|start| &content[start..]).any(|rest| {
        // From a blank line, the search would only repeat that of the next line.
        (words.is_empty() || !is_blank_to_line_end(rest))
            && (words.iter())
                .try_fold(rest, |rest, word| rest.trim_start_matches(is_space).strip_prefix(word))
                .is_some_and(is_blank_to_line_end)
    })
}

/// Only in a line with both kinds of quote does Salt keep what is in double quotes together.
fn words(line: &str) -> Vec<&str> {
    let keeps_quotes = line.contains('\'') && !line.contains(r#"'\""#);
    let (mut words, mut rest) = (Vec::new(), line.trim_start_matches([' ', '\t']));
    while !rest.is_empty() {
        let quoted = rest.strip_prefix('"').filter(|_| keeps_quotes);
        let end = quoted.and_then(|inner| inner.find('"')).map(|close| close + 2);
        let (word, after) = rest.split_at(end.or(rest.find([' ', '\t'])).unwrap_or(rest.len()));
        words.push(word);
        rest = after.trim_start_matches([' ', '\t']);
    }
    words
}
