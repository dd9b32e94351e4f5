//! `salt-call`.

mod check;
mod doctor;
mod flags;

use std::process::ExitCode;
use std::sync::Arc;

use jiff::Timestamp;
use saltire_config::{FileClient, MinionConfig};
use saltire_minion::{Caller, LinkError};
use saltire_modules::{Context, Error};
use saltire_protocol::Jid;
use saltire_value::{Map, Value, args, map};

use self::flags::Flags;
use crate::flags::{Failure, Printer, warn};
use crate::progress;

/// Salt's exit code for a function that does not exist.
const NO_SUCH_FUNCTION: u8 = 255;

enum Request<'a> {
    Help { prefix: &'a str },
    Grains,
    Doctor,
    Call { function: &'a str, words: &'a [String] },
}

pub fn main() -> ExitCode {
    crate::flags::run(run)
}

fn run(flags: Flags) -> Result<ExitCode, Failure> {
    // It must get past a config that loading would refuse.
    if flags.check_tree {
        return check::run(&flags);
    }
    let request = request(&flags).map_err(Failure::usage)?;
    let config = MinionConfig::load(&flags.common.config_dir, flags.overrides()?)?;
    crate::logging::init(&config, &config.log_file);
    if flags.doctor {
        crate::logging::warn_of_options(&config);
    } else {
        crate::logging::note_options(&config);
    }
    if !flags.file_root.is_empty() && config.file_client != FileClient::Local {
        warn("Warning: --file-root is ignored without --local, since files come from the master");
    }
    if !flags.pillar_root.is_empty() && config.file_client != FileClient::Local {
        warn("Warning: --pillar-root is ignored without --local, since the master has the pillar");
    }
    let printer = Printer::new(&flags.output, &config)?;
    crate::user::become_user(&config.user)?;

    match request {
        Request::Help { prefix } => print_help(prefix, config, &printer)?,
        Request::Doctor => return doctor::run(&config, &printer, flags.output.output.is_some()),
        Request::Grains => {
            let grains = if flags.skip_grains {
                Map::new()
            } else {
                saltire_modules::grains::collect(&config)?
            };
            printer.print(&local(grains), None, 0)?;
        }
        Request::Call { function, words } => {
            return call(function, words, &flags, config, &printer);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn request(flags: &Flags) -> Result<Request<'_>, &'static str> {
    match flags.words.as_slice() {
        [] if flags.doctor && !flags.local => Ok(Request::Doctor),
        _ if flags.doctor => Err("--doctor takes no function, and cannot be --local"),
        [_, ..] if flags.grains_run => Err("-g/--grains does not accept any arguments"),
        [] if flags.doc => Ok(Request::Help { prefix: "" }),
        [prefix] if flags.doc => Ok(Request::Help { prefix }),
        _ if flags.doc => Err("-d/--doc takes one name at a time"),
        [] if flags.grains_run => Ok(Request::Grains),
        [] => Err("Requires function, --grains or --doc"),
        [function, words @ ..] => Ok(Request::Call { function, words }),
    }
}

fn print_help(prefix: &str, config: MinionConfig, printer: &Printer) -> Result<(), Failure> {
    let (config, functions) = (Arc::new(config), Arc::new(saltire_minion::functions()));
    let services = saltire_minion::local_services(&config);
    let context = Context::new(config, functions, services, Map::new(), None);
    for name in context.python().names(&*context, "modules", &format!("{prefix}*")) {
        if let Ok(function) = context.function(&name) {
            printer.line(format_args!("{name}:\n{}\n", function.help()))?;
        }
    }
    Ok(())
}

fn call(
    function: &str,
    words: &[String],
    flags: &Flags,
    config: MinionConfig,
    printer: &Printer,
) -> Result<ExitCode, Failure> {
    let jid = Jid::at(Timestamp::now());
    let metadata = flags.metadata.as_deref().map(|text| ("metadata".into(), args::yamlify(text)));
    let mut job = map! { "fun" => function, "pid" => std::process::id(), "jid" => &jid, "tgt" => "salt-call" };
    job.extend(metadata.clone());
    let mut details = map! { "id" => &config.id, "fun" => function, "fun_args" => words.to_vec() };
    details.extend(metadata);

    let caller = Caller::new(config, job, flags.skip_grains.then(Map::new))
        .map_err(|error: LinkError| Failure::with_code(error.exit_code(), error))?;
    let arg = args::parse_input(words, &flags.arguments.no_parse());
    let bar = progress::suits(function).then(|| show_progress(&caller.context));
    let outcome = caller.context.try_run(function, arg);
    drop(bar);
    let outcome = outcome.map_err(|error| explain(error, function, &caller.context))?;

    let retcode = outcome.retcode;
    let printed = if flags.print_metadata {
        let mut all =
            map! { "jid" => &jid, "return" => outcome.value.clone(), "retcode" => retcode };
        all.extend(outcome.outputter.map(|name| ("out".into(), name.into())));
        all.extend(details.clone());
        printer.print(&local(all), None, retcode.into())
    } else {
        printer.print(&local(outcome.value.clone()), outcome.outputter, retcode.into())
    };

    // A name that is only the start of some gets their help, and that is no job's result.
    let has_run = caller.context.function(function).is_ok();
    let for_returners = (has_run && !caller.context.config.r#return.is_empty())
        .then(|| (outcome.clone(), details.clone()));
    if has_run
        && !flags.no_return_event
        && let Err(error) = caller.report(outcome, details)
    {
        // The work is done. Failing now would invite a script to do it again.
        tracing::error!("The master was not told this result: {error}");
    }
    if let Some((outcome, details)) = for_returners {
        caller.give_to_returners(outcome, details);
    }
    printed.map(|()| exit_code(retcode, flags.retcode_passthrough))
}

fn show_progress(context: &Context) -> progress::Line {
    let line = progress::Line::new(0, "{spinner} {elapsed} {wide_msg}");
    let caption = line.caption();
    context.follow_progress(move |progress| _ = caption.set(&progress.to_string()));
    line
}

fn local(result: impl Into<Value>) -> Value {
    map! { "local" => result.into() }.into()
}

fn explain(error: Error, function: &str, context: &Context) -> Failure {
    match error {
        Error::Unknown(_) | Error::Unavailable(_) => Failure::with_code(NO_SUCH_FUNCTION, error),
        Error::Signature(_) => {
            let function = context.function(function);
            let help = function.as_ref().map_or("", |function| function.help());
            Failure::new(format!("\nPassed invalid arguments: {error}.\n\nUsage:\n{help}"))
        }
        Error::Execution(_) => Failure::new(format!("Error running '{function}': {error}")),
        Error::Invocation(_) | Error::Exception(_) => Failure::new(error),
    }
}

fn exit_code(retcode: i32, passthrough: bool) -> ExitCode {
    // Only the low byte reaches the shell, and 256 must not pass for success.
    match retcode as u8 {
        low @ 1.. if passthrough => low.into(),
        _ => u8::from(retcode != 0).into(),
    }
}
