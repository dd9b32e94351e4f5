//! Splitting a command line, and decoding a command's output.

use saltire_value::python;

use super::process::Captured;
use crate::files::encoding;
use crate::{Error, Result};

/// Python's `shlex.split`. Unlike a shell, it knows no comments, and within double quotes a
/// backslash escapes only a quote or another backslash.
pub(crate) fn split_words(line: &str) -> Result<Vec<String>> {
    let malformed = |cause| Error::Exception(format!("ValueError: {cause}"));
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        if quote.is_none() && matches!(character, ' ' | '\t' | '\r' | '\n') {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => {
                let escaped = characters.next().ok_or_else(|| malformed("No escaped character"))?;
                if quote.is_some() && !matches!(escaped, '"' | '\\') {
                    word.push('\\');
                }
                word.push(escaped);
            }
            _ => word.push(character),
        }
    }
    words.extend(word);
    if quote.is_some() { Err(malformed("No closing quotation")) } else { Ok(words) }
}

/// The encodings that output may have. Unlike a file, output is decoded even if it is not valid.
#[derive(Clone, Copy, Default)]
pub(super) enum Encoding {
    #[default]
    Utf8,
    Ascii,
    Latin1,
}

impl Encoding {
    pub(super) fn named(name: &str) -> Result<Self> {
        let codec = |name: &str| encoding::Encoding::named(name).ok();
        let known = [("utf-8", Self::Utf8), ("ascii", Self::Ascii), ("latin-1", Self::Latin1)];
        let found = known.into_iter().find(|(usual, _)| codec(usual) == codec(name));
        found.map(|(_, it)| it).ok_or_else(|| {
            let message =
                format!("'output_encoding' must be utf-8, ascii or latin-1, not '{name}'");
            Error::Invocation(message)
        })
    }

    /// What cannot be decoded is replaced, and output that was cut short says so.
    pub(super) fn decode(self, Captured { bytes, dropped }: Captured, rstrip: bool) -> String {
        let ascii = |byte: &u8| {
            if byte.is_ascii() { char::from(*byte) } else { char::REPLACEMENT_CHARACTER }
        };
        let mut text = match self {
            Self::Utf8 => String::from_utf8_lossy(&bytes).into_owned(),
            Self::Ascii => bytes.iter().map(ascii).collect(),
            Self::Latin1 => bytes.into_iter().map(char::from).collect(),
        };
        if dropped > 0 {
            text.push_str(&format!("\n[output cut short: {dropped} more bytes were dropped]"));
        } else if rstrip {
            text.truncate(text.trim_end_matches(python::is_space).len());
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_split_as_in_python() {
        let words = split_words(r#" a\ b #c '' "d\$\"\\"e 'f\' "#).unwrap();
        assert_eq!(words, ["a b", "#c", "", r#"d\$"\e"#, r"f\"]);
        assert_eq!(split_words("'a").unwrap_err().to_string(), "ValueError: No closing quotation");
        assert_eq!(split_words(r"a\").unwrap_err().to_string(), "ValueError: No escaped character");
    }

    #[test]
    fn output_that_was_cut_says_so() {
        let text = Encoding::Utf8.decode(Captured { bytes: b"a\xff".to_vec(), dropped: 5 }, true);
        assert_eq!(text, "a\u{fffd}\n[output cut short: 5 more bytes were dropped]");
    }
}
