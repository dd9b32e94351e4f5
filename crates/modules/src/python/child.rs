//! The Python process, and the socket to it.
//!
//! It stays in its job's process group, so whatever signals the job reaches it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use saltire_config::environment;
use saltire_value::{Map, Value};

use super::{sources, wire};
use crate::system::installed;
use crate::{Error, Result};

/// How often a wait looks at the clock and at the process.
const TICK: Duration = Duration::from_millis(100);
/// How long it may take to exit once it has been hung up on.
const GRACE: Duration = Duration::from_secs(2);
const MAX_MESSAGE: usize = 256 << 20;
/// On RHEL 8 there is this even where no `python3` is installed.
const PLATFORM_PYTHON: &str = "/usr/libexec/platform-python";

/// Ends a child from another thread. The running call fails, and so does every later one.
#[derive(Clone, Default)]
pub struct Stopper(Arc<AtomicBool>);

impl Stopper {
    pub fn stop(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// The time that one request has left.
pub(super) struct Patience {
    limit: Option<Duration>,
    /// Names the option that sets the limit.
    hint: &'static str,
    spent: Duration,
}

impl Patience {
    pub fn new(limit: Option<Duration>, hint: &'static str) -> Self {
        Self { limit, hint, spent: Duration::ZERO }
    }
}

pub(super) struct Child {
    process: RefCell<process::Child>,
    socket: RefCell<BufReader<UnixStream>>,
    stopper: Stopper,
    /// Why it is gone. Every call that was nested in it fails with this.
    fate: RefCell<Option<String>>,
    /// The grains and the pillar of which it has a copy.
    pub facts: RefCell<BTreeMap<String, Arc<Map>>>,
    pub must_refresh: Cell<bool>,
}

impl Child {
    pub fn start(program: Option<&Path>, briefing: Map, stopper: Stopper) -> Result<Self> {
        let program = program.map(Path::to_owned).or_else(system_python).ok_or_else(|| {
            Error::Exception("This needs Python 3, and there is no `python3` here".into())
        })?;
        let spawn = || -> io::Result<_> {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(TICK))?;
            ours.set_write_timeout(Some(TICK))?;
            // No compiled copies, which would lie among the synced files.
            let mut command = Command::new(&program);
            environment::pass_to(&mut command).args(["-B", "-c", sources::BOOT]);
            Ok((command.stdin(OwnedFd::from(theirs)).stdout(io::stderr()).spawn()?, ours))
        };
        let (process, socket) = spawn().map_err(|error| {
            Error::Exception(format!("Cannot start {}: {error}", program.display()))
        })?;
        let child = Self {
            process: process.into(),
            socket: BufReader::new(socket).into(),
            stopper,
            fate: RefCell::default(),
            facts: RefCell::default(),
            must_refresh: Cell::default(),
        };
        // If this fails, the first request fails in the same words.
        child.send(briefing, &mut Patience::new(Some(GRACE * 30), "")).ok();
        Ok(child)
    }

    pub fn is_alive(&self) -> bool {
        self.fate.borrow().is_none() && self.exit_status().is_none()
    }

    pub fn send(&self, message: Map, patience: &mut Patience) -> Result<()> {
        let line = wire::encode(message);
        let mut rest = line.as_bytes();
        self.persist(patience, |socket| {
            rest = &rest[socket.get_mut().write(rest)?..];
            Ok(rest.is_empty())
        })
    }

    /// The next request or reply. What the child logs meanwhile goes to our log.
    pub fn receive(&self, patience: &mut Patience) -> Result<Map> {
        loop {
            let mut line = Vec::new();
            self.persist(patience, |socket| {
                let room = MAX_MESSAGE - line.len();
                match socket.take(room as u64).read_until(b'\n', &mut line)? {
                    _ if line.len() == MAX_MESSAGE => Err(ErrorKind::FileTooLarge.into()),
                    0 => Err(ErrorKind::UnexpectedEof.into()),
                    _ => Ok(line.ends_with(b"\n")),
                }
            })?;
            let message = wire::decode(&line)
                .map_err(|cause| self.end(format!("Python sent what cannot be read: {cause}")))?;
            if !log(&message) {
                return Ok(message);
            }
        }
    }

    /// Repeats `attempt` until it says that it is done, or the child must be given up.
    fn persist(
        &self,
        patience: &mut Patience,
        mut attempt: impl FnMut(&mut BufReader<UnixStream>) -> io::Result<bool>,
    ) -> Result<()> {
        loop {
            if let Some(fate) = &*self.fate.borrow() {
                return Err(Error::Exception(fate.clone()));
            }
            if self.stopper.0.load(Ordering::Relaxed) {
                return Err(self.end("Python was stopped".into()));
            }
            if let Some(limit) = patience.limit.filter(|limit| patience.spent > *limit) {
                let (seconds, hint) = (limit.as_secs_f64(), patience.hint);
                return Err(self.end(format!("Python took over {seconds} s{hint}, and was ended")));
            }
            // A process that it forked may hold the socket open after it.
            let (start, had_exited) = (Instant::now(), self.exit_status().is_some());
            let outcome = attempt(&mut self.socket.borrow_mut());
            patience.spent += start.elapsed();
            match outcome.map_err(|error| error.kind()) {
                Ok(true) => return Ok(()),
                Ok(false) | Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock) if !had_exited => {}
                Err(ErrorKind::FileTooLarge) => {
                    return Err(self.end(format!("Python sent over {} MiB", MAX_MESSAGE >> 20)));
                }
                Err(_) => {
                    let how = self.await_exit().map_or("it hung up".into(), |it| it.to_string());
                    return Err(self.end(format!("Python ended without an answer ({how})")));
                }
            }
        }
    }

