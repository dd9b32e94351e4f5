//! Running a job on a few minions at a time, as a sliding window.

mod window;

use std::collections::{BTreeSet, VecDeque};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use saltire_protocol::delivery::Absence;
use saltire_protocol::job::Answer;
use saltire_protocol::local::Publish;
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use window::Window;
pub use window::{BadBatchSize, BatchSize};

use crate::{Client, Error, Fate, Published};

#[derive(Clone, Copy, Debug)]
pub struct Batching {
    pub size: BatchSize,
    /// How long a minion's place stays empty after it has answered.
    pub wait: Duration,
    /// Sends to no more minions once one has failed or has not answered.
    pub failhard: bool,
}

#[derive(Debug)]
pub enum Step {
    /// This minion did not answer the roll call, so the job is not sent to it.
    Down(MinionId, Option<Absence>),
    /// No key is accepted for this id.
    Unknown(MinionId),
    Sent {
        jid: Jid,
        minions: Vec<MinionId>,
    },
    Answered {
        jid: Jid,
        answer: Answer,
    },
}

enum Arrival {
    Answer(Jid, Answer),
    Lost { error: Error, places: usize },
}

/// A batch at work. The job is sent only while this is iterated.
///
/// After an error, or a failure under `failhard`, the answers of minions already at work still come.
pub struct Batch {
    client: Client,
    job: Publish,
    failhard: bool,
    targeted: usize,
    window: Window,
    unanswered: BTreeSet<MinionId>,
    halted: bool,
    steps: VecDeque<Step>,
    sender: Sender<Arrival>,
    arrivals: Receiver<Arrival>,
}

impl Client {
    /// Finds out which of the job's minions are up, and lines them up in the order of their ids.
    pub fn batch(&self, job: Publish, batching: Batching) -> Result<Batch, Error> {
        let roll = self.roll_call(&job.target, job.timeout, None);
        let mut roll = roll.map_err(|error| error.leaving(Fate::NotSent))?;
        let targeted = roll.up.len() + roll.down.len() + roll.unknown.len();
        let unknown = roll.unknown.into_iter().map(Step::Unknown);
        let down = roll.down.into_iter().map(|minion| {
            let absence = roll.absences.remove(&minion);
            Step::Down(minion, absence)
        });
        let (sender, arrivals) = mpsc::channel();
        Ok(Batch {
            client: self.clone(),
            job,
            failhard: batching.failhard,
            targeted,
            window: Window::new(roll.up, batching.size, batching.wait),
            unanswered: BTreeSet::new(),
            halted: false,
            steps: unknown.chain(down).collect(),
            sender,
            arrivals,
        })
    }
}

impl Batch {
    /// How many minions the target stands for, up or not.
    pub fn targeted(&self) -> usize {
        self.targeted
    }

    /// The minions whose turn has not come. At the end there are some only if the batch was halted.
    pub fn unsent(&self) -> impl Iterator<Item = &MinionId> {
        self.window.waiting.iter()
    }

    /// The minions that may have the job, and have no answer yet. Only an error leaves any.
    pub fn unanswered(&self) -> impl Iterator<Item = &MinionId> {
        self.unanswered.iter()
    }

    fn send(&mut self, minions: Vec<MinionId>) -> Result<(), Error> {
        let job = Publish { target: Target::list(&minions), wait: true, ..self.job.clone() };
        let published = match self.client.publish(job) {
            Ok(published) => published,
            Err(
                error @ (Error::NotRunning(_)
                | Error::SaltMaster(_)
                | Error::NotAllowed(_)
                | Error::Refused(_)),
            ) => {
                self.window.put_back(minions);
                return Err(error);
            }
            Err(error) => {
                self.window.leave(minions.len(), Instant::now());
                self.unanswered.extend(minions);
                return Err(error);
            }
        };
        let Some(jid) = published.jid.clone() else {
            // Their keys were deleted after the roll call.
            self.window.leave(minions.len(), Instant::now());
            self.steps.extend(minions.into_iter().map(Step::Unknown));
            return Ok(());
        };
        let (places, sender) = (minions.len(), self.sender.clone());
        self.unanswered.extend(minions.iter().cloned());
        self.steps.push_back(Step::Sent { jid: jid.clone(), minions });
        let follower =
            thread::Builder::new().spawn(move || follow(&jid, published, places, &sender));
        follower.inspect_err(|_| self.window.leave(places, Instant::now()))?;
        Ok(())
    }

    fn take(&mut self, arrival: Arrival) -> Result<Step, Error> {
        match arrival {
            Arrival::Answer(jid, answer) => {
                self.window.leave(1, Instant::now());
                self.unanswered.remove(&answer.minion);
                let succeeded = answer.result.as_ref().is_ok_and(|result| result.code() == 0);
                self.halted |= self.failhard && !succeeded;
                Ok(Step::Answered { jid, answer })
            }
            Arrival::Lost { error, places } => {
                self.window.leave(places, Instant::now());
                self.halted = true;
                Err(error)
            }
        }
    }
}

/// Accounts for each of a job's `places` in the window, whatever becomes of the master.
fn follow(jid: &Jid, mut published: Published, places: usize, sender: &Sender<Arrival>) {
    for places in (1..=places).rev() {
        let cut_short = || Err(Error::Garbled(format!("job {jid} ended with answers missing")));
        match published.next().unwrap_or_else(cut_short) {
            Ok(answer) => sender.send(Arrival::Answer(jid.clone(), answer)).ok(),
            Err(error) => {
                sender.send(Arrival::Lost { error, places }).ok();
                return;
            }
        };
    }
}

impl Iterator for Batch {
    type Item = Result<Step, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(step) = self.steps.pop_front() {
                return Some(Ok(step));
            }
            // What has arrived is read first: it may hold the failure that halts the batch.
            if let Ok(arrival) = self.arrivals.try_recv() {
                return Some(self.take(arrival));
            }
            let now = Instant::now();
            let admitted = if self.halted { Vec::new() } else { self.window.admit(now) };
            if !admitted.is_empty() {
                if let Err(error) = self.send(admitted) {
                    self.halted = true;
                    return Some(Err(error));
                }
                continue;
            }
            let arrival = match self.window.next_opening(now).filter(|_| !self.halted) {
                Some(delay) => self.arrivals.recv_timeout(delay).ok(),
                None if self.window.working > 0 => self.arrivals.recv().ok(),
                None => return None,
            };
            if let Some(arrival) = arrival {
                return Some(self.take(arrival));
            }
        }
    }
}
