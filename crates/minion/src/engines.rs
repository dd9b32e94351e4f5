//! Engines: a site's own Python, which a master or a minion keeps running.
//!
//! The daemon runs its own program again for each. That process starts Python and serves its calls,
//! and ends, with all that it has started, when the daemon's end of its standard input closes.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::rc::Rc;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd;
use saltire_config::{Engine, MinionConfig};
use saltire_modules::function::Arguments;
use saltire_modules::python::{Call, Host, Limit, Python};
use saltire_modules::{Context, Error, JobDetails, Result};
use saltire_transport::Backoff;
use saltire_value::{Map, msgpack};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::services::{self, Remote};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// An engine that has run for this long starts again after the first pause.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What an engine is told of its daemon, as things stand when it starts.
#[derive(Default, Serialize, Deserialize)]
pub struct Surroundings {
    pub settings: Map,
    pub grains: Option<Arc<Map>>,
    pub pillar: Option<Arc<Map>>,
}

#[derive(Serialize, Deserialize)]
struct Briefing {
    name: String,
    module: String,
    arguments: Map,
    surroundings: Surroundings,
}

/// Starts `engine` as a child of the daemon `program`, and again whenever it ends.
pub async fn keep_running(program: &str, engine: Engine, surroundings: impl Fn() -> Surroundings) {
    let mut pauses = Backoff::new(FIRST_PAUSE, LONGEST_PAUSE);
    loop {
        let Engine { name, module, arguments } = engine.clone();
        tracing::info!("Starting the engine '{name}'");
        let briefing = Briefing { name, module, arguments, surroundings: surroundings() };
        let start = Instant::now();
        let end = match briefing.carry_out(program).await {
            Ok(status) if status.signal() == Some(Signal::SIGKILL as i32) => "has ended".into(),
            Ok(status) => format!("has ended, with {status}"),
            Err(error) => format!("has no process: {error}"),
        };
        if start.elapsed() > LONGEST_PAUSE {
            pauses.reset();
        }
        let (name, pause) = (&engine.name, pauses.delay());
        tracing::warn!("The engine '{name}' {end}. It starts again in {pause:.0?}");
        tokio::time::sleep(pause).await;
    }
}

impl Briefing {
    async fn carry_out(&self, program: &str) -> io::Result<ExitStatus> {
        let packed = msgpack::serialize(self).map_err(io::Error::other)?;
        // This path leads to the running program even after an upgrade has replaced its file.
        let mut child = Command::new("/proc/self/exe")
            .arg0(program)
            .args([EngineProcess::FLAG, &self.name])
            .stdin(Stdio::piped())
            .spawn()?;
        let mut lifeline = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        lifeline.write_u64(packed.len() as u64).await?;
        lifeline.write_all(&packed).await?;
        child.wait().await
    }
}

/// This process, if a daemon has started it for an engine.
pub struct EngineProcess {
    briefing: Briefing,
    lifeline: File,
}

impl EngineProcess {
    const FLAG: &str = "--run-engine";

    /// `None` if this is no such process.
    pub fn receive() -> Option<io::Result<Self>> {
        (std::env::args_os().nth(1)? == Self::FLAG).then(Self::set_up)
    }

    fn set_up() -> io::Result<Self> {
        // The group that is ended with the engine must be its own.
        unistd::setsid()?;
        nix::sys::prctl::set_name(c"salt-engine")?;
        let mut lifeline = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        unistd::dup2_stdin(File::open("/dev/null")?)?;
        let (mut length, mut packed) = ([0; 8], Vec::new());
        lifeline.read_exact(&mut length)?;
        (&lifeline).take(u64::from_be_bytes(length)).read_to_end(&mut packed)?;
        Ok(Self { briefing: msgpack::deserialize(&packed).map_err(io::Error::other)?, lifeline })
    }

    /// The daemon's options.
    pub fn settings(&self) -> Map {
        self.briefing.surroundings.settings.clone()
    }

    pub fn run_on_minion(mut self, config: MinionConfig) {
        let Surroundings { grains, pillar, .. } = std::mem::take(&mut self.briefing.surroundings);
        let (config, functions) = (Arc::new(config), Arc::new(crate::functions()));
        let remote = Rc::new(Remote::for_call(Arc::clone(&config)));
        let services = services::new(&config, Some(&remote), pillar);
        let context = Context::new(config, functions, services, JobDetails::new(), grains);
        self.run(&context.python(), &*context);
    }

    /// Returns when the engine has ended, and [`end_process`] is to follow.
    pub fn run(self, python: &Python, host: &dyn Host) {
        let name = self.briefing.name.clone();
        if let Err(error) = self.start(python, host) {
            tracing::error!("The engine '{name}' has failed: {error}");
        }
    }

    fn start(self, python: &Python, host: &dyn Host) -> Result<()> {
        let mut lifeline = self.lifeline;
        let watch = move || {
            io::copy(&mut lifeline, &mut io::sink()).ok();
            end_process();
        };
        thread::Builder::new().spawn(watch).map_err(Error::during("No thread for it"))?;

        let function = format!("{}.start", self.briefing.module);
        let start = python.find(host, "engines", &function)?.ok_or_else(|| {
            let hint = "Saltire runs a site's own engines, from `_engines`, and has no others";
            Error::Execution(format!("'{function}' is not available. {hint}"))
        })?;
        let arguments = Arguments { positional: Vec::new(), keyword: self.briefing.arguments };
        python.call(host, &start, Call { limit: Limit::Never, ..arguments.into() }).map(drop)
    }
}

/// Kills an engine's process with all that it has started, which might keep the next from its port.
pub fn end_process() {
    killpg(unistd::getpid(), Signal::SIGKILL).ok();
}
