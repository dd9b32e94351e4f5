//! The copies that `backup: minion` keeps.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use saltire_value::{Value, python};

use super::{Permissions, install, normalize};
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
    let mut original = File::open(path).map_err(Error::on(path))?;
    let stat = rustix::fs::fstat(&original).map_err(|error| Error::on(path)(error.into()))?;
    install(copy, &Permissions::of(&stat), |file| {
        io::copy(&mut original, file).map(drop).map_err(Error::on(copy))
    })
}
