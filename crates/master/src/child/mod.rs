//! The master's child processes, in which templates and runners can neither stall nor end it.
//!
//! The master runs its own program again, and writes its options and then tasks to the child, which
//! writes a reply to each. Both ends are the same program, so the messages need no version.

mod pool;
mod process;

use std::io;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use saltire_config::MasterConfig;
use saltire_minion::signal_tree;
use saltire_protocol::MAX_MESSAGE;
use saltire_value::msgpack;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

pub use self::pool::{Limits, Pool};
pub use self::process::{ChildProcess, Pipes};

/// What a child is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Pillars,
    Reactions,
    Errand,
    Returner,
    Pam,
}

impl Role {
    const ALL: [Self; 5] =
        [Self::Pillars, Self::Reactions, Self::Errand, Self::Returner, Self::Pam];

    /// The first argument of a `salt-master` that is to be such a child.
    fn flag(self) -> &'static str {
        match self {
            Self::Pillars => "--compile-pillars",
            Self::Reactions => "--render-reactions",
            Self::Errand => "--run-errand",
            Self::Returner => "--run-returner",
            Self::Pam => "--ask-pam",
        }
    }
}

/// The master's hold on a child.
pub struct Child {
    role: Role,
    process: tokio::process::Child,
    input: ChildStdin,
    output: ChildStdout,
}

impl Child {
    pub async fn start(role: Role, config: &MasterConfig) -> Result<Self, String> {
        let start = async {
            // This path leads to the running program even after an upgrade has replaced its file.
            let mut process = Command::new("/proc/self/exe")
                .arg0("salt-master")
                .arg(role.flag())
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?;
            let pipes = process.stdin.take().zip(process.stdout.take());
            let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
            let mut child = Self { role, process, input, output };
            child.input.write_all(&frame(&config.raw)?).await?;
            io::Result::Ok(child)
        };
        start.await.map_err(|error| format!("no process could be started: {error}"))
    }

    /// After an error, the child is of no more use.
    pub async fn ask<R: DeserializeOwned>(&mut self, task: &impl Serialize) -> Result<R, String> {
        let error = match self.exchange(task).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe)
            && let Ok(Ok(status)) = timeout(Duration::from_secs(1), self.process.wait()).await
        {
            return Err(format!("its process ended with {status}"));
        }
        Err(error.to_string())
    }

    async fn exchange<R: DeserializeOwned>(&mut self, task: &impl Serialize) -> io::Result<R> {
        self.input.write_all(&frame(task)?).await?;
        let length = usize::try_from(self.output.read_u64().await?).unwrap_or(usize::MAX);
        if length > MAX_MESSAGE {
            return Err(io::Error::other(format!("it is over {MAX_MESSAGE} bytes long")));
        }
        let mut packed = vec![0; length];
        self.output.read_exact(&mut packed).await?;
        msgpack::deserialize(&packed).map_err(io::Error::other)
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }
}

impl Drop for Child {
    /// Ends the child and all that it has started. Only an errand goes on by itself.
    fn drop(&mut self) {
        if self.role != Role::Errand
            && let Some(id) = self.process.id().and_then(|id| i32::try_from(id).ok())
        {
            signal_tree(id, Signal::SIGKILL);
        }
    }
}

/// A message, after its length.
fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let packed = msgpack::serialize(message).map_err(io::Error::other)?;
    Ok([&(packed.len() as u64).to_be_bytes()[..], &packed].concat())
}
