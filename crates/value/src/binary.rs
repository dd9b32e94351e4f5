//! Telling text from other content.

/// Salt's guess from the start of a file: there is a NUL, or over 30% of it is unprintable.
pub fn is_binary(sample: &[u8]) -> bool {
    // The sample may end in the middle of a character.
    let is_utf8 = str::from_utf8(sample).err().is_none_or(|error| error.error_len().is_none());
    let printable = |byte: u8| match byte {
        b' '..=b'~' | b'\n' | b'\r' | b'\t' | b'\x0c' | b'\x08' => true,
        0x80.. => is_utf8,
        _ => false,
    };
    let unprintable = sample.iter().filter(|byte| !printable(**byte)).count();
    sample.contains(&0) || unprintable * 10 > sample.len() * 3
}
