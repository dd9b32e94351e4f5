//! `salt-run`: runs a runner, here in this process unless the master has to vouch for its user.

use std::io::{self, Write};
use std::process::ExitCode;
use std::rc::Rc;

use clap::Parser;
use jiff::Timestamp;
use nix::unistd::Uid;
use saltire_client::Client;
use saltire_master::runners::{Console, Context, Outcome};
use saltire_modules::Error;
use saltire_modules::function::Arguments;
use saltire_protocol::Jid;
use saltire_protocol::local::{Family, Ran, Run};
use saltire_value::pattern::Glob;
use saltire_value::{Value, args, map};

use crate::flags::{
    ArgumentFlags, CommonFlags, EauthFlags, Failure, LogFlags, OutputFlags, Printer, warn,
};
use crate::salt::load_config;
use crate::user::{become_user, invoker};

/// Runs a function on the master's host: orchestrates, looks up jobs, checks on minions, or watches events.
#[derive(Parser)]
#[command(name = "salt-run", override_usage = "salt-run [options] <function> [arguments]")]
struct Flags {
    #[arg(hide = true)]
    words: Vec<String>,

    /// Show the help of a runner or a module, or of all
    #[arg(short, long, alias = "documentation")]
    doc: bool,

    /// How long a minion has to answer before it is asked whether it is still at work
    #[arg(short, long, value_name = "SECONDS")]
    timeout: Option<i64>,

    /// Do not print the result
    #[arg(long)]
    quiet: bool,

    /// The job id for this run's events
    #[arg(long, value_parser = timed_jid)]
    jid: Option<Jid>,

    /// Do not collect this host's grains, which happens only on demand anyway
    #[arg(long)]
    skip_grains: bool,

    /// Go on in the background; jobs.lookup_jid gives the result
    #[arg(long)]
    r#async: bool,

    #[arg(hide = true, long)]
    hard_crash: bool,
    #[arg(hide = true, long = "enable-profiling")]
    profiling_enabled: bool,
    #[arg(hide = true, long)]
    profiling_path: Option<String>,

    #[command(flatten)]
    arguments: ArgumentFlags,
    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    eauth: EauthFlags,
}

fn timed_jid(text: &str) -> Result<Jid, &'static str> {
    let jid = text.parse::<Jid>().ok().filter(|jid| jid.time().is_some());
    jid.ok_or("a job id is a time in 20 digits")
}

pub fn main() -> ExitCode {
    crate::flags::run(run)
}

fn run(flags: Flags) -> Result<ExitCode, Failure> {
    Failure::refuse_unsupported(&[
        ("--hard-crash", flags.hard_crash),
        ("--enable-profiling", flags.profiling_enabled),
        ("--profiling-path", flags.profiling_path.is_some()),
    ])?;
    let config = load_config(&flags.common, &flags.log, flags.timeout)?;
    let printer = Printer::new(&flags.output, &config)?;
    let jid = flags.jid.clone().unwrap_or_else(|| Jid::at(Timestamp::now()));
    let printer = Rc::new(printer);
    let screen = Screen { printer: Rc::clone(&printer), quiet: flags.quiet };
    let user = invoker();
    let new_context =
        || Context::new(config.clone(), jid.clone(), user.clone(), Box::new(screen.clone()));
    let (name, words) = match (flags.words.split_first(), flags.doc) {
        (None, _) => return print_help(&printer, &new_context(), "*"),
        (Some((name, [])), true) => return print_help(&printer, &new_context(), name),
        (Some(_), true) => return Err(Failure::usage("-d takes at most one module or function")),
        (Some(call), false) => call,
    };

    let parsed = args::Arguments::parse(words, &flags.arguments.no_parse());
    let args::Arguments { positional, keywords } = args::split(parsed.into_wire());
    if let Some(client) = flags.eauth.client(&config)? {
        let (fun, wait) = (name.clone(), !flags.r#async);
        let run = Run { family: Family::Runner, fun, positional, keywords, wait };
        return run_in_master(&client, run, &flags, config.show_jid, &printer);
    }
    // What a runner writes, the master must be able to read and replace.
    if Uid::effective().is_root() {
        become_user(&config.user)?;
    }

    if config.show_jid {
        printer.line(format_args!("jid: {jid}"))?;
    }
    // This context ends here, as its Python would not be a child of the process that goes on.
    if flags.r#async && new_context().runner(name).is_ok() {
        detach(&printer, &jid)?;
    }
    let context = new_context();
    let error = match context.run(name, Arguments { positional, keyword: keywords }) {
        Ok(Outcome { value, outputter, retcode }) => {
            return conclude(&Ran { value, outputter, retcode }, &flags, &printer);
        }
        Err(error) => error,
    };
    Err(Failure::new(match error {
        Error::Unknown(_) => format!("{error} To list the runners, run: salt-run -d"),
        Error::Signature(_) | Error::Invocation(_) => {
            format!("Passed invalid arguments: {error}. For help, run: salt-run -d {name}")
        }
        _ => error.to_string(),
    }))
}

