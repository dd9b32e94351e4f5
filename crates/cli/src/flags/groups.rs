//! Flags that several commands take.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{BoolishValueParser, OsStringValueParser};
use saltire_config::default_config_dir;
use saltire_value::Map;

const LOG_LEVELS: [&str; 10] = [
    "all", "garbage", "trace", "debug", "profile", "info", "warning", "error", "critical", "quiet",
];

#[derive(Args, Debug)]
pub struct CommonFlags {
    /// The folder that holds the configuration [env: SALT_CONFIG_DIR]
    #[arg(short, long, value_name = "DIR", default_value_os_t = default_config_dir())]
    pub config_dir: PathBuf,

    /// A file of default flags [default: ./Saltfile, then ~/.salt/Saltfile]
    #[arg(long, value_name = "FILE", env = "SALT_SALTFILE", hide_env_values = true)]
    #[arg(value_parser = OsStringValueParser::new())]
    saltfile: Option<OsString>,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Logging")]
pub struct LogFlags {
    /// How much to log on the console
    #[arg(short, long, value_name = "LEVEL", value_parser = LOG_LEVELS)]
    pub log_level: Option<String>,

    /// The file to log to
    #[arg(long, value_name = "FILE")]
    pub log_file: Option<String>,

    /// How much to log to the file
    #[arg(long = "log-file-level", value_name = "LEVEL", value_parser = LOG_LEVELS)]
    #[arg(hide_possible_values = true)]
    pub log_level_logfile: Option<String>,
}

impl LogFlags {
    /// The options that these flags replace. `file_option` is this command's name for its log file.
    pub fn overrides(&self, file_option: &str) -> Map {
        let given = [
            ("log_level", &self.log_level),
            (file_option, &self.log_file),
            ("log_level_logfile", &self.log_level_logfile),
        ];
        given.into_iter().filter_map(|(option, value)| Some((option, value.as_ref()?))).collect()
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The format: nested, json, yaml, txt, raw, quiet or key
    #[arg(long = "out", alias = "output", value_name = "FORMAT")]
    pub output: Option<String>,

    /// Indent by this many spaces; a negative number puts everything on one line
    #[arg(long = "out-indent", alias = "output-indent", value_name = "SPACES")]
    pub output_indent: Option<i64>,

    /// Write to this file instead of stdout
    #[arg(long = "out-file", alias = "output-file", value_name = "FILE")]
    pub output_file: Option<PathBuf>,

    /// Keep what that file already holds
    #[arg(long = "out-file-append", alias = "output-file-append")]
    pub output_file_append: bool,

    /// Never use colour
    #[arg(long, alias = "no-colour")]
    pub no_color: bool,

    /// Use colour even when stdout is not a terminal
    #[arg(long, alias = "force-colour")]
    pub force_color: bool,

    /// How much to show of each state: full, terse, mixed, changes or filter
    #[arg(long, alias = "state_output", value_name = "MODE")]
    pub state_output: Option<String>,

    /// Whether to show states that changed nothing
    #[arg(long, alias = "state_verbose", value_name = "BOOL")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub state_verbose: Option<bool>,

    /// Show only the states that failed or made changes
    #[arg(long = "output-diff")]
    pub state_output_diff: bool,
}

/// For commands that pass arguments on to a function.
#[derive(Args, Debug)]
pub struct ArgumentFlags {
    /// Read more flags and arguments from stdin, one to a line
    #[arg(long)]
    args_stdin: bool,

    /// Keyword arguments to take as text, not as YAML, separated by commas
    #[arg(long, value_name = "NAMES", env = "SALT_NO_PARSE", hide_env_values = true)]
    no_parse: Option<String>,
}

impl ArgumentFlags {
    pub fn no_parse(&self) -> Vec<String> {
        let names = self.no_parse.iter().flat_map(|names| names.split(','));
        names.map(|name| name.trim().to_owned()).collect()
    }
}
