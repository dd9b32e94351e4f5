//! Grains, as the `grains` file keeps them.

use std::cell::RefCell;
use std::collections::HashMap;

use saltire_value::merge::equal_in_python;
use saltire_value::traverse::{self, DEFAULT_DELIMITER};
use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::error::fail;
use crate::function::{Arguments, Function, one_or_many};
use crate::{Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![exists, present, absent, list_present, list_absent, append]
}

/// Fails unless there is a grain at the path `name`. It changes nothing.
#[function]
fn exists(
    state: &State,
    name: String,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<Report> {
    Grain::manage(state, &name, &delimiter, |grain| {
        Ok(match grain.value()? {
            Some(_) => Report::success("Grain exists"),
            None => Report::failure("Grain does not exist"),
        })
    })
}

/// Sets the grain at the path `name`. Replacing a dict or a list, or by one, needs `force`.
#[function]
fn present(
    state: &State,
    name: String,
    value: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
    #[default(false)] force: bool,
) -> Result<Report> {
    Grain::manage(state, &name, &delimiter, |grain| {
        let name = &grain.path;
        let is_wanted = |held: &Value| equal_in_python(held, &value);
        Ok(match grain.value()? {
            Some(held) if is_wanted(&held) => Report::success(ALREADY_SET),
            None if state.test => Report::pending(format!("Grain {name} is set to be added"))
                .with_changes(map! { "new" => name }),
            Some(_) if state.test => Report::pending(format!("Grain {name} is set to be changed"))
                .with_changes(map! { "changed" => map! { name => value.clone() } }),
            _ => {
                let changes = grain.set(value.clone(), force, false)?;
                grain.confirm(|held| held.is_some_and(is_wanted))?;
                Report::success(format!("Set grain {name} to {}", python::str(&value)))
                    .with_changes(changes)
            }
        })
    })
}

/// Sets the grain at the path `name` to `None`, or with `destructive` removes it. A dict or a list
/// needs `force`.
#[function]
fn absent(
    state: &State,
    name: String,
    #[default(false)] destructive: bool,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
    #[default(false)] force: bool,
) -> Result<Report> {
    Grain::manage(state, &name, &delimiter, |grain| {
        let name = &grain.path;
        match grain.value()? {
            None => return Ok(Report::success(format!("Grain {name} does not exist"))),
            Some(Value::Null) if !destructive => return Ok(Report::success(ALREADY_SET)),
            Some(_) => {}
        }
        let (subject, [dry, real], changes) = if destructive {
            ("Grain", ["is set to be deleted", "was deleted"], map! { "deleted" => name })
        } else {
            let changes = map! { "grain" => name, "value" => () };
            ("Value for grain", ["is set to be deleted (None)", "was set to None"], changes)
        };
        if state.test {
            return Ok(Report::pending(format!("{subject} {name} {dry}")).with_changes(changes));
        }
        grain.set(Value::Null, force, destructive)?;
        grain.confirm(|held| held.is_none_or(Value::is_null))?;
        Ok(Report::success(format!("{subject} {name} {real}")).with_changes(changes))
    })
}

/// What the earlier states of a dry run would have added to each list.
#[derive(Default)]
struct Pending(RefCell<HashMap<String, Vec<Value>>>);

/// Adds `value`, or each item of that list, to the list at the path `name`, which is made if need be.
#[function]
fn list_present(
    state: &State,
    name: String,
    value: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<Report> {
    Grain::manage(state, &name, &delimiter, |grain| {
        let (name, held) = (&grain.path, grain.value()?);
        let items = match &held {
            None | Some(Value::Null) => &[][..],
            Some(held) => grain.items(held)?,
        };
        let pending = if state.test { state.memo::<Pending>() } else { Default::default() };
        let mut pending = pending.0.borrow_mut();
        let pending = pending.entry(name.clone()).or_default();
        let (new, known): (Vec<_>, Vec<_>) =
            one_or_many(&value).iter().cloned().partition(|item| {
                let is_new = !contains(items, item) && !contains(pending, item);
                pending.push(item.clone());
                is_new
            });
        if new.is_empty() {
            let value = python::str(&value);
            return Ok(Report::success(match items {
                [] => format!("Value {value} is already pending in grain {name}"),
                _ => format!("Value {value} is already in grain {name} (or pending)"),
            }));
        }
        let shown = python::str(&if value.as_list().is_some() {
            new.clone().into()
        } else {
            value.clone()
        });
        if state.test {
            let comment = match items {
                [] => format!("Grain {name} is set to be added"),
                _ => format!("Value {shown} is set to be appended to grain {name}"),
            };
            let held = held.unwrap_or_else(|| "".into());
            return Ok(Report::pending(comment).with_changes(map! { "new" => held }));
        }
        let changes = map! { "new" => grain.extend(&new)? };
        let note = match (known.is_empty(), items, python::str(&known.into())) {
            (true, ..) => String::new(),
            (_, [], known) => format!(
                "Removed value {known} from update due to value already pending in \"{name}\".\n"
            ),
            (_, _, known) => format!(
                "Removed value {known} from update due to value found in \"{name}\" (or pending).\n"
            ),
        };
        Ok(Report::success(format!("{note}Append value {shown} to grain {name}"))
            .with_changes(changes))
    })
}

/// Takes `value`, or each item of that list, out of the list at the path `name`.
#[function]
fn list_absent(
    state: &State,
    name: String,
    value: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<Report> {
    Grain::manage(state, &name, &delimiter, |grain| {
        let name = &grain.path;
        let Some(held) = grain.value()?.filter(Value::is_truthy) else {
            return Ok(Report::success(format!("Grain {name} does not exist")));
        };
        let items = grain.items(&held)?;
        let (mut lines, mut deleted) = (Vec::new(), Vec::new());
        for item in one_or_many(&value) {
            let copies = items.iter().filter(|held| equal_in_python(held, item)).count();
            let shown = python::str(item);
            if copies == 0 || contains(&deleted, item) {
                lines.push(format!("Value {shown} is absent from grain {name}"));
                continue;
            }
            deleted.push(item.clone());
            if state.test {
                lines.push(format!("Value {shown} in grain {name} is set to be deleted"));
                continue;
            }
            for _ in 0..copies {
                grain.call("grains.remove", map! { "val" => item.clone() })?;
            }
            grain.confirm(|held| !has_item(held, item))?;
            lines.push(format!("Value {shown} was deleted from grain {name}"));
        }
        if deleted.is_empty() {
            return Ok(Report::success(lines.join("\n")));
        }
        let report = Report::new((!state.test).then_some(true), lines.join("\n"));
        Ok(report.with_changes(map! { "deleted" => deleted }))
    })
}

/// Adds `value` to the list at the path `name`, which must exist. `convert` makes a list of a grain
/// that is not one.
#[function]
fn append(
    state: &State,
    name: String,
    value: Value,
    #[default(false)] convert: bool,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<Report> {
    Grain::manage(state, &name, &delimiter, |grain| {
        let (name, shown) = (&grain.path, python::str(&value));
        let Some(held) = grain.value()? else {
            return fail(format!("Grain {name} does not exist"));
        };
        let changes = map! { "added" => value.clone() };
        if convert && held.as_list().is_none() {
            if state.test {
                let comment = format!(
                    "Grain {name} is set to be converted to list and value {shown} will be added"
                );
                return Ok(Report::pending(comment).with_changes(changes));
            }
            let items =
                Some(held).filter(|held| !held.is_null()).into_iter().chain([value.clone()]);
            grain.set(items.collect(), true, false)?;
            grain.confirm(|held| has_item(held, &value))?;
        } else {
            let items = grain.items(&held)?;
            let new = one_or_many(&value).iter().filter(|item| !contains(items, item));
            let new: Vec<_> = new.cloned().collect();
            if new.is_empty() || contains(items, &value) {
                let comment = format!("Value {shown} is already in the list for grain {name}");
                return Ok(Report::success(comment));
            }
            if state.test {
                let comment = format!("Value {shown} in grain {name} is set to be added");
                return Ok(Report::pending(comment).with_changes(changes));
            }
            grain.extend(&new)?;
        }
        Ok(Report::success(format!("Value {shown} was added to grain {name}"))
            .with_changes(changes))
    })
}

const ALREADY_SET: &str = "Grain is already set";

fn contains(items: &[Value], item: &Value) -> bool {
    items.iter().any(|held| equal_in_python(held, item))
}

fn has_item(held: Option<&Value>, item: &Value) -> bool {
    held.and_then(Value::as_list).is_some_and(|items| contains(items, item))
}

struct Grain<'a> {
    state: &'a State,
    /// With colons between its steps.
    path: String,
}

impl<'a> Grain<'a> {
    /// The report is named by the path, whatever the outcome.
    fn manage(
        state: &'a State,
        name: &str,
        delimiter: &str,
        work: impl FnOnce(&Self) -> Result<Report>,
    ) -> Result<Report> {
        // Salt reads the delimiter as a pattern, so trees write `\.` for a dot.
        let delimiter = delimiter.strip_prefix('\\').unwrap_or(delimiter);
        if delimiter.is_empty() {
            return Err(Error::Invocation("'delimiter' cannot be empty".into()));
        }
        let grain = Self { state, path: name.replace(delimiter, DEFAULT_DELIMITER) };
        Ok(Report::settle(work(&grain))?.with("name", grain.path))
    }

    fn value(&self) -> Result<Option<Value>> {
        Ok(traverse::get(&*self.state.grains()?, &self.path, DEFAULT_DELIMITER).cloned())
    }

    fn items<'v>(&self, held: &'v Value) -> Result<&'v [Value]> {
        held.as_list().map_or_else(|| fail(format!("Grain {} is not a valid list", self.path)), Ok)
    }

    fn call(&self, function: &str, keyword: Map) -> Result<Value> {
        self.state.call(function, Arguments { positional: vec![self.path.clone().into()], keyword })
    }

    /// Returns the whole grain that holds the path, by its name.
    fn set(&self, value: Value, force: bool, destructive: bool) -> Result<Map> {
        let keyword = map! { "val" => value, "force" => force, "destructive" => destructive };
        let mut answer = self.call("grains.set", keyword)?.into_map().unwrap_or_default();
        if !answer.get("result").is_some_and(Value::is_truthy) {
            return fail(answer.get_str("comment").unwrap_or_default());
        }
        Ok(answer.remove("changes").and_then(Value::into_map).unwrap_or_default())
    }

    /// The same, having added `items` to the list.
    fn extend(&self, items: &[Value]) -> Result<Value> {
        let whole =
            self.call("grains.append", map! { "val" => items.to_vec(), "convert" => true })?;
        self.confirm(|held| items.iter().all(|item| has_item(held, item)))?;
        Ok(whole)
    }

    /// The option `grains` wins over the file, and a grain of the host's own cannot be removed.
    fn confirm(&self, is_done: impl FnOnce(Option<&Value>) -> bool) -> Result<()> {
        if is_done(self.value()?.as_ref()) {
            return Ok(());
        }
        fail(format!(
            "Grain {} did not change: it comes from the minion's configuration or from the host, \
             and not from the grains file",
            self.path
        ))
    }
}
