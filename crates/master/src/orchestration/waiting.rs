//! `salt.wait_for_event`.
//!
//! The event that a step causes may come before the wait begins: one minion is back from its reboot
//! while another has yet to answer. So a run that has a wait listens from its first step on. An
//! earlier event counts only if its minion sent it after answering the last job that it was given,
//! or, where no answer came, after that job was published. And it counts for one wait only.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Condvar, LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use saltire_client::{EventBus, Tail};
use saltire_modules::function::Function;
use saltire_modules::states::{Report, State};
use saltire_modules::{Error, Result, function, functions};
use saltire_protocol::event::Event;
use saltire_transport::lock;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

use super::Caller;
use super::job::{Answers, positional};
use crate::runners::arguments::Seconds;
use crate::runners::failed;
use crate::runners::state::only_master;

/// How many events are remembered. Of most, only the tag is.
const KEPT: usize = 50_000;

pub fn functions() -> Vec<Function<State>> {
    functions![wait_for_event]
}

/// One for the process, so that a run also knows the steps of those that it starts.
static WATCH: LazyLock<(Mutex<Watch>, Condvar)> = LazyLock::new(Default::default);

#[derive(Default)]
pub(super) struct Watch {
    is_listening: bool,
    /// The tags that are waited for, each with the key that holds an event's ids.
    wanted: Vec<(Glob, String)>,
    heard: VecDeque<Heard>,
    /// How many have been dropped from the front of `heard`.
    forgotten: usize,
    /// For each minion, the tag after which its events count.
    thresholds: HashMap<String, String>,
    own_jobs: HashSet<String>,
}

struct Heard {
    tag: String,
    sender: Option<String>,
    /// The ids under each key that is waited for.
    ids: Map,
    is_used: bool,
}

impl Watch {
    /// Before a step that may cause events: listens, if the run has a wait.
    pub fn prepare(state: &State, caller: &Caller) {
        for wait in state.chunks.iter().filter(|it| it.full_function() == "salt.wait_for_event") {
            let key = wait.get("event_id").map_or_else(|| "id".to_owned(), python::str);
            if let Err(error) = Self::listen_for(caller, &wait.name(), &key) {
                tracing::debug!("Events are missed until the wait begins. {error}");
            }
        }
    }

    /// After a step that minions carried out.
    pub fn note(answers: &Answers) {
        let mut watch = lock(&WATCH.0);
        for (minion, jid) in &answers.jids {
            let threshold = match answers.by_minion.get(minion) {
                Some(Ok(_)) => format!("salt/job/{jid}/ret/{minion}"),
                _ => format!("salt/job/{jid}/new"),
            };
            watch.thresholds.insert(minion.to_string(), threshold);
            watch.own_jobs.insert(jid.to_string());
        }
    }

    fn listen_for(caller: &Caller, tags: &str, key: &str) -> Result<()> {
        let mut watch = lock(&WATCH.0);
        if !watch.wanted.iter().any(|(glob, known)| glob.as_str() == tags && known == key) {
            watch.wanted.push((Glob::new(tags), key.to_owned()));
        }
        if !watch.is_listening {
            caller.await_master()?;
            let events = Tail::new(EventBus::new(&caller.config), "*").map_err(failed)?;
            thread::Builder::new().spawn(move || Self::record(events)).map_err(failed)?;
            watch.is_listening = true;
        }
        Ok(())
    }

    fn record(mut events: Tail) {
        let heard = events.try_for_each(|event| {
            lock(&WATCH.0).remember(event?);
            WATCH.1.notify_all();
            Ok::<_, saltire_client::Error>(())
        });
        if let Err(error) = heard {
            tracing::error!("No more events are heard. {error}");
        }
        lock(&WATCH.0).is_listening = false;
    }

