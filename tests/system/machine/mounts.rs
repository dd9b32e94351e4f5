use super::{Machine, assert_starts, on_a_machine};
use crate::support::assert_has;

fn tmpfs(opts: &str) -> String {
    format!("name: /mnt/a, device: a, fstype: tmpfs, mkmnt: true, opts: '{opts}'")
}

fn options(machine: &Machine, point: &str) -> String {
    machine.sh(&format!("findmnt --noheadings --output OPTIONS {point}"))
}

#[test]
fn mount_options_are_compared_as_the_kernel_shows_them() {
    on_a_machine(|machine| {
        machine.settles("mount.mounted", &tmpfs("size=1M,mode=0750,uid=ann,exec,x-own.note"));
        machine.settles("mount.mounted", &tmpfs("size=1M,mode=0750,uid=ann,exec,x-own.note,nodev"));
        assert_has(&options(machine, "/mnt/a"), "nodev");
        machine.settles("mount.mounted", &tmpfs("size=1%,nr_inodes=1k"));
        machine.settles("mount.mounted", &tmpfs("size=2m,nodev"));
        for drift in ["size=3m", "dev"] {
            machine.sh(&format!("mount -o remount,{drift} /mnt/a"));
            machine.settles("mount.mounted", &tmpfs("size=2m,nodev"));
            assert_has(&options(machine, "/mnt/a"), "nodev,relatime,size=2048k");
        }
    });
}

#[test]
fn a_remount_that_fails_is_a_failure_and_a_dry_run_makes_none() {
    on_a_machine(|machine| {
        machine.state("mount.mounted", &tmpfs("nodev"));
        let fstab = machine.sh("cat /etc/fstab");
        assert_starts(&machine.state("mount.mounted", &tmpfs("nonsense")), "False: mount: ");
        assert_eq!(machine.sh("cat /etc/fstab"), fstab);

        let watching = format!(
            "{{a: test.succeed_with_changes, b: {{mount.mounted: [{}, watch: [a]]}}}}",
            tmpfs("nodev")
        );
        machine.sh("mount -o remount,noexec /mnt/a");
        assert_eq!(machine.apply(&watching, true), "None: /mnt/a would be remounted {}");
        assert_has(&options(machine, "/mnt/a"), "noexec");
        assert_eq!(machine.apply(&watching, false), "True: /mnt/a remounted {}");
        assert_starts(&options(machine, "/mnt/a"), "rw,nodev,relatime");
    });
}

#[test]
fn a_bind_mount_shows_its_own_source_and_stays_read_only() {
    on_a_machine(|machine| {
        machine
            .sh("mkdir /mnt/a; mount -t tmpfs -o nodev a /mnt/a; mkdir /mnt/a/x; touch /mnt/a/x/y");
        let bind = |source| {
            format!("name: /mnt/b, device: {source}, fstype: none, mkmnt: true, opts: 'bind,ro'")
        };
        machine.settles("mount.mounted", &bind("/mnt/a"));
        assert_has(&machine.sh("cat /etc/fstab"), "\tbind,");
        machine.sh("umount /mnt/b; mount /mnt/b");
        assert_starts(&options(machine, "/mnt/b"), "ro,nodev");

        machine.settles("mount.mounted", &bind("/mnt/a/x"));
        assert_eq!(machine.sh("ls /mnt/b"), "y\n");
    });
}

#[test]
fn nothing_is_unmounted_for_a_device_that_is_absent_or_elsewhere() {
    on_a_machine(|machine| {
        machine.sh("for it in a b; do mkdir /mnt/$it; mount -t tmpfs $it /mnt/$it; done");
        // In place of the host's disks.
        machine.sh("ln -sf /bin/true /usr/sbin/blkid");
        for device in ["/dev/absent", "UUID=0a1b", "LABEL=absent"] {
            let arguments = format!("name: /mnt/a, device: {device}, fstype: ext4");
            assert_starts(&machine.state("mount.mounted", &arguments), "False: ");
        }
        let outcome = machine.state("mount.unmounted", "name: /mnt/a, device: b");
        assert_eq!(outcome, "False: /mnt/a is mounted from a, not from b {}");
        machine.sh("mountpoint /mnt/a; mountpoint /mnt/b");

        machine.settles("mount.unmounted", "name: /mnt/a/");
        machine.sh("! mountpoint /mnt/a");
    });
}

#[test]
fn the_fstab_stays_sound_and_a_dry_run_foresees_its_changes() {
    on_a_machine(|machine| {
        machine
            .sh("touch /run/swap; swapon /run/swap; printf '/run/swap none swap sw' > /etc/fstab");
        machine.settles("mount.mounted", "name: /mnt/a b, device: c d, fstype: tmpfs, mkmnt: true");
        machine.settles("mount.swap", "name: /run/swap");
        let outcome = machine.state("mount.fstab_absent", "name: other, fs_file: /mnt/a b");
        assert_has(&outcome, "already missing in /etc/fstab. {}");
        assert_eq!(
            machine.sh("cat /etc/fstab"),
            "/run/swap\t\tnone\tswap\tdefaults\t0 0\nc\\040d\t\t/mnt/a\\040b\ttmpfs\tdefaults\t0 0\n"
        );
    });
}

#[test]
fn a_device_is_known_by_its_tags() {
    on_a_machine(|machine| {
        // A tmpfs may bear any name, so one stands in for a disk.
        let blkid = r#"#!/bin/sh\necho "/run/disk: LABEL=\\"data\\" UUID=\\"0A1B\\"""#;
        machine.sh(&format!(
            "rm /usr/sbin/blkid; printf '{blkid}' > /usr/sbin/blkid; chmod +x /usr/sbin/blkid"
        ));
        machine.sh(
            "mkdir /mnt/a; touch /run/disk; ln -s disk /run/link; mount -t tmpfs /run/disk /mnt/a",
        );
        for device in ["LABEL=data", "UUID=0a1b", "/run/link"] {
            let arguments =
                format!("name: /mnt/a, device: {device}, fstype: tmpfs, persist: false");
            assert_eq!(
                machine.state("mount.mounted", &arguments),
                "True: Target was already mounted {}"
            );
        }
        let entry =
            "name: LABEL=data, fs_file: /mnt/b, fs_vfstype: xfs, mount: false, mount_by: uuid";
        machine.settles("mount.fstab_present", entry);
        assert_has(&machine.sh("cat /etc/fstab"), "UUID=0A1B\t\t/mnt/b\txfs\t");
    });
}
