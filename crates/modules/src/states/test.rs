//! States that change nothing, for trying requisites and for checking a tree's assumptions.

use saltire_value::{Map, Value, map, python, traverse};

use super::{Report, State};
use crate::function::{Function, Kwargs, Parameters, one_or_many};
use crate::{Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![
        nop,
        succeed_without_changes,
        fail_without_changes,
        succeed_with_changes,
        fail_with_changes,
        configurable_test_state,
        show_notification,
        check_pillar,
        mod_watch,
    ]
}

/// Succeeds. It gives requisites something to hang on.
#[function]
fn nop(_name: Value, _kwargs: Kwargs) -> Report {
    Report::success("Success!")
}

/// Succeeds without changes. `comment` replaces its comment.
#[function]
fn succeed_without_changes(_name: Value, kwargs: Kwargs) -> Report {
    commented(Some(true), kwargs, "Success!")
}

/// Fails without changes, in a dry run too. `comment` replaces its comment.
#[function]
fn fail_without_changes(state: &State, _name: Value, kwargs: Kwargs) -> Report {
    if state.test {
        return Report::failure("If we weren't testing, this would be a failure!");
    }
    commented(Some(false), kwargs, "Failure!")
}

/// Succeeds, and reports a change that it did not make. `comment` replaces its comment.
#[function]
fn succeed_with_changes(state: &State, _name: Value, kwargs: Kwargs) -> Report {
    let report = if state.test {
        Report::pending("If we weren't testing, this would be successful with changes")
    } else {
        commented(Some(true), kwargs, "Success!")
    };
    report.with_changes(pretended_changes())
}

/// Fails, and reports a change that it did not make. `comment` replaces its comment.
#[function]
fn fail_with_changes(state: &State, _name: Value, kwargs: Kwargs) -> Report {
    let report = if state.test {
        Report::pending("If we weren't testing, this would be failed with changes")
    } else {
        commented(Some(false), kwargs, "Failure!")
    };
    report.with_changes(pretended_changes())
}

/// Reports what it is told to. `changes` and `result` are each `True`, `False` or `Random`.
///
/// A dry run fails only with `allow_test_mode_failure`.
#[function]
fn configurable_test_state(
    state: &State,
    _name: Value,
    #[default(true)] changes: Value,
    #[default(true)] result: Value,
    #[default("")] comment: Value,
    warnings: Option<Value>,
    #[default(false)] allow_test_mode_failure: bool,
) -> Result<Report> {
    let changed = decide("changes", &changes)?;
    let mut outcome = Some(decide("result", &result)?);
    if state.test {
        let fails = allow_test_mode_failure && result.as_bool() == Some(false);
        outcome =
            if fails { Some(false) } else { (changes.as_bool() == Some(false)).then_some(true) };
    }
    let comment =
        if state.test && !comment.is_truthy() { "This is a test".into() } else { comment };
    let changes = if changed { pretended_changes() } else { Map::new() };
    let report = saying(outcome, comment).with_changes(changes);
    match warnings {
        None => Ok(report),
        Some(warning @ Value::Str(_)) => Ok(report.with("warnings", vec![warning])),
        Some(warnings @ Value::List(_)) => Ok(report.with("warnings", warnings)),
        Some(_) => Err(invalid_option("warnings", "a string or a list of strings")),
    }
}

/// Succeeds, with `text` as its comment.
#[function]
fn show_notification(_name: Value, text: Option<Value>, _kwargs: Kwargs) -> Result<Report> {
    Ok(saying(Some(true), text.filter(Value::is_truthy).ok_or_else(missing_text)?))
}

