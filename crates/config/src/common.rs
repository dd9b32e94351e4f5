use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use saltire_value::pattern::{Glob, Regex};
use saltire_value::{Map, Value, list, map};

use crate::engines::{Engine, Engines};
use crate::git::{RefTypes, Remotes, Secret};
use crate::reader::{EncryptedPath, IfPositive, MapOrPairs, Period, Port, Size, Words};
use crate::settings::Settings;
use crate::table::options;
use crate::{
    Backend, Error, EventBusFraming, HashType, LogLevel, PillarMerging, RefType, TopMerging,
    Warning,
};

/// Each environment's folders, in the order in which they are searched.
pub type FileRoots = IndexMap<String, Vec<PathBuf>>;

const BRANCHES: &str = "+refs/heads/*:refs/remotes/origin/*";
const TAGS: &str = "+refs/tags/*:refs/tags/*";

options! {
    /// The options that master and minion share. Both dereference to this.
    pub struct CommonConfig {
        /// Every setting, honoured or not, with defaults filled in and paths resolved.
        pub raw: Map,
        pub config_dir: PathBuf,
        /// The main file, which need not exist.
        pub conf_file: PathBuf,
        /// To be logged once logging is up.
        pub warnings: Vec<Warning>,
        /// The remotes that are in use, with the options for all of them applied.
        pub git: Remotes,
    }

    /// More files to read, as paths or globs, relative to the file that names them.
    include: Vec<String>;
    /// Files to read before those of `include`; it is no fault if there are none.
    default_include: Vec<String> = "{role}.d/*.conf";
    /// A folder to put in front of the paths for keys, caches, sockets, logs and the pid file.
    root_dir: PathBuf = "/";
    /// The account that the daemon runs as. By default, whoever starts it.
    user: String;
    /// Where the daemon records its process id.
    pidfile: PathBuf = "/var/run/salt-{role}.pid";
    /// The folder for keys.
    pki_dir: PathBuf = "/etc/salt/pki/{role}";
    /// The folder for jobs, cached files and other working data.
    cachedir: PathBuf = "/var/cache/salt/{role}";
    /// The folder for Unix sockets.
    sock_dir: PathBuf = "/var/run/salt/{role}";
    /// The size, in bits, of a newly generated RSA key.
    keysize: usize = 2048;
    /// Deal only with Saltire peers, and never in Salt's own protocol. Salt has no such option.
    require_native_dialect: bool = false;
    /// The digest for file hashes and key fingerprints.
    hash_type: HashType = "sha256";
    /// Names for compound targets or for lists of minions.
    nodegroups: Map as MapOrPairs = Map::new();

    /// Jobs to run at set times, by name. The master's are runners.
    schedule: Map = Map::new();
    /// The returners that get the result of every scheduled job.
    schedule_returner: Vec<String>;
    /// How long one call of a returner may take. Salt has no such option, and no limit.
    returner_timeout: Duration as Period = 60;
    /// More folders with a site's own returners.
    returner_dirs: Vec<PathBuf> = list![];
    /// The site's own engines that the daemon keeps running, each with its arguments.
    engines: Vec<Engine> as Engines = list![];
    /// More folders with a site's own engines.
    engines_dirs: Vec<PathBuf> = list![];
    /// More folders with a site's own external pillars.
    pillar_dirs: Vec<PathBuf> = list![];
    /// The largest event on the bus; the values of a larger one are trimmed.
    max_event_size: usize as Size = 1_048_576;
    /// How events are framed for Python clients: Salt 3006 needs `length_prefixed`.
    event_bus_framing: EventBusFraming = "bare";
    /// The largest file, in MiB, that `cp.push` may send.
    file_recv_max_size: usize = 100;

    /// Whether to use IPv6. When unset, the address decides.
    ipv6: Option<bool> = ();
    /// Address each publish to its targets alone. Master and minions must agree on this.
    zmq_filtering: bool = false;
    /// Have the kernel probe idle connections.
    tcp_keepalive: bool = true;
    /// How long a connection is idle before the first probe; -1 leaves it to the system.
    tcp_keepalive_idle: Option<Duration> as IfPositive<Duration> = 300;
    /// How many unanswered probes end a connection; -1 leaves it to the system.
    tcp_keepalive_cnt: Option<u32> as IfPositive<u32> = -1;
    /// The time between probes; -1 leaves it to the system.
    tcp_keepalive_intvl: Option<Duration> as IfPositive<Duration> = -1;

    /// Where the files under `salt://` come from. The first that has a file serves it.
    fileserver_backend: Vec<Backend> = list!["roots"];
    /// The folders behind `salt://`, by environment. Globs are expanded at start.
    file_roots: FileRoots = map! { "base" => list!["/srv/salt", "/srv/spm/salt"] };
    /// Do not serve a file if one of these is found in its path.
    file_ignore_regex: Vec<Regex> = list![];
    /// Do not serve a file if one of these matches its path.
    file_ignore_glob: Vec<Glob> = list![];
    /// Descend into linked folders when listing files.
    fileserver_followsymlinks: bool = true;
    /// Leave symbolic links out of what is served.
    fileserver_ignoresymlinks: bool = false;

    /// The repositories of the backend `gitfs`. Under each, options may replace those that follow.
    gitfs_remotes: Vec<Value> = list![];
    /// The folder under `salt://` in which their files appear.
    gitfs_mountpoint: Option<String> = "";
    /// By environment, its own `ref`, `root` or `mountpoint`.
    gitfs_saltenv: Map as MapOrPairs = list![];
    /// The only environments to serve, as globs or regular expressions.
    gitfs_saltenv_whitelist: Vec<String> as Words = list![];
    /// The environments not to serve.
    gitfs_saltenv_blacklist: Vec<String> as Words = list![];
    /// Make no branch or tag an environment, other than `base` and those of `gitfs_saltenv`.
    gitfs_disable_saltenv_mapping: bool = false;
    /// The ref that is the environment `base`.
    gitfs_base: String = "master";
    /// The ref that stands in for one that a remote lacks.
    gitfs_fallback: Option<String> = "";
    /// The folder of each repository to read, in place of its top.
    gitfs_root: Option<String> = "";
    /// The kinds of ref that a name may be, in the order in which they are tried.
    gitfs_ref_types: Vec<RefType> as RefTypes = list!["branch", "tag", "sha"];
    /// What to fetch.
    gitfs_refspecs: Vec<String> as Words = list![BRANCHES, TAGS];
    /// Fetch only this many commits of each ref. By default, all.
    gitfs_depth: Option<u32> as IfPositive<u32>;
    /// The time from one of a master's fetches to the next.
    gitfs_update_interval: Duration as Period = 60;
    /// Check the certificate of an HTTPS remote.
    gitfs_ssl_verify: bool = true;
    /// The proxy for HTTP and HTTPS remotes.
    gitfs_proxy: Option<Secret> = "";
    /// The user for HTTP and HTTPS remotes.
    gitfs_user: Option<Secret> = "";
    /// That user's password or token.
    gitfs_password: Option<Secret> = "";
    /// Send it even over plain HTTP.
    gitfs_insecure_auth: bool = false;
    /// The private key for SSH remotes.
    gitfs_privkey: Option<PathBuf> = "";
    /// Its public half, which `ssh` does not need.
    gitfs_pubkey: Option<PathBuf> = "";
    /// That key's passphrase.
    gitfs_passphrase: Option<Secret> = "";

    /// Where `saltutil.sync_all` puts custom modules. By default, `extmods` in `cachedir`.
    extension_modules: Option<PathBuf>;
    /// Have it remove those that are no longer in the tree.
    clean_dynamic_modules: bool = true;
    /// By kind of module, the only ones that it copies.
    extmod_whitelist: Map = Map::new();
    /// By kind of module, those that it leaves out.
    extmod_blacklist: Map = Map::new();
    /// Have a highstate sync custom modules first.
    autoload_dynamic_modules: bool = true;
    /// More folders of execution modules, or of folders such as `modules` and `_states`.
    module_dirs: Vec<PathBuf> = list![];
    /// More folders of state modules.
    states_dirs: Vec<PathBuf> = list![];
    /// More folders of grains modules.
    grains_dirs: Vec<PathBuf> = list![];
    /// More folders of the modules that other modules import, or call through `__utils__`.
    utils_dirs: Vec<PathBuf> = list![];

    /// The Python that runs custom modules. By default, `python3`.
    python_executable: Option<PathBuf>;
    /// The Python of an installed Salt, which then provides the functions that Saltire lacks.
    installed_salt: Option<PathBuf>;
    /// How long a call of Python may take, beside the built-in functions that it calls. 0 is for ever.
    python_timeout: Option<Duration> as IfPositive<Duration> = 3600;
    /// The same, for loading a module and for a custom grain.
    python_load_timeout: Option<Duration> as IfPositive<Duration> = 60;

    /// The pipe that renders a state or pillar file which has no `#!` line.
    renderer: String = "jinja|yaml";
    /// Jinja's options for templates other than state and pillar files.
    jinja_env: Map = Map::new();
    /// Jinja's options for state and pillar files.
    jinja_sls_env: Map = Map::new();
    /// The older form of `trim_blocks` in both of those.
    jinja_trim_blocks: bool = false;
    /// The older form of `lstrip_blocks` in both of those.
    jinja_lstrip_blocks: bool = false;
    /// Let a template use an undefined name as if it were empty.
    allow_undefined: bool = false;

    /// The top file's path in each environment.
    state_top: String = "top.sls";
    /// Read only this environment's top file.
    state_top_saltenv: Option<String> = ();
    /// How the top files of several environments are combined.
    top_file_merging_strategy: TopMerging = "merge";
    /// The order in which environments' top files are read.
    env_order: Vec<String> = list![];
    /// Under the strategy `same`, the environment whose top file serves those that have none.
    default_top: String = "base";
    /// Run states in the order in which they are written, where nothing else decides.
    state_auto_order: bool = true;
    /// Fire an event for each state's result.
    state_events: bool = false;
    /// Stop a state run at its first failure, and a batch at its first failed minion.
    failhard: bool = false;

    /// The folders that hold pillar files, by environment. Globs are expanded at start.
    pillar_roots: FileRoots = map! { "base" => list!["/srv/pillar", "/srv/spm/pillar"] };
    /// Compile the pillar from this environment alone.
    pillarenv: Option<String> = ();
    /// If `pillarenv` is unset, use the `saltenv` that a call names.
    pillarenv_from_saltenv: bool = false;
    /// How the data of several pillar files is combined.
    pillar_source_merging_strategy: PillarMerging = "smart";
    /// Merge lists too, where a pillar's value is merged with another.
    pillar_merge_lists: bool = false;
    /// Let what a pillar file includes win over the file itself.
    pillar_includes_override_sls: bool = false;
    /// Put the master's configuration in the pillar, under `master`.
    pillar_opts: bool = false;
    /// Keep the cause of a pillar's failure, which may show secrets, in the master's log.
    pillar_safe_render_error: bool = true;
    /// More sources of pillar data, in order: each one's name, with its arguments under it.
    ext_pillar: Vec<Map> = list![];
    /// Read those before the pillar's files, which then see their data and win over it.
    ext_pillar_first: bool = false;
    /// The names in `ext_pillar` to pass over.
    exclude_ext_pillar: Vec<String>;
    /// The external pillars that `pillar.ext` may ask for, with arguments of the caller's choice.
    on_demand_ext_pillar: Vec<String> = list!["libvirt", "virtkey"];
    /// The paths in the compiled pillar under which PGP messages are decrypted.
    decrypt_pillar: Vec<String> as Vec<EncryptedPath> = list![];
    /// What separates the steps of those paths.
    decrypt_pillar_delimiter: String = ":";
    /// The home folder of `gpg`, with the private keys. By default, `gpgkeys` in the configuration folder.
    gpg_keydir: Option<PathBuf>;
    /// Fail where a message cannot be decrypted. If this is off, the message stays as it is.
    gpg_decrypt_must_succeed: bool = true;

    /// For the external pillar `git`, the branch of a remote that names none.
    git_pillar_branch: String = "master";
    /// The environment that each remote is read as, in place of its branch's name.
    git_pillar_env: Option<String> = "";
    /// Let the remotes of one environment use each other's files.
    git_pillar_includes: bool = true;
    /// The ref that is the environment `base`.
    git_pillar_base: String = "master";
    /// The ref that stands in for one that a remote lacks.
    git_pillar_fallback: Option<String> = "";
    /// The folder of each repository to read, in place of its top.
    git_pillar_root: Option<String> = "";
    /// The kinds of ref that a name may be, in the order in which they are tried.
    git_pillar_ref_types: Vec<RefType> as RefTypes = list!["branch", "tag", "sha"];
    /// What to fetch.
    git_pillar_refspecs: Vec<String> as Words = list![BRANCHES, TAGS];
    /// Fetch only this many commits of each ref. By default, all.
    git_pillar_depth: Option<u32> as IfPositive<u32>;
    /// The time from one of a master's fetches to the next.
    git_pillar_update_interval: Duration as Period = 60;
    /// Check the certificate of an HTTPS remote.
    git_pillar_ssl_verify: bool = true;
    /// The proxy for HTTP and HTTPS remotes.
    git_pillar_proxy: Option<Secret> = "";
    /// The user for HTTP and HTTPS remotes.
    git_pillar_user: Option<Secret> = "";
    /// That user's password or token.
    git_pillar_password: Option<Secret> = "";
    /// Send it even over plain HTTP.
    git_pillar_insecure_auth: bool = false;
    /// The private key for SSH remotes.
    git_pillar_privkey: Option<PathBuf> = "";
    /// Its public half, which `ssh` does not need.
    git_pillar_pubkey: Option<PathBuf> = "";
    /// That key's passphrase.
    git_pillar_passphrase: Option<Secret> = "";

    /// The log's path, or a syslog address such as `file:///dev/log` or `udp://host:514`.
    log_file: PathBuf = "/var/log/salt/{role}";
    /// The folder for `log_file`, if that is relative or unset.
    log_dir: Option<PathBuf>;
    /// The least severe messages to show on the console.
    log_level: LogLevel = "warning";
    /// The least severe messages to write to the log. By default, `log_level`.
    log_level_logfile: Option<LogLevel> = ();
    /// Levels for parts of the program, by the name that the log shows for them.
    log_granular_levels: IndexMap<String, LogLevel> = Map::new();
    /// The layout of a line on the console.
    log_fmt_console: String = "[%(levelname)-8s] %(message)s";
    /// The layout of a line in the log.
    log_fmt_logfile: String =
        "%(asctime)s,%(msecs)03d [%(name)-17s:%(lineno)-4d][%(levelname)-8s][%(process)d] %(message)s";
    /// Log a JSON object on each line, in place of those layouts. Salt has no such option.
    log_json: bool = false;
    /// The port for Prometheus's `/metrics`, and for `/healthz` and `/readyz`. Salt has no such option.
    metrics_port: Option<u16> as Option<Port>;
    /// The address on which that port is opened. Nobody is asked who they are.
    metrics_interface: IpAddr = "127.0.0.1";
    /// The `strftime` layout of `%(asctime)s` on the console.
    log_datefmt: String = "%H:%M:%S";
    /// The `strftime` layout of `%(asctime)s` in the log.
    log_datefmt_logfile: String = "%Y-%m-%d %H:%M:%S";

    /// The outputter for commands that are not given `--out`.
    output: Option<String>;
    /// How far to indent output; a negative number asks for the most compact form.
    output_indent: Option<i64>;
    /// How much of each state's result to show: `full`, `terse`, `mixed`, `changes` or `filter`,
    /// each also with `_id` after it.
    state_output: String = "full";
    /// Show the states that succeeded with no changes.
    state_verbose: bool = true;
    /// Show only the states that failed or made changes.
    state_output_diff: bool = false;
    /// Show when each state started and how long it took.
    state_output_profile: bool = true;
    /// Show the shares of states that succeeded and failed.
    state_output_pct: bool = false;
    /// Show the states that one id's `names` stand for as one.
    state_compress_ids: bool = false;
    /// For `state_output: filter`: the results, such as `True,None`, whose states get one line.
    state_output_terse: Option<Value>;
    /// For `state_output: filter`: the results whose states are not shown.
    state_output_exclude: Option<Value>;
    /// Line up the states that get one line: `true`, or a format string of your own.
    state_tabular: Option<Value>;
    /// Colour the output on a terminal.
    color: bool = true;
    /// Disarm terminal escapes in results before showing them.
    strip_colors: bool = true;
}

impl CommonConfig {
    /// Where custom modules are synced to.
    pub fn synced_modules(&self) -> PathBuf {
        self.extension_modules.clone().unwrap_or_else(|| self.cachedir.join("extmods"))
    }

    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, Error> {
        Self::read(
            settings,
            settings.values.clone(),
            settings.read::<PathBuf>("config_dir")?,
            settings.read::<PathBuf>("conf_file")?,
            settings.warnings.clone(),
            Remotes::read(settings)?,
        )
    }
}
