//! Running `git`. Secrets reach it through its environment, never on a command line or in a file.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use saltire_config::disk;
use saltire_config::git::{Address, Remote};

use crate::error::fail;
use crate::system::{self, TOOL_LIMIT};
use crate::{Error, Result};

pub(super) const FETCH_LIMIT: Duration = Duration::from_secs(1800);

/// The variables of git's that are the operator's to set. A hook that calls us has others, which
/// would point git at the hook's repository, and some would log secrets or turn verification off.
const KEPT_VARIABLES: &str = "GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_CONFIG_SYSTEM \
    GIT_EXEC_PATH GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_SSL_CERT GIT_SSL_KEY";

const FETCH_SETTINGS: [&str; 6] = [
    "core.fsync=committed",
    "core.hooksPath=/dev/null",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    // A transfer that stalls for a minute is given up.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// `printf` is built into the shell, so no process has these as arguments.
const CREDENTIAL_HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$SALTIRE_USER" "$SALTIRE_PASSWORD"; }; f"#;
const ASKPASS: &str = "#!/bin/sh\nprintf '%s\\n' \"$SALTIRE_PASSPHRASE\"\n";

/// A bare repository.
pub(super) struct Git<'a>(pub &'a Path);

impl Git<'_> {
    /// What a command that needs no network prints.
    pub fn read(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        output(self.command()?.args(arguments), TOOL_LIMIT)
    }

    /// `folder` is a private one, for the program that tells `ssh` a passphrase.
    pub fn fetch(&self, remote: &Remote, folder: &Path) -> Result<()> {
        let mut git = self.command()?;
        git.args(FETCH_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        set_up_http(&mut git, &remote.address);
        set_up_ssh(&mut git, &remote.address, folder)?;
        git.args(["fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules"]);
        git.args(remote.depth.map(|depth| format!("--depth={depth}")));
        git.arg("--").arg(&remote.address.url).args(&remote.refspecs);
        output(&mut git, FETCH_LIMIT).map(drop)
    }

    fn command(&self) -> Result<Command> {
        let mut git = system::command("git")?;
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("GIT_")) {
            if !KEPT_VARIABLES.split(' ').any(|kept| kept == name) {
                git.env_remove(name);
            }
        }
        git.env("GIT_DIR", self.0).env("GIT_NO_REPLACE_OBJECTS", "1").current_dir("/");
        Ok(git)
    }
}

fn set_up_http(git: &mut Command, address: &Address) {
    let Some(origin) = address.origin() else { return };
    git.arg("-c").arg(format!("http.sslVerify={}", address.verifies_tls));
    if let Some(proxy) = &address.proxy {
        git.envs(["http_proxy", "https_proxy"].map(|name| (name, proxy.expose())));
    }
    if let Some((user, password)) = &address.login {
        // No other helper may store the password, and no host that this one redirects to gets it.
        let helper = format!("credential.{origin}.helper={CREDENTIAL_HELPER}");
        git.args(["-c", "credential.helper=", "-c", &helper]);
        git.env("SALTIRE_USER", user.expose()).env("SALTIRE_PASSWORD", password.expose());
    }
}

fn set_up_ssh(git: &mut Command, address: &Address, folder: &Path) -> Result<()> {
    let mut ssh = env::var("GIT_SSH_COMMAND").unwrap_or("ssh".into());
    ssh += " -o ConnectTimeout=30 -o ServerAliveInterval=20";
    if let Some(key) = &address.key {
        ssh += r#" -o IdentitiesOnly=yes -i "$SALTIRE_KEY""#;
        git.env("SALTIRE_KEY", key);
    }
    if let Some(passphrase) = &address.passphrase {
        // The passphrase is the answer to every question, so no other may be asked.
        ssh +=
            " -o BatchMode=no -o StrictHostKeyChecking=yes -o PreferredAuthentications=publickey";
        let askpass = folder.join("askpass");
        disk::write(&askpass, ASKPASS.as_bytes(), 0o700).map_err(Error::during("Cannot write"))?;
        git.env("SSH_ASKPASS", askpass).env("SALTIRE_PASSPHRASE", passphrase.expose());
        // Before OpenSSH 8.4, it takes a display.
        git.env("SSH_ASKPASS_REQUIRE", "force").env("DISPLAY", "none");
    } else {
        ssh += " -o BatchMode=yes";
    }
    git.env("GIT_SSH_COMMAND", ssh);
    Ok(())
}

fn output(git: &mut Command, limit: Duration) -> Result<Vec<u8>> {
    let output = system::exchange(git, None, limit)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    fail(if said.is_empty() { format!("git ended with {}", output.status) } else { said })
}