/// Reports which watched states changed. `result`, `comment` and `changes` replace its own.
#[function]
fn mod_watch(state: &State, _name: Value, _sfun: Option<Value>, mut kwargs: Kwargs) -> Report {
    let result = kwargs.flag("result", true);
    let changes = kwargs.0.remove("changes");
    let changes = match changes {
        Some(Value::Map(changes)) => changes,
        Some(Value::Bool(false)) => Map::new(),
        _ => {
            let triggers = state.triggers.iter();
            let names = triggers.map(|chunk| format!("{}: {}", chunk.module(), chunk.id()));
            map! { "Requisites with changes" => names.collect::<Value>() }
        }
    };
    commented(Some(result), kwargs, "Watch statement fired.").with_changes(changes)
}

#[derive(Parameters)]
struct PillarKeys {
    present: Option<Value>,
    boolean: Option<Value>,
    integer: Option<Value>,
    string: Option<Value>,
    listing: Option<Value>,
    dictionary: Option<Value>,
}

/// Fails unless the pillar has the given keys, with values of the types that they are listed under.
///
/// Each argument is a key such as `app:port`, or a list of keys. `verbose` names those that pass.
#[function]
fn check_pillar(
    state: &State,
    _name: Value,
    keys: PillarKeys,
    #[default(false)] verbose: bool,
) -> Result<Report> {
    type Check = (Option<Value>, &'static str, fn(&Value) -> bool);
    let checks: [Check; 6] = [
        (keys.present, "None", |_| true),
        (keys.boolean, "<class 'bool'>", |value| value.type_name() == "bool"),
        (keys.integer, "<class 'int'>", |value| matches!(value.type_name(), "int" | "bool")),
        (keys.string, "(<class 'str'>,)", |value| value.type_name() == "str"),
        (keys.listing, "<class 'list'>", |value| value.type_name() == "list"),
        (keys.dictionary, "<class 'dict'>", |value| value.type_name() == "dict"),
    ];
    if !checks.iter().any(|(keys, ..)| keys.as_ref().is_some_and(Value::is_truthy)) {
        return Err(missing_text());
    }
    let pillar = state.pillar()?;
    // By key, so that only the last word on each is kept.
    let (mut failed, mut passed) = (Map::new(), Map::new());
    for (keys, kind, fits) in checks {
        let Some(keys) = keys.filter(Value::is_truthy) else { continue };
        for key in one_or_many(&keys).iter().map(python::str) {
            match traverse::get(&pillar, &key, traverse::DEFAULT_DELIMITER) {
                None | Some(Value::Null) => {
                    failed.insert(&key, format!("Pillar key \"{key}\" is missing.\n"))
                }
                Some(value) if fits(value) => passed.insert(&key, format!("- {key} ({kind})\n")),
                Some(_) => failed.insert(&key, format!("Pillar key \"{key}\" is not {kind}.\n")),
            };
        }
    }
    let mut comment: String = failed.values().map(python::str).collect();
    if verbose && !passed.is_empty() {
        comment.push_str("Those keys passed the check:\n");
        comment.extend(passed.values().map(python::str));
    }
    Ok(Report::new(Some(failed.is_empty()), comment))
}

fn pretended_changes() -> Map {
    map! { "testing" => map! { "old" => "Unchanged", "new" => "Something pretended to change" } }
}

fn commented(result: Option<bool>, mut kwargs: Kwargs, default: &str) -> Report {
    saying(result, kwargs.0.remove("comment").unwrap_or_else(|| default.into()))
}

/// The comment may be a list of lines, which the runner joins.
fn saying(result: Option<bool>, comment: Value) -> Report {
    Report::new(result, "").with("comment", comment)
}

fn decide(option: &str, choice: &Value) -> Result<bool> {
    let is_random = python::str(choice).eq_ignore_ascii_case("random");
    let decision = if is_random { Some(rand::random()) } else { choice.as_bool() };
    decision.ok_or_else(|| invalid_option(option, "either True, False, or 'Random'"))
}

fn invalid_option(option: &str, expected: &str) -> Error {
    Error::Invocation(format!(
        "You have specified the state option '{option}' with invalid arguments. It must be {expected}"
    ))
}

fn missing_text() -> Error {
    Error::Invocation("Missing required argument text.".to_owned())
}
