//! What holds of the source as a whole.

use std::path::Path;
use std::process::Command;

use saltire_value::{Value, json};

use crate::support::Invocation;

const PERMISSIVE: [&str; 12] = [
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "bzip2-1.0.6",
    "CC0-1.0",
    "ISC",
    "MIT",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
];

#[test]
fn unsafe_code_is_confined_to_these_files() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let search = |line| Invocation::new("sh", root).args(["-c", line]).run().stdout;
    let allowed =
        search("grep -rlE --include='*.rs' '(allow|expect)\\(.*unsafe_code' bin crates | sort");
    assert_eq!(
        allowed.lines().collect::<Vec<_>>(),
        [
            "crates/master/src/access/pam.rs",
            "crates/minion/src/service/footprint.rs",
            "crates/minion/src/service/manager.rs",
            "crates/modules/src/execution/cmd/credentials.rs",
            "crates/value/src/yaml/libyaml.rs",
        ]
    );
    assert_eq!(search("grep -c '^unsafe_code = \"deny\"' Cargo.toml"), "1\n");
    assert_eq!(
        search(r"grep -LPz '\[lints\]\nworkspace = true' Cargo.toml crates/*/Cargo.toml"),
        ""
    );
}

#[test]
fn every_dependency_has_a_permissive_licence() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]);
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata = json::load(str::from_utf8(&output.stdout).unwrap()).unwrap();
    let packages = metadata.get("packages").and_then(Value::as_list).unwrap();
    assert!(packages.len() > 100);
    let others = packages
        .iter()
        .filter(|it| !it.get("license").and_then(Value::as_str).is_some_and(is_permissive));
    assert_eq!(others.map(|it| (it.get("name"), it.get("license"))).collect::<Vec<_>>(), []);
    assert!(is_permissive("(MIT OR GPL-3.0) AND ISC") && !is_permissive("MIT AND GPL-3.0"));
}

/// Each side of an `AND` must offer such a choice. With brackets, that errs towards refusing.
fn is_permissive(expression: &str) -> bool {
    let offers_one =
        |choices: &str| choices.split([' ', '(', ')', '/']).any(|it| PERMISSIVE.contains(&it));
    expression.split(" AND ").all(offers_one)
}
