//! `file.copy` and `file.rename`.

use std::path::Path;

use saltire_value::{Value, map};

use super::arguments::{
    Owners, REFUSED, absolute, finish, is_taken, on_path, parent, require_name,
};
use crate::error::fail;
use crate::files::{Checksum, Entry, Mode, Permissions, expand_user, make_folders, paths, tree};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Given {
    source: String,
    #[default(false)]
    force: bool,
    #[default(false)]
    makedirs: bool,
    #[default(false)]
    preserve: bool,
    owners: Owners,
    mode: Option<Value>,
    dir_mode: Option<Value>,
    #[default(false)]
    subdir: bool,
}

/// Copies a file or a folder on the minion to `name`, unless something is there. With `force` that
/// is replaced on every run, once the copy is complete.
///
/// `preserve` keeps the source's owner and mode, whatever `user`, `group` and `mode` say. With
/// `subdir`, the copy goes inside `name` if that is a folder.
#[function(refuses = REFUSED)]
fn copy(state: &State, name: String, given: Given, mut kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| {
        let Given { source, force, makedirs, preserve, owners, mode, dir_mode, subdir } = given;
        require_name(name, "copy")?;
        let (mut dest, source) = (absolute(name)?.to_owned(), expand_user(&source));
        let (owners, original) = (owners.or_alias(&mut kwargs), Path::new(&source));
        finish(kwargs);
        let Some(stat) = Entry::at(original, true).stat().ok().filter(|_| original.exists()) else {
            return fail(format!(r#"Source file "{source}" is not present"#));
        };
        let own = Permissions::of(&stat);
        let permissions = match preserve {
            true => own.clone(),
            false => owners.or_minions(state)?.with_mode(Mode::parse(mode.as_ref())?.or(own.mode)),
        };
        permissions.require_accounts(state.test)?;
        if subdir && dest.is_dir() {
            dest.push(original.file_name().unwrap_or_default());
        }
        let shown = dest.to_string_lossy().into_owned();
        if is_taken(&dest) && !force {
            return Ok(is_in_the_way(&shown));
        }
        if state.test {
            return Ok(Report::pending(format!(
                r#"File "{source}" is set to be copied to "{shown}""#
            )));
        }
        let mut comment = format!(r#"Copied "{source}" to "{name}""#);
        let hash = |path| Checksum::of(state.config.hash_type, path).ok();
        if dest.is_file() && original.is_file() && hash(original).is_some_and(|it| it.is_of(&dest))
        {
            comment += " - files are identical but force flag is set";
        }
        let dir_mode = Mode::parse(dir_mode.as_ref())?.or(permissions.mode.map(Mode::for_folder));
        provide_folder(&dest, makedirs, &permissions.with_mode(dir_mode))?;
        let failed = format!(r#"Failed to copy "{source}" to "{shown}""#);
        tree::copy(original, &dest, &permissions).map_err(Error::during(failed))?;
        let mut changes = map! { shown => source.as_str() };
        if !preserve {
            changes.extend(
                permissions.lacking_at_birth(parent(&dest), Mode::of(stat.st_mode)).to_changes(),
            );
        }
        Ok(Report::success(comment).with_changes(changes))
    })
}

/// Moves `source` to `name`, unless it is gone already, or something is there and `force` is not set.
#[function(refuses = REFUSED)]
fn rename(
    state: &State,
    name: String,
    source: String,
    #[default(false)] force: bool,
    #[default(false)] makedirs: bool,
    kwargs: Kwargs,
) -> Result<Report> {
    let source = paths::expand_variables(&expand_user(&source));
    on_path(&paths::expand_variables(&name), |name| {
        require_name(name, "rename")?;
        finish(kwargs);
        let dest = absolute(name)?;
        if !is_taken(source.as_ref()) {
            return Ok(Report::success(format!(
                r#"Source file "{source}" has already been moved out of place"#
            )));
        }
        if is_taken(dest) && !force {
            return Ok(is_in_the_way(name));
        }
        if state.test {
            return Ok(Report::pending(format!(
                r#"File "{source}" is set to be moved to "{name}""#
            )));
        }
        provide_folder(dest, makedirs, &Permissions::default())?;
        let failed = format!(r#"Failed to move "{source}" to "{name}""#);
        tree::relocate(source.as_ref(), dest).map_err(Error::during(failed))?;
        let report = Report::success(format!(r#"Moved "{source}" to "{name}""#));
        Ok(report.with_changes(map! { name => source.as_str() }))
    })
}

fn is_in_the_way(name: &str) -> Report {
    Report::success(format!(r#"The target file "{name}" exists and will not be overwritten"#))
}

fn provide_folder(dest: &Path, makedirs: bool, permissions: &Permissions) -> Result<()> {
    let folder = parent(dest);
    if !makedirs && !folder.is_dir() {
        return fail(format!("The target directory {} is not present", folder.display()));
    }
    make_folders(folder, permissions)
}
