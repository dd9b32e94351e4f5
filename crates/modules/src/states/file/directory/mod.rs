//! `file.directory`.

mod obstacle;
mod recursion;

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::Path;

use saltire_value::{Map, Value, map, python};

use self::obstacle::Obstacle;
use self::recursion::Recursion;
use super::arguments::{Owners, REFUSED, absolute, finish, on_path, parent, require_name};
use super::clean::Cleaning;
use crate::error::fail;
use crate::files::{Entry, Mode, Permissions, make_folders};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Given {
    owners: Owners,
    recurse: Option<Value>,
    max_depth: Option<i64>,
    dir_mode: Option<Value>,
    file_mode: Option<Value>,
    #[default(false)]
    makedirs: bool,
    #[default(false)]
    clean: bool,
    exclude_pat: Option<Value>,
    #[default(false)]
    follow_symlinks: bool,
    obstacle: Obstacle,
    #[default(false)]
    children_only: bool,
}

/// Makes a folder, and gives it an owner and a mode (`mode`, or `dir_mode`).
///
/// `recurse` lists what to apply to all that is in it as well: `user`, `group` and `mode`, limited by
/// `ignore_files`, `ignore_dirs` or `max_depth`; files get `file_mode`. `clean` removes all that
/// neither matches `exclude_pat` nor belongs to a file state that this one requires. Neither goes
/// through a link that a user could have planted.
///
/// A file in the way is removed with `force`, or moved to `backupname`.
///
///     /srv/www:
///       file.directory:
///         - user: www-data
///         - mode: '0755'
///         - makedirs: True
#[function(refuses = REFUSED)]
fn directory(state: &State, name: String, given: Given, mut kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| {
        require_name(name, "directory")?;
        let name = name.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(name);
        if given.max_depth.is_some() && given.clean {
            return fail("Cannot specify both max_depth and clean");
        }
        let owners = given.owners.or_alias(&mut kwargs);
        let dir_mode = match given.dir_mode {
            Some(mode) if mode.is_truthy() => Some(mode),
            unset => kwargs.0.remove("mode").or(unset),
        };
        finish(kwargs);
        let permissions = owners.permissions(state, dir_mode.as_ref())?;
        permissions.require_accounts(state.test)?;
        let path = absolute(name)?;
        let file_mode = Mode::parse(given.file_mode.filter(Value::is_truthy).as_ref())?;
        let recursion = given
            .recurse
            .filter(Value::is_truthy)
            .map(|words| Recursion::new(&words, &permissions, file_mode, given.max_depth));
        let cleaning = given.clean.then(|| Cleaning::new(state, path, given.exclude_pat.as_ref()));
        let folder = Folder {
            recursion: recursion.transpose()?,
            cleaning: cleaning.transpose()?,
            makedirs: given.makedirs,
            follow_symlinks: given.follow_symlinks,
            children_only: given.children_only,
            ..Folder::plain(name, &permissions)
        };
        let mut changes = Map::new();
        if let Some(report) = given.obstacle.clear(state, name, &mut changes)? {
            return Ok(report.with_changes(changes));
        }
        folder.run(state, changes)
    })
}

pub(super) struct Folder<'a> {
    name: &'a str,
    permissions: &'a Permissions,
    recursion: Option<Recursion>,
    cleaning: Option<Cleaning<'a>>,
    makedirs: bool,
    follow_symlinks: bool,
    children_only: bool,
}

impl<'a> Folder<'a> {
    /// One whose content is left alone.
    pub(super) fn plain(name: &'a str, permissions: &'a Permissions) -> Self {
        Self {
            name,
            permissions,
            recursion: None,
            cleaning: None,
            makedirs: true,
            follow_symlinks: false,
            children_only: false,
        }
    }

