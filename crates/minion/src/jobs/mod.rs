//! Taking jobs, running them, and seeing their results to the masters.

mod foreman;
mod journal;
mod outgoing;
mod process;
mod progress;
mod running;

pub use foreman::{Foreman, JobEnd, Notice, OwnJob, Workload};
pub use journal::DiskJournal;
pub use outgoing::Outlet;
pub use process::JobProcess;
pub use running::{Listing, running_jobs, signal_tree};
use saltire_config::MinionConfig;
use saltire_modules::function::Arguments;
use saltire_modules::{Context, Outcome, returners};
use saltire_protocol::job::{Command, Job, JobReturn, Return};
use saltire_value::{Map, Value};

pub fn result_of(Outcome { value, retcode, success, outputter }: Outcome) -> Return {
    Return {
        value,
        retcode: retcode.into(),
        success: success.into(),
        out: outputter.map(str::to_owned),
    }
}

fn is_scheduled(job: &Job) -> bool {
    job.options.contains_key("schedule")
}

/// The names of the returners that get a job's result.
fn returners_of(config: &MinionConfig, job: &Job) -> Vec<String> {
    let configured = if is_scheduled(job) { &config.schedule_returner } else { &config.r#return };
    returners::names(job.options.get("ret").cloned().into_iter().chain([configured.clone().into()]))
}

/// Runs each of a job's functions in turn.
fn execute(context: &Context, job: &Job) -> JobReturn {
    // A schedule's `args` are never keywords, even if they look like `name=value`.
    let read = if is_scheduled(job) { Arguments::literal } else { Arguments::from_job };
    let run = |fun: &str, arg: &[Value]| context.run_with(fun, read(arg.to_vec()));
    let result = match &job.command {
        Command::Single { fun, arg } => result_of(run(fun, arg)),
        compound => {
            let calls = compound.calls().into_iter();
            let outcomes: Vec<_> = calls.map(|(fun, arg)| (fun, run(fun, arg))).collect();
            let by_function = |part: fn(&Outcome) -> Value| {
                Value::from(
                    outcomes.iter().map(|(fun, outcome)| (*fun, part(outcome))).collect::<Map>(),
                )
            };
            Return {
                value: by_function(|outcome| outcome.value.clone()),
                retcode: by_function(|outcome| outcome.retcode.into()),
                success: by_function(|outcome| outcome.success.into()),
                out: None,
            }
        }
    };
    JobReturn::new(job, result).within_limits()
}
