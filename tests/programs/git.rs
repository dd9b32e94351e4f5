use std::path::Path;

use super::ssh_server;
use crate::packages::{Host, read, with_host};
use crate::support::{assert_has, sh};

const SITE: &str = "name: /srv/origin, target: /srv/site";

fn with_git(test: impl FnOnce(&Host) + Send) {
    with_host("git.sh", "", test);
}

#[test]
fn a_dry_run_of_git_foresees_what_a_real_one_does() {
    with_git(|host| {
        host.settle("git.latest", SITE);
        sh("git -C /srv/origin tag v3; git -C /srv/site tag mine");
        assert_has(
            &host.settle("git.latest", SITE),
            r#"{"deleted_tags": ["mine"], "new_tags": ["v3"]}"#,
        );

        let mirror = "name: /srv/origin, target: /srv/mirror, mirror: true";
        host.settle("git.latest", mirror);
        sh("cd /srv/origin; advance c");
        host.settle("git.latest", mirror);

        sh("git -C /srv/origin tag v4");
        let untagged = host.settle("git.latest", &format!("{SITE}, fetch_tags: false"));
        assert!(!untagged.contains("new_tags"), "{untagged}");
        host.settle(
            "git.latest",
            "name: 'file:///srv/origin', target: /srv/thin, rev: master, depth: 1",
        );
        assert_eq!(host.output("git -C /srv/thin rev-list --all --count"), "1\n");
    });
}

#[test]
fn a_git_state_changes_things_once() {
    with_git(|host| {
        let short = host.output("git -C /srv/origin rev-parse --short side");
        host.settle("git.detached", &format!("{SITE}, rev: v1"));
        host.settle("git.detached", &format!("{SITE}, rev: '{}'", short.trim()));
        host.refuses(
            "git.detached",
            "name: /srv/origin, target: /srv/new, rev: none, force_clone: true",
            "'none' does not exist",
        );

        let other = "target: /srv/other, name: /srv/origin";
        sh("mkdir /srv/other");
        host.settle("git.cloned", other);
        host.settle("git.latest", &format!("{other}, rev: v2, branch: release"));
        sh("cp -a /srv/origin /srv/moved; cd /srv/moved; advance c");
        host.settle(
            "git.latest",
            "target: /srv/other, name: /srv/moved, rev: master, branch: master",
        );
        assert_eq!(host.output("git -C /srv/other rev-parse --abbrev-ref @{u}"), "origin/master\n");

        sh("cd /srv/other; git config a.b 1; git config a.c 2");
        let unset = host.settle("git.config_unset", r"name: 'a\..', repo: /srv/other");
        assert_has(&unset, r#"{"a.b": ["1"], "a.c": ["2"]}"#);
    });
}

#[test]
fn git_destroys_nothing_unasked() {
    with_git(|host| {
        host.settle("git.latest", &format!("{SITE}, rev: v2"));
        sh("cd /srv/site; echo mine > b; git tag -f v2 v1^{}");
        host.refuses("git.latest", &format!("{SITE}, rev: v2"), "doesn't match the local SHA1");
        let last = host.output("git -C /srv/origin rev-parse HEAD");
        assert_has(&host.state("git.latest", &format!("{SITE}, rev: '{}'", last.trim())), "False");
        assert_eq!(read("/srv/site/b"), "mine\n");

        sh("mkdir -p /srv/site/inner/.git; echo mine > /srv/site/a");
        let inner = "name: /srv/origin, target: /srv/site/inner, force_reset: true";
        host.refuses("git.latest", inner, "not a git repository");
        assert_eq!(read("/srv/site/a"), "mine\n");

        sh("mkdir /srv/full; touch /srv/full/file");
        let unreachable = "name: /srv/none, target: /srv/full, rev: v1, force_clone: true";
        host.refuses("git.detached", unreachable, "Failed to check remote refs");
        assert!(Path::new("/srv/full/file").exists());
    });
}

#[test]
fn git_takes_no_name_for_an_option_and_shows_no_password() {
    with_git(|host| {
        for argument in ["rev", "branch", "remote"] {
            host.refuses(
                "git.latest",
                &format!("{SITE}, {argument}: '--help'"),
                "cannot start with",
            );
        }
        host.refuses("git.cloned", "name: '--help', target: /srv/site", "cannot start with");

        // Nothing listens on the throwaway root's own loopback.
        let words =
            ["git.clone", "/srv/site", "https://127.0.0.1/a", "https_user=me", "https_pass=sesame"];
        let output = host.call(&words).args(["-l", "debug"]).run().exits_with(1);
        let shown = output.stdout + &output.stderr;
        assert!(
            shown.contains("https://<redacted>@127.0.0.1/a") && !shown.contains("sesame"),
            "{shown}"
        );
    });
}

#[test]
fn an_identity_reaches_a_remote_and_its_submodules_unless_the_host_has_changed() {
    with_git(|host| {
        let tree = host.0.root().join("srv/salt");
        sh(&format!(
            "mkdir -p {0} /srv/ann/.ssh; cd {0}; usermod -p '*' ann
            for key in wrong right; do ssh-keygen -q -t ed25519 -N '' -f $key; done
            cp right.pub /srv/ann/.ssh/authorized_keys
            cp -a /srv/origin /srv/part; cd /srv/origin
            git -c protocol.file.allow=always submodule -q add ../part; advance c
            chown -R ann /srv/ann /srv/origin /srv/part",
            tree.display()
        ));
        let site =
            "name: 'ann@127.0.0.1:/srv/origin', target: /srv/ann/site, user: ann, submodules: true";
        let keyed = format!("{site}, identity: [/srv/none, 'salt://wrong', 'salt://right']");
        let server = ssh_server();
        host.refuses(
            "git.latest",
            &format!("{site}, identity: 'salt://wrong'"),
            "Permission denied",
        );
        host.settle("git.latest", &keyed);
        assert_eq!(read("/srv/ann/site/part/b"), "line\n");
        assert_eq!(host.output("find /tmp -name identity -o -path '*/cache/*' -name right"), "");

        drop(server);
        let _with_new_keys = ssh_server();
        host.refuses("git.latest", &keyed, "Host key verification failed");
    });
}
