//! The host: its files of facts and of settings, its tools, its network and its resolver.

#[cfg(test)]
pub mod fake;
pub mod interfaces;
mod netlink;
mod programs;
pub mod resolver;
pub mod routes;
pub mod settings;
mod tool;

use std::fs;
use std::path::PathBuf;

pub use programs::{Output, TOOL_LIMIT, command, exchange, installed, run, run_checked};
pub use saltire_config::host::time_zone;
pub use tool::Tool;

/// A host, as far as its files and its tools tell. What cannot be read counts as absent.
pub trait Machine: Sync {
    /// Where one of the host's absolute paths can be opened.
    fn path(&self, path: &str) -> PathBuf;

    fn which(&self, program: &str) -> Option<PathBuf>;

    /// What a program prints, trimmed, if it is installed and succeeds.
    fn ask(&self, program: &str, arguments: &[&str]) -> Option<String>;

    fn has_program(&self, program: &str) -> bool {
        self.which(program).is_some()
    }

    fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read(self.path(path)).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn read_trimmed(&self, path: &str) -> Option<String> {
        self.read(path).map(|text| text.trim().to_owned())
    }

    /// The names in a folder, in the order that the file system gives them.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }
}

/// The host that this process runs on.
pub struct Local;

impl Machine for Local {
    fn path(&self, path: &str) -> PathBuf {
        path.into()
    }

    fn which(&self, program: &str) -> Option<PathBuf> {
        installed(program).next()
    }

    fn ask(&self, program: &str, arguments: &[&str]) -> Option<String> {
        self.which(program)?;
        let output = run(program, arguments, programs::PROBE_LIMIT)
            .inspect_err(|error| tracing::warn!("{error}"))
            .ok()?;
        (output.retcode == 0).then(|| output.stdout.trim().to_owned())
    }
}

pub fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}
