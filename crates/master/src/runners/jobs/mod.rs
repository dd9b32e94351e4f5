//! All of these but `active` and `cancel` read the job store, and so need no running master.

mod describe;
mod moment;
mod search;

use std::collections::BTreeMap;
use std::io;

use saltire_config::disk;
use saltire_modules::function::{Function, Named};
use saltire_modules::{Error, Result, function, functions};
use saltire_protocol::Jid;
use saltire_protocol::job::{Answer, Command, Job, Verdict};
use saltire_value::{Map, Value, from_value, map, python};

use self::describe::{Record, outline, with_start_time};
use self::search::{Search, globs};
use super::Context;
use super::context::{failed, with_outputter};
use crate::store::{self, JobReader};

/// Salt's name for a master's own job store.
const OWN_STORE: &str = "local_cache";

pub fn functions() -> Vec<Function<Context>> {
    functions![
        active,
        backup,
        cancel,
        lookup_jid,
        list_job,
        list_jobs,
        list_jobs_filter,
        print_job,
        last_run,
        exit_success
    ]
}

/// Copies the job store, as it is at one moment, to `path`. The master may be running.
///
///     salt-run jobs.backup /var/cache/salt/master/jobs.backup
#[function]
fn backup(context: &Context, path: String) -> Result<String> {
    if context.is_granted {
        return Err(Error::Invocation(
            "Only root and the master's user may copy the job store".into(),
        ));
    }
    let dest = std::path::absolute(&path).map_err(failed)?;
    let copy = || {
        let staged = tempfile::NamedTempFile::new_in(dest.parent().unwrap_or(&dest))?;
        store::reader(&context.config)
            .and_then(|store| store.copy_to(staged.path()))
            .map_err(io::Error::other)?;
        staged.as_file().sync_all()?;
        staged.persist(&dest)?;
        disk::sync_parent(&dest)
    };
    copy().map_err(Error::during(format_args!("Cannot write {path}")))?;
    Ok(path)
}

/// Asks every minion what it is running, and lists those jobs with who has already returned.
#[function]
fn active(context: &Context, #[default(false)] display_progress: bool) -> Result<Map> {
    let answers = context.ask_all(Command::single("saltutil.running", Vec::new()))?;
    let asked = python::repr(&answers.iter().map(|answer| &answer.minion).collect());
    context.progress(display_progress, format!("Attempting to contact minions: {asked}"));

    let mut running = BTreeMap::<Jid, (Job, Vec<Map>)>::new();
    for Answer { minion, result } in answers {
        let Ok(Value::List(jobs)) = result.map(|result| result.value) else {
            tracing::warn!("{minion} did not say what it is running");
            continue;
        };
        context.progress(display_progress, format!("Received reply from minion {minion}"));
        for job in jobs {
            let process = map! { &minion => job.get("pid").cloned() };
            match running_job(job) {
                Ok(job) => {
                    running.entry(job.jid.clone()).or_insert((job, Vec::new())).1.push(process)
                }
                Err(error) => {
                    tracing::warn!("{minion} is running a job that makes no sense: {error}")
                }
            }
        }
    }

    let store = open(context, None)?;
    let describe = |(jid, (job, processes)): (Jid, (Job, Vec<Map>))| {
        let deliveries = store.deliveries(&jid).map_err(failed)?;
        let returned = deliveries.iter().filter(|delivery| delivery.result.is_some());
        let mut description = with_start_time(outline(&job), &jid);
        description.insert("Running", processes);
        description.insert("Returned", returned.map(|it| &it.minion).collect::<Value>());
        Ok((Value::from(&jid), description))
    };
    running.into_iter().map(describe).collect()
}

/// Withdraws the job `jid` wherever it has not started, and says where it then stands on each minion.
///
/// `cancelled` will not run. `running` and `returned` had started. `sent` may have, and is
/// settled when its minion is back. To end a job that is running, use `saltutil.term_job`.
#[function]
fn cancel(context: &Context, jid: Value) -> Result<Map> {
    let states =
        context.client().cancel(parse_jid(&jid)?, context.config.timeout).map_err(failed)?;
    Ok(states.iter().map(|(minion, state)| (minion, state.name())).collect())
}

/// A job that a minion started itself has no target.
fn running_job(reported: Value) -> Result<Job, saltire_value::ShapeError> {
    let mut job = map! { "tgt" => "unknown-target", "tgt_type" => "list", "user" => "root" };
    job.extend(reported.into_map().unwrap_or_default());
    from_value(job)
}

/// Shows each minion's result for the job `jid`, as `salt` would have.
///
/// For a minion that has not returned, it says on stderr where the job stands. `missing=True` puts
/// that among the results, and `returned=False` hides the others.
#[function]
fn lookup_jid(
    context: &Context,
    jid: Value,
    ext_source: Option<String>,
    #[default(true)] returned: bool,
    #[default(false)] missing: bool,
    #[default(false)] display_progress: bool,
) -> Result<Value> {
    context.progress(display_progress, format!("Querying returner: {OWN_STORE}"));
    let Record { deliveries, held_until, .. } = record(context, &jid, ext_source)?;
    let first = deliveries.iter().find_map(|delivery| delivery.result.as_ref());
    let outputter = first.and_then(|result| result.out.clone());
    let (mut results, mut absent) = (Map::new(), Map::new());
    for delivery in deliveries {
        match delivery.result {
            Some(result) => {
                context.progress(display_progress, delivery.minion.as_str());
                results.extend(returned.then(|| ((&delivery.minion).into(), result.value)));
            }
            None if missing => {
                let verdict = Verdict::NoResult {
                    state: delivery.state,
                    held_until,
                    absence: None,
                    trouble: None,
                };
                absent.insert(&delivery.minion, verdict.to_string());
            }
            None => tracing::warn!(
                "{} has not returned: the job is {}",
                delivery.minion,
                delivery.state.name()
            ),
        }
    }
    results.extend(absent);
    Ok(with_outputter(results, outputter))
}

