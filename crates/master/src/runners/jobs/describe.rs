//! Jobs and results, under the labels that Salt's `jobs` runner gives them.

use jiff::Timestamp;
use saltire_protocol::Jid;
use saltire_protocol::job::Job;
use saltire_value::args::KWARG_MARKER;
use saltire_value::{Map, Value, map, to_value};

use crate::store::Delivery;

/// From `--metadata`, or else from a keyword argument of that name.
pub fn metadata(job: &Job) -> Option<&Value> {
    job.options.get("metadata").or_else(|| {
        let calls = job.command.calls();
        let [(_, arguments)] = calls[..] else { return None };
        let keywords = arguments.iter().filter(|argument| argument.get(KWARG_MARKER).is_some());
        keywords.filter_map(|keywords| keywords.get("metadata")).next()
    })
}

/// All but the start time, which each runner puts after entries of its own.
pub fn outline(job: &Job) -> Map {
    let mut outline = map! {
        "Function" => job.command.fun(),
        "Arguments" => job.command.arg(),
        "Target" => job.target.expression.clone(),
        "Target-type" => to_value(&job.target.kind).unwrap_or_default(),
        "User" => &job.user,
    };
    if let Some(metadata) = metadata(job) {
        outline.insert("Metadata", metadata.clone());
    }
    outline
}

pub fn with_start_time(mut description: Map, jid: &Jid) -> Map {
    let time = jid.time().map(|time| time.strftime("%Y, %b %d %H:%M:%S.%6f").to_string());
    description.insert("StartTime", time.unwrap_or_default());
    description
}

/// What the store has under one job id.
pub struct Record {
    pub jid: Jid,
    pub job: Option<Job>,
    pub held_until: Option<Timestamp>,
    pub deliveries: Vec<Delivery>,
}

impl Record {
    pub fn in_full(self) -> Map {
        let mut description = match &self.job {
            Some(job) => outline(job),
            None => map! { "Error" => "Cannot contact returner or no job with this jid" },
        };
        if !self.deliveries.is_empty() {
            let minions = self.deliveries.iter().map(|delivery| &delivery.minion);
            description.insert("Minions", minions.collect::<Value>());
        }
        let unreturned = self.deliveries.iter().filter(|delivery| delivery.result.is_none());
        let states: Map = unreturned.map(|it| (&it.minion, it.state.name())).collect();
        if !states.is_empty() {
            description.insert("States", states);
        }
        let results = self.deliveries.into_iter().filter_map(|delivery| {
            let result = delivery.result?;
            let mut entry = map! { "return" => result.value, "retcode" => result.retcode, "success" => result.success };
            entry.extend(result.out.map(|out| ("out".into(), out.into())));
            Some((Value::from(&delivery.minion), entry))
        });
        let mut description = with_start_time(description, &self.jid);
        description.insert("Result", results.collect::<Map>());
        description
    }
}
