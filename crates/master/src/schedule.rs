//! Runs the master's schedule, whose functions are runners.

use std::sync::Arc;

use saltire_minion::running_jobs;
use saltire_minion::schedule::{Agenda, Now, Run, Store};
use saltire_modules::function::Arguments;
use saltire_modules::returners;
use saltire_protocol::Jid;
use saltire_value::{Map, Value, map};
use serde::{Deserialize, Serialize};
use tokio::task::{AbortHandle, JoinSet};

use crate::daemon::Master;
use crate::errand::{self, Errand, Kind, new_jid};

/// An errand outlives its master, so the next one needs this for `maxrunning`.
#[derive(Clone, Serialize, Deserialize)]
struct Started {
    label: String,
    jid: Jid,
}

pub async fn run(master: Arc<Master>) {
    let store = Store::new(&master.config.cachedir);
    let (records, mut inherited) = store.load::<Started>();
    let mut agenda = Agenda::new(records);
    agenda.plan(&master.config.schedule, &Map::new(), &Now::read());
    agenda.forget_others();
    let (mut tasks, mut ours) = (JoinSet::new(), Vec::<(Started, AbortHandle)>::new());
    loop {
        while tasks.try_join_next().is_some() {}
        ours.retain(|(_, task)| !task.is_finished());
        keep_running(&master, &mut inherited);
        let running = || inherited.iter().chain(ours.iter().map(|(started, _)| started));
        let runs =
            agenda.due(&Now::read(), |label| running().filter(|it| it.label == label).count());
        let starting = runs.iter().map(|run| Started { label: run.label.clone(), jid: new_jid() });
        let starting: Vec<_> = starting.collect();
        if let Some(records) = agenda.unsaved() {
            match store.save(records, running().chain(&starting).cloned().collect()).await {
                Ok(()) => ours.extend(starting.into_iter().zip(runs).map(|(started, run)| {
                    let task = carry_out(Arc::clone(&master), run, started.jid.clone());
                    (started, tasks.spawn(task))
                })),
                Err(error) => tracing::error!("Scheduled runners cannot be started: {error}"),
            }
        }
        tokio::time::sleep(agenda.nap(&Now::read())).await;
    }
}

fn keep_running(master: &Master, started: &mut Vec<Started>) {
    if started.is_empty() {
        return;
    }
    match running_jobs(&master.config) {
        Ok(jobs) => {
            started.retain(|it| jobs.iter().any(|job| job.get_str("jid") == Some(it.jid.as_str())))
        }
        Err(error) => tracing::warn!("Cannot list the running jobs: {error}"),
    }
}

/// Several functions run in turn, each as a job of its own.
async fn carry_out(master: Arc<Master>, run: Run, jid: Jid) {
    let Run { label, command, mut options, is_reported } = run;
    let configured = master.config.schedule_returner.clone().into();
    let returners = returners::names(options.remove("ret").into_iter().chain([configured]));
    let jids = std::iter::once(jid).chain(std::iter::repeat_with(new_jid));
    for ((fun, arg), jid) in command.calls().into_iter().zip(jids) {
        tracing::info!("Running scheduled job '{label}' as job {jid}");
        let mut load = map! { "id" => master.config.id.as_deref().unwrap_or("master"), "jid" => &jid, "fun" => fun, "fun_args" => arg.to_vec() };
        let (arguments, user) = (Arguments::literal(arg.to_vec()), master.config.user.clone());
        let errand = Errand {
            kind: Kind::Runner,
            fun: fun.to_owned(),
            arguments,
            user,
            jid,
            is_granted: false,
        };
        let result = errand::run(&master, errand).await;
        load.extend(options.clone());
        load.insert("success", result.is_ok());
        let failure = |cause| {
            tracing::error!("Scheduled job '{label}' failed: {cause}");
            Value::from(cause)
        };
        load.insert("return", result.unwrap_or_else(failure));
        if is_reported {
            master.bus.fire(format_args!("__schedule_return"), || load.clone());
        }
        if !returners.is_empty() {
            let (config, names, label) =
                (Arc::clone(&master.config), returners.clone(), label.clone());
            // They do not count towards `maxrunning`, and `returner_timeout` bounds how many there are.
            tokio::spawn(
                async move { crate::returners::give(&config, &names, &label, &load).await },
            );
        }
    }
}
