//! The stored signature of the master's public key, for `master_use_pubkey_signature`.

use std::io;
use std::path::Path;

use saltire_config::disk;
use saltire_minion::key_pair;
use saltire_protocol::classic::Endorsement;
use saltire_protocol::crypto::PrivateKey;

use super::KeyAdmin;

/// What to sign, with what, and where to put it. The defaults are the master's own.
pub struct Signing<'a> {
    pub private: Option<&'a Path>,
    pub public: Option<&'a Path>,
    pub folder: Option<&'a Path>,
    /// Make a signing key of this size if the master has none.
    pub new_key_size: Option<usize>,
}

impl KeyAdmin<'_> {
    pub fn sign(&self, signing: &Signing) -> io::Result<()> {
        let config = self.config;
        let folder = signing.folder.unwrap_or(&config.pki_dir);
        let name = config.master_pubkey_signature.clone();
        let file = folder.join(name.unwrap_or_else(|| config.resolve_id() + "_pubkey_signature"));
        if file.exists() {
            let file = file.display();
            return Err(io::Error::other(format!("{file} exists already. Remove it first")));
        }

        let path = signing.public.map_or_else(|| config.pki_dir.join("master.pub"), Path::to_owned);
        let public = key_pair::load_public(&path)?.ok_or_else(|| missing("Public-key", &path))?;
        let algorithm = config.publish_signing_algorithm.as_str().parse();
        let algorithm = algorithm.map_err(io::Error::other)?;
        let signature = Endorsement::signature(&self.signing_key(signing)?, &public, algorithm);
        let signature = signature.map_err(io::Error::other)?;

        disk::make_folder(folder, 0o755)?;
        disk::write_new(&file, signature.as_bytes(), 0o400)
    }

    fn signing_key(&self, signing: &Signing) -> io::Result<PrivateKey> {
        let (folder, name) = (&self.config.pki_dir, &self.config.master_sign_key_name);
        if let Some(path) = signing.private {
            let pem = disk::read_text(path)?.ok_or_else(|| missing("Private-key", path))?;
            PrivateKey::from_pem(&pem).map_err(|error| disk::at(path)(io::Error::other(error)))
        } else if let Some(bits) = signing.new_key_size {
            key_pair::load_or_generate(folder, name, bits)
        } else {
            key_pair::load(folder, name)?.ok_or_else(|| {
                io::Error::other(format!(
                    "No usable private-key found: there is no {name}.pem in {}. \
                     Name a key with --priv, or make one with --auto-create",
                    folder.display()
                ))
            })
        }
    }
}

fn missing(what: &str, path: &Path) -> io::Error {
    io::Error::other(format!("{what} {} does not exist", path.display()))
}
