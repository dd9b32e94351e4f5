//! Copies of git repositories, for `gitfs` and the external pillar `git`.
//!
//! Nothing is checked out. A fetch that succeeds ends by replacing one file, the list of refs, and
//! readers go from that list to commits, which never change. So a reader needs no lock, and sees
//! neither a fetch that is under way nor one that failed.

mod mirror;
mod program;
mod refs;
mod tree;
mod view;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

pub use self::mirror::{Mirror, Use};
pub(crate) use self::refs::Refs;
pub(crate) use self::tree::Subtree;
pub(crate) use self::view::View;
pub use self::view::catch_up;
use crate::Result;

/// How many remotes are fetched at a time.
pub const PARALLEL_FETCHES: usize = 8;

/// One mirror for each copy among these, with the shortest of their intervals.
pub fn distinct(mut mirrors: Vec<Mirror>) -> Vec<Mirror> {
    mirrors.sort_by_key(|mirror| mirror.remote.update_interval);
    let mut kept = Vec::<Mirror>::new();
    for mirror in mirrors {
        if !kept.iter().any(|it| it.shares_copy_with(&mirror)) {
            kept.push(mirror);
        }
    }
    kept
}

/// Fetches each, and says of each whether it changed.
pub fn update_all(mirrors: &[Mirror]) -> Vec<Result<bool>> {
    let (queue, results) = (Mutex::new(mirrors.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let next = || lock(&queue).next();
    let work = || {
        while let Some((place, mirror)) = next() {
            let result = mirror.update();
            lock(&results).insert(place, result);
        }
    };
    thread::scope(|scope| {
        for _ in 1..mirrors.len().min(PARALLEL_FETCHES) {
            // With fewer threads it only takes longer.
            thread::Builder::new().spawn_scoped(scope, work).ok();
        }
        work();
    });
    mem::take(&mut *lock(&results)).into_values().collect()
}

/// What a host without a master does before it reads. The last good copies serve where this fails.
pub(crate) fn refresh(mirrors: Vec<Mirror>) {
    for error in update_all(&distinct(mirrors)).into_iter().filter_map(Result::err) {
        tracing::error!("{error}");
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
