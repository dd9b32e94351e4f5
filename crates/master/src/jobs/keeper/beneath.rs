//! The syndics beneath this master: which there are, and what they may say.

use std::sync::Arc;

use jiff::Timestamp;
use saltire_config::disk;
use saltire_protocol::delivery::relay::{self, Account, News};
use saltire_protocol::delivery::{Absence, Change, Dialect, Gaps, Standing, State};
use saltire_protocol::job::JobReturn;
use saltire_protocol::{Jid, MinionId};
use saltire_value::map;

use super::Keeper;
use crate::native::{Link, Role};
use crate::store;

/// All but `News` is from a Salt syndic, and shows that the id is one.
pub enum FromBeneath {
    News(Arc<Link>, Vec<News>),
    Started(MinionId),
    /// The minions that a job was passed on to.
    Named(MinionId, Jid, Vec<MinionId>),
    Results(MinionId, Vec<(MinionId, JobReturn)>),
}

impl Keeper {
    pub(super) fn take_from_beneath(&mut self, word: FromBeneath) -> store::Result<()> {
        match word {
            FromBeneath::News(link, news) => {
                news.into_iter().for_each(|it| self.take_news(&link, it))
            }
            FromBeneath::Started(syndic) => self.know_salts_syndic(&syndic),
            FromBeneath::Named(syndic, jid, minions) => {
                self.know_salts_syndic(&syndic);
                let roll = self.store.roll_of(&jid, None)?;
                if roll.legs.get(&syndic).is_some_and(|leg| leg.state == State::Broadcast) {
                    for minion in minions {
                        self.take_standing(&syndic, jid.clone(), minion, State::Broadcast.into());
                    }
                    self.change(relay::Change::Taken { jid, syndic, gaps: Gaps::new() });
                }
            }
            FromBeneath::Results(syndic, results) => {
                self.know_salts_syndic(&syndic);
                for (minion, result) in results {
                    if self.is_beneath_another(&syndic, &result.jid, &minion)? {
                        self.refuse(&syndic, &minion, &result.jid);
                    } else {
                        self.take_result(&syndic, minion, result);
                    }
                }
            }
        }
        Ok(())
    }

    /// Salt leaves a file for each syndic that has answered. One that runs on will not start again.
    pub(super) fn adopt_salts_syndics(&mut self) {
        let names = disk::names(&self.master.config.cachedir.join("syndics")).unwrap_or_default();
        for syndic in names.iter().filter_map(|name| name.parse().ok()) {
            if self.master.accepted.contains(&syndic) {
                self.know_salts_syndic(&syndic);
            }
        }
    }

    /// The syndics that a new job goes to.
    pub(super) fn syndics(&self) -> Vec<MinionId> {
        let is_in_office = |id: &&MinionId| {
            self.is_syndic(id) && self.master.may_be_syndic(id) && self.master.accepted.contains(id)
        };
        let mut syndics: Vec<_> = self.relays.0.minions().filter(is_in_office).cloned().collect();
        syndics.sort();
        syndics
    }

    /// Whether no minion of this master's own is known to use a syndic's id.
    pub(super) fn is_only_a_syndic(&self, id: &MinionId) -> bool {
        let has_syndic_link = self.links.contains_key(&(Role::Syndic, id.clone()));
        match self.dispatcher.dialect(id) {
            _ if !self.is_syndic(id) || self.links.contains_key(&(Role::Minion, id.clone())) => {
                false
            }
            Some(Dialect::Native) => false,
            // A Salt syndic signs in just as a Salt minion does.
            Some(Dialect::Classic) => {
                !has_syndic_link || self.master.sessions.last_heard(id).is_none()
            }
            None => true,
        }
    }

    fn is_syndic(&self, id: &MinionId) -> bool {
        self.master.config.order_masters && self.relays.0.dialect(id).is_some()
    }

    fn know_salts_syndic(&mut self, id: &MinionId) {
        if self.relays.0.dialect(id).is_none() && self.master.syndics.get(id).is_none() {
            self.relays.0.signed_in_classic(id);
        }
    }

    fn take_news(&mut self, link: &Arc<Link>, news: News) {
        let syndic = link.minion.id();
        match news {
            // Only a result shows that there is one.
            News::Minion { standing: Standing { state: State::Returned, .. }, .. } => {}
            News::Minion { jid, minion, standing } => {
                self.take_standing(syndic, jid, minion, standing)
            }
            News::Result { minion, result } => self.take_result(syndic, minion, result),
            News::Job { ticket, jid, account } => {
                if let Account::Taken { gaps, .. } = &account {
                    self.change(relay::Change::Taken {
                        jid,
                        syndic: syndic.clone(),
                        gaps: gaps.clone(),
                    });
                }
                self.relays.accounted(syndic, (Arc::clone(link), link.journal), ticket, &account);
            }
        }
    }

    /// A job that has gone to a minion out of the syndic's scope may still have run there.
    fn take_standing(
        &mut self,
        syndic: &MinionId,
        jid: Jid,
        minion: MinionId,
        mut standing: Standing,
    ) {
        if !self.may_answer_for(syndic, &minion) {
            let cause =
                format!("the syndic {syndic} may not answer for it; see the option `syndics`");
            let absence = Some(Absence { since: Timestamp::now(), cause });
            standing = Standing { state: State::Unknown, absence };
        }
        self.change(relay::Change::Beneath { jid, syndic: syndic.clone(), minion, standing });
    }

    fn take_result(&mut self, syndic: &MinionId, minion: MinionId, result: JobReturn) {
        self.take_standing(syndic, result.jid.clone(), minion.clone(), State::Returned.into());
        if self.may_answer_for(syndic, &minion) {
            self.dispatcher.returned(&minion, result.within_limits());
        } else {
            self.refuse(syndic, &minion, &result.jid);
        }
    }

    fn may_answer_for(&self, syndic: &MinionId, minion: &MinionId) -> bool {
        match &self.master.config.syndics {
            Some(scopes) => {
                let mut globs = scopes.get(syndic.as_str()).into_iter().flatten();
                globs.any(|glob| glob.matches(minion.as_str()))
            }
            None => {
                minion == syndic
                    || !self.master.accepted.contains(minion)
                    || self.is_only_a_syndic(minion)
            }
        }
    }

    /// Whether the syndic has named its minions for this job, and it was another that named this one.
    fn is_beneath_another(
        &self,
        syndic: &MinionId,
        jid: &Jid,
        minion: &MinionId,
    ) -> store::Result<bool> {
        let roll = self.store.roll_of(jid, Some(minion))?;
        let own = roll.legs.get(syndic);
        Ok(own.is_some_and(|leg| leg.gaps.is_some() && leg.minions.is_empty())
            && roll.legs.values().any(|leg| !leg.minions.is_empty()))
    }

    fn refuse(&self, syndic: &MinionId, minion: &MinionId, jid: &Jid) {
        tracing::warn!(
            "Refused a result of job {jid} from the syndic {syndic}, which may not answer for {minion}"
        );
        self.master.bus.fire(format_args!("saltire/refused/{syndic}"), || {
            map! { "id" => syndic, "minion" => minion, "jid" => jid }
        });
    }

    pub(super) fn change(&mut self, change: relay::Change) {
        self.changes.push(Change::Relay(change));
    }
}
