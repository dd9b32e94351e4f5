use std::fs;

use super::site::{Site, assert_has};
use crate::support::Implementation::{self, Saltire};
use crate::support::{Fleet, available};

/// Salt crashes on the binary file, skips the empty one, and reads `hi` in base64 as a keyword.
fn every_file_arrives_intact(implementation: Implementation) {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "salt_cp_chunk_size: 1000");
    let mut minion = fleet.minion(implementation, "web", "");
    master.start();
    minion.start();
    master.wait_for(&[&minion]);

    let noise: Vec<u8> = (0..=255).cycle().take(2000).collect();
    let files = [("binary", &noise[..]), ("empty", b""), ("short", b"hi"), ("dos", b"a\r\nb")];
    files.iter().for_each(|(name, content)| master.write(name, content));
    for (index, flags) in ["", "--chunked", "--chunked --no-compression"].iter().enumerate() {
        let dest = minion.root().join(index.to_string());
        fs::create_dir(&dest).unwrap();
        let line = format!("salt-cp {flags} web binary empty short dos {}", dest.display());
        master.shell(&line).run().success();
        for (name, content) in files {
            assert_eq!(fs::read(dest.join(name)).unwrap(), content, "{name} {flags}");
        }
    }
}

#[test]
fn every_file_arrives_intact_on_our_minion() {
    every_file_arrives_intact(Saltire);
}

#[test]
fn every_file_arrives_intact_on_a_salt_minion() {
    if available(&[Implementation::REFERENCE]) {
        every_file_arrives_intact(Implementation::REFERENCE);
    }
}

#[test]
fn a_file_that_was_not_copied_fails_the_command() {
    let site = Site::start("", &["web"], &["db"]);
    site.master.write("one", "1");
    site.master.write("two", "2");
    for (words, code, cause) in [
        ("web one $PWD/no/such", 1, "Destination unavailable"),
        ("web one two $PWD/both", 1, "Several files were written to this path"),
        ("-C web one $PWD/two/below", 1, "Not a directory"),
        ("-C '*' one two $PWD/folder", 1, "Minion did not return."),
        ("web one missing $PWD/never", 42, "missing does not exist"),
        ("nobody one $PWD/never", 2, "No minions matched"),
    ] {
        let output = site.sh(&format!("salt-cp {words}")).exits_with(code);
        assert_has(&(output.stdout + &output.stderr), cause);
    }
    assert_eq!(site.sh("cat folder/one folder/two; test ! -e never").success().stdout, "12");
}
