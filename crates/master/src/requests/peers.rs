//! Jobs that minions publish, under `peer`.

use std::sync::Arc;
use std::time::Duration;

use saltire_protocol::job::{Answer, Command, Return};
use saltire_protocol::request::{PeerCall, PeerJob};
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use saltire_value::{Map, Value, args, map, python};

use super::{Failure, on_disk};
use crate::access::{PEER_USER, authorise_job, check_for_guessing};
use crate::authenticated::Authenticated;
use crate::daemon::Master;
use crate::jobs::{self, Following, Published, Submission};
use crate::store;

const USUAL_WAIT: f64 = 5.0;
const LONGEST_WAIT: f64 = 86_400.0;
/// Verdicts come just after the timeout.
const VERDICT_TIME: Duration = Duration::from_secs(1);

/// Publishes a job. A minion that waits gets its results in the same answer.
pub async fn start(
    master: &Arc<Master>,
    minion: &Authenticated,
    job: PeerJob,
) -> Result<Value, Failure> {
    let (waits, timeout) = (job.call.waits, timeout_of(&job));
    let (matched, following) = submit(master, minion, job).await?;
    let jid = following.as_ref().map_or(0.into(), |it| Value::from(&it.job.jid));
    let mut reply = map! { "jid" => jid, "minions" => matched.minions.iter().collect::<Value>() };
    if let Some(following) = following.filter(|_| waits) {
        let (results, verdicts) = gather(master, following, timeout).await;
        reply.extend(map! { PeerJob::RESULTS => results, PeerJob::VERDICTS => verdicts });
    }
    Ok(reply.into())
}

/// Publishes a job, and answers with nothing but its results.
pub async fn publish(
    master: &Arc<Master>,
    minion: &Authenticated,
    job: PeerJob,
) -> Result<Value, Failure> {
    let (is_full, timeout) = (job.form.as_deref() == Some("full"), timeout_of(&job));
    let (_, Some(following)) = submit(master, minion, job).await? else {
        return Ok(Map::new().into());
    };
    let jid = following.job.jid.clone();
    let (mut results, _) = gather(master, following, timeout).await;
    if is_full {
        results.insert("__jid__", &jid);
    } else {
        results.values_mut().for_each(|it| *it = it.get("ret").cloned().unwrap_or_default());
    }
    Ok(results.into())
}

/// The results so far of a job that this minion has published.
pub async fn results(
    master: &Arc<Master>,
    minion: &Authenticated,
    jid: Jid,
) -> Result<Value, Failure> {
    let (id, minion) = (minion.id().clone(), minion.clone());
    on_disk(master, move |master| {
        let store = store::reader(&master.config).map_err(Failure::bad)?;
        let stored = store.job(&jid).map_err(Failure::bad)?;
        // The user of a job that was not published here is only another's word.
        let terms = stored.and_then(|it| it.terms).filter(|terms| terms.upstream.is_none());
        if terms.is_none_or(|terms| terms.job.user != user(&id)) {
            let (what, why) = (format!("read job {jid}"), "it did not publish that job".into());
            return Err(Failure::refuse(&minion, &what, why, Map::new()));
        }
        let deliveries = store.deliveries(&jid).map_err(Failure::bad)?.into_iter();
        let results = deliveries.filter_map(|it| Some((Value::from(&it.minion), full(it.result?))));
        Ok(results.collect::<Map>().into())
    })
    .await
}

pub(super) fn user(minion: &MinionId) -> String {
    format!("{PEER_USER}{minion}")
}

fn timeout_of(job: &PeerJob) -> Duration {
    let seconds = job.timeout.unwrap_or(USUAL_WAIT).clamp(0.0, LONGEST_WAIT);
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

async fn submit(
    master: &Arc<Master>,
    minion: &Authenticated,
    job: PeerJob,
) -> Result<Published, Failure> {
    let (id, timeout) = (minion.id(), timeout_of(&job));
    let PeerJob { call, target, ret, .. } = job;
    let what = format!("publish {:?} to {}", call.fun, python::repr(&target.expression));
    let refuse = |why| Failure::refuse(minion, &what, why, Map::new());
    let command = command(call);
    let target = authorise(master, id, &command, target).await.map_err(refuse)?;
    // Even a job that is not waited for has time to reach those who are there.
    let mut submission = Submission::new(command, target, user(id), timeout.max(VERDICT_TIME));
    submission.from = minion.address.to_string();
    if ret.is_truthy() {
        submission.options.insert("ret", ret);
    }
    jobs::publish(master, submission).await.map_err(Failure::Bad)
}

fn command(PeerCall { fun, arg, no_parse, .. }: PeerCall) -> Command {
    if !fun.contains(',') {
        return Command::single(fun, args::parse_input(arg, &no_parse));
    }
    let words = |given| match given {
        Value::List(words) => words,
        Value::Str(text) => text.split_whitespace().map(Value::from).collect(),
        word => vec![word],
    };
    let fun: Vec<_> = fun.split(',').map(str::to_owned).collect();
    let mut arg: Vec<_> = arg.into_iter().map(words).collect();
    arg.resize(fun.len(), Vec::new());
    Command::Compound { fun, arg }
}

/// The target to publish to, if each of the command's functions is allowed.
async fn authorise(
    master: &Arc<Master>,
    id: &MinionId,
    command: &Command,
    target: Target,
) -> Result<Target, String> {
    check_for_guessing(&target)?;
    if command.names().iter().any(|function| function.starts_with("publish.")) {
        return Err("a publish cannot be published".into());
    }
    let access = &master.current().access;
    let rules: Vec<_> = access.peer.to(id.as_str()).collect();
    authorise_job(master, &rules, &format!("`peer` does not let {id}"), command, target).await
}

/// The results, and the verdicts on those that gave none. A minion that is still at work has neither.
async fn gather(master: &Arc<Master>, following: Following, timeout: Duration) -> (Map, Map) {
    let (mut results, mut verdicts) = (Map::new(), Map::new());
    let answers = jobs::see_through(master, following, timeout, |Answer { minion, result }| {
        match result {
            Ok(result) => results.insert(&minion, full(result)),
            Err(verdict) => verdicts.insert(&minion, verdict.to_string()),
        };
    });
    tokio::time::timeout(timeout + VERDICT_TIME, answers).await.ok();
    (results, verdicts)
}

fn full(Return { value, out, .. }: Return) -> Map {
    let mut full = map! { "ret" => value };
    full.extend(out.map(|out| (Value::from("out"), Value::from(out))));
    full
}
