//! A child's own side: setting itself up, reading its tasks and writing its replies.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::sync::mpsc;
use std::thread;

use nix::unistd;
use saltire_config::MasterConfig;
use saltire_value::msgpack;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Role, frame};
use crate::{access, errand, pillar, reactor, returners};

/// This process, if a master has started it as its child.
pub struct ChildProcess {
    /// The master's options.
    pub config: MasterConfig,
    role: Role,
    pipes: Pipes,
}

impl ChildProcess {
    /// `None` if this process is no such child.
    pub fn receive() -> Option<io::Result<Self>> {
        let first = std::env::args_os().nth(1)?;
        Role::ALL.into_iter().find(|role| first == role.flag()).map(Self::set_up)
    }

    fn set_up(role: Role) -> io::Result<Self> {
        // Signals meant for the master's group do not reach a session of its own.
        unistd::setsid()?;
        nix::sys::prctl::set_name(match role {
            Role::Pillars => c"salt-pillar",
            Role::Reactions => c"salt-reactor",
            Role::Errand => c"salt-runner",
            Role::Returner => c"salt-returner",
            Role::Pam => c"salt-pam",
        })?;
        // The commands that templates and runners start must not get at the pipes.
        let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        unistd::dup2_stdin(&nothing)?;
        unistd::dup2_stdout(&nothing)?;
        let config = MasterConfig::from_raw(read(&mut input)?).map_err(io::Error::other)?;
        Ok(Self { config, role, pipes: Pipes { input, output } })
    }

    pub fn run(self) -> io::Result<()> {
        match self.role {
            Role::Pillars => pillar::serve(&self.config, self.pipes),
            Role::Reactions => reactor::serve(&self.config, self.pipes),
            Role::Errand => errand::serve(self.config, self.pipes),
            Role::Returner => returners::serve(self.config, self.pipes),
            Role::Pam => access::pam::serve(self.pipes),
        }
    }
}

/// A child's way to the master.
pub struct Pipes {
    input: File,
    output: File,
}

impl Pipes {
    pub fn task<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        read(&mut self.input)
    }

    pub fn reply(&mut self, reply: &impl Serialize) -> io::Result<()> {
        self.output.write_all(&frame(reply)?)
    }

    /// Does a pool's tasks, until the master has gone.
    pub fn serve<T, R>(mut self, mut work: impl FnMut(T) -> R) -> io::Result<()>
    where
        T: DeserializeOwned + Send + 'static,
        R: Serialize,
    {
        // When memory runs out, a template is the likely cause and the least loss.
        fs::write("/proc/self/oom_score_adj", "1000").ok();
        let (mut input, (sender, tasks)) = (self.input.try_clone()?, mpsc::channel());
        // Not even a template that never ends may outlive the master.
        thread::Builder::new().spawn(move || {
            while read::<T>(&mut input).is_ok_and(|task| sender.send(task).is_ok()) {}
            std::process::exit(0)
        })?;
        tasks.into_iter().try_for_each(|task| self.reply(&work(task)))
    }
}

fn read<T: DeserializeOwned>(input: &mut File) -> io::Result<T> {
    let (mut length, mut packed) = ([0; 8], Vec::new());
    input.read_exact(&mut length)?;
    input.take(u64::from_be_bytes(length)).read_to_end(&mut packed)?;
    msgpack::deserialize(&packed).map_err(io::Error::other)
}
