//! One entry of a schedule: what it runs, and what may keep it from running.

use jiff::Timestamp;
use saltire_protocol::job::Command;
use saltire_value::args::Arguments;
use saltire_value::{Map, Value, python};

use super::Now;
use super::moment::{ISO_FORMAT, Moment, Window};
use super::timing::{Splay, Timing, whole_number};

/// The keys of a schedule that are no entries, and apply to all of them.
pub const WIDE_KEYS: [&str; 4] = ["enabled", "skip_function", "skip_during_range", "splay"];

/// Those that Salt acts on, and `run`, which it leaves in the file that it saves.
const KEYS: &str = "function func fun args kwargs name enabled seconds minutes hours days when \
    once once_fmt cron splay range after until skip_during_range run_after_skip_range \
    skip_explicit run_explicit maxrunning jid_include run_on_start return_job metadata dry_run \
    returner return_config return_kwargs run";

#[derive(Clone, Debug)]
pub struct Entry {
    /// What its results, and the list of running jobs, call it.
    pub label: String,
    pub command: Command,
    pub timing: Timing,
    pub splay: Splay,
    /// `run_explicit`: due times beside the usual ones.
    pub extra: Timing,
    pub runs_on_start: bool,
    pub most_running: Option<usize>,
    pub is_reported: bool,
    pub is_dry: bool,
    pub metadata: Option<Map>,
    /// `returner` and its settings, as the options of a job.
    pub returners: Map,
    /// `skip_function`: what runs in its place, with its arguments.
    pub stand_in: Option<Command>,
    is_enabled: bool,
    after: Option<Moment>,
    until: Option<Moment>,
    /// With whether the entry runs inside it, and not outside.
    range: Option<(Window, bool)>,
    pause: Option<Window>,
    runs_after_pause: bool,
    skipped: Vec<Moment>,
}

/// Why an entry does not run now.
pub struct Obstacle {
    /// In Salt's words.
    pub reason: &'static str,
    /// Whether the entry runs as soon as this is out of the way.
    pub only_delays: bool,
    pub calls_stand_in: bool,
}

impl Entry {
    /// `schedule` is read for its [`WIDE_KEYS`]. `whens` gives names to times.
    pub fn read(name: &str, entry: &Value, schedule: &Map, whens: &Map) -> Result<Self, String> {
        let found = entry.type_name();
        let entry = entry.as_map().ok_or_else(|| format!("it must be a dict, not {found}"))?;
        if entry.get_str("return_job") == Some("nocache") {
            return Err("`return_job: nocache` is not supported".into());
        }
        let flag = |key, default| entry.get(key).map_or(default, Value::is_truthy);
        // Salt saves `splay: null` in each entry, so only a value overrides the schedule's.
        let nearest =
            |key| if entry.get(key).is_none_or(Value::is_null) { schedule } else { entry };
        let (timing, command) = (Timing::read(entry, whens)?, read_command(entry)?);
        let stand_in = option(schedule, "skip_function", |fun| {
            let arg = command.calls().first().map(|(_, arg)| arg.to_vec()).unwrap_or_default();
            Ok(Command::single(fun.as_str().ok_or("it must be a function's name")?, arg))
        })?;
        let most_running = option(entry, "maxrunning", whole_number)?.unwrap_or(1).max(1) as usize;
        let is_inside = |range: &Value| !range.get("invert").is_some_and(Value::is_truthy);
        Ok(Self {
            label: entry.get("name").map_or_else(|| name.to_owned(), python::str),
            splay: option(nearest("splay"), "splay", Splay::read)?.unwrap_or_default(),
            extra: Timing::Moments(option(entry, "run_explicit", read_times)?.unwrap_or_default()),
            runs_on_start: flag("run_on_start", matches!(timing, Timing::Interval(_))),
            most_running: flag("jid_include", true).then_some(most_running),
            is_reported: flag("return_job", true),
            is_dry: flag("dry_run", false),
            metadata: option(entry, "metadata", dict)?,
            returners: read_returners(entry)?,
            is_enabled: flag("enabled", true)
                && schedule.get("enabled").is_none_or(Value::is_truthy),
            after: option(entry, "after", Moment::read)?,
            until: option(entry, "until", Moment::read)?,
            range: option(entry, "range", |it| Ok((Window::read(it)?, is_inside(it))))?,
            pause: option(nearest("skip_during_range"), "skip_during_range", Window::read)?,
            runs_after_pause: flag("run_after_skip_range", false),
            skipped: option(entry, "skip_explicit", read_times)?.unwrap_or_default(),
            timing,
            command,
            stand_in,
        })
    }

