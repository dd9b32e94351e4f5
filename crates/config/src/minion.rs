use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexSet;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, list};

use crate::identity::{self, RemoveDomain};
use crate::reader::{IfPositive, Milliseconds, Minutes, Period, Port, Size};
use crate::settings::Settings;
use crate::table::options;
use crate::{
    CommonConfig, EncryptionAlgorithm, Error, FileClient, MasterAddress, MasterType, Role,
    SigningAlgorithm, StartupStates,
};

options! {
    /// What `salt-minion` and `salt-call` read.
    pub struct MinionConfig {
        pub common: CommonConfig,
    }

    /// The minion's name. By default, the content of the `minion_id` file, or else the host's name.
    id: String;
    /// Read the `minion_id` file, and write it when the id is first derived.
    minion_id_caching: bool = true;
    /// Put an id derived from the host's name in lower case.
    minion_id_lowercase: bool = false;
    /// Take this domain, or if true any domain, off an id derived from the host's name.
    minion_id_remove_domain: RemoveDomain = false;
    /// A domain to add to the id, unless it already ends so.
    append_domain: Option<String>;

    /// The master to connect to, or a list of them.
    master: Vec<MasterAddress> = "salt";
    /// Link to every master at once (`str`), to one at a time (`failover`), or to none (`disable`).
    master_type: MasterType = "str";
    /// Take the masters in a random order. With `master_failback`, the first stays first.
    random_master: bool = false;
    /// The older name of `random_master`.
    master_shuffle: bool = false;
    /// After a failover, go back to the first master once it is up.
    master_failback: bool = false;
    /// How often to look whether it is; 0 means `master_alive_interval`, or else every 10 s.
    master_failback_interval: Option<Duration> as IfPositive<Duration> = 0;
    /// Stands in for `master_failback_interval`. A lost master is noticed without it.
    master_alive_interval: Option<Duration> as IfPositive<Duration> = 0;
    /// The master's `ret_port`, unless `master` names a port.
    master_port: u16 as Port = 4506;
    /// The port on which to receive jobs. By default, the one that the master names.
    publish_port: Option<u16> as Option<Port>;
    /// The fingerprint that the master's key must have.
    master_finger: Option<String> = "";
    /// The same for the masters above `salt-syndic`. By default, that of the master's file.
    syndic_finger: Option<String> = "";
    /// Accept a new master key only with a signature from the master's signing key.
    verify_master_pubkey_sign: bool = false;
    /// The name of that signing key's public half in `pki_dir`, without `.pub`.
    master_sign_key_name: String = "master_sign";
    /// Check that signature at every sign-in, even if the key has not changed.
    always_verify_signature: bool = false;
    /// Drop publishes that the master has not signed.
    sign_pub_messages: bool = false;
    /// Sign results.
    minion_sign_messages: bool = false;
    /// How keys are encrypted at sign-in.
    encryption_algorithm: EncryptionAlgorithm = "OAEP-SHA1";
    /// How sign-in replies and results are signed.
    signing_algorithm: SigningAlgorithm = "PKCS1v15-SHA1";
    /// Grains to send at sign-in, for the master's `autosign_grains_dir`.
    autosign_grains: Vec<String>;

    /// The wait between attempts to sign in while the key is pending.
    acceptance_wait_time: Duration = 10;
    /// Let that wait grow up to this; 0 keeps it constant.
    acceptance_wait_time_max: Option<Duration> as IfPositive<Duration> = 0;
    /// Keep trying when the key has been rejected, instead of exiting.
    rejected_retry: bool = false;
    /// How long to wait for the answer to a sign-in.
    auth_timeout: Duration as Period = 5;
    /// How many times a job or `salt-call` tries to reach the master. The daemon tries for ever.
    auth_tries: u32 = 7;
    /// How long a Salt master may send nothing in answer to a request. A link has heartbeats instead.
    request_channel_timeout: Duration as Period = 60;
    /// How many times a request is sent, if repeating it does no harm.
    request_channel_tries: u32 = 3;
    /// The first wait before connecting again.
    recon_default: Duration as Milliseconds = 100;
    /// The longest wait before connecting again.
    recon_max: Duration as Milliseconds = 2000;

    /// Execution modules that nothing may call. The states of the same names go with them.
    disable_modules: Vec<String> = list![];

    /// Grains to set, which win over those that are collected.
    grains: Map = Map::new();
    /// Collect the `fqdns` grain, which takes a DNS query for each address.
    enable_fqdns_grains: bool = false;
    /// Collect the `gpus` and `num_gpus` grains.
    enable_gpu_grains: bool = true;
    /// Let `lspci` be run to collect grains.
    enable_lspci: bool = true;
    /// Leave out the grains whose names match these globs or regular expressions.
    grains_blacklist: Vec<String> = list![];
    /// Merge the `grains` file into collected grains that are maps, instead of replacing them.
    grains_deep_merge: bool = false;
    /// Show the whole configuration as the `opts` grain.
    grain_opts: bool = false;
    /// Pillar data for a minion that runs without a master.
    pillar: Map;
    /// Whether `salt://` files come from the master or from this host's `file_roots`.
    file_client: FileClient = "remote";
    /// The most bytes of a file to handle at once.
    file_buffer_size: usize as Size = 262_144;
    /// The environment for calls that name none.
    saltenv: Option<String> = ();
    /// The older name of `saltenv`, used if that is unset.
    environment: Option<String>;
    /// The most jobs to run at once; -1 sets no limit.
    process_count_max: Option<usize> as IfPositive<usize> = -1;
    /// Make every state run a dry one, unless it is given `test=False`.
    test: bool = false;
    /// Have a state run wait for the one before it. A number is the most runs that may wait.
    state_queue: Value = false;
    /// The most `parallel` states to run at once; 0 sets no limit.
    state_max_parallel: Option<usize> as IfPositive<usize> = 0;
    /// Where `file` states keep a copy of what they replace: `minion`, or nowhere.
    backup_mode: Option<String> = "";
    /// How long to wait for a connection to a web server; 0 sets no limit.
    http_connect_timeout: Option<Duration> as IfPositive<Duration> = 20.0;
    /// How long a download from a web server may take; 0 sets no limit.
    http_request_timeout: Option<Duration> as IfPositive<Duration> = 3600.0;
    /// The most bytes to download as one file.
    http_max_body: usize as Size = 107_374_182_400_i64;
    /// A file of certificates that `https://` sources are checked against, instead of the system's.
    ca_bundle: Option<String>;
    /// The HTTP proxy through which sources on the web are fetched.
    proxy_host: Option<String> = "";
    /// Its port. Without one, it is not used.
    proxy_port: Option<u16> as IfPositive<Port> = 0;
    /// The name to give the proxy.
    proxy_username: Option<String> = "";
    /// The password to give the proxy.
    proxy_password: Option<String> = "";
    /// Hosts to reach without the proxy.
    no_proxy: Vec<String>;
    /// Fail `pillar.get` for a missing key that is given no default.
    pillar_raise_on_missing: bool = false;
    /// Mask the values that `pillar.items` shows, unless it is given `unmask=True`.
    pillar_mask_output: bool = true;
    /// Run a command without a shell, unless a job names it directly or asks for one.
    cmd_safe: bool = true;
    /// Commands that `cmd` functions refuse to run.
    cmd_blacklist_glob: Vec<Glob>;
    /// If set, the only commands that `cmd` functions run.
    cmd_whitelist_glob: Vec<Glob>;
    /// Raise `minion_start` as well as `salt/minion/<id>/start`.
    enable_legacy_startup_events: bool = true;
    /// Grains to put in the start event.
    start_event_grains: Vec<String> = list![];

    /// What to apply each time that the daemon starts: `highstate`, `sls` or `top`.
    startup_states: Option<StartupStates> = "";
    /// The state files for `startup_states: sls`.
    sls_list: Vec<String> = list![];
    /// The top file for `startup_states: top`.
    top_file: Option<String> = "";
    /// Run the schedule even before the first link to a master is up.
    scheduler_before_connect: bool = false;
    /// The returners that get the result of every published job, and of `salt-call`.
    r#return: Vec<String>;
    /// What to watch on this host, and fire events about.
    beacons: Map;
    /// More folders with a site's own beacons.
    beacons_dirs: Vec<PathBuf> = list![];
    /// Run the beacons even before the first link to a master is up.
    beacons_before_connect: bool = false;
    /// How often a beacon that has no `interval` looks.
    loop_interval: Duration as Period = 1;
    /// Send the mine's data at start, and then every `mine_interval`.
    mine_enabled: bool = true;
    /// The functions whose results go in the mine, with their arguments.
    mine_functions: Map;
    /// The time between updates of the mine; 0 is never.
    mine_interval: Option<Duration> as IfPositive<Minutes> = 60;
    /// Store the result of each such update as a job.
    mine_return_job: bool = false;
}

