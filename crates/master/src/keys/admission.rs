//! What becomes of a key that a minion presents.

use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_protocol::crypto::{PublicKey, normalise_pem};
use saltire_transport::lock;
use saltire_value::Map;

use super::KeyState::{self, Accepted, Denied, Pending, Rejected};
use super::{KeyStore, autosign};
use crate::audit;

/// The state that the presented key is in afterwards.
pub type Decision = KeyState;

pub struct Admissions {
    /// Locked for a whole decision, so that two hosts cannot both be first with one id.
    store: Mutex<KeyStore>,
    config: Arc<MasterConfig>,
}

impl Admissions {
    pub fn new(store: KeyStore, config: Arc<MasterConfig>) -> Self {
        Self { store: Mutex::new(store), config }
    }

    /// `None` if there is no room for another key that is not accepted.
    pub fn decide(
        &self,
        id: &MinionId,
        key: &PublicKey,
        grains: Option<&Map>,
        from: IpAddr,
    ) -> io::Result<Option<Decision>> {
        let store = lock(&self.store);
        let mut known = None;
        for state in [Pending, Accepted, Rejected] {
            known = store
                .read(state, id)?
                .map(|pem| (state, normalise_pem(&pem) == key.pem()))
                .or(known);
        }
        let decision = match known {
            _ if self.config.open_mode => Accepted,
            Some((Rejected, _)) => return Ok(Some(Rejected)),
            Some((Accepted, true)) => Accepted,
            Some((Accepted, false)) => Denied,
            _ if autosign::rejects(&self.config, id)? => Rejected,
            Some((_, false)) => Denied,
            _ if autosign::accepts(&self.config, id, grains)? => Accepted,
            _ => Pending,
        };
        if store.read(decision, id)?.is_none_or(|pem| normalise_pem(&pem) != key.pem()) {
            let is_new = known.is_none() && decision != Accepted;
            if is_new && disk::names(&store.folder(decision))?.len() >= self.config.max_pending_keys
            {
                return Ok(None);
            }
            store.write(decision, id, key.pem())?;
            audit::deed(
                id,
                format_args!("presented a key, which is now in {}", decision.folder()),
                from,
            );
        }
        if let Some((former, _)) =
            known.filter(|(former, _)| ![*former, Denied].contains(&decision))
        {
            store.delete(former, id)?;
        }
        Ok(Some(decision))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::sync::LazyLock;

    use saltire_protocol::crypto::PrivateKey;
    use saltire_value::{map, yaml};

    use super::*;

    static KEYS: LazyLock<[PublicKey; 2]> =
        LazyLock::new(|| [(); 2].map(|()| PrivateKey::generate(2048).unwrap().public().clone()));

    struct Site(tempfile::TempDir, Admissions);

    impl Site {
        fn new(mut options: Map) -> Self {
            let root = tempfile::tempdir().unwrap();
            options.insert("root_dir", root.path().to_str());
            fs::write(root.path().join("master"), yaml::dump(&options.into())).unwrap();
            let config = Arc::new(MasterConfig::load(root.path(), Map::new()).unwrap());
            let store = KeyStore::new(&config.pki_dir);
            store.make_folders().unwrap();
            Self(root, Admissions::new(store, config))
        }

        fn write(&self, path: &str, text: &str, mode: u32) {
            let path = self.0.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }

        fn present(&self, id: &str, key: usize) -> Decision {
            let (grains, from) = (map! { "uuid" => id }, [127, 0, 0, 1].into());
            self.1.decide(&id.parse().unwrap(), &KEYS[key], Some(&grains), from).unwrap().unwrap()
        }

        fn states(&self) -> Vec<KeyState> {
            let store = lock(&self.1.store);
            KeyState::ALL
                .into_iter()
                .filter(|state| !store.list(*state).unwrap().is_empty())
                .collect()
        }
    }

    #[test]
    fn a_second_key_for_an_id_is_denied_and_replaces_nothing() {
        let site = Site::new(Map::new());
        assert_eq!([0, 1, 0].map(|key| site.present("m1", key)), [Pending, Denied, Pending]);
        lock(&site.1.store).transfer(&"m1".parse().unwrap(), Pending, Accepted).unwrap();
        assert_eq!([1, 0].map(|key| site.present("m1", key)), [Denied, Accepted]);
        assert_eq!(site.states(), [Accepted, Denied]);
    }

    #[test]
    fn auto_accept_takes_only_the_first_key_and_open_mode_takes_any() {
        for (option, second) in [("auto_accept", Denied), ("open_mode", Accepted)] {
            let site = Site::new(map! { option => true });
            assert_eq!([0, 1].map(|key| site.present("m1", key)), [Accepted, second]);
        }
    }

    #[test]
    fn autoreject_beats_autosign_and_both_take_globs_and_regexes() {
        let site = Site::new(map! { "autosign_file" => "/sign", "autoreject_file" => "/reject" });
        site.write("sign", "\u{feff}# comment\r\nweb*\r\ndb[0-9]+\r\n\r\n", 0o644);
        site.write("reject", "web-bad", 0o644);
        let decisions = ["web1", "db12", "db12x", "web-bad"].map(|id| site.present(id, 0));
        assert_eq!(decisions, [Accepted, Accepted, Pending, Rejected]);
    }

    #[test]
    fn a_pending_key_moves_once_a_safe_autosign_file_lists_it() {
        let site = Site::new(map! { "autosign_file" => "/sign" });
        site.write("sign", "m1", 0o666);
        assert_eq!(site.present("m1", 0), Pending);
        site.write("sign", "m1", 0o644);
        assert_eq!(site.present("m1", 0), Accepted);
        assert_eq!(site.states(), [Accepted]);
    }

    #[test]
    fn a_listed_grain_or_a_stub_file_gets_a_key_accepted() {
        let site = Site::new(map! { "autosign_grains_dir" => "/grains" });
        site.write("grains/uuid", "by-grain\n", 0o644);
        site.write("etc/salt/pki/master/minions_autosign/by-stub", "", 0o644);
        let decisions = ["by-grain", "by-stub", "other"].map(|id| site.present(id, 0));
        assert_eq!(decisions, [Accepted, Accepted, Pending]);
        assert!(!site.0.path().join("etc/salt/pki/master/minions_autosign/by-stub").exists());
    }
}
