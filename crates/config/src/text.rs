//! Text files, however an editor saved them.

/// A file's bytes are not text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text is not valid {encoding}")]
pub struct TextError {
    /// Where the first bad byte is, counting from 1.
    pub line: usize,
    encoding: &'static str,
}

/// Decodes UTF-8 or UTF-16, with or without a byte order mark, into lines that each end in `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, TextError> {
    let mut text = match bytes {
        // Without a mark, UTF-16 shows in the zero half of its first character.
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => utf8(bytes)?,
    };
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    Ok(text)
}

fn utf8(bytes: &[u8]) -> Result<String, TextError> {
    match bytes.utf8_chunks().next() {
        Some(chunk) if !chunk.invalid().is_empty() => Err(fault_after(chunk.valid(), "UTF-8")),
        chunk => Ok(chunk.map_or("", |chunk| chunk.valid()).to_owned()),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, TextError> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| fault_after(&text, "UTF-16"))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(fault_after(&text, "UTF-16")) }
}

fn fault_after(valid: &str, encoding: &'static str) -> TextError {
    TextError { line: valid.matches('\n').count() + 1, encoding }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "id: café\nmotd: |\n  🧂\n";

    #[test]
    fn every_way_of_saving_reads_as_the_clean_file() {
        let endings = [CLEAN.replace('\n', "\r\n"), CLEAN.replace('\n', "\r"), CLEAN.trim().into()];
        for text in endings.iter().flat_map(|text| [text.clone(), format!("\u{feff}{text}")]) {
            let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [little, big, text.into_bytes()] {
                assert_eq!(decode_text(&bytes).unwrap(), CLEAN, "{bytes:?}");
            }
        }
    }

    #[test]
    fn a_mark_alone_is_an_empty_file() {
        for bytes in [&b""[..], b"\xef\xbb\xbf", b"\xff\xfe"] {
            assert_eq!(decode_text(bytes).unwrap(), "");
        }
    }

    #[test]
    fn a_bad_byte_is_reported_with_its_line() {
        assert_eq!(decode_text(b"a: 1\nb: caf\xe9\n").unwrap_err().line, 2);
        assert_eq!(decode_text(b"\xff\xfea\0\n\0\0\xd8").unwrap_err().line, 2);
        assert_eq!(decode_text(b"\xff\xfea").unwrap_err().line, 1);
    }
}
