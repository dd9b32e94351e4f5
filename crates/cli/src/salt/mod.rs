//! `salt`: runs a function on minions, and shows their answers.

mod batch;
mod docs;
mod flags;
mod following;
mod interrupt;
mod report;
mod single;
mod tally;
mod targeting;
mod words;

use std::process::ExitCode;

use saltire_client::{BatchSize, Batching, Client};
use saltire_config::{LogLevel, MasterConfig};
use saltire_protocol::local::{Matched, Publish};
use saltire_target::Target;
use saltire_value::args::Arguments;
use saltire_value::{Map, Value};

use self::flags::Flags;
use self::interrupt::Sent;
pub(crate) use self::report::{nothing_matched, shown};
pub(crate) use self::targeting::{TargetFlags, expand};
use crate::flags::{CommonFlags, Failure, LogFlags, Printer, is_privileged, warn};

pub fn main() -> ExitCode {
    crate::flags::run(|flags| run(flags).map(|()| ExitCode::SUCCESS))
}

/// What each way of running a job needs.
struct Salt {
    flags: Flags,
    config: MasterConfig,
    client: Client,
    printer: Printer,
    sent: Sent,
}

fn run(mut flags: Flags) -> Result<(), Failure> {
    flags.unsupported.refuse()?;
    let mut words = std::mem::take(&mut flags.words);
    if flags.doc {
        words = docs::words(words)?;
    }
    let Some((expression, rest)) = words.split_first() else {
        return Err(Failure::with_code(words::INCOMPLETE, words::NO_TARGET));
    };
    let target = flags.target.target(expression, flags.more_targets.kind())?;
    let config = load_config(&flags.common, &flags.log, flags.timeout)?;
    let target = expand(&target, &config)?;
    let mut printer = Printer::new(&flags.output, &config)?;
    printer.filter_states_by(&Arguments::parse(rest, &flags.arguments.no_parse()).keywords);
    let client = flags.eauth.client(&config)?.unwrap_or_else(|| Client::new(&config));
    let sent = Sent::report_on_interrupt()?;
    let salt = Salt { client, flags, config, printer, sent };
    if salt.flags.preview_target {
        return salt.preview(&target);
    }
    let job = salt.job(target, rest)?;
    match salt.flags.subset {
        Some(count @ 1..) => salt.run_on_subset(job, count),
        _ => salt.dispatch(job),
    }
}

/// The master's configuration, with logging started. As in Salt, a timeout of 0 is the usual one.
pub(crate) fn load_config(
    common: &CommonFlags,
    log: &LogFlags,
    timeout: Option<i64>,
) -> Result<MasterConfig, Failure> {
    let mut overrides: Map = log.overrides("log_file");
    if let Some(seconds @ 1..) = timeout {
        overrides.insert("timeout", seconds);
    }
    let mut config = MasterConfig::load(&common.config_dir, overrides)?;
    keep_guests_off_the_log(&mut config, log, "log_file");
    crate::logging::init(&config, &config.log_file);
    Ok(config)
}

/// They cannot write to the master's, and need no warning of that. The master logs what they do.
pub(crate) fn keep_guests_off_the_log(config: &mut MasterConfig, log: &LogFlags, option: &str) {
    if !is_privileged(config) && !log.overrides(option).contains_key(option) {
        config.log_level_logfile = Some(LogLevel::Quiet);
    }
}

impl Salt {
    fn preview(&self, target: &Target) -> Result<(), Failure> {
        let matched = self.client.matching(target)?;
        self.printer.print(&matched.minions.iter().collect::<Value>(), None, 0)?;
        let known = report::all_known(&matched.missing);
        if matched.minions.is_empty() { Err(report::no_return()) } else { known }
    }

    fn job(&self, target: Target, words: &[String]) -> Result<Publish, Failure> {
        let Some((function, words)) = words.split_first() else {
            return Err(Failure::with_code(words::INCOMPLETE, words::NO_FUNCTION));
        };
        let separator = self.flags.args_separator.as_deref().unwrap_or(",");
        let command = words::command(function, words, separator, &self.flags.arguments.no_parse())?;
        let mut job = saltire_client::request(command, target, self.config.timeout);
        job.deliver_within = self.flags.deliver_within;
        job.options = self.flags.job_options();
        self.ask_for_progress(&mut job);
        Ok(job)
    }

    /// Narrows the job to `count` minions, drawn at random.
    fn run_on_subset(&self, job: Publish, count: usize) -> Result<(), Failure> {
        let Matched { minions, missing } = self.client.subset(&job, count)?;
        if minions.is_empty() {
            return Err(nothing_matched(&self.printer, &missing));
        }
        let known = report::all_known(&missing);
        self.dispatch(Publish { target: Target::list(&minions), ..job }).and(known)
    }

    fn dispatch(&self, job: Publish) -> Result<(), Failure> {
        let mut size = self.batch_size()?;
        if size.is_none() {
            size = self.safe_size(&job.target)?;
        }
        let batching = &self.flags.batching;
        if size.is_none() && (batching.failhard || batching.batch_wait.is_some()) {
            warn("--failhard and --batch-wait have no effect here, since this is not a batch.");
        }
        match size.or(self.flags.r#static.then_some(BatchSize::Percent(100.0))) {
            Some(_) if self.flags.r#async => Err(Failure::usage(
                "Saltire does not support --async for a job that must run as a batch",
            )),
            Some(_) if job.deliver_within.is_some() => Err(Failure::usage(
                "--deliver-within cannot be used for a job that must run as a batch",
            )),
            Some(size) => {
                let wait = batching.batch_wait.unwrap_or(self.config.batch_wait);
                let failhard = batching.failhard || self.config.failhard;
                self.run_batch(job, Batching { size, wait, failhard })
            }
            None if self.flags.r#async => self.send_and_leave(job),
            None if docs::are_wanted(&job.command) => self.show_docs(job),
            None => self.follow(job),
        }
    }

    fn batch_size(&self) -> Result<Option<BatchSize>, Failure> {
        let configured = self.config.batch.as_deref().filter(|size| !size.is_empty());
        match self.flags.batching.batch {
            None => configured.map(|size| configured_size("batch", size)).transpose(),
            given => Ok(given),
        }
    }

    /// The size of the batch that a target too large to run at once is turned into.
    fn safe_size(&self, target: &Target) -> Result<Option<BatchSize>, Failure> {
        let batching = &self.flags.batching;
        let limit = batching.batch_safe_limit.unwrap_or(self.config.batch_safe_limit);
        if limit < 2 || self.client.matching(target)?.minions.len() < limit {
            return Ok(None);
        }
        self.printer.line("\nNOTICE: Too many minions targeted, switching to batch execution.")?;
        let configured = || configured_size("batch_safe_size", &self.config.batch_safe_size);
        batching.batch_safe_size.map_or_else(configured, Ok).map(Some)
    }
}

fn configured_size(option: &str, size: &str) -> Result<BatchSize, Failure> {
    size.parse().map_err(|error| Failure::new(format!("The master's option {option}: {error}")))
}
