//! Fetching, and moving the checkout to its goal.

use super::{Move, Switch, Update};
use crate::Result;
use crate::error::fail;
use crate::states::Report;
use crate::states::git::Journal;
use crate::states::git::goal::{Goal, Kind, Tracking};
use crate::states::git::latest::{Latest, Reset, WORKAROUND};

impl Update<'_> {
    pub(super) fn apply(
        &self,
        mut way: Move,
        has_goal: bool,
        tracking: Option<Tracking>,
        journal: &mut Journal,
    ) -> Result<Report> {
        let Latest { target, options, .. } = self.latest;
        // A new branch is born with what it should track.
        let tracking = tracking.filter(|_| !matches!(self.switch, Some(Switch::ToNew(_))));
        if tracking.is_some() && self.branch.is_none() && self.switch.is_none() {
            return fail(format!(
                "Cannot set/unset upstream tracking branch, local HEAD refers to nonexistent \
                 branch. This may have been caused by cloning a remote repository for which the \
                 default branch was renamed or deleted. {WORKAROUND}"
            ));
        }
        for tag in self.stale_tags() {
            self.git.run(&["update-ref", "-d", &format!("refs/tags/{tag}")])?;
        }
        self.note_stale_tags("were", journal);
        let new_tags = self.new_tags(has_goal);
        if !has_goal || !new_tags.is_empty() {
            self.fetch(new_tags, journal)?;
            if self.is_held_back() {
                return Ok(self.held_back());
            }
            way = self.way()?;
            self.check_allowed(way)?;
        }
        self.switch(journal)?;
        self.clear_the_way(way, journal)?;
        if let Some(tracking) = tracking {
            tracking.apply(self.git, journal)?;
        }
        if way == Move::FastForward && !self.goal.is(self.base.as_deref()) {
            self.fast_forward(journal)?;
        }
        if options.submodules {
            target.update_submodules()?;
        }
        if !self.goal.is(self.git.commit("HEAD")?.as_deref()) {
            return fail("Failed to update repository");
        }
        self.latest.conclude(self.head.clone(), journal)
    }

    fn fetch(&self, new_tags: Vec<&str>, journal: &mut Journal) -> Result<()> {
        let Latest { target, rev, .. } = self.latest;
        if !self.latest.fetch()?.is_empty() {
            journal.note(format!("{} was fetched, resulting in updated refs", target.url));
        }
        if !new_tags.is_empty() {
            journal.changes.insert("new_tags", new_tags);
        }
        if self.git.commit(&self.goal.commit)?.is_none() {
            let url = &target.url;
            return fail(format!("Fetch did not successfully retrieve rev '{rev}' from {url}"));
        }
        Ok(())
    }

    fn switch(&self, journal: &mut Journal) -> Result<()> {
        let (target, force) = (&self.latest.target, self.latest.options.force_checkout);
        match self.switch {
            Some(Switch::ToNew(name)) => {
                target.check_out(force, &["-b", name, self.goal.start()])?;
                let start = &self.goal.place;
                journal.note(format!(
                    "New branch '{name}' was checked out, with {start} as a starting point"
                ));
            }
            Some(Switch::ToExisting(name)) => {
                target.check_out(force, &[name])?;
                journal.note(format!("'{name}' was checked out"));
            }
            None => {}
        }
        Ok(())
    }

    /// Throws away what `force_reset` gave up.
    fn clear_the_way(&self, way: Move, journal: &mut Journal) -> Result<()> {
        let is_reset = way == Move::HardReset;
        if is_reset || self.is_dirty {
            self.latest.target.reset_to(if is_reset { &self.goal.commit } else { "HEAD" })?;
        }
        if self.is_dirty {
            journal.note("Uncommitted changes were discarded");
        }
        if is_reset {
            journal.changes.insert("forced update", true);
            journal.note(format!("Repository was hard-reset to {}", self.goal.place));
        }
        Ok(())
    }

    /// A merge, unlike a reset, stops at an untracked file that it would overwrite.
    fn fast_forward(&self, journal: &mut Journal) -> Result<()> {
        let Goal { kind, commit, place } = self.goal;
        let follows = matches!(kind, Kind::Head | Kind::Branch(_));
        if follows && self.switch.is_none() && self.branch.as_deref() == Some("HEAD") {
            return fail("Unable to fast-forward, HEAD is detached");
        } else if follows || self.latest.reset == Reset::Never {
            self.git.move_files(&["merge", "--ff-only", commit])?;
        } else {
            self.latest.target.reset_to(commit)?;
        }
        journal.note(if follows {
            format!("Repository was fast-forwarded to {place}")
        } else {
            format!("Repository was reset to {} (fast-forward)", self.latest.rev)
        });
        Ok(())
    }
}
