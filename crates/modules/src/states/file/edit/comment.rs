use saltire_value::pattern::Flags;
use saltire_value::{Map, Value, map, python};

use super::{named, require_file};
use crate::files::edit::comment::{Commenting, Direction};
use crate::files::edit::substitution::open_existing;
use crate::files::edit::{Document, Reading};
use crate::states::{Report, State};
use crate::{Result, function};

/// Puts `char` before each line that starts with a match of `regex`.
///
/// It is an error if there is no such line, commented or not, unless `ignore_missing` is set. The old
/// file is kept under its name with `backup` added, unless that is `False`.
#[function]
fn comment(
    state: &State,
    name: String,
    what: Commenting,
    #[default(".bak")] backup: Value,
    #[default(false)] ignore_missing: bool,
) -> Result<Report> {
    named(state, &name, |path| {
        let (char, bare) = (&what.char, without_anchors(&what.regex));
        let (active, commented) = (format!(r"^(?!\s*{char})\s*{bare}"), format!("{char}{bare}"));
        let document = open(path)?;
        Ok(if has(&document, &active)? {
            let words = ["Commented lines successfully", "Expected commented lines not found"];
            let edit = Edit { what: &what, direction: Direction::Comment, backup, words };
            edit.apply(state, path, &document, &commented)?
        } else if has(&document, &commented)? {
            Report::success("Pattern already commented")
        } else if ignore_missing {
            Report::success("Pattern not found and ignore_missing set to True")
        } else {
            Report::failure(format!("{bare}: Pattern not found"))
        })
    })
}

/// Takes `char` off the start of each line in which a match of `regex` follows it.
///
/// It is an error if there is no such line, commented or not. The old file is kept under its name with
/// `backup` added, unless that is `False`.
#[function]
fn uncomment(
    state: &State,
    name: String,
    what: Commenting,
    #[default(".bak")] backup: Value,
) -> Result<Report> {
    named(state, &name, |path| {
        let (char, bare) = (&what.char, what.regex.trim_start_matches('^'));
        let (active, commented) = (format!("^[ \t]*{bare}"), format!("{char}[ \t]*{bare}"));
        let document = open(path)?;
        Ok(if has(&document, &commented)? {
            let words = ["Uncommented lines successfully", "Expected uncommented lines not found"];
            let edit = Edit { what: &what, direction: Direction::Uncomment, backup, words };
            edit.apply(state, path, &document, &active)?
        } else if has(&document, &active)? {
            Report::success("Pattern already uncommented")
        } else {
            Report::failure(format!("{}: Pattern not found", what.regex))
        })
    })
}

struct Edit<'a> {
    what: &'a Commenting,
    direction: Direction,
    backup: Value,
    /// The comments for a success and for a failure.
    words: [&'static str; 2],
}

impl Edit<'_> {
    /// It has succeeded if `expected` is in the file afterwards.
    fn apply(&self, state: &State, path: &str, old: &Document, expected: &str) -> Result<Report> {
        let toggled = self.what.toggle(old, self.direction)?;
        if state.test {
            let report = Report::pending(format!("File {path} is set to be updated"));
            return Ok(report.with_changes(map! { path => "updated" }));
        }
        toggled.save(&self.backup)?;
        let new = Document { text: toggled.text(), path: old.path.clone(), reading: old.reading };
        let diff = old.diff(&self.lines(&old.text), &self.lines(&new.text)).concat();
        let changes = if diff.is_empty() {
            Map::new()
        } else {
            map! { "diff" => diff }
        };
        let [success, failure] = self.words;
        let report =
            if has(&new, expected)? { Report::success(success) } else { Report::failure(failure) };
        Ok(report.with_changes(changes))
    }

    fn lines<'t>(&self, text: &'t str) -> Vec<&'t str> {
        match self.direction {
            Direction::Comment => python::lines_with_ends(text).collect(),
            Direction::Uncomment => text.split_inclusive('\n').collect(),
        }
    }
}

fn open(path: &str) -> Result<Document> {
    require_file(path)?;
    open_existing(path, Reading::Utf8)
}

fn has(document: &Document, pattern: &str) -> Result<bool> {
    document.bytewise().has(pattern, Flags::MULTILINE)
}

/// Also without one flag, such as `(?i)`, at its start.
fn without_anchors(regex: &str) -> &str {
    let flag =
        regex.strip_prefix("(?").and_then(|rest| rest.strip_prefix(|c| "iLmsux".contains(c)));
    let regex = flag.and_then(|rest| rest.strip_prefix(')')).unwrap_or(regex);
    let regex = regex.strip_prefix('^').unwrap_or(regex);
    regex.strip_suffix('$').unwrap_or(regex)
}
