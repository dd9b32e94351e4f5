//! The times that `file.touch` gives a file.

use std::path::Path;

use rustix::fs::{AtFlags, Timespec, Timestamps, UTIME_NOW, utimensat};
use saltire_value::Value;

use super::Entry;
use super::tree::Pinned;
use crate::function::FromArgument;
use crate::{Error, Result};

pub(crate) struct Times(Timestamps);

impl Times {
    /// Each is in seconds since 1970, or else the present.
    pub(crate) fn new(atime: Option<Value>, mtime: Option<Value>) -> Result<Self> {
        Ok(Self(Timestamps { last_access: moment(atime)?, last_modification: moment(mtime)? }))
    }

    pub(crate) fn set_on(&self, path: &Path) -> Result<()> {
        let pinned = Pinned::target(path).map_err(Error::on(path))?;
        let Entry { folder, name, .. } = pinned.entry();
        utimensat(folder, name, &self.0, AtFlags::SYMLINK_NOFOLLOW)
            .map_err(|error| Error::on(path)(error.into()))
    }
}

fn moment(written: Option<Value>) -> Result<Timespec> {
    match written.map(f64::from_argument) {
        None => Ok(Timespec { tv_sec: 0, tv_nsec: UTIME_NOW }),
        Some(Ok(seconds)) if seconds.is_finite() => Ok(Timespec {
            tv_sec: seconds.floor() as _,
            tv_nsec: (seconds.rem_euclid(1.0) * 1e9) as _,
        }),
        Some(_) => Err(Error::Invocation("atime and mtime must be integers".into())),
    }
}
