//! What happens to a key that no table declares: a refusal, a warning, a note, or nothing.

use saltire_value::Value;

use crate::settings::Settings;
use crate::{Error, Place, Role, Warning};

/// The name of every option that Salt reads, one a line.
const SALT_OPTIONS: &str = include_str!("salt_options.txt");

/// Keys that it would be unsafe to ignore, unless they are empty, false or at their default.
pub(crate) struct Refusal {
    pub only_for: Option<Role>,
    /// What the keys do, as a phrase that can follow "it".
    pub purpose: &'static str,
    pub keys: &'static str,
}

pub(crate) const REFUSALS: &[Refusal] = &[
    Refusal {
        only_for: None,
        purpose: "guards access",
        keys: "ssl disable_aes_with_tls fips_mode renderer_whitelist renderer_blacklist",
    },
    Refusal {
        only_for: Some(Role::Master),
        purpose: "guards access",
        keys: "eauth_acl_module key_pass signing_key_pass cluster_key_pass",
    },
    Refusal {
        only_for: Some(Role::Minion),
        purpose: "guards access",
        keys: "whitelist_modules whitelist_state_modules lock_saltenv sudo_user",
    },
    Refusal {
        only_for: None,
        purpose: "picks a transport",
        keys: "transport transport_opts ipc_mode",
    },
    Refusal {
        only_for: Some(Role::Minion),
        purpose: "decides how the master is reached",
        keys: "discovery source_interface_name source_address source_ret_port source_publish_port",
    },
    Refusal {
        only_for: Some(Role::Master),
        purpose: "picks where jobs, events or keys are stored",
        keys: "master_job_cache ext_job_cache cache keys.cache_driver cluster_id",
    },
    Refusal {
        only_for: Some(Role::Minion),
        purpose: "picks where results are stored",
        keys: "ext_job_cache",
    },
    Refusal {
        only_for: Some(Role::Minion),
        purpose: "decides the minion's id or keys",
        keys: "id_function append_minionid_config_dirs",
    },
    Refusal {
        only_for: None,
        purpose: "decides what is in the pillar, or which states apply",
        keys: "decrypt_pillar_default master_tops",
    },
];

/// Values that ask for what happens anyway.
pub(crate) const ALREADY_SO: &[(&str, &str)] = &[
    ("transport", "zeromq"),
    ("ipc_mode", "ipc"),
    ("master_job_cache", "local_cache"),
    ("cache", "localfs"),
    ("keys.cache_driver", "localfs_key"),
    ("decrypt_pillar_default", "gpg"),
    ("decrypt_pillar_renderers", "gpg"),
];

/// Keys that can be ignored without loss, and why.
pub(crate) const NEEDLESS: &[(&str, &str)] = &[
    (
        "it tunes the internals of Salt's Python processes",
        "worker_threads worker_pools worker_pools_enabled sock_pool_size zmq_backlog zmq_monitor \
         pub_hwm pub_server_write_queue_size publish_drain_timeout ipc_write_buffer con_cache \
         cache_sreqs key_cache master_async_mworker master_mworker_max_inflight multiprocessing \
         optimization_order cython_enable enable_zip_modules modules_max_memory \
         memcache_expire_seconds memcache_max_items memcache_full_cleanup memcache_debug \
         maintenance_interval fileserver_interval fileserver_list_cache_time \
         roots_update_interval grains_cache grains_cache_expiration minion_jid_queue_hwm \
         reactor_refresh_interval",
    ),
    (
        "a syndic sends each result at once, and again until it is taken",
        "syndic_retries syndic_event_forward_timeout syndic_jid_forward_cache_hwm",
    ),
    ("`module.run` always takes both of its styles", "use_superseded"),
    (
        "the `git` program fetches, under locks that end with their holders",
        "gitfs_provider git_pillar_provider gitfs_global_lock git_pillar_global_lock \
         git_pillar_verify_config",
    ),
    ("missing folders are always made, and existing ones are never changed", "verify_env"),
    (
        "the minion always reconnects by itself, with a random delay",
        "ping_interval auth_safemode master_tries restart_on_error \
         random_reauth_delay recon_randomize retry_dns retry_dns_count \
         tcp_authentication_retries tcp_reconnect_backoff",
    ),
];

/// Checks what the operator wrote, and adds to its warnings.
pub(crate) fn review(role: Role, written: &mut Settings) -> Result<(), Error> {
    for (key, value) in &written.values {
        let Some(key) = key.as_str() else { continue };
        let place = written.place(key);
        if role.honours(key) {
            continue;
        }
        if let Some(refusal) = refusal_for(role, key) {
            if value.is_truthy() && !is_already_so(key, value) {
                let cause = format!("not supported, and unsafe to ignore: it {}", refusal.purpose);
                return Err(written.error(key, cause));
            }
        } else if matches!(place, Place::File(_) | Place::Line(..))
            && let Some((message, harmless)) = remark(role, key, value)
        {
            let message = format!("{key}: {message}");
            written.warnings.push(Warning { place, message, harmless });
        }
    }
    Ok(())
}

/// Whether `key` is an option to Salt or to either daemon, and not just data for `config.get`.
pub(crate) fn is_option(role: Role, key: &str) -> bool {
    lists(SALT_OPTIONS, key) || role.honours(key) || role.other().honours(key)
}

fn lists(keys: &str, key: &str) -> bool {
    keys.split_ascii_whitespace().any(|listed| listed == key)
}

fn refusal_for(role: Role, key: &str) -> Option<&'static Refusal> {
    let applies = |refusal: &&Refusal| refusal.only_for.is_none_or(|only| only == role);
    REFUSALS.iter().filter(applies).find(|refusal| lists(refusal.keys, key))
}

fn is_already_so(key: &str, value: &Value) -> bool {
    let value = match value.as_list() {
        Some([only]) => only,
        _ => value,
    };
    value.as_str().is_some_and(|value| ALREADY_SO.contains(&(key, value)))
}

fn is_empty(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Str(_) | Value::List(_)) && !value.is_truthy()
}

/// What to say about an ignored key, and whether ignoring it is harmless.
fn remark(role: Role, key: &str, value: &Value) -> Option<(String, bool)> {
    if is_already_so(key, value) || value.as_map().is_some_and(|map| map.is_empty()) {
        None
    } else if let Some((reason, _)) = NEEDLESS.iter().find(|(_, keys)| lists(keys, key)) {
        Some((format!("not needed, and ignored: {reason}"), true))
    } else if role.other().honours(key) {
        Some((format!("ignored: only the {} honours it", role.other().name()), is_empty(value)))
    } else if lists(SALT_OPTIONS, key) {
        Some(("not supported, and ignored".into(), is_empty(value)))
    } else {
        Some((format!("not an option; did you mean '{}'?", intended(role, key)?), false))
    }
}

/// The option of which `key` looks like a misspelling. Other keys are data for `config.get`.
fn intended(role: Role, key: &str) -> Option<&'static str> {
    let key = key.to_lowercase().replace(['-', ' '], "_");
    let near = |option: &'static str| {
        let tolerance = match option.len() {
            ..=5 => 0,
            6..=13 => 1,
            _ => 2,
        };
        (option.len().abs_diff(key.len()) <= tolerance)
            .then(|| (strsim::osa_distance(option, &key), option))
            .filter(|(distance, _)| *distance <= tolerance)
    };
    let options = role.options().map(|option| option.key).chain(SALT_OPTIONS.lines());
    options.filter_map(near).min_by_key(|(distance, _)| *distance).map(|(_, option)| option)
}
