use super::{assert_starts, on_a_machine};
use crate::support::assert_has;

#[test]
fn a_setting_that_was_not_made_is_a_failure() {
    on_a_machine(|machine| {
        machine.sh("touch /opt/file; ln -sf /bin/true /usr/sbin/locale-gen");
        for (function, arguments, cause) in [
            ("timezone.system", "name: Mars/Olympus", "Zone does not exist"),
            ("timezone.system", "name: ../../../etc/passwd", "Zone does not exist"),
            ("locale.present", "name: en_GB.UTF-8", "Failed to generate locale"),
            ("alternatives.auto", "name: absent", "no alternatives for absent"),
            ("debconf.set", "data: {a/b: {type: strnig, value: c}}", "Unknown type strnig"),
            ("acl.present", "name: /opt/file, acl_type: user, acl_name: eve, perms: r", "setfacl"),
        ] {
            let outcome = machine.state(function, arguments);
            assert_starts(&outcome, "False: ");
            assert_has(&outcome, cause);
        }
        assert_eq!(machine.sh("readlink /etc/localtime"), "/usr/share/zoneinfo/Etc/UTC\n");
        assert_has(&machine.sh("! salt-call acl.modfacl user eve r /opt/file"), "False");
    });
}

#[test]
fn a_setting_never_becomes_an_option_or_a_second_line() {
    on_a_machine(|machine| {
        machine.sh("touch /opt/file");
        let ttl = "name: net.ipv4.ip_default_ttl";
        for (function, arguments, cause) in [
            ("sysctl.present", "name: --version, value: 1", "not the name of a kernel parameter"),
            ("sysctl.present", &format!("{ttl}=9, value: 1"), "not the name of a kernel parameter"),
            ("sysctl.present", &format!("{ttl}, value: \"9\\na = 1\""), "must be a single line"),
            ("kmod.present", "name: dummy -r", "not the name of a kernel module"),
            ("locale.system", "name: 'C$(id)'", "not the name of a locale"),
            ("alternatives.set", "name: --version, path: /opt/file", "would be an option"),
            (
                "debconf.set",
                "data: {a/b: {type: string, value: \"c\\nd\"}}",
                "must be a single line",
            ),
            ("iptables.chain_present", "name: --version", "would be an option"),
            (
                "acl.present",
                "name: /opt/file, acl_type: u, acl_name: 'ann:r,o', perms: r",
                "part of",
            ),
        ] {
            let outcome = machine.state(function, arguments);
            assert_starts(&outcome, "False: ");
            assert_has(&outcome, cause);
        }
        assert_has(&machine.sh("! salt-call system.reboot at_time=-c 2>&1"), "would be an option");
        assert_eq!(machine.sh("cat /run/calls"), "");
    });
}

#[test]
fn the_zone_and_the_clock_are_set_where_systemd_is_not_running() {
    on_a_machine(|machine| {
        machine.sh("ln -s /bin/false /usr/bin/timedatectl; sed -i s/UTC/LOCAL/ /etc/adjtime");
        machine.settles("timezone.system", "name: Asia/Tokyo");
        assert_eq!(machine.sh("cat /etc/timezone /etc/adjtime"), "Asia/Tokyo\n0.0 0 0.0\n0\nUTC\n");

        machine.sh("ln -sf /usr/share/zoneinfo/Etc/UTC /etc/localtime");
        machine.settles("timezone.system", "name: Asia/Tokyo");
    });
}

#[test]
fn a_kernel_parameter_is_listed_only_as_the_kernel_took_it() {
    on_a_machine(|machine| {
        let ttl = |value| format!("name: net.ipv4.ip_default_ttl, value: {value}");
        machine.sh("printf 'net.ipv4.ip_default_ttl=%s\n' 64 9 > /etc/sysctl.conf");
        machine.settles("sysctl.present", &ttl(64));
        assert_has(&machine.state("sysctl.present", &ttl(999)), "Invalid argument");
        let listed = "net.ipv4.ip_default_ttl=64\nnet.ipv4.ip_default_ttl = 64\n";
        assert_eq!(machine.sh("cat /etc/sysctl.conf"), listed);
    });
}

#[test]
fn kernel_modules_settle_however_they_are_spelt_built_or_listed() {
    on_a_machine(|machine| {
        let list = "/etc/modules-load.d/salt_managed.conf";
        machine.sh(&format!("printf 'dummy\ndummy_hcd' > {list}"));
        machine.settles("kmod.present", "mods: [nf-nat, ext4, bridge, stp], persist: true");
        machine.settles("kmod.absent", "name: dummy, persist: true, comment: false");
        assert_eq!(machine.sh(&format!("cat {list}")), "dummy_hcd\nnf-nat\next4\nbridge\nstp\n");
    });
}

#[test]
fn an_alternative_is_known_by_its_whole_path_and_stays_removed() {
    on_a_machine(|machine| {
        machine.sh("touch /opt/v3 /opt/v3.11; update-alternatives --install /opt/v v /opt/v3.11 1");
        machine
            .settles("alternatives.install", "name: v, link: /opt/v, path: /opt/v3, priority: 2");
        machine.settles("alternatives.remove", "name: v, path: /opt/v3");
        machine.settles("alternatives.remove", "name: v, path: /opt/v3.11");
        machine.sh("test ! -L /opt/v");
    });
}

#[test]
fn debconf_hides_a_password_in_a_dry_run_and_gets_booleans_as_it_reads_them() {
    on_a_machine(|machine| {
        let data = "data: {db/secret: {type: password, value: notreal}}";
        let plan = r#"None:  {"db/secret": "New value: (password hidden)"}"#;
        assert_eq!(machine.dry("debconf.set", data), plan);
        machine.settles("debconf.set", data);
        let answers =
            machine.sh("salt-call debconf.set db db/on boolean true; debconf-get-selections");
        assert_has(&answers, "db/on\tboolean\ttrue\n");
    });
}

#[test]
fn debconf_renders_a_template_of_answers() {
    on_a_machine(|machine| {
        machine.0.write("srv/salt/answers", "db db/name string {{ a }} {{ b }} {{ grains.os }}");
        let variables = "defaults: {a: 1, b: 2}, context: {b: 3}";
        let arguments = format!("source: salt://answers, template: jinja, {variables}");
        assert_starts(&machine.state("debconf.set_file", &arguments), "True: ");
        assert_has(&machine.sh("debconf-get-selections"), "db/name\tstring\t1 3 Debian\n");
    });
}

#[test]
fn access_lists_settle_and_lose_nothing_to_a_refusal() {
    on_a_machine(|machine| {
        machine.sh("mkdir '/opt/a \"b'; touch /opt/file; setfacl -m u:bob:r,d:u:bob:r /opt/a*");
        let folder = "name: '/opt/a \"b'";
        machine
            .settles("acl.present", "name: /opt/file, acl_type: user, acl_name: 1000, perms: rX");
        machine.settles("acl.present", "name: /opt/file, acl_type: other, perms: 6");
        machine.settles("acl.absent", &format!("{folder}, acl_type: 'd:user', acl_name: bob"));
        let forced = format!("{folder}, acl_type: user, acl_name: eve, perms: r, force: true");
        assert_starts(&machine.state("acl.present", &forced), "False: ");
        assert_has(&machine.sh("getfacl /opt/a*"), "\nuser:bob:r--\n");
    });
}
