//! Taking a new job, or knowing one that has been taken before.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use saltire_protocol::delivery::{Audience, Closure, OpenJob, Ticket};
use saltire_protocol::job::{Command, Job};
use saltire_protocol::local::Matched;
use saltire_protocol::{Jid, MinionId};
use saltire_value::{Value, map, to_value};

use super::Keeper;
use crate::jobs::{Published, Submission};
use crate::native::Links;
use crate::targeting::Resolved;
use crate::{audit, store};

/// A minion that has been away for this long is not waited for, unless the job is to be held.
const GIVE_UP_AFTER: Duration = Duration::from_secs(60);

/// What a jid that a client has chosen means.
enum Choice {
    New,
    /// The client has sent this very publish before.
    Repeated,
    /// Salt 3008 sends every part of a batch under one jid.
    MoreMinions(OpenJob),
    Taken,
}

impl Keeper {
    /// The next ticket, and its jid. Both rise whatever the clock does.
    pub(super) fn issue(&mut self) -> store::Result<(Ticket, Jid)> {
        loop {
            self.latest.serial = Timestamp::now().as_microsecond().max(self.latest.serial + 1);
            let jid = Jid::at(Timestamp::from_microsecond(self.latest.serial)?);
            if self.store.job(&jid)?.is_none() {
                return Ok((self.latest, jid));
            }
        }
    }

    pub(super) fn publish(
        &mut self,
        submission: Submission,
        resolved: Resolved,
    ) -> store::Result<Result<Published, String>> {
        let Submission {
            command,
            user,
            from,
            options,
            token,
            jid: chosen,
            deliver_within,
            holds,
            ..
        } = submission;
        let Resolved { target, mut matched, is_estimate } = resolved;
        let syndics = self.set_syndics_apart(&mut matched);
        if let Some(jid) =
            token.as_deref().map(|token| self.store.jid_of(token)).transpose()?.flatten()
        {
            // It is for those who matched then.
            matched.minions =
                self.store.own_deliveries(&jid)?.into_iter().map(|it| it.minion).collect();
            return self.attach(&jid, matched);
        }
        if matched.minions.is_empty() && syndics.is_empty() {
            return Ok(Ok((matched, None)));
        }
        // Another master may be given the same jid, and a minion of both must run the job once.
        let (ticket, jid) = match chosen {
            Some(jid) => (Ticket::classic(&jid), jid),
            None => self.issue()?,
        };
        let earlier = match self.choice(
            &jid,
            (&command, &user),
            &matched.minions,
            is_estimate || !syndics.is_empty(),
        )? {
            Choice::New => None,
            Choice::MoreMinions(earlier) => Some(earlier),
            Choice::Repeated => return self.attach(&jid, matched),
            Choice::Taken => return Ok(Err(format!("there is a job {jid} already"))),
        };

        let open = OpenJob {
            ticket: earlier.as_ref().map_or(ticket, |earlier| earlier.ticket),
            job: Arc::new(Job { command, target, jid: jid.clone(), user, options }),
            token,
            deadline: Timestamp::now().checked_add(deliver_within).unwrap_or(Timestamp::MAX),
            broadcast: earlier.is_some_and(|earlier| earlier.broadcast),
            closure: None,
            holds,
            upstream: None,
        };
        match self.send(open, &from, &matched, &syndics, is_estimate)? {
            Ok(()) => self.attach(&jid, matched),
            Err(cause) => Ok(Err(format!("the job was not sent, as {cause}"))),
        }
    }

    /// Gives the syndics. Their ids are no minions', and an id that has no key here may be beneath them.
    pub(super) fn set_syndics_apart(&self, matched: &mut Matched) -> Vec<MinionId> {
        let syndics = self.syndics();
        if !syndics.is_empty() {
            matched.minions.retain(|id| !self.is_only_a_syndic(id));
            matched.missing.clear();
        }
        syndics
    }

    /// Stores a job and sends it. The inner error is why it could not be stored.
    pub(super) fn send(
        &mut self,
        mut open: OpenJob,
        from: &str,
        matched: &Matched,
        syndics: &[MinionId],
        is_estimate: bool,
    ) -> store::Result<Result<(), String>> {
        let may_be_classic = is_estimate
            || matched.minions.iter().any(|it| self.dispatcher.may_be_classic(it))
            || syndics.iter().any(|it| self.relays.0.may_be_classic(it));
        let broadcast = may_be_classic && self.master.broadcast.has_subscribers();
        open.broadcast |= broadcast;
        let (job, holds) = (Arc::clone(&open.job), open.holds);
        self.relays.0.publish(open.clone(), &audience(&self.master.syndics, syndics, holds));
        self.dispatcher.publish(open, &audience(&self.master.links, &matched.minions, holds));
        Ok(self.commit()?.inspect(|()| {
            self.books.published += 1;
            self.announce_job(&job, from, matched);
            if broadcast {
                self.master.broadcast.send(job, matched.minions.clone());
            }
        }))
    }

    fn choice(
        &self,
        jid: &Jid,
        (command, user): (&Command, &str),
        minions: &[MinionId],
        is_estimate: bool,
    ) -> store::Result<Choice> {
        let Some(stored) = self.store.job(jid)? else { return Ok(Choice::New) };
        let Some(terms) =
            stored.terms.filter(|terms| terms.job.command == *command && terms.job.user == user)
        else {
            return Ok(Choice::Taken);
        };
        let before = self.store.own_deliveries(jid)?;
        let known = before.iter().filter(|it| minions.binary_search(&it.minion).is_ok()).count();
        Ok(match known {
            _ if known == minions.len() => Choice::Repeated,
            // A broadcast must not reach a minion that has had the job, or was said never to get it.
            0 if !is_estimate && terms.closure != Some(Closure::Cancelled) => {
                Choice::MoreMinions(terms)
            }
            _ => Choice::Taken,
        })
    }

    fn attach(&mut self, jid: &Jid, matched: Matched) -> store::Result<Result<Published, String>> {
        Ok(self.follow(jid)?.map(|following| (matched, Some(following))))
    }

    fn announce_job(&self, job: &Job, from: &str, Matched { minions, missing }: &Matched) {
        let Job { command, jid, user, target, .. } = job;
        audit::publish(job, minions.len(), from);
        self.master.bus.fire(format_args!("salt/job/{jid}/new"), || {
            map! {
                "jid" => jid,
                "tgt_type" => to_value(&target.kind).unwrap_or_default(),
                "tgt" => target.expression.clone(),
                "user" => user,
                "fun" => command.fun(),
                "arg" => command.arg(),
                "minions" => minions.iter().collect::<Value>(),
                "missing" => missing.iter().collect::<Value>(),
            }
        });
        self.master.bus.fire(format_args!("salt/job/{jid}/publish"), || job.to_map());
    }
}

fn audience(links: &Links, ids: &[MinionId], holds: bool) -> Audience {
    let is_long_gone =
        |it: &&MinionId| links.absence(it).is_some_and(|(_, away)| away > GIVE_UP_AFTER);
    let given_up = ids.iter().filter(|_| !holds).filter(is_long_gone).cloned().collect();
    Audience { minions: ids.to_vec(), given_up }
}
