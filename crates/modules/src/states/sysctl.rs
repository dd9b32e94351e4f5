//! The kernel's parameters.

use saltire_value::{Value, map};

use super::{Report, State};
use crate::execution::sysctl::{Setting, default_config};
use crate::function::Function;
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![present]
}

/// Gives a kernel parameter its `value`, now and at boot. `config` is the file for that, in place of
/// the one that `sysctl.default_config` names.
#[function]
fn present(state: &State, name: String, value: Value, config: Option<String>) -> Result<Report> {
    let setting = Setting::new(state, &name, &value)?;
    let (text, config) = (&setting.value, config.unwrap_or_else(default_config));
    let failed = || Error::during(format!("Failed to set {name} to {text}"));
    let standing = setting.standing(&config).map_err(failed())?;
    if standing.holds() {
        return Ok(Report::success(format!("Sysctl value {name} = {text} is already set")));
    }
    if state.test {
        return Ok(Report::pending(match (standing.is_in_file, standing.is_in_force) {
            (Some(_), _) => format!("Sysctl option {name} would be changed to {text}"),
            (None, false) => format!("Sysctl option {name} set to be changed to {text}"),
            (None, true) => format!(
                "Sysctl value is currently set on the running system but not in a config file. \
                 Sysctl option {name} set to be changed to {text} in config file."
            ),
        }));
    }
    setting.enforce(&config).map_err(failed())?;
    let comment = format!("Updated sysctl value {name} = {text}");
    Ok(Report::success(comment).with_changes(map! { &name => value }))
}