impl MinionConfig {
    /// The `proxy_*` options, as other programs take them.
    pub fn proxy_url(&self) -> Option<String> {
        let login = self.proxy_username.as_ref().zip(self.proxy_password.as_ref());
        let login = login.map(|(user, password)| format!("{user}:{password}@")).unwrap_or_default();
        Some(format!("http://{login}{}:{}", self.proxy_host.as_ref()?, self.proxy_port?))
    }

    /// Reads `minion` and what it includes. `overrides`, from flags, win over the files.
    ///
    /// An id derived from the host's name is written to the `minion_id` file.
    pub fn load(config_dir: impl AsRef<Path>, overrides: Map) -> Result<Self, Error> {
        let mut settings = Settings::load(Role::Minion, config_dir.as_ref(), overrides)?;
        if settings.read::<Option<String>>("saltenv")?.is_none() {
            let older = settings.read::<Option<String>>("environment")?;
            settings.values.insert("saltenv", older);
        }
        let id = identity::of_minion(&mut settings)?;
        settings.values.insert("id", id);
        Self::from_settings(&settings)
    }

    /// Rebuilds a loaded configuration from its `raw`, without touching the disk.
    pub fn from_raw(raw: Map) -> Result<Self, Error> {
        Self::from_settings(&Settings::from(raw))
    }

