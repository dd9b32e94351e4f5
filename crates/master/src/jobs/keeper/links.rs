//! Telling the dispatchers who has come, who has gone, and whose key has.

use std::sync::Arc;
use std::time::Instant;

use saltire_protocol::MinionId;
use saltire_protocol::delivery::{Change, Dialect, Dispatcher, relay};
use saltire_transport::lock;
use saltire_value::map;

use super::Keeper;
use crate::native::{Link, Role};

impl Keeper {
    fn dispatcher_of(&mut self, role: Role) -> &mut Dispatcher<Arc<Link>> {
        match role {
            Role::Minion => &mut self.dispatcher,
            Role::Syndic => &mut self.relays.0,
        }
    }

    pub(super) fn take_link_changes(&mut self) {
        let changed = std::mem::take(&mut *lock(&self.master.jobs.changed_links));
        for id in changed {
            let is_watched =
                self.dispatcher.has_open_jobs(&id) || self.relays.0.dialect(&id).is_some();
            if is_watched && !self.master.config.syndic_master.is_empty() {
                self.changes.push(Change::Relay(relay::Change::Moved(id.clone())));
            }
            for role in [Role::Minion, Role::Syndic] {
                let key = (role, id.clone());
                let link = self.master.links_of(role).get(&id);
                match link.filter(|link| link.closing.borrow().is_none()) {
                    Some(link) if self.links.get(&key).is_some_and(|it| Arc::ptr_eq(it, &link)) => {
                    }
                    Some(link) => self.take_link(link),
                    None if self.links.remove(&key).is_some() => {
                        self.dispatcher_of(role).unlinked(&id)
                    }
                    None => {}
                }
            }
        }
    }

    pub(super) fn take_link(&mut self, link: Arc<Link>) {
        let id = link.minion.id();
        // The host may have gone back to Salt since this hello. Only a newer one shows that it has not.
        let is_doubtful = self.classic_since.get(id).is_some_and(|since| link.greeted <= *since);
        let dispatcher = self.dispatcher_of(link.role);
        dispatcher.linked(id, Arc::clone(&link), link.journal);
        if is_doubtful {
            dispatcher.signed_in_classic(id);
        }
        self.links.insert((link.role, id.clone()), link);
    }

    /// A sign-in does not say whether it is a minion's or a syndic's.
    pub(super) fn signed_in_classic(&mut self, id: MinionId) {
        if self.dispatcher.dialect(&id) == Some(Dialect::Native)
            && !self.links.contains_key(&(Role::Minion, id.clone()))
        {
            tracing::warn!("{id} was a Saltire minion, and now signs in as a Salt one");
            self.master.bus.fire(format_args!("saltire/rollback/{id}"), || map! { "id" => &id });
        }
        self.dispatcher.signed_in_classic(&id);
        if self.relays.0.dialect(&id).is_some() {
            self.relays.0.signed_in_classic(&id);
        }
        self.classic_since.insert(id, Instant::now());
    }

    pub(super) fn revoke(&mut self, mut ids: Vec<MinionId>) {
        match self.master.accepted.departed() {
            Ok(is_gone) => {
                let known = self.dispatcher.minions().chain(self.relays.0.minions());
                ids.extend(known.filter(|it| is_gone(it)).cloned())
            }
            Err(error) => tracing::error!("Cannot tell which keys are gone: {error}"),
        }
        for id in &ids {
            for role in [Role::Minion, Role::Syndic] {
                self.links.remove(&(role, id.clone()));
                self.dispatcher_of(role).revoked(id);
            }
            // It may have linked with a new key already.
            self.master.jobs.link_changed(id);
        }
        self.revoked.extend(ids);
    }
}
