//! A whole schedule, and what is due in it.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use saltire_config::host;
use saltire_protocol::job::Command;
use saltire_value::{Map, Value, map, python};
use serde::{Deserialize, Serialize};

use super::entry::{Entry, WIDE_KEYS, unknown_keys};
use super::shift;
use super::timing::{Splay, Timing};
use super::track::{Calendar, GRACE, Track};

/// How Salt's minion names the entries by which it does its own chores. Ours has other ways.
const SALTS_OWN: [&str; 5] =
    ["__mine_interval", "__master_alive", "__master_failback", "__ping_master", "__update_grains"];

/// Less of a difference between the two clocks may be only the time between reading them.
const LEAST_STEP: SignedDuration = SignedDuration::from_millis(500);

#[derive(Clone)]
pub struct Now {
    pub time: Timestamp,
    pub zone: TimeZone,
    /// From a clock that never steps.
    pub uptime: Duration,
}

impl Now {
    pub fn read() -> Self {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Self { zone: host::time_zone(), time: Timestamp::now(), uptime: START.elapsed() }
    }
}

/// A job to start.
#[derive(Debug)]
pub struct Run {
    pub label: String,
    pub command: Command,
    /// The job's options: `schedule`, and any `metadata` and returners.
    pub options: Map,
    pub is_reported: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub next: Option<Timestamp>,
    pub last_run: Option<Timestamp>,
    /// When and why, if its last turn was skipped.
    pub skipped: Option<(Timestamp, String)>,
    pub fault: Option<String>,
}

/// What must outlast a restart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Records {
    /// Makes this host's splays differ from another's.
    seed: u64,
    entries: BTreeMap<String, Record>,
}

