//! The packages, built from the programs under test.

use std::path::Path;

use crate::support::Implementation::Saltire;
use crate::support::{
    Container, Invocation, assert_has, in_prepared_root, sh, skip, target_dir, wait_until, write,
};

/// Makes releases 1 and 2 in folders of those names.
fn build(out: &Path, formats: &[&str]) {
    let programs = Saltire.path("salt").parent().unwrap().to_owned();
    for release in ["1", "2"] {
        let build = Invocation::new(concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/build"), out);
        let build = build.args(["--fast", "--release", release, "--out", release, "--programs"]);
        build.args([&programs]).args(formats).run().success();
    }
}

/// A stand-in for Salt's package, with its config file and its unit, in the box's repository.
const SALTS_DEB: &str = r"
    cd /srv/packages
    mkdir -p /tmp/salt/DEBIAN /tmp/salt/etc/salt /tmp/salt/usr/lib/systemd/system
    printf 'id: box\nmaster: localhost\nacceptance_wait_time: 1\n' > /tmp/salt/etc/salt/minion
    echo /etc/salt/minion > /tmp/salt/DEBIAN/conffiles
    printf '[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n' \
        > /tmp/salt/usr/lib/systemd/system/salt-minion.service
    printf 'Package: salt-minion\nVersion: 3008.9\nArchitecture: all\nMaintainer: none\nDescription: none\n' \
        > /tmp/salt/DEBIAN/control
    dpkg-deb --build /tmp/salt salt.deb
    { dpkg-deb --field salt.deb; echo Filename: salt.deb; stat -c 'Size: %s' salt.deb
      printf 'SHA256: %.64s\n' $(sha256sum < salt.deb | tr -d -); } >> Packages
    rm /etc/salt/minion /usr/local/bin/salt-call
    apt-get update
    apt-get install --yes salt-minion
    systemctl enable --now salt-minion
";

#[test]
fn the_debs_replace_salt_upgrade_from_inside_a_job_and_leave_the_keys() {
    let tree = tempfile::tempdir().unwrap();
    build(tree.path(), &["deb"]);
    write(
        &tree.path().join("motd.sls"),
        "/etc/motd: {file.managed: [contents: moved]}\nsalt-minion: pkg.latest",
    );
    let Some(host) = Container::boot(Saltire, tree.path()) else { return };
    let run = |lines: &str| host.shell(&format!("set -e; {lines}")).success().stdout;
    run(SALTS_DEB.trim_start());

    run("apt-get install --yes /srv/salt/1/*.deb; systemctl enable --now salt-master");
    assert_eq!(run("ps -o user= -p $(systemctl show --value -p MainPID salt-master)"), "salt\n");
    wait_until("the minion has offered its key", || run("salt-key -l pre").contains("box"));
    run("salt-key -y -a box");
    let status = |unit: &str| run(&format!("systemctl show --value -p StatusText {unit}"));
    wait_until("both say that they are linked", || {
        status("salt-master").contains("1 native")
            && status("salt-minion").contains("Linked to localhost")
    });
    assert_has(
        &run("salt -t 120 box state.apply motd"),
        "salt-minion is provided by saltire-minion",
    );
    assert_eq!(run("cat /etc/motd"), "moved\n");
    run("apt-get install --yes salt-minion; dpkg -s saltire-minion; salt-run manage.up");

    run(
        "echo 'nodegroups: {all: box}' > /etc/salt/master.d/new.conf; systemctl reload salt-master",
    );
    assert_ne!(
        host.shell("echo '[' > /etc/salt/master.d/new.conf; systemctl reload salt-master").code,
        0
    );
    let private = host.shell(
        "cd /etc/salt/master.d; : > new.conf; chmod 600 new.conf; salt-master --check-config",
    );
    assert_has(&private.exits_with(1).stderr, "The user salt cannot read the configuration");
    run("rm /etc/salt/master.d/new.conf; systemctl is-active salt-master");

    let stored = "find /etc/salt -type f | sort | xargs sha256sum";
    let pid = "systemctl show --value -p MainPID salt-minion";
    let (before, old) = (run(stored), run(pid));
    let upgrade = format!(
        "echo once >> /root/runs; dpkg -i /srv/salt/2/*.deb > /dev/null; \
         while [ $({pid}) = {} ]; do sleep 0.1; done; echo upgraded",
        old.trim()
    );
    let jid = run(&format!("salt --async box cmd.run '{upgrade}' | grep -o '[0-9]*$'"));
    let result = || host.shell(&format!("salt-run --out=txt jobs.lookup_jid {jid}")).stdout;
    wait_until("the upgrade's result is stored", || result().contains("upgraded"));
    assert_eq!((result().as_str(), run("cat /root/runs").as_str()), ("box: upgraded\n", "once\n"));
    assert!(run("dpkg-query -W saltire-minion").ends_with("-2\n"));

    // A minion that no longer answers for itself is replaced.
    run("mkdir /run/systemd/system/salt-minion.service.d; cd /run/systemd/system/salt-minion.service.d
         printf '[Service]\\nWatchdogSec=5\\nWatchdogSignal=KILL\\nRestartSec=0\\n' > quick.conf
         systemctl daemon-reload; systemctl restart salt-minion");
    let stuck = run(pid);
    run(&format!("kill -STOP {stuck}"));
    wait_until("the watchdog has acted", || ![stuck.as_str(), "0\n"].contains(&run(pid).as_str()));

    // A syndic beneath a master of its own, with keys that are not the minion's.
    run("cd /etc/salt; mkdir /root/top; echo 'pki_dir: /etc/syndic-keys' > minion.d/syndic.conf
         echo '{syndic_master: localhost, syndic_master_port: 4606}' > master.d/syndic.conf
         echo '{root_dir: /root/top, ret_port: 4606, publish_port: 4605, order_masters: true, auto_accept: true}' > /root/top/master
         systemd-run --unit=top salt-master -c /root/top; systemctl restart salt-master salt-syndic");
    wait_until("the syndic says that it is linked", || status("salt-syndic").contains("linked: 1"));
    run("systemctl reload salt-syndic; systemctl stop top; rm /etc/salt/*.d/syndic.conf");

    run(
        "apt-get purge --yes 'saltire-*'; test -z \"$(pgrep -x salt-master)\"; test ! -e /usr/bin/salt",
    );
    assert_eq!(run(stored), before);
    assert_has(&run("apt-get install --yes salt-minion; dpkg-query -W salt-minion"), "3008.9");
}

/// A stand-in for Salt's package, and one for what this host has outside rpm's database.
const OTHER_RPMS: &str = r"
    cd /tmp
    heading() { printf '%s\n' Name:$1 Version:3008.9 Release:0 Summary:none License:none; }
    { heading salt-minion
      printf '%s\n' '%description' '%install' 'install -D /dev/null %{buildroot}/etc/salt/minion' \
        '%preun' 'rm /etc/systemd/system/multi-user.target.wants/salt-minion.service' \
        '%files' '%config(noreplace) /etc/salt/minion'; } > salt.spec
    { heading host
      rpm -qpR $OUT/1/*.rpm | grep -E '^/|^rtld|\.so' | sed 's/^/Provides: /'
      printf '%s\n' '%description' '%files'; } > host.spec
    rpmbuild --quiet -bb --define '_rpmdir /tmp/others' salt.spec host.spec
    rpm -i /tmp/others/*/*.rpm
    echo 'id: box' > /etc/salt/minion
    ln -s /usr/lib/systemd/system/salt-minion.service /etc/systemd/system/multi-user.target.wants/
";

#[test]
fn the_rpms_and_the_tarball_run_a_state_and_leave_the_config() {
    if Invocation::new("sh", target_dir()).args(["-c", "command -v rpmbuild"]).run().code != 0 {
        return skip("rpmbuild is not installed");
    }
    // The throwaway root has the build folder, but may lack the checkout.
    let out = tempfile::tempdir_in(target_dir()).unwrap();
    build(out.path(), &["rpm", "tar"]);
    in_prepared_root("dnf.sh", || {
        let out = out.path().display();
        let state = "--local state.single file.touch /tmp/made; rm /tmp/made";
        sh(&format!("OUT={out}{OTHER_RPMS}"));
        sh(&format!(
            "dnf --assumeyes install --allowerasing {out}/1/*.rpm; /usr/bin/salt-call {state}"
        ));
        sh("test -L /etc/systemd/system/multi-user.target.wants/salt-minion.service");
        sh(&format!("dnf --assumeyes upgrade {out}/2/*.rpm; dnf --assumeyes install salt-minion"));
        sh(
            "rpm -q --whatprovides salt-minion | tr -d '\\n' | grep -x 'saltire-minion-[0-9.]*-2[._a-z0-9]*'",
        );
        sh("rpm -e saltire-master saltire-minion saltire-common; test ! -e /usr/bin/salt");
        sh("grep -x 'id: box' /etc/salt/minion; grep -x 'user: salt' /etc/salt/master");

        sh(&format!(
            "tar -C /usr/local --strip-components=1 -xf {out}/1/*.tar.gz; /usr/local/bin/salt-call {state}"
        ));
        sh(
            "cd /usr/local/share; zgrep -q batch man/man1/salt.1.gz; bash -n bash-completion/completions/salt",
        );
        sh("systemd-analyze verify --man=no /usr/local/lib/systemd/system/salt-*.service");
    });
}
