//! Where trees and secrets live: external pillars, gpg and git.

mod external;
mod git;
mod transports;
mod whole;

use std::fs;
use std::path::PathBuf;

use saltire_value::Value;

use crate::support::{Fleet, Invocation, Node};

/// What `salt-call` returns, whatever its exit code.
#[track_caller]
fn call(minion: &Node, args: &[&str]) -> Value {
    let output = minion.run("salt-call", &[&["--out=json"], args].concat());
    output.json().get("local").unwrap().clone()
}

#[track_caller]
fn pillar(minion: &Node) -> Value {
    call(minion, &["pillar.items", "unmask=True"])
}

/// What a pillar lists under `_errors`, a line for each.
fn errors(pillar: &Value) -> String {
    let errors = pillar.get("_errors").and_then(Value::as_list).unwrap_or_default();
    errors.iter().map(|error| format!("{}\n", error.as_str().unwrap())).collect()
}

/// A git repository in a fleet's folder, on the branch `master`.
struct Repository {
    folder: PathBuf,
}

impl Repository {
    fn new(fleet: &Fleet) -> Self {
        let repository = Self { folder: fleet.path().join("site") };
        fs::create_dir(&repository.folder).unwrap();
        repository.git("init --initial-branch=master");
        repository
    }

    fn url(&self) -> String {
        format!("file://{}", self.folder.display())
    }

    #[track_caller]
    fn git(&self, words: &str) {
        let git = Invocation::new("git", &self.folder);
        let git = git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        git.args(words.split(' ')).run().success();
    }

    fn commit(&self, files: &[(&str, &str)]) {
        for (path, content) in files {
            let path = self.folder.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        self.git("add --all");
        self.git("commit --message=change");
    }
}