/// For a user of `external_auth`, whose own process may do nothing.
fn run_in_master(
    client: &Client,
    run: Run,
    flags: &Flags,
    show_jid: bool,
    printer: &Printer,
) -> Result<ExitCode, Failure> {
    if flags.jid.is_some() || flags.timeout.is_some() {
        return Err(Failure::usage("--jid and --timeout cannot be used with --auth or a token"));
    }
    let mut told = Ok(());
    let end = client.run(run, |jid| {
        if flags.r#async {
            told = say_where_to_look(printer, jid);
        } else if show_jid {
            told = printer.line(format_args!("jid: {jid}"));
        }
    })?;
    told?;
    end.map_or(Ok(ExitCode::SUCCESS), |end| conclude(&end.map_err(Failure::new)?, flags, printer))
}

fn conclude(
    Ran { value, outputter, retcode }: &Ran,
    flags: &Flags,
    printer: &Printer,
) -> Result<ExitCode, Failure> {
    if !flags.quiet {
        printer.print(value, outputter.as_deref(), 0)?;
    }
    // Only the low byte reaches the shell, and 256 must not pass for success.
    Ok((*retcode as u8).max((*retcode != 0).into()).into())
}

/// Ends the command, and returns in a process that has no terminal.
fn detach(printer: &Printer, jid: &Jid) -> Result<(), Failure> {
    say_where_to_look(printer, jid)?;
    io::stdout().flush()?;
    Ok(nix::unistd::daemon(true, false).map_err(io::Error::from)?)
}

fn say_where_to_look(printer: &Printer, jid: &Jid) -> Result<(), Failure> {
    warn(format_args!(
        "Running in asynchronous mode. For the result, run: salt-run jobs.lookup_jid {jid}\n\
         This execution is running under tag salt/run/{jid}"
    ));
    if printer.is_json() {
        printer.print(&map! { "jid" => jid }.into(), None, 0)?;
    }
    Ok(())
}

/// `wanted` is a runner, a module or a glob.
fn print_help(printer: &Printer, context: &Context, wanted: &str) -> Result<ExitCode, Failure> {
    let globs = [Glob::new(wanted), Glob::new(&format!("{}.*", wanted.trim_end_matches('.')))];
    let mut found = context
        .help()
        .into_iter()
        .filter(|(name, _)| globs.iter().any(|glob| glob.matches(name)))
        .peekable();
    if found.peek().is_none() {
        return Err(Failure::new(Error::Unknown(wanted.to_owned())));
    }
    for (name, help) in found {
        if printer.is_json() {
            printer.print(&map! { name => help }.into(), None, 0)?;
        } else {
            let help = help.replace('\n', "\n    ").replace("    \n", "\n");
            printer.line(format_args!("{name}:\n\n    {help}\n"))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Clone)]
struct Screen {
    printer: Rc<Printer>,
    quiet: bool,
}

impl Console for Screen {
    /// Not through the printer, which would hide that the reader has gone.
    fn line(&self, text: &str) -> io::Result<()> {
        writeln!(io::stdout(), "{}", self.printer.style().clean_text(text))
    }

    fn show(&self, data: &Value, outputter: Option<&str>) {
        if !self.quiet && self.printer.print(data, outputter, 0).is_err() {
            warn("Progress cannot be shown.");
        }
    }
}