impl Records {
    pub fn new(seed: u64) -> Self {
        Self { seed, entries: BTreeMap::new() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Record {
    /// The timing that this was kept for.
    timing: String,
    /// For an interval, the next start.
    next: Option<Timestamp>,
    usual: Track,
    extra: Track,
    /// Whether a run waits for a range to begin or end.
    is_delayed: bool,
    last_run: Option<Timestamp>,
    skipped: Option<(Timestamp, String)>,
}

struct Item {
    source: Value,
    entry: Result<Entry, String>,
    /// Whether it is new, or has changed, and has not been looked at since.
    is_starting: bool,
}

pub struct Agenda {
    items: BTreeMap<String, Item>,
    records: Records,
    is_unsaved: bool,
    last_seen: Option<Now>,
}

impl Agenda {
    pub fn new(records: Records) -> Self {
        Self { items: BTreeMap::new(), records, is_unsaved: false, last_seen: None }
    }

    /// Takes up a schedule, in place of the last. A bad entry is logged, and the others run.
    pub fn plan(&mut self, schedule: &Map, whens: &Map, now: &Now) {
        self.follow_clock(now);
        let mut old = std::mem::take(&mut self.items);
        for (name, source) in schedule {
            let name = python::str(name);
            if WIDE_KEYS.contains(&&*name) || SALTS_OWN.iter().any(|it| name.starts_with(it)) {
                continue;
            }
            let (entry, old) = (Entry::read(&name, source, schedule, whens), old.remove(&name));
            let source = essence(source);
            let same = old.filter(|old| {
                old.source == source && old.entry.as_ref().err() == entry.as_ref().err()
            });
            if same.is_none() {
                complain(&name, &source, &entry);
            }
            if let Ok(entry) = &entry {
                self.open_record(&name, entry, &source, now);
            }
            let is_starting = same.is_none_or(|old| old.is_starting);
            self.items.insert(name, Item { source, entry, is_starting });
        }
    }

    /// Drops what is known of entries that are gone. It must wait until all entries are in.
    pub fn forget_others(&mut self) {
        let before = self.records.entries.len();
        self.records.entries.retain(|name, _| self.items.contains_key(name));
        self.is_unsaved |= self.records.entries.len() != before;
    }

    fn open_record(&mut self, name: &str, entry: &Entry, source: &Value, now: &Now) {
        let timing = match &entry.timing {
            Timing::Interval(interval) => interval.to_string(),
            Timing::Moments(moments) => format!("{moments:?}"),
            Timing::Cron(_) => source.get("cron").map(python::str).unwrap_or_default(),
        };
        let record = self.records.entries.entry(name.to_owned()).or_default();
        if record.timing != timing {
            record.usual.begin(now.time);
            record.extra.begin(now.time);
            record.next = after_interval(entry, self.records.seed, name, now.time);
            (record.timing, record.is_delayed, self.is_unsaved) = (timing, false, true);
        }
    }

    /// An interval is time that passes, so its end moves with the clock.
    fn follow_clock(&mut self, now: &Now) {
        let Some(last) = self.last_seen.replace(now.clone()) else { return };
        let passed = SignedDuration::try_from(now.uptime.saturating_sub(last.uptime));
        let step = now.time.duration_since(last.time) - passed.unwrap_or_default();
        if step.abs() >= LEAST_STEP {
            let ends = self.records.entries.values_mut().filter_map(|it| it.next.as_mut());
            ends.for_each(|end| *end = shift(*end, step));
            self.is_unsaved |= !self.records.entries.is_empty();
        }
    }

    /// The jobs to start now. None is given twice. `running` counts the jobs that have a label.
    pub fn due(&mut self, now: &Now, mut running: impl FnMut(&str) -> usize) -> Vec<Run> {
        self.follow_clock(now);
        let (seed, mut runs) = (self.records.seed, Vec::new());
        for (name, item) in &mut self.items {
            let (Ok(entry), Some(record)) = (&item.entry, self.records.entries.get_mut(name))
            else {
                continue;
            };
            let is_start = std::mem::take(&mut item.is_starting) && entry.runs_on_start;
            let (times, has_moved) = record.take(entry, seed, name, now);
            let is_due = is_start || !times.is_empty();
            self.is_unsaved |= is_due || has_moved;
            if !is_due && !record.is_delayed {
                continue;
            }
            let obstacle = entry.obstacle(&times, now);
            let delays = obstacle.as_ref().is_some_and(|it| it.only_delays);
            let was_delayed = std::mem::replace(&mut record.is_delayed, delays);
            self.is_unsaved |= was_delayed != delays;
            if is_start || (was_delayed && !delays) {
                record.next = after_interval(entry, seed, name, now.time);
            }
            let command = match obstacle {
                None => Ok(&entry.command),
                Some(_) if !is_due => continue,
                Some(it) => entry.stand_in.as_ref().filter(|_| it.calls_stand_in).ok_or(it.reason),
            };
            runs.extend(record.start(entry, command, now, &mut running));
        }
        runs
    }

    /// The job of an entry, whatever its timing and its limits other than `maxrunning`.
    pub fn force(
        &mut self,
        name: &str,
        now: &Now,
        running: impl FnMut(&str) -> usize,
    ) -> Result<Option<Run>, String> {
        let item = self.items.get(name).ok_or("it is not one that Saltire runs")?;
        let entry = item.entry.as_ref().map_err(Clone::clone)?;
        let record = self.records.entries.entry(name.to_owned()).or_default();
        let run = record.start(entry, Ok(&entry.command), now, running);
        self.is_unsaved = true;
        if record.skipped.is_some() { Err("`maxrunning` are running".into()) } else { Ok(run) }
    }

    /// The records, if they have changed. They must be on disk before any job starts.
    pub fn unsaved(&mut self) -> Option<Records> {
        std::mem::take(&mut self.is_unsaved).then(|| self.records())
    }

    pub fn records(&self) -> Records {
        self.records.clone()
    }

    pub fn statuses(&self, now: &Now) -> BTreeMap<String, Status> {
        let status = |name: &str, item: &Item| match (&item.entry, self.records.entries.get(name)) {
            (Ok(entry), Some(record)) => Status {
                next: record.upcoming(entry, self.records.seed, name, now),
                last_run: record.last_run,
                skipped: record.skipped.clone(),
                fault: None,
            },
            (entry, _) => Status { fault: entry.as_ref().err().cloned(), ..Status::default() },
        };
        self.items.iter().map(|(name, item)| (name.clone(), status(name, item))).collect()
    }

    /// How long to sleep. It ends with the second at the latest, since a timer does not notice a
    /// step of the clock, and ranges begin on whole seconds.
    pub fn nap(&self, now: &Now) -> Duration {
        if self.items.is_empty() {
            return Duration::MAX;
        }
        let second = Timestamp::from_second(now.time.as_second() + 1).unwrap_or(Timestamp::MAX);
        let ends = self.items.keys().filter_map(|name| self.records.entries.get(name)?.next);
        let ends = ends.filter(|end| shift(*end, LEAST_STEP) > now.time);
        let wake = ends.fold(second, Timestamp::min);
        Duration::try_from(wake.duration_since(now.time)).unwrap_or_default()
    }
}

impl Record {
    /// The due times and start times that have come, and whether the record has changed otherwise.
    fn take(&mut self, entry: &Entry, seed: u64, name: &str, now: &Now) -> (Vec<Timestamp>, bool) {
        let (mut times, mut has_moved) = (Vec::new(), false);
        if let (Timing::Interval(interval), Some(next)) = (&entry.timing, self.next) {
            let afresh = after_interval(entry, seed, name, now.time);
            if next <= now.time {
                times.push(next);
                self.next = after_interval(entry, seed, name, next).filter(|it| *it > now.time);
                self.next = self.next.or(afresh);
            } else if next > shift(shift(now.time, *interval), entry.splay.longest() + LEAST_STEP) {
                // The clock went back while the daemon was down.
                (self.next, has_moved) = (afresh, true);
            }
        }
        for (track, (timing, splay)) in
            [&mut self.usual, &mut self.extra].into_iter().zip(calendars(entry))
        {
            let start = |due| shift(due, splay.draw((seed, name, due)));
            let longest_splay = splay.longest();
            let calendar = Calendar { timing, zone: &now.zone, start: &start, longest_splay };
            let taken = track.take(&calendar, now.time);
            if let Some(missed) = taken.missed {
                tracing::warn!(
                    "Scheduled job '{name}' was due at {missed}. That is over {GRACE:#} ago, and too late to run"
                );
                (self.skipped, has_moved) = (Some((now.time, "missed".into())), true);
            }
            times.extend(taken.due.into_iter().flat_map(|due| [due, start(due)]));
        }
        (times, has_moved)
    }

    fn upcoming(&self, entry: &Entry, seed: u64, name: &str, now: &Now) -> Option<Timestamp> {
        let tracks = [&self.usual, &self.extra].into_iter().zip(calendars(entry));
        let starts = tracks.filter_map(|(track, (timing, splay))| {
            let start = |due| shift(due, splay.draw((seed, name, due)));
            let longest_splay = splay.longest();
            let calendar = Calendar { timing, zone: &now.zone, start: &start, longest_splay };
            track.upcoming(&calendar).map(start)
        });
        starts.chain(self.next).min()
    }

    /// `command` is what to run, or the reason not to.
    fn start(
        &mut self,
        entry: &Entry,
        command: Result<&Command, &str>,
        now: &Now,
        mut running: impl FnMut(&str) -> usize,
    ) -> Option<Run> {
        let label = entry.label.clone();
        let command = command.and_then(|command| match entry.most_running {
            Some(most) if running(&label) >= most => Err("maxrunning"),
            _ => Ok(command.clone()),
        });
        self.skipped = command.as_ref().err().map(|reason| (now.time, (*reason).to_owned()));
        let skip = |reason: &&str| tracing::debug!("Scheduled job '{label}' is skipped: {reason}");
        let command = command.inspect_err(skip).ok()?;
        self.last_run = Some(now.time);
        let mut options = map! { "schedule" => &label };
        options.extend(entry.returners.clone());
        options
            .extend(entry.metadata.clone().map(|it| ("metadata".into(), stamped(it, now).into())));
        (!entry.is_dry).then_some(Run { label, command, options, is_reported: entry.is_reported })
    }
}

/// An entry's usual times and its extra ones, which are exact.
fn calendars(entry: &Entry) -> [(&Timing, Splay); 2] {
    [(&entry.timing, entry.splay), (&entry.extra, Splay::default())]
}

fn after_interval(entry: &Entry, seed: u64, name: &str, from: Timestamp) -> Option<Timestamp> {
    let Timing::Interval(interval) = entry.timing else { return None };
    Some(shift(shift(from, interval), entry.splay.draw((seed, name, from))))
}

/// An entry without what can change while it stays the same job.
fn essence(source: &Value) -> Value {
    let mut source = source.clone();
    if let Some(entry) = source.as_map_mut() {
        ["enabled", "skip_explicit", "run_explicit"].iter().for_each(|key| _ = entry.remove(key));
    }
    source
}

fn complain(name: &str, source: &Value, entry: &Result<Entry, String>) {
    if let Err(cause) = entry {
        tracing::error!("Scheduled job '{name}' will not run: {cause}");
    }
    for key in unknown_keys(source) {
        tracing::warn!("Scheduled job '{name}': `{key}` has no effect here, and has none in Salt");
    }
}

/// With the times that Salt adds.
fn stamped(mut metadata: Map, now: &Now) -> Map {
    let local = now.time.to_zoned_datetime(now.zone.clone());
    metadata.insert("_TOS", local.strftime("%z").to_string());
    metadata.insert("_TS", local.strftime("%a %b %e %T %Y").to_string());
    metadata.insert("_TT", now.time.strftime("%Y %B %d %a %H %m").to_string());
    metadata
}
