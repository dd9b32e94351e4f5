//! Asking minions about themselves before a job is sent: who is up, and who can run it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rand::seq::SliceRandom;
use saltire_protocol::MinionId;
use saltire_protocol::delivery::Absence;
use saltire_protocol::job::{Answer, Command, Verdict};
use saltire_protocol::local::{Contact, Matched, Presence, Publish};
use saltire_target::Target;
use saltire_value::{Map, Value};

use crate::{Client, Error, Fate};

/// A request to run `command` and wait for the answers, on behalf of whoever started this process.
pub fn request(command: Command, target: Target, timeout: Duration) -> Publish {
    Publish {
        command,
        target,
        sudo_user: sudo_user(),
        options: Map::new(),
        timeout,
        deliver_within: None,
        wait: true,
    }
}

/// Salt's name for whoever started this process through sudo.
pub fn sudo_user() -> Option<String> {
    std::env::var("SUDO_USER").ok().map(|name| format!("sudo_{name}"))
}

/// Which of a target's minions are up, in the order of their ids.
#[derive(Debug)]
pub struct RollCall {
    pub up: Vec<MinionId>,
    pub down: Vec<MinionId>,
    /// Since when and why, for those that are down and are known to be away.
    pub absences: BTreeMap<MinionId, Absence>,
    /// Ids that the target lists, but that have no accepted key.
    pub unknown: Vec<MinionId>,
}

impl Client {
    /// Publishes a job and waits for all its answers, which come in the order of their ids.
    pub fn gather(&self, publish: Publish) -> Result<Vec<Answer>, Error> {
        let mut answers = self.publish(publish)?.collect::<Result<Vec<_>, _>>()?;
        answers.sort_by(|one, other| one.minion.cmp(&other.minion));
        Ok(answers)
    }

    /// Who is up, by their links. Only classic minions, which have none, are pinged; with syndics, all are.
    pub fn census(
        &self,
        target: &Target,
        timeout: Duration,
        limit: Option<Duration>,
    ) -> Result<RollCall, Error> {
        if self.asks_around.is_some() {
            return self.roll_call(target, timeout, limit);
        }
        let (minions, unknown) = self.presence(target)?;
        let classic = minions.iter().filter(|it| matches!(it.contact, Contact::Classic { .. }));
        let classic = Target::list(classic.map(|it| &it.minion));
        let answered = self.roll_call(&classic, timeout, limit)?.up;
        let is_up = |it: &Presence| {
            matches!(it.contact, Contact::Linked { .. })
                || answered.binary_search(&it.minion).is_ok()
        };
        let (up, down): (Vec<_>, _) = minions.into_iter().partition(is_up);
        let absences = down.iter().filter_map(|it| match &it.contact {
            Contact::Away(absence) => Some((it.minion.clone(), absence.clone())),
            Contact::Linked { .. } | Contact::Classic { .. } => None,
        });
        let absences = absences.collect();
        let ids = |minions: Vec<Presence>| minions.into_iter().map(|it| it.minion).collect();
        Ok(RollCall { up: ids(up), down: ids(down), absences, unknown })
    }

    /// Pings a target. Whoever is silent at `limit` counts as down, even if the master still waits.
    pub fn roll_call(
        &self,
        target: &Target,
        timeout: Duration,
        limit: Option<Duration>,
    ) -> Result<RollCall, Error> {
        let ping = Command::single("test.ping", Vec::new());
        let mut published = self.publish(request(ping, target.clone(), timeout))?;
        let Matched { minions, missing } = std::mem::take(&mut published.matched);
        let (sender, answers) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || published.try_for_each(|answer| sender.send(answer).ok()))?;

        let start = Instant::now();
        let time_left =
            || limit.map_or(Duration::MAX, |limit| limit.saturating_sub(start.elapsed()));
        let (mut down, mut unknown) = (BTreeSet::from_iter(minions), BTreeSet::from_iter(missing));
        let (mut up, mut absences) = (BTreeSet::new(), BTreeMap::new());
        while let Ok(answer) = answers.recv_timeout(time_left()) {
            let Answer { minion, result } = answer?;
            match result {
                Ok(_) => _ = up.insert(minion),
                Err(Verdict::NoSuchMinion) => _ = unknown.insert(minion),
                Err(verdict) => {
                    absences.extend(verdict.absence().map(|it| (minion.clone(), it.clone())));
                    down.insert(minion);
                }
            }
        }
        Ok(RollCall {
            down: down.difference(&up).cloned().collect(),
            up: up.into_iter().collect(),
            absences,
            unknown: unknown.into_iter().collect(),
        })
    }

    /// Draws `count` of a job's minions at random, from those that are up and have its functions.
    pub fn subset(&self, job: &Publish, count: usize) -> Result<Matched, Error> {
        let wanted: Vec<Value> = job.command.calls().iter().map(|(fun, _)| (*fun).into()).collect();
        let listing = Command::single("sys.list_functions", wanted.clone());
        let unsent = |error: Error| error.leaving(Fate::NotSent);
        let mut published =
            self.publish(request(listing, job.target.clone(), job.timeout)).map_err(unsent)?;
        let (mut minions, mut missing) = (Vec::new(), Vec::new());
        for answer in &mut published {
            let Answer { minion, result } = answer.map_err(unsent)?;
            if result == Err(Verdict::NoSuchMinion) {
                missing.push(minion.clone());
            }
            let listed = result.as_ref().ok().and_then(|listed| listed.value.as_list());
            if listed.is_some_and(|listed| wanted.iter().all(|fun| listed.contains(fun))) {
                minions.push(minion);
            }
        }
        minions.shuffle(&mut rand::rng());
        minions.truncate(count);
        minions.sort();
        Ok(Matched { minions, missing })
    }
}
