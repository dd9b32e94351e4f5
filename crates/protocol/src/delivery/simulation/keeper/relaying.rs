//! The keeper's dealings with the masters above it, and with the syndics beneath it.

use super::super::connections::Peer;
use super::super::faults::{Defect, Fault};
use super::super::network::{Down, LinkId};
use super::super::oracle::targets_of;
use super::super::store::Crash;
use super::{Keeper, Turn};
use crate::MinionId;
use crate::delivery::relay::{self, Account, Intake, News, Relay, Terms, Wanted};
use crate::delivery::{Audience, Change, OpenJob, State};

impl Keeper {
    pub(super) fn take_relay(
        &mut self,
        upstream: String,
        relay: Relay,
        link: LinkId,
        turn: &mut Turn,
    ) -> Result<(), Crash> {
        // What is decided must rest on all that has come in before.
        if !self.commit(turn)? {
            turn.cx.network.send_down(link, Down::NotStored);
            return Ok(());
        }
        let (ticket, jid) = (relay.ticket, relay.job.jid.clone());
        let account = self.decide(upstream, relay, turn);
        let account = account.map(|account| News::Job { ticket, jid, account });
        self.waiting.push((link, Down::Account(account)));
        self.commit(turn).map(drop)
    }

    fn decide(&mut self, upstream: String, relay: Relay, turn: &mut Turn) -> Option<Account> {
        let jid = relay.job.jid.clone();
        let stored = turn.store.terms(&jid);
        let intake = relay.intake(&upstream, stored, None);
        turn.cx.note(&turn.store.name, format_args!("is relayed {}: {intake:?}", relay.ticket));
        let open = OpenJob {
            ticket: relay.ticket,
            job: relay.job,
            token: None,
            deadline: turn.clock,
            broadcast: false,
            closure: None,
            holds: false,
            upstream: Some(upstream),
        };
        match (intake, relay.terms) {
            (Intake::Answer(account), _) => Some(account),
            (Intake::Publish, Terms::Offered { within, holds }) => {
                self.pass_on(OpenJob { deadline: turn.clock + within, holds, ..open }, turn)
            }
            (Intake::Refuse(closure), _) => {
                turn.cx.oracle.faults.insert(Fault::WithdrawalOvertakesOffer);
                if !turn.cx.has(Defect::RefusalNotRecorded) {
                    let refused = OpenJob { closure: Some(closure), ..open };
                    self.dispatcher.publish(refused, &Audience::default());
                }
                Some(Account::Refused)
            }
            (_, terms) => {
                if let (Terms::Withdrawn { closure, .. }, Some(OpenJob { closure: None, .. })) =
                    (terms, stored)
                {
                    self.dispatchers().into_iter().for_each(|it| it.close(open.ticket, closure));
                    self.changes.push(Change::Closed(jid.clone(), closure));
                }
                self.change(relay::Change::Asked(jid));
                None
            }
        }
    }

    fn pass_on(&mut self, open: OpenJob, turn: &mut Turn) -> Option<Account> {
        let mut minions: Vec<_> =
            targets_of(&open.job).filter(|it| turn.accepted.contains(it)).collect();
        if minions.is_empty() && self.syndics().is_empty() {
            return Some(Account::NOBODY);
        }
        for (minion, result) in turn.store.results(&open.job.jid) {
            turn.cx.oracle.faults.insert(Fault::ResultOvertakesJob);
            minions.retain(|it| it != minion);
            self.change(relay::Change::Forward(minion.clone(), result.clone()));
        }
        let audience = turn.audience(minions);
        self.send(open, &audience, turn);
        None
    }

    pub(super) fn fetch(wanted: &[Wanted], link: LinkId, turn: &mut Turn) {
        let most = turn.cx.dice.pick(&[1, 2, 1000]);
        let batch = wanted.iter().map(|it| turn.store.news(it, most)).find(|it| !it.is_empty());
        turn.cx.network.send_down(link, Down::News(batch.unwrap_or_default()));
    }

    pub(super) fn take_news(&mut self, syndic: &MinionId, peer: Peer, news: News) {
        let beneath = |jid, minion, standing| relay::Change::Beneath {
            jid,
            syndic: syndic.clone(),
            minion,
            standing,
        };
        match news {
            News::Minion { standing, .. } if standing.state == State::Returned => {}
            News::Minion { jid, minion, standing } => self.change(beneath(jid, minion, standing)),
            News::Result { minion, result } => {
                self.change(beneath(result.jid.clone(), minion.clone(), State::Returned.into()));
                self.dispatcher.returned(&minion, result);
            }
            News::Job { ticket, jid, account } => {
                if let Account::Taken { gaps, .. } = account.clone() {
                    self.change(relay::Change::Taken { jid, syndic: syndic.clone(), gaps });
                }
                self.relays.accounted(syndic, (peer.link, peer.journal), ticket, &account);
            }
        }
    }

    /// Those that have ever linked.
    pub(super) fn syndics(&self) -> Vec<MinionId> {
        let known = self.relays.0.minions().filter(|it| self.relays.0.dialect(it).is_some());
        let mut syndics: Vec<_> = known.cloned().collect();
        syndics.sort();
        syndics
    }

    pub(super) fn change(&mut self, change: relay::Change) {
        self.changes.push(Change::Relay(change));
    }
}
