//! Python's `base64` module.

use base64::engine::general_purpose::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{DecodeError, Engine};

const BYTES_PER_LINE: usize = 57;

/// `b64decode`: it skips whatever is not in the alphabet, and stops at complete padding.
pub fn from_base64(text: impl IntoIterator<Item = u8>) -> Result<Vec<u8>, DecodeError> {
    let (mut symbols, mut padding) = (Vec::new(), 0);
    for byte in text {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/') {
            symbols.push(byte);
            padding = 0;
        } else if byte == b'=' && symbols.len() % 4 >= 2 {
            padding += 1;
            if (symbols.len() + padding).is_multiple_of(4) {
                symbols.extend(std::iter::repeat_n(b'=', padding));
                break;
            }
        }
    }
    let lenient = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(symbols)
}

/// The lines of `encodebytes`, each with its newline.
pub fn base64_lines(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.chunks(BYTES_PER_LINE).map(|line| STANDARD.encode(line) + "\n")
}
