//! Showing the place of an error.

const LINES_AROUND: usize = 2;
const MAX_WIDTH: usize = 160;

/// The lines around `line`, numbered, each after a newline.
pub(crate) fn around(text: &str, line: usize) -> String {
    let line = line.min(text.lines().count());
    let width = (line + LINES_AROUND).to_string().len();
    let near = (1usize..).zip(text.lines()).filter(|(at, _)| at.abs_diff(line) <= LINES_AROUND);
    near.fold(String::new(), |out, (number, content)| {
        let marker = if number == line { '>' } else { ' ' };
        let shown = format!("\n  {marker} {number:width$} | {}", shortened(content));
        out + shown.trim_end()
    })
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(MAX_WIDTH) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    }
}
