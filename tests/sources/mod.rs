//! Where trees and secrets live: external pillars, gpg and git.

mod external;

use saltire_value::Value;

use crate::support::Node;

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
