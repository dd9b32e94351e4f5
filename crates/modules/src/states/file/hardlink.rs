//! `file.hardlink`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use saltire_value::{Value, map};

use super::arguments::{Owners, REFUSED, finish, on_path, parent, require_name};
use super::link::preflight;
use crate::error::fail;
use crate::files::{Mode, make_folders, put_in_place};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};
use crate::{Error, Result, function};

/// Makes `name` another name of the file `target`. Another file in its place is replaced with `force`,
/// or if it has other names. `user`, `group` and `dir_mode` are for the folders that `makedirs` makes.
#[function(refuses = REFUSED)]
fn hardlink(state: &State, name: String, given: Given, mut kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| {
        require_name(name, "hardlink")?;
        let Given { target, force, makedirs, owners, dir_mode } = given;
        let permissions = owners.or_alias(&mut kwargs).or_minions(state)?;
        finish(kwargs);
        preflight(&permissions, &[("file", name), ("target", &target)])?;
        let (path, original) = (Path::new(name), Path::new(&target));
        let Ok(wanted) = original.metadata() else {
            return fail(format!("Target {target} for hard link does not exist"));
        };
        if wanted.is_dir() {
            return fail(format!("Unable to hard link from directory {target}"));
        }
        let standing = match path.metadata() {
            Ok(held) if held.is_dir() => {
                return fail(format!("Unable to hard link to directory {name}"));
            }
            Ok(held)
                if (held.dev(), held.ino()) == (wanted.dev(), wanted.ino())
                    && !path.is_symlink() =>
            {
                Standing::Same
            }
            Ok(held) if held.nlink() > 1 => Standing::Other,
            Ok(_) if force => Standing::Replaceable,
            Ok(_) => Standing::InTheWay,
            Err(_) => Standing::Missing,
        };
        let report = standing.report(state.test, name, &target);
        if state.test || report.changes.is_empty() {
            return Ok(report);
        }
        if !makedirs && !parent(path).is_dir() {
            return fail(format!(
                "Directory {} for hard link is not present",
                parent(path).display()
            ));
        }
        make_folders(parent(path), &permissions.with_mode(Mode::parse(dir_mode.as_ref())?))?;
        let made = put_in_place(path, |new| {
            fs::hard_link(crate::files::tree::Pinned::target(original)?.path(), new)
        });
        made.map(|()| report)
            .map_err(Error::during(format!("Unable to create new hard link {name} -> {target}")))
    })
}

#[derive(Parameters)]
struct Given {
    target: String,
    #[default(false)]
    force: bool,
    #[default(false)]
    makedirs: bool,
    owners: Owners,
    dir_mode: Option<Value>,
}

/// What is where a hard link should be.
enum Standing {
    Missing,
    Same,
    /// A file with more names than that.
    Other,
    Replaceable,
    InTheWay,
}

impl Standing {
    fn report(&self, is_dry_run: bool, name: &str, target: &str) -> Report {
        let (created, new) =
            (format!("Created new hard link {name} -> {target}"), map! { "new" => name });
        match (self, is_dry_run) {
            (Self::Missing, true) => {
                Report::pending(format!("Hard link {name} to {target} is set for creation"))
                    .with_changes(new)
            }
            (Self::Missing, false) => Report::success(created).with_changes(new),
            (Self::Same, true) => {
                Report::success(format!("The hard link {name} is presently targetting {target}"))
            }
            (Self::Same, false) => Report::success(format!(
                "Target of hard link {name} is already pointing to {target}"
            )),
            (Self::Other, true) => {
                Report::pending(format!("Link {name} target is set to be changed to {target}"))
                    .with_changes(map! { "change" => name })
            }
            (Self::Other, false) => {
                Report::success(format!("Set target of hard link {name} -> {target}"))
                    .with_changes(new)
            }
            (Self::Replaceable, true) => Report::pending(format!(
                "The file or directory {name} is set for removal to make way for a new hard link \
                 targeting {target}"
            )),
            (Self::Replaceable, false) => Report::success(created).with_changes(
                map! { "forced" => "File for hard link was forcibly replaced", "new" => name },
            ),
            (Self::InTheWay, true) => Report::failure(format!(
                "File or directory exists where the hard link {name} should be. Did you mean to use force?"
            )),
            (Self::InTheWay, false) => {
                Report::failure(format!("File exists where the hard link {name} should be"))
            }
        }
    }
}
