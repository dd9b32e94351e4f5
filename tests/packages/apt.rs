use std::fs::File;
use std::path::Path;

use rustix::fs::{FlockOperation, fcntl_lock};

use super::{add_program, assert_has, outcomes, read, with_apt, with_host};
use crate::support::{sh, wait_until};

#[test]
fn a_package_that_a_command_installs_or_removes_is_noticed() {
    with_apt(|host| {
        let outcomes = host.apply(
            "
            before: {pkg.removed: [name: alpha]}
            dpkg -i /srv/apt/pool/alpha_1.0-1.deb: cmd.run
            there: {pkg.installed: [name: alpha]}
            dpkg -P alpha: cmd.run
            gone: {pkg.removed: [name: alpha]}",
        );
        assert_eq!(outcomes[2], "True: All specified packages are already installed");
        assert_eq!(outcomes[4], "True: All specified packages are already absent");
    });
}

#[test]
fn a_run_with_nothing_to_do_asks_dpkg_once_and_apt_never() {
    with_apt(|host| {
        sh("cd /srv/apt/pool; dpkg -i alpha_1.0-1.deb beta_1.0-1.deb; apt-mark hold beta
            cp /usr/bin/dpkg-query /tmp");
        add_program("dpkg-query", r#"echo dpkg-query >> /tmp/log; exec /tmp/dpkg-query "$@""#);
        for program in ["apt-get", "apt-cache"] {
            add_program(program, "echo apt >> /tmp/log");
        }
        let outcomes = host.apply(
            "
            alpha: pkg.installed
            beta: {pkg.installed: [version: '>=1', hold: True]}
            gamma: pkg.removed",
        );
        assert!(outcomes.iter().all(|outcome| outcome.starts_with("True")), "{outcomes:?}");
        assert_eq!(read("/tmp/log"), "dpkg-query\n");
    });
}

#[test]
fn bad_arguments_are_refused_and_idle_ones_warned_of() {
    with_apt(|host| {
        for (arguments, cause) in [
            ("name: '-oAPT::Get::Purge=1'", "'-oAPT::Get::Purge=1' is not a valid name"),
            ("pkgs: [alpha, alpha]", "'pkgs' names 'alpha' more than once"),
            ("pkgs: [[alpha]]", "['alpha'] does not fit"),
            ("sources: [alpha: alpha.deb]", "is either not absolute or an invalid protocol"),
            ("sources: [alpha: /etc/passwd]", "Unable to get info for /etc/passwd"),
            ("sources: [alpha: 'salt://none.deb'], hold: True", "Unable to cache source"),
            ("name: alpha, fromrepo: --purge", "'fromrepo' cannot start with '-'"),
            ("name: alpha, pkg_verify: True", "does not support the argument 'pkg_verify'"),
            ("name: alpha, cwd: /", "does not support the argument 'cwd'"),
        ] {
            let outcome = host.state("pkg.installed", arguments);
            assert!(outcome.starts_with("False: ") && outcome.contains(cause), "{outcome}");
        }
        assert_eq!(host.packages(), "{}");
        let sls = "alpha: {pkg.installed: [aggregate: True, enablerepo: epel]}";
        let warnings = host.start(sls).run().success().stderr;
        assert_has(&warnings, "'aggregate' has no effect");
        assert_has(&warnings, "'enablerepo' has no effect");
    });
}

#[test]
fn a_package_that_is_left_half_done_is_neither_installed_nor_absent() {
    with_apt(|host| {
        assert_has(&host.state("pkg.installed", "name: broken"), "False: Problem encountered");
        sh("sed -i s/half-configured/half-installed/ /var/lib/dpkg/status");
        assert_eq!(host.packages(), "{}");
        let outcome = host.state("pkg.removed", "name: broken");
        assert_eq!(outcome, "True: All targeted packages were removed.");
    });
}

#[test]
fn any_requirement_that_can_be_checked_can_be_installed() {
    with_apt(|host| {
        // The indexes have never been fetched.
        host.state("pkg.installed", "pkgs: [alpha: '>1.0-1, <2', beta: '!=2.0-1', gamma: ==1.0-1]");
        assert_eq!(host.packages(), r#"{"alpha": "1.5-1", "beta": "1.0-1", "gamma": "1.0-1"}"#);
    });
}

#[test]
fn a_hold_is_reported_only_if_it_holds() {
    with_apt(|host| {
        host.state("pkg.installed", "name: alpha, hold: True");
        assert_has(&host.state("pkg.installed", "name: alpha, version: 1.0-1"), "True");
        assert_eq!(host.state("pkg.held", "name: beta"), "True: Package beta is now being held");
        assert_eq!(host.state("pkg.held", "name: none"), "False: Package none was not held");
        assert_eq!(host.answer(&["pkg.list_holds"]), r#"["alpha", "beta"]"#);
        assert_eq!(host.packages(), r#"{"alpha": "1.0-1"}"#);
    });
}

#[test]
fn a_real_run_changes_no_more_than_the_dry_run_named() {
    with_apt(|host| {
        sh("cd /srv/apt/pool; dpkg -i alpha_1.0-1.deb beta_1.0-1.deb gamma_1.0-1.deb");
        assert_has(&host.state("pkg.removed", "pkgs: [gamma, beta: 2.0-1, 'al*']"), "True");
        assert_has(&host.state("pkg.uptodate", "pkgs: [alpha], refresh: True"), "True");
        assert_eq!(host.packages(), r#"{"alpha": "2.0-1", "beta": "1.0-1"}"#);
    });
}

#[test]
fn a_dry_run_fetches_the_indexes_no_more_than_a_real_one() {
    with_apt(|host| {
        sh(
            r#"echo 'APT::Update::Pre-Invoke {"echo once >> /tmp/log";};' > /etc/apt/apt.conf.d/log"#,
        );
        let dry_run = |sls| host.start(sls).args(["test=True"]).run().success();
        dry_run("alpha: {pkg.installed: [refresh: False]}");
        assert!(!Path::new("/tmp/log").exists());
        dry_run("{alpha: pkg.installed, beta: pkg.installed}");
        assert_eq!(read("/tmp/log"), "once\n");
    });
}

#[test]
fn unsigned_packages_need_skip_verify_even_to_downgrade() {
    with_apt(|host| {
        sh("sed -i s/trusted=yes/allow-insecure=yes/ /etc/apt/sources.list
            dpkg -i /srv/apt/pool/alpha_2.0-1.deb");
        assert_has(&host.state("pkg.installed", "name: alpha, version: 1.0-1"), "False");
        assert_has(
            &host.state("pkg.installed", "name: alpha, version: 1.0-1, skip_verify: True"),
            "True",
        );
    });
}

#[test]
fn apt_runs_unattended_and_under_systemd_in_a_scope() {
    let config = "system-environment: {modules: {pkg: {_: {FROM_CONFIG: a}}}}";
    with_host("apt.sh", config, |host| {
        sh("mount -t tmpfs run /run; mkdir -p /run/systemd/system; echo answers > /tmp/answers");
        add_program("systemctl", "echo Version=252");
        add_program("debconf-set-selections", r#"cat "$1" >> /tmp/log"#);
        let log = "echo $DEBIAN_FRONTEND $FROM_CONFIG $FROM_STATE $1 $3 >> /tmp/log";
        add_program("systemd-run", &format!(r#"{log}; shift 2; exec "$@""#));
        let arguments = "name: alpha, env: {FROM_STATE: b}, debconf: /tmp/answers";
        assert_has(&host.state("pkg.installed", arguments), "True");
        assert_eq!(read("/tmp/log"), "answers\nnoninteractive a b --scope apt-get\n");
    });
}

#[test]
fn another_apt_is_waited_for() {
    with_apt(|host| {
        let lock = File::create("/var/lib/dpkg/lock-frontend").unwrap();
        fcntl_lock(&lock, FlockOperation::LockExclusive).unwrap();
        let run = host.start("alpha: pkg.installed").spawn();
        wait_until("it meets the lock", || run.stderr().contains("holds apt's lock"));
        drop(lock);
        assert_has(&outcomes(&run.finish().json()).concat(), "True");
    });
}
