//! Inserting, replacing and deleting one line.

use jiff::Timestamp;
use saltire_value::pattern::Flags;
use saltire_value::{Value, python};

use super::{Document, Reading, shown, split_lines, strip_start};
use crate::error::fail;
use crate::files::{expand_user, tree};
use crate::function::Parameters;
use crate::{Result, system};

#[derive(Parameters)]
pub(crate) struct LineEdit {
    pub content: Option<String>,
    r#match: Option<String>,
    pub mode: Option<String>,
    location: Option<String>,
    before: Option<String>,
    after: Option<String>,
    #[default(true)]
    show_changes: bool,
    #[default(false)]
    backup: bool,
    #[default(false)]
    quiet: bool,
    #[default(true)]
    indent: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Delete,
    Ensure,
    Insert,
    Replace,
}

/// A file's lines. If the last has an end, an empty one follows it, as in Salt.
struct Body<'a> {
    lines: Vec<String>,
    content: &'a str,
    indent: bool,
}

impl LineEdit {
    pub(crate) fn mode(&self) -> Result<Mode> {
        match self.mode.as_deref().map(str::to_lowercase).as_deref() {
            Some("delete") => Ok(Mode::Delete),
            Some("ensure") => Ok(Mode::Ensure),
            Some("insert") => Ok(Mode::Insert),
            Some("replace") => Ok(Mode::Replace),
            Some(other) => fail(format!("Unknown mode: \"{other}\"")),
            None => fail("Mode was not defined. How to process the file?"),
        }
    }

    /// The diff, or whether there is one.
    pub(crate) fn apply(&self, path: &str, dry_run: bool) -> Result<Value> {
        let path = tree::real(expand_user(path))?;
        match path.is_file() {
            true => {}
            false if self.quiet => return Ok(false.into()),
            false => {
                let path = path.display();
                return fail(format!("File \"{path}\" does not exists or is not a file."));
            }
        }
        let document = Document::open(&path, Reading::Utf8)?;
        let new = self.new_lines(&document.text)?;
        let text = new.concat();
        if text == document.text {
            return Ok(false.into());
        }
        if !dry_run {
            let now = || system::time_zone().to_datetime(Timestamp::now());
            let backup = self.backup.then(|| now().strftime(".%Y-%m-%d-%H-%M-%S").to_string());
            document.save(&text, backup.as_deref())?;
        }
        let old: Vec<_> = python::lines_with_ends(&document.text).collect();
        Ok(shown(document.diff(&old, &new).concat(), self.show_changes))
    }

    fn new_lines(&self, text: &str) -> Result<Vec<String>> {
        let mode = self.mode()?;
        if mode != Mode::Delete && self.content.is_none() {
            return fail("Content can only be empty if mode is \"delete\"");
        }
        let mut body = Body::new(text, self.content.as_deref().unwrap_or_default(), self.indent);
        let has_neighbour = self.before.is_some() || self.after.is_some();
        let pattern = self.r#match.as_deref().filter(|pattern| !pattern.is_empty());
        let pattern = pattern.or(self.content.as_deref().filter(|_| !has_neighbour));
        let after = body.find(self.after.as_deref())?;
        let before = body.find(self.before.as_deref())?;
        match (mode, body.find(pattern)?.first(), self.location.as_deref()) {
            (Mode::Delete, Some(at), _) => body.delete(*at),
            (Mode::Replace, Some(at), _) => body.lines[*at] = body.indented_like(*at),
            (Mode::Delete | Mode::Replace, None, _) => {}
            (Mode::Ensure, ..) => body.ensure(only(&after, "after")?, only(&before, "before")?)?,
            (Mode::Insert, _, Some("start")) => body.insert_first(),
            (Mode::Insert, _, Some("end")) => body.insert_last(),
            (Mode::Insert, _, None) if !has_neighbour => {
                return fail(
                    "On insert either \"location\" or \"before/after\" conditions are required.",
                );
            }
            (Mode::Insert, _, None | Some("")) => {
                body.insert(only(&before, "before")?, only(&after, "after")?)?;
            }
            (Mode::Insert, _, Some(other)) => {
                return fail(format!("'location' must be \"start\" or \"end\", not \"{other}\""));
            }
        }
        Ok(body.finish())
    }
}

impl<'a> Body<'a> {
    fn new(text: &str, content: &'a str, indent: bool) -> Self {
        let mut lines: Vec<_> = split_lines(text).into_iter().map(String::from).collect();
        lines.extend(line_end(text).map(|_| String::new()));
        Self { lines, content, indent }
    }

