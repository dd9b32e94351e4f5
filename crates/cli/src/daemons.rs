//! `salt-master`, `salt-minion` and `salt-syndic`.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use saltire_config::{CommonConfig, MasterConfig, MinionConfig, SyndicConfig, disk};
use saltire_master::ChildProcess;
use saltire_minion::JobProcess;
use saltire_minion::engines::{self, EngineProcess};
use saltire_value::Map;

use crate::flags::{self, CommonFlags, Failure, LogFlags};
use crate::{logging, user};

/// Run the master, which sends jobs to its minions and keeps their results
#[derive(Debug, Parser)]
#[command(name = "salt-master")]
struct MasterFlags {
    #[command(flatten)]
    daemon: DaemonFlags,
}

/// Run the minion, which takes jobs from its master
#[derive(Debug, Parser)]
#[command(name = "salt-minion")]
struct MinionFlags {
    #[command(flatten)]
    daemon: DaemonFlags,
    /// Accepted for Salt's unit files; this minion has no keep-alive process to disable
    #[arg(hide = true, long)]
    disable_keepalive: bool,
}

/// Run the syndic, which passes jobs from the masters above to the master on this host
#[derive(Debug, Parser)]
#[command(name = "salt-syndic")]
struct SyndicFlags {
    #[command(flatten)]
    daemon: DaemonFlags,
}

#[derive(Args, Debug)]
struct DaemonFlags {
    /// The account to run as
    #[arg(short, long)]
    user: Option<String>,

    /// Where to write the process id
    #[arg(long = "pid-file", value_name = "FILE")]
    pidfile: Option<String>,

    #[arg(hide = true, short, long)]
    daemon: bool,

    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    log: LogFlags,
}

impl DaemonFlags {
    /// `prefix` is that of the daemon's options for its account, its pid file and its log.
    fn overrides(&self, prefix: &str) -> Result<Map, Failure> {
        Failure::refuse_unsupported(&[("--daemon", self.daemon)])?;
        let given = [("user", &self.user), ("pidfile", &self.pidfile)];
        let mut options = self.log.overrides(&format!("{prefix}log_file"));
        options.extend(given.into_iter().filter_map(|(option, value)| {
            Some((format!("{prefix}{option}").into(), value.as_ref()?.into()))
        }));
        Ok(options)
    }
}

pub fn master() -> ExitCode {
    if let Some(process) = ChildProcess::receive() {
        return child(process);
    }
    if let Some(process) = EngineProcess::receive() {
        return engine(process, MasterConfig::from_raw, saltire_master::run_engine);
    }
    flags::run(|MasterFlags { daemon }| {
        let config = MasterConfig::load(&daemon.common.config_dir, daemon.overrides("")?)?;
        let _pid_file = prepare(&config)?;
        // Each minion takes two descriptors. A minion's limit stays as it is: its commands inherit it.
        let limit = getrlimit(Resource::Nofile);
        setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).ok();
        Ok(finish(saltire_master::run(config).map_err(|error| (error.to_string(), 1))))
    })
}

pub fn minion() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == JobProcess::FLAG) {
        return job();
    }
    if let Some(process) = EngineProcess::receive() {
        return engine(process, MinionConfig::from_raw, EngineProcess::run_on_minion);
    }
    flags::run(|MinionFlags { daemon, disable_keepalive: _ }| {
        let config = MinionConfig::load(&daemon.common.config_dir, daemon.overrides("")?)?;
        let _pid_file = prepare(&config)?;
        Ok(finish(
            saltire_minion::run(config).map_err(|error| (error.to_string(), error.exit_code())),
        ))
    })
}

pub fn syndic() -> ExitCode {
    flags::run(|SyndicFlags { daemon }| {
        let config = SyndicConfig::load(&daemon.common.config_dir, daemon.overrides("syndic_")?)?;
        let _pid_file = prepare(&config.local)?;
        let end = saltire_master::syndic::run(config);
        Ok(finish(end.map_err(|error| (error.to_string(), error.exit_code()))))
    })
}

fn job() -> ExitCode {
    match JobProcess::receive() {
        Ok(job) => {
            logging::init(&job.config, &job.config.log_file);
            job.run();
            ExitCode::SUCCESS
        }
        Err(error) => {
            flags::warn(format_args!("A job's process could not start: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn child(process: io::Result<ChildProcess>) -> ExitCode {
    let served = process.and_then(|process| {
        logging::init(&process.config, &process.config.log_file);
        process.run()
    });
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            flags::warn(format_args!("A child of the master failed: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn engine<Config: Deref<Target = CommonConfig>>(
    process: io::Result<EngineProcess>,
    read: fn(Map) -> Result<Config, saltire_config::Error>,
    run: fn(EngineProcess, Config),
) -> ExitCode {
    let configured = process
        .and_then(|process| Ok((read(process.settings()).map_err(io::Error::other)?, process)));
    match configured {
        Ok((config, process)) => {
            logging::init(&config, &config.log_file);
            run(process, config);
            engines::end_process();
            ExitCode::FAILURE
        }
        Err(error) => {
            flags::warn(format_args!("An engine's process could not start: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn prepare(config: &CommonConfig) -> Result<Option<PidFile>, Failure> {
    user::make_room(config)?;
    let pid_file = PidFile::write(&config.pidfile);
    user::become_user(&config.user)?;
    logging::init(config, &config.log_file);
    logging::warn_of_options(config);
    Ok(pid_file.inspect_err(|error| tracing::warn!("No pid file is kept: {error}")).ok().flatten())
}

/// The reason for stopping goes to the log, which is where it will be looked for.
fn finish(end: Result<(), (String, u8)>) -> ExitCode {
    match end {
        Ok(()) => ExitCode::SUCCESS,
        Err((reason, code)) => {
            tracing::error!("Exiting: {reason}");
            code.into()
        }
    }
}

struct PidFile {
    path: PathBuf,
    file: File,
}

impl PidFile {
    /// The file of a daemon that is running is left alone. This one is then about to be refused.
    fn write(path: &Path) -> io::Result<Option<Self>> {
        let other =
            disk::read_text(path).ok().flatten().and_then(|text| text.trim().parse::<u32>().ok());
        let name_of = |process: &str| std::fs::read(format!("/proc/{process}/comm")).ok();
        if other.is_some_and(|other| {
            other != std::process::id() && name_of(&other.to_string()) == name_of("self")
        }) {
            return Ok(None);
        }
        path.parent().map_or(Ok(()), |folder| disk::make_folder(folder, 0o755))?;
        disk::write(path, std::process::id().to_string().as_bytes(), 0o644)?;
        let file = File::options().write(true).custom_flags(nix::libc::O_NOFOLLOW).open(path);
        Ok(Some(Self { path: path.to_owned(), file: file.map_err(disk::at(path))? }))
    }
}

impl Drop for PidFile {
    fn drop(&mut self) {
        // A daemon that has left root may be unable to remove it, but must leave no stale id.
        if disk::remove(&self.path).is_err() {
            self.file.set_len(0).ok();
        }
    }
}
