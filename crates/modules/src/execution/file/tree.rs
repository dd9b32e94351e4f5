//! Making, moving, copying and removing files, folders and links.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{self as unix, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use saltire_value::{Value, list, map};

use super::inspect::folder;
use super::{absolute, text_of};
use crate::error::os_error;
use crate::files::{Permissions, expand_user, make_folders, paths, put_in_place, replace, tree};
use crate::function::{Function, Kwargs};
use crate::{Context, Error, Result, function, functions};

const NOT_ABSOLUTE: &str = "File path must be absolute.";
const SECONDS_PER_DAY: i64 = 86_400;

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![copy, link, makedirs, makedirs_perms, mkdir, r#move, remove, rename, rmdir, symlink]
}

/// Makes a folder and those above it that are missing, each with the owner and the mode.
#[function]
fn mkdir(
    context: &Context,
    dir_path: String,
    user: Option<Value>,
    group: Option<Value>,
    mode: Option<Value>,
) -> Result<bool> {
    let mode = mode.as_ref().filter(|mode| mode.is_truthy());
    let permissions = Permissions::new(context, user.as_ref(), group.as_ref(), mode)?;
    permissions.require_accounts(false)?;
    let path = expand_user(&dir_path);
    make_folders(&std::path::absolute(&path).map_err(Error::on(path.as_ref()))?, &permissions)?;
    Ok(true)
}

/// Makes the folders above a path. End the path with a slash to have it made as well.
///
/// Returns nothing, or text that says that the folder was there already.
#[function]
fn makedirs(
    context: &Context,
    path: String,
    user: Option<Value>,
    group: Option<Value>,
    mode: Option<Value>,
) -> Result<Option<String>> {
    let parent = paths::tidy(paths::split(&expand_user(&path)).0);
    Ok(match fs::metadata(&parent) {
        Ok(found) if found.is_dir() => Some(format!("Directory '{parent}' already exists")),
        Ok(_) => Some(format!("The path '{parent}' already exists and is not a directory")),
        Err(_) => mkdir(context, parent, user, group, mode).map(|_| None)?,
    })
}

/// Makes a folder, which must not exist, and those above it that are missing.
#[function]
fn makedirs_perms(
    context: &Context,
    name: String,
    user: Option<Value>,
    group: Option<Value>,
    #[default("0755")] mode: Option<Value>,
) -> Result<()> {
    if Path::new(&expand_user(&name)).exists() {
        return Err(Error::on(name.as_ref())(rustix::io::Errno::EXIST.into()));
    }
    mkdir(context, name, user, group, mode).map(drop)
}

/// Removes a file, a link, or a folder with all that it holds. Says whether there was one.
#[function]
fn remove(path: String, kwargs: Kwargs) -> Result<bool> {
    kwargs.warn_unused();
    let path = absolute(&path, &format!("File path must be absolute: {path}"))?;
    let was_there = fs::symlink_metadata(&path).is_ok();
    tree::remove_path(path.as_ref()).map(|()| was_there)
}

/// Removes an empty folder, or with `recurse` a tree of them. Says whether all went.
///
/// `older_than` spares those that changed within so many days. `verbose` lists what went and why
/// the others did not.
#[function]
fn rmdir(
    path: String,
    #[default(false)] recurse: bool,
    #[default(false)] verbose: bool,
    older_than: Option<i64>,
) -> Result<Value> {
    let path = PathBuf::from(folder(absolute(&path, NOT_ABSOLUTE)?)?);
    let days = older_than.filter(|days| *days != 0);
    let age = |file: fs::Metadata| Timestamp::now().as_second().saturating_sub(file.mtime());
    let is_old = |path: &Path| {
        let age = fs::metadata(path).map_or(0, age);
        days.is_none_or(|days| age >= days.saturating_mul(SECONDS_PER_DAY))
    };
    let mut folders = vec![path.clone()];
    tree::walk(&path, (!recurse).then_some(0), &mut |item| {
        folders.extend(item.is_folder.then(|| item.path.to_owned()));
        Ok(())
    })?;
    let (mut deleted, mut errors) = (Vec::new(), Vec::new());
    for folder in folders.iter().rev().filter(|folder| is_old(folder)) {
        match fs::remove_dir(folder) {
            Ok(()) => deleted.push(text_of(folder)),
            Err(error) => errors.push(list![text_of(folder), os_error(&error, folder)]),
        }
    }
    let result = errors.is_empty() && (recurse || !deleted.is_empty());
    let details = map! { "deleted" => deleted, "errors" => errors, "result" => result };
    Ok(if verbose { details.into() } else { result.into() })
}

/// Renames a file or a folder within one file system.
#[function]
fn rename(src: String, dst: String) -> Result<bool> {
    let (src, dst) = (absolute(&src, NOT_ABSOLUTE)?, expand_user(&dst));
    let failed = |_| Error::Execution(format!("Could not rename '{src}' to '{dst}'"));
    fs::rename(&src, &dst).map(|()| true).map_err(failed)
}

