//! Finding the host's own programs, and running them with a limit on their time.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use rustix::fs::{Access, access};
use rustix::process::{Pid, Signal, kill_process_group};
use saltire_config::environment;

use crate::{Error, Result};

/// How long a tool may hold up the grains.
pub const PROBE_LIMIT: Duration = Duration::from_secs(30);

/// How long a tool may hold up a function: `df` never returns from a dead NFS mount.
pub const TOOL_LIMIT: Duration = Duration::from_secs(300);

/// Searched after `PATH`, which under cron or sudo often lacks them.
const SYSTEM_FOLDERS: [&str; 6] =
    ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin", "/usr/local/bin"];

pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub retcode: i32,
}

impl Output {
    /// All that it printed, as `cmd.run` gives it.
    pub fn printed(&self) -> String {
        format!("{}{}", self.stdout, self.stderr).trim_end().to_owned()
    }

    /// Its stdout if it succeeded. If not, an error that has its own words.
    pub fn checked(self) -> Result<String> {
        match (self.retcode, self.stderr.trim_end()) {
            (0, _) => Ok(self.stdout),
            (code, "") => Err(Error::Execution(format!("It exited with status {code}"))),
            (_, complaint) => Err(Error::Execution(complaint.to_owned())),
        }
    }
}

/// Every copy of a program, best first. The working folder is never searched.
pub fn installed(program: &str) -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> = env::split_paths(&environment::get("PATH").unwrap_or_default()).collect();
    let folders = path.into_iter().chain(SYSTEM_FOLDERS.map(PathBuf::from));
    folders
        .map(move |folder| folder.join(program))
        .filter(|file| file.is_absolute() && file.is_file())
        .filter(|file| access(file, Access::EXEC_OK).is_ok())
}

/// Runs a program without a shell, in the C locale, and ends it if it outlasts `limit`.
pub fn run(program: &str, arguments: &[&str], limit: Duration) -> Result<Output> {
    let output = exchange(command(program)?.args(arguments), None, limit)?;
    Ok(Output {
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        retcode: output.status.code().unwrap_or(1),
    })
}

/// An installed program, set to run in the C locale.
pub fn command(program: &str) -> Result<Command> {
    let file = installed(program).next();
    let file = file.ok_or_else(|| Error::Execution(format!("'{program}' is not installed")))?;
    let mut command = Command::new(file);
    environment::pass_to(&mut command).arg0(program).env("LC_ALL", "C");
    Ok(command)
}

/// Gives a command its input and takes its output. It is ended if it outlasts `limit`.
pub fn exchange(
    command: &mut Command,
    input: Option<Vec<u8>>,
    limit: Duration,
) -> Result<process::Output> {
    let file = PathBuf::from(command.get_program());
    let program = file.file_name().unwrap_or_default().display();
    let failed = || Error::during(format!("Unable to run '{program}'"));
    let mut child = command
        .stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .map_err(failed())?;
    let group = Pid::from_child(&child);
    let wait = move || {
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            // A program is free to leave its input unread.
            thread::Builder::new().spawn(move || stdin.write_all(&input).ok())?;
        }
        child.wait_with_output()
    };

    // A process stuck in the kernel outlives SIGKILL, so the wait belongs to another thread.
    let (sender, receiver) = mpsc::channel();
    let waiter = thread::Builder::new().spawn(move || sender.send(wait()));
    let Some(output) = waiter.ok().and_then(|_| receiver.recv_timeout(limit).ok()) else {
        kill_process_group(group, Signal::KILL).ok();
        return Err(Error::Execution(format!("'{program}' did not finish within {limit:?}")));
    };
    output.map_err(failed())
}

/// What a program prints, or else what it complained of.
pub fn run_checked(program: &str, arguments: &[&str]) -> Result<String> {
    match run(program, arguments, TOOL_LIMIT)? {
        Output { retcode: 0, stdout, .. } => Ok(stdout),
        Output { stderr, .. } => {
            Err(Error::Execution(format!("'{program}' failed: {}", stderr.trim())))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_reach_the_program_untouched() {
        let output = run("echo", &["$HOME; `id`"], TOOL_LIMIT).unwrap();
        assert_eq!((output.stdout.as_str(), output.retcode), ("$HOME; `id`\n", 0));
    }

    #[test]
    fn a_program_that_hangs_is_given_up_on() {
        let error = run("sleep", &["600"], Duration::from_millis(1)).err().unwrap();
        assert_eq!(error.to_string(), "'sleep' did not finish within 1ms");
    }
}
