//! States about whether there is a file at all.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use saltire_value::{Value, map};

use super::arguments::{REFUSED, absolute, finish, is_taken, on_path, parent, require_name};
use crate::error::fail;
use crate::files::{Permissions, Times, make_folders, normalize, tree};
use crate::function::Kwargs;
use crate::states::{Report, State};
use crate::{Error, Result, function};

/// Removes a file, a link, or a folder with all that is in it.
#[function(refuses = REFUSED)]
fn absent(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| {
        require_name(name, "absent")?;
        finish(kwargs);
        let path = absolute(name)?.components().as_path();
        if normalize(path) == Path::new("/") {
            return fail(r#"Refusing to make "/" absent"#);
        }
        let Ok(found) = path.symlink_metadata() else {
            return Ok(Report::success(format!("File {name} is not present")));
        };
        let kind = if found.is_dir() { "Directory" } else { "File" };
        let report = if state.test {
            Report::pending(format!("{kind} {name} is set for removal"))
        } else {
            tree::remove_path(path)?;
            Report::success(format!("Removed {} {name}", kind.to_lowercase()))
        };
        Ok(report.with_changes(map! { "removed" => name }))
    })
}

/// Fails unless there is a file or a folder at `name`. It changes nothing.
#[function(refuses = REFUSED)]
fn exists(name: String, kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| {
        require_name(name, "exists")?;
        finish(kwargs);
        if !Path::new(name).exists() {
            return fail(format!("Specified path {name} does not exist"));
        }
        Ok(Report::success(format!("Path {name} exists")))
    })
}

/// Fails if there is a file or a folder at `name`. It changes nothing.
#[function(refuses = REFUSED)]
fn missing(name: String, kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| {
        require_name(name, "missing")?;
        finish(kwargs);
        if Path::new(name).exists() {
            return fail(format!("Specified path {name} exists"));
        }
        Ok(Report::success(format!("Path {name} is missing")))
    })
}

/// Makes a file if there is none, and on every run sets its times: to `atime` and `mtime`, in
/// seconds since 1970, or else to the present.
#[function]
fn touch(
    state: &State,
    name: String,
    atime: Option<Value>,
    mtime: Option<Value>,
    #[default(false)] makedirs: bool,
) -> Result<Report> {
    on_path(&name, |name| {
        require_name(name, "touch")?;
        let (path, sets_times) = (absolute(name)?, atime.is_some() || mtime.is_some());
        let times = Times::new(atime, mtime)?;
        let (new, touched) = (map! { "new" => name }, map! { "touched" => name });
        let report = match (path.exists(), state.test) {
            (false, true) => {
                Report::pending(format!("File {name} is set to be created")).with_changes(new)
            }
            (true, true) if sets_times => {
                Report::pending(format!("Times set to be updated on file {name}"))
                    .with_changes(touched)
            }
            (true, true) => {
                Report::success(format!("File {name} exists and has the correct times"))
                    .with_changes(new)
            }
            (false, false) => {
                create(name, makedirs)?;
                Report::success(format!("Created empty file {name}")).with_changes(new)
            }
            (true, false) => {
                let kind = if path.is_dir() { "directory" } else { "file" };
                Report::success(format!("Updated times on {kind} {name}")).with_changes(touched)
            }
        };
        if !state.test {
            times.set_on(path)?;
        }
        Ok(report)
    })
}

fn create(name: &str, makedirs: bool) -> Result<()> {
    let path = Path::new(name);
    if !makedirs && !is_taken(parent(path)) {
        return fail(format!("Directory not present to touch file {name}"));
    }
    make_folders(parent(path), &Permissions::default())?;
    let pinned = tree::Pinned::target(path).map_err(Error::on(path))?;
    let mut options = File::options();
    options.append(true).create(true).custom_flags(nix::libc::O_NOFOLLOW);
    options.open(pinned.path()).map(drop).map_err(Error::on(path))
}
