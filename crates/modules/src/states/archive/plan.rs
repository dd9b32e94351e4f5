//! Whether the archive must be unpacked, and what must go first.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use saltire_value::Map;

use super::Request;
use super::arguments::Layout;
use crate::archive::{Contents, Presence, Target, relative};
use crate::error::fail;
use crate::files::tree;
use crate::states::Report;
use crate::{Error, Result};

pub(super) struct Plan<'a> {
    request: &'a Request<'a>,
    contents: &'a Contents,
    pub(super) is_needed: bool,
    /// The end of a sentence, or nothing.
    pub(super) reason: &'static str,
    /// The members in whose place there is something of another type.
    misfits: Vec<&'a str>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        request: &'a Request,
        contents: &'a Contents,
        has_changed: impl FnOnce() -> bool,
    ) -> Result<Self> {
        let Layout { force, overwrite, clean, clean_parent, .. } = request.layout;
        if clean && clean_parent {
            return fail("Only one of 'clean' and 'clean_parent' can be set to True");
        }
        let (target, mut misfits, mut is_incomplete) = (request.target()?, Vec::new(), false);
        for (kind, name) in contents.members() {
            let failed = || Error::during(format!("Cannot extract '{name}'"));
            relative(name).map_err(failed())?;
            match target
                .as_ref()
                .map_or(Ok(Presence::Missing), |it| it.inspect(name))
                .map_err(failed())?
            {
                Presence::Found(found) if found != kind => misfits.push(name),
                Presence::Found(_) => {}
                Presence::Blocked if !misfits.is_empty() => {}
                _ => is_incomplete |= !request.keywords.excludes.iter().any(|it| it == name),
            }
        }
        let is_needed = overwrite || is_incomplete || !misfits.is_empty();
        let is_update = !is_needed && has_changed();
        let reason = match (is_update, is_incomplete) {
            (true, _) => ", due to source_hash update",
            (_, true) => ", due to absence of one or more files/dirs",
            _ => "",
        };
        let plan = Self { request, contents, is_needed: is_needed || is_update, reason, misfits };
        if !(plan.misfits.is_empty() || force || clean || plan.forecast_of_cleaning().is_some()) {
            return fail(plan.on_misfits(&format!(
                "To proceed with extraction, set 'force' to True. Note that this will remove these \
                 paths before extracting.{}",
                plan.listed_misfits()
            )));
        }
        Ok(plan)
    }

    fn on_misfits(&self, outcome: &str) -> String {
        format!(
            "The below paths (relative to {}) exist, but are the incorrect type (file instead of \
             directory, symlink instead of file, etc.). {outcome}",
            self.request.dest
        )
    }

    fn listed_misfits(&self) -> String {
        format!("\n\n- {}", self.misfits.join("\n- "))
    }

    /// A dry run's report, if cleaning would take the misfits away.
    pub(super) fn forecast_of_cleaning(&self) -> Option<Report> {
        let Request { layout, state, .. } = self.request;
        let outcome = if !state.test || self.misfits.is_empty() {
            return None;
        } else if layout.clean {
            format!(
                "Since the 'clean' option is enabled, the destination paths would be cleared and \
                 the archive would be extracted.{}",
                self.listed_misfits()
            )
        } else {
            layout.clean_parent.then_some(
                "Since the 'clean_parent' option is enabled, the destination parent directory would \
                 be removed first and then re-created and the archive would be extracted",
            )?.to_owned()
        };
        Some(Report::pending(self.on_misfits(&outcome)))
    }

    pub(super) fn forecast(&self, source: &str) -> Report {
        let Request { dest, layout, .. } = self.request;
        let cleaning = if layout.clean { ", after cleaning destination path(s)" } else { "" };
        let mut report = Report::pending(format!(
            "Archive {source} would be extracted to {dest}{cleaning}{}",
            self.reason
        ));
        if !self.misfits.is_empty() {
            let paths: Vec<_> = self.misfits.iter().map(|name| format!("{dest}{name}")).collect();
            report.changes.insert("removed", paths);
        }
        report
    }

    /// Removes what is to go, which never includes `archive` itself.
    pub(super) fn clear_the_way(&self, archive: &Path, changes: &mut Map) -> Result<()> {
        let Request { dest, layout, .. } = self.request;
        let Some(target) = self.request.target()? else { return Ok(()) };
        let doomed = if layout.clean {
            self.top_level()
        } else {
            self.misfits.iter().map(|it| it.to_string()).collect()
        };
        let whole = layout.clean_parent.then_some("");
        let real = fs::canonicalize(dest).map_err(Error::on(dest.as_ref()))?;
        if doomed
            .iter()
            .map(String::as_str)
            .chain(whole)
            .any(|name| archive.starts_with(real.join(name)))
        {
            return fail(format!("Cleaning {dest} would remove the archive {}", archive.display()));
        }
        let mut removed = Vec::new();
        for name in doomed {
            if target.remove(&name).map_err(Error::during(format!("Cannot remove {dest}{name}")))? {
                removed.push(format!("{dest}{name}"));
                changes.insert("removed", removed.clone());
            }
        }
        if layout.clean_parent {
            tree::remove_path(dest.as_ref())?;
            let note = format!("Directory {dest} was removed prior to the extraction");
            changes.entry("removed".into()).or_insert(note.into());
        }
        Ok(())
    }

    /// If every name starts with `./`, the top level is what follows that, and not the destination.
    fn top_level(&self) -> Vec<String> {
        let listed = [self.contents.top_dirs(), self.contents.top_files()].concat();
        if !listed.iter().any(|name| matches!(*name, "./" | "/")) {
            return listed
                .into_iter()
                .chain(self.misfits.iter().copied())
                .map(str::to_owned)
                .collect();
        }
        let first = |(_, name)| Some(relative(name).ok()?.iter().next()?.to_str()?.to_owned());
        self.contents.members().filter_map(first).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl Request<'_> {
    /// `None` if the destination is not there yet.
    pub(super) fn target(&self) -> Result<Option<Target>> {
        match Target::open(self.dest.as_ref()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(Error::on(self.dest.as_ref())),
        }
    }
}
