//! The copies that the `backup` argument keeps.

use std::fs::{DirBuilder, FileTimes};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use saltire_value::{Value, python};

use super::normalize;
use super::replace::copy_attributes;
use super::tree::{Pinned, open_to_read};
use crate::execution::config;
use crate::{Context, Error, Result};

/// Keeps a copy of a file that is about to be replaced, if `backup` or else the `backup_mode`
/// setting asks for one. It is where Salt's is: `<cachedir>/file_backup/<path>_<time>`.
pub(crate) fn back_up(context: &Context, path: &Path, backup: Option<&Value>) -> Result<()> {
    let mode = match backup.filter(|backup| backup.is_truthy()) {
        None => config::lookup(context, "backup_mode")?.filter(Value::is_truthy),
        given => given.cloned(),
    };
    match mode.as_ref().map(python::str).as_deref() {
        None => return Ok(()),
        Some("minion" | "both") => {}
        Some(other) => {
            tracing::warn!("The backup mode '{other}' keeps no copy, as in Salt; 'minion' does");
            return Ok(());
        }
    }
    let stamp =
        TimeZone::system().to_datetime(Timestamp::now()).strftime("%a_%b_%d_%H:%M:%S_%6f_%Y");
    let mut copy = context.config.cachedir.join("file_backup").into_os_string();
    copy.extend([normalize(path).into_os_string(), format!("_{stamp}").into()]);
    let copy = Path::new(&copy);
    let folder = copy.parent().unwrap_or(copy);
    // The folders above the original may have been all that kept it private.
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::on(folder))?;
    copy_aside(path, copy).map_err(Error::on(copy))
}

/// The copy has the file's owner, mode, ACL and times. A link at its name is replaced, not followed.
pub(super) fn copy_aside(path: &Path, copy: &Path) -> io::Result<()> {
    let mut original = open_to_read(path)?;
    let pinned = Pinned::name(copy)?;
    let copy = &pinned.path();
    let metadata = original.metadata()?;
    let mut staged = tempfile::NamedTempFile::new_in(copy.parent().unwrap_or(copy))?;
    io::copy(&mut original, &mut staged)?;
    let file = staged.as_file();
    // One that cannot be given away stays private. So does one without its ACL, whose mask would
    // become the rights of the group.
    let owned = fchown(file, Some(metadata.uid()), Some(metadata.gid()));
    if owned.and_then(|()| copy_attributes(&original, file)).is_ok() {
        file.set_permissions(metadata.permissions())?;
    }
    let times = FileTimes::new().set_accessed(metadata.accessed()?);
    file.set_times(times.set_modified(metadata.modified()?))?;
    Ok(staged.persist(copy).map(drop)?)
}
