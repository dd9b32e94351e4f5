//! One item of an access list: which functions may be run, where, and with which arguments.

use saltire_protocol::local::Family;
use saltire_target::{Matcher, Target, TargetKind};
use saltire_value::args::Arguments;
use saltire_value::pattern::Regex;
use saltire_value::{Map, Value, python};

use super::{expected, pattern, starts};

pub struct Rule {
    place: Place,
    calls: Vec<Call>,
}

enum Place {
    AnyMinion,
    Minions(Matcher),
    /// What follows an `@`: `runner`, `wheel`, or the name of a module of either.
    Master(String),
}

struct Call {
    functions: Regex,
    /// The arguments must keep within one of these.
    limits: Vec<Limit>,
}

/// The arguments that must be given. One that has no pattern may be anything.
#[derive(Default)]
struct Limit {
    positional: Vec<Option<Regex>>,
    keywords: Vec<(Value, Option<Regex>)>,
}

impl Rule {
    pub(super) fn read(item: &Value, nodegroups: &Map) -> Result<Self, String> {
        let on_master =
            |name: &Value| Some(Place::Master(name.as_str()?.strip_prefix('@')?.into()));
        let Some((place, calls)) = sole_entry(item)? else {
            return Ok(match on_master(item) {
                Some(place) => Self { place, calls: vec![Call::read(&".*".into())?] },
                None => Self { place: Place::AnyMinion, calls: vec![Call::read(item)?] },
            });
        };
        let place = match on_master(place) {
            Some(place) => place,
            None if place.as_str() == Some("*") => Place::AnyMinion,
            None => Matcher::new(&Target::new(TargetKind::Compound, place.clone()), nodegroups)
                .map(Place::Minions)
                .map_err(|error| error.to_string())?,
        };
        Ok(Self { place, calls: each(calls, Call::read)? })
    }

    /// The same, for a list that grants only jobs. `instead` is the option that grants runners.
    pub(super) fn for_jobs(item: &Value, nodegroups: &Map, instead: &str) -> Result<Self, String> {
        match Self::read(item, nodegroups)? {
            Self { place: Place::Master(name), .. } => {
                Err(format!("'@{name}' is not a target; runners go under `{instead}`"))
            }
            rule => Ok(rule),
        }
    }

    pub fn is_for_jobs(&self) -> bool {
        !matches!(self.place, Place::Master(_))
    }

    /// The minions that a job must keep to. Without them, it may reach any.
    pub fn bounds(&self) -> Option<&Matcher> {
        if let Place::Minions(bounds) = &self.place { Some(bounds) } else { None }
    }

    pub fn allows_job(&self, function: &str, arguments: &Arguments) -> bool {
        self.is_for_jobs() && self.allows(function, arguments)
    }

    pub fn allows_on_master(&self, family: Family, function: &str, arguments: &Arguments) -> bool {
        let (Place::Master(name), Some((module, within))) = (&self.place, function.split_once('.'))
        else {
            return false;
        };
        match (name.as_str(), family) {
            ("runner" | "runners", Family::Runner) | ("wheel" | "wheels", Family::Wheel) => {
                self.allows(function, arguments)
            }
            _ => name == module && self.allows(within, arguments),
        }
    }

    fn allows(&self, function: &str, arguments: &Arguments) -> bool {
        let mut calls = self.calls.iter().filter(|call| starts(&call.functions, function));
        calls.any(|call| call.limits.iter().any(|limit| limit.admits(arguments)))
    }
}

impl Call {
    fn read(item: &Value) -> Result<Self, String> {
        Ok(match sole_entry(item)? {
            Some((functions, limits)) => {
                Self { functions: pattern(functions)?, limits: each(limits, Limit::read)? }
            }
            None => Self { functions: pattern(item)?, limits: vec![Limit::default()] },
        })
    }
}

impl Limit {
    fn read(item: &Value) -> Result<Self, String> {
        let misfit = || expected("a list under `args`, or a dict under `kwargs`", item);
        let optional = |value: &Value| (!value.is_null()).then(|| pattern(value)).transpose();
        let mut limit = Self::default();
        for (key, value) in item.as_map().ok_or_else(misfit)?.iter() {
            match (key.as_str(), value) {
                (Some("args"), Value::List(_)) => limit.positional = each(value, optional)?,
                (Some("kwargs"), Value::Map(keywords)) => {
                    for (name, value) in keywords.iter() {
                        limit.keywords.push((name.clone(), optional(value)?));
                    }
                }
                _ => return Err(misfit()),
            }
        }
        Ok(limit)
    }

    fn admits(&self, arguments: &Arguments) -> bool {
        if is_ambiguous(arguments) {
            return self.positional.is_empty() && self.keywords.is_empty();
        }
        let Arguments { positional, keywords } = arguments;
        let fits = |given: Option<&Value>, pattern: &Option<Regex>| {
            given.is_some_and(|given| {
                pattern.as_ref().is_none_or(|it| starts(it, &python::str(given)))
            })
        };
        self.positional.iter().enumerate().all(|(place, it)| fits(positional.get(place), it))
            && self.keywords.iter().all(|(name, it)| fits(keywords.get(name), it))
    }
}

/// Whether a Salt minion may find other keywords among them than the master does. Bytes reach it as
/// text, and it has its own idea of which letters make a name.
fn is_ambiguous(Arguments { positional, keywords }: &Arguments) -> bool {
    let is_bytes = |value: &Value| matches!(value, Value::Bytes(_));
    let may_hide_a_keyword = |value: &Value| match value {
        Value::Str(word) => {
            word.split_once('=').is_some_and(|(name, _)| !name.is_ascii() && !name.contains(' '))
        }
        Value::Map(entries) => entries.keys().any(is_bytes),
        other => is_bytes(other),
    };
    positional.iter().any(may_hide_a_keyword)
        || keywords.keys().any(|name| !name.as_str().is_some_and(str::is_ascii))
        || keywords.values().any(is_bytes)
}

/// `None` if `item` is not a dict.
fn sole_entry(item: &Value) -> Result<Option<(&Value, &Value)>, String> {
    match item.as_map() {
        Some(entries) if entries.len() != 1 => Err(expected("a dict with one key", item)),
        entries => Ok(entries.and_then(|entries| entries.first())),
    }
}

/// Reads a list's items, or one on its own.
fn each<T>(items: &Value, read: impl Fn(&Value) -> Result<T, String>) -> Result<Vec<T>, String> {
    items.one_or_many().iter().map(read).collect()
}

#[cfg(test)]
mod tests {
    use saltire_value::{args, list, map};

    use super::*;

    #[test]
    fn no_other_spelling_of_a_keyword_gets_round_a_limit() {
        let item = map! { "*" => list![map! { "cmd.run" => map! { "kwargs" => map! { "cmd" => "uptime$" } } }] };
        let rule = Rule::read(&item.into(), &Map::new()).unwrap();
        let allows =
            |extra: Value| rule.allows_job("cmd.run", &args::split(["cmd=uptime".into(), extra]));
        assert!(allows("cwd=/café".into()));
        assert!(!allows("cmd=reboot".into()));
        assert!(!allows(Value::Bytes(b"cmd=reboot".to_vec())));
        assert!(!allows("Ⓐ=x".into()));
    }
}
