//! A crontab's text, in the layout that Salt gives it.

use std::fmt;

use saltire_value::{Map, Value, map};

use super::schedule::{FIELDS, Schedule};

const MARKER: &str = "# Lines below here are managed by Salt, do not edit";
const IDENTIFIER: &str = "SALT_CRON_IDENTIFIER";
const DISABLED: &str = "#DISABLED#";

/// What old releases of Salt wrote for a job without an identifier.
const NO_IDENTIFIER: &str = "NO ID SET";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Job {
    pub(crate) schedule: Schedule,
    pub(crate) cmd: String,
    pub(crate) identifier: Option<String>,
    pub(crate) comment: Option<String>,
    pub(crate) commented: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Table {
    /// What is above the marker, and belongs to the user.
    own: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    pub(super) jobs: Vec<Job>,
    /// Lines below the marker that belong to no job.
    strays: Vec<String>,
}

impl Job {
    /// A job is known by its identifier, or by its command if it has none.
    pub(super) fn is_known_as(&self, cmd: &str, identifier: Option<&str>) -> bool {
        match self.identifier.as_deref().filter(|own| *own != NO_IDENTIFIER) {
            Some(own) => Some(own) == identifier,
            None => self.cmd == cmd,
        }
    }

    /// This job as it would be read back, which is how two are compared.
    pub(super) fn as_stored(&self) -> Option<Self> {
        Table::parse(&format!("{MARKER}\n{self}")).jobs.pop()
    }

    fn parse(line: &str, notes: &[&str]) -> Option<Self> {
        let enabled = line.strip_prefix(DISABLED);
        let line = enabled.unwrap_or(line).trim_start();
        let (schedule, cmd) = Schedule::split_off(line)?;
        let (mut identifier, mut comments) = (None, Vec::new());
        for note in notes.iter().map(|note| note.trim_start_matches(['#', ' '])) {
            let (comment, label) = note.split_once(IDENTIFIER).unzip();
            comments.push(comment.map_or(note, str::trim_end));
            identifier =
                label.and_then(|it| it.get(1..)).filter(|it| !it.is_empty()).or(identifier);
        }
        Some(Self {
            schedule,
            cmd: cmd.to_owned(),
            identifier: identifier.map(str::to_owned),
            comment: (!comments.is_empty()).then(|| comments.join("\n")),
            commented: enabled.is_some(),
        })
    }

    pub(super) fn describe(&self) -> Map {
        let (mut all, names): (Map, _) = match &self.schedule {
            Schedule::Times(times) => (
                FIELDS.iter().map(|field| field.name).zip(times).collect(),
                map! { "identifier" => self.identifier.clone(), "cmd" => &self.cmd },
            ),
            Schedule::Special(spec) => (
                map! { "spec" => spec },
                map! { "cmd" => &self.cmd, "identifier" => self.identifier.clone() },
            ),
        };
        all.extend(names);
        all.extend(map! { "comment" => self.comment.clone(), "commented" => self.commented });
        all
    }
}

impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.comment.is_some() || self.identifier.is_some() {
            let comment = self.comment.as_deref().unwrap_or_default();
            let comment = if self.schedule.is_special() { comment.trim_end() } else { comment };
            write!(out, "#")?;
            if !comment.is_empty() {
                write!(out, " {}", comment.replace('\n', "\n# "))?;
            }
            if let Some(identifier) = &self.identifier {
                write!(out, " {IDENTIFIER}:{identifier}")?;
            }
            writeln!(out)?;
        }
        let mark = if self.commented { DISABLED } else { "" };
        writeln!(out, "{mark}{} {}", self.schedule, self.cmd)
    }
}

impl Table {
    pub(super) fn parse(text: &str) -> Self {
        let mut lines = text.lines();
        let own = lines.by_ref().take_while(|line| *line != MARKER).map(str::to_owned).collect();
        let mut table = Self { own, ..Self::default() };
        let mut notes = Vec::new();
        for line in lines.filter(|line| *line != MARKER && !line.trim().is_empty()) {
            if let Some(setting) = setting(line) {
                table.env.push(setting);
            } else if let Some(job) = Job::parse(line, &notes) {
                table.jobs.push(job);
                notes.clear();
            } else if line.starts_with('#') {
                notes.push(line);
            } else {
                table.strays.push(line.to_owned());
            }
        }
        table.strays.extend(notes.into_iter().map(str::to_owned));
        table
    }

    fn jobs_of_kind(&self, is_special: bool) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(move |job| job.schedule.is_special() == is_special)
    }

    pub(super) fn describe(&self) -> Map {
        let jobs = |is_special| self.jobs_of_kind(is_special).map(Job::describe).collect::<Value>();
        let env = self.env.iter().map(|(name, value)| map! { "name" => name, "value" => value });
        map! {
            "pre" => self.own.clone(),
            "crons" => jobs(false),
            "special" => jobs(true),
            "env" => env.collect::<Value>(),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.own.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "{MARKER}")?;
        self.env.iter().try_for_each(|(name, value)| writeln!(out, "{name}={value}"))?;
        let mut jobs = self.jobs_of_kind(false).chain(self.jobs_of_kind(true));
        jobs.try_for_each(|job| write!(out, "{job}"))?;
        self.strays.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}

/// The name and the value of a line that sets a variable.
pub(super) fn setting(line: &str) -> Option<(String, String)> {
    let (name, value) = line.split_once('=')?;
    let name = name.trim();
    let is_name =
        !name.is_empty() && !name.starts_with(['#', '@']) && !name.contains(char::is_whitespace);
    is_name.then(|| (name.to_owned(), value.to_owned()))
}