    /// `changes` are those that have been made to clear the way.
    pub(super) fn run(&self, state: &State, mut changes: Map) -> Result<Report> {
        let (name, due) = (self.name, self.survey()?);
        let mut report = if due.is_empty() {
            Report::success(format!("The directory {name} is in the correct state"))
        } else {
            Report::pending(describe(&due))
        };
        changes.extend(due);
        if !state.test && !changes.is_empty() {
            report = Report::settle(self.apply(&mut changes))?;
        }
        Ok(report.with_changes(changes))
    }

    /// What is to be done, by path.
    fn survey(&self) -> Result<Map> {
        let (path, mut due) = (Path::new(self.name), Map::new());
        if !path.is_dir() {
            return Ok(map! { self.name => map! { "directory" => "new" } });
        }
        let note = |due: &mut Map, path: &Path, entry: Entry, wanted: &Permissions| {
            let lacking = wanted.lacking(&entry.stat()?);
            if !lacking.is_empty() {
                due.insert(path.to_string_lossy().into_owned(), lacking.to_changes());
            }
            Ok(())
        };
        let note_top = |due: &mut Map, wanted: &Permissions| match self.children_only {
            true => Ok(()),
            false => note(due, path, Entry::at(path, self.follow_symlinks), wanted)
                .map_err(Error::on(path)),
        };
        if let Some(recursion) = &self.recursion {
            recursion.walk(path, self.follow_symlinks, |path, entry, wanted| {
                note(&mut due, path, entry, wanted)
            })?;
        }
        note_top(&mut due, self.recursion.as_ref().map_or(self.permissions, |it| &it.for_folders))?;
        for doomed in self.cleaning.as_ref().map(Cleaning::foresee).transpose()?.unwrap_or_default()
        {
            due.insert(doomed, map! { "removed" => "Removed due to clean" });
        }
        if due.is_empty() && self.recursion.is_some() {
            // Salt lists only what `recurse` names, and misses the rest if nothing else is due.
            note_top(&mut due, self.permissions)?;
        }
        Ok(due)
    }

    fn apply(&self, changes: &mut Map) -> Result<Report> {
        let (name, path) = (self.name, Path::new(self.name));
        if !path.is_dir() {
            if !self.makedirs && !parent(path).is_dir() {
                return fail(format!("No directory to create {name} in"));
            }
            return make_folders(path, self.permissions).map(|()| Report::success(""));
        }
        if !self.children_only {
            changes.extend(self.permissions.enforce_on(path, self.follow_symlinks)?.to_changes());
        }
        let suffix = if self.children_only { "/*" } else { "" };
        let mut report = Report::success(format!("Directory {name}{suffix} updated"));
        if let Some(recursion) = &self.recursion {
            report = recursion.lacks_owner().map_or(report, Report::failure);
            if recursion.has("silent") {
                *changes = map! { "recursion" => "Changes silenced" };
            }
            let mut faults = String::new();
            recursion.walk(path, self.follow_symlinks, |path, entry, wanted| {
                match wanted.enforce(entry) {
                    Ok(given) => changes.extend(given.to_changes()),
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    Err(error) => faults += &format!("\n- {}", Error::on(path)(error)),
                }
                Ok(())
            })?;
            if !faults.is_empty() {
                return fail(format!(
                    "{}\n\nThe following errors were encountered:\n{faults}",
                    report.comment
                ));
            }
        }
        let removed = self.cleaning.as_ref().map(Cleaning::run).transpose()?.unwrap_or_default();
        if !removed.is_empty() {
            changes.insert("removed", removed);
            report.comment = format!("Files cleaned from directory {name}");
        }
        Ok(report)
    }
}

fn describe(due: &Map) -> String {
    let mut text = "The following files will be changed:\n".to_owned();
    for (path, changes) in due {
        for (what, how) in changes.as_map().into_iter().flatten() {
            let [path, what, how] = [path, what, how].map(python::str);
            // Writing to a `String` cannot fail.
            let _ = writeln!(text, "{path}: {what} - {how}");
        }
    }
    text
}
