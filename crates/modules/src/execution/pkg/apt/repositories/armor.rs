//! OpenPGP keys as text and as bytes. A minimal host has no gpg to convert them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{Error, Result};

const ARMOR: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

/// The packets of public keys, which may have come as text. It refuses an error page, for one.
pub(super) fn binary(content: &[u8]) -> Result<Vec<u8>> {
    // The ways in which the packet of a public key can start.
    let is_key = |packets: &[u8]| matches!(packets.first(), Some(0x98..=0x9a | 0xc6));
    if is_key(content) {
        return Ok(content.to_vec());
    }
    let decode = |block: &str| {
        let lines = block.lines().map(str::trim).take_while(|line| !line.starts_with(['=', '-']));
        STANDARD.decode(lines.filter(|line| !line.contains(':')).collect::<String>()).ok()
    };
    let text = String::from_utf8_lossy(content);
    let blocks: Option<Vec<_>> = text.split(ARMOR).skip(1).map(decode).collect();
    let packets = blocks.map(|blocks| blocks.concat()).filter(|packets| is_key(packets));
    packets.ok_or_else(|| Error::Execution("The key is not an OpenPGP public key".to_owned()))
}

/// Older versions of apt find the end by the checksum, so it has one.
pub(super) fn armored(packets: &[u8]) -> String {
    let shift = |crc: u32, _| if crc & 0x80_0000 == 0 { crc << 1 } else { crc << 1 ^ 0x186_4cfb };
    let crc = packets
        .iter()
        .fold(0xb7_04ce, |crc, byte| (0..8).fold(crc ^ u32::from(*byte) << 16, shift));
    let lines: String = packets.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
    let (crc, end) = (STANDARD.encode(&crc.to_be_bytes()[1..]), ARMOR.replace("BEGIN", "END"));
    format!("{ARMOR}\n\n{lines}={crc}\n{end}\n")
}
