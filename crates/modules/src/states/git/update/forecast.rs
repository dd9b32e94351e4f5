//! What a dry run says that an update would do.

use super::{Move, Switch, Update};
use crate::states::Report;
use crate::states::git::goal::Tracking;
use crate::states::git::{Journal, short};

impl Update<'_> {
    pub(super) fn foresee(
        &self,
        way: Move,
        has_goal: bool,
        has_new_remote: bool,
        tracking: Option<Tracking>,
        journal: &mut Journal,
    ) -> Report {
        let (goal, new_tags) = (self.goal, self.new_tags(has_goal));
        self.note_stale_tags("would be", journal);
        if !has_goal || !new_tags.is_empty() {
            let name = format!(" '{}'", self.latest.options.remote);
            journal.note(format!(
                "Remote{} would be fetched",
                if has_new_remote { "" } else { &name }
            ));
        }
        if !new_tags.is_empty() {
            journal.changes.insert("new_tags", new_tags);
        }
        if !self.is_there() && !self.is_held_back() {
            journal.moved("revision", self.head.clone(), &goal.commit);
            if has_new_remote && way == Move::HardReset {
                journal.changes.insert("forced update", true);
            }
        }
        self.foresee_move(way, has_goal, has_new_remote, journal);
        journal.notes.extend(tracking.map(|tracking| tracking.describe("would be")));
        if !journal.changes.is_empty() {
            Report::pending(journal.story())
        } else if self.is_held_back() {
            Report::success(journal.story())
        } else {
            self.latest.up_to_date(journal)
        }
    }

    fn foresee_move(&self, way: Move, has_goal: bool, has_new_remote: bool, journal: &mut Journal) {
        let (old, new, place) = (self.short_head(), short(&self.goal.commit), &self.goal.place);
        let verb = match way {
            Move::FastForward => "fast-forwarded",
            Move::HardReset => "hard-reset",
            Move::Unknown => "updated",
        };
        match self.switch {
            Some(Switch::ToNew(name)) => {
                journal.note(format!(
                    "New branch '{name}' would be checked out, with {place} as a starting point"
                ));
                journal.notes.extend(self.goal.tracking(None).map(|it| it.describe("would be")));
            }
            Some(Switch::ToExisting(name)) => {
                journal.note(format!("Branch '{name}' would be checked out and {verb} to {new}"));
            }
            None if self.is_there() => {}
            None if self.is_held_back() => journal.note(format!(
                "Local HEAD ({old}) does not match {place} but update_head=False, HEAD would not \
                 be updated locally"
            )),
            None if has_new_remote => journal.note(format!("Repository would be {verb} to {new}")),
            None => {
                let verb = if has_goal { verb } else { "updated" };
                journal.note(format!("Repository would be {verb} from {old} to {new}"));
            }
        }
    }
}
