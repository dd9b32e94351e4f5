//! `file.directory`.

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::Path;

use saltire_value::{Map, Value, map, python};

use super::arguments::{
    Owners, REFUSED, absolute, finish, is_taken, on_path, parent, require_name,
};
use super::clean::Cleaning;
use crate::error::fail;
use crate::files::tree::{self, Item};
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

/// What to do about a file or a link where the folder should be.
#[derive(Parameters)]
struct Obstacle {
    #[default(false)]
    force: bool,
    backupname: Option<String>,
    #[default(true)]
    allow_symlink: bool,
}

impl Obstacle {
    /// Returns a report if there is no more to say.
    fn clear(&self, state: &State, name: &str, changes: &mut Map) -> Result<Option<Report>> {
        let path = Path::new(name);
        let kind = match (path.is_file(), path.is_symlink() && (self.force || !self.allow_symlink))
        {
            (true, _) => "File",
            (false, true) => "Symlink",
            (false, false) => return Ok(None),
        };
        let Some(backup) = &self.backupname else {
            if !self.force {
                return fail(format!(
                    "Specified location {name} exists and is a {}",
                    kind.to_lowercase()
                ));
            }
            if !state.test {
                tree::remove_path(path)?;
            }
            let verb = if state.test { "would be" } else { "was" };
            changes.insert("forced", format!("{kind} {verb} forcibly replaced"));
            return Ok(None);
        };
        if is_taken(absolute(backup)?) {
            if !self.force {
                return fail(format!("File exists where the backup target {backup} should go"));
            }
            if state.test {
                changes.insert(
                    "forced",
                    format!("Existing file at backup path {backup} would be removed"),
                );
            }
        }
        if !state.test {
            return tree::relocate(path, backup.as_ref()).map(|()| None);
        }
        changes.insert("backup", format!("{name} would be renamed to {backup}"));
        changes.insert(name, map! { "directory" => "new" });
        Ok(Some(Report::pending(format!(
            "{name} would be backed up and replaced with a new directory"
        ))))
    }
}

/// What `recurse` asks for.
struct Recursion {
    words: Vec<String>,
    for_folders: Permissions,
    for_files: Permissions,
    levels: Option<usize>,
}

impl Recursion {
    fn new(
        words: &Value,
        all: &Permissions,
        file_mode: Option<Mode>,
        max_depth: Option<i64>,
    ) -> Result<Self> {
        const KNOWN: [&str; 6] = ["user", "group", "mode", "ignore_files", "ignore_dirs", "silent"];
        let Some(words) = words.as_list() else {
            return fail(r#""recurse" must be formed as a list of strings"#);
        };
        let words: Vec<_> = words.iter().map(python::str).collect();
        if !words.iter().all(|word| KNOWN.contains(&word.as_str())) {
            return fail(format!(r#"Types for "recurse" limited to "{}"."#, KNOWN.join(r#"", ""#)));
        }
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        if has("ignore_files") && has("ignore_dirs") {
            return fail(
                r#"Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time."#,
            );
        }
        let for_folders = Permissions {
            user: all.user.clone().filter(|_| has("user")),
            group: all.group.clone().filter(|_| has("group")),
            mode: all.mode.filter(|_| has("mode")),
        };
        let for_files = for_folders.with_mode(file_mode.or(all.mode).filter(|_| has("mode")));
        let levels = max_depth.map(|depth| usize::try_from(depth).unwrap_or(0));
        Ok(Self { words, for_folders, for_files, levels })
    }

    fn has(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }

    /// The complaint about an owner that is to be spread, and was not given.
    fn lacks_owner(&self) -> Option<String> {
        let owners = [("group", &self.for_folders.group), ("user", &self.for_folders.user)];
        let (word, _) =
            owners.into_iter().find(|(word, owner)| self.has(word) && owner.is_none())?;
        Some(format!(
            "{word} not specified, but configured as a target for recursive ownership management"
        ))
    }

    /// What vanishes on the way is passed over.
    fn walk(
        &self,
        root: &Path,
        follow: bool,
        mut visit: impl FnMut(&Path, Entry, &Permissions) -> std::io::Result<()>,
    ) -> Result<()> {
        let (skips_folders, skips_files) = (self.has("ignore_dirs"), self.has("ignore_files"));
        tree::walk(root, self.levels, &mut |&Item { entry, path, is_folder }| {
            let wanted = match is_folder {
                true if !skips_folders => &self.for_folders,
                false if !skips_files => &self.for_files,
                _ => return Ok(()),
            };
            match visit(path, Entry { follow, ..entry }, wanted) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                visited => visited.map_err(Error::on(path)),
            }
        })
    }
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
