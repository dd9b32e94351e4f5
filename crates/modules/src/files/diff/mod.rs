//! What changed in a file, as Salt reports it.

mod matching;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use saltire_value::is_binary;

use self::matching::{Change, changes};

/// Unchanged lines on each side of a change.
const CONTEXT: usize = 3;

/// How much of a file Salt looks at to choose between a diff and a notice.
pub(crate) const SAMPLE: usize = 512;

/// A diff of two contents, or a notice if either is binary. Empty if they are the same.
pub(crate) fn describe(old: &[u8], new: &[u8], names: [&str; 2]) -> String {
    match binary_notice(old, new) {
        _ if old == new => String::new(),
        Some(notice) => notice.to_owned(),
        None => unified_lines(&lines(old), &lines(new), names).concat(),
    }
}

/// What stands for a diff if either file is binary. Their starts are enough to tell.
pub(crate) fn binary_notice(old: &[u8], new: &[u8]) -> Option<&'static str> {
    match (looks_binary(old), looks_binary(new)) {
        (true, true) => Some("Replace binary file"),
        (true, false) => Some("Replace binary file with text file"),
        (false, true) => Some("Replace text file with binary file"),
        (false, false) => None,
    }
}

/// Whether the start of a file passes for binary.
pub(crate) fn looks_binary(content: &[u8]) -> bool {
    is_binary(&content[..content.len().min(SAMPLE)])
}

/// The lines of a file, with their ends.
pub(crate) fn lines(content: &[u8]) -> Vec<&[u8]> {
    content.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Python's `difflib.unified_diff`. As there, a line without an end is given none.
pub fn unified_lines(
    old: &[impl AsRef<[u8]>],
    new: &[impl AsRef<[u8]>],
    [old_name, new_name]: [&str; 2],
) -> Vec<String> {
    let old: Vec<_> = old.iter().map(|line| decode(line.as_ref())).collect();
    let new: Vec<_> = new.iter().map(|line| decode(line.as_ref())).collect();
    let changes = changes(&old, &new);
    if changes.is_empty() {
        return Vec::new();
    }
    let mut diff = vec![format!("--- {old_name}\n"), format!("+++ {new_name}\n")];
    for hunk in changes.chunk_by(|one, next| next.old.start - one.old.end <= 2 * CONTEXT) {
        write_hunk(&mut diff, hunk, &old, &new);
    }
    diff
}

/// UTF-8 if the line is that, and otherwise Latin-1.
pub(crate) fn decode(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line)
        .map_or_else(|_| line.iter().copied().map(char::from).collect(), Cow::Borrowed)
}

fn write_hunk(diff: &mut Vec<String>, hunk: &[Change], old: &[Cow<str>], new: &[Cow<str>]) {
    let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { return };
    let before = first.old.start.min(CONTEXT);
    let after = (old.len() - last.old.end).min(CONTEXT);
    let old_span = span(first.old.start - before..last.old.end + after);
    let new_span = span(first.new.start - before..last.new.end + after);
    diff.push(format!("@@ -{old_span} +{new_span} @@\n"));
    let mut show = |mark: &str, lines: &[Cow<str>]| {
        diff.extend(lines.iter().map(|line| format!("{mark}{line}")));
    };
    let mut shown = first.old.start - before;
    for change in hunk {
        show(" ", &old[shown..change.old.start]);
        show("-", &old[change.old.clone()]);
        show("+", &new[change.new.clone()]);
        shown = change.old.end;
    }
    show(" ", &old[shown..shown + after]);
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