    /// The master's host as a minion called `id`: the master's options over a minion's defaults.
    pub fn of_master(raw: Map, id: &str) -> Result<Self, Error> {
        let defaults = Self::OPTIONS.iter().filter_map(|one| Some((one.key, (one.default)()?)));
        let mut all: Map = defaults.collect();
        all.extend(raw);
        all.insert("id", id);
        all.insert("file_client", "local");
        all.insert("__role", "master");
        Self::from_raw(all)
    }

    /// What functions and templates see when a master, with these options, compiles `id`'s pillar.
    pub fn on_master(mut raw: Map, id: &str) -> Result<Self, Error> {
        let mut config = Self::of_master(raw.clone(), id)?;
        raw.insert("id", id);
        raw.insert("file_client", "local");
        raw.insert("__role", "master");
        config.raw = raw;
        Ok(config)
    }

    /// Whether these are a master's options, and not those of a real minion.
    pub fn is_on_master(&self) -> bool {
        self.raw.get_str("__role") == Some("master")
    }

    /// The host and request port of each master, once. With `master_type: disable` there is none.
    pub fn masters(&self) -> impl Iterator<Item = (&str, u16)> {
        let listed = self.master.iter().filter(|_| self.master_type != MasterType::Disable);
        let addresses = listed.map(|it| (&*it.host, it.port.unwrap_or(self.master_port)));
        addresses.collect::<IndexSet<_>>().into_iter()
    }

    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, Error> {
        let config = Self::read(settings, CommonConfig::from_settings(settings)?)?;
        match (config.file_client, config.master_type) {
            (FileClient::Remote, MasterType::Disable) => {
                Err(settings
                    .error("master_type", "without a master, `file_client` must be `local`"))
            }
            (FileClient::Remote, _) if config.master.is_empty() => {
                Err(settings.error("master", "no master is named"))
            }
            _ => Ok(config),
        }
    }
}

impl Deref for MinionConfig {
    type Target = CommonConfig;

    fn deref(&self) -> &CommonConfig {
        &self.common
    }
}

impl DerefMut for MinionConfig {
    fn deref_mut(&mut self) -> &mut CommonConfig {
        &mut self.common
    }
}
