//! What a minion keeps in its `pki_dir`: its own key, its masters', and a secret for each of them.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use saltire_config::{MinionConfig, disk};
use saltire_protocol::classic::{Credentials, Trust};
use saltire_protocol::crypto::{Algorithms, PublicKey, sha256_hex};
use saltire_protocol::native::LinkSecret;
use saltire_value::msgpack;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::key_pair;

const SECRET_FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct StoredSecret {
    format: u32,
    /// A hash of the id and the two keys. If any of them changes, the secret is not used.
    binding: String,
    secret: ByteBuf,
}

/// A host's minion and its syndic have one id and one key, but different masters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Minion,
    Syndic,
}

pub struct Identity {
    pub credentials: Credentials,
    config: Arc<MinionConfig>,
    /// The file that holds the key which all its masters share.
    pinned_path: PathBuf,
}

impl Identity {
    /// Makes the minion's key if it has none.
    pub fn load(config: Arc<MinionConfig>, role: Role) -> io::Result<Self> {
        let credentials = Credentials {
            id: config.id.parse().map_err(io::Error::other)?,
            key: key_pair::load_or_generate(&config.pki_dir, "minion", config.keysize)?,
            algorithms: Algorithms {
                encryption: config
                    .encryption_algorithm
                    .as_str()
                    .parse()
                    .map_err(io::Error::other)?,
                signing: config.signing_algorithm.as_str().parse().map_err(io::Error::other)?,
            },
            sign_returns: config.minion_sign_messages,
        };
        let pinned_path = config.pki_dir.join(match role {
            Role::Minion => "minion_master.pub",
            Role::Syndic => "syndic_master.pub",
        });
        Ok(Self { credentials, config, pinned_path })
    }

    /// Read afresh for each sign-in, so that deleting the pinned key needs no restart.
    pub fn trust(&self) -> io::Result<Trust> {
        let config = &self.config;
        let endorser = config.verify_master_pubkey_sign.then(|| {
            let path = config.pki_dir.join(format!("{}.pub", config.master_sign_key_name));
            let missing =
                || io::Error::other("`verify_master_pubkey_sign` needs this file, from the master");
            key_pair::load_public(&path)?.ok_or_else(|| disk::at(&path)(missing()))
        });
        let finger = config.master_finger.clone().filter(|finger| !finger.is_empty());
        Ok(Trust {
            pinned: key_pair::load_public(&self.pinned_path)?,
            finger: finger.map(|finger| (finger, config.hash_type.to_string())),
            endorser: endorser.transpose()?,
            always_verify_endorsement: config.always_verify_signature,
        })
    }

    /// Without an endorsement, a key that another master has had pinned meanwhile is not replaced.
    pub fn pin(&self, master: &PublicKey) -> io::Result<()> {
        match key_pair::load_public(&self.pinned_path)? {
            Some(pinned) if pinned == *master => Ok(()),
            Some(_) if !self.config.verify_master_pubkey_sign => {
                let cause = "another master's key is pinned here; all masters must have one key";
                Err(disk::at(&self.pinned_path)(io::Error::other(cause)))
            }
            _ => key_pair::save_public(&self.pinned_path, master),
        }
    }

    /// `None` if there is no usable secret, for whatever reason: signing in brings a new one.
    pub fn link_secret(&self, name: &str, master: &PublicKey) -> Option<LinkSecret> {
        let packed = disk::read(&self.secret_path(name)).ok()??;
        let stored: StoredSecret = msgpack::deserialize(&packed).ok()?;
        let is_current = stored.format == SECRET_FORMAT && stored.binding == self.binding(master);
        LinkSecret::from_bytes(&stored.secret).ok().filter(|_| is_current)
    }

    pub fn store_link_secret(
        &self,
        name: &str,
        master: &PublicKey,
        secret: &LinkSecret,
    ) -> io::Result<()> {
        let secret = ByteBuf::from(secret.expose());
        let stored = StoredSecret { format: SECRET_FORMAT, binding: self.binding(master), secret };
        let packed = msgpack::serialize(&stored).map_err(io::Error::other)?;
        disk::write(&self.secret_path(name), &packed, 0o400)
    }

    pub fn forget_link_secret(&self, name: &str) -> io::Result<()> {
        disk::remove(&self.secret_path(name)).map(drop)
    }

    fn binding(&self, master: &PublicKey) -> String {
        let Credentials { id, key, .. } = &self.credentials;
        sha256_hex([id.as_str(), key.public().pem(), master.pem()].join("\n"))
    }

    fn secret_path(&self, name: &str) -> PathBuf {
        self.config.pki_dir.join(format!("saltire_link.{}", &sha256_hex(name)[..10]))
    }
}
