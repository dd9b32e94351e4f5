//! Environment variables, for the rest of a run.

use saltire_value::{Value, map};

use super::{Report, State};
use crate::execution::environ::{Options, value_of};
use crate::function::Function;
use crate::{Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![setenv]
}

/// Sets the environment variable `name` to `value`, or each entry of that dict, for later states.
///
/// `False` as a value empties the variable, or with `false_unsets` removes it. `clear_all` does that
/// to all others. With `update_minion`, the daemon's later jobs have the changes too.
#[function]
fn setenv(state: &State, name: String, value: Value, options: Options) -> Result<Report> {
    let environ = match value {
        Value::Map(environ) => environ,
        Value::Str(_) | Value::Bool(false) => map! { name => value },
        _ => return Ok(Report::failure("Environ value must be string, dict or False")),
    };
    let plan = options.plan(&environ)?;
    let mut changes = plan.clone();
    changes.retain(|name, value| value_of(name).unwrap_or_default() != *value);
    Ok(match (changes.is_empty(), state.test) {
        (true, true) => Report::success("Environ values are already set with the correct values"),
        (true, false) => Report::success("Environ values were already set with the correct values"),
        // Not `None`: most runs start without the variables, and Salt does not count that as work.
        (false, true) => Report::success("Environ values will be changed").with_changes(changes),
        (false, false) => {
            options.carry_out(state, environ, &plan)?;
            Report::success("Environ values were set").with_changes(plan)
        }
    })
}
