use std::path::{self, Path, PathBuf};

use clap::{Args, Parser};
use saltire_value::{Map, Value, map};

use crate::flags::{ArgumentFlags, CommonFlags, Failure, LogFlags, OutputFlags};

/// Run a function on this minion
#[derive(Debug, Parser)]
#[command(name = "salt-call", override_usage = "salt-call [options] <function> [arguments]")]
pub(super) struct Flags {
    /// The function, such as test.ping, and its arguments: values, or name=value
    #[arg(value_name = "FUNCTION")]
    pub words: Vec<String>,

    /// Print the grains
    #[arg(short = 'g', long = "grains")]
    pub grains_run: bool,

    /// Print the help of all functions, or of those whose names start as given
    #[arg(short, long, alias = "documentation", conflicts_with = "grains_run")]
    pub doc: bool,

    /// Check each step on the way to the master, and say what to mend
    #[arg(long, conflicts_with_all = ["grains_run", "doc"])]
    pub doctor: bool,

    /// List what of the config, the states and the pillar Saltire supports, and run nothing
    #[arg(long, conflicts_with_all = ["words", "grains_run", "doc", "doctor"])]
    pub check_tree: bool,

    /// Use this host's files, and no master
    #[arg(long)]
    pub local: bool,

    /// With --local, serve salt:// from this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    pub file_root: Vec<PathBuf>,

    /// With --local, compile the pillar from this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    pub pillar_root: Vec<PathBuf>,

    /// One more folder of custom modules; may be repeated
    #[arg(short, long, value_name = "DIR")]
    module_dirs: Vec<PathBuf>,

    /// One more folder of custom state modules
    #[arg(long, value_name = "DIR")]
    states_dir: Option<PathBuf>,

    /// The master to use, in place of the configured one
    #[arg(long, value_name = "HOST")]
    master: Option<String>,

    /// The minion's id, in place of the configured one
    #[arg(long)]
    id: Option<String>,

    /// The cache folder, in place of the configured one
    #[arg(long, value_name = "DIR")]
    cachedir: Option<PathBuf>,

    /// The account to run as
    #[arg(long = "priv", value_name = "USER")]
    user: Option<String>,

    /// How long to wait for the master to answer a sign-in
    #[arg(short = 't', long = "timeout", value_name = "SECONDS")]
    auth_timeout: Option<u32>,

    /// Exit with the function's own return code, not just 0 or 1
    #[arg(long)]
    pub retcode_passthrough: bool,

    /// Print the job's details along with its result
    #[arg(long = "metadata")]
    pub print_metadata: bool,

    /// YAML to store with the job, by which it can be found later
    #[arg(long = "set-metadata", value_name = "YAML")]
    pub metadata: Option<String>,

    /// Give the result to these returners, parted by commas, in place of the configured ones
    #[arg(long = "return", value_name = "RETURNERS")]
    returners: Option<String>,

    /// Do not report the result to the master
    #[arg(long)]
    pub no_return_event: bool,

    /// Run with no grains
    #[arg(long)]
    pub skip_grains: bool,

    /// Collect the grains afresh, which happens in any case
    #[arg(long)]
    refresh_grains_cache: bool,

    #[command(flatten)]
    pub common: CommonFlags,
    #[command(flatten)]
    pub arguments: ArgumentFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    unsupported: Unsupported,
}

#[derive(Args, Debug)]
struct Unsupported {
    #[arg(hide = true, long)]
    proxyid: Option<String>,
    #[arg(hide = true, long)]
    module_executors: Option<String>,
    #[arg(hide = true, long)]
    executor_opts: Option<String>,
    #[arg(hide = true, short = 'r', long = "resources")]
    resources_dispatch: bool,
    #[arg(hide = true, long = "tgt")]
    resources_tgt: Option<String>,
    #[arg(hide = true, long = "tgt-type")]
    resources_tgt_type: Option<String>,
    #[arg(hide = true, long)]
    hard_crash: bool,
    #[arg(hide = true, long = "enable-profiling")]
    profiling_enabled: bool,
    #[arg(hide = true, long)]
    profiling_path: Option<String>,
}

impl Flags {
    /// The options that these flags replace.
    pub fn overrides(&self) -> Result<Map, Failure> {
        let mut options = self.log.overrides("log_file");
        for (option, value) in [("master", &self.master), ("id", &self.id), ("user", &self.user)] {
            if let Some(value) = value.as_ref().filter(|value| !value.is_empty()) {
                options.insert(option, value);
            }
        }
        if let Some(returners) = &self.returners {
            options.insert("return", returners);
        }
        if let Some(seconds) = self.auth_timeout {
            options.insert("auth_timeout", seconds);
        }
        if let Some(cachedir) = &self.cachedir {
            options.insert("cachedir", absolute(cachedir)?);
        }
        if self.local {
            options.insert("file_client", "local");
        }
        for (option, roots) in
            [("file_roots", &self.file_root), ("pillar_roots", &self.pillar_root)]
        {
            if !roots.is_empty() {
                let roots = roots.iter().map(|root| absolute(root));
                options.insert(option, map! { "base" => roots.collect::<Result<Value, _>>()? });
            }
        }
        for (option, folders) in
            [("module_dirs", &self.module_dirs[..]), ("states_dirs", self.states_dir.as_slice())]
        {
            if !folders.is_empty() {
                let folders = folders.iter().map(|folder| absolute(folder));
                options.insert(option, folders.collect::<Result<Value, _>>()?);
            }
        }
        Ok(options)
    }
}

fn absolute(path: &Path) -> Result<String, Failure> {
    let bad = |cause: &dyn std::fmt::Display| Failure::usage(format!("{path:?}: {cause}"));
    let absolute = path::absolute(path).map_err(|error| bad(&error))?;
    absolute.into_os_string().into_string().map_err(|_| bad(&"the path is not UTF-8"))
}
