//! The master's own keys.

use std::io;
use std::path::PathBuf;

use saltire_config::{MasterConfig, disk};
use saltire_minion::key_pair;
use saltire_protocol::classic::Endorsement;
use saltire_protocol::crypto::PrivateKey;

pub struct Identity {
    pub key: PrivateKey,
    pub endorsement: Option<Endorsement>,
}

impl Identity {
    /// Makes whichever keys are missing. Salt 3008 renames its pair, but leaves links under the old name.
    pub fn load(config: &MasterConfig) -> io::Result<Self> {
        let key = key_pair::load_or_generate(&config.pki_dir, "master", config.keysize)?;
        let endorsement = config.master_sign_pubkey.then(|| endorse(config, &key)).transpose()?;
        Ok(Self { key, endorsement })
    }
}

fn endorse(config: &MasterConfig, key: &PrivateKey) -> io::Result<Endorsement> {
    if !config.master_use_pubkey_signature {
        let signer = key_pair::load_or_generate(
            &config.pki_dir,
            &config.master_sign_key_name,
            config.keysize,
        )?;
        return Endorsement::by(&signer, key.public()).map_err(io::Error::other);
    }
    let path = signature_path(config);
    let missing = || {
        io::Error::other("`master_use_pubkey_signature` needs this; run `salt-key --gen-signature`")
    };
    Ok(Endorsement::stored(&disk::read_text(&path)?.ok_or_else(|| disk::at(&path)(missing()))?))
}

fn signature_path(config: &MasterConfig) -> PathBuf {
    let Some(name) = &config.master_pubkey_signature else {
        // Salt 3008 names the file after the master, and earlier releases do not.
        let named = config.pki_dir.join(format!("{}_pubkey_signature", config.resolve_id()));
        return if named.exists() { named } else { config.pki_dir.join("master_pubkey_signature") };
    };
    config.pki_dir.join(name)
}
