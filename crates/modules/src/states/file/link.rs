//! `file.symlink`.

use std::fs;
use std::os::unix::fs::{self as unix, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::Stat;
use saltire_value::{Value, map};

use super::arguments::{Owners, REFUSED, finish, is_taken, on_path, parent, require_name};
use crate::error::fail;
use crate::files::{Account, Entry, Mode, Permissions, make_folders, paths, put_in_place, tree};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};
use crate::{Error, Result, function};

/// What to do about what is missing above a link, or stands in its place.
#[derive(Parameters)]
struct Clearing {
    #[default(false)]
    force: bool,
    backupname: Option<String>,
    #[default(false)]
    makedirs: bool,
    #[default(false)]
    atomic: bool,
    #[default(false)]
    disallow_copy_and_unlink: bool,
}

#[derive(Parameters)]
struct Given {
    target: String,
    clearing: Clearing,
    owners: Owners,
    mode: Option<Value>,
    #[default(false)]
    inherit_user_and_group: bool,
    /// Decides nothing in Salt either: a broken link counts as a link.
    #[default(true)]
    _follow_symlinks: bool,
}

/// Makes `name` a symbolic link to `target`. An old link is replaced without a moment in which
/// there is none.
///
/// A file in the way is replaced with `force` or `atomic`; a file or a folder is moved to
/// `backupname`. `mode` is for the folders that `makedirs` makes.
///
///     /etc/nginx/sites-enabled/shop:
///       file.symlink:
///         - target: ../sites-available/shop
#[function(refuses = REFUSED)]
fn symlink(state: &State, name: String, given: Given, mut kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| {
        require_name(name, "symlink")?;
        let Given { target, clearing, owners, mode, inherit_user_and_group, .. } = given;
        let mut owners = owners.or_alias(&mut kwargs);
        finish(kwargs);
        if inherit_user_and_group && let Some((_, stat)) = read_link(name.as_ref()) {
            owners.user.get_or_insert_with(|| Account::of_uid(stat.st_uid).written);
            owners.group.get_or_insert_with(|| Account::of_gid(stat.st_gid).written);
        }
        let permissions = owners.or_minions(state)?.with_mode(Mode::parse(mode.as_ref())?);
        Link { name, target: &target, permissions, clearing }.run(state)
    })
}

pub(super) struct Link<'a> {
    name: &'a str,
    target: &'a str,
    /// The mode is for new folders above it.
    permissions: Permissions,
    clearing: Clearing,
}

impl<'a> Link<'a> {
    pub(super) fn plain(
        name: &'a str,
        target: &'a str,
        permissions: Permissions,
        force: bool,
    ) -> Self {
        Self {
            name,
            target,
            permissions,
            clearing: Clearing {
                force,
                backupname: None,
                makedirs: true,
                atomic: false,
                disallow_copy_and_unlink: false,
            },
        }
    }

    pub(super) fn run(&self, state: &State) -> Result<Report> {
        preflight(&self.permissions, &[("file", self.name)])?;
        let folder = parent(self.name.as_ref());
        let missing = format!("Directory {} for symlink is not present", folder.display());
        if state.test {
            let mut report = self.foresee();
            match (folder.is_dir(), self.clearing.makedirs) {
                (true, _) => {}
                (false, true) => {
                    report.comment += &format!("\n{} will be created", folder.display())
                }
                (false, false) => report.comment += &format!("\n{missing}"),
            }
            return Ok(report);
        }
        if !folder.is_dir() && !self.clearing.makedirs {
            return fail(missing);
        }
        make_folders(folder, &self.permissions)?;
        self.apply()
    }

    fn owners(&self) -> String {
        let owners = [&self.permissions.user, &self.permissions.group].into_iter().flatten();
        owners.map(Account::to_string).collect::<Vec<_>>().join(":")
    }