    /// `times` are those by which `skip_explicit` may know this run.
    pub fn obstacle(&self, times: &[Timestamp], now: &Now) -> Option<Obstacle> {
        let Now { time, zone, .. } = now;
        let limit = |moment: &Moment| moment.as_of(*time, zone);
        let mut skipped = self.skipped.iter().filter_map(limit).map(Timestamp::as_second);
        let (reason, only_delays, calls_stand_in) = if !self.is_enabled {
            ("disabled", false, false)
        } else if self.until.as_ref().and_then(limit).is_some_and(|until| until <= *time) {
            ("until_passed", false, false)
        } else if self.after.as_ref().and_then(limit).is_some_and(|after| after >= *time) {
            ("after_not_passed", false, false)
        } else if skipped.any(|second| times.iter().any(|time| time.as_second() == second)) {
            ("skip_explicit", false, true)
        } else if self.pause.is_some_and(|pause| pause.contains(*time, zone)) {
            ("in_skip_range", self.runs_after_pause, true)
        } else {
            let (_, inside) =
                self.range.filter(|(it, inside)| it.contains(*time, zone) != *inside)?;
            // Otherwise a long interval could miss a short range for ever.
            let waits =
                matches!(self.timing, Timing::Interval(_)) && !(inside && self.stand_in.is_some());
            (if inside { "not_in_range" } else { "in_skip_range" }, waits, inside)
        };
        Some(Obstacle { reason, only_delays, calls_stand_in })
    }
}

/// The keys of an entry that mean nothing, here or in Salt.
pub fn unknown_keys(entry: &Value) -> impl Iterator<Item = String> {
    let keys = entry.as_map().into_iter().flat_map(|entry| entry.keys()).map(python::str);
    keys.filter(|key| !key.starts_with('_') && !KEYS.split_whitespace().any(|known| known == key))
}

/// Reads a key that may be missing or empty.
fn option<T>(
    map: &Map,
    key: &str,
    read: impl FnOnce(&Value) -> Result<T, String>,
) -> Result<Option<T>, String> {
    let value = map.get(key).filter(|value| value.is_truthy());
    value.map(read).transpose().map_err(|cause| format!("`{key}`: {cause}"))
}

fn dict(value: &Value) -> Result<Map, String> {
    value.as_map().cloned().ok_or_else(|| format!("it must be a dict, not {}", value.type_name()))
}

fn list(value: &Value) -> Result<Vec<Value>, String> {
    let items = value.as_list().map(<[_]>::to_vec);
    items.ok_or_else(|| format!("it must be a list, not {}", value.type_name()))
}

fn read_command(entry: &Map) -> Result<Command, String> {
    let arg = |call: &Map| {
        let positional = option(call, "args", list)?.unwrap_or_default();
        let keywords = option(call, "kwargs", dict)?.unwrap_or_default();
        Ok::<_, String>(Arguments { positional, keywords }.into_wire())
    };
    match ["function", "func", "fun"].iter().find_map(|key| entry.get(*key)) {
        Some(Value::Str(fun)) => Ok(Command::single(fun, arg(entry)?)),
        Some(Value::List(names)) if !names.is_empty() => {
            let mut calls = vec![Map::new(); names.len()];
            for key in ["args", "kwargs"] {
                let Some(each) = option(entry, key, list)? else { continue };
                if each.len() != calls.len() {
                    return Err(format!("`{key}`: it must have one item for each function"));
                }
                calls.iter_mut().zip(each).for_each(|(call, value)| _ = call.insert(key, value));
            }
            let arg = calls.iter().map(arg).collect::<Result<_, _>>()?;
            Ok(Command::Compound { fun: names.iter().map(python::str).collect(), arg })
        }
        _ => Err("`function` must be a function's name, or a list of them".into()),
    }
}

fn read_returners(entry: &Map) -> Result<Map, String> {
    let names = |names: &Value| match names {
        Value::Str(_) | Value::List(_) => Ok(names.clone()),
        other => Err(format!("it must be a name or a list, not {}", other.type_name())),
    };
    let options = [
        ("ret", option(entry, "returner", names)?),
        ("ret_config", option(entry, "return_config", |name| Ok(name.clone()))?),
        ("ret_kwargs", option(entry, "return_kwargs", dict)?.map(Value::from)),
    ];
    Ok(options.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}

fn read_times(times: &Value) -> Result<Vec<Moment>, String> {
    let read = |item: &Value| {
        let time = item.get("time").ok_or("each item needs a `time`")?;
        let format = item.get("time_fmt").and_then(Value::as_str).unwrap_or(ISO_FORMAT);
        Moment::formatted(&python::str(time), format)
    };
    list(times)?.iter().map(read).collect()
}
