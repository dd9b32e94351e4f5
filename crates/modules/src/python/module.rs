//! A Python module and its functions, as the child describes them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use saltire_value::Value;

use super::folders::source_of;
use crate::function::{Parameter, ParameterKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// A site's file.
    File(String),
    /// The module of this name in the installed Salt.
    Salt(String),
}

impl Place {
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::File(path) => Some(path),
            Self::Salt(_) => None,
        }
    }
}

#[derive(Debug)]
pub struct Function {
    /// Such as `postgres.user_list`.
    pub name: String,
    pub help: String,
    pub parameters: Vec<Parameter>,
    pub outputter: Option<&'static str>,
    /// Where it comes from, as a sentence.
    pub origin: String,
    pub(super) kind: String,
    pub(super) place: Place,
}

/// Why a module has no functions.
pub(super) struct Failure {
    pub message: String,
    /// False if its `__virtual__` declined.
    pub is_fault: bool,
    /// Where its text is.
    source: Option<String>,
}

impl Failure {
    /// Whether the module would have this function, as far as its text tells.
    pub fn would_define(&self, function: &str) -> bool {
        let source = self.source.as_ref().map(|path| source_of(Path::new(path)));
        source.is_some_and(|source| source.contains(&format!("\ndef {function}(")))
    }
}

#[derive(Default)]
pub(super) struct Module {
    /// Its virtual name, if it got as far as having one.
    pub name: String,
    pub functions: BTreeMap<String, Rc<Function>>,
    pub failure: Option<Failure>,
}

impl Module {
    pub fn read(kind: &str, place: &Place, description: &Value) -> Self {
        let origin = match place {
            Place::File(path) => format!("From the site's own {path}."),
            Place::Salt(_) => format!("From the installed Salt {}.", text(description, "version")),
        };
        let function = |description: &Value| Function {
            name: text(description, "name").to_owned(),
            help: text(description, "help").to_owned(),
            parameters: items(description, "parameters").iter().map(parameter).collect(),
            outputter: description.get("outputter").and_then(Value::as_str).map(interned),
            origin: origin.clone(),
            kind: kind.to_owned(),
            place: place.clone(),
        };
        let functions = items(description, "functions").iter().map(function);
        let source = place.file().or(description.get("source").and_then(Value::as_str));
        Self {
            name: text(description, "name").to_owned(),
            functions: functions.map(|it| (it.name.clone(), Rc::new(it))).collect(),
            failure: description.get("failure").and_then(Value::as_str).map(|message| Failure {
                message: message.to_owned(),
                is_fault: description.get("is_fault").is_some(),
                source: source.map(str::to_owned),
            }),
        }
    }
}

fn text<'a>(description: &'a Value, key: &str) -> &'a str {
    description.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn items<'a>(description: &'a Value, key: &str) -> &'a [Value] {
    description.get(key).and_then(Value::as_list).unwrap_or_default()
}

fn parameter(description: &Value) -> Parameter {
    Parameter {
        name: interned(text(description, "name")),
        kind: match text(description, "kind") {
            "args" => ParameterKind::Args,
            "kwargs" => ParameterKind::Kwargs,
            _ => ParameterKind::Named,
        },
        default: items(description, "default").first().cloned(),
    }
}

/// Gives a name the lifetime that those of built-in functions have. Each is kept once.
fn interned(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let kept = name.to_owned().leak();
        names.insert(kept);
        kept
    })
}
