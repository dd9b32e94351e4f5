//! Whole configurations, read from scratch folders.

use std::fs;
use std::path::Path;
use std::time::Duration;

use saltire_value::{Map, list, map};
use tempfile::TempDir;

use crate::{Error, LogLevel, MasterConfig, MinionConfig};

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.replace("$HERE", folder.path())).unwrap();
        }
        folder
    }

    fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    fn master(&self) -> Result<MasterConfig, Error> {
        MasterConfig::load(self.path(), Map::new())
    }

    /// With an id, so that the host is not asked for its name.
    fn minion(&self) -> Result<MinionConfig, Error> {
        MinionConfig::load(self.path(), map! { "id" => "web1" })
    }

    fn relative(&self, problem: impl ToString) -> String {
        problem.to_string().replace(&format!("{}/", self.path()), "")
    }
}

fn master(text: &str) -> MasterConfig {
    Folder::with(&[("master", text)]).master().unwrap()
}

/// Why the folder is refused, by the role that its first file is named for.
fn refusal(files: &[(&str, &str)]) -> String {
    let folder = Folder::with(files);
    let is_master = files[0].0.starts_with("master");
    folder.relative(if is_master { folder.master().err() } else { folder.minion().err() }.unwrap())
}

#[test]
fn a_missing_empty_or_commented_file_gives_the_defaults() {
    for files in [&[][..], &[("master", "")], &[("master", "\u{feff}# nothing\r\n#timeout: 1")]] {
        let config = Folder::with(files).master().unwrap();
        assert_eq!((config.ret_port, config.timeout), (4506, Duration::from_secs(5)));
        assert_eq!(config.pki_dir, Path::new("/etc/salt/pki/master"));
        assert_eq!(config.raw.get("hash_type"), Some(&"sha256".into()));
        assert_eq!(config.warnings, []);
    }
}

#[test]
fn drop_ins_merge_with_each_other_but_replace_the_main_file() {
    let folder = Folder::with(&[
        ("minion", "include: [extra/*, ~nobody-at-all/x]\ngrains: {main: 1}\na: 1\nb: 1\nc: 1"),
        ("minion.d/2.conf", "grains: {roles: [db, web], site: east}\nb: 2\nc: 2"),
        ("minion.d/10.conf", "grains: {roles: [web], site: west}"),
        ("minion.d/.hidden.conf", "a: hidden"),
        ("minion.d/old.conf.bak", "a: old"),
        ("extra/one", "include: ../deeper\nc: 3\nd: 3"),
        ("deeper", "d: 4"),
    ]);
    let config = folder.minion().unwrap();
    assert_eq!(config.grains, map! { "roles" => list!["web", "db"], "site" => "east" });
    assert_eq!(["a", "b", "c", "d"].map(|key| config.raw[key].as_int().unwrap()), [1, 2, 3, 4]);
    let warnings: Vec<_> = config.warnings.iter().map(|one| folder.relative(one)).collect();
    assert_eq!(warnings, ["minion:1: include: '~nobody-at-all/x' matches no files"]);
}

#[test]
fn root_dir_goes_in_front_of_paths_from_files_but_not_of_flags_or_file_roots() {
    let text = "root_dir: /srv/r\nautosign_file: sign\nlog_dir: /logs\n\
                file_roots: {prod: [$HERE/f*/salt, /absent], 2024: /one}";
    let folder = Folder::with(&[("master", text), ("formula/salt/top.sls", "")]);
    let config = MasterConfig::load(folder.path(), map! { "pidfile" => "/run/pid" }).unwrap();
    assert_eq!(config.cachedir, Path::new("/srv/r/var/cache/salt/master"));
    assert_eq!(config.autosign_file.as_deref(), Some(Path::new("/srv/r/sign")));
    assert_eq!(config.log_file, Path::new("/srv/r/logs/master"));
    assert_eq!(config.pidfile, Path::new("/run/pid"));
    assert_eq!(config.file_roots["2024"], [Path::new("/one")]);
    assert!(config.file_roots.keys().eq(["prod", "2024"]));
    assert_eq!(config.file_roots["prod"], [folder.0.path().join("formula/salt"), "/absent".into()]);
}

#[test]
fn sockets_move_under_a_much_shorter_cachedir() {
    assert_eq!(master("cachedir: /c").sock_dir, Path::new("/c/.salt-unix"));
}

#[test]
fn values_take_the_forms_that_salt_allows() {
    let config = master(
        "ret_port: '4606'\ntimeout: 0.5\nkeep_jobs: 2\nlog_level: WARN\ninterface: '[::]'\n\
         file_ignore_glob: '*.swp'\nnodegroups: [{a: b}]\nmax_minions: 0\nid: 7\ninclude:\n\
         hash_type: MD5",
    );
    assert_eq!((config.ret_port, config.timeout), (4606, Duration::from_millis(500)));
    assert_eq!(config.keep_jobs_seconds, Some(Duration::from_secs(7200)));
    assert_eq!((config.log_level, config.max_minions), (LogLevel::Warning, None));
    assert!(config.interface.is_ipv6() && config.file_ignore_glob[0].matches("a.swp"));
    assert_eq!((&config.nodegroups, &config.raw["id"]), (&map! { "a" => "b" }, &"7".into()));
    assert_eq!(master("id:").resolve_id(), "None");
    assert_eq!(config.raw["hash_type"], "md5".into());
    assert_eq!(master("keep_jobs: 2\nkeep_jobs_seconds: 0").keep_jobs_seconds, None);
}

