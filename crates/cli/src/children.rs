//! The processes that a daemon starts from its own program.

use std::io;
use std::ops::Deref;
use std::process::ExitCode;

use saltire_config::CommonConfig;
use saltire_master::ChildProcess;
use saltire_minion::JobProcess;
use saltire_minion::engines::{self, EngineProcess};
use saltire_value::Map;

use crate::{flags, logging};

pub fn job() -> ExitCode {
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

pub fn child(process: io::Result<ChildProcess>) -> ExitCode {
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

pub fn engine<Config: Deref<Target = CommonConfig>>(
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
