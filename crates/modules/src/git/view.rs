//! Keeping a run on the commits that it first saw, while fetches go on.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::{Mirror, Refs, lock};
use crate::Result;

/// Rises when this process's pinned views are to catch up.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// Has this process's pinned views catch up, so that a run sees an update that it asked for.
pub fn catch_up() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
}

/// A mirror as one reader sees it.
#[derive(Clone)]
pub(crate) struct View {
    pub mirror: Mirror,
    /// If set, what it first saw is what it goes on seeing.
    pin: Option<Arc<Mutex<Option<Pinned>>>>,
}

struct Pinned {
    generation: u64,
    refs: Arc<Refs>,
}

impl View {
    /// One that follows the mirror.
    pub fn new(mirror: Mirror) -> Self {
        Self { mirror, pin: None }
    }

    /// One that does not, for a run that must see one commit from its start to its end.
    pub fn pinned(&self) -> Self {
        Self { mirror: self.mirror.clone(), pin: Some(Arc::default()) }
    }

    pub fn refs(&self) -> Result<Arc<Refs>> {
        let Some(pin) = &self.pin else { return self.mirror.refs() };
        let generation = GENERATION.load(Ordering::Relaxed);
        let mut pin = lock(pin);
        if let Some(pinned) = pin.as_ref().filter(|pinned| pinned.generation == generation) {
            return Ok(Arc::clone(&pinned.refs));
        }
        let refs = self.mirror.refs()?;
        *pin = Some(Pinned { generation, refs: Arc::clone(&refs) });
        Ok(refs)
    }
}
