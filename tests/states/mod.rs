//! State runs, where Saltire does more than Salt or departs from it.

mod edits;
mod errors;
mod files;
mod probes;
mod progress;
mod read_ahead;
mod runs;
mod sdb;
mod settings;
mod sources;
mod templates;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Invocation, Node};

/// A masterless minion with these files in its tree. `@ROOT@` stands for its root folder.
fn minion_with(files: &[(&str, &str)]) -> Node {
    let minion = Fleet::new().keyless_minion(Saltire, "solo", "file_client: local");
    write_tree(&minion, &minion, files);
    minion
}

fn write_tree(server: &Node, minion: &Node, files: &[(&str, &str)]) {
    for (path, text) in files {
        server.write(
            &format!("srv/salt/{path}"),
            text.replace("@ROOT@", minion.root().to_str().unwrap()),
        );
    }
}

fn call(minion: &Node, words: &[&str]) -> Invocation {
    minion.command("salt-call").args(["--out=json", "--retcode-passthrough"]).args(words)
}
