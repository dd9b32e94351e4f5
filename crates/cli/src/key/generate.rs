//! Making key pairs, and the signature of the master's public key.

use std::fs;
use std::path::Path;

use saltire_config::disk;
use saltire_minion::key_pair;
use saltire_protocol::classic::Endorsement;
use saltire_protocol::crypto::PrivateKey;
use saltire_value::map;

use super::SaltKey;
use crate::flags::{Failure, warn};

impl SaltKey<'_> {
    pub(super) fn generate_keys(&self, name: &str) -> Result<(), Failure> {
        let folder = &self.flags.generation.gen_keys_dir;
        let private = folder.join(format!("{name}.pem"));
        if private.exists() {
            warn(format_args!("{} exists already, and is kept", private.display()));
        }
        key_pair::load_or_generate(folder, name, self.config.keysize)?;
        Ok(())
    }

    pub(super) fn generate_signature(&self) -> Result<(), Failure> {
        let (flags, config) = (&self.flags.generation, &self.config);
        let folder = flags.signature_path.as_ref().unwrap_or(&config.pki_dir);
        let name = config.master_pubkey_signature.clone();
        let file = folder.join(name.unwrap_or_else(|| config.resolve_id() + "_pubkey_signature"));
        if file.exists() {
            return Err(Failure::new(format!(
                "{} exists already. Remove it first",
                file.display()
            )));
        }

        let path = flags.r#pub.clone().unwrap_or_else(|| config.pki_dir.join("master.pub"));
        let public = key_pair::load_public(&path)?.ok_or_else(|| missing("Public-key", &path))?;
        let algorithm = config.publish_signing_algorithm.as_str().parse()?;
        let signature = Endorsement::signature(&self.signing_key()?, &public, algorithm)?;

        fs::create_dir_all(folder).map_err(disk::at(folder))?;
        disk::write_new(&file, signature.as_bytes(), 0o400)?;
        self.show(map! { "return" => true })
    }

    fn signing_key(&self) -> Result<PrivateKey, Failure> {
        let (flags, config) = (&self.flags.generation, &self.config);
        let (folder, name) = (&config.pki_dir, &config.master_sign_key_name);
        if let Some(path) = &flags.r#priv {
            let pem = disk::read_text(path)?.ok_or_else(|| missing("Private-key", path))?;
            PrivateKey::from_pem(&pem)
                .map_err(|error| Failure::new(format!("{}: {error}", path.display())))
        } else if flags.auto_create {
            Ok(key_pair::load_or_generate(folder, name, config.keysize)?)
        } else {
            key_pair::load(folder, name)?.ok_or_else(|| {
                Failure::new(format!(
                    "No usable private-key found: there is no {name}.pem in {}. \
                     Name a key with --priv, or make one with --auto-create",
                    folder.display()
                ))
            })
        }
    }
}

fn missing(what: &str, path: &Path) -> Failure {
    Failure::new(format!("{what} {} does not exist", path.display()))
}
