//! The results of a state run: each state in turn, and a summary.
//!
//! They come from a minion, so nothing about their shape is taken on trust. Every step gives `None`
//! for data that it cannot show, which is then shown nested.

mod compress;
mod entry;
mod layout;
mod settings;
mod summary;
#[cfg(test)]
mod tests;

use saltire_value::{Map, Value, python};

use self::entry::{Changes, Entry};
pub use self::layout::{BadLayout, Layout};
use self::settings::Detail;
pub use self::settings::{StateDisplay, Tabular};
use self::summary::Summary;
use crate::{Color, Style, nested};

/// How far in the text beside a label starts.
const MARGIN: usize = 14;

/// The names of states whose changes are the results of another run.
const RUNS: [&str; 3] = ["state.orch", "state.orchestrate", "state.sls"];

/// Each level indents all that is in it, so without a limit a small result could fill the memory.
const MAX_LEVEL: usize = 8;

const UNORDERED: &str = "The State execution failed to record the order in which all states were \
    executed. The state return missing data is:";

pub(crate) fn render(data: &Value, style: &Style) -> Option<String> {
    Run { style, level: 1 }.hosts(orchestrated(data).unwrap_or(data))
}

/// The results in what an orchestration returns, or in the job that stores that.
fn orchestrated(data: &Value) -> Option<&Value> {
    let only = data.as_map().filter(|hosts| hosts.len() == 1).and_then(|it| it.values().next());
    let stored = only.filter(|job| job.get("jid").is_some()).and_then(|job| job.get("return"));
    let returned = stored.unwrap_or(data);
    returned.get("data").filter(|_| returned.get("outputter") == Some(&"highstate".into()))
}

#[derive(Clone, Copy)]
struct Run<'a> {
    style: &'a Style,
    /// 1, and one more for each run that this one is inside.
    level: usize,
}

/// What there is to say of one host, below its name.
struct Section {
    lines: Vec<String>,
    color: Color,
    has_changes: bool,
}

impl Run<'_> {
    fn hosts(self, data: &Value) -> Option<String> {
        let hosts = data.as_map()?;
        let compressed = self.style.states.compress_ids.then(|| compress::by_id(hosts));
        let hosts = compressed.as_ref().unwrap_or(hosts).iter();
        let shown = hosts.map(|(host, results)| Some(self.host(host, results)?.0));
        Some(shown.collect::<Option<Vec<_>>>()?.join("\n"))
    }

    /// The text, and whether anything changed.
    fn host(self, host: &Value, results: &Value) -> Option<(String, bool)> {
        let style = self.style;
        let host = python::str(host);
        let Section { mut lines, color, has_changes } = match results {
            Value::Map(states) => self.states(&host, states)?,
            Value::List(errors) => self.errors(errors),
            Value::Str(_) | Value::Int(_) | Value::Bool(_) => self.message(&python::str(results)),
            Value::Null => Section { lines: Vec::new(), color: Color::Green, has_changes: false },
            _ => return None,
        };
        lines.insert(0, style.paint(color, format_args!("{}:", style.strip_line(&host))));
        Some((lines.join("\n"), has_changes))
    }

    fn message(self, text: &str) -> Section {
        let line =
            |line| self.style.paint(Color::Green, format!("    {}", self.style.clean_line(line)));
        let lines = python::split_lines(text).map(line).collect();
        Section { lines, color: Color::Cyan, has_changes: true }
    }

    fn errors(self, errors: &[Value]) -> Section {
        let (style, color) = (self.style, Color::LightRed);
        let mut lines = vec![format!("    {}", style.paint(color, "Data failed to compile:"))];
        lines.extend(errors.iter().map(|error| {
            let error: Vec<_> =
                python::str(error).split('\n').map(|it| style.strip_line(it)).collect();
            style.paint(color, format_args!("----------\n    {}", error.join("\n")))
        }));
        Section { lines, color, has_changes: false }
    }

    fn states(self, host: &str, states: &Map) -> Option<Section> {
        let (style, settings) = (self.style, &self.style.states);
        let (mut lines, mut color) = (self.complaints(states), Color::Green);
        let mut summary = Summary::default();
        for entry in Entry::in_order(states)? {
            let changes = self.changes(&entry)?;
            summary.count(&entry, changes.is_change, settings.compress_ids);
            let detail = settings.detail(&entry, changes.is_change);
            color = entry.alarm().unwrap_or(color);
            match detail {
                Detail::Hidden => {}
                Detail::Terse => lines.push(entry.terse(&changes, style)?),
                Detail::Full => {
                    summary.warnings += u64::from(entry.get("warnings").is_some());
                    lines.extend(entry.full(&changes, style)?);
                }
            }
        }
        lines.extend(summary.lines(&style.clean_line(host), style));
        Some(Section { lines, color, has_changes: summary.changed > 0 })
    }

    /// Of results that do not say when they ran.
    fn complaints(self, states: &Map) -> Vec<String> {
        let is_unordered = |(tag, result): &(&Value, &Value)| {
            let lacks_order =
                |result: &Map| !result.is_empty() && !result.contains_key("__run_num__");
            tag.as_str() != Some("changes") && result.as_map().is_some_and(lacks_order)
        };
        let complaint = |(_, result)| {
            [UNORDERED.to_owned(), self.style.clean_text(&python::pformat(result, 1))]
        };
        states.iter().rev().filter(is_unordered).flat_map(complaint).collect()
    }

    fn changes(self, entry: &Entry) -> Option<Changes> {
        let changes = entry.get("changes")?;
        let name = entry.get("name").and_then(Value::as_str);
        let inner_hosts = changes.get("ret").filter(|hosts| !hosts.is_null());
        let text = if name.is_some_and(|name| RUNS.contains(&name)) {
            self.inner_run(changes)?
        } else if !changes.is_truthy() {
            return Some(Changes::default());
        } else if changes.as_map().is_none() {
            format!("Invalid Changes data: {}", self.style.clean_text(&python::str(changes)))
        } else if let Some(hosts) = inner_hosts
            && changes.get("out").and_then(Value::as_str) == Some("highstate")
        {
            return self.inner_hosts(hosts.as_map()?);
        } else {
            let tree = nested::render_indented(changes, MARGIN, self.style);
            format!("\n{}", tree.trim_end_matches(python::is_space))
        };
        Some(Changes { text, is_change: true })
    }

    fn inside(self) -> Option<Self> {
        (self.level < MAX_LEVEL).then_some(Self { level: self.level + 1, ..self })
    }

    fn inner_run(self, changes: &Value) -> Option<String> {
        let unwrapped =
            ["return", "data"].iter().fold(changes, |data, key| data.get(key).unwrap_or(data));
        let margin = " ".repeat(MARGIN * self.level);
        let text = self.inside()?.hosts(unwrapped)?;
        Some(format!("{margin}\n{margin}{}", text.replace('\n', &format!("\n{margin}"))))
    }

    fn inner_hosts(self, hosts: &Map) -> Option<Changes> {
        let mut changes = Changes::default();
        for (host, results) in hosts {
            let (text, has_changes) = self.inside()?.host(host, results)?;
            changes
                .text
                .extend(python::split_lines(&text).map(|line| format!("\n{:MARGIN$}{line}", "")));
            changes.is_change |= has_changes;
        }
        Some(changes)
    }
}
