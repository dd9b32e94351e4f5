//! The options that all the functions for running commands share.

use std::cell::RefCell;
use std::env;
use std::time::Duration;

use nix::sys::stat::Mode;
use saltire_config::LogLevel;
use saltire_value::{Value, python};

use super::environment::Variables;
use super::text::Encoding;
use crate::error::warn_unused;
use crate::function::{FromArgument, Items, Kwargs, Signature};
use crate::{Context, Error, Result};

pub(crate) const REFUSED: &str = "use_vt stdout stderr with_communicate";

/// Each function takes any option by name, but has its own order for those given by position.
macro_rules! signatures {
    ($($signature:ident $({ $($name:literal => $default:expr),* })? = $names:literal;)*) => {$(
        pub(crate) struct $signature;

        impl Signature for $signature {
            const NAMES: &str = $names;

            fn default(name: &str) -> Value {
                $($(if name == $name {
                    return $default.into();
                })*)?
                usual_default(name)
            }
        }
    )*};
}

signatures! {
    Run { "redirect_stderr" => true } = "cwd stdin runas group shell python_shell env clean_env \
        template rstrip umask output_encoding output_loglevel log_callback hide_output timeout \
        reset_system_locale ignore_retcode saltenv use_vt redirect_stderr bg password encoded_cmd \
        raise_err prepend_path success_retcodes success_stdout success_stderr";
    Shell = "cwd stdin runas group shell env clean_env template rstrip umask output_encoding \
        output_loglevel log_callback hide_output timeout reset_system_locale ignore_retcode saltenv \
        use_vt bg password prepend_path success_retcodes success_stdout success_stderr";
    OneStream = "cwd stdin runas group shell python_shell env clean_env template rstrip umask \
        output_encoding output_loglevel log_callback hide_output timeout reset_system_locale \
        ignore_retcode saltenv use_vt password prepend_path success_retcodes success_stdout \
        success_stderr";
    All = "cwd stdin runas group shell python_shell env clean_env template rstrip umask \
        output_encoding output_loglevel log_callback hide_output timeout reset_system_locale \
        ignore_retcode saltenv use_vt redirect_stderr password encoded_cmd prepend_path \
        success_retcodes success_stdout success_stderr";
    Retcode = "cwd stdin runas group shell python_shell env clean_env template umask \
        output_encoding output_loglevel log_callback timeout reset_system_locale ignore_retcode \
        saltenv use_vt password success_retcodes success_stdout success_stderr";
    Background = "cwd runas group shell python_shell env clean_env template umask timeout \
        output_encoding output_loglevel log_callback reset_system_locale ignore_retcode saltenv \
        password prepend_path success_retcodes success_stdout success_stderr";
    Script = "args cwd stdin runas group shell python_shell env template umask output_encoding \
        output_loglevel log_callback hide_output timeout reset_system_locale saltenv use_vt bg \
        password success_retcodes success_stdout success_stderr";
    ScriptRetcode { "template" => "jinja" } = "args cwd stdin runas group shell python_shell env \
        template umask timeout reset_system_locale saltenv output_encoding output_loglevel \
        log_callback use_vt password success_retcodes success_stdout success_stderr";
    Code = "cwd args";
}

fn usual_default(name: &str) -> Value {
    match name {
        "shell" => env::var("SHELL").unwrap_or_else(|_| "/bin/sh".to_owned()).into(),
        "output_loglevel" => "debug".into(),
        "rstrip" | "reset_system_locale" => true.into(),
        "bg" | "clean_env" | "encoded_cmd" | "hide_output" | "ignore_retcode" | "raise_err"
        | "redirect_stderr" | "use_vt" => false.into(),
        _ => Value::Null,
    }
}

/// The running state's `runas`, which holds for every command that names no user of its own.
#[derive(Default)]
pub(crate) struct RunAs(pub(crate) RefCell<Option<String>>);

pub(super) struct Options {
    pub(super) cwd: Option<String>,
    pub(super) stdin: Option<Vec<u8>>,
    pub(super) runas: Option<String>,
    pub(super) group: Option<String>,
    pub(super) umask: Option<Mode>,
    pub(super) shell: Option<String>,
    pub(super) python_shell: bool,
    pub(super) env: Variables,
    pub(super) clean_env: bool,
    pub(super) prepend_path: Option<String>,
    pub(super) reset_system_locale: bool,
    pub(super) bg: bool,
    pub(super) timeout: Option<Timeout>,
    pub(super) redirect_stderr: bool,
    pub(super) rstrip: bool,
    pub(super) hide_output: bool,
    pub(super) encoding: Encoding,
    pub(super) log_level: LogLevel,
    pub(super) ignore_retcode: bool,
    pub(super) success_retcodes: Vec<i32>,
    pub(super) success_stdout: Vec<String>,
    pub(super) success_stderr: Vec<String>,
}

