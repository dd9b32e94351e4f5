//! Running one command, with a time limit.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use saltire_value::{Value, json};

use super::process::Process;
use super::{PATIENCE, Signal, poll};

/// A command that has yet to run.
pub struct Invocation {
    command: Command,
    limit: Duration,
}

impl Invocation {
    /// It starts in `home`, and has nothing of the test's environment but `PATH`.
    pub fn new(program: impl AsRef<OsStr>, home: &Path) -> Self {
        let mut command = Command::new(program);
        command.current_dir(home).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", home).env("LANG", "C.UTF-8");
        Self { command, limit: PATIENCE }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        self.command.stdin(file);
        self
    }

    pub fn user(mut self, uid: u32, gid: u32) -> Self {
        self.command.uid(uid).gid(gid);
        self
    }

    pub fn limit(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().finish()
    }

    /// For benchmarks. It has no time limit, as watching for one would blur the measurement.
    pub fn time(mut self) -> (Duration, Output) {
        let (line, [stdout, stderr]) = self.capture();
        let start = Instant::now();
        let code = self.command.status().unwrap().code().unwrap_or(-1);
        (start.elapsed(), Output { line, stdout: text(&stdout), stderr: text(&stderr), code })
    }

    pub fn spawn(mut self) -> Running {
        let (line, [stdout, stderr]) = self.capture();
        let process = Process::spawn(&mut self.command);
        Running { line, process, stdout, stderr, limit: self.limit }
    }

    /// The command line, and the files that take its output.
    fn capture(&mut self) -> (String, [File; 2]) {
        // Files, not pipes: they never fill, and a grandchild that keeps one open holds nobody up.
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        self.command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        (words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "), [stdout, stderr])
    }
}

/// A command under way. Dropping it kills it, with all that it started.
pub struct Running {
    line: String,
    pub(super) process: Process,
    stdout: File,
    stderr: File,
    limit: Duration,
}

impl Running {
    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        text(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        text(&self.stderr)
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&mut self, signal: Signal) {
        self.process.signal(signal);
    }

    #[track_caller]
    pub fn finish(mut self) -> Output {
        let code = poll(self.limit, || self.process.code());
        let (stdout, stderr) = (self.stdout(), self.stderr());
        let Some(code) = code else {
            panic!("`{}` did not end within {:?}\n{stdout}{stderr}", self.line, self.limit)
        };
        Output { line: self.line, stdout, stderr, code }
    }
}

/// Bytes that are not UTF-8 appear as `\xNN`.
fn text(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    let chunks = bytes.utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

#[derive(Debug)]
pub struct Output {
    line: String,
    pub stdout: String,
    pub stderr: String,
    pub code: i32,
}

impl Output {
    #[track_caller]
    pub fn success(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn exits_with(self, code: i32) -> Self {
        assert_eq!(self.code, code, "`{}`\n{}{}", self.line, self.stdout, self.stderr);
        self
    }

    /// Stdout, which must be one JSON document and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        match json::load(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("`{}`: {error}\n{}{}", self.line, self.stdout, self.stderr),
        }
    }
}
