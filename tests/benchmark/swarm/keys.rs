//! A key for each of a swarm's minions, made once and kept between runs.
//!
//! Finding 18,000 primes would take most of an hour, so the keys are the pairs from a small pool.
//! Any two that share a prime give each other away: they are fit for nothing but a benchmark.

use std::fs;
use std::path::{Path, PathBuf};

use rsa::PrivateKey;
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::pkcs8::{EncodePublicKey, LineEnding};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};

use super::minion::id;
use crate::support::{keys, target_dir, write};

/// Gives the first `count` minions a `pki_dir` each under `folder`, and accepts their keys.
pub fn install(count: usize, folder: &Path, accepted: &Path) {
    let pairs = (1..).flat_map(|high| (0..high).map(move |low| (low, high)));
    for (number, primes) in pairs.take(count).enumerate() {
        let [private, public] = cached(number, primes).map(|path| fs::read(path).unwrap());
        let pki_dir = folder.join(id(number)).join("etc/salt/pki/minion");
        write(&pki_dir.join("minion.pem"), private);
        write(&pki_dir.join("minion.pub"), &public);
        write(&accepted.join(id(number)), public);
    }
}

fn cached(number: usize, (low, high): (usize, usize)) -> [PathBuf; 2] {
    let paths = ["pem", "pub"].map(|it| target_dir().join(format!("tmp/swarm/{number}.{it}")));
    if !paths[1].exists() {
        let source = |index: usize| {
            PrivateKey::from_pkcs1_pem(&keys::private_pem(&format!("primes-{}", index / 2)))
        };
        let [(p, e), (q, _)] = [low, high].map(|index| {
            let key = source(index).unwrap();
            (key.primes()[index % 2].as_ref().clone(), key.e().clone())
        });
        let key = PrivateKey::from_p_q(p, q, e).unwrap();
        write(&paths[0], key.to_pkcs1_pem(LineEnding::LF).unwrap());
        write(&paths[1], key.to_public_key().to_public_key_pem(LineEnding::LF).unwrap());
    }
    paths
}
