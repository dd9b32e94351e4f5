//! `salt-key`. It works on the key folders itself, and then has a running master take up the change.

mod change;
mod flags;
mod keyring;

use std::process::ExitCode;

use nix::unistd::{AccessFlags, access};
use saltire_config::MasterConfig;
use saltire_master::keys::{Change, KeyAdmin, KeyState, Signing, listing};
use saltire_minion::key_pair;
use saltire_value::{Map, map};

use self::flags::Flags;
use self::keyring::Keyring;
use crate::flags::{Failure, Printer, warn};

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
    config: &'a MasterConfig,
    keys: Keyring<'a>,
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
    let mut config = MasterConfig::load(config_dir, flags.overrides())?;
    crate::salt::keep_guests_off_the_log(&mut config, &flags.log, "key_logfile");
    crate::logging::init(&config, &config.key_logfile);
    let printer = Printer::new(&flags.output, &config)?;
    let user = crate::user::invoker();
    let keys = match flags.eauth.client(&config)? {
        Some(_) if flags.rotate_aes_key.or(flags.preserve_minions).is_some() => {
            let why =
                "--rotate-aes-key and --preserve-minions cannot go with a password or a token";
            return Err(Failure::usage(why));
        }
        Some(client) => Keyring::Wheel(client),
        None => {
            crate::user::become_user(&config.user)?;
            Keyring::Folders(KeyAdmin::new(
                &config,
                &user,
                format!("salt-key, process {}", std::process::id()),
            ))
        }
    };

    let command = SaltKey { flags: &flags, keys, config: &config, printer };
    match command.perform(action) {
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
        flags.list_all.then_some(Action::List(&KeyState::ALL)),
        globs(&flags.print, flags.print_all).map(Action::Print),
        globs(&flags.accept, flags.accept_all).map(change(Change::Accept)),
        globs(&flags.reject, flags.reject_all).map(change(Change::Reject)),
        globs(&flags.delete, flags.delete_all).map(change(Change::Delete)),
        globs(&flags.finger, flags.finger_all).map(Action::Fingerprint),
    ];
    let mut asked = asked.into_iter().flatten();
    let first = asked.next().unwrap_or(Action::List(&KeyState::ALL));
    if asked.next().is_some() {
        warn("Several actions were given, and only one of them is taken");
    }
    Ok(first)
}

fn states_named(name: &str) -> Result<&'static [KeyState], Failure> {
    let unknown = || Failure::usage(format!("'{name}' is not a valid argument to '--list'"));
    KeyState::named(name).ok_or_else(unknown)
}

impl SaltKey<'_> {
    fn show(&self, listing: Map) -> Result<(), Failure> {
        self.printer.print(&listing.into(), Some("key"), 0)
    }

    fn perform(&self, action: Action) -> Result<(), Failure> {
        match action {
            Action::GenerateKeys(name) => self.generate_keys(name),
            Action::GenerateSignature => self.generate_signature(),
            Action::List(states) => self.show(listing(&self.keys.list(states)?)),
            Action::Print(globs) => self.show(self.keys.texts(globs)?),
            Action::Change(change, globs) => self.change(change, globs),
            Action::Fingerprint(globs) => {
                self.show(self.keys.fingerprints(globs, self.config.hash_type.as_str())?)
            }
        }
    }

    fn generate_keys(&self, name: &str) -> Result<(), Failure> {
        let folder = &self.flags.generation.gen_keys_dir;
        let private = folder.join(format!("{name}.pem"));
        if private.exists() {
            warn(format_args!("{} exists already, and is kept", private.display()));
        }
        key_pair::load_or_generate(folder, name, self.config.keysize)?;
        Ok(())
    }

    fn generate_signature(&self) -> Result<(), Failure> {
        let flags = &self.flags.generation;
        self.keys.folders()?.sign(&Signing {
            private: flags.r#priv.as_deref(),
            public: flags.r#pub.as_deref(),
            folder: flags.signature_path.as_deref(),
            new_key_size: flags.auto_create.then_some(self.config.keysize),
        })?;
        self.show(map! { "return" => true })
    }
}
