//! Running a child process to its end, or to its deadline.
//!
//! A command stays in its job's process group, so whatever signals the job reaches it. One with a
//! deadline needs a group that can be ended on its own, and a [`Warden`] ties that to the job.

use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, ChildStdin, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{panic, thread};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// The most that is kept of each stream. The rest is read, counted and dropped.
const MAX_OUTPUT: u64 = 32 << 20;

pub(super) struct Process {
    pub(super) command: Command,
    /// Without this, the command shares our standard input.
    pub(super) input: Option<Vec<u8>>,
    pub(super) merge_stderr: bool,
    pub(super) timeout: Option<Duration>,
}

pub(super) enum Ending {
    /// `retcode` is negative if a signal ended the command.
    Exited {
        retcode: i32,
        stdout: Captured,
        stderr: Captured,
    },
    TimedOut,
}

#[derive(Default)]
pub(super) struct Captured {
    pub(super) bytes: Vec<u8>,
    pub(super) dropped: u64,
}

impl Process {
    /// Waits until the command has exited and nothing holds its output open. Also gives its pid.
    pub(super) fn run(self) -> io::Result<(u32, Ending)> {
        let Self { mut command, input, merge_stderr, timeout } = self;
        let (stdout, writer) = io::pipe()?;
        command.stderr(if merge_stderr { writer.try_clone()?.into() } else { Stdio::piped() });
        command.stdout(writer);
        let warden = timeout.map(|_| Warden::start()).transpose()?;
        if let Some(warden) = &warden {
            command.process_group(warden.group().as_raw_pid());
        }
        if input.is_some() {
            command.stdin(Stdio::piped());
        } else if warden.is_some() && io::stdin().is_terminal() {
            // Outside the foreground group, reading the terminal would stop the command.
            command.stdin(Stdio::null());
        }
        let mut child = command.spawn()?;
        // It holds our copy of the pipe's writing end, and the output cannot end while that is open.
        drop(command);

        let pid = Pid::from_child(&child);
        let input = child.stdin.take().zip(input);
        let streams = Streams { input, stdout, stderr: child.stderr.take() };
        let output = match warden.zip(timeout) {
            None => streams.exchange(pid).map(Some),
            Some((mut warden, timeout)) => {
                warden.watch(pid);
                let output = within(timeout, move || streams.exchange(pid));
                if !matches!(output, Ok(Some(_))) {
                    warden.end_command(pid);
                }
                output
            }
        };
        if !matches!(output, Ok(Some(_))) {
            child.kill()?;
        }
        let status = child.wait()?;
        let retcode = status.code().or(status.signal().map(|signal| -signal)).unwrap_or(1);
        let exited = |(stdout, stderr)| Ending::Exited { retcode, stdout, stderr };
        Ok((child.id(), output?.map_or(Ending::TimedOut, exited)))
    }
}

/// Starts a command that is meant to outlive the job, and gives its pid.
pub(super) fn detach(mut command: Command) -> io::Result<u32> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command.process_group(0).spawn()?.id())
}

/// `None` if time ran out. The work is then left behind, since a process that escaped its group
/// can hold a pipe for ever.
fn within<T: Send + 'static>(
    timeout: Duration,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<Option<T>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()).ok())?;
    receiver.recv_timeout(timeout).ok().transpose()
}

struct Streams {
    input: Option<(ChildStdin, Vec<u8>)>,
    stdout: PipeReader,
    stderr: Option<ChildStderr>,
}

impl Streams {
    /// Serves all the pipes at once, since the command may block on any, then waits for its exit.
    fn exchange(self, pid: Pid) -> io::Result<(Captured, Captured)> {
        let Self { input, stdout, stderr } = self;
        let output = thread::scope(|scope| {
            if let Some((mut stdin, input)) = input {
                // A command is free to leave its input unread.
                thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(&input).ok())?;
            }
            let reader =
                |pipe| thread::Builder::new().spawn_scoped(scope, || capture(pipe, MAX_OUTPUT));
            let stderr = stderr.map(reader).transpose()?;
            let stdout = capture(stdout, MAX_OUTPUT)?;
            let stderr = stderr
                .map(|reader| reader.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            io::Result::Ok((stdout, stderr.transpose()?.unwrap_or_default()))
        })?;
        // Not reaped here, so that its pid stays its own for as long as it may be signalled.
        retry_on_intr(|| waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT))?;
        Ok(output)
    }
}

fn capture(mut pipe: impl Read, limit: u64) -> io::Result<Captured> {
    let mut bytes = Vec::new();
    pipe.by_ref().take(limit).read_to_end(&mut bytes)?;
    Ok(Captured { bytes, dropped: io::copy(&mut pipe, &mut io::sink())? })
}

/// A shell that leads a command's process group, and ends it if we die, even by `SIGKILL`.
/// It waits for the end of a pipe that only we hold. Dropped, it goes and harms nothing.
struct Warden(Child);

impl Warden {
    /// The command is named as a group too, since programs such as `timeout` start their own.
    const SCRIPT: &str = "trap '' HUP INT TERM; read -r command; read -r never
        kill -s TERM -- 0 ${command:+-$command}; sleep 3; kill -s KILL -- ${command:+-$command} 0";

    fn start() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", Self::SCRIPT]).env_clear().current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.0)
    }

    fn watch(&mut self, command: Pid) {
        if let Some(pipe) = &mut self.0.stdin {
            // It can only be gone because the command has killed the whole group.
            pipe.write_all(format!("{}\n", command.as_raw_pid()).as_bytes()).ok();
        }
    }

    fn end_command(&self, command: Pid) {
        for group in [command, self.group()] {
            // The first seldom exists.
            kill_process_group(group, Signal::KILL).ok();
        }
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_beyond_the_limit_is_counted() {
        let Captured { bytes, dropped } = capture(&b"abcdefg"[..], 3).unwrap();
        assert_eq!((&bytes[..], dropped), (&b"abc"[..], 4));
    }

    #[test]
    fn the_warden_ends_even_a_stubborn_group_when_the_job_dies() {
        let mut warden = Warden::start().unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' TERM; sleep 3600 & echo; wait"]).stdout(Stdio::piped());
        let mut child = shell.process_group(warden.group().as_raw_pid()).spawn().unwrap();
        warden.watch(Pid::from_child(&child));
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

        // All that the warden can see of the job's death.
        drop(warden.0.stdin.take());
        // The output ends only when `sleep` has gone too.
        assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(9));
    }
}
