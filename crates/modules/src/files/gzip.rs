//! The compression that a file's chunks may travel under.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

/// A `level` above 9, the highest, counts as 9.
pub fn gzip(data: &[u8], level: u32) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(level.min(9)));
    encoder.write_all(data)?;
    encoder.finish()
}

/// Fails as soon as the content proves longer than `limit` bytes.
pub fn gunzip(data: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    MultiGzDecoder::new(data).take((limit as u64).saturating_add(1)).read_to_end(&mut content)?;
    if content.len() > limit {
        let message = format!("the compressed data holds more than {limit} bytes");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_comes_back_only_within_the_limit() {
        let packed = gzip(&[7; 1000], u32::MAX).unwrap();
        assert_eq!(gunzip(&packed, 1000).unwrap(), [7; 1000]);
        assert!(gunzip(&packed, 999).unwrap_err().to_string().contains("more than 999 bytes"));
        assert!(gunzip(&packed[..packed.len() - 1], 1000).is_err());
    }
}
