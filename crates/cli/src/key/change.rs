//! Accepting, rejecting and deleting keys.

use std::io;

use saltire_client::{Client, Error, EventBus};
use saltire_master::forget_minion;
use saltire_master::keys::KeyState;
use saltire_protocol::MinionId;
use saltire_protocol::crypto::PublicKey;
use saltire_value::map;

use super::{STATES, SaltKey};
use crate::flags::Failure;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Accept,
    Reject,
    Delete,
}

impl Change {
    fn past_tense(self) -> &'static str {
        match self {
            Self::Accept => "accepted",
            Self::Reject => "rejected",
            Self::Delete => "deleted",
        }
    }
}

/// One key that has been moved or deleted.
struct Changed<'a> {
    id: &'a MinionId,
    /// Whether a minion may have lost its access.
    revokes: bool,
    /// The key itself, unless it was deleted.
    pem: Option<String>,
}

impl SaltKey<'_> {
    pub(super) fn change(&self, change: Change, globs: &str) -> Result<(), Failure> {
        let selection = self.select(&self.eligible_states(change), globs)?;
        if selection.is_empty() {
            return self.report_no_match(change, globs);
        }
        self.printer
            .line(format_args!("The following keys are going to be {}:", change.past_tense()))?;
        self.show_ids(&selection)?;
        if !self.flags.yes && !self.confirm(change)? {
            return Ok(());
        }

        // One key that fails stops neither the others, nor the master from hearing of them.
        let (mut changed, mut faults) = (Vec::new(), Vec::new());
        for (state, id) in
            selection.iter().flat_map(|(state, ids)| ids.iter().map(|id| (*state, id)))
        {
            match self.apply(change, state, id) {
                Ok(done) => changed.push(done),
                Err(error) => faults
                    .push(format!("Key for minion {id} was not {}: {error}", change.past_tense())),
            }
        }
        if let Err(error) = self.tell_master(change, &changed) {
            faults.push(format!("The keys were changed, but the master may not know yet. {error}"));
        }
        if change == Change::Delete
            && let Err(error) = self.drop_cached_data(&changed)
        {
            faults.push(format!("The keys were deleted, but cached data remains: {error}"));
        }
        self.report(change, &changed)?;
        if faults.is_empty() { Ok(()) } else { Err(Failure::new(faults.join("\n"))) }
    }

    fn eligible_states(&self, change: Change) -> Vec<KeyState> {
        let flags = self.flags;
        let is_eligible = |state: &KeyState| match (change, state) {
            (Change::Delete, _) | (_, KeyState::Pending) => true,
            (_, KeyState::Denied) => flags.include_denied,
            (Change::Accept, KeyState::Rejected) => flags.include_rejected || flags.include_all,
            (Change::Reject, KeyState::Accepted) => flags.include_accepted || flags.include_all,
            (Change::Accept, KeyState::Accepted) | (Change::Reject, KeyState::Rejected) => false,
        };
        STATES.into_iter().filter(is_eligible).collect()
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

    fn apply<'a>(
        &self,
        change: Change,
        from: KeyState,
        id: &'a MinionId,
    ) -> io::Result<Changed<'a>> {
        let to = match change {
            Change::Accept => KeyState::Accepted,
            Change::Reject => KeyState::Rejected,
            Change::Delete => {
                return self.keys.delete(from, id).map(|_| Changed {
                    id,
                    revokes: true,
                    pem: None,
                });
            }
        };
        let pem = self.keys.read(from, id)?.ok_or_else(|| io::Error::other("it is gone"))?;
        if change == Change::Accept {
            PublicKey::from_pem(&pem).map_err(io::Error::other)?;
        }
        let revokes = change == Change::Reject || self.keys.path(to, id).exists();
        self.keys.make_folders()?;
        self.keys.transfer(id, from, to)?;
        // An id has one key, apart from a denied one.
        for other in STATES.into_iter().filter(|state| ![to, KeyState::Denied].contains(state)) {
            self.keys.delete(other, id)?;
        }
        Ok(Changed { id, revokes, pem: Some(pem) })
    }

    /// When this returns, the change is in force. A master that is not running will see it at start.
    fn tell_master(&self, change: Change, changed: &[Changed]) -> Result<(), Error> {
        let rotate = self.config.rotate_aes_key && changed.iter().any(|key| key.revokes);
        match Client::new(&self.config).keys_changed(rotate) {
            Err(Error::NotRunning(_) | Error::SaltMaster(_)) => return Ok(()),
            outcome => outcome?,
        }
        let bus = EventBus::new(&self.config);
        let act = if change == Change::Delete { "delete" } else { change.past_tense() };
        changed.iter().try_for_each(|Changed { id, pem, .. }| {
            let mut data = map! { "result" => true, "act" => act, "id" => *id };
            data.extend(pem.as_ref().map(|pem| ("pub".into(), pem.into())));
            bus.fire("salt/key", data)
        })
    }

    /// So that a new host that takes one of these ids is not targeted by the old one's data.
    fn drop_cached_data(&self, deleted: &[Changed]) -> io::Result<()> {
        if self.config.preserve_minion_cache || self.flags.preserve_minions == Some(true) {
            return Ok(());
        }
        deleted.iter().try_for_each(|key| forget_minion(&self.config, key.id))
    }

    fn report(&self, change: Change, changed: &[Changed]) -> Result<(), Failure> {
        // Salt reports an id once for each key that it now has.
        let has_denied_key = |key: &&Changed| self.keys.path(KeyState::Denied, key.id).exists();
        let again = changed.iter().filter(|_| change != Change::Delete).filter(has_denied_key);
        changed.iter().chain(again).try_for_each(|Changed { id, .. }| {
            self.printer.line(format_args!("Key for minion {id} {}.", change.past_tense()))
        })
    }
}
