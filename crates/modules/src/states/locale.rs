//! Locales.

use saltire_value::map;

use super::{Report, State};
use crate::execution::locale::{avail, generate, get_locale, require_plain, set_locale};
use crate::function::Function;
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![system, present]
}

/// Makes `name` the system's `LANG`.
#[function]
fn system(state: &State, name: String) -> Result<Report> {
    require_plain(&name)?;
    let failed = || Error::during("Failed to set system locale");
    if get_locale(state).map_err(failed())? == name {
        return Ok(Report::success(format!("System locale {name} already set")));
    }
    if state.test {
        return Ok(Report::pending(format!("System locale {name} needs to be set")));
    }
    set_locale(state, name.clone()).map_err(failed())?;
    Ok(Report::success(format!("Set system locale {name}")).with_changes(map! { "locale" => name }))
}

/// Makes sure that a locale is compiled. Some names need their charmap: `de_DE ISO-8859-1`.
#[function]
fn present(state: &State, name: String) -> Result<Report> {
    require_plain(&name)?;
    if avail(state, name.clone())? {
        return Ok(Report::success(format!("Locale {name} is already present")));
    }
    if state.test {
        return Ok(Report::pending(format!("Locale {name} needs to be generated")));
    }
    let failure = format!("Failed to generate locale {name}");
    Ok(match generate(state, &name, false)? {
        None => Report::failure(failure),
        // `locale-gen` succeeds whatever became of the locale.
        Some(_) if avail(state, name.clone())? => {
            Report::success(format!("Generated locale {name}"))
                .with_changes(map! { "locale" => name })
        }
        Some(output) => Report::failure(format!("{failure}\n{}", output.printed())),
    })
}