    fn foresee(&self) -> Report {
        let Self { name, target, .. } = *self;
        match read_link(name.as_ref()) {
            Some((held, _)) if held.as_os_str() != target => {
                Report::pending(format!("Link {name} target is set to be changed to {target}"))
                    .with_changes(map! { "change" => name })
            }
            Some((_, stat)) if self.permissions.lacking(&stat).is_empty() => {
                Report::success(format!("The symlink {name} is present"))
            }
            Some((_, stat)) => {
                let held =
                    format!("{}:{}", Account::of_uid(stat.st_uid), Account::of_gid(stat.st_gid));
                Report::pending(format!(
                    "The symlink {name} is present, but the ownership of the symlink would be \
                     changed from {held} to {}",
                    self.owners()
                ))
                .with_changes(map! { "ownership" => held })
            }
            None if !is_taken(name.as_ref()) => {
                Report::pending(format!("Symlink {name} to {target} is set for creation"))
                    .with_changes(map! { "new" => name })
            }
            None if self.clearing.force => Report::pending(format!(
                "The file or directory {name} is set for removal to make way for a new symlink \
                 targeting {target}"
            )),
            None => Report::failure(format!(
                "File or directory exists where the symlink {name} should be. Did you mean to use force?"
            )),
        }
    }

    fn apply(&self) -> Result<Report> {
        let (Self { name, target, .. }, owners) = (self, self.owners());
        let path = Path::new(name).components().as_path();
        match read_link(path) {
            Some((held, _)) if paths::is_same_target(&held, target) => {
                let failed = format!("Failed to set ownership of symlink {name} to {owners}");
                if self
                    .permissions
                    .enforce_on(path, false)
                    .map_err(Error::during(failed))?
                    .is_empty()
                {
                    return Ok(Report::success(format!(
                        "Symlink {name} is present and owned by {owners}"
                    )));
                }
                let report =
                    Report::success(format!("Set ownership of symlink {name} to {owners}"));
                return Ok(report.with_changes(map! { "ownership" => owners }));
            }
            None if is_taken(path) => self.clear(path)?,
            _ => {}
        }
        let made = put_in_place(path, |new| {
            unix::symlink(target, new)?;
            self.permissions.enforce(Entry::at(new, false)).map(drop)
        });
        made.map_err(Error::during(format!("Unable to create new symlink {name} -> {target}")))?;
        let report = Report::success(format!("Created new symlink {name} -> {target}"));
        Ok(report.with_changes(map! { "new" => *name }))
    }

    /// Moves what is at `path` aside, or fails unless it may be replaced.
    fn clear(&self, path: &Path) -> Result<()> {
        let (Self { name, target, .. }, Clearing { force, atomic, .. }) = (self, &self.clearing);
        let backup = match &self.clearing.backupname {
            Some(backup) if backup.starts_with('/') || !backup.contains('/') => {
                parent(path).join(backup)
            }
            Some(backup) => {
                return fail(format!(
                    "Backupname must be an absolute path or a file name: {backup}"
                ));
            }
            None if *force || *atomic => return Ok(()),
            None => {
                let kind = match (path.is_file(), path.is_dir()) {
                    (true, _) => "File",
                    (_, true) => "Directory",
                    _ => "File system entry",
                };
                return fail(format!("{kind} exists where the symlink {name} should be"));
            }
        };
        let shown = backup.display();
        if is_taken(&backup) && !force {
            return fail(format!(
                "Symlink & backup dest exists and Force not set. {name} -> {target} - backup: {shown}"
            ));
        }
        let device = |path: &Path| parent(path).metadata().ok().map(|folder| folder.dev());
        let moved = if self.clearing.disallow_copy_and_unlink && device(path) != device(&backup) {
            fail("it would have to be copied to another file system")
        } else {
            tree::relocate(path, &backup)
        };
        moved.map_err(Error::during(format!("Unable to rename {name} to backup {shown} -> ")))
    }
}

/// Fails with every fault in the owners and in `paths`, each of which comes with what it is.
pub(super) fn preflight(
    Permissions { user, group, .. }: &Permissions,
    paths: &[(&str, &str)],
) -> Result<()> {
    let owners = [("User", user), ("Group", group)].into_iter().filter_map(|(kind, owner)| {
        owner.as_ref().filter(|it| it.id.is_none()).map(|it| format!("{kind} {it} does not exist"))
    });
    let relative = paths.iter().filter(|(_, path)| !path.starts_with('/'));
    let paths =
        relative.map(|(kind, path)| format!("Specified {kind} {path} is not an absolute path"));
    match owners.chain(paths).collect::<Vec<_>>().as_slice() {
        [] => Ok(()),
        [fault] => fail(fault),
        faults => fail(faults.join(". ") + "."),
    }
}

/// A link's target, and its own state.
fn read_link(path: &Path) -> Option<(PathBuf, Stat)> {
    let path = path.components().as_path();
    Some((fs::read_link(path).ok()?, Entry::at(path, false).stat().ok()?))
}
