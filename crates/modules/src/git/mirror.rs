//! One remote's copy on this host, which any number of processes share.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use saltire_config::git::{Mount, Remote};
use saltire_config::{CommonConfig, disk};
use sha2::{Digest, Sha256};

use super::program::{FETCH_LIMIT, Git};
use super::{Refs, Subtree, lock, tree};
use crate::error::fail;
use crate::{Error, Result};

// What a mirror's folder holds.
const REPOSITORY: &str = "repository";
const REFS: &str = "refs";
const FILES: &str = "files";
/// Held by whoever writes. The kernel lets go of it when its holder dies.
const LOCK: &str = "lock";
/// There once a fetch has failed, so that readers do not each try again.
const FAILED: &str = "failed";
/// There while the operator holds updates back.
const HELD: &str = "held";

/// How long a reader waits for the first fetch.
const PATIENCE: Duration = Duration::from_secs(30);

/// The age at which a lock file of git's can have no living owner.
const STALE_AFTER: Duration = FETCH_LIMIT;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Files,
    Pillar,
}

#[derive(Clone)]
pub struct Mirror {
    pub remote: Arc<Remote>,
    folder: PathBuf,
    known: Arc<Mutex<Option<Known>>>,
}

/// The list of refs that was read last.
struct Known {
    /// Tells whether its file is still the same.
    stamp: (u64, i64, i64),
    refs: Arc<Refs>,
}

impl Use {
    fn folder(self, config: &CommonConfig) -> PathBuf {
        let name = if self == Self::Files { "gitfs" } else { "git_pillar" };
        let folder = config.cachedir.join("git").join(name);
        // Git runs in another folder than we do.
        std::path::absolute(&folder).unwrap_or(folder)
    }

    /// A mirror for each remote that is configured for this use. Several may share a copy.
    pub fn mirrors(self, config: &CommonConfig) -> Vec<Mirror> {
        let mirror = |remote| Mirror::new(config, self, remote);
        let groups = config.git.pillars.iter().flat_map(|(_, group)| group);
        match self {
            Self::Files => config.git.files.iter().map(|it| mirror(&it.remote)).collect(),
            Self::Pillar => groups.map(|it| mirror(&it.remote)).collect(),
        }
    }

    /// Removes the copies of remotes that are no longer configured.
    pub fn prune(self, config: &CommonConfig) -> io::Result<()> {
        let (folder, mirrors) = (self.folder(config), self.mirrors(config));
        let copies = disk::names(&folder)?.into_iter().map(|name| folder.join(name));
        copies
            .filter(|copy| mirrors.iter().all(|mirror| mirror.folder != *copy))
            .try_for_each(|copy| fs::remove_dir_all(&copy).map_err(disk::at(&copy)))
    }
}

impl Mirror {
    pub(crate) fn new(config: &CommonConfig, purpose: Use, remote: &Remote) -> Self {
        let Remote { address, refspecs, depth, .. } = remote;
        let name =
            hex::encode(&Sha256::digest(format!("{:?}", (&address.url, refspecs, depth)))[..16]);
        let folder = purpose.folder(config).join(name);
        Self { remote: Arc::new(remote.clone()), folder, known: Arc::default() }
    }

    pub fn url(&self) -> &str {
        &self.remote.address.url
    }

    pub fn shares_copy_with(&self, other: &Self) -> bool {
        self.folder == other.folder
    }

    /// Fetches, and says whether a branch or a tag has changed. If this fails, nothing has.
    pub fn update(&self) -> Result<bool> {
        let _turn = self.take_turn(FETCH_LIMIT)?;
        if self.path(HELD).exists() {
            let url = self.url();
            return fail(format!(
                "Updates of {url} are held back until fileserver.clear_lock is run"
            ));
        }
        self.fetch()
    }

    /// Holds updates back, or lets them go on. Says whether that is a change.
    pub fn hold(&self, is_held: bool) -> Result<bool> {
        let (_turn, held) = (self.take_turn(FETCH_LIMIT)?, self.path(HELD));
        let was_held = held.exists();
        let done =
            if is_held { disk::write(&held, b"", 0o600) } else { disk::remove(&held).map(drop) };
        done.map(|()| was_held != is_held).map_err(self.failure("lock"))
    }

    /// Removes the copy. Whoever next reads it fetches it anew.
    pub fn clear(&self) -> Result<()> {
        let _turn = self.take_turn(FETCH_LIMIT)?;
        for file in [REFS, FAILED] {
            disk::remove(&self.path(file)).map_err(self.failure("clear"))?;
        }
        for folder in [REPOSITORY, FILES] {
            disk::if_present(fs::remove_dir_all(self.path(folder)))
                .map_err(self.failure("clear"))?;
        }
        Ok(())
    }

