//! Noticing that the store has been put back from a copy.
//!
//! A restored store says "never sent" of jobs that were sent after the copy was made. So a mark
//! lies beside it, made anew at each start and each stop, and the store records that file's inode
//! and change time. No copy of the mark has those, and no older store has the present ones.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use saltire_config::disk;

pub struct Mark(PathBuf);

impl Mark {
    pub fn beside(store: &Path) -> Self {
        Self(store.with_extension("mark"))
    }

    pub fn identity(&self) -> io::Result<Option<String>> {
        let found = disk::if_present(fs::metadata(&self.0)).map_err(disk::at(&self.0))?;
        Ok(found.map(|it| format!("{}:{}.{}", it.ino(), it.ctime(), it.ctime_nsec())))
    }

    pub fn renew(&self) -> io::Result<Option<String>> {
        disk::write(&self.0, b"", 0o600)?;
        self.identity()
    }
}
