//! The `schedule` functions. They go through the daemon if one is running, and otherwise to its file.

mod changes;
mod item;
mod runs;
mod sharing;

use std::fs::File;

use saltire_config::{MinionConfig, disk};
use saltire_modules::function::{Function, Kwargs};
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::{Map, Value, from_value, map, python, yaml};

use super::book::{self, Edit, Request, View};
use super::entry::WIDE_KEYS;
use crate::daemon::control::{self, Ask};

/// The keys of an entry that Salt lists.
const LISTED: &str = "name maxrunning function splay range when once once_fmt returner \
    jid_include args kwargs seconds minutes hours days enabled return_job metadata cron until \
    after return_config return_kwargs run_on_start skip_during_range run_after_skip_range";

pub fn functions() -> Vec<Function<Context>> {
    let own: Vec<Function<Context>> = functions![list, is_enabled];
    [own, item::functions(), changes::functions(), runs::functions(), sharing::functions()].concat()
}

/// Lists the schedule, as YAML unless `return_yaml=False`.
///
/// `where` is `opts` or `pillar`, for only that part. `show_all` includes Salt's own entries.
/// `offline` lists only what is in `minion.d/_schedule.conf`.
#[function]
fn list(
    context: &Context,
    #[default(false)] show_all: bool,
    #[default(true)] show_disabled: bool,
    r#where: Option<String>,
    #[default(true)] return_yaml: bool,
    #[default(false)] offline: bool,
) -> Result<Value> {
    let mut view = view(context, offline)?;
    match r#where.as_deref() {
        Some("opts") => view.pillar.clear(),
        Some("pillar") if !offline => view.own.clear(),
        _ => {}
    }
    let mut schedule = view.listing();
    schedule.retain(|name, entry| {
        (show_all || !python::str(name).starts_with("__")) && (show_disabled || enabled(entry))
    });
    if !return_yaml {
        return Ok(schedule.into());
    }
    let saved = saved(context)?;
    for (name, entry) in schedule.iter_mut() {
        entry.as_map_mut().map(|entry| entry.insert("saved", saved.contains_key(name)));
    }
    Ok(yaml::dump(&map! { "schedule" => schedule }.into()).into())
}

/// Says whether the schedule is enabled. With a `name`, gives that entry, or an empty dict.
#[function]
fn is_enabled(context: &Context, name: Option<String>) -> Result<Value> {
    let mut schedule = view(context, false)?.listing();
    Ok(match name.filter(|name| !name.is_empty()) {
        Some(name) => {
            let entry = schedule.remove(&name).filter(|_| !name.starts_with("__"));
            entry.unwrap_or_else(|| Map::new().into())
        }
        None => schedule.remove("enabled").unwrap_or(true.into()),
    })
}

impl View {
    fn entry(&self, name: &str) -> Option<&Value> {
        self.own.get(name).or_else(|| self.pillar.get(name))
    }

    /// An entry, with the defaults that Salt's daemon writes into it.
    fn completed(&self, name: &str) -> Option<Map> {
        let mut entry = self.entry(name)?.as_map()?.clone();
        if let Some(statuses) = &self.statuses {
            entry.entry("name".into()).or_insert(name.into());
            let has_run = statuses.get(name).is_some_and(|status| status.last_run.is_some());
            if has_run && entry.entry("jid_include".into()).or_insert(true.into()).is_truthy() {
                entry.entry("maxrunning".into()).or_insert(1.into());
            }
        }
        Some(entry)
    }

    fn listing(&self) -> Map {
        let mut schedule: Map = self.pillar.clone().into_iter().chain(self.own.clone()).collect();
        for (name, listed) in schedule.iter_mut() {
            let name = python::str(name);
            let entry = self.completed(&name).filter(|_| !WIDE_KEYS.contains(&&*name));
            let Some(mut entry) = entry else { continue };
            entry.entry("enabled".into()).or_insert(true.into());
            entry.retain(|key, value| {
                if let Some(flag) = value.as_str().and_then(|text| text.parse::<bool>().ok()) {
                    *value = flag.into();
                }
                !value.is_null() && LISTED.split_whitespace().any(|it| key.as_str() == Some(it))
            });
            *listed = entry.into();
        }
        schedule
    }
}

