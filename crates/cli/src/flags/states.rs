//! How the results of states are shown.

use saltire_config::CommonConfig;
use saltire_output::{StateDisplay, Tabular};
use saltire_value::{Value, python};

use super::{Failure, OutputFlags};

pub(super) fn display(flags: &OutputFlags, config: &CommonConfig) -> Result<StateDisplay, Failure> {
    let only_changes = flags.state_output_diff || config.state_output_diff;
    Ok(StateDisplay {
        mode: flags.state_output.as_ref().unwrap_or(&config.state_output).to_lowercase(),
        verbose: flags.state_verbose.unwrap_or(config.state_verbose) && !only_changes,
        profile: config.state_output_profile,
        percentages: config.state_output_pct,
        compress_ids: config.state_compress_ids,
        tabular: match &config.state_tabular {
            Some(Value::Bool(true)) => Tabular::Yes,
            Some(Value::Str(layout)) => Tabular::Custom(layout.parse().map_err(Failure::usage)?),
            _ => Tabular::No,
        },
        terse: config.state_output_terse.as_ref().map(results).unwrap_or_default(),
        exclude: config.state_output_exclude.as_ref().map(results).unwrap_or_default(),
    })
}

/// A list of results such as `True` and `None`, or text with commas between them.
pub(super) fn results(listed: &Value) -> Vec<String> {
    match listed {
        Value::List(results) => results.iter().map(python::str).collect(),
        other => python::str(other).split(',').map(str::to_owned).collect(),
    }
}
