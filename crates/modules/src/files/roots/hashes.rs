//! Hashes of files, remembered for as long as the files stay the same.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use saltire_config::HashType;

use crate::files::{FileHash, hash_of};

const MAX_ENTRIES: usize = 200_000;

/// A second write within one tick of a file system's clock leaves the times as they were, so a
/// hash is kept only once its file is older than the coarsest tick.
const SETTLED_SECONDS: u64 = 2;

/// A device and an inode. Links give one file any number of paths, so those would be no bound.
type FileId = (u64, u64);

#[derive(PartialEq)]
struct Version {
    size: u64,
    modified: (i64, i64),
    /// Tools such as `rsync` set the time of modification back; nothing can set this one.
    changed: (i64, i64),
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    fn is_settled(&self, now: SystemTime) -> bool {
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        now.saturating_sub(self.changed.0.unsigned_abs()) > SETTLED_SECONDS
    }
}

pub(super) struct Hashes {
    hash_type: HashType,
    known: Mutex<HashMap<FileId, (Version, FileHash)>>,
}

impl Hashes {
    pub(super) fn new(hash_type: HashType) -> Self {
        Self { hash_type, known: Mutex::default() }
    }

    pub(super) fn of(&self, file: &File, now: SystemTime) -> io::Result<FileHash> {
        let metadata = file.metadata()?;
        let (id, version) = ((metadata.dev(), metadata.ino()), Version::of(&metadata));
        if let Some((_, hash)) = self.known().get(&id).filter(|(known, _)| *known == version) {
            return Ok(hash.clone());
        }
        let hash = hash_of(self.hash_type, file)?;
        if version.is_settled(now) {
            let mut known = self.known();
            if known.len() >= MAX_ENTRIES {
                known.clear();
            }
            known.insert(id, (version, hash.clone()));
        }
        Ok(hash)
    }

    fn known(&self) -> MutexGuard<'_, HashMap<FileId, (Version, FileHash)>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Seek;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_settled_file_is_read_once_until_it_changes() {
        let scratch = tempfile::NamedTempFile::new().unwrap();
        let hashes = Hashes::new("md5".parse().unwrap());
        let bytes_read = |now| {
            let mut file = File::open(&scratch).unwrap();
            hashes.of(&file, now).unwrap();
            file.stream_position().unwrap()
        };
        let (early, late) = (SystemTime::now(), SystemTime::now() + Duration::from_secs(3600));
        fs::write(&scratch, "one").unwrap();
        assert_eq!([early, early, late, late].map(bytes_read), [3, 3, 3, 0]);
        fs::write(&scratch, "three").unwrap();
        assert_eq!([late, late].map(bytes_read), [5, 0]);
    }
}