    fn exit_status(&self) -> Option<ExitStatus> {
        self.process.borrow_mut().try_wait().ok().flatten()
    }

    fn await_exit(&self) -> Option<ExitStatus> {
        let start = Instant::now();
        while self.exit_status().is_none() && start.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        self.exit_status()
    }

    /// Kills it, with the programs that it may be stuck waiting for.
    fn end(&self, fate: String) -> Error {
        if self.exit_status().is_none() {
            let mut process = self.process.borrow_mut();
            kill_tree(Pid::from_child(&process));
            process.wait().ok();
        }
        Error::Exception(self.fate.borrow_mut().get_or_insert(fate).clone())
    }
}

impl Drop for Child {
    /// Lets it flush its files and run its exit handlers.
    fn drop(&mut self) {
        self.socket.get_mut().get_ref().shutdown(Shutdown::Both).ok();
        if self.await_exit().is_none() {
            let process = self.process.get_mut();
            process.kill().and_then(|()| process.wait()).ok();
        }
    }
}

fn system_python() -> Option<PathBuf> {
    installed("python3").chain(installed(PLATFORM_PYTHON)).next()
}

fn kill_tree(pid: Pid) {
    // Stopped, it can neither start more children nor reap these and free their ids.
    kill_process(pid, Signal::STOP).ok();
    let threads = fs::read_dir(format!("/proc/{}/task", pid.as_raw_pid()));
    for thread in threads.into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        let ids = children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
        ids.for_each(kill_tree);
    }
    kill_process(pid, Signal::KILL).ok();
}

/// Says whether the message was one for the log.
fn log(message: &Map) -> bool {
    let Some(level) = message.get("log").and_then(Value::as_int) else { return false };
    let text = message.get_str("text").unwrap_or_default();
    match level {
        40.. => tracing::error!(target: "saltire_loaded", "{text}"),
        30.. => tracing::warn!(target: "saltire_loaded", "{text}"),
        20.. => tracing::info!(target: "saltire_loaded", "{text}"),
        10.. => tracing::debug!(target: "saltire_loaded", "{text}"),
        _ => tracing::trace!(target: "saltire_loaded", "{text}"),
    }
    true
}