    /// The folder that `mount` names in the ref `name`, or in the fallback. `None` if neither exists.
    pub(crate) fn subtree(
        &self,
        refs: &Refs,
        name: &str,
        mount: &Mount,
    ) -> Result<Option<Subtree>> {
        let (repository, remote) = (self.path(REPOSITORY), &self.remote);
        let resolve = |name: &str| refs.resolve(&Git(&repository), name, &remote.ref_types);
        let Some(id) = resolve(name).or_else(|| resolve(remote.fallback.as_ref()?)) else {
            return Ok(None);
        };
        let subtree = Subtree::new(repository, self.path(FILES), &id, mount.clone());
        subtree.map(Some).map_err(self.failure("read"))
    }

    fn fetch(&self) -> Result<bool> {
        self.try_fetch().map_err(|cause| {
            disk::write_cache(&self.path(FAILED), b"").ok();
            let kept = if self.path(REFS).exists() { " (its last good copy is kept)" } else { "" };
            Error::Execution(format!("Cannot fetch {}{kept}: {cause}", self.url()))
        })
    }

    fn try_fetch(&self) -> Result<bool, Box<dyn std::error::Error>> {
        let (repository, list) = (self.path(REPOSITORY), self.path(REFS));
        let (git, before) = (Git(&repository), disk::read(&list)?);
        if before.is_none() {
            git.read(&["init", "--quiet", "--bare", "--template="])?;
        }
        remove_stale_locks(&repository)?;
        git.fetch(&self.remote, &self.folder)?;
        let after = Refs::list(&git)?;
        let has_changed = before.as_ref() != Some(&after);
        if has_changed {
            disk::write(&list, &after, 0o600)?;
            if let Err(error) = tree::remove_unused(&self.path(FILES)) {
                tracing::warn!("Cannot tidy the copy of {}: {error}", self.url());
            }
        }
        Ok(has_changed)
    }

    /// The refs of the last fetch that succeeded. Without one, to serve nothing would be to lie.
    pub(super) fn refs(&self) -> Result<Arc<Refs>> {
        if let Some(refs) = self.read_refs().map_err(self.failure("read"))? {
            return Ok(refs);
        }
        if !self.path(FAILED).exists() {
            let _turn = self.take_turn(PATIENCE)?;
            if !self.path(REFS).exists()
                && !self.path(FAILED).exists()
                && let Err(error) = self.fetch()
            {
                tracing::error!("{error}");
            }
        }
        let never =
            || Error::Execution(format!("{} has never been fetched; see the log", self.url()));
        self.read_refs().map_err(self.failure("read"))?.ok_or_else(never)
    }

    fn read_refs(&self) -> io::Result<Option<Arc<Refs>>> {
        let path = self.path(REFS);
        let Some(metadata) = disk::if_present(path.metadata())? else { return Ok(None) };
        let stamp = (metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
        let mut known = lock(&self.known);
        if known.as_ref().is_none_or(|known| known.stamp != stamp) {
            *known = disk::read(&path)?.map(|it| Known { stamp, refs: Arc::new(Refs::parse(&it)) });
        }
        Ok(known.as_ref().map(|known| Arc::clone(&known.refs)))
    }

    fn take_turn(&self, patience: Duration) -> Result<File> {
        let open = || File::options().append(true).create(true).open(self.path(LOCK));
        let file = disk::make_folder(&self.folder, 0o700).and_then(|()| open());
        let (file, start) = (file.map_err(self.failure("lock"))?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(self.failure("lock")(error)),
                Err(TryLockError::WouldBlock) if start.elapsed() > patience => {
                    return fail(format!("{} is still being fetched", self.url()));
                }
                Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(20)),
            }
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn failure<E: std::fmt::Display>(&self, verb: &str) -> impl FnOnce(E) -> Error {
        move |cause| Error::Execution(format!("Cannot {verb} the copy of {}: {cause}", self.url()))
    }
}

/// Removes the lock files of a `git` that was killed, which would fail every later fetch.
fn remove_stale_locks(folder: &Path) -> io::Result<()> {
    for name in disk::names(folder)?.into_iter().filter(|name| name != "objects") {
        let path = folder.join(&name);
        let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
        if name.ends_with(".lock") && age().is_some_and(|age| age > STALE_AFTER) {
            disk::remove(&path)?;
        } else if path.is_dir() {
            remove_stale_locks(&path)?;
        }
    }
    Ok(())
}
