//! A site's own Python, where Saltire does more than Salt. The rest is in the parity cases.

mod faults;
mod fleet;
mod installed;

use saltire_value::Value;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, Output};

/// A masterless minion that has synced these files of its tree.
fn minion_with(config: &str, files: &[(&str, &str)]) -> Node {
    let config = format!("file_client: local\n{config}");
    let minion = Fleet::new().keyless_minion(Saltire, "solo", &config);
    for (path, text) in files {
        minion.write(&format!("srv/salt/{path}"), text);
    }
    call(&minion, &["saltutil.sync_all", "refresh=False"]).success();
    minion
}

fn call(minion: &Node, words: &[&str]) -> Output {
    minion.command("salt-call").args(["--out=json"]).args(words).run()
}

fn value(minion: &Node, words: &[&str]) -> Value {
    call(minion, words).success().json().get("local").unwrap().clone()
}

/// One field of each result in a state run's output, in the order of the run.
fn each(output: &Output, field: &str) -> Vec<Value> {
    let data = output.json();
    let results = data.as_map().unwrap().values().next().unwrap().as_map();
    let mut results: Vec<_> = results.unwrap_or_else(|| panic!("{output:?}")).values().collect();
    results.sort_by_key(|result| result.get("__run_num__").unwrap().as_int());
    results.iter().map(|result| result.get(field).unwrap().clone()).collect()
}
