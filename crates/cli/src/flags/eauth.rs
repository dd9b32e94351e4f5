//! Acting as one of the users of `external_auth`, by a password or by a token.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::{env, fs};

use clap::Args;
use nix::unistd::{AccessFlags, Uid, access};
use saltire_client::Client;
use saltire_config::{MasterConfig, disk, host};
use saltire_protocol::crypto::Secret;
use saltire_protocol::local::Proof;

use super::Failure;

#[derive(Args)]
#[command(next_help_heading = "Acting as another user")]
pub struct EauthFlags {
    /// Sign in through this backend of `external_auth`: pam or file
    #[arg(short = 'a', long = "auth", aliases = ["eauth", "external-auth"], value_name = "BACKEND")]
    eauth: Option<String>,

    /// Keep a token, with which later commands need no password
    #[arg(short = 'T', long = "make-token")]
    mktoken: bool,

    /// The user to sign in as; it is asked for otherwise
    #[arg(long)]
    username: Option<String>,

    /// That user's password, which every account can see here; it is asked for otherwise
    #[arg(long, value_parser = |text: &str| io::Result::Ok(Secret::new(text)))]
    password: Option<Secret>,
}

impl EauthFlags {
    /// A client that acts as the user whom these flags or a token name. `None` if nothing does.
    pub fn client(&self, config: &MasterConfig) -> Result<Option<Client>, Failure> {
        let proven = |proof| Client::new(config).proven_by(Some(proof));
        let wants_password = self.mktoken || self.username.is_some() || self.password.is_some();
        if wants_password && self.eauth.is_none() {
            return Err(Failure::usage("--make-token, --username and --password need --auth"));
        }
        if !wants_password
            && (self.eauth.is_some() || !is_privileged(config))
            && let Some(token) = kept_token(config)?
        {
            return Ok(Some(proven(Proof::Token(token))));
        }
        let Some(backend) = self.eauth.clone() else { return Ok(None) };
        let username = self.username.clone().map_or_else(|| ask("username: "), Ok)?;
        let username = if username.is_empty() { host::user_name(Uid::current()) } else { username };
        let password =
            self.password.clone().map_or_else(|| ask_for_password().map(Secret::new), Ok)?;
        let client = proven(Proof::Password { backend, username, password });
        if !self.mktoken {
            return Ok(Some(client));
        }
        let token = client.make_token()?;
        let path =
            token_file(config).ok_or_else(|| Failure::new("There is no home for the token"))?;
        disk::write(&path, token.expose().as_bytes(), 0o600)?;
        Ok(Some(proven(Proof::Token(token))))
    }
}

/// Whether this process may do anything with the master, without signing in.
pub fn is_privileged(config: &MasterConfig) -> bool {
    let has_guests = !config.external_auth.is_empty() || !config.publisher_acl.is_empty();
    !has_guests || access(&config.cachedir, AccessFlags::W_OK).is_ok()
}

/// One that must have expired is passed over, so that the password is asked for.
fn kept_token(config: &MasterConfig) -> io::Result<Option<Secret>> {
    let age = |path: &PathBuf| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
    let fresh =
        token_file(config).filter(|path| age(path).is_some_and(|age| age < config.token_expire));
    let text = fresh.map(|path| disk::read_text(&path)).transpose()?.flatten();
    Ok(text.map(|text| Secret::new(text.trim())))
}

fn token_file(config: &MasterConfig) -> Option<PathBuf> {
    let home = env::home_dir();
    match &config.token_file {
        Some(path) => {
            path.strip_prefix("~").map_or(Some(path.clone()), |rest| Some(home?.join(rest)))
        }
        None => {
            let settings = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
            let settings = settings.or_else(|| Some(home.as_ref()?.join(".config")));
            Some(settings.filter(|folder| folder.is_dir()).or(home)?.join("salt_token"))
        }
    }
}

fn ask(prompt: &str) -> io::Result<String> {
    io::stderr().write_all(prompt.as_bytes())?;
    let line = io::stdin().lines().next();
    line.unwrap_or_else(|| Err(io::Error::other("\nNo answer came, so nothing was done.")))
}

fn ask_for_password() -> io::Result<String> {
    const PROMPT: &str = "password: ";
    if io::stdin().is_terminal() { rpassword::prompt_password(PROMPT) } else { ask(PROMPT) }
}
