use std::net::IpAddr;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, list};

use crate::reader::{Hours, IfPositive, Minutes, Period, Port, Size, StrictBool};
use crate::settings::Settings;
use crate::table::options;
use crate::{
    CommonConfig, Error, MasterAddress, PillarCacheBackend, Role, SigningAlgorithm, SyndicFailover,
    identity,
};

const DAY: Duration = Duration::from_secs(86_400);

options! {
    /// What `salt-master`, `salt`, `salt-key`, `salt-run` and `salt-cp` read.
    pub struct MasterConfig {
        pub common: CommonConfig,
    }

    /// The master's own name. By default, the host's name followed by `_master`.
    id: Option<String>;
    /// The address to listen on.
    interface: IpAddr = "0.0.0.0";
    /// The port on which minions receive jobs.
    publish_port: u16 as Port = 4505;
    /// The port on which minions sign in, fetch files and return results.
    ret_port: u16 as Port = 4506;
    /// The most bytes of a file to send in one reply.
    file_buffer_size: usize as Size = 1_048_576;

    /// How long a command waits before it asks silent minions whether they are still working.
    timeout: Duration = 5;
    /// How long a command waits for the answer to that question.
    gather_job_timeout: Duration = 10;
    /// End the output of `salt` with counts of the minions that answered and that did not.
    cli_summary: bool = false;
    /// Show each job's id.
    show_jid: bool = false;
    /// List the minions that did not answer.
    show_timeout: bool = true;
    /// Run every `salt` command as a batch of this size, as `--batch` does.
    batch: Option<String>;
    /// How long a batch waits after each answer before another minion starts.
    batch_wait: Duration = 0;
    /// Run as a batch whenever a target stands for at least this many minions; 0 is never.
    batch_safe_limit: usize = 0;
    /// The size of such a batch.
    batch_safe_size: String = "8";
    /// The most bytes of a file that `salt-cp --chunked` sends in one job.
    salt_cp_chunk_size: usize as Size = 98_304;

    /// Store jobs' results.
    job_cache: bool = true;
    /// How long jobs are kept; 0 keeps them for ever.
    keep_jobs_seconds: Option<Duration> as IfPositive<Duration> = 86_400;
    /// The older form of `keep_jobs_seconds`, used if that is left at its default.
    keep_jobs: Option<Duration> as IfPositive<Hours> = 24;
    /// Keep each minion's grains and pillar, to tell whom a target will reach.
    minion_data_cache: bool = true;
    /// Keep that data when a minion's key is deleted.
    preserve_minion_cache: bool = false;
    /// The time between rounds of housekeeping.
    loop_interval: Duration as Period = 60;

    /// Keep each compiled pillar, and serve it again until it expires or is refreshed.
    pillar_cache: bool = false;
    /// How long such a pillar is served.
    pillar_cache_ttl: Duration = 3600;
    /// Where it is kept: on `disk`, unencrypted, or in `memory`.
    pillar_cache_backend: PillarCacheBackend = "disk";
    /// How long one minion's pillar may take to compile. Salt has no such option, and no limit.
    pillar_timeout: Duration as Period = 120;

    /// Accept the key of every new minion.
    auto_accept: bool as StrictBool = false;
    /// Let any key sign in under any id, even one that is taken. This turns authentication off.
    open_mode: bool as StrictBool = false;
    /// A file of ids, globs or regular expressions whose keys are accepted on sight.
    autosign_file: Option<PathBuf>;
    /// A file of ids, globs or regular expressions whose keys are rejected on sight.
    autoreject_file: Option<PathBuf>;
    /// How long a marker in `minions_autosign` stays valid; 0 is for ever.
    autosign_timeout: Duration as Minutes = 120;
    /// A folder with a file for each grain, listing the values that get a key accepted.
    autosign_grains_dir: Option<PathBuf>;
    /// Trust key folders and autosign files that the master's group can write to.
    permissive_pki_access: bool = false;
    /// The most minions that may be connected; 0 sets no limit.
    max_minions: Option<usize> as IfPositive<usize> = 0;
    /// Let a minion have its own key deleted.
    allow_minion_key_revoke: bool = true;
    /// The log of `salt-key`.
    key_logfile: PathBuf = "/var/log/salt/key";

    /// Send minions a signature of the master's public key, made with a separate key.
    master_sign_pubkey: bool = false;
    /// The name of that separate key pair in `pki_dir`.
    master_sign_key_name: String = "master_sign";
    /// Send a stored signature, so that the signing key can be kept elsewhere.
    master_use_pubkey_signature: bool = false;
    /// The file in `pki_dir` that holds the stored signature.
    master_pubkey_signature: Option<String> = ();
    /// Sign every publish.
    sign_pub_messages: bool = true;
    /// How publishes are signed.
    publish_signing_algorithm: SigningAlgorithm = "PKCS1v15-SHA1";
    /// Drop results that a minion has not signed.
    require_minion_sign_messages: bool = false;
    /// Drop results whose signature is wrong.
    drop_messages_signature_fail: bool = false;
    /// The oldest protocol version that may sign in. 2 admits early 3006 minions, and is weaker.
    minimum_auth_version: u32 = 3;
    /// Refuse requests older than this; 0 sets no limit.
    request_server_ttl: Option<Duration> as IfPositive<Duration> = 0;
    /// How often the broadcast key and the keys of links are replaced; 0 is never.
    publish_session: Option<Duration> as IfPositive<Duration> = 86_400;
    /// Replace that key whenever a minion's key is deleted or rejected.
    rotate_aes_key: bool = true;
    /// Ping every minion after a rotation. They take up the new key at once even without this.
    ping_on_rotate: bool = false;

    /// For the local accounts that match each glob or regular expression, what they may publish.
    publisher_acl: Map = Map::new();
    /// The `users` who may publish nothing, and the `modules` that nobody may. It holds for root too.
    publisher_acl_blacklist: Map = Map::new();
    /// Hold those who use `sudo` to their `publisher_acl`.
    sudo_acl: bool = false;
    /// Under `pam` or `file`: what each user, or each group with `%` after its name, may do.
    external_auth: Map = Map::new();
    /// Give what `external_auth` lists under `*` even to the users that it names.
    permissive_acl: bool = false;
    /// How long a token is good for.
    token_expire: Duration = 43_200;
    /// Who may choose their own token's life: everyone, or the users listed under each backend.
    token_expire_user_override: Value = false;
    /// Where a command keeps its user's token. By default, `salt_token` in `~/.config` or else in `~`.
    token_file: Option<PathBuf>;
    /// The most keys that may wait to be accepted, or be rejected on sight. Salt has no such option.
    max_pending_keys: usize = 10_000;

    /// Raise an event for each attempt to sign in.
    auth_events: bool = true;
    /// Raise an event when a minion's cached data is renewed.
    minion_data_cache_events: bool = true;
    /// Raise events that list the connected minions, and changes among them.
    presence_events: bool = false;

    /// Event tags, as globs, and the reactor files that each sets off; or a file that holds that list.
    reactor: Value = list![];
    /// How many runners and other functions each reactor file may have running on the master at once.
    reactor_worker_threads: usize as Size = 10;
    /// How many events each reactor file may have under way or waiting. More are dropped, and logged.
    reactor_worker_hwm: usize as Size = 10_000;
    /// How long a reactor file may take to render. Salt has no such option, and no limit.
    reactor_render_timeout: Duration as Period = 60;
    /// The returners that are given the events on the bus.
    event_return: Vec<String> = "";
    /// How many events are collected for one call of such a returner.
    event_return_queue: usize = 0;
    /// How long an event may wait for that many; 0 is for ever.
    event_return_queue_max_seconds: Option<Duration> as IfPositive<Duration> = 0;
    /// If set, the only tags whose events they are given.
    event_return_whitelist: Vec<Glob> = list![];
    /// The tags whose events they are not given.
    event_return_blacklist: Vec<Glob> = list![];
    /// More folders with a site's own runners.
    runner_dirs: Vec<PathBuf> = list![];
    /// Store runners' results as jobs.
    runner_returns: bool = true;
    /// For minions whose ids match each regular expression, the functions that they may publish.
    peer: Map = Map::new();
    /// For minions whose ids match each regular expression, the runners that they may call.
    peer_run: Map;
    /// If set: for minions whose ids match each regular expression, what they may read in the mine.
    mine_get: Option<Map>;
    /// Keep the mine even if `minion_data_cache` is off.
    enforce_mine_cache: bool = false;
    /// Take the files that minions send with `cp.push`.
    file_recv: bool as StrictBool = false;

    /// Send every job to the syndics as well, and take their minions' results.
    order_masters: bool as StrictBool = false;
    /// The ids that may be syndics, each with globs for the minions that it may answer for. If this
    /// is unset, any accepted id may be one. Salt has no such option.
    syndics: Option<IndexMap<String, Vec<Glob>>>;
    /// How long a command waits for a Salt syndic to name its minions. Ours always says at once.
    syndic_wait: Duration = 5;
    /// The master above this one, or a list of them, to which `salt-syndic` connects.
    syndic_master: Vec<MasterAddress>;
    /// Their `ret_port`, unless `syndic_master` names a port. By default, the minion's `master_port`.
    syndic_master_port: Option<u16> as Option<Port>;
    /// The fingerprint that their key must have. The minion's file may set it instead.
    syndic_finger: Option<String>;
    /// Which of them gets what is for no one in particular: the first that is up, or one at random.
    syndic_failover: SyndicFailover = "random";
    /// Send events to all of them, and not to one.
    syndic_forward_all_events: bool = false;
    /// The account that `salt-syndic` runs as. By default, the master's.
    syndic_user: Option<String>;
    /// The log of `salt-syndic`.
    syndic_log_file: PathBuf = "/var/log/salt/syndic";
    /// Where `salt-syndic` records its process id.
    syndic_pidfile: PathBuf = "/var/run/salt-syndic.pid";
}

