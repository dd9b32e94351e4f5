//! Turns what the kernel says into changes, and keeps the watches on the paths that were asked for.
//!
//! The kernel watches files, not names. So each rule's path is also looked up every time round, to
//! see whether it has come into being, or has been replaced as editors and `file.managed` do it.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags as Mask, InotifyEvent};
use saltire_config::MinionConfig;

use super::backlog::Backlog;
use super::rule::Rule;
use super::state_runs::StateRuns;
use super::watches::{Watch, Watches};
use crate::beacons::Result;

/// A read gives 15 to 256 events. A writer that never rests must not keep the beacon from firing.
const MOST_READS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
struct Identity {
    device: u64,
    inode: u64,
    is_folder: bool,
}

impl Identity {
    fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self { device: file.dev(), inode: file.ino(), is_folder: file.is_dir() })
    }
}

/// What is known of a rule's own path.
#[derive(Clone, Copy, Default)]
struct Root {
    watched: Option<Identity>,
    /// Once the kernel has ended the watch: whether that was during a state run.
    ended_quietly: Option<bool>,
}

pub struct Watcher {
    rules: Arc<[Rule]>,
    roots: Vec<Root>,
    watches: Watches,
    state_runs: Option<StateRuns>,
    /// Folders that have been moved, by the number that pairs the two halves of a move.
    leaving: Vec<(u32, Watch)>,
    /// What was found in a new folder, and reported. The kernel may tell of the same.
    announced: HashSet<PathBuf>,
}

impl Watcher {
    /// With a `config`, what changes during that minion's state runs is not reported.
    pub fn new(rules: &Arc<[Rule]>, config: Option<&MinionConfig>) -> Result<Self> {
        let watches = Watches::new()?;
        let state_runs = config.map(|config| StateRuns::new(&watches.inotify, config)).transpose();
        let mut watcher = Self {
            rules: Arc::clone(rules),
            roots: vec![Root::default(); rules.len()],
            watches,
            state_runs: state_runs.map_err(blind_to_runs)?,
            leaving: Vec::new(),
            announced: HashSet::new(),
        };
        (0..rules.len()).for_each(|rule| _ = watcher.watch_root(rule, None));
        Ok(watcher)
    }

    pub fn take_fault(&mut self) -> Result<()> {
        self.watches.fault.take().map_or(Ok(()), Err)
    }

    pub fn keep_up(&mut self, backlog: &mut Backlog) {
        // This comes first, so that whatever led to it is among the events that are then read.
        let mut present = self.present();
        let mut states_ran = self.is_quiet();
        for _ in 0..MOST_READS {
            match self.watches.inotify.read_events() {
                Ok(events) => events.iter().for_each(|event| {
                    self.hear(event, backlog);
                    states_ran |= self.is_quiet();
                }),
                Err(Errno::EAGAIN | Errno::EINTR) => break,
                Err(error) => {
                    return self.watches.fault = Some(format!("cannot read from inotify: {error}"));
                }
            }
        }
        if states_ran {
            // Otherwise the last thing that a run did could be found next time, and be reported.
            present = self.present();
        }
        self.announced.clear();
        self.leaving.drain(..).for_each(|(_, folder)| self.watches.remove(&folder));
        for (rule, present) in present.into_iter().enumerate() {
            let Root { watched, ended_quietly } = self.roots[rule];
            if present != watched || ended_quietly.is_some() {
                let is_quiet = ended_quietly.unwrap_or(states_ran);
                self.renew_root(rule, (!is_quiet).then_some(backlog));
            }
        }
    }

    /// What is at each rule's path.
    fn present(&self) -> Vec<Option<Identity>> {
        self.rules.iter().map(|rule| Identity::of(&rule.path)).collect()
    }

    fn is_quiet(&self) -> bool {
        self.state_runs.as_ref().is_some_and(StateRuns::is_any_under_way)
    }

