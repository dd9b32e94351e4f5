//! `salt-key`. It works on the key folders itself, and then has a running master take up the change.

mod change;
mod flags;
mod generate;
mod show;

use std::process::ExitCode;

use nix::unistd::{AccessFlags, access};
use saltire_config::MasterConfig;
use saltire_master::keys::{KeyState, KeyStore};
use saltire_protocol::MinionId;
use saltire_value::pattern::Glob;

use self::change::Change;
use self::flags::Flags;
use crate::flags::{Failure, Printer, warn};

/// In the order in which Salt lists them.
const STATES: [KeyState; 4] =
    [KeyState::Pending, KeyState::Rejected, KeyState::Accepted, KeyState::Denied];

/// Ids by state. A state in which nothing matched is left out.
type Selection = Vec<(KeyState, Vec<MinionId>)>;

enum Action<'a> {
    GenerateKeys(&'a str),
    GenerateSignature,
    List(&'a [KeyState]),
    Print(&'a str),
    Change(Change, &'a str),
    Fingerprint(&'a str),
}

struct SaltKey<'a> {
    flags: &'a Flags,
    config: MasterConfig,
    keys: KeyStore,
    printer: Printer,
}

pub fn main() -> ExitCode {
    crate::flags::run(run)
}

fn run(flags: Flags) -> Result<ExitCode, Failure> {
    let action = action(&flags)?;
    if let Some(word) = flags.stray_words.first() {
        if flags.delete_all {
            return Err(Failure::usage("-D deletes all keys, and takes no argument. Use -d"));
        }
        warn(format_args!(
            "Ignoring '{word}': several ids need commas between them, and a glob needs quotes"
        ));
    }

    let mut config_dir = &flags.common.config_dir;
    // Anyone may make a key pair, even without access to the master's configuration.
    if matches!(action, Action::GenerateKeys(_)) && access(config_dir, AccessFlags::R_OK).is_err() {
        config_dir = &flags.generation.gen_keys_dir;
    }
    let config = MasterConfig::load(config_dir, flags.overrides())?;
    crate::logging::init(&config, &config.key_logfile);
    let printer = Printer::new(&flags.output, &config)?;
    crate::user::become_user(&config.user)?;

    let command = SaltKey { flags: &flags, keys: KeyStore::new(&config.pki_dir), config, printer };
    let outcome = match action {
        Action::GenerateKeys(name) => command.generate_keys(name),
        Action::GenerateSignature => command.generate_signature(),
        Action::List(states) => command.list(states),
        Action::Print(globs) => command.print(globs),
        Action::Change(change, globs) => command.change(change, globs),
        Action::Fingerprint(globs) => command.fingerprints(globs),
    };
    match outcome {
        Err(_) if flags.quiet => Ok(ExitCode::FAILURE),
        outcome => outcome.map(|()| ExitCode::SUCCESS),
    }
}

/// Of several actions Salt takes one, by this precedence. An empty value counts as none.
fn action(flags: &Flags) -> Result<Action<'_>, Failure> {
    fn given(value: &Option<String>) -> Option<&str> {
        value.as_deref().filter(|value| !value.is_empty())
    }
    let globs = |value, all: bool| given(value).or(all.then_some("*"));
    let change = |change| move |globs| Action::Change(change, globs);
    let asked = [
        given(&flags.generation.gen_keys).map(Action::GenerateKeys),
        flags.generation.gen_signature.then_some(Action::GenerateSignature),
        given(&flags.list).map(states_named).transpose()?.map(Action::List),
        flags.list_all.then_some(Action::List(&STATES)),
        globs(&flags.print, flags.print_all).map(Action::Print),
        globs(&flags.accept, flags.accept_all).map(change(Change::Accept)),
        globs(&flags.reject, flags.reject_all).map(change(Change::Reject)),
        globs(&flags.delete, flags.delete_all).map(change(Change::Delete)),
        globs(&flags.finger, flags.finger_all).map(Action::Fingerprint),
    ];
    let mut asked = asked.into_iter().flatten();
    let first = asked.next().unwrap_or(Action::List(&STATES));
    if asked.next().is_some() {
        warn("Several actions were given, and only one of them is taken");
    }
    Ok(first)
}

fn states_named(name: &str) -> Result<&'static [KeyState], Failure> {
    const STARTS: [(&str, &[KeyState]); 6] = [
        ("acc", &[KeyState::Accepted]),
        ("pre", &[KeyState::Pending]),
        ("un", &[KeyState::Pending]),
        ("rej", &[KeyState::Rejected]),
        ("den", &[KeyState::Denied]),
        ("all", &STATES),
    ];
    match STARTS.iter().find(|(start, _)| name.starts_with(start)) {
        Some((_, states)) => Ok(states),
        None => Err(Failure::usage(format!("'{name}' is not a valid argument to '--list'"))),
    }
}

/// Whether a name matches any of some globs, which have commas between them.
fn matcher(globs: &str) -> impl Fn(&str) -> bool {
    let globs: Vec<_> = globs.split(',').map(Glob::new).collect();
    move |name| globs.iter().any(|glob| glob.matches(name))
}

impl SaltKey<'_> {
    fn ids(&self, state: KeyState) -> Result<Vec<MinionId>, Failure> {
        let mut ids = self.keys.list(state)?;
        ids.sort_by_cached_key(|id| id.as_str().to_lowercase());
        Ok(ids)
    }

    fn select(&self, states: &[KeyState], globs: &str) -> Result<Selection, Failure> {
        let matches = matcher(globs);
        let mut selection = Selection::new();
        for &state in states {
            let mut ids = self.ids(state)?;
            ids.retain(|id| matches(id.as_str()));
            if !ids.is_empty() {
                selection.push((state, ids));
            }
        }
        Ok(selection)
    }
}
