//! The manual's examples, so that tests run the very text that a reader copies.

use std::fs;
use std::path::Path;

/// The fenced block of `docs/<page>.md` whose first line is the comment `# <name>`.
#[track_caller]
pub fn example(page: &str, name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("docs/{page}.md"));
    let (text, heading) = (fs::read_to_string(path).unwrap(), format!("# {name}"));
    let fenced = text.split("\n```").skip(1).step_by(2);
    // What follows the opening fence on its line names the language.
    let blocks = fenced.filter_map(|fenced| Some(fenced.split_once('\n')?.1));
    let found: Vec<_> = blocks.filter(|block| block.lines().next() == Some(&heading)).collect();
    assert_eq!(found.len(), 1, "docs/{page}.md must have one example that begins `{heading}`");
    format!("{}\n", found[0])
}
