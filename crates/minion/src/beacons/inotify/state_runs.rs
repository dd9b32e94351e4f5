//! Which changes were made during a state run, for `disable_during_state_run`.
//!
//! A run can begin and end between two looks. But each has a file, and with those watched too, the
//! kernel puts a run's beginning and end in the same queue as the changes, in their true order.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use nix::sys::inotify::{AddWatchFlags as Mask, Inotify, InotifyEvent, WatchDescriptor};
use saltire_config::{MinionConfig, disk};
use saltire_modules::state_runs_folder;

use super::rule::EXCL_UNLINK;
use crate::beacons::worker::is_state_running;

pub struct StateRuns {
    folder: PathBuf,
    watch: WatchDescriptor,
    under_way: HashSet<OsString>,
}

impl StateRuns {
    pub fn new(inotify: &Inotify, config: &MinionConfig) -> io::Result<Self> {
        let mut runs = Self::watch(inotify, state_runs_folder(config))?;
        if is_state_running(config) {
            runs.under_way.extend(disk::names(&runs.folder)?.into_iter().map(OsString::from));
        }
        Ok(runs)
    }

    fn watch(inotify: &Inotify, folder: PathBuf) -> io::Result<Self> {
        disk::make_folder(&folder, 0o700)?;
        // A run that is killed leaves its file, but closes it.
        let mask = Mask::IN_CREATE | Mask::IN_DELETE | Mask::IN_CLOSE_WRITE | EXCL_UNLINK;
        Ok(Self { watch: inotify.add_watch(&folder, mask)?, folder, under_way: HashSet::new() })
    }

    pub fn is_any_under_way(&self) -> bool {
        !self.under_way.is_empty()
    }

    pub fn hear(&mut self, inotify: &Inotify, event: &InotifyEvent) -> io::Result<()> {
        match &event.name {
            // The end of a run may have been missed.
            _ if event.mask.contains(Mask::IN_Q_OVERFLOW) => self.under_way.clear(),
            _ if event.wd != self.watch => {}
            Some(run) if event.mask.contains(Mask::IN_CREATE) => {
                _ = self.under_way.insert(run.clone())
            }
            Some(run) if event.mask.intersects(Mask::IN_DELETE | Mask::IN_CLOSE_WRITE) => {
                _ = self.under_way.remove(run)
            }
            // The cache has been wiped.
            None if event.mask.contains(Mask::IN_IGNORED) => {
                *self = Self::watch(inotify, self.folder.clone())?
            }
            _ => {}
        }
        Ok(())
    }
}
