//! Asking minions about themselves before a job is sent: who is up, and who can run it.

use std::time::Duration;

use rand::seq::SliceRandom;
use saltire_protocol::MinionId;
use saltire_protocol::job::{Answer, Command, Verdict};
use saltire_protocol::local::Publish;
use saltire_target::Target;
use saltire_value::{Map, Value};

use crate::{Client, Error};

/// A request to run `command` and wait for the answers, on behalf of whoever started this process.
pub fn request(command: Command, target: Target, timeout: Duration) -> Publish {
    let sudo_user = std::env::var("SUDO_USER").ok().map(|name| format!("sudo_{name}"));
    Publish { command, target, sudo_user, options: Map::new(), timeout, wait: true }
}

/// Which of a target's minions are up, in the order of their ids.
#[derive(Debug, Default)]
pub struct RollCall {
    pub up: Vec<MinionId>,
    pub down: Vec<(MinionId, Verdict)>,
}

impl Client {
    /// Publishes a job and waits for all its answers, which come in the order of their ids.
    pub fn gather(&self, publish: Publish) -> Result<Vec<Answer>, Error> {
        let mut answers = self.publish(publish)?.collect::<Result<Vec<_>, _>>()?;
        answers.sort_by(|one, other| one.minion.cmp(&other.minion));
        Ok(answers)
    }

    /// Pings a target. Everything that needs to know who is up asks here.
    pub fn roll_call(&self, target: &Target, timeout: Duration) -> Result<RollCall, Error> {
        let ping = Command::single("test.ping", Vec::new());
        let mut roll = RollCall::default();
        for Answer { minion, result } in self.gather(request(ping, target.clone(), timeout))? {
            match result {
                Ok(_) => roll.up.push(minion),
                Err(verdict) => roll.down.push((minion, verdict)),
            }
        }
        Ok(roll)
    }

    /// Draws `count` of a job's minions at random, from those that are up and have its functions.
    pub fn subset(&self, job: &Publish, count: usize) -> Result<Vec<MinionId>, Error> {
        let wanted: Vec<Value> = job.command.calls().iter().map(|(fun, _)| (*fun).into()).collect();
        let listing = Command::single("sys.list_functions", wanted.clone());
        let answers = self.gather(request(listing, job.target.clone(), job.timeout))?;
        let is_able = |answer: &Answer| {
            let functions = answer.result.as_ref().ok().and_then(|listed| listed.value.as_list());
            functions.is_some_and(|functions| wanted.iter().all(|fun| functions.contains(fun)))
        };
        let mut drawn: Vec<_> =
            answers.into_iter().filter(is_able).map(|answer| answer.minion).collect();
        drawn.shuffle(&mut rand::rng());
        drawn.truncate(count);
        drawn.sort();
        Ok(drawn)
    }
}
