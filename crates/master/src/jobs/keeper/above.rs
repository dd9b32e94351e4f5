//! The masters above this one: their orders, and the news for them. `salt-syndic` carries both.

use std::sync::Arc;

use jiff::Timestamp;
use saltire_protocol::Jid;
use saltire_protocol::delivery::relay::{
    self, Account, Intake, News, Receipt, Relay, Terms, Wanted,
};
use saltire_protocol::delivery::{Audience, Change, JournalId, OpenJob, State};
use saltire_protocol::job::{Job, JobReturn};

use super::Keeper;
use crate::jobs::Reply;
use crate::presence;
use crate::store::{self, Topic};
use crate::targeting::Resolved;

pub enum FromAbove {
    Attach(Vec<String>, Reply<JournalId>),
    Relay {
        upstream: String,
        relay: Relay,
        resolved: Result<Resolved, String>,
        reply: Reply<Option<Account>>,
    },
    Fetch(Vec<Wanted>, Reply<Vec<(Receipt, News)>>),
    Delivered(Vec<Receipt>, Reply<()>),
}

impl Keeper {
    pub(super) fn take_from_above(&mut self, request: FromAbove) -> store::Result<()> {
        match request {
            FromAbove::Attach(upstreams, reply) => {
                self.change(relay::Change::Upstreams(upstreams));
                reply.send(self.commit()?.map(|()| JournalId(self.latest.origin))).ok();
            }
            FromAbove::Relay { upstream, relay, resolved, reply } => {
                // What is decided must rest on all that has come in before.
                let outcome = match self.commit()? {
                    Ok(()) => self.take_relay(upstream, relay, resolved)?,
                    Err(cause) => Err(cause),
                };
                reply.send(outcome).ok();
            }
            FromAbove::Fetch(wanted, reply) => _ = reply.send(Ok(self.fetch(&wanted)?)),
            FromAbove::Delivered(receipts, reply) => {
                receipts.into_iter().for_each(|it| self.change(relay::Change::Delivered(it)));
                self.waiting.push(reply);
            }
        }
        Ok(())
    }

    fn take_relay(
        &mut self,
        upstream: String,
        relay: Relay,
        resolved: Result<Resolved, String>,
    ) -> store::Result<Result<Option<Account>, String>> {
        let jid = relay.job.jid.clone();
        let stored = self.store.job(&jid)?.and_then(|stored| stored.terms);
        let intake = relay.intake(&upstream, stored.as_ref(), self.master.config.keep_jobs_seconds);
        let mut open = OpenJob {
            ticket: stored.as_ref().map_or(relay.ticket, |stored| stored.ticket),
            job: relay.job,
            token: None,
            deadline: Timestamp::now(),
            broadcast: false,
            closure: None,
            holds: false,
            upstream: Some(upstream),
        };
        let account = match (intake, relay.terms) {
            (Intake::Answer(account), _) => Some(account),
            (Intake::Publish, Terms::Offered { within, holds }) => {
                open.deadline = open.deadline.checked_add(within).unwrap_or(Timestamp::MAX);
                return self.pass_on(OpenJob { holds, ..open }, resolved);
            }
            (Intake::Refuse(closure), _) => {
                self.dispatcher
                    .publish(OpenJob { closure: Some(closure), ..open }, &Audience::default());
                Some(Account::Refused)
            }
            (_, terms) => {
                if let (Terms::Withdrawn { closure, .. }, Some(OpenJob { closure: None, .. })) =
                    (terms, stored)
                {
                    self.dispatchers().into_iter().for_each(|it| it.close(open.ticket, closure));
                    // They know only the jobs on which something is open.
                    self.changes.push(Change::Closed(jid.clone(), closure));
                }
                self.change(relay::Change::Asked(jid));
                None
            }
        };
        Ok(self.commit()?.map(|()| account))
    }

    fn pass_on(
        &mut self,
        open: OpenJob,
        resolved: Result<Resolved, String>,
    ) -> store::Result<Result<Option<Account>, String>> {
        let jid = open.job.jid.clone();
        let Ok(mut resolved) = resolved.inspect_err(|cause| {
            tracing::error!("Job {jid} is not passed on, as its target cannot be matched: {cause}")
        }) else {
            return Ok(Ok(Some(Account::Forgotten)));
        };
        let syndics = self.set_syndics_apart(&mut resolved.matched);
        if resolved.matched.minions.is_empty() && syndics.is_empty() {
            return Ok(Ok(Some(Account::NOBODY)));
        }
        // A minion that had the job by another path may have left its result here already.
        for early in self.store.own_deliveries(&jid)? {
            if let Some(result) = early.result {
                resolved.matched.minions.retain(|minion| *minion != early.minion);
                self.change(relay::Change::Forward(
                    early.minion,
                    JobReturn::new(&open.job, result),
                ));
            }
        }
        let job = Arc::new(Job { target: resolved.target, ..Job::clone(&open.job) });
        let from = format!("the master {}", open.upstream.as_deref().unwrap_or("above"));
        let sent = self.send(
            OpenJob { job, ..open },
            &from,
            &resolved.matched,
            &syndics,
            resolved.is_estimate,
        )?;
        Ok(sent.map(|()| None))
    }

    fn fetch(&self, wanted: &[Wanted]) -> store::Result<Vec<(Receipt, News)>> {
        let mut batch = Vec::new();
        for wanted in wanted {
            batch = self.store.news(wanted)?;
            if !batch.is_empty() {
                break;
            }
        }
        batch.into_iter().map(|(receipt, topic)| Ok((receipt, self.describe(topic)?))).collect()
    }

    fn describe(&self, topic: Topic) -> store::Result<News> {
        Ok(match topic {
            Topic::Result(minion, result) => News::Result { minion, result },
            Topic::Minion(jid, minion) => {
                let roll = self.store.roll_of(&jid, Some(&minion))?;
                let standing = presence::standing(&self.master, &roll, &minion);
                News::Minion { jid, minion, standing: standing.unwrap_or(State::Unknown.into()) }
            }
            Topic::Job(jid) => self.account(jid)?,
        })
    }

    fn account(&self, jid: Jid) -> store::Result<News> {
        let terms = self.store.job(&jid)?.and_then(|stored| stored.terms);
        let terms = terms.ok_or_else(|| store::Error::inconsistent(&jid))?;
        let gaps = presence::gaps(&self.master, &self.store.roll_of(&jid, None)?);
        let account = Account::Taken { gaps, is_closed: terms.closure.is_some() };
        Ok(News::Job { ticket: terms.ticket, jid, account })
    }
}
