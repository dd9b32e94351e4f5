//! The README's first command.

use std::path::Path;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Invocation, assert_has};

/// Stops the demo even if the test fails.
struct Demo(Fleet);

impl Demo {
    fn script(&self) -> Invocation {
        let commands = Saltire.path("salt").parent().unwrap().to_owned();
        Invocation::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("demo"), self.0.path())
            .env("SALTIRE_DEMO", self.0.path().join("demo"))
            .env("SALTIRE_BIN", commands)
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        self.script().args(["stop"]).run();
    }
}

#[test]
fn the_demo_applies_its_tree_and_each_line_that_it_suggests_works() {
    let demo = Demo(Fleet::new());
    let said = demo.script().run().success().stdout;
    assert_eq!(said.matches("    Linux ").count(), 3);
    let config = std::fs::read_to_string(demo.0.path().join("demo/web2/etc/site.conf")).unwrap();
    assert!(config.starts_with("name = web2\nport = 8080\nworkers = "), "{config}");

    let suggested =
        said.split_once("from this shell:").unwrap().1.split_once("To stop it").unwrap().0;
    let output = Invocation::new("bash", demo.0.path()).args(["-ec", suggested]).run().success();
    assert_has(&output.stdout, "+port = 80\n");

    demo.script().args(["stop"]).run().success();
    assert!(!demo.0.path().join("demo").exists());
}
