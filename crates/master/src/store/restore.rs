//! Noticing that the store has been put back from a copy.
//!
//! A restored store says "never sent" of jobs that were sent after the copy was made. So a mark
//! lies beside it, made anew at each start and each stop, and the store records that file's name,
//! inode and birth time. No copy of the mark has those, and no older store has the present ones.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use saltire_config::disk;
use saltire_protocol::crypto::random_hex;

const PREFIX: &str = "mark.";

pub struct Marks(PathBuf);

impl Marks {
    pub fn beside(store: &Path) -> Self {
        Self(store.with_file_name(""))
    }

    pub fn has(&self, identity: &str) -> io::Result<bool> {
        Ok(self.all()?.iter().any(|(_, it)| it == identity))
    }

    /// Makes a mark, and gives its identity. The old one stays until the store has recorded this.
    pub fn add(&self) -> io::Result<String> {
        let path = self.0.join(format!("{PREFIX}{}", random_hex()));
        disk::write(&path, b"", 0o600)?;
        identity(&path)
    }

    pub fn keep_only(&self, identity: &str) -> io::Result<()> {
        let others = self.all()?.into_iter().filter(|(_, it)| it != identity);
        others
            .into_iter()
            .try_for_each(|(path, _)| disk::remove(&path).and_then(|_| disk::sync_parent(&path)))
    }

    fn all(&self) -> io::Result<Vec<(PathBuf, String)>> {
        let names = disk::names(&self.0)?.into_iter().filter(|name| name.starts_with(PREFIX));
        names
            .map(|name| self.0.join(name))
            .map(|path| identity(&path).map(|it| (path, it)))
            .collect()
    }
}

fn identity(mark: &Path) -> io::Result<String> {
    let (name, it) =
        (mark.file_name().unwrap_or_default(), fs::metadata(mark).map_err(disk::at(mark))?);
    // The change time would also move with `chown -R`, so it serves only where there is no other.
    let born = it.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let made = born.map_or((it.ctime(), it.ctime_nsec()), |it| {
        (it.as_secs() as i64, it.subsec_nanos().into())
    });
    Ok(format!("{} {} {}.{}", name.display(), it.ino(), made.0, made.1))
}