    fn remember(&mut self, Event { tag, data }: Event) {
        let under = |key: &str| {
            let outer = data.get(key).filter(|ids| !ids.is_null());
            outer.or_else(|| data.get("data")?.get(key)).cloned()
        };
        let keys = self.wanted.iter().filter(|(glob, _)| glob.matches(&tag));
        let ids: Map = keys.filter_map(|(_, key)| Some((key, under(key)?))).collect();
        if ids.is_empty() && !tag.starts_with("salt/job/") {
            return;
        }
        if self.heard.len() == KEPT {
            self.heard.pop_front();
            self.forgotten += 1;
        }
        let sender = data.get_str("id").map(str::to_owned);
        self.heard.push_back(Heard { tag, sender, ids, is_used: false });
    }

    fn end(&self) -> usize {
        self.forgotten + self.heard.len()
    }
}

struct Wait {
    tags: Glob,
    key: String,
    missing: Vec<Value>,
    seen: Vec<Value>,
    /// The number of the first event that came during the wait.
    start: usize,
    /// The number of the next event to look at.
    next: usize,
    /// The tags of jobs that have been looked at.
    passed: HashSet<String>,
}

impl Wait {
    fn catch_up(&mut self, watch: &mut Watch) {
        let first = self.next.max(watch.forgotten);
        self.next = watch.end();
        for (event, number) in watch.heard.range_mut(first - watch.forgotten..).zip(first..) {
            let threshold = event.sender.as_ref().and_then(|id| watch.thresholds.get(id));
            let is_due = threshold.is_some_and(|tag| self.passed.contains(tag)) && !event.is_used;
            let jid = event.tag.strip_prefix("salt/job/").and_then(|rest| rest.split('/').next());
            if jid.is_some_and(|jid| watch.own_jobs.contains(jid)) {
                self.passed.insert(event.tag.clone());
            } else if (is_due || number >= self.start) && self.tags.matches(&event.tag) {
                for id in positional(event.ids.get(self.key.as_str()).cloned()) {
                    if let Some(place) = self.missing.iter().position(|missing| *missing == id) {
                        self.seen.push(self.missing.remove(place));
                        event.is_used = true;
                    }
                }
            }
        }
    }

    fn run(&mut self, timeout: Duration) {
        let watch = lock(&WATCH.0);
        self.start = watch.end();
        let is_waiting = |watch: &mut Watch| {
            self.catch_up(watch);
            !self.missing.is_empty()
        };
        drop(WATCH.1.wait_timeout_while(watch, timeout, is_waiting));
    }
}

/// Waits until each of `id_list` has been under the key `event_id` of an event whose tag matches `name`.
///
/// It fails after `timeout` seconds. An event that a minion sent after it answered its last step
/// counts too, even if the wait had not begun.
#[function]
fn wait_for_event(
    state: &State,
    name: String,
    id_list: Value,
    #[default("id")] event_id: String,
    #[default(300)] timeout: Seconds,
    #[default("master")] node: String,
) -> Result<Report> {
    only_master(&node)?;
    let Value::List(missing) = id_list else {
        return Err(Error::Invocation("'id_list' must be a list".into()));
    };
    if state.test {
        return Ok(Report::pending(format!("Orchestration would wait for event '{name}'")));
    }
    Watch::listen_for(&Caller::of(state)?, &name, &event_id)?;
    let (began, tags, passed) = (Instant::now(), Glob::new(&name), HashSet::new());
    let mut wait =
        Wait { tags, key: event_id, missing, seen: Vec::new(), start: 0, next: 0, passed };
    wait.run(timeout.0);

    let report = if wait.missing.is_empty() {
        Report::success(format!("All events seen in {} seconds.", began.elapsed().as_secs_f64()))
    } else {
        let missing: Vec<_> = wait.missing.iter().map(python::str).collect();
        Report::failure(format!(
            "Timeout value reached.\nNo event came for: {}",
            missing.join(", ")
        ))
    };
    let changes = (!wait.seen.is_empty()).then(|| map! { "minions_seen" => wait.seen });
    Ok(report.with_changes(changes.unwrap_or_default()))
}
