//! Python's ideas of a space and of a line, which are wider than Rust's.

/// `str.isspace()`, which is also what `str.strip()` removes.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

/// `str.splitlines()`.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    lines_with_ends(text).map(|line| line.trim_end_matches(ends_line))
}

/// `str.splitlines(keepends=True)`.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut end = text.split_inclusive(ends_line).next()?.len();
        if text[..end].ends_with('\r') && text[end..].starts_with('\n') {
            end += 1;
        }
        let (line, rest) = text.split_at(end);
        text = rest;
        Some(line)
    })
}

fn ends_line(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_where_python_ends_them() {
        let lines: Vec<_> = split_lines("a\r\nb\r\rc\x0cd\u{2028}e\n").collect();
        assert_eq!(lines, ["a", "b", "", "c", "d", "e"]);
        assert_eq!(split_lines("").count(), 0);
    }
}
