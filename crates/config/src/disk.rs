//! The daemons' own files. Every error names its path, and no file is ever seen half written.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

/// Starts the name of a file that is still being written.
pub const UNFINISHED_PREFIX: &str = ".tmp";

/// For `map_err`: the same error, with `path` in its message.
pub fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// `None` in place of the error that says there is no such file.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if_present(fs::read(path)).map_err(at(path))
}

pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    let decode = |bytes: Vec<u8>| {
        crate::decode_text(&bytes).map_err(|it| at(path)(io::Error::other(it.to_string())))
    };
    read(path)?.map(decode).transpose()
}

/// Removes a file, and says whether there was one.
pub fn remove(path: &Path) -> io::Result<bool> {
    Ok(if_present(fs::remove_file(path)).map_err(at(path))?.is_some())
}

/// The names in a folder, in no order. A missing folder has none.
pub fn names(folder: &Path) -> io::Result<Vec<String>> {
    let entries = if_present(fs::read_dir(folder)).map_err(at(folder))?.into_iter().flatten();
    let names = entries.map(|entry| Ok(entry.map_err(at(folder))?.file_name().into_string().ok()));
    names.filter_map(Result::transpose).collect()
}

/// Makes a folder with `mode`, if it is missing. Whatever the umask, others cannot write its new parents.
pub fn make_folder(folder: &Path, mode: u32) -> io::Result<()> {
    let make = |path, mode| DirBuilder::new().recursive(true).mode(mode).create(path);
    folder.parent().map_or(Ok(()), |parent| make(parent, 0o755)).map_err(at(folder))?;
    make(folder, mode).map_err(at(folder))
}

/// Replaces a file, and returns once the new content would survive a power cut.
pub fn write(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let file = stage(path, content, mode).map_err(at(path))?;
    file.as_file().sync_all().map_err(at(path))?;
    file.persist(path).map_err(|it| at(path)(it.error))?;
    sync_parent(path)
}

/// As [`write`], but fails with `AlreadyExists` rather than replace a file.
pub fn write_new(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let file = stage(path, content, mode).map_err(at(path))?;
    file.as_file().sync_all().map_err(at(path))?;
    file.persist_noclobber(path).map_err(|it| at(path)(it.error))?;
    sync_parent(path)
}

/// Replaces a file that is not worth waiting for the disk. After a power cut it may be empty.
pub fn write_cache(path: &Path, content: &[u8]) -> io::Result<()> {
    let file = stage(path, content, 0o600).map_err(at(path))?;
    file.persist(path).map(drop).map_err(|it| at(path)(it.error))
}

/// Takes the lock that only one daemon may hold. It lasts until the file is closed.
pub fn claim(folder: &Path, name: &str) -> io::Result<File> {
    make_folder(folder, 0o750)?;
    let path = folder.join(name);
    let file =
        File::options().append(true).create(true).mode(0o600).open(&path).map_err(at(&path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(at(&path)(io::Error::other("another daemon is running, and holds this lock")))
        }
        Err(TryLockError::Error(error)) => Err(at(&path)(error)),
    }
}

/// Makes the coming or going of `path` durable.
pub fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(parent(path)).and_then(|folder| folder.sync_all()).map_err(at(path))
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn stage(path: &Path, content: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::with_prefix_in(UNFINISHED_PREFIX, parent(path))?;
    file.as_file_mut().write_all(content)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    Ok(file)
}