    /// The lines that match a pattern, or that contain it as it stands.
    fn find(&self, pattern: Option<&str>) -> Result<Vec<usize>> {
        let pattern = pattern.filter(|pattern| !pattern.is_empty() && !self.lines.is_empty());
        let Some(pattern) = pattern else { return Ok(Vec::new()) };
        let regex = Reading::Utf8.regex(pattern, Flags::DOTALL)?;
        let mut found = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            if line.contains(pattern) || regex.search(line)? {
                found.push(index);
            }
        }
        Ok(found)
    }

    fn indented_like(&self, model: usize) -> String {
        match self.lines.get(model).filter(|_| self.indent) {
            Some(model) => {
                let margin = model.len() - model.trim_start_matches([' ', '\t']).len();
                format!("{}{}", &model[..margin], strip_start(self.content, None))
            }
            None => self.content.to_owned(),
        }
    }

    /// Whether a line is the content, as it was given or as it would be indented.
    fn holds(&self, at: usize, model: usize) -> bool {
        let bare = |line: &str| line.trim_end_matches(['\r', '\n']).to_owned();
        let forms = [bare(self.content), bare(&self.indented_like(model))];
        self.lines.get(at).is_some_and(|line| forms.contains(&bare(line)))
    }

    fn add(&mut self, at: usize, model: usize) {
        self.lines.insert(at, self.indented_like(model));
    }

    /// Before the first line, Salt looks at the last.
    fn above(&self, at: usize) -> usize {
        at.checked_sub(1).unwrap_or(self.lines.len() - 1)
    }

    fn delete(&mut self, at: usize) {
        let unwanted = self.lines[at].clone();
        self.lines.retain(|line| *line != unwanted);
    }

    fn insert_first(&mut self) {
        let line = match self.lines.first() {
            Some(first) => ended_like(self.content, first),
            None => format!("{}\n", self.content),
        };
        self.lines.insert(0, line);
    }

    fn insert_last(&mut self) {
        self.add(self.lines.len(), self.lines.len().saturating_sub(1));
    }

    fn insert(&mut self, before: Option<usize>, after: Option<usize>) -> Result<()> {
        match (before, after) {
            (Some(before), Some(_)) => self.add(before, before),
            (Some(before), None) if !self.holds(self.above(before), before) => {
                self.add(before, before);
            }
            (None, Some(after)) if !self.holds(after + 1, after) => self.add(after + 1, after),
            (None, None) => return fail("Neither before or after was found in file"),
            _ => {}
        }
        Ok(())
    }

    fn ensure(&mut self, after: Option<usize>, before: Option<usize>) -> Result<()> {
        let is_content = |line: &String| strip_start(line, None) == self.content;
        match (after, before) {
            (Some(_), Some(_)) if self.lines.iter().any(is_content) => {}
            (Some(after), Some(before)) if before == after + 1 => self.add(before, after),
            (Some(after), Some(before)) if before == after + 2 => {
                self.lines[after + 1] = self.indented_like(after);
            }
            (Some(_), Some(_)) => {
                return fail(
                    "Found more than one line between boundaries \"before\" and \"after\".",
                );
            }
            (None, Some(before)) if before == 0 || !self.holds(before - 1, before - 1) => {
                self.add(before, self.above(before));
            }
            (Some(after), None) if !self.holds(after + 1, after) => self.add(after + 1, after),
            (None, None) => {
                return fail(
                    "Wrong conditions? Unable to ensure line without knowing where to put it \
                     before and/or after.",
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives each line but the last the end that its neighbour has, if it has none.
    fn finish(self) -> Vec<String> {
        let mut lines = self.lines;
        for at in 0..lines.len().saturating_sub(1) {
            if line_end(&lines[at]).is_none() {
                lines[at] = ended_like(&lines[at], &lines[at.max(2) - 1]);
            }
        }
        lines.pop_if(|last| last.is_empty());
        lines
    }
}

fn line_end(line: &str) -> Option<&'static str> {
    ["\r\n", "\n", "\r"].into_iter().find(|end| line.ends_with(end))
}

fn ended_like(line: &str, model: &str) -> String {
    format!("{}{}", line.trim_end_matches(python::is_space), line_end(model).unwrap_or("\n"))
}

/// The line that `before` or `after` found, if any.
fn only(found: &[usize], argument: &str) -> Result<Option<usize>> {
    match found {
        [_, _, ..] => {
            fail(format!("Found more than expected occurrences in \"{argument}\" expression"))
        }
        _ => Ok(found.first().copied()),
    }
}
