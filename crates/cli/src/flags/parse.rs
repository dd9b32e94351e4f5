//! Makes clap read a command line as Python's optparse does.

use std::ffi::OsString;
use std::io;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, Id, Parser};
use clap_complete::Shell;
use clap_mangen::Man;
use saltire_modules::grains::SALT_VERSION;

use super::{Failure, saltfile};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn parse<Flags: Parser>(mut words: Vec<OsString>) -> Result<Flags, Failure> {
    let mut command = like_optparse(Flags::command());
    // Stdin or a Saltfile may yet supply what is missing, so this first look is lenient.
    let first_look = |words: &[OsString]| {
        command.clone().ignore_errors(true).try_get_matches_from(words).map_err(failure)
    };

    let mut given = first_look(&words)?;
    if is_set(&given, "args_stdin") {
        for line in io::stdin().lines() {
            let line = line.map_err(|error| Failure::new(format!("--args-stdin: {error}")))?;
            words.push(line.into());
        }
        given = first_look(&words)?;
    }
    if is_set(&given, "version") {
        let name = command.get_name();
        return Err(Failure::Answered(format!("{name} {SALT_VERSION} (Saltire {VERSION})\n")));
    }
    if is_set(&given, "versions_report") {
        return Err(Failure::Answered(versions_report()));
    }

    if let Ok(Some(kind)) = given.try_get_one::<String>("generate") {
        return Err(Failure::Answered(generate(kind, command)?));
    }

    let after_name = words.len().min(1);
    words.splice(after_name..after_name, saltfile::flags(&command, &given)?);
    let mut matches = command.try_get_matches_from_mut(words).map_err(failure)?;
    refuse_unsupported(&command, &matches)?;
    Flags::from_arg_matches_mut(&mut matches).map_err(failure)
}

fn like_optparse(command: Command) -> Command {
    let switch = |id: &'static str| Arg::new(id).action(ArgAction::SetTrue).help_heading(None);
    command
        .infer_long_args(true)
        .args_override_self(true)
        .mut_args(|flag| {
            // A flag takes the next word, whatever that looks like.
            let takes_value = !flag.is_positional() && flag.get_action().takes_values();
            if takes_value { flag.allow_hyphen_values(true) } else { flag }
        })
        .arg(switch("version").long("version").help("Print the version"))
        .arg(
            switch("versions_report")
                .short('V')
                .long("versions-report")
                .help("Print the version, and what this runs on"),
        )
        .arg(
            Arg::new("generate")
                .long("render-help")
                .value_name("KIND")
                .value_parser(["man", "bash", "zsh", "fish"])
                .help_heading(None)
                .help("Print this command's manual page, or its completions for a shell"),
        )
}

fn generate(kind: &str, mut command: Command) -> io::Result<String> {
    let (mut text, name) = (Vec::new(), command.get_name().to_owned());
    match kind.parse::<Shell>() {
        Ok(shell) => clap_complete::generate(shell, &mut command, name, &mut text),
        Err(_) => Man::new(command).source(format!("Saltire {VERSION}")).render(&mut text)?,
    }
    String::from_utf8(text).map_err(io::Error::other)
}

fn refuse_unsupported(command: &Command, matches: &ArgMatches) -> Result<(), Failure> {
    let given = matches.try_get_one::<Id>("Unsupported").ok().flatten();
    let flag = command.get_arguments().find(|flag| Some(flag.get_id()) == given);
    match flag.and_then(Arg::get_long) {
        Some(name) => Failure::refuse_unsupported(&[(&format!("--{name}"), true)]),
        None => Ok(()),
    }
}

fn is_set(matches: &ArgMatches, switch: &str) -> bool {
    matches!(matches.try_get_one(switch), Ok(Some(true)))
}

fn failure(error: clap::Error) -> Failure {
    let text = error.to_string();
    if error.kind() == ErrorKind::DisplayHelp {
        return Failure::Answered(text);
    }
    // The usage goes above the cause, as in Salt, so clap's own closing paragraphs are dropped.
    let closing = |part: &&str| part.starts_with("Usage:") || part.starts_with("For more");
    let cause: Vec<_> = text.split("\n\n").take_while(|part| !closing(part)).collect();
    Failure::usage(cause.join("\n").trim_start_matches("error: ").trim_end())
}

fn versions_report() -> String {
    let system = rustix::system::uname();
    let row = |name: &str, value: &str| format!("{name:>14}: {value}\n");
    [
        "Salt Version:\n".to_owned(),
        row("Salt", SALT_VERSION),
        row("Saltire", VERSION),
        "\nSystem Versions:\n".to_owned(),
        row("machine", &system.machine().to_string_lossy()),
        row("release", &system.release().to_string_lossy()),
        row("system", &system.sysname().to_string_lossy()),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flags::{CommonFlags, LogFlags, OutputFlags};

    #[derive(Debug, Parser)]
    #[command(name = "demo")]
    struct Flags {
        #[arg(required = true)]
        words: Vec<String>,
        #[command(flatten)]
        common: CommonFlags,
        #[command(flatten)]
        log: LogFlags,
        #[command(flatten)]
        output: OutputFlags,
    }

    fn read(line: &str) -> Result<Flags, Failure> {
        parse(["demo", "--saltfile="].into_iter().chain(line.split(' ')).map(Into::into).collect())
    }

    #[test]
    fn flags_go_anywhere_and_the_last_one_wins() {
        let flags = read("a --out=json b --out yaml -linfo --out-i -1 -- --no-color").unwrap();
        assert_eq!(flags.words, ["a", "b", "--no-color"]);
        assert_eq!(flags.output.output.as_deref(), Some("yaml"));
        assert_eq!(flags.output.output_indent, Some(-1));
        assert_eq!(flags.log.log_level.as_deref(), Some("info"));
    }

    #[test]
    fn mistakes_are_usage_errors_that_name_the_flag() {
        for flag in ["--log", "--nonsense", "-1", "--out", "--out-indent=x", "--no-color=1"] {
            let name = flag.split('=').next().unwrap();
            match read(&format!("a {flag}")) {
                Err(Failure::Usage(cause)) => assert!(cause.contains(name), "{cause}"),
                other => panic!("{flag}: {other:?}"),
            }
        }
    }

    #[test]
    fn the_version_and_the_help_need_no_arguments() {
        for (flag, start) in
            [("--version", "demo 3008.4 (Saltire "), ("-V", "Salt Version:"), ("-h", "Usage:")]
        {
            let answer = read(flag);
            assert!(matches!(&answer, Err(Failure::Answered(text)) if text.contains(start)));
        }
    }
}
