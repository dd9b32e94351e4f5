//! Packages and repositories, where Saltire does more than Salt or departs from it.
//!
//! What the two do alike is in the parity cases `pkg_*` and `pkgrepo_*`.

mod apt;
mod dnf;
mod keys;
mod sources;

use saltire_value::{Value, json, python};

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Invocation, Node, in_prepared_root, sh};

/// A masterless minion in a throwaway root.
pub(crate) struct Host(pub(crate) Node);

pub(crate) fn with_host(fixture: &str, config: &str, test: impl FnOnce(&Host) + Send) {
    in_prepared_root(fixture, || {
        let config = format!("file_client: local\n{config}");
        test(&Host(Fleet::new().keyless_minion(Saltire, "solo", &config)));
    });
}

fn with_apt(test: impl FnOnce(&Host) + Send) {
    with_host("apt.sh", "", test);
}

impl Host {
    pub(crate) fn call(&self, words: &[&str]) -> Invocation {
        self.0.command("salt-call").args(["--out=json"]).args(words)
    }

    /// What a function that must succeed returns, as JSON.
    #[track_caller]
    pub(crate) fn answer(&self, words: &[&str]) -> String {
        json::dump(self.call(words).run().success().json().get("local").unwrap())
    }

    fn start(&self, sls: &str) -> Invocation {
        self.0.write("srv/salt/case.sls", sls);
        self.call(&["state.apply", "case"])
    }

    /// Each state's result and comment, in the order of the run.
    fn apply(&self, sls: &str) -> Vec<String> {
        outcomes(&self.start(sls).run().json())
    }

    /// The result and the comment of one state, whose arguments are the items of a YAML list.
    pub(crate) fn state(&self, function: &str, arguments: &str) -> String {
        self.apply(&format!("one: {{{function}: [{arguments}]}}")).concat()
    }

    /// Every installed package and its version.
    fn packages(&self) -> String {
        self.answer(&["pkg.list_pkgs"])
    }
}

fn outcomes(output: &Value) -> Vec<String> {
    let results = output.get("local").and_then(Value::as_map);
    let mut results: Vec<_> = results.unwrap_or_else(|| panic!("{output:?}")).values().collect();
    results.sort_by_key(|result| result.get("__run_num__").and_then(Value::as_int));
    let field = |result: &Value, key| python::str(result.get(key).unwrap());
    results.iter().map(|it| format!("{}: {}", field(it, "result"), field(it, "comment"))).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

pub(crate) fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// Puts a shell script where the host looks for programs.
fn add_program(name: &str, script: &str) {
    let path = format!("/usr/bin/{name}");
    std::fs::remove_file(&path).ok();
    std::fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
    sh(&format!("chmod 755 {path}"));
}
