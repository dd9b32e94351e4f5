//! What the file states do alike with their arguments.

use std::path::Path;

use nix::unistd::{Uid, User};
use saltire_value::{Value, python};

use crate::Result;
use crate::error::{fail, warn_unused};
use crate::files::{Account, Permissions, expand_user};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};

/// Runs a state on `name` with `~` expanded, which is then the name in its report.
pub(super) fn on_path(name: &str, run: impl FnOnce(&str) -> Result<Report>) -> Result<Report> {
    let name = expand_user(name);
    Ok(Report::settle(run(&name))?.with("name", name))
}

pub(super) fn require_name(name: &str, function: &str) -> Result<()> {
    if name.is_empty() { fail(format!("Must provide name to file.{function}")) } else { Ok(()) }
}

pub(super) fn absolute(name: &str) -> Result<&Path> {
    if name.starts_with('/') {
        Ok(Path::new(name))
    } else {
        fail(format!("Specified file {name} is not an absolute path"))
    }
}

pub(super) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether there is anything at `path`, if only a broken link.
pub(super) fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The arguments for what Saltire lacks, and Salt would act on.
pub(super) const REFUSED: &str = "selinux signature source_hash_sig";

/// Takes out the arguments that Salt has no use for here, with a warning.
pub(super) fn screen(kwargs: &mut Kwargs) {
    // It has chosen the environment already.
    kwargs.0.remove("env");
    let idle = "win_owner win_perms win_deny_perms win_inheritance win_perms_reset signed_by_any \
        signed_by_all keyring gnupghome sig_backend";
    idle.split_whitespace().filter(|name| kwargs.flag(name, false)).for_each(warn_unused);
}

/// For a state that has no use for any other argument.
pub(super) fn finish(mut kwargs: Kwargs) {
    screen(&mut kwargs);
    kwargs.warn_unused();
}

#[derive(Parameters)]
pub(super) struct Owners {
    pub(super) user: Option<Value>,
    pub(super) group: Option<Value>,
}

impl Owners {
    /// Salt takes `owner` for `user`.
    pub(super) fn or_alias(mut self, kwargs: &mut Kwargs) -> Self {
        if self.user.as_ref().is_none_or(|user| user.as_str() == Some(""))
            && let Some(owner) = kwargs.0.remove("owner")
        {
            tracing::warn!("The argument 'owner' is taken for 'user', which is its proper name");
            self.user = Some(owner);
        }
        self
    }

    pub(super) fn permissions(&self, state: &State, mode: Option<&Value>) -> Result<Permissions> {
        Permissions::new(state, self.user.as_ref(), self.group.as_ref(), mode)
    }

    /// The same, but by default the user is the minion's, and the group that user's own.
    pub(super) fn or_minions(&self, state: &State) -> Result<Permissions> {
        let user = self.user.as_ref().or(state.config.raw.get("user"));
        let mut permissions = Permissions::new(state, user, self.group.as_ref(), None)?;
        if permissions.group.is_none() {
            let entry = user.and_then(|user| match user.as_int().and(permissions.uid()) {
                Some(uid) => User::from_uid(Uid::from_raw(uid)).ok()?,
                None => User::from_name(&python::str(user)).ok()?,
            });
            permissions.group = Some(Account::of_gid(entry.map_or(0, |user| user.gid.as_raw())));
        }
        Ok(permissions)
    }
}
