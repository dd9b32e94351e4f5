//! Kernel modules.

use saltire_value::{Map, Value, python};

use super::{Report, State};
use crate::error::warn_unused;
use crate::execution::kmod::{self, Attempt, Modules, name_in};
use crate::function::Function;
use crate::{Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![present, absent]
}

fn wanted(name: String, mods: Option<Value>) -> Result<Vec<String>> {
    let modules = match mods {
        Some(Value::List(modules)) => modules.iter().map(python::str).collect(),
        other => {
            other.filter(Value::is_truthy).inspect(|_| warn_unused("mods"));
            vec![name]
        }
    };
    modules.iter().try_for_each(|module| kmod::require_name(module))?;
    Ok(modules)
}

fn spelt_alike(names: impl IntoIterator<Item = String>) -> Modules {
    names.into_iter().map(|name| name_in(&name)).collect()
}

/// `Kernel module a is ...`, or `Kernel modules a, b are ...`. Of none, nothing is said.
fn statement(modules: &[&str], what: &str) -> Option<String> {
    match modules {
        [] => None,
        [one] => Some(format!("Kernel module {one} is {what}")),
        _ => Some(format!("Kernel modules {} are {what}", modules.join(", "))),
    }
}

/// What came of loading or removing each module.
#[derive(Default)]
struct Tally<'a> {
    changes: Map,
    done: Vec<&'a str>,
    /// The program succeeded, and nothing changed.
    unmoved: Vec<&'a str>,
    refused: Vec<(&'a str, String)>,
}

impl<'a> Tally<'a> {
    fn note(&mut self, module: &'a str, attempt: Attempt, change: &str) {
        match attempt {
            Err(cause) => self.refused.push((module, cause)),
            Ok(changed) if changed.is_empty() => self.unmoved.push(module),
            Ok(changed) => {
                self.changes.extend(changed.into_iter().map(|name| (name.into(), change.into())));
                self.done.push(module);
            }
        }
    }

    fn report(self, mut comments: Vec<String>, verb: &str, past: &str) -> Report {
        let failed = format!("Failed to {verb}");
        for (start, modules) in [(past, &self.done), (&failed, &self.unmoved)] {
            let plural = if modules.len() > 1 { "s" } else { "" };
            if !modules.is_empty() {
                comments.push(format!("{start} kernel module{plural} {}", modules.join(", ")));
            }
        }
        let refusals = self.refused.iter();
        comments.extend(
            refusals.map(|(name, cause)| format!("{failed} kernel module {name}: {cause}")),
        );
        let succeeded = self.unmoved.is_empty() && self.refused.is_empty();
        Report::new(Some(succeeded), comments.join("\n")).with_changes(self.changes)
    }
}

/// Makes sure that a kernel module is loaded, or each of the list `mods`. With `persist`, it is
/// listed for the boot too. One that is built into the kernel counts as loaded.
#[function]
fn present(
    state: &State,
    name: String,
    #[default(false)] persist: bool,
    mods: Option<Value>,
) -> Result<Report> {
    let modules = wanted(name, mods)?;
    let mut settled = &kmod::loaded(state)? | &spelt_alike(kmod::built_in()?);
    if persist {
        settled = &settled & &spelt_alike(kmod::persisted(state)?);
    }
    let (there, missing): (Vec<_>, Vec<_>) =
        modules.iter().map(String::as_str).partition(|name| settled.contains(&name_in(name)));
    let mut comments = Vec::from_iter(statement(&there, "already present"));
    if missing.is_empty() {
        return Ok(Report::success(comments.concat()));
    }
    if state.test {
        comments.extend(statement(&missing, "set to be loaded"));
        return Ok(Report::pending(comments.join("\n")));
    }
    let available = spelt_alike(kmod::available()?);
    let (known, unknown): (Vec<_>, Vec<_>) =
        missing.into_iter().partition(|name| available.contains(&name_in(name)));
    comments.extend(statement(&unknown, "unavailable"));
    let mut tally = Tally::default();
    for module in known {
        let came_with_another = tally.changes.contains_key(name_in(module).as_str());
        match kmod::insert(state, module, persist)? {
            Ok(_) if came_with_another => tally.done.push(module),
            attempt => tally.note(module, attempt, "loaded"),
        }
    }
    let report = tally.report(comments, "load", "Loaded");
    Ok(if unknown.is_empty() { report } else { Report { result: Some(false), ..report } })
}

/// Makes sure that a kernel module is not loaded, nor any of the list `mods`. With `persist`, its
/// line for the boot becomes a `comment`, or goes.
#[function]
fn absent(
    state: &State,
    name: String,
    #[default(false)] persist: bool,
    #[default(true)] comment: bool,
    mods: Option<Value>,
) -> Result<Report> {
    let modules = wanted(name, mods)?;
    let modules: Vec<_> = modules.iter().map(String::as_str).collect();
    let loaded = kmod::loaded(state)?;
    let listed = if persist { spelt_alike(kmod::persisted(state)?) } else { Modules::new() };
    let remaining = &loaded | &listed;
    let left: Vec<_> =
        modules.iter().copied().filter(|name| remaining.contains(&name_in(name))).collect();
    let Some(plan) = statement(&left, "set to be removed") else {
        return Ok(Report::success(statement(&modules, "already removed").unwrap_or_default()));
    };
    if state.test {
        return Ok(Report::pending(plan));
    }
    let mut tally = Tally::default();
    for module in left {
        let attempt = if loaded.contains(&name_in(module)) {
            kmod::unload(state, module, persist.then_some(comment))?
        } else {
            kmod::forget(state, module, comment)?;
            Ok([name_in(module)].into())
        };
        tally.note(module, attempt, "removed");
    }
    Ok(tally.report(Vec::new(), "remove", "Removed"))
}