#[test]
fn a_minion_is_rebuilt_from_its_raw_settings() {
    let text = "root_dir: r\nmaster: ['[::1]']\nmaster_port: 4606\nenvironment: dev\nown: [1]";
    let loaded = Folder::with(&[("minion", text)]).minion().unwrap();
    assert!(loaded.masters().eq([("::1", 4606)]));
    assert_eq!(loaded.saltenv.as_deref(), Some("dev"));
    let rebuilt = MinionConfig::from_raw(loaded.raw.clone()).unwrap();
    assert_eq!(format!("{rebuilt:?}"), format!("{loaded:?}"));
}

/// Salt warns of most of these, and carries on with a value that nobody meant.
#[test]
fn a_bad_value_is_refused_with_its_file_line_and_cause() {
    let cases = [
        ("ret_port: 70000", "ret_port: expected a port from 1 to 65535, not 70000"),
        ("timeout: -1", "timeout: expected a number of seconds, not -1"),
        ("timeout: 1.0e+300", "timeout: expected a number of seconds, not 1e+300"),
        ("job_cache: 'False'", "job_cache: expected true or false, not 'False'"),
        ("auto_accept: 1", "auto_accept: expected true or false, not 1"),
        ("pki_dir:", "pki_dir: expected a path, not an empty value"),
        ("file_roots: {base: [{}]}", "file_roots: under 'base', expected a path, not a map"),
        ("file_ignore_regex: ['*.key']", "file_ignore_regex: '*.key' is not a valid regular"),
        ("log_level: loud", "log_level: expected one of all, garbage, trace"),
        ("user: sdb://vault/user", "user: cannot resolve sdb://vault/user: there is no profile"),
    ];
    for (line, expected) in cases {
        let error = refusal(&[("master.d/a.conf", &format!("# a\n{line}"))]);
        assert!(error.starts_with(&format!("master.d/a.conf:2: {expected}")), "{error}");
    }
    let several = refusal(&[("minion", "master: [a, {}]")]);
    assert_eq!(several, "minion:1: master: expected a host, host:port or [IPv6]:port, not a map");
}

/// Salt skips a broken drop-in and an unreadable main file, with whatever they guarded.
#[test]
fn a_file_that_cannot_be_understood_is_refused() {
    assert!(refusal(&[("master.d/a.conf", "a: 1\nb: c: d\n")]).starts_with("master.d/a.conf:2: "));
    assert!(refusal(&[("master", "a: 1\n\na: 2\n")]).starts_with("master:3: "));
    assert!(refusal(&[("master/x", "")]).starts_with("master: cannot be read: "));
    assert!(refusal(&[("master", "a:\n\tb: 1")]).ends_with("(indent with spaces, not tabs)"));
    assert!(refusal(&[("master", "a:\u{a0}1\nb: 2")]).ends_with("(line 1 holds a no-break space)"));
    let prose = refusal(&[("master", "auto_accept:True")]);
    assert_eq!(prose, "master: expected lines of 'key: value', not a str");
    let cycle = refusal(&[("master", "include: a"), ("a", "include: b"), ("b", "\ninclude: a")]);
    assert_eq!(cycle, "b:2: include: a includes itself");
}

#[test]
fn a_damaged_schedule_file_does_not_stop_the_minion() {
    let config = Folder::with(&[("minion.d/_schedule.conf", "schedule: {a")]).minion().unwrap();
    assert!(config.warnings[0].message.ends_with("the file is ignored"));
}

#[test]
fn a_guard_that_is_not_honoured_is_refused_unless_it_is_off() {
    let cases = [
        ("master", "eauth_acl_module: django"),
        ("master", "transport: tcp"),
        ("master", "master_job_cache: pgjsonb"),
        ("minion", "whitelist_modules: [cmd]"),
        ("minion", "sudo_user: deploy"),
    ];
    for (file, line) in cases {
        let key = line.split(':').next().unwrap();
        assert!(refusal(&[(file, line)]).starts_with(&format!("{file}:1: {key}: not supported")));
    }
    assert_eq!(
        master("transport: zeromq\nssl:\neauth_acl_module: ''\nfips_mode: false").warnings,
        []
    );
}

#[test]
fn ignored_options_and_misspellings_are_reported_but_users_data_is_not() {
    let text = "worker_threads: 9\nwinrepo_dir: /w\nmaster_port: 1\nauto-accept: true\n\
                site: east\nintreface: ::1\nroles: [a]\nusers: [b]\nmysql.host: db\n\
                fileserver_backend: [roots]\nschedule: {}\n1: 2";
    let folder = Folder::with(&[("master", text)]);
    let warnings = folder.master().unwrap().common.warnings;
    let found: Vec<_> = warnings.iter().map(|warning| folder.relative(warning)).collect();
    let expected = [
        "master:1: worker_threads: not needed, and ignored: it tunes the internals of Salt's Python \
         processes",
        "master:2: winrepo_dir: not supported, and ignored",
        "master:3: master_port: ignored: only the minion honours it",
        "master:4: auto-accept: not an option; did you mean 'auto_accept'?",
        "master:6: intreface: not an option; did you mean 'interface'?",
    ];
    assert_eq!(found, expected);
    assert_eq!(warnings.iter().rposition(|warning| warning.harmless), Some(0));
}