fn enabled(entry: &Value) -> bool {
    entry.get("enabled").is_none_or(Value::is_truthy)
}

fn ask(context: &Context, request: Request) -> Result<Option<Value>, String> {
    control::ask(&context.config, &Ask::Schedule(request))
}

fn view(context: &Context, offline: bool) -> Result<View> {
    if offline {
        return Ok(View { own: saved(context)?, ..View::default() });
    }
    match ask(context, Request::View).map_err(Error::Execution)? {
        Some(view) => from_value(view).map_err(Error::during("The minion's answer makes no sense")),
        None => Ok(View {
            own: configured(&context.config).map_err(Error::Execution)?,
            pillar: book::section(&*context.pillar()?, "schedule"),
            statuses: None,
        }),
    }
}

fn saved(context: &Context) -> Result<Map> {
    let saved = book::read(&book::file(&context.config));
    Ok(saved.map_err(Error::during("Cannot read the saved schedule"))?.unwrap_or_default())
}

/// What a daemon would start with now.
fn configured(config: &MinionConfig) -> Result<Map, String> {
    let fresh = MinionConfig::load(&config.config_dir, map! { "id" => &config.id });
    fresh.map(|fresh| fresh.schedule.clone()).map_err(|error| error.to_string())
}

/// The keywords that the functions which change the schedule have in common.
struct Manner {
    test: bool,
    offline: bool,
    persist: bool,
}

impl Manner {
    fn take(kwargs: &mut Kwargs) -> Self {
        let (test, offline) = (kwargs.flag("test", false), kwargs.flag("offline", false));
        Self { test, offline, persist: kwargs.flag("persist", true) || offline }
    }

    /// For a function that takes no other keywords.
    fn of(mut kwargs: Kwargs) -> Self {
        let manner = Self::take(&mut kwargs);
        kwargs.warn_unused();
        manner
    }

    /// For the functions in which Salt heeds the `test` option too.
    fn or_configured(self, context: &Context) -> Self {
        let test = self.test || context.config.raw.get("test").is_some_and(Value::is_truthy);
        Self { test, ..self }
    }

    /// A daemon that is running takes even an offline edit, as its next save would undo it.
    fn edit(&self, context: &Context, edit: Edit) -> Result<(), String> {
        if ask(context, Request::Edit { edit: edit.clone(), persist: self.persist })?.is_some() {
            return Ok(());
        }
        if !self.persist {
            return Err("the minion is not running, so `persist=False` would change nothing".into());
        }
        let config = &context.config;
        let turn = File::open(&config.config_dir).and_then(|it| it.lock().map(|()| it));
        let _turn = turn.map_err(|error| disk::at(&config.config_dir)(error).to_string())?;
        let mut own = configured(config)?;
        edit.apply(&mut own)?;
        book::save(config, &own).map_err(|error| error.to_string())
    }

    /// The same, for an edit to the entry `name`.
    fn edit_entry(
        &self,
        context: &Context,
        view: &View,
        name: &str,
        edit: Edit,
    ) -> Result<(), String> {
        if !view.own.contains_key(name) {
            return Err("it is in the pillar".into());
        }
        self.edit(context, edit)
    }
}

fn answer(result: bool, comment: impl Into<Value>) -> Map {
    map! { "comment" => comment.into(), "result" => result }
}

/// `failure` is Salt's sentence, to which the cause is added.
fn conclude(outcome: Result<(), String>, success: String, failure: &str) -> Map {
    match outcome {
        Ok(()) => answer(true, success),
        Err(cause) => answer(false, format!("{failure}: {}.", cause.trim_end_matches('.'))),
    }
}

fn missing(name: &str) -> Map {
    answer(false, format!("Job {name} does not exist."))
}

fn require_name(name: &str) -> Result<()> {
    if name.is_empty() { Err(Error::Invocation("Job name is required.".into())) } else { Ok(()) }
}