    fn hear(&mut self, event: &InotifyEvent, backlog: &mut Backlog) {
        let (rules, is_quiet, what) = (Arc::clone(&self.rules), self.is_quiet(), event.mask);
        if let Some(Err(error)) =
            self.state_runs.as_mut().map(|it| it.hear(&self.watches.inotify, event))
        {
            self.watches.fault = Some(blind_to_runs(error));
        }
        if what.contains(Mask::IN_Q_OVERFLOW) {
            backlog.has_overflowed |= !is_quiet;
            return self.catch_up();
        }
        // Rules may overlap, and a change is reported once.
        let mut reported = Vec::new();
        for Watch { rule, path: watched } in self.watches.of(event.wd) {
            let path =
                event.name.as_ref().map_or_else(|| watched.clone(), |name| watched.join(name));
            if what.contains(Mask::IN_IGNORED) && watched == rules[rule].path {
                self.roots[rule].ended_quietly.get_or_insert(is_quiet);
                continue;
            }
            let is_known = self.announced.remove(&path) && what.contains(Mask::IN_CREATE);
            if is_known
                || !is_quiet
                    && !reported.contains(&path)
                    && backlog.offer(&rules[rule], &watched, &path, what)
            {
                reported.push(path.clone());
            }
            if what.contains(Mask::IN_ISDIR) {
                self.follow_folder(event, Watch { rule, path }, (!is_quiet).then_some(backlog));
            }
        }
        if what.contains(Mask::IN_IGNORED) {
            self.watches.forget(event.wd);
        }
    }

    /// After an overflow: any watch may have ended unheard, and any folder may have come.
    fn catch_up(&mut self) {
        for number in 0..self.rules.len() {
            self.watch_root(number, None);
            let Rule { path, auto_add, recurse, .. } = &self.rules[number];
            if *auto_add && !recurse {
                self.watch_below(Watch { rule: number, path: path.clone() }, None);
            }
        }
    }

    fn follow_folder(
        &mut self,
        event: &InotifyEvent,
        folder: Watch,
        backlog: Option<&mut Backlog>,
    ) {
        if event.mask.contains(Mask::IN_MOVED_FROM) {
            return self.leaving.push((event.cookie, folder));
        }
        let same_move =
            |(cookie, from): &mut (u32, Watch)| *cookie == event.cookie && from.rule == folder.rule;
        for (_, from) in self.leaving.extract_if(.., same_move) {
            self.watches.rename(&from, &folder.path);
        }
        let rule = &self.rules[folder.rule];
        if event.mask.intersects(Mask::IN_CREATE | Mask::IN_MOVED_TO)
            && rule.auto_add
            && !rule.passes_over(&folder.path)
            && self.watches.add(rule, folder.clone())
        {
            self.watch_below(folder, backlog.filter(|_| event.mask.contains(Mask::IN_CREATE)));
        }
    }

    /// With a `backlog`, what is there already is new, and is reported.
    fn watch_below(&mut self, top: Watch, mut backlog: Option<&mut Backlog>) {
        let rule = &self.rules[top.rule];
        self.watches.add_below(rule, top, |path, is_folder| {
            if let (Some(backlog), Some(folder), Some(what)) =
                (&mut backlog, path.parent(), rule.stand_in(is_folder, false))
                && !self.announced.contains(path)
                && backlog.offer(rule, folder, path, what)
            {
                self.announced.insert(path.to_owned());
            }
        });
    }

    /// Watches whatever is at a rule's path now, and reports that it has come.
    fn watch_root(&mut self, number: usize, mut backlog: Option<&mut Backlog>) -> bool {
        let rules = Arc::clone(&self.rules);
        let (rule, earlier) = (&rules[number], std::mem::take(&mut self.roots[number]).watched);
        let top = Watch { rule: number, path: rule.path.clone() };
        let Some(file) = Identity::of(&rule.path).filter(|_| self.watches.add(rule, top.clone()))
        else {
            return false;
        };
        self.roots[number].watched = Some(file);
        let change = backlog.as_mut().zip(rule.stand_in(file.is_folder, earlier.is_some()));
        let is_reported =
            change.is_some_and(|(backlog, what)| backlog.offer(rule, &rule.path, &rule.path, what));
        if rule.recurse {
            self.watch_below(top, backlog);
        }
        is_reported
    }

    /// A replacement is one event, so that a reaction to it runs once.
    fn renew_root(&mut self, number: usize, mut backlog: Option<&mut Backlog>) {
        let (rules, was_watched) = (Arc::clone(&self.rules), self.roots[number].watched.is_some());
        let rule = &rules[number];
        self.watches.remove(&Watch { rule: number, path: rule.path.clone() });
        let is_reported = self.watch_root(number, backlog.as_deref_mut());
        if let Some(backlog) = backlog
            && was_watched
            && (!is_reported || rule.mask.contains(Mask::IN_IGNORED))
        {
            backlog.offer(rule, &rule.path, &rule.path, Mask::IN_IGNORED);
        }
    }
}

fn blind_to_runs(error: std::io::Error) -> String {
    format!("cannot watch for state runs: {error}")
}
