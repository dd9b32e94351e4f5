use std::time::Duration;

use jiff::civil::Time;
use saltire_value::{Map, Value, map, python};

use crate::Chunk;

#[derive(Clone, Default)]
pub(super) struct StateResult {
    pub(super) name: Value,
    /// `None` if a dry run found something to do.
    pub(super) outcome: Option<bool>,
    pub(super) comment: String,
    pub(super) changes: Map,
    /// All else that goes into the result.
    pub(super) extra: Map,
    /// False if its requisites held it back.
    pub(super) has_run: bool,
    pub(super) is_timed: bool,
    pub(super) start_time: Time,
    pub(super) duration: Duration,
    pub(super) run_num: usize,
    /// How many times it was tried, `mod_watch` included.
    pub(super) calls: usize,
}

impl StateResult {
    pub(super) fn new(chunk: &Chunk, outcome: Option<bool>, comment: impl Into<String>) -> Self {
        Self {
            name: chunk.get("name").cloned().unwrap_or_default(),
            outcome,
            comment: comment.into(),
            extra: map! { "__sls__" => chunk.get("__sls__").cloned(), "__id__" => chunk.get("__id__").cloned() },
            has_run: true,
            is_timed: true,
            start_time: now(),
            calls: 1,
            ..Self::default()
        }
    }

    pub(super) fn failure(chunk: &Chunk, comment: impl Into<String>) -> Self {
        Self::new(chunk, Some(false), comment)
    }

    pub(super) fn not_run(chunk: &Chunk, succeeded: bool, comment: impl Into<String>) -> Self {
        Self { has_run: false, ..Self::new(chunk, Some(succeeded), comment) }
    }

    /// Reads what a state function returned.
    pub(super) fn reported(chunk: &Chunk, mut report: Map) -> Self {
        let outcome = report.remove("result").filter(|it| !it.is_null()).map(|it| it.is_truthy());
        let comment = match report.remove("comment") {
            Some(Value::List(lines)) => {
                lines.iter().map(python::str).collect::<Vec<_>>().join("\n")
            }
            comment => comment.as_ref().map(python::str).unwrap_or_default(),
        };
        let mut result = Self::new(chunk, outcome, comment);
        result.changes = report.remove("changes").and_then(Value::into_map).unwrap_or_default();
        result.name = report.remove("name").unwrap_or(result.name);
        result.extra.extend(report);
        result
    }

    /// The results, by tag, of the states that this one ran itself and lists in `sub_state_run`.
    pub(super) fn take_parts(&mut self, chunk: &Chunk) -> Vec<(String, Self)> {
        let Some(Value::List(parts)) = self.extra.remove("sub_state_run") else { return vec![] };
        let part = |mut report: Map| {
            let low = report.remove("low").and_then(Value::into_map).unwrap_or_default();
            report.retain(|key, _| matches!(key.as_str(), Some("changes" | "result" | "comment")));
            report.insert("__state_ran__", true);
            (Chunk(low).tag(), Self::reported(chunk, report))
        };
        parts.into_iter().filter_map(Value::into_map).map(part).collect()
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.outcome == Some(false)
    }

    pub(super) fn is_flagged(&self, flag: &str) -> bool {
        self.extra.get(flag).is_some_and(Value::is_truthy)
    }

    /// For `no_log`.
    pub(super) fn masked(self) -> Self {
        let changes = self.changes.into_iter().map(|(key, value)| (key, value.masked())).collect();
        let comment = python::str(&Value::from(self.comment).masked());
        Self { name: self.name.masked(), changes, comment, ..self }
    }
}

pub(super) fn now() -> Time {
    jiff::ZonedDateTime::now().time()
}

impl From<StateResult> for Value {
    fn from(mut result: StateResult) -> Self {
        let id = result.extra.remove("__id__");
        let mut all = map! {
            "name" => result.name,
            "changes" => result.changes,
            "result" => result.outcome,
            "comment" => result.comment,
        };
        all.extend(result.extra);
        if !result.has_run {
            all.insert("__state_ran__", false);
        }
        all.insert("__run_num__", result.run_num);
        if result.is_timed {
            all.insert("start_time", result.start_time.strftime("%H:%M:%S.%6f").to_string());
            all.insert("duration", result.duration.as_micros() as f64 / 1000.0);
        }
        all.insert("__id__", id);
        all.into()
    }
}