/// Moves a file or a folder, into `dst` if that is a folder.
///
/// Between file systems it is copied and then removed, unless `disallow_copy_and_unlink` is set.
#[function]
fn r#move(
    src: String,
    dst: String,
    #[default(false)] disallow_copy_and_unlink: bool,
) -> Result<Value> {
    if disallow_copy_and_unlink {
        return rename(src, dst).map(Value::from);
    }
    let src = absolute(&src, "Source path must be absolute.")?;
    let dst = absolute(&dst, "Destination path must be absolute.")?;
    relocate(&src, &dst).map_err(Error::during(format!("Unable to move '{src}' to '{dst}'")))?;
    Ok(map! { "result" => true, "comment" => format!("'{src}' moved to '{dst}'") }.into())
}

fn relocate(src: &str, dst: &str) -> Result<()> {
    let mut dest = PathBuf::from(dst);
    if dest.is_dir() && paths::real(src) != paths::real(dst) {
        dest.push(paths::split(src.trim_end_matches('/')).1);
        if dest.exists() {
            let message = format!("Destination path '{}' already exists", dest.display());
            return Err(Error::Execution(message));
        }
    }
    match fs::rename(src, &dest) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            tree::relocate(src.as_ref(), &dest)
        }
        renamed => renamed.map_err(Error::on(src.as_ref())),
    }
}

/// Copies a file, or with `recurse` what a folder holds. The copy gets the owner and mode of `src`.
///
/// `remove_existing` first removes the folder `dst`, and keeps the modes within `src`.
#[function]
fn copy(
    src: String,
    dst: String,
    #[default(false)] recurse: bool,
    #[default(false)] remove_existing: bool,
) -> Result<bool> {
    let (src, dst) = (absolute(&src, NOT_ABSOLUTE)?, expand_user(&dst));
    let missing = |_| Error::Execution(format!("No such file or directory '{src}'"));
    let original = fs::metadata(&src).map_err(missing)?;
    let (from, to) = (paths::real(&src), paths::real(&dst));
    if (original.is_dir() || to.is_dir()) && !recurse {
        let message = "Cannot copy overwriting a directory without recurse flag set to true!";
        return Err(Error::Invocation(message.into()));
    }
    let copied = if to.starts_with(&from) || (remove_existing && from.starts_with(&to)) {
        Err(Error::Execution("one lies within the other".into()))
    } else if original.is_dir() && to.exists() && !to.is_dir() {
        Err(Error::Execution(format!("'{dst}' is not a folder")))
    } else if original.is_dir() && remove_existing {
        tree::copy(&from, &to, &Permissions::default())
    } else if original.is_dir() {
        copy_into(&from, &to)
    } else {
        copy_file(&from, &to, Some(original.mode()))
    };
    copied.map_err(|cause| {
        tracing::error!("{cause}");
        Error::Execution(format!("Could not copy '{src}' to '{dst}'"))
    })?;
    let owned = unix::chown(&to, Some(original.uid()), Some(original.gid()));
    match owned.and_then(|()| fs::set_permissions(&to, original.permissions())) {
        // Only root may give a file away.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(true),
        finished => finished.map(|()| true).map_err(Error::on(&to)),
    }
}

/// The copy gets no set-id bits, since it does not have its owner yet.
fn copy_file(from: &Path, to: &Path, mode: Option<u32>) -> Result<()> {
    if fs::metadata(from).is_ok_and(|file| file.file_type().is_fifo()) {
        return Err(Error::Execution(format!("'{}' is a named pipe", from.display())));
    }
    let mut source = File::open(from).map_err(Error::on(from))?;
    replace(to, mode.map(|mode| mode & 0o777), |copy| {
        io::copy(&mut source, copy).map(drop).map_err(Error::on(to))
    })
}

/// As in Salt, this keeps no modes, and leaves out links to folders.
fn copy_into(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to).map_err(Error::on(to))?;
    tree::walk(from, None, &mut |item| {
        let copy = to.join(item.path.strip_prefix(from).map_err(Error::during(from.display()))?);
        match item.is_folder {
            true if item.path.is_symlink() => Ok(()),
            true => fs::create_dir_all(&copy).map_err(Error::on(&copy)),
            false => copy_file(item.path, &copy, None),
        }
    })
}

/// Makes `path` another name of the file `src`.
#[function]
fn link(src: String, path: String) -> Result<bool> {
    let src = absolute(&src, NOT_ABSOLUTE)?;
    fs::hard_link(&src, &path).map(|()| true).map_err(|error| {
        let cause = os_error(&error, &src);
        Error::Execution(format!("Could not create '{path}': {cause} -> '{path}'"))
    })
}

/// Makes `path` a symbolic link to `src`. `force` or `atomic` has it replace a file or a link.
#[function]
fn symlink(
    src: String,
    path: String,
    #[default(false)] force: bool,
    #[default(false)] atomic: bool,
    // A broken link is met as a link, so the answer is the same either way.
    #[default(true)] _follow_symlinks: bool,
) -> Result<bool> {
    let path = absolute(&path, &format!("Link path must be absolute: {path}"))?;
    let refusal = match fs::read_link(&path) {
        Ok(target) if paths::is_same_target(&target, &src) => {
            return Ok(true);
        }
        Ok(_) => Some("Found existing symlink"),
        Err(_) => Path::new(&path).exists().then_some("Existing path is not a symlink"),
    };
    if let Some(refusal) = refusal.filter(|_| !force && !atomic) {
        return Err(Error::Execution(format!("{refusal}: {path}")));
    }
    let placed = put_in_place(path.as_ref(), |name| unix::symlink(&src, name));
    placed.map(|()| true).map_err(|_| Error::Execution(format!("Could not create '{path}'")))
}