impl MasterConfig {
    /// Reads `master` and what it includes. `overrides`, from flags, win over the files.
    pub fn load(config_dir: impl AsRef<Path>, overrides: Map) -> Result<Self, Error> {
        Self::from_settings(&Settings::load(Role::Master, config_dir.as_ref(), overrides)?)
    }

    /// Rebuilds a loaded configuration from its `raw`, without touching the disk.
    pub fn from_raw(raw: Map) -> Result<Self, Error> {
        Self::from_settings(&Settings::from(raw))
    }

    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, Error> {
        let mut config = Self::read(settings, CommonConfig::from_settings(settings)?)?;
        if config.keep_jobs_seconds == Some(DAY) {
            config.keep_jobs_seconds = config.keep_jobs;
        }
        Ok(config)
    }

    /// `id`, or else a name derived from the host's. That can ask DNS, so `load` does not do it.
    pub fn resolve_id(&self) -> String {
        self.id.clone().unwrap_or_else(|| identity::of_master(&self.root_dir))
    }
}

impl Deref for MasterConfig {
    type Target = CommonConfig;

    fn deref(&self) -> &CommonConfig {
        &self.common
    }
}

impl DerefMut for MasterConfig {
    fn deref_mut(&mut self) -> &mut CommonConfig {
        &mut self.common
    }
}