impl Options {
    /// Whether a keyword is one of the options, which a script's template does not see.
    pub(super) fn has(name: &str) -> bool {
        let others = ["stdin_raw_newlines", "stdout", "stderr", "with_communicate"];
        Run::NAMES.split_whitespace().chain(others).any(|option| option == name)
    }

    /// `redirect_stderr` is the caller's to decide, as only some functions offer the choice.
    pub(super) fn read(
        context: &Context,
        mut given: Kwargs,
        redirect_stderr: bool,
    ) -> Result<Self> {
        given.refuse(REFUSED)?;
        if !given.0.contains_key("shell") {
            given.0.insert("shell", usual_default("shell"));
        }
        let mut text = |name| {
            Ok::<_, Error>(given.take::<Option<String>>(name)?.filter(|text| !text.is_empty()))
        };
        let options = Self {
            cwd: text("cwd")?,
            runas: text("runas")?.or_else(|| context.memo::<RunAs>().0.borrow().clone()),
            group: text("group")?,
            shell: text("shell")?,
            prepend_path: text("prepend_path")?,
            encoding: text("output_encoding")?
                .map(|name| Encoding::named(&name))
                .transpose()?
                .unwrap_or_default(),
            stdin: input(given.take("stdin")?, given.flag("stdin_raw_newlines", false)),
            umask: given.take::<Option<Value>>("umask")?.map(|mask| umask(&mask)).transpose()?,
            // A template's arguments may hold untrusted data, so only a job's get a shell unasked.
            python_shell: given
                .take::<Option<bool>>("python_shell")?
                .unwrap_or(context.is_called_directly() || !context.config.cmd_safe),
            env: given.take("env")?,
            clean_env: given.flag("clean_env", false),
            reset_system_locale: given.flag("reset_system_locale", true),
            bg: given.flag("bg", false),
            timeout: given
                .take::<Option<Timeout>>("timeout")?
                .filter(|timeout| timeout.seconds.is_truthy()),
            redirect_stderr,
            rstrip: given.flag("rstrip", true),
            hide_output: given.flag("hide_output", false),
            log_level: log_level(given.take("output_loglevel")?),
            ignore_retcode: given.flag("ignore_retcode", false),
            success_retcodes: retcodes(given.take("success_retcodes")?)?,
            success_stdout: given.take::<Items>("success_stdout")?.0,
            success_stderr: given.take::<Items>("success_stderr")?.0,
        };
        given.warn_unused();
        for (name, is_given) in
            [("stdin", options.stdin.is_some()), ("timeout", options.timeout.is_some())]
        {
            if options.bg && is_given {
                warn_unused(name);
            }
        }
        Ok(options)
    }
}

pub(super) struct Timeout {
    /// As it was given, for the message.
    pub(super) seconds: Value,
    pub(super) duration: Duration,
}

impl FromArgument for Timeout {
    fn from_argument(seconds: Value) -> Result<Self, &'static str> {
        let number = if seconds.is_truthy() { f64::from_argument(seconds.clone())? } else { 0.0 };
        let duration = Duration::try_from_secs_f64(number.max(0.0)).unwrap_or(Duration::MAX);
        Ok(Self { seconds, duration })
    }
}

/// A command line has no easy way to hold a newline, so `\n` stands for one.
fn input(stdin: Value, raw_newlines: bool) -> Option<Vec<u8>> {
    match stdin {
        Value::Null => None,
        Value::Bytes(bytes) => Some(bytes),
        other if raw_newlines => Some(python::str(&other).into_bytes()),
        other => Some(python::str(&other).replace("\\n", "\n").into_bytes()),
    }
}

/// The digits are octal, even when YAML has made a decimal number of them.
fn umask(mask: &Value) -> Result<Mode> {
    let text = python::str(mask);
    match u32::from_str_radix(text.trim_start_matches("0o"), 8) {
        Ok(0) => Err(Error::Execution("Zero umask is not allowed.".to_owned())),
        Ok(bits) => Ok(Mode::from_bits_truncate(bits)),
        Err(_) => Err(Error::Execution(format!("Invalid umask: '{text}'"))),
    }
}

fn log_level(name: Option<Value>) -> LogLevel {
    name.map_or(Ok(LogLevel::Debug), |name| python::str(&name).parse()).unwrap_or_else(|cause| {
        tracing::error!("Invalid output_loglevel: {cause}. Falling back to 'info'.");
        LogLevel::Info
    })
}

fn retcodes(Items(codes): Items) -> Result<Vec<i32>> {
    let codes: Result<_, _> = codes.iter().map(|code| code.trim().parse()).collect();
    codes.map_err(|_| Error::Invocation("success_retcodes must be a list of integers".to_owned()))
}
