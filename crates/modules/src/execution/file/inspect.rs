//! What is at a path.

use std::collections::HashMap;
use std::fs::{self, FileType, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use rustix::fs::Access;
use saltire_value::{Map, Value, map};

use super::content::hash;
use super::owners::{group_name, user_name};
use super::{absolute, text_of};
use crate::files::{Mode, expand_user, paths, tree};
use crate::function::Function;
use crate::{Context, Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![
        access,
        directory_exists,
        diskusage,
        file_exists,
        is_blkdev,
        is_chrdev,
        is_fifo,
        is_hardlink,
        is_link,
        lstat,
        path_exists_glob,
        readdir,
        readlink,
        stats,
        statvfs,
    ]
}

/// Says whether a path leads to a regular file.
#[function]
fn file_exists(path: String) -> bool {
    Path::new(&expand_user(&path)).is_file()
}

/// Says whether a path leads to a folder.
#[function]
fn directory_exists(path: String) -> bool {
    Path::new(&expand_user(&path)).is_dir()
}

/// Says whether a path with wildcards matches anything.
#[function]
fn path_exists_glob(path: String) -> Result<bool> {
    Ok(!paths::glob(&expand_user(&path))?.is_empty())
}

/// Says whether a path is a symbolic link. With `nostat`, only its folder is asked.
#[function]
fn is_link(path: String, #[default(false)] nostat: bool) -> Result<bool> {
    if !nostat {
        return Ok(Path::new(&expand_user(&path)).is_symlink());
    }
    let (folder, name) = paths::split(&path);
    let mut entries = fs::read_dir(folder).map_err(Error::on(folder.as_ref()))?.flatten();
    let entry = entries.find(|entry| entry.file_name() == name);
    Ok(entry.is_some_and(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())))
}

/// Says whether a file has several names. Returns an empty dict if there is no such file.
#[function]
fn is_hardlink(path: String) -> Result<Value> {
    let found = fs::symlink_metadata(absolute(&path, "Path to file must be absolute.")?);
    Ok(found.map_or_else(|_| Map::new().into(), |file| (file.nlink() > 1).into()))
}

/// Says whether a path leads to a block device.
#[function]
fn is_blkdev(name: String) -> Result<bool> {
    is_of_kind(&name, FileType::is_block_device)
}

/// Says whether a path leads to a character device.
#[function]
fn is_chrdev(name: String) -> Result<bool> {
    is_of_kind(&name, FileType::is_char_device)
}

/// Says whether a path leads to a named pipe.
#[function]
fn is_fifo(name: String) -> Result<bool> {
    is_of_kind(&name, FileType::is_fifo)
}