/// Shows the job `jid`: its function, arguments, target, user, minions and results.
///
/// `States` says where it stands on each minion that has not returned.
#[function]
fn list_job(
    context: &Context,
    jid: Value,
    ext_source: Option<String>,
    #[default(false)] display_progress: bool,
) -> Result<Map> {
    context.progress(display_progress, format!("Querying returner: {OWN_STORE}"));
    let record = record(context, &jid, ext_source)?;
    let mut description = map! { "jid" => jid };
    description.extend(record.in_full());
    Ok(description)
}

/// Shows what `jobs.list_job` does, under the job's id.
#[function]
fn print_job(context: &Context, jid: Value, ext_source: Option<String>) -> Result<Map> {
    let record = record(context, &jid, ext_source)?;
    Ok(map! { jid => record.in_full() })
}

/// Says for each minion of the job `jid` whether it returned something true, with a code of 0.
#[function]
fn exit_success(context: &Context, jid: Value, ext_source: Option<String>) -> Result<Map> {
    let deliveries = record(context, &jid, ext_source)?.deliveries;
    let verdicts = deliveries.iter().map(|delivery| {
        let result = delivery.result.as_ref();
        (&delivery.minion, result.is_some_and(|it| it.value.is_truthy() && it.code() == 0))
    });
    Ok(verdicts.collect())
}

/// Lists the stored jobs that meet every condition given.
///
/// `search_function` and `search_target` take globs, as a list or with commas. `search_metadata`
/// is a dict, of which one entry must match. `start_time` and `end_time` are in UTC, unless they
/// have an offset.
///
///     salt-run jobs.list_jobs search_function='state.*' start_time='2025-03-16 19:00'
#[function]
fn list_jobs(
    context: &Context,
    ext_source: Option<String>,
    outputter: Option<String>,
    search: Named<Search>,
    #[default(false)] display_progress: bool,
) -> Result<Value> {
    let search = Search::from_keywords(search.keywords)?;
    let jobs = all_jobs(context, ext_source, display_progress)?;
    let found = jobs.iter().filter(|job| search.finds(job));
    let listing = found.map(|job| (&job.jid, with_start_time(outline(job), &job.jid)));
    Ok(with_outputter(listing.collect::<Map>(), outputter))
}

/// Lists the latest `count` jobs. `filter_find_job=False` counts `saltutil.find_job` among them.
#[function]
fn list_jobs_filter(
    context: &Context,
    count: i64,
    #[default(true)] filter_find_job: bool,
    ext_source: Option<String>,
    outputter: Option<String>,
    #[default(false)] display_progress: bool,
) -> Result<Value> {
    let mut jobs = all_jobs(context, ext_source, display_progress)?;
    jobs.retain(|job| {
        !(filter_find_job && job.command.fun().as_str() == Some("saltutil.find_job"))
    });
    let older = jobs.len().saturating_sub(count.try_into().unwrap_or(0));
    let listing = jobs.iter().skip(older).map(|job| {
        let mut description = outline(job);
        description.insert("JID", &job.jid);
        with_start_time(description, &job.jid)
    });
    Ok(with_outputter(listing.collect::<Value>(), outputter))
}

/// Shows the latest job that matches, as `jobs.print_job` does, or `False` if none does.
///
/// `metadata`, `function` and `target` choose as the conditions of `jobs.list_jobs` do.
#[function]
fn last_run(
    context: &Context,
    ext_source: Option<String>,
    outputter: Option<String>,
    metadata: Option<Map>,
    function: Option<Value>,
    target: Option<Value>,
    #[default(false)] display_progress: bool,
) -> Result<Value> {
    let search = Search {
        metadata,
        functions: globs(function),
        targets: globs(target),
        ..Search::default()
    };
    match all_jobs(context, ext_source, display_progress)?.iter().rfind(|job| search.finds(job)) {
        Some(job) => Ok(with_outputter(print_job(context, (&job.jid).into(), None)?, outputter)),
        None => Ok(false.into()),
    }
}

fn open(context: &Context, ext_source: Option<String>) -> Result<Box<dyn JobReader>> {
    match ext_source.as_deref() {
        None | Some("" | OWN_STORE) => store::reader(&context.config).map_err(failed),
        Some(other) => Err(Error::Invocation(format!(
            "ext_source={other} is not supported: jobs are kept only in the master's own store"
        ))),
    }
}

fn all_jobs(
    context: &Context,
    ext_source: Option<String>,
    display_progress: bool,
) -> Result<Vec<Job>> {
    context.progress(display_progress, format!("Querying returner {OWN_STORE} for jobs."));
    open(context, ext_source)?.jobs().map_err(failed)
}

fn record(context: &Context, jid: &Value, ext_source: Option<String>) -> Result<Record> {
    let store = open(context, ext_source)?;
    let jid = parse_jid(jid)?;
    let stored = store.job(&jid).map_err(failed)?;
    let held_until = stored.as_ref().and_then(|stored| stored.held_until);
    let job = stored.map(|stored| stored.job);
    if job.is_none() {
        tracing::warn!("There is no job {jid} in the store; it may have expired");
    }
    Ok(Record { deliveries: store.deliveries(&jid).map_err(failed)?, job, jid, held_until })
}

fn parse_jid(jid: &Value) -> Result<Jid> {
    python::str(jid).parse().map_err(|error| Error::Invocation(format!("{error}")))
}
