//! RSA keys, made once and kept between runs: making one costs more than most tests.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rsa::PrivateKey;
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::pkcs8::{EncodePublicKey, LineEnding};

use super::{lock, target_dir, write};

/// Puts the pair that belongs to `owner` at `<stem>.pem` and `<stem>.pub`.
pub fn install(owner: &str, stem: &Path) {
    let private = private_pem(owner);
    let public = PrivateKey::from_pkcs1_pem(&private).unwrap().to_public_key();
    write(&stem.with_extension("pub"), public.to_public_key_pem(LineEnding::LF).unwrap());
    write(&stem.with_extension("pem"), private);
    fs::set_permissions(stem.with_extension("pem"), Permissions::from_mode(0o400)).unwrap();
}

pub fn private_pem(owner: &str) -> String {
    let file = |extension| target_dir().join(format!("tmp/keys/{owner}.{extension}"));
    let _lock = lock(&file("lock"));
    if !file("pem").exists() {
        let key = PrivateKey::new(&mut rand::rng(), 2048).unwrap();
        write(&file("new"), key.to_pkcs1_pem(LineEnding::LF).unwrap());
        fs::rename(file("new"), file("pem")).unwrap();
    }
    fs::read_to_string(file("pem")).unwrap()
}
