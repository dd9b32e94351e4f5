use std::process::Command;

use super::*;

/// Prints an old file, a new file and their diff, over and over, each ended by a NUL.
const EXAMPLES: &str = r#"
import difflib, random
random.seed(4)
for _ in range(1500):
    size = random.choice([0, 1, 2, 5, 12, 40, 199, 200, 201, 420])
    kinds = random.choice([2, 4, 30, 120, 1000])
    line = lambda: random.choice(["\n", "}\n"] + [f"{random.randrange(kinds)}\n"] * 5)
    old = [line() for _ in range(size)]
    new = list(old)
    for _ in range(random.choice([0, 1, 2, 5, 30])):
        at, source = random.randint(0, len(new)), random.randint(0, size)
        fresh = [line() for _ in range(random.randrange(4))]
        new[at : at + random.randrange(4)] = random.choice([fresh, old[source : source + 9]])
    new += random.choice([[], [], ["no end"]])
    for lines in old, new, difflib.unified_diff(old, new, "a", "b"):
        print("".join(lines), end="\0")
"#;

#[test]
fn random_edits_give_pythons_diffs() {
    let output = Command::new("python3").args(["-c", EXAMPLES]).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let texts: Vec<_> = output.split_terminator('\0').collect();
    assert_eq!(texts.len(), 3 * 1500);
    for [old, new, expected] in texts.as_chunks().0 {
        assert_eq!(describe(old.as_bytes(), new.as_bytes(), ["a", "b"]), *expected);
    }
}

#[test]
fn a_search_that_would_take_hours_is_cut_short_and_still_correct() {
    // No two shared lines are neighbours, so each search of the whole rest pairs one line.
    let old: Vec<_> = (0..200_000).collect();
    let new: Vec<_> = old.iter().map(|line| if line % 2 == 0 { *line } else { -line }).collect();
    let mut patched = old.clone();
    for change in changes(&old, &new).into_iter().rev() {
        patched.splice(change.old, new[change.new].iter().copied());
    }
    assert!(patched == new);
}

#[test]
fn other_encodings_are_shown_and_binary_files_are_not() {
    let shown = describe(b"un caf\xe9\n", b"tea\n", ["", ""]);
    assert_eq!(shown, "--- \n+++ \n@@ -1 +1 @@\n-un caf\u{e9}\n+tea\n");
    assert_eq!(describe(b"a\0", b"text", ["", ""]), "Replace binary file with text file");
    assert_eq!(describe(b"a\0", b"a\0", ["", ""]), "");
}
