use std::time::Duration;

use clap::{Args, Parser};
use saltire_client::BatchSize;
use saltire_value::{Map, args, map};

use super::targeting::{MoreTargetFlags, TargetFlags};
use crate::flags::{ArgumentFlags, CommonFlags, EauthFlags, Failure, LogFlags, OutputFlags};

/// Runs a function on minions, and shows what each of them answers.
#[derive(Parser)]
#[command(name = "salt", override_usage = "salt [options] '<target>' <function> [arguments]")]
pub struct Flags {
    #[arg(hide = true)]
    pub words: Vec<String>,

    /// How long a minion has to answer before it is asked whether it is still at work
    #[arg(short, long, value_name = "SECONDS")]
    pub timeout: Option<i64>,

    /// Hold the job for minions that are away, for a time such as 90s, 2h or "1d 12h"
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[arg(conflicts_with_all = ["batch", "static", "subset"])]
    pub deliver_within: Option<std::time::Duration>,

    /// Print the job's id, and do not wait for answers
    #[arg(long, conflicts_with_all = ["batch", "static", "progress", "cli_summary"])]
    pub r#async: bool,

    /// Print all answers together, as one document, when the last has come
    #[arg(short, long)]
    pub r#static: bool,

    /// Show a progress bar on stderr, and a summary at the end
    #[arg(short, long)]
    pub progress: bool,

    /// End with the numbers of minions that answered, failed and stayed silent
    #[arg(long = "summary")]
    pub cli_summary: bool,

    /// Show the job's id, and name minions in the summary
    #[arg(short, long)]
    pub verbose: bool,

    /// Show the job's id
    #[arg(long)]
    pub show_jid: bool,

    /// Leave out minions that do not answer; they still fail the command
    #[arg(long, overrides_with = "show_timeout")]
    pub hide_timeout: bool,

    /// Show minions that do not answer [default]
    #[arg(long, overrides_with = "hide_timeout")]
    pub show_timeout: bool,

    /// List the minions that the target stands for, and run nothing
    #[arg(long)]
    pub preview_target: bool,

    /// Show the help of a function or a module, or of all
    #[arg(short, long, alias = "documentation")]
    pub doc: bool,

    /// Run on only this many of the target's minions, drawn at random
    #[arg(long, value_name = "COUNT")]
    pub subset: Option<usize>,

    /// What parts the arguments of several functions, as in `f,g 1 , 2` [default: ,]
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub args_separator: Option<String>,

    /// YAML to keep with the job, by which jobs.list_jobs can find it
    #[arg(long, value_name = "YAML")]
    metadata: Option<String>,

    /// Have each minion also give its result to these returners, parted by commas
    #[arg(long = "return", value_name = "RETURNERS")]
    ret: Option<String>,

    /// The prefix under which the returners find other settings than their usual ones
    #[arg(long = "return_config", value_name = "NAME")]
    ret_config: Option<String>,

    /// A dict in YAML, which replaces single settings of the returners
    #[arg(long = "return_kwargs", value_name = "YAML", value_parser = dict)]
    ret_kwargs: Option<Map>,

    #[command(flatten)]
    pub arguments: ArgumentFlags,
    #[command(flatten)]
    pub common: CommonFlags,
    #[command(flatten)]
    pub target: TargetFlags,
    #[command(flatten)]
    pub more_targets: MoreTargetFlags,
    #[command(flatten)]
    pub batching: BatchFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub log: LogFlags,
    #[command(flatten)]
    pub eauth: EauthFlags,
    #[command(flatten)]
    pub unsupported: Unsupported,
}

impl Flags {
    /// The optional fields of the job.
    pub fn job_options(&self) -> Map {
        let metadata = self.metadata.iter().filter(|yaml| !yaml.is_empty());
        let options = map! {
            "ret" => self.ret.clone(),
            "ret_config" => self.ret_config.clone(),
            "ret_kwargs" => self.ret_kwargs.clone(),
        };
        let mut options: Map = options.into_iter().filter(|(_, it)| it.is_truthy()).collect();
        options.extend(metadata.map(|yaml| ("metadata".into(), args::yamlify(yaml))));
        options
    }
}

fn dict(yaml: &str) -> Result<Map, &'static str> {
    args::yamlify(yaml).into_map().ok_or("expected a dict, such as '{db: jobs}'")
}

#[derive(Args)]
#[command(next_help_heading = "Batches")]
pub struct BatchFlags {
    /// Have only this many minions (10), or this share of them (25%), at work at once
    #[arg(short, long, alias = "batch-size", value_name = "SIZE")]
    pub batch: Option<BatchSize>,

    /// How long to wait after each answer before another minion starts
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub batch_wait: Option<Duration>,

    /// Start no more minions once one has failed
    #[arg(long)]
    pub failhard: bool,

    /// Run as a batch if the target stands for at least this many minions
    #[arg(long, value_name = "COUNT")]
    pub batch_safe_limit: Option<usize>,

    /// The size of such a batch [default: 8]
    #[arg(long, value_name = "SIZE")]
    pub batch_safe_size: Option<BatchSize>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or("expected a number of seconds")
}

/// Salt's other flags. They are declared so that each is refused by its name.
#[derive(Args)]
pub struct Unsupported {
    #[arg(hide = true, long)]
    module_executors: Option<String>,
    #[arg(hide = true, long)]
    executor_opts: Option<String>,
    #[arg(hide = true, long)]
    start_event: bool,
    #[arg(hide = true, long)]
    config_dump: bool,
    #[arg(hide = true, long)]
    hard_crash: bool,
}

impl Unsupported {
    pub fn refuse(&self) -> Result<(), Failure> {
        Failure::refuse_unsupported(&[
            ("--module-executors", self.module_executors.is_some()),
            ("--executor-opts", self.executor_opts.is_some()),
            ("--start-event", self.start_event),
            ("--config-dump", self.config_dump),
            ("--hard-crash", self.hard_crash),
        ])
    }
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<std::time::Duration, String> {
    let span =
        text.parse::<i64>().map_or_else(|_| text.to_owned(), |seconds| format!("{seconds}s"));
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let duration = span.parse::<jiff::Span>().and_then(|span| span.to_duration(days)).ok();
    let positive =
        duration.filter(|duration| duration.is_positive()).and_then(|it| it.try_into().ok());
    positive.ok_or_else(|| "give a time such as 90s, 30m, 2h or 7d".to_owned())
}
