//! Which options a running daemon can take up.

use saltire_value::{Map, Value, python};

use crate::CommonConfig;

/// Besides all that start with `log_`.
const RELOADABLE: &str = "nodegroups reactor file_roots pillar_roots file_ignore_glob file_ignore_regex \
    disable_modules publisher_acl publisher_acl_blacklist sudo_acl external_auth permissive_acl \
    auth.pam.service token_expire token_expire_user_override peer peer_run mine_get";

impl CommonConfig {
    /// The settings to go on with, and the names of the changes in `fresh` that take a restart.
    pub fn reloaded(&self, fresh: &Self) -> (Map, Vec<String>) {
        let is_reloadable = |key: &Value| {
            key.as_str().is_some_and(|key| {
                key.starts_with("log_") || RELOADABLE.split_whitespace().any(|it| it == key)
            })
        };
        let kept = self.raw.iter().filter(|(key, _)| !is_reloadable(key));
        let taken = fresh.raw.iter().filter(|(key, _)| is_reloadable(key));
        let settings: Map =
            kept.chain(taken).map(|(key, value)| (key.clone(), value.clone())).collect();
        let added = fresh.raw.keys().filter(|key| !settings.contains_key(*key));
        let changed = settings.keys().filter(|key| settings.get(*key) != fresh.raw.get(*key));
        let waiting = changed.chain(added).map(python::str).collect();
        (settings, waiting)
    }
}
