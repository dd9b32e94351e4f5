//! A made-up host, for tests.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::Machine;

pub struct Fake {
    root: TempDir,
    answers: HashMap<String, String>,
}

impl Fake {
    pub fn new() -> Self {
        Self { root: TempDir::new().unwrap(), answers: HashMap::new() }
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Installs a program, which succeeds for this command line and fails for any other.
    pub fn answer(mut self, command: &str, output: &str) -> Self {
        self.answers.insert(command.to_owned(), output.to_owned());
        self.file(&format!("/bin/{}", command.split(' ').next().unwrap()), "")
    }
}

impl Machine for Fake {
    fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path.trim_start_matches('/'))
    }

    fn which(&self, program: &str) -> Option<PathBuf> {
        let file = if program.contains('/') { program.into() } else { format!("/bin/{program}") };
        Some(self.path(&file)).filter(|file| file.is_file())
    }

    fn ask(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let command = [&[program], arguments].concat().join(" ");
        self.answers.get(&command).map(|output| output.trim().to_owned())
    }
}
