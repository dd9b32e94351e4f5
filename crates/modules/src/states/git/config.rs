//! git's settings, for a repository or for a user.

use std::path::Path;

use saltire_value::{Map, Value, map, python};

use super::{Journal, after};
use crate::error::fail;
use crate::execution::git::{AsUser, Git, Settings, Values};
use crate::function::{Named, Parameters, one_or_many};
use crate::states::{Report, State};
use crate::{Result, function};

#[derive(Parameters)]
struct Place {
    repo: Option<String>,
    caller: Named<AsUser>,
    #[default(false)]
    global: bool,
}

impl Place {
    /// `None` in a dry run if the repository is not there yet, as an earlier state may make it.
    fn open(self, state: &State) -> Result<Option<Settings<'_>>> {
        let repo = self.repo.as_deref().filter(|repo| !repo.is_empty());
        if !self.global && repo.is_none() {
            return fail("Non-global config options require the 'repo' argument to be set");
        } else if state.test
            && repo.is_some_and(|it| it.starts_with('/') && !Path::new(it).exists())
        {
            return Ok(None);
        }
        let git = Git::new(state, self.caller)?.for_state(state.chunk.saltenv())?;
        Settings::new(git, repo, self.global).map(Some)
    }
}

/// Gives the setting `name` a `value`, or the several in `multivar`. It is that of the repository
/// `repo`, or with `global: True` the user's own.
#[function]
fn config_set(state: &State, name: String, values: Values, place: Place) -> Result<Report> {
    let new = values.all()?;
    let (capital, small) = if place.global { ("Global key ", "global key ") } else { ("", "") };
    let settings = place.open(state)?;
    let shown = match &values.value {
        Some(value) => format!("'{}'", python::str(value)),
        None => python::str(&new.clone().into()),
    };
    let old = settings.as_ref().map(|settings| settings.values(&name)).transpose()?.flatten();
    if old.as_ref() == Some(&new) {
        return Ok(Report::success(format!("{capital}'{name}' is already set to {shown}")));
    }
    let verb = if old.is_some() { "set to" } else { "added as" };
    let change = map! { "old" => old, "new" => new.clone() };
    let Some(settings) = settings.filter(|_| !state.test) else {
        let comment = format!("{capital}'{name}' would be {verb} {shown}");
        return Ok(Report::pending(comment).with_changes(change));
    };
    let failed = format!("Failed to set {small}'{name}' to {shown}: ");
    settings.set(&name, &new, false).map_err(after(&failed))?;
    let comment = format!("{capital}'{name}' was {verb} {shown}");
    Ok(Report::success(comment).with_changes(map! { name => change }))
}

/// Removes the settings whose names match the regular expression `name`, or those of their values
/// that match `value_regex`. Several values of one setting go only with `all: True`.
#[function]
fn config_unset(
    state: &State,
    name: String,
    value_regex: Option<String>,
    place: Place,
    #[default(false)] all: bool,
) -> Result<Report> {
    let keys = format!("^{}$", name.trim_start_matches('^').trim_end_matches('$'));
    let (settings, pattern) = (place.open(state)?, value_regex.as_deref());
    let found = settings.as_ref().map(|it| it.matching(&keys, pattern)).transpose()?;
    let Some((settings, found)) = settings.zip(found.filter(|found: &Map| !found.is_empty()))
    else {
        return Ok(Report::success("No matching keys are set"));
    };
    let listed = |(key, values): (&Value, &Value)| {
        let values: Vec<_> = one_or_many(values).iter().map(python::str).collect();
        (values.len() > 1).then(|| format!("{} ({})", python::str(key), values.join(", ")))
    };
    let several = found.iter().filter_map(listed).collect::<Vec<_>>().join("; ");
    if !all && !several.is_empty() {
        let what = match pattern {
            Some(_) => "Multiple values are matched by value_regex for the following keys",
            None => "Multivar(s) matched by the key expression",
        };
        return fail(format!("{what} (set 'all' to True to force removal): {several}"));
    } else if state.test {
        let comment = format!("{} key(s) would have value(s) unset", found.len());
        return Ok(Report::pending(comment).with_changes(found));
    }
    Journal::keep(|journal| {
        for (key, values) in found {
            let name = python::str(&key);
            settings
                .unset(&name, pattern, all)
                .map_err(after(&format!("Failed to unset '{name}': ")))?;
            journal.changes.insert(key, values);
        }
        Ok(Report::success("Value(s) successfully unset"))
    })
}
