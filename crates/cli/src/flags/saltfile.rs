//! A Saltfile: YAML that gives each command default values for its flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use saltire_value::{Value, python, yaml};

use super::{Failure, warn};

/// The flags that the Saltfile adds to those `given`.
pub(super) fn flags(command: &Command, given: &ArgMatches) -> Result<Vec<OsString>, Failure> {
    let Some(path) = find(given) else { return Ok(Vec::new()) };
    let bad =
        |cause: &dyn std::fmt::Display| Failure::usage(format!("{}: {cause}", path.display()));
    let text = std::fs::read(&path).map_err(|error| bad(&error))?;
    let text = saltire_config::decode_text(&text).map_err(|error| bad(&error))?;
    let document = yaml::load(&text).map_err(|error| bad(&error))?;
    let name = command.get_name();
    let options = match (&document, document.get(name)) {
        (_, Some(Value::Map(options))) => options,
        (Value::Null | Value::Map(_), None | Some(Value::Null)) => return Ok(Vec::new()),
        _ => return Err(bad(&format_args!("expected a map of options under '{name}'"))),
    };

    let mut words = Vec::new();
    for (option, value) in options {
        let option = python::str(option);
        match command.get_arguments().find(|flag| flag.get_id() == option.as_str()) {
            None => warn(format_args!("{}: {name} has no option '{option}'", path.display())),
            Some(_) if given.value_source(&option) == Some(ValueSource::CommandLine) => {}
            Some(flag) => words.extend(spell(flag, value).into_iter().map(OsString::from)),
        }
    }
    Ok(words)
}

fn find(given: &ArgMatches) -> Option<PathBuf> {
    if let Some(named) = given.try_get_one::<OsString>("saltfile").ok()? {
        return (!named.is_empty()).then(|| named.into());
    }
    let at_home = std::env::home_dir().map(|home| home.join(".salt/Saltfile"));
    [Some("Saltfile".into()), at_home].into_iter().flatten().find(|path| path.is_file())
}

/// The words that give `flag` this value on a command line.
fn spell(flag: &Arg, value: &Value) -> Vec<String> {
    let Some(long) = flag.get_long() else { return Vec::new() };
    match value {
        _ if !flag.get_action().takes_values() => {
            value.is_truthy().then(|| format!("--{long}")).into_iter().collect()
        }
        Value::Null => Vec::new(),
        Value::List(items) => items.iter().flat_map(|item| spell(flag, item)).collect(),
        value => vec![format!("--{long}={}", python::str(value))],
    }
}