fn is_of_kind(path: &str, test: fn(&FileType) -> bool) -> Result<bool> {
    match fs::metadata(expand_user(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        found => Ok(test(&found.map_err(Error::on(path.as_ref()))?.file_type())),
    }
}

/// Says whether the minion can find (`f`), read (`r`), write (`w`) or run (`x`) a file.
#[function]
fn access(path: String, mode: String) -> Result<bool> {
    let path = absolute(&path, "Path to link must be absolute.")?;
    let access = match mode.as_str() {
        "f" | "0" => Access::EXISTS,
        "x" | "1" => Access::EXEC_OK,
        "w" | "2" => Access::WRITE_OK,
        "r" | "4" => Access::READ_OK,
        _ => return Err(Error::Invocation("Invalid mode specified.".into())),
    };
    Ok(rustix::fs::access(path, access).is_ok())
}

/// Returns where a symbolic link points, or with `canonicalize` where it leads in the end.
///
/// `$NAME` and `${NAME}` in the path stand for the minion's environment variables.
#[function]
fn readlink(path: String, #[default(false)] canonicalize: bool) -> Result<Value> {
    let path = paths::expand_variables(&expand_user(&path));
    absolute(&path, &format!("Path to link must be absolute: {path}"))?;
    let target = fs::read_link(&path)
        .map_err(|_| Error::Invocation(format!("A valid link was not specified: {path}")))?;
    Ok(text_of(&if canonicalize { paths::real(&path) } else { target }))
}

/// Returns the names in a folder, `.` and `..` first.
#[function]
fn readdir(path: String) -> Result<Value> {
    let path = folder(absolute(&path, "Dir path must be absolute.")?)?;
    let entries = fs::read_dir(&path).map_err(Error::on(path.as_ref()))?;
    let names = entries.map(|entry| Ok(text_of(entry?.file_name().as_ref())));
    let all = [".", ".."].into_iter().map(|name| Ok(name.into())).chain(names);
    all.collect::<Result<_, _>>().map_err(Error::on(path.as_ref()))
}

pub(super) fn folder(path: String) -> Result<String> {
    if !Path::new(&path).is_dir() {
        return Err(Error::Invocation(format!("A valid directory was not specified: {path}")));
    }
    Ok(path)
}

/// Returns the fields of `lstat(2)`, or an empty dict if there is nothing at the path.
#[function]
fn lstat(path: String) -> Result<Map> {
    let path = absolute(&path, "Path to file must be absolute.")?;
    let Ok(file) = fs::symlink_metadata(path) else { return Ok(Map::new()) };
    let [atime, mtime, ctime] = times(&file);
    Ok(map! {
        "st_atime" => atime,
        "st_ctime" => ctime,
        "st_gid" => file.gid(),
        "st_mode" => file.mode(),
        "st_mtime" => mtime,
        "st_nlink" => file.nlink(),
        "st_size" => file.size(),
        "st_uid" => file.uid(),
    })
}

/// Returns a file's type, owner, mode, size and times, and with `hash_type` its hash as `sum`.
#[function]
fn stats(
    path: String,
    hash_type: Option<String>,
    #[default(true)] follow_symlinks: bool,
) -> Result<Map> {
    let file = metadata(&path, follow_symlinks)?;
    let path = expand_user(&path);
    let [atime, mtime, ctime] = times(&file);
    let mut stats = map! {
        "inode" => file.ino(),
        "uid" => file.uid(),
        "gid" => file.gid(),
        "group" => group_name(file.gid()),
        "user" => user_name(file.uid()),
        "atime" => atime,
        "mtime" => mtime,
        "ctime" => ctime,
        "size" => file.size(),
        "mode" => Mode::of(file.mode()).to_string(),
    };
    if let Some(form) = hash_type.filter(|form| !form.is_empty()) {
        stats.insert("sum", hash(Path::new(&path), &form)?);
    }
    stats.insert("type", kind_names(&file).1);
    let whole = std::path::absolute(&path).map_err(Error::on(path.as_ref()))?;
    match follow_symlinks {
        true => stats.insert("target", text_of(&paths::real(whole))),
        false => stats.insert("target", paths::tidy(&whole.to_string_lossy())),
    };
    Ok(stats)
}

/// A broken link stands for itself.
pub(super) fn metadata(path: &str, follow: bool) -> Result<Metadata> {
    let path = expand_user(path);
    let followed = follow.then(|| fs::metadata(&path).ok()).flatten();
    let found = followed.or_else(|| fs::symlink_metadata(&path).ok());
    found.ok_or_else(|| Error::Execution(format!("Path not found: {path}")))
}

/// The letter that `file.find` has for a file's type, and the word that `file.stats` has.
pub(super) fn kind_names(file: &Metadata) -> (char, &'static str) {
    use rustix::fs::FileType as Kind;
    match Kind::from_raw_mode(file.mode()) {
        Kind::BlockDevice => ('b', "block"),
        Kind::CharacterDevice => ('c', "char"),
        Kind::Directory => ('d', "dir"),
        Kind::Fifo => ('p', "pipe"),
        Kind::Socket => ('s', "socket"),
        Kind::Symlink => ('l', "link"),
        Kind::RegularFile | Kind::Unknown => ('f', "file"),
    }
}

fn times(file: &Metadata) -> [f64; 3] {
    let seconds = |whole: i64, nanoseconds: i64| whole as f64 + nanoseconds as f64 * 1e-9;
    [
        seconds(file.atime(), file.atime_nsec()),
        seconds(file.mtime(), file.mtime_nsec()),
        seconds(file.ctime(), file.ctime_nsec()),
    ]
}

/// Returns the fields of `statvfs(3)` for the file system that a path is on.
#[function]
fn statvfs(path: String) -> Result<Map> {
    let path = absolute(&path, "File path must be absolute.")?;
    let found = nix::sys::statvfs::statvfs(path.as_str())
        .map_err(|_| Error::Execution(format!("Could not statvfs '{path}'")))?;
    Ok(map! {
        "f_bavail" => found.blocks_available(),
        "f_bfree" => found.blocks_free(),
        "f_blocks" => found.blocks(),
        "f_bsize" => found.block_size(),
        "f_favail" => found.files_available(),
        "f_ffree" => found.files_free(),
        "f_files" => found.files(),
        "f_flag" => found.flags().bits(),
        "f_frsize" => found.fragment_size(),
        "f_namemax" => found.name_max(),
    })
}

/// Returns the size in bytes of a file, or of all the files beneath a folder, each counted once.
#[function]
fn diskusage(path: String) -> Result<u64> {
    let mut sizes = HashMap::new();
    let mut count = |path: &Path| {
        let file = fs::metadata(path).ok().filter(|file| !file.is_dir());
        sizes.extend(file.map(|file| ((file.dev(), file.ino()), file.size())));
        Ok(())
    };
    count(path.as_ref())?;
    tree::walk(path.as_ref(), None, &mut |item| count(item.path))?;
    Ok(sizes.values().sum())
}
