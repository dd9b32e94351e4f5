//! Saltire and real Salt, each in a booted system of its own, must do and say the same.

use std::path::Path;
use std::thread;

use fancy_regex::Regex;
use similar::TextDiff;

use crate::parity::summarise;
use crate::support::{Container, Implementation, available};

pub fn boot(implementation: Implementation, tree: &str) -> Option<Container> {
    let trees = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/system/trees");
    Container::boot(implementation, &trees.join(tree))
}

/// What a line prints, and its exit code. `apply` stands for a state run.
fn step(container: &Container, line: &str) -> String {
    let Some(arguments) = line.strip_prefix("apply ") else {
        let output = container.shell(line);
        return format!("$ {line}\n{}exit {}\n", output.stdout, output.code);
    };
    let output = container.shell(&format!("salt-call --out=json state.apply {arguments}"));
    // Salt passes on the random name of the scope in which `systemctl mask` failed.
    let scope = Regex::new(r"Running (scope )?as unit: run-[^\\]*\\n").unwrap();
    let results = scope.replace_all(&summarise(&output.stdout), "").into_owned();
    format!("$ {line}\n{results}exit {}\n", output.code)
}

/// Gives what each line came to, which is the same for both. Nothing, if the test is skipped.
pub fn agreed<const N: usize>(tree: &str, lines: [&str; N]) -> Option<[String; N]> {
    if !available(&[Implementation::REFERENCE]) {
        return None;
    }
    let salt = boot(Implementation::REFERENCE, tree)?;
    let ours = boot(Implementation::Saltire, tree)?;
    let follow = |container| lines.map(|line| step(container, line));
    let (expected, actual) = thread::scope(|scope| {
        let expected = scope.spawn(|| follow(&salt));
        let actual = follow(&ours);
        (expected.join().unwrap(), actual)
    });
    let (old, new) = (expected.concat(), actual.concat());
    let diff = TextDiff::from_lines(&old, &new);
    assert!(old == new, "{}", diff.unified_diff().header("Salt", "Saltire"));
    Some(actual)
}

#[track_caller]
pub fn assert_changes_nothing(run: &str) {
    let changes: Vec<_> = run.lines().filter(|line| line.starts_with("  changes: ")).collect();
    assert!(!changes.is_empty() && changes.iter().all(|line| line.ends_with(" {}")), "{run}");
    assert!(run.ends_with("exit 0\n"), "{run}");
}
