//! Files of `key=value` lines.

use std::path::Path;

use saltire_value::{Map, Value, map, python};

use super::named;
use crate::error::warn_unused;
use crate::files::edit::{Document, Reading, split_lines, strip_start};
use crate::function::Parameters;
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Wanted {
    key: Option<Value>,
    value: Option<Value>,
    key_values: Option<Value>,
}

#[derive(Parameters)]
struct Options {
    #[default("=")]
    separator: String,
    #[default(false)]
    append_if_not_found: bool,
    #[default(false)]
    prepend_if_not_found: bool,
    #[default(false)]
    search_only: bool,
    #[default(true)]
    show_changes: bool,
    #[default(false)]
    ignore_if_missing: bool,
    #[default(1)]
    count: i64,
    uncomment: Option<String>,
    #[default(false)]
    key_ignore_case: bool,
    #[default(false)]
    value_ignore_case: bool,
    #[default(false)]
    create_if_missing: bool,
    #[default(false)]
    prune: bool,
}

struct Setting {
    key: String,
    value: Value,
    /// How many more lines may have this key. Below zero, any number.
    allowed: i64,
}

/// The new content, and Salt's own account of how it differs.
#[derive(Default)]
struct Plan {
    lines: Vec<String>,
    diff: Vec<String>,
    changed: usize,
    pruned: Vec<String>,
}

/// Sets `key` to `value`, or each of `key_values`, in a file of lines such as `key=value`.
///
/// The first `count` lines with a key are set and the others removed; -1 sets all. A line counts too if
/// characters of `uncomment` come before its key. A key that is not there is left out, unless
/// `append_if_not_found` or `prepend_if_not_found` is set. `prune` removes every line that starts with
/// none of the keys.
#[function]
fn keyvalue(state: &State, name: String, wanted: Wanted, mut options: Options) -> Result<Report> {
    named(state, &name, |path| {
        let mut settings = wanted.settings(options.count)?;
        if options.separator.is_empty() {
            return Ok(Report::failure("'separator' cannot be empty"));
        }
        if options.search_only {
            warn_unused("search_only");
        }
        let file = Path::new(path);
        let is_new = options.create_if_missing && matches!(file.try_exists(), Ok(false));
        options.append_if_not_found |= is_new;
        let opened =
            if is_new { Ok(Document::empty(file)) } else { Document::open(file, Reading::Utf8) };
        let Ok(document) = opened else {
            let result = Some(options.ignore_if_missing);
            return Ok(Report::new(result, format!("unable to open {path}")));
        };
        let plan = options.plan(&document.text, &mut settings);
        if plan.changed == 0 && plan.pruned.is_empty() {
            return Ok(Report::success(""));
        }
        if !state.test {
            let saved = document.save(&plan.lines.concat(), None);
            saved.map_err(Error::during(format!("{path} not writable")))?;
        }
        Ok(plan.report(state, &document, options.show_changes))
    })
}

impl Wanted {
    fn settings(self, allowed: i64) -> Result<Vec<Setting>> {
        let refuse = |why| Err(Error::Invocation(format!("file.keyvalue {why}")));
        let pairs = match (self.key.zip(self.value), self.key_values) {
            (Some(pair), others) => {
                if others.is_some() {
                    warn_unused("key_values");
                }
                Map::from_iter([pair])
            }
            (None, Some(Value::Map(pairs))) if !pairs.is_empty() => pairs,
            (None, Some(other)) if other.is_truthy() => {
                return refuse("key and value not supplied and key_values is not a dictionary");
            }
            (None, _) => return refuse("key and value not supplied and key_values is empty"),
        };
        let setting = |(key, value)| Setting { key: python::str(&key), value, allowed };
        Ok(pairs.into_iter().map(setting).collect())
    }
}

