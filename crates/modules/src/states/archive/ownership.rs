//! Giving what was unpacked to `user` and `group`.

use std::path::Path;

use super::Request;
use crate::archive::{Contents, relative};
use crate::error::fail;
use crate::files::{Entry, Permissions, tree};
use crate::states::Report;
use crate::{Error, Result};

pub(super) struct Owners(Permissions);

impl Owners {
    pub(super) fn new(Request { state, layout, .. }: &Request) -> Result<Self> {
        let owners = Permissions::new(state, layout.user.as_ref(), layout.group.as_ref(), None)?;
        for (kind, account) in [("User", &owners.user), ("Group", &owners.group)] {
            if let Some(account) = account.as_ref().filter(|account| account.id.is_none()) {
                return fail(format!("{kind} {account} does not exist"));
            }
        }
        Ok(Self(owners))
    }

    /// As in Salt, the destination gets the user but not the group.
    pub(super) fn of_new_folders(&self) -> Permissions {
        Permissions { group: None, ..self.0.clone() }
    }

    pub(super) fn enforce(&self, request: &Request, contents: &Contents, report: &mut Report) {
        if self.0.is_empty() {
            return;
        }
        let (is_dry_run, layout) = (request.state.test, &request.layout);
        let tops = [contents.top_dirs(), contents.top_files(), contents.top_links()].concat();
        let inside = tops.into_iter().filter(|name| relative(name).is_ok());
        let paths: Vec<_> = match &layout.enforce_ownership_on {
            Some(path) => vec![path.clone()],
            None => inside.map(|name| format!("{}{name}", request.dest)).collect(),
        };
        let (mut missing, mut failed) = (String::new(), String::new());
        for path in paths {
            let is_there = Path::new(&path).symlink_metadata().is_ok();
            match is_there
                .then(|| self.give(&path, layout.enforce_ownership_on.is_some(), is_dry_run))
            {
                None if is_dry_run => {}
                None => {
                    missing += &format!("\n- {path}");
                    failed.extend((!path.ends_with('/')).then(|| format!("\n- {path}")));
                }
                Some(Ok(false)) => {}
                Some(Ok(true)) => _ = report.changes.insert("updated ownership", true),
                Some(Err(error)) => failed += &format!("\n- {path}: {error}"),
            }
        }
        if is_dry_run && !report.changes.is_empty() {
            report.result = None;
            report.comment += ". Ownership would be updated on one or more files/directories.";
        }
        if !failed.is_empty() || (!missing.is_empty() && layout.if_missing.is_none()) {
            report.result = Some(false);
        }
        for (trouble, paths) in [
            ("the following paths were missing", missing),
            ("Salt was unable to change ownership on the following paths", failed),
        ] {
            if !paths.is_empty() {
                report.comment += &format!(
                    "\n\nWhile trying to enforce user/group ownership, {trouble}:\n{paths}"
                );
            }
        }
    }

    /// Whether `path`, or anything beneath it, had another owner. Only a link that the state itself
    /// names is followed.
    fn give(&self, path: &str, is_named: bool, is_dry_run: bool) -> Result<bool> {
        let mut differs = false;
        let mut visit = |entry: Entry, path: &Path| {
            let lacking = if is_dry_run {
                entry.stat().map(|stat| self.0.lacking(&stat))
            } else {
                self.0.enforce(entry)
            };
            differs |= !lacking.map_err(Error::on(path))?.is_empty();
            Ok(())
        };
        let top = Path::new(path.trim_end_matches('/'));
        let is_folder = top.is_dir() && (is_named || !top.is_symlink());
        let pin = if is_named && is_folder { tree::Pinned::target } else { tree::Pinned::name };
        visit(pin(top).map_err(Error::on(top))?.entry(), top)?;
        if is_folder {
            tree::walk(top, None, &mut |item| visit(item.entry, item.path))?;
        }
        Ok(differs)
    }
}
