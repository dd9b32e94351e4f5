//! A job's own process, which outlives the daemon and writes its own result.
//!
//! The daemon runs its own program again, and passes the job on standard input. It passes the
//! job's lock as standard output, so that the lock is never free while the job might still run.
//!
//! Returners come last. Before them the process frees the lock and tells the daemon, which then
//! sends the result as if the process had ended.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use nix::unistd;
use saltire_config::{MinionConfig, environment};
use saltire_modules::{Context, returners};
use saltire_protocol::delivery::Ticket;
use saltire_protocol::job::{Job, JobReturn};
use saltire_protocol::request::Request;
use saltire_value::{Map, Value, msgpack, python, to_value};
use serde::{Deserialize, Serialize};

use super::Listing;
use super::journal::Folder;
use super::outgoing::for_master;
use crate::services::{self, Remote};
use crate::uplink::Legacy;

/// All that a job's process is told. Both ends are the same program, so it needs no version.
#[derive(Serialize, Deserialize)]
pub struct Briefing {
    pub ticket: Ticket,
    pub job: Arc<Job>,
    pub settings: Map,
    pub grains: Arc<Map>,
    pub pillar: Arc<Map>,
    pub legacy: Legacy,
    pub is_reported: bool,
}

impl Briefing {
    /// Runs the job in a new process, and waits for it. An error means that it never began.
    ///
    /// Gives the process if that goes on, for the job's returners.
    pub fn carry_out(&self, lock: File) -> io::Result<Option<Child>> {
        let (mut line, other_end) = UnixStream::pair()?;
        let packed = msgpack::serialize(self).map_err(io::Error::other)?;
        // This path leads to the running program even after an upgrade has replaced its file.
        let mut child = environment::pass_to(&mut Command::new("/proc/self/exe"))
            .arg0("salt-minion")
            .args([JobProcess::FLAG, self.job.jid.as_str()])
            .stdin(OwnedFd::from(other_end))
            .stdout(lock)
            .spawn()?;
        let briefed = line.write_all(&packed);
        if line.shutdown(Shutdown::Write).and_then(|()| line.read_exact(&mut [0])).is_ok() {
            return Ok(Some(child));
        }
        match child.wait() {
            Ok(status) if status.success() => {}
            Ok(status) => tracing::warn!("The process of job {} ended with {status}", self.job.jid),
            Err(error) => {
                tracing::warn!("Lost sight of the process of job {}: {error}", self.job.jid)
            }
        }
        briefed.map(|()| None)
    }
}

pub struct JobProcess {
    pub config: Arc<MinionConfig>,
    briefing: Briefing,
    lock: File,
    daemon: File,
}

impl JobProcess {
    /// The first argument of a `salt-minion` that is to be a job's process.
    pub const FLAG: &str = "--run-job";

    pub fn receive() -> io::Result<Self> {
        // Signals meant for the daemon's group do not reach a session of its own.
        unistd::setsid()?;
        nix::sys::prctl::set_name(c"salt-job")?;
        // The copy is closed on exec, so a service that the job starts does not keep the lock.
        let lock = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        unistd::dup2_stdout(File::options().write(true).open("/dev/null")?)?;
        let mut daemon = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        unistd::dup2_stdin(File::open("/dev/null")?)?;

        let mut packed = Vec::new();
        daemon.read_to_end(&mut packed)?;
        let mut briefing: Briefing = msgpack::deserialize(&packed).map_err(io::Error::other)?;
        let config = MinionConfig::from_raw(std::mem::take(&mut briefing.settings))
            .map_err(io::Error::other)?;
        Ok(Self { config: Arc::new(config), briefing, lock, daemon })
    }

    pub fn run(mut self) {
        let Briefing { ticket, job, grains, pillar, legacy, is_reported, .. } = self.briefing;
        let mut listed = job.to_map();
        listed.insert("pid", std::process::id());
        let listing = Listing::add(&self.config, &listed);

        let remote = Rc::new(Remote::for_job(Arc::clone(&self.config), legacy));
        let services = services::new(&self.config, Some(&remote), Some(pillar));
        let folder = Folder::of(&self.config);
        let context = Context::new(
            self.config,
            Arc::new(crate::functions()),
            services,
            job.to_map(),
            Some(grains),
        );
        super::progress::report(&context, &job, &remote);
        let result = super::execute(&context, &job);
        if is_reported {
            keep(&folder, &remote, ticket, &result);
        } else if result.result.code() != 0 {
            let (names, value) = (job.command.names(), python::str(&result.result.value));
            tracing::error!("Job {}, {names:?}, failed: {value}", job.jid);
        }

        let names = super::returners_of(&context.config, &job);
        if !names.is_empty() {
            drop((listing, self.lock));
            // If the daemon has gone, the next one goes by the lock.
            self.daemon.write_all(&[0]).ok();
            let mut given = to_value(&result).ok().and_then(Value::into_map).unwrap_or_default();
            given.extend(returners::settings(&job.options));
            returners::give(&context, &names, given);
        }
    }
}

/// Returns only when the journal or a master has the result.
fn keep(folder: &Folder, remote: &Remote, ticket: Ticket, result: &JobReturn) {
    let send = || remote.request(Request::Return(for_master(ticket, result.clone()))).is_ok();
    // If the journal was wiped meanwhile, a daemon that has started since does not watch this job.
    if folder.job(ticket).is_ok_and(|job| job.is_none()) && send() {
        return;
    }
    while let Err(error) = folder.write_result(ticket, result) {
        tracing::error!(
            "Cannot journal the result of job {}, so it goes straight to the master: {error}",
            result.jid
        );
        if send() {
            return;
        }
        std::thread::sleep(Duration::from_secs(5));
    }
}
