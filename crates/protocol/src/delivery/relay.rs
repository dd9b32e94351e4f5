//! Jobs on their way down through syndics, and news of them on its way up.
//!
//! To the master above, a syndic is a minion whose journal is the job store of the master beneath.
//! That delivery is the job's *leg*. It stays `Sent` until the job is closed at both ends. The job
//! keeps its ticket all the way, so a minion that gets it by two paths runs it once.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Closure, Dialect, Dispatcher, Gaps, JournalId, OpenJob, Order, Report, Standing, State, Step,
    Ticket,
};
use crate::job::{Job, JobReturn};
use crate::{Jid, MinionId};

/// An order to a syndic. It may be sent again at any time, and a withdrawal may overtake an offer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relay {
    pub ticket: Ticket,
    /// Only its outline, if it is withdrawn.
    pub job: Arc<Job>,
    pub terms: Terms,
}

/// Times are spans, since the two hosts' clocks may differ.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Terms {
    Offered { within: Duration, holds: bool },
    Withdrawn { closure: Closure, overdue: Duration },
}

/// From a syndic to the master above. The account of a job follows the names of all its minions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    Minion { jid: Jid, minion: MinionId, standing: Standing },
    Result { minion: MinionId, result: JobReturn },
    Job { ticket: Ticket, jid: Jid, account: Account },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Account {
    /// It is for the minions that have been named, and for any that are beneath `gaps`.
    Taken { gaps: Gaps, is_closed: bool },
    /// The store has durably recorded that it is never passed on.
    Refused,
    /// The store cannot say whether it was passed on.
    Forgotten,
}

impl Account {
    /// The job goes nowhere by this path.
    pub const NOBODY: Self = Self::Taken { gaps: Gaps::new(), is_closed: true };
}

/// Something for the job store to record.
#[derive(Clone, Debug)]
pub enum Change {
    /// An id is a syndic's, or no longer is.
    Syndic(MinionId, Option<Dialect>),
    Leg {
        jid: Jid,
        syndic: MinionId,
        state: State,
    },
    Taken {
        jid: Jid,
        syndic: MinionId,
        gaps: Gaps,
    },
    /// Ignored unless the job has that leg. Never replaces `Returned`.
    Beneath {
        jid: Jid,
        syndic: MinionId,
        minion: MinionId,
        standing: Standing,
    },
    /// The master above is to get this job's account again.
    Asked(Jid),
    /// It is to get a result that came before the job did.
    Forward(MinionId, JobReturn),
    /// It is to hear again of what is open on a minion or a syndic whose link has come or gone.
    Moved(MinionId),
    Delivered(Receipt),
    /// These are now the masters above. What was for another is for any.
    Upstreams(Vec<String>),
}

/// Names a piece of news in the store, as it was when it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub number: i64,
    pub version: i64,
    /// It went to another master than its own, and is still owed to that one.
    pub is_copy: bool,
}

/// Which news a syndic fetches for one of the masters above.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    For(String),
    /// The results that are for a master which is away, and have gone to no other.
    CopiesOf(String),
    /// The results of jobs that came from none of them.
    Strays,
}

/// What the master beneath a syndic does with a [`Relay`].
#[derive(Debug, PartialEq)]
pub enum Intake {
    Publish,
    /// It has the job from this master. Close it if it is withdrawn, and give its account again.
    Known,
    /// Record the job as closed, with no minions, and then say [`Account::Refused`].
    Refuse(Closure),
    Answer(Account),
}

impl Relay {
    /// `stored` is what the store has published under this jid. It keeps jobs for `keep` after their deadline.
    pub fn intake(
        &self,
        upstream: &str,
        stored: Option<&OpenJob>,
        keep: Option<Duration>,
    ) -> Intake {
        let Some(stored) = stored else {
            return match self.terms {
                Terms::Offered { .. } => Intake::Publish,
                Terms::Withdrawn { overdue, .. } if keep.is_some_and(|keep| overdue > keep / 2) => {
                    Intake::Answer(Account::Forgotten)
                }
                Terms::Withdrawn { closure, .. } => Intake::Refuse(closure),
            };
        };
        let is_same =
            stored.ticket == self.ticket || stored.ticket.is_classic() || self.ticket.is_classic();
        match stored.upstream.as_deref() {
            Some(first) if is_same && first == upstream => Intake::Known,
            // The master that it came from is no longer one of those above.
            Some("") => Intake::Answer(Account::Forgotten),
            // It has come by a second path, or round a cycle. The first path accounts for it.
            _ if is_same => Intake::Answer(Account::NOBODY),
            _ => Intake::Answer(Account::Forgotten),
        }
    }
}

/// The legs of a master's jobs. Its peers are syndics.
pub struct Relays<Link>(pub Dispatcher<Link>);

impl<Link: Clone> Relays<Link> {
    /// It follows the step of the minions' dispatcher, which records the jobs themselves.
    pub fn take_step(&mut self, now: Timestamp) -> Step<Link> {
        let Step { changes, orders } = self.0.take_step();
        let changes = changes.into_iter().filter_map(|change| match change {
            super::Change::State(jid, syndic, state) => {
                Some(super::Change::Relay(Change::Leg { jid, syndic, state }))
            }
            super::Change::Dialect(syndic, dialect) => {
                Some(super::Change::Relay(Change::Syndic(syndic, dialect)))
            }
            super::Change::Published(_) => None,
            other => Some(other),
        });
        let orders = orders.into_iter().filter_map(|(link, order)| {
            Some((link, Order::Relay(relay(self.0.terms(order.ticket())?, now))))
        });
        Step { changes: changes.collect(), orders: orders.collect() }
    }

    /// A syndic has given its account of a job, over `link`, from the store `journal`.
    pub fn accounted(
        &mut self,
        syndic: &MinionId,
        (link, journal): (Link, JournalId),
        ticket: Ticket,
        account: &Account,
    ) {
        let report = match account {
            Account::Taken { is_closed: false, .. } => return,
            Account::Taken { .. } => return self.0.conclude(syndic, journal, ticket),
            Account::Refused => Report::Refused,
            Account::Forgotten => Report::Forgotten,
        };
        self.0.reported(syndic, (link, journal), ticket, report);
    }
}

fn relay(open: &OpenJob, now: Timestamp) -> Relay {
    let span = |from: Timestamp, to| from.duration_until(to).try_into().unwrap_or_default();
    let (job, terms) = match open.closure {
        None => {
            let within = span(now, open.deadline);
            (Arc::clone(&open.job), Terms::Offered { within, holds: open.holds })
        }
        Some(closure) => {
            let overdue = span(open.deadline, now);
            (Arc::new(open.job.outline()), Terms::Withdrawn { closure, overdue })
        }
    };
    Relay { ticket: open.ticket, job, terms }
}
