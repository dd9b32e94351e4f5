//! The hashes that Apache's `htpasswd` writes.

use base64::alphabet::CRYPT;
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use saltire_modules::password_hash_like;
use saltire_protocol::crypto::same_secret;
use sha1::Sha1;

pub fn check(password: &str, stored: &str) -> Result<bool, String> {
    let made = match stored.split('$').collect::<Vec<_>>()[..] {
        ["", "2a" | "2b" | "2y", ..] => {
            return bcrypt::verify(password, stored).map_err(|_| "a bcrypt hash is spoilt".into());
        }
        ["", "5" | "6", ..] => {
            password_hash_like(password, stored).map_err(|error| error.to_string())?
        }
        ["", "apr1", salt, _] => {
            format!("$apr1${salt}${}", apr1(password.as_bytes(), salt.as_bytes()))
        }
        _ if stored.starts_with("{SHA}") => {
            format!("{{SHA}}{}", BASE64_STANDARD.encode(Sha1::digest(password)))
        }
        _ => {
            return Err("a hash is none of bcrypt, SHA-512, SHA-256, SHA-1 and Apache's MD5".into());
        }
    };
    Ok(same_secret(made.as_bytes(), stored.as_bytes()))
}

/// `htpasswd`'s default. No well-kept crate has it.
fn apr1(password: &[u8], salt: &[u8]) -> String {
    let hash = |parts: &[&[u8]]| Md5::digest(parts.concat());
    let filler: Vec<_> =
        hash(&[password, salt, password]).into_iter().cycle().take(password.len()).collect();
    let bits =
        (0..usize::BITS - password.len().leading_zeros()).map(|bit| password.len() >> bit & 1);
    let marks: Vec<_> = bits.map(|bit| if bit == 1 { 0 } else { password[0] }).collect();
    let digest =
        (0..1000).fold(hash(&[password, b"$apr1$", salt, &filler, &marks]), |digest, round| {
            let (first, last) =
                if round % 2 == 1 { (password, &digest[..]) } else { (&digest[..], password) };
            let salt = if round % 3 == 0 { &[] } else { salt };
            hash(&[first, salt, if round % 7 == 0 { &[] } else { password }, last])
        });
    let groups: [&[usize]; 6] =
        [&[0, 6, 12], &[1, 7, 13], &[2, 8, 14], &[3, 9, 15], &[4, 10, 5], &[11]];
    let letters = groups.into_iter().flat_map(|group| {
        let bits = group.iter().fold(0, |bits, place| bits << 8 | usize::from(digest[*place]));
        (0..=group.len()).map(move |place| CRYPT.as_str().as_bytes()[bits >> (6 * place) & 63])
    });
    letters.map(char::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_from_openssl_and_the_c_library_are_understood() {
        for stored in [
            "$apr1$abcdefgh$h9FWgUz3n9YxylKLlR5SQ/",
            "$5$abcdefgh$gruCpC7VkOTspMQTTSAR8mtlO9Upms.fwqE5y16JVM.",
            "$2y$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW",
        ] {
            assert_eq!(
                ["secret", "Secret", ""].map(|it| check(it, stored).unwrap()),
                [true, false, false]
            );
        }
        assert!(check("secret", "secret").is_err());
    }
}
