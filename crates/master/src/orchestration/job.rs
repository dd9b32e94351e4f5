//! Sending one job to minions, and accounting for each of them.

use std::collections::BTreeMap;

use saltire_client::{BatchSize, Batching, Client, Step};
use saltire_config::MasterConfig;
use saltire_modules::function::{Kwargs, Parameters};
use saltire_modules::{Error, Result};
use saltire_protocol::delivery::{Absence, Closure, State};
use saltire_protocol::job::{Answer, Command, Return, Verdict};
use saltire_protocol::local::Publish;
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use saltire_value::{Map, Value, args, from_value, map, python};

use super::Caller;
use crate::runners::arguments::{Seconds, target};
use crate::runners::failed;

/// The keywords that travel on to the minions.
const FORWARDED: [&str; 3] = ["metadata", "ret_config", "ret_kwargs"];

/// A job, by the parameters of Salt's `LocalClient`.
#[derive(Parameters)]
pub(crate) struct Job {
    pub tgt: Value,
    /// A name, or a list of names with a list of arguments for each.
    pub fun: Value,
    pub arg: Option<Value>,
    pub timeout: Option<Seconds>,
    #[default("glob")]
    pub tgt_type: String,
    #[default("")]
    pub ret: Value,
    pub kwarg: Option<Map>,
    /// `batch`, `batch_wait`, `failhard`, `subset`, `delimiter`, and those that are forwarded.
    pub kwargs: Kwargs,
}

/// A result or a verdict for every minion that a job was meant for.
#[derive(Default)]
pub(crate) struct Answers {
    pub by_minion: BTreeMap<MinionId, Result<Return, Verdict>>,
    /// The job that each minion was sent. A batch is several.
    pub jids: BTreeMap<MinionId, Jid>,
}

impl Job {
    pub const REFUSED: &str = "ssh roster jid";

    pub fn send(mut self, caller: &Caller) -> Result<Answers> {
        let (config, given) = (&caller.config, &mut self.kwargs);
        let size = given.take::<Option<Value>>("batch")?.filter(Value::is_truthy);
        let size = size.map(|size| python::str(&size).parse::<BatchSize>()).transpose();
        let size = size.map_err(failed)?;
        let wait =
            given.take::<Option<Seconds>>("batch_wait")?.map_or(config.batch_wait, |it| it.0);
        let failhard = given.flag("failhard", config.failhard);
        let subset = given.take::<Option<i64>>("subset")?.filter(|count| *count != 0);
        let subset = subset.map(usize::try_from).transpose().map_err(Error::during("subset"))?;

        let mut job = self.into_request(config)?;
        let (client, mut answers) = (caller.client(), Answers::default());
        if let Some(count) = subset {
            job.target = answers.draw(&client, &job, count).map_err(failed)?;
        }
        match size {
            Some(size) => answers.of_batch(&client, job, Batching { size, wait, failhard }),
            None => answers.of_one(&client, job),
        }
        .map_err(failed)?;
        Ok(answers)
    }

    /// Sends it without waiting. Gives its `jid` and its `minions`, unless none matches.
    pub fn publish(mut self, caller: &Caller) -> Result<Map> {
        self.kwargs.refuse("batch subset")?;
        let job = Publish { wait: false, ..self.into_request(&caller.config)? };
        let published = caller.client().publish(job).map_err(failed)?;
        let minions: Value = published.matched.minions.iter().collect();
        Ok(published
            .jid
            .map(|jid| map! { "jid" => &jid, "minions" => minions })
            .unwrap_or_default())
    }

    fn into_request(self, config: &MasterConfig) -> Result<Publish> {
        let mut given = self.kwargs;
        given.refuse(Self::REFUSED)?;
        let mut target = target(self.tgt, &self.tgt_type)?;
        target.delimiter = given.take("delimiter")?;
        let target = target.expand_nodegroups(&config.nodegroups).map_err(failed)?;
        let keywords = self.kwarg.unwrap_or_default();
        let arg = args::Arguments { positional: positional(self.arg), keywords }.into_wire();
        let timeout = self.timeout.map(|it| it.0).filter(|it| !it.is_zero());
        let command = match self.fun {
            several @ Value::List(_) => {
                from_value(map! { "fun" => several, "arg" => arg }).map_err(failed)?
            }
            one => Command::single(python::str(&one), arg),
        };
        let mut job = saltire_client::request(command, target, timeout.unwrap_or(config.timeout));
        let options = FORWARDED.into_iter().filter_map(|key| Some((key, given.0.remove(key)?)));
        job.options = options.chain([("ret", self.ret)]).filter(|(_, it)| it.is_truthy()).collect();
        given.warn_unused();
        Ok(job)
    }
}

/// A list of arguments, or one on its own.
pub(super) fn positional(arg: Option<Value>) -> Vec<Value> {
    match arg {
        Some(Value::List(items)) => items,
        other => other.into_iter().collect(),
    }
}

impl Answers {
    /// Logs each verdict, and says whether there was one.
    pub fn warn_of_silence(&self) -> bool {
        let silent = self.by_minion.iter().filter_map(|(id, it)| Some((id, it.as_ref().err()?)));
        silent.inspect(|(id, verdict)| tracing::warn!("{id}: {verdict}")).count() > 0
    }

    fn unsent(&mut self, minion: MinionId, closure: Closure, absence: Option<Absence>) {
        let state = State::Withheld(closure);
        let verdict = Verdict::NoResult { state, held_until: None, absence, trouble: None };
        self.by_minion.insert(minion, Err(verdict));
    }

    /// Minions that are down matter only if too few others are left to draw.
    fn draw(
        &mut self,
        client: &Client,
        job: &Publish,
        count: usize,
    ) -> Result<Target, saltire_client::Error> {
        let drawn = client.subset(job, count)?;
        self.by_minion.extend(drawn.missing.into_iter().map(|id| (id, Err(Verdict::NoSuchMinion))));
        if drawn.minions.len() < count {
            let mut roll = client.census(&job.target, job.timeout, None)?;
            for minion in roll.down {
                let absence = roll.absences.remove(&minion);
                self.unsent(minion, Closure::Expired, absence);
            }
        }
        Ok(Target::list(&drawn.minions))
    }

    fn of_one(&mut self, client: &Client, job: Publish) -> Result<(), saltire_client::Error> {
        let published = client.publish(job)?;
        let jid = published.jid.clone();
        for answer in published {
            let Answer { minion, result } = answer?;
            self.jids.extend(jid.clone().map(|jid| (minion.clone(), jid)));
            self.by_minion.insert(minion, result);
        }
        Ok(())
    }

    fn of_batch(
        &mut self,
        client: &Client,
        job: Publish,
        batching: Batching,
    ) -> Result<(), saltire_client::Error> {
        let (mut batch, mut outcome) = (client.batch(job, batching)?, Ok(()));
        for step in &mut batch {
            match step {
                Ok(Step::Down(minion, absence)) => self.unsent(minion, Closure::Expired, absence),
                Ok(Step::Unknown(id)) => _ = self.by_minion.insert(id, Err(Verdict::NoSuchMinion)),
                Ok(Step::Sent { .. }) => {}
                Ok(Step::Answered { jid, answer }) => {
                    self.jids.insert(answer.minion.clone(), jid);
                    self.by_minion.insert(answer.minion, answer.result);
                }
                // The minions that are at work are still waited for.
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        batch.unsent().for_each(|minion| self.unsent(minion.clone(), Closure::Cancelled, None));
        outcome
    }
}
