//! The kernel's watches, and the paths that each stands for.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::inotify::{InitFlags, Inotify, WatchDescriptor};

use super::rule::Rule;
use crate::beacons::Result;

/// A path that is watched for the rule with this number.
#[derive(Clone, PartialEq)]
pub struct Watch {
    pub rule: usize,
    pub path: PathBuf,
}

pub struct Watches {
    pub inotify: Inotify,
    /// The kernel has one watch for a file, whatever names and rules lead to it.
    by_descriptor: HashMap<WatchDescriptor, Vec<Watch>>,
    pub fault: Option<String>,
}

impl Watches {
    pub fn new() -> Result<Self> {
        let inotify =
            Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK).map_err(|error| {
                format!("cannot use inotify ({error}); see fs.inotify.max_user_instances")
            })?;
        Ok(Self { inotify, by_descriptor: HashMap::new(), fault: None })
    }

    pub fn of(&self, descriptor: WatchDescriptor) -> Vec<Watch> {
        self.by_descriptor.get(&descriptor).cloned().unwrap_or_default()
    }

    /// The kernel has ended this watch.
    pub fn forget(&mut self, descriptor: WatchDescriptor) {
        self.by_descriptor.remove(&descriptor);
    }

    /// Says whether it is watched now.
    pub fn add(&mut self, rule: &Rule, watch: Watch) -> bool {
        let cause = match self.inotify.add_watch(&watch.path, rule.kernel_mask()) {
            Ok(descriptor) => {
                let watches = self.by_descriptor.entry(descriptor).or_default();
                if !watches.contains(&watch) {
                    watches.push(watch);
                }
                return true;
            }
            Err(Errno::ENOENT | Errno::ENOTDIR) => return false,
            Err(Errno::ENOSPC) => "there are too many watches; raise fs.inotify.max_user_watches",
            Err(error) => error.desc(),
        };
        self.fault = Some(format!("cannot watch {}: {cause}", watch.path.display()));
        false
    }

    /// Watches the folders below one that is watched, and calls `found` with all that is there, and
    /// whether it is a folder. It follows no link.
    pub fn add_below(&mut self, rule: &Rule, top: Watch, mut found: impl FnMut(&Path, bool)) {
        let mut folders = vec![top.path];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, is_folder) =
                    (entry.path(), entry.file_type().is_ok_and(|it| it.is_dir()));
                found(&path, is_folder);
                if is_folder
                    && !rule.passes_over(&path)
                    && self.add(rule, Watch { rule: top.rule, path: path.clone() })
                {
                    folders.push(path);
                }
            }
        }
    }

    /// Ends a rule's watches at `top` and below it.
    pub fn remove(&mut self, top: &Watch) {
        self.by_descriptor.retain(|descriptor, watches| {
            watches.retain(|watch| watch.rule != top.rule || !watch.path.starts_with(&top.path));
            if watches.is_empty() {
                // The kernel may have ended it already.
                self.inotify.rm_watch(*descriptor).ok();
            }
            !watches.is_empty()
        });
    }

    /// A folder has moved, and its watches have gone with it.
    pub fn rename(&mut self, from: &Watch, to: &Path) {
        for watch in self.by_descriptor.values_mut().flatten().filter(|it| it.rule == from.rule) {
            if let Ok(rest) = watch.path.strip_prefix(&from.path) {
                watch.path = to.components().chain(rest.components()).collect();
            }
        }
    }
}
