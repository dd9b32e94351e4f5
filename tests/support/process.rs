use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// A child in a process group of its own. The group ends when this is dropped, or the test dies.
pub struct Process {
    child: Child,
    /// Leads the group, which keeps its id from being reused, and kills it when its stdin closes.
    guard: Child,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let guard = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read -r _; kill -KILL 0"])
            .stdin(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap();
        let child = command.process_group(Pid::from_child(&guard).as_raw_pid()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), guard }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Its exit code if it has ended; 128 plus the signal if one ended it, as a shell reports.
    pub fn code(&mut self) -> Option<i32> {
        let status = self.child.try_wait().unwrap()?;
        status.code().or(status.signal().map(|signal| 128 + signal))
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.code().is_none() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }

    pub fn signal_group(&self, signal: Signal) {
        let guard = Pid::from_child(&self.guard);
        kill_process_group(guard, signal).unwrap();
        // A frozen guard could not clean up.
        kill_process(guard, Signal::CONT).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Each of these fails only if its process is gone already.
        kill_process_group(Pid::from_child(&self.guard), Signal::KILL).ok();
        for process in [&mut self.child, &mut self.guard] {
            process.kill().ok();
            process.wait().ok();
        }
    }
}
