//! Options and sections in INI files.

use saltire_value::{Map, Value, python};

use super::{Report, State};
use crate::execution::ini::{Dialect, Ini, Scope, change, scope};
use crate::function::{FromArgument, Function};
use crate::{Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![options_present, options_absent, sections_present, sections_absent]
}

/// Sets the options in `sections`, a dict of dicts, in the INI file `name`, which is made if need be.
///
/// An entry that is not a dict is an option above the first section. `strict` removes every other
/// option and section. `no_spaces` writes `a=1`.
#[function]
fn options_present(
    state: &State,
    name: String,
    sections: Option<Map>,
    #[default("=")] separator: String,
    #[default(false)] strict: bool,
    encoding: Option<String>,
    #[default(false)] no_spaces: bool,
) -> Result<Report> {
    let mut ini = Ini::open(&name, separator, encoding.as_deref())?;
    ini.no_spaces = no_spaces;
    let sections = with_text_keys(sections.unwrap_or_default());
    let strict = strict && !sections.is_empty();
    let mut log = Log::default();
    for (key, value) in sections.iter().filter(|(_, value)| value.as_map().is_none()) {
        let key = python::str(key);
        let change = ini.set(None, &key, value)?;
        log.say(format!("{} key {key}", verdict(change.is_some())));
        log.record(&key, change);
    }
    if strict {
        let declared = |name: &Value| sections.get(name).map(|it| it.as_map().is_some());
        for key in ini.options(None).keys().filter(|key| declared(key) != Some(false)) {
            let key = python::str(key);
            log.say(format!("Removed key {key}"));
            log.record(&key, Some(change(ini.remove(None, &key), ())));
        }
        for section in ini.sections().keys().filter(|name| declared(name) != Some(true)) {
            let section = python::str(section);
            log.say(format!("Removed section {section}"));
            log.record(&section, Some(change(ini.remove_section(&section), ())));
        }
    }
    for (section, options) in sections {
        if let Value::Map(options) = options {
            fill(&mut ini, &python::str(&section), &with_text_keys(options), strict, &mut log)?;
        }
    }
    log.conclude(state, "", || ini.save_or_create())
}

fn fill(ini: &mut Ini, section: &str, options: &Map, strict: bool, log: &mut Log) -> Result<()> {
    let (place, before) = (place(Some(section)), ini.options(Some(section)));
    let mut changes = Map::new();
    for key in before.keys().filter(|key| strict && !options.contains_key(*key)) {
        let key = python::str(key);
        log.say(format!("Deleted key {key}{place}"));
        changes.insert(&key, change(ini.remove(Some(section), &key), ()));
    }
    let updates = ini.update_section(section, options)?;
    if options.is_empty() && updates.is_some() {
        log.say(format!("Created new section {section}"));
    }
    let after = ini.options(Some(section));
    for key in options.keys() {
        let verdict = verdict(before.get(key) != after.get(key));
        log.say(format!("{verdict} key {}{place}", python::str(key)));
    }
    changes.extend(updates.unwrap_or_default());
    log.record(section, Some(changes).filter(|changes| !changes.is_empty()));
    Ok(())
}

/// Removes options from the INI file `name`. `sections` has a list of them for each section.
///
/// An entry with neither a list nor a dict is itself an option above the first section.
#[function]
fn options_absent(
    state: &State,
    name: String,
    sections: Option<Map>,
    dialect: Dialect,
) -> Result<Report> {
    let mut ini = dialect.open(&name)?;
    let mut log = Log::default();
    for (section, listed) in sections.unwrap_or_default() {
        let heading = (!section.is_null()).then(|| python::str(&section));
        let (scope, keys) = match &listed {
            Value::List(keys) => (scope(heading.as_deref()), keys.iter().collect()),
            Value::Map(keys) => (scope(heading.as_deref()), keys.keys().collect()),
            _ => (None, vec![&section]),
        };
        let mut removed = Map::new();
        for key in keys.into_iter().map(python::str) {
            let place = place(scope);
            match ini.remove(scope, &key) {
                Some(value) => {
                    log.say(format!("Deleted key {key}{place}"));
                    removed.insert(key, value);
                }
                None => log.say(format!("Key {key}{place} does not exist")),
            }
        }
        if let Some(last) = removed.values().last().cloned() {
            // Salt names the keys only if it was given a list.
            log.changes
                .insert(section, if listed.as_list().is_some() { removed.into() } else { last });
        }
    }
    let is_asked = !log.comment.is_empty();
    log.conclude(state, NOTHING_ASKED, || if is_asked { ini.save() } else { Ok(()) })
}

