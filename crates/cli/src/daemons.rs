//! `salt-master`, `salt-minion` and `salt-syndic`.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::{Args, Parser};
use nix::unistd::Uid;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use saltire_config::{CommonConfig, MasterConfig, MinionConfig, SyndicConfig};
use saltire_master::ChildProcess;
use saltire_minion::engines::EngineProcess;
use saltire_minion::service::{Reloader, manager};
use saltire_minion::{JobProcess, LinkError};
use saltire_value::{Map, Value};

use crate::flags::{self, CommonFlags, Failure, LogFlags};
use crate::pid_file::PidFile;
use crate::{children, logging, user};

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

    /// Go on in the background once it has started
    #[arg(short, long)]
    daemon: bool,

    /// Read the configuration, say what is wrong with it, and start nothing
    #[arg(long, conflicts_with = "daemon")]
    check_config: bool,

    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    log: LogFlags,
}

impl DaemonFlags {
    /// `prefix` is that of the daemon's options for its account, its pid file and its log.
    fn overrides(&self, prefix: &str) -> Map {
        let given = [("user", &self.user), ("pidfile", &self.pidfile)];
        let mut options = self.log.overrides(&format!("{prefix}log_file"));
        // In the background it leaves this folder, and a reload must find the same log.
        if let Some(Value::Str(log)) = options.get_mut(&*format!("{prefix}log_file"))
            && self.daemon
            && !log.contains("://")
            && let Ok(path) = std::path::absolute(&log)
        {
            *log = path.to_string_lossy().into();
        }
        options.extend(given.into_iter().filter_map(|(option, value)| {
            Some((format!("{prefix}{option}").into(), value.as_ref()?.into()))
        }));
        options
    }

    /// The configuration, and the way to read it again. `common` picks what a reload looks at.
    fn load<Config: 'static>(
        &self,
        prefix: &str,
        load: fn(&Path, Map) -> Result<Config, saltire_config::Error>,
        common: fn(Config) -> CommonConfig,
    ) -> Result<(Config, Reloader), Failure> {
        let (folder, overrides) =
            (std::path::absolute(&self.common.config_dir)?, self.overrides(prefix));
        let config = load(&folder, overrides.clone())?;
        let read = Box::new(move || {
            load(&folder, overrides.clone()).map(common).map_err(io::Error::other)
        });
        let restart_logging = |config: &CommonConfig| {
            logging::init(config, &config.log_file);
            logging::warn_of_options(config);
        };
        Ok((config, Reloader { read, check_logging: logging::check, restart_logging }))
    }

    /// Does all that comes before and after a daemon's own work. Its error has an exit code.
    fn serve(
        &self,
        config: &CommonConfig,
        reloader: &Reloader,
        run: impl FnOnce() -> Result<(), (String, u8)>,
    ) -> Result<ExitCode, Failure> {
        if self.check_config {
            config.warnings.iter().for_each(flags::warn);
            if Uid::effective().is_root() {
                user::become_user(&config.user)?;
                (reloader.read)().map_err(|error| Failure::new(unreadable(config, &error)))?;
            }
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(code) = self.daemon.then(manager::detach).transpose()?.flatten() {
            return Ok(code.into());
        }
        manager::meet().map_err(|error| Failure::new(format!("Cannot reach systemd: {error}")))?;
        let _pid_file = prepare(config)?;
        if let Err(error) = (reloader.read)() {
            tracing::warn!("{}", unreadable(config, &error));
        }
        // The reason for stopping goes to the log, which is where it will be looked for.
        Ok(run().map_or_else(
            |(reason, code)| {
                tracing::error!("Exiting: {reason}");
                code.into()
            },
            |()| ExitCode::SUCCESS,
        ))
    }
}

pub fn master() -> ExitCode {
    if let Some(process) = ChildProcess::receive() {
        return children::child(process);
    }
    if let Some(process) = EngineProcess::receive() {
        return children::engine(process, MasterConfig::from_raw, saltire_master::run_engine);
    }
    flags::run(|MasterFlags { daemon }| {
        let (config, reloader) =
            daemon.load("", |at, with| MasterConfig::load(at, with), |it| it.common)?;
        if daemon.check_config {
            saltire_master::check_config(config.clone())?;
        }
        // Each minion takes two descriptors. A minion's limit stays as it is: its commands inherit it.
        let limit = getrlimit(Resource::Nofile);
        setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).ok();
        daemon.serve(&config.common.clone(), &reloader, || {
            saltire_master::run(config, &reloader).map_err(|error| (error.to_string(), 1))
        })
    })
}

pub fn minion() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == JobProcess::FLAG) {
        return children::job();
    }
    if let Some(process) = EngineProcess::receive() {
        return children::engine(process, MinionConfig::from_raw, EngineProcess::run_on_minion);
    }
    flags::run(|MinionFlags { daemon, disable_keepalive: _ }| {
        let (config, reloader) =
            daemon.load("", |at, with| MinionConfig::load(at, with), |it| it.common)?;
        daemon.serve(&config.common.clone(), &reloader, || {
            saltire_minion::run(config, &reloader).map_err(with_code)
        })
    })
}

pub fn syndic() -> ExitCode {
    flags::run(|SyndicFlags { daemon }| {
        let (config, reloader) =
            daemon.load("syndic_", SyndicConfig::load, |it| it.local.common)?;
        if !daemon.check_config {
            user::make_room_for_keys(&config.local, &config.upward.pki_dir)?;
        }
        daemon.serve(&config.local.common.clone(), &reloader, || {
            saltire_master::syndic::run(config, &reloader).map_err(with_code)
        })
    })
}

fn prepare(config: &CommonConfig) -> Result<Option<PidFile>, Failure> {
    user::make_room(config)?;
    let pid_file = PidFile::write(&config.pidfile);
    user::become_user(&config.user)?;
    logging::init(config, &config.log_file);
    logging::warn_of_options(config);
    Ok(pid_file.inspect_err(|error| tracing::warn!("No pid file is kept: {error}")).ok())
}

/// Root has read the files, but reloads, pillar refreshes and orchestrations read them again.
fn unreadable(config: &CommonConfig, error: &io::Error) -> String {
    format!("The user {} cannot read the configuration: {error}", config.user)
}

fn with_code(error: LinkError) -> (String, u8) {
    (error.to_string(), error.exit_code())
}
