//! Accepting, rejecting and deleting keys.

use std::io;

use saltire_master::keys::{Change, Changes, KeyState, listing};
use saltire_protocol::MinionId;

use super::SaltKey;
use crate::flags::Failure;

impl SaltKey<'_> {
    pub(super) fn change(&self, change: Change, globs: &str) -> Result<(), Failure> {
        let selection = self.keys.select(&self.eligible_states(change), globs)?;
        if selection.is_empty() {
            return self.report_no_match(change, globs);
        }
        self.printer
            .line(format_args!("The following keys are going to be {}:", change.past_tense()))?;
        self.show(listing(&selection))?;
        if !self.flags.yes && !self.confirm(change)? {
            return Ok(());
        }

        let Changes { ids, faults } = self.keys.change(change, &selection)?;
        self.report(change, &ids)?;
        if faults.is_empty() { Ok(()) } else { Err(Failure::new(faults.join("\n"))) }
    }

    fn eligible_states(&self, change: Change) -> Vec<KeyState> {
        let flags = self.flags;
        let settled = match change {
            Change::Accept => flags.include_rejected,
            Change::Reject | Change::Delete => flags.include_accepted,
        };
        change.eligible_states(settled || flags.include_all, flags.include_denied)
    }

    fn report_no_match(&self, change: Change, globs: &str) -> Result<(), Failure> {
        // Salt says "unaccepted" of a deletion too, though it has looked at every state.
        let states = if change == Change::Delete {
            vec![KeyState::Pending]
        } else {
            self.eligible_states(change)
        };
        let adjective = |state| match state {
            KeyState::Pending => "unaccepted",
            KeyState::Accepted => "accepted",
            KeyState::Rejected => "rejected",
            KeyState::Denied => "denied",
        };
        let mut states = states.into_iter().map(adjective).collect::<Vec<_>>().join(", ");
        if let Some((others, last)) = states.rsplit_once(", ") {
            states = format!("{others} or {last}");
        }
        self.printer.line(format_args!("The key glob '{globs}' does not match any {states} keys."))
    }

    fn confirm(&self, change: Change) -> Result<bool, Failure> {
        let by_default = change != Change::Delete;
        self.printer.say(if by_default { "Proceed? [n/Y] " } else { "Proceed? [N/y] " })?;
        match io::stdin().lines().next().transpose()? {
            None => Err(Failure::new("\nNo answer came, so nothing was changed. -y answers yes.")),
            Some(answer) if answer.is_empty() => Ok(by_default),
            Some(answer) => Ok(answer.starts_with(['y', 'Y'])),
        }
    }

    fn report(&self, change: Change, changed: &[MinionId]) -> Result<(), Failure> {
        // Salt reports an id once for each key that it now has.
        let has_denied_key = |id: &&MinionId| {
            self.keys.folders().is_ok_and(|keys| keys.store.path(KeyState::Denied, id).exists())
        };
        let again = changed.iter().filter(|_| change != Change::Delete).filter(has_denied_key);
        changed.iter().chain(again).try_for_each(|id| {
            self.printer.line(format_args!("Key for minion {id} {}.", change.past_tense()))
        })
    }
}
