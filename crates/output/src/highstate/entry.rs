//! One state's result.

use saltire_value::{Map, Value, python};

use super::layout::Fields;
use super::{MARGIN, Tabular};
use crate::{Color, Style};

pub(super) const SEPARATOR: &str = "_|-";

const WARNING_WIDTH: usize = 80 - MARGIN;
const TAB_STOP: usize = 8;

pub(super) struct Entry<'a> {
    module: &'a str,
    pub(super) id: &'a str,
    pub(super) name: &'a str,
    function: &'a str,
    pub(super) result: &'a Value,
    details: &'a Map,
}

/// A state's changes, ready to follow their label.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) text: String,
    pub(super) is_change: bool,
}

impl<'a> Entry<'a> {
    /// Those of `states` that have a result, as they ran.
    pub(super) fn in_order(states: &'a Map) -> Option<Vec<Self>> {
        let results = states.iter().filter(|(_, details)| details.get("result").is_some());
        let mut entries: Vec<_> =
            results.map(|(tag, details)| Self::new(tag, details)).collect::<Option<_>>()?;
        let turn =
            |entry: &Self| entry.get("__run_num__").and_then(Value::as_number).unwrap_or(0.0);
        entries.sort_by(|one, other| turn(one).total_cmp(&turn(other)));
        Some(entries)
    }

    fn new(tag: &'a Value, details: &'a Value) -> Option<Self> {
        let (module, rest) = tag.as_str()?.split_once(SEPARATOR)?;
        let (id, rest) = rest.split_once(SEPARATOR)?;
        let (name, function) = rest.rsplit_once(SEPARATOR)?;
        let (result, details) = (details.get("result")?, details.as_map()?);
        Some(Self { module, id, name, function, result, details })
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a Value> {
        self.details.get(key)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.result.as_bool() == Some(false)
    }

    /// The colour that it gives its host, if any.
    pub(super) fn alarm(&self) -> Option<Color> {
        match self.result {
            Value::Bool(false) => Some(Color::Red),
            Value::Null => Some(Color::LightYellow),
            _ => None,
        }
    }

    fn color(&self, changes: &Changes) -> Color {
        self.alarm().unwrap_or(if changes.is_change { Color::Cyan } else { Color::Green })
    }

    fn shown_name(&self, style: &Style) -> &str {
        if style.states.names_by_id() { self.id } else { self.name }
    }

    /// When it started and how many milliseconds it took, if those are to be shown.
    fn timing(&self, style: &Style) -> Option<(String, String)> {
        let start = self.get("start_time").filter(|_| style.states.profile)?;
        Some((python::str(start), self.get("duration").map(python::str).unwrap_or_default()))
    }

    fn warnings(&self) -> Option<String> {
        let warnings = self.get("warnings")?;
        let each = warnings.one_or_many();
        Some(each.iter().map(python::str).collect::<Vec<_>>().join("\n"))
    }

    fn comment(&self) -> Option<String> {
        let comment = python::str(self.get("comment")?);
        let mut comment =
            comment.trim_matches(python::is_space).replace('\n', &format!("\n{:MARGIN$}", ""));
        match self.get("data") {
            None => {}
            Some(Value::Map(data)) => {
                comment.extend(data.iter().map(|(key, value)| {
                    format!("\n\t\t{}: {}", python::str(key), python::str(value))
                }))
            }
            Some(data) => {
                let items = data.one_or_many();
                comment.extend(items.iter().map(|item| format!(" {}", python::str(item))));
            }
        }
        Some(comment)
    }

    pub(super) fn full(&self, changes: &Changes, style: &Style) -> Option<Vec<String>> {
        let (color, name) = (self.color(changes), self.shown_name(style));
        let mut rows = vec![
            ("ID", self.id.to_owned()),
            ("Function", format!("{}.{}", self.module, self.function)),
        ];
        rows.extend((name != self.id).then(|| ("Name", name.to_owned())));
        rows.extend([("Result", python::str(self.result)), ("Comment", self.comment()?)]);
        if let Some((start, duration)) = self.timing(style) {
            let unit = if duration.is_empty() { "" } else { " ms" };
            rows.extend([("Started", start), ("Duration", duration + unit)]);
        }
        let row = |color, label: &str, text: &str| {
            format!(
                "    {}",
                style.paint(color, format_args!("{label:>8}: {}", style.clean_text(text)))
            )
        };
        let mut lines = vec![style.paint(color, "----------")];
        lines.extend(rows.iter().map(|(label, text)| row(color, label, text)));
        lines.push(style.paint(color, format_args!("     Changes:   {}", changes.text)));
        if let Some(warnings) = self.warnings() {
            let text = style.clean_text(&filled(&warnings));
            lines.push(format!(
                "   {}",
                style.paint(Color::LightRed, format_args!(" Warnings: {text}"))
            ));
        }
        Some(lines)
    }

    pub(super) fn terse(&self, changes: &Changes, style: &Style) -> Option<String> {
        let Self { module, function, details, .. } = *self;
        let (color, name) = (self.color(changes), self.shown_name(style));
        let verdict = match self.result {
            Value::Bool(false) => "Failed",
            Value::Null => "Differs",
            _ if self.get("changes")?.is_truthy() => "Changed",
            _ => "Clean",
        };
        let paint = |color, text: String| style.paint(color, style.clean_text(&text));
        let warnings =
            self.warnings().map(|text| paint(Color::LightRed, format!("Warnings:\n{text}")));
        let timing = self.timing(style);
        Some(match &style.states.tabular {
            Tabular::No => {
                let timing = timing
                    .map(|(start, took)| format!(" - Started: {start} - Duration: {took} ms"));
                let (warnings, timing) = (warnings.unwrap_or_default(), timing.unwrap_or_default());
                let line = format!(
                    " Name: {name} - Function: {module}.{function} - Result: {verdict}{timing}"
                );
                format!("{warnings} {}", paint(color, line))
            }
            Tabular::Yes => {
                let timing = timing.map(|(start, took)| format!("{start} [{took:>7} ms] "));
                let timing = timing.unwrap_or_default();
                let line =
                    format!("{timing}{module:>10}.{function:<10} {verdict:7}   Name: {name}");
                warnings.map(|text| text + "\n").unwrap_or_default() + &paint(color, line)
            }
            Tabular::Custom(layout) => layout
                .fill(&Fields { color, words: [name, module, function, verdict], details }, style),
        })
    }
}

/// One paragraph that fits beside its label.
fn filled(text: &str) -> String {
    let (mut flat, mut column) = (String::new(), 0);
    for character in text.chars() {
        let width = if character == '\t' { TAB_STOP - column % TAB_STOP } else { 1 };
        let is_blank = matches!(character, '\t'..='\r');
        flat.extend(std::iter::repeat_n(if is_blank { ' ' } else { character }, width));
        column = if matches!(character, '\n' | '\r') { 0 } else { column + width };
    }
    let lines = saltire_jinja::wrap(&flat, WARNING_WIDTH);
    lines.join(&format!("\n{:MARGIN$}", "")).trim_start().to_owned()
}
