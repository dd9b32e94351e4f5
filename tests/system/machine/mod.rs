//! Where a machine's settings are treated otherwise than by Salt. The rest is in the parity cases.

mod firewall;
mod mounts;
mod settings;

use saltire_value::{Value, json, python};

use crate::support::{Fleet, Implementation, Node, in_prepared_root};

/// A masterless minion in a throwaway root, cut off from the host's kernel by `machine.sh`.
struct Machine(Node);

fn on_a_machine(test: impl FnOnce(&Machine) + Send) {
    in_prepared_root("machine.sh", || {
        let config = "file_client: local\ngrains: {os: Debian, os_family: Debian, systemd: {}}";
        test(&Machine(Fleet::new().keyless_minion(Implementation::Saltire, "solo", config)));
    });
}

impl Machine {
    /// What lines of `sh` print. They must succeed.
    #[track_caller]
    fn sh(&self, lines: &str) -> String {
        self.0.shell(&format!("set -e\n{lines}")).run().success().stdout
    }

    /// The result, the comment and the changes of a file's last state.
    #[track_caller]
    fn apply(&self, sls: &str, test: bool) -> String {
        self.0.write("srv/salt/case.sls", sls);
        let words = ["--out=json", "state.apply", "case", &format!("test={test}")];
        let output = self.0.run("salt-call", &words).json();
        let results = output.get("local").and_then(Value::as_map);
        let results = results.unwrap_or_else(|| panic!("{output:?}")).values();
        let last = results.max_by_key(|it| it.get("__run_num__").and_then(Value::as_int)).unwrap();
        let field = |key| last.get(key).unwrap();
        let (result, comment) = (python::str(field("result")), python::str(field("comment")));
        format!("{result}: {comment} {}", json::dump(field("changes")))
    }

    /// One state, whose arguments are the items of a YAML list.
    #[track_caller]
    fn state(&self, function: &str, arguments: &str) -> String {
        self.apply(&format!("one: {{{function}: [{arguments}]}}"), false)
    }

    #[track_caller]
    fn dry(&self, function: &str, arguments: &str) -> String {
        self.apply(&format!("one: {{{function}: [{arguments}]}}"), true)
    }

    /// A dry run must foresee a change, a real one make it, and after that neither find any.
    #[track_caller]
    fn settles(&self, function: &str, arguments: &str) {
        assert_starts(&self.dry(function, arguments), "None: ");
        assert_starts(&self.state(function, arguments), "True: ");
        for later in [self.dry(function, arguments), self.state(function, arguments)] {
            assert!(later.starts_with("True: ") && later.ends_with(" {}"), "{later}");
        }
    }
}

#[track_caller]
fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{text:?} does not start with {start:?}");
}
