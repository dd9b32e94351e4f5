use super::{NO_CHANGES, edited, named, require_file};
use crate::files::edit::substitution::{Manner, Spelling, Substitution};
use crate::states::file::arguments::absolute;
use crate::states::{Report, State};
use crate::{Result, function};

/// Replaces what the Python regular expression `pattern` matches in a file with `repl`.
///
/// In `repl`, `\1` and `\g<name>` stand for groups, unless `backslash_literal` is set. `count` limits
/// the replacements, and `flags` is a number, a name or a list of names. If nothing matches,
/// `append_if_not_found` or `prepend_if_not_found` adds `not_found_content`, or else `repl`, as a
/// line. The old file is kept under its name with `backup` added, unless that is `False`. The file is
/// searched as bytes, unless `encoding` is given.
#[function]
fn replace(
    state: &State,
    name: String,
    substitution: Substitution,
    manner: Manner,
    spelling: Spelling,
) -> Result<Report> {
    named(state, &name, |path| {
        if manner.ignore_if_missing && !absolute(path)?.exists() {
            return Ok(Report::success(NO_CHANGES));
        }
        require_file(path)?;
        let diff = substitution.apply(path, &manner, &spelling, state.test)?;
        Ok(edited(state, diff, "Changes would have been made"))
    })
}