impl Options {
    fn plan(&self, text: &str, settings: &mut [Setting]) -> Plan {
        let mut plan = Plan::default();
        let fold_key = |text: &str| fold(text, self.key_ignore_case);
        for line in split_lines(text) {
            let bare = strip_start(line, self.uncomment.as_deref());
            let starts_it = |setting: &Setting| fold_key(bare).starts_with(&fold_key(&setting.key));
            if self.prune && !settings.iter().any(starts_it) {
                plan.pruned.push(line.to_owned());
                continue;
            }
            let found = bare.split_once(&self.separator).and_then(|(key, value)| {
                let setting = settings.iter_mut().find(|one| fold_key(&one.key) == fold_key(key));
                Some((setting?, key, value))
            });
            match found {
                Some((setting, key, value)) => {
                    if self.is_in_order(setting, value, bare.len() < line.len()) {
                        plan.lines.push(line.to_owned());
                    } else {
                        plan.change(line, &self.line(key, &setting.value), setting);
                    }
                    setting.allowed -= i64::from(setting.allowed > 0);
                }
                None => plan.lines.push(line.to_owned()),
            }
        }
        let missing = settings.iter().filter(|setting| setting.allowed > 0);
        let missing: Vec<_> = missing.map(|one| self.line(&one.key, &one.value)).collect();
        match missing.is_empty() {
            false if self.append_if_not_found => plan.append(missing),
            false if self.prepend_if_not_found => plan.prepend(missing),
            _ => {}
        }
        plan
    }

    fn is_in_order(&self, setting: &Setting, value: &str, is_commented: bool) -> bool {
        if is_commented {
            return setting.allowed <= 0;
        }
        let fold = |text: &str| fold(text.trim_matches(python::is_space), self.value_ignore_case);
        setting.allowed != 0 && fold(value) == fold(&python::str(&setting.value))
    }

    fn line(&self, key: &str, value: &Value) -> String {
        format!("{key}{}{}\n", self.separator, python::str(value))
    }
}

fn fold(text: &str, ignore_case: bool) -> String {
    if ignore_case { text.to_lowercase() } else { text.to_owned() }
}

impl Plan {
    /// A line beyond those that are allowed only goes.
    fn change(&mut self, old: &str, new: &str, setting: &Setting) {
        self.changed += 1;
        self.diff.push(format!("- {old}"));
        if setting.allowed != 0 {
            self.diff.push(match &setting.value {
                Value::Str(_) => format!("+ {new}"),
                other => format!("+ {} (from {} type)\n", new.trim_end(), other.type_name()),
            });
            self.lines.push(new.to_owned());
        }
    }

    fn append(&mut self, lines: Vec<String>) {
        if let Some(last) = self.lines.last_mut().filter(|last| !last.ends_with(['\n', '\r'])) {
            last.push('\n');
        }
        self.changed += lines.len();
        self.diff.push("- <EOF>\n".into());
        self.diff.extend(lines.iter().map(|line| format!("+ {line}")));
        self.diff.push("+ <EOF>\n".into());
        self.lines.extend(lines);
    }

    /// As in Salt, they end up in reverse order.
    fn prepend(&mut self, lines: Vec<String>) {
        self.changed += lines.len();
        let shown = lines.iter().rev().map(|line| format!("+ {line}"));
        self.diff.splice(..0, ["  <SOF>\n".to_owned()].into_iter().chain(shown));
        self.lines.splice(..0, lines.into_iter().rev());
    }

    fn report(mut self, state: &State, document: &Document, show_changes: bool) -> Report {
        for line in &self.pruned {
            self.diff.insert(self.diff.len().min(1), format!("- {line}"));
        }
        let diff: Vec<_> = self.diff.iter().map(|line| document.show(line)).collect();
        let (path, changed, deleted) = (document.path.display(), self.changed, self.pruned.len());
        let mut report = match state.test {
            true => Report::pending(format!(
                "File {path} is set to be changed ({changed} lines modified, {deleted} deleted)"
            )),
            false => Report::success(format!("Changed {changed}, deleted {deleted} lines")),
        };
        if show_changes {
            report.changes = map! { "diff" => diff.concat() };
            if state.test {
                report.comment += &format!("\nPredicted diff:\n\r\t\t{}", diff.join("\r\t\t"));
            }
        }
        report
    }
}