/// Adds those of `sections`, a list of names, that the INI file `name` lacks.
#[function]
fn sections_present(
    state: &State,
    name: String,
    sections: Option<Names>,
    dialect: Dialect,
) -> Result<Report> {
    let mut ini = dialect.open(&name)?;
    let mut log = Log::default();
    for section in sections.unwrap_or_default().0 {
        let change = ini.update_section(&section, &Map::new())?;
        let verdict = if change.is_some() { "Created new section" } else { "Section unchanged" };
        log.say(format!("{verdict} {section}"));
        log.record(&section, change);
    }
    log.conclude(state, NOTHING_ASKED, || ini.save_or_create())
}

/// Removes `sections`, a list of names, from the INI file `name`, with all their options.
#[function]
fn sections_absent(
    state: &State,
    name: String,
    sections: Option<Names>,
    dialect: Dialect,
) -> Result<Report> {
    let mut ini = dialect.open(&name)?;
    let mut log = Log::default();
    for section in sections.unwrap_or_default().0 {
        let before = ini.remove_section(&section);
        log.say(match before {
            Some(_) => format!("Deleted section {section}"),
            None => format!("Section {section} does not exist"),
        });
        log.record(&section, before);
    }
    let is_changed = !log.changes.is_empty();
    log.conclude(state, NOTHING_ASKED, || if is_changed { ini.save() } else { Ok(()) })
}

const NOTHING_ASKED: &str = "No changes detected.";

/// A list of names, the keys of a dict, or one name.
#[derive(Default)]
struct Names(Vec<String>);

impl FromArgument for Names {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        let names = match value {
            Value::List(names) => names,
            Value::Map(named) => named.keys().cloned().collect(),
            none if !none.is_truthy() => Vec::new(),
            one => vec![one],
        };
        let names = names.into_iter().map(String::from_argument).collect::<Result<_, _>>();
        names.map(Self).map_err(|_| "a list of names")
    }
}

/// Salt gives a sentence for each key in a dry run, and the changes in a real one.
#[derive(Default)]
struct Log {
    comment: String,
    changes: Map,
}

impl Log {
    fn say(&mut self, sentence: String) {
        self.comment += &(sentence + ".\n");
    }

    fn record(&mut self, name: &str, change: Option<Map>) {
        self.changes.extend(change.map(|change| (name.into(), change.into())));
    }

    /// `idle` is the comment of a dry run that was asked for nothing.
    fn conclude(self, state: &State, idle: &str, save: impl Fn() -> Result<()>) -> Result<Report> {
        let Self { comment, changes } = self;
        if state.test {
            let comment = if comment.is_empty() { idle } else { &comment };
            return Ok(Report::new(changes.is_empty().then_some(true), comment));
        }
        save()?;
        let comment =
            if changes.is_empty() { "No anomaly detected" } else { "Changes take effect" };
        Ok(Report::success(comment).with_changes(changes))
    }
}

fn verdict(is_changed: bool) -> &'static str {
    if is_changed { "Changed" } else { "Unchanged" }
}

fn place(scope: Scope) -> String {
    scope.map(|section| format!(" in section {section}")).unwrap_or_default()
}

fn with_text_keys(map: Map) -> Map {
    map.into_iter().map(|(key, value)| (python::str(&key), value)).collect()
}
