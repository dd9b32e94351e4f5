//! `salt-cp`: copies files to minions, inside jobs.

mod sources;
mod transfer;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use saltire_client::Client;
use saltire_value::Value;

use self::transfer::Transfer;
use crate::flags::{CommonFlags, Failure, LogFlags, OutputFlags, Printer};
use crate::salt::{TargetFlags, expand, load_config, nothing_matched};

/// Copies files to minions. For large ones, the file server and cp.get_file are faster.
#[derive(Debug, Parser)]
#[command(name = "salt-cp", override_usage = "salt-cp [options] '<target>' SOURCE... DEST")]
struct Flags {
    #[arg(hide = true)]
    words: Vec<String>,

    /// Send files in pieces, with their modes; copy directories, and create those that are missing
    #[arg(short = 'C', long)]
    chunked: bool,

    /// Do not compress those pieces
    #[arg(short, long)]
    no_compression: bool,

    /// How long a minion has to answer before it is asked whether it is still at work
    #[arg(short, long, value_name = "SECONDS")]
    timeout: Option<i64>,

    #[arg(hide = true, long)]
    hard_crash: bool,

    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    log: LogFlags,
}

pub fn main() -> ExitCode {
    crate::flags::run(run)
}

fn run(flags: Flags) -> Result<ExitCode, Failure> {
    Failure::refuse_unsupported(&[("--hard-crash", flags.hard_crash)])?;
    let [expression, sources @ .., dest] = flags.words.as_slice() else { return Err(too_few()) };
    if sources.is_empty() {
        return Err(too_few());
    }
    let target = flags.target.target(expression, None)?;
    let config = load_config(&flags.common, &flags.log, flags.timeout)?;
    let target = expand(&target, &config)?;
    let printer = Printer::new(&flags.output, &config)?;

    // As in Salt, a link is copied under the name of what it leads to.
    let real = |source: &String| {
        let path = std::path::absolute(source).map_err(sources::unreadable(source.as_ref()))?;
        path.canonicalize().map_err(sources::unreadable(&path))
    };
    let sources: Vec<PathBuf> = sources.iter().map(real).collect::<Result<_, _>>()?;
    if let Some(folder) = sources.iter().find(|source| !flags.chunked && source.is_dir()) {
        printer.line(format_args!(
            "{} is a directory, only files are supported in non-chunked mode. \
             Use \"--chunked\" command line argument.",
            folder.display()
        ))?;
        return Ok(ExitCode::FAILURE);
    }
    let items = sources::plan(&sources, dest)?;

    let client = Client::new(&config);
    let matched = client.matching(&target)?;
    if matched.minions.is_empty() {
        return Err(nothing_matched(&printer, &matched.missing));
    }
    let mut transfer = Transfer::new(&client, &config, target, !flags.no_compression);
    let finished = if flags.chunked {
        items.iter().try_for_each(|item| transfer.send_chunked(item))
    } else {
        transfer.send_whole(&items, dest)
    };

    let complete = transfer.is_complete();
    printer.print(&Value::Map(transfer.into_results()), None, 0)?;
    finished?;
    if complete {
        Ok(ExitCode::SUCCESS)
    } else {
        Err(Failure::new("ERROR: Not every file was copied"))
    }
}

fn too_few() -> Failure {
    Failure::usage("Insufficient arguments: give a target, a source and a destination")
}
