//! What a child does to itself between `fork` and `exec`.

#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::stat::{Mode, umask};
use nix::unistd::{Gid, Uid, setgid, setgroups, setuid};

/// What is `None` stays as ours.
#[derive(Default, PartialEq)]
pub(super) struct Credentials {
    pub(super) uid: Option<Uid>,
    pub(super) gid: Option<Gid>,
    pub(super) groups: Option<Vec<Gid>>,
    pub(super) umask: Option<Mode>,
}

impl Credentials {
    /// The standard library can set neither supplementary groups nor a umask.
    pub(super) fn apply_to(self, command: &mut Command) {
        // Without a hook, the library starts the child in a faster way than `fork`.
        if self == Self::default() {
            return;
        }
        let assume = move || {
            self.groups.as_deref().map(setgroups).transpose()?;
            self.gid.map(setgid).transpose()?;
            // Last, as it gives up the right to do the others.
            self.uid.map(setuid).transpose()?;
            self.umask.map(umask);
            Ok(())
        };
        // SAFETY: the hook only makes system calls on data that it owns. It allocates nothing
        // and takes no lock, so it may run in the child of a threaded process.
        unsafe { command.pre_exec(assume) };
    }
}
