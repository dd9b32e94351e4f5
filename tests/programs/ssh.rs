use super::ssh_server;
use crate::packages::{Host, read, with_host};
use crate::support::{assert_has, sh};

const KEYS: &str = "/srv/ann/.ssh/authorized_keys";

fn with_ssh(test: impl FnOnce(&Host) + Send) {
    with_host("ssh.sh", "", test);
}

#[test]
fn a_key_file_is_not_reached_through_a_planted_link() {
    with_ssh(|host| {
        let states = [
            ("ssh_auth.present", "name: AAAA, user: ann"),
            ("ssh_known_hosts.present", "name: a.test, user: ann, key: AAAA, enc: rsa"),
        ];
        sh("mkdir /srv/private; ln -s /srv/private /srv/ann/.ssh; chown -h ann /srv/ann/.ssh");
        states.iter().for_each(|(state, given)| host.refuses(state, given, "Refusing to follow"));
        sh("rm /srv/ann/.ssh; mkdir /srv/ann/.ssh; cd /srv/ann/.ssh
            ln -s /srv/private/new authorized_keys; ln -s /srv/private/new known_hosts
            chown -hR ann .");
        states.iter().for_each(|(state, given)| host.refuses(state, given, "Refusing to follow"));
        assert_eq!(host.output("ls /srv/private"), "");

        // A link to the user's own file is followed, and stays.
        sh(&format!(
            "install -o ann /dev/null /srv/ann/keys; ln -sf ../keys {KEYS}; chown -h ann {KEYS}"
        ));
        host.settle("ssh_auth.present", "name: AAAA, user: ann");
        assert_eq!(read("/srv/ann/keys"), "ssh-rsa AAAA \n");
    });
}

#[test]
fn authorized_keys_change_only_as_asked() {
    with_ssh(|host| {
        let odd = r#"command="ssh-add -l" ssh-rsa AAAA two  spaces"#;
        host.settle("ssh_auth.present", &format!("name: '{odd}', user: ann"));
        sh(&format!("echo 'future-type CCCC' >> {KEYS}"));
        host.settle("ssh_auth.present", "name: BBBB, user: ann, options: no-pty");
        assert_eq!(read(KEYS), format!("{odd}\nfuture-type CCCC\nno-pty ssh-rsa BBBB \n"));
        host.settle("ssh_auth.absent", "name: BBBB, user: ann");

        host.refuses("ssh_auth.manage", "user: ann, ssh_keys: [BBBB, 'no!key']", "Invalid public");
        host.refuses("ssh_auth.manage", "user: ann, ssh_keys: ''", "must be a list");
        host.refuses("ssh_auth.present", r#"name: BBBB, user: ann, comment: "a\nb""#, "Invalid");
        for state in ["ssh_auth.present", "ssh_auth.absent"] {
            host.refuses(state, "user: ann, source: 'salt://none'", "salt://none is missing");
        }
        assert_eq!(read(KEYS), format!("{odd}\nfuture-type CCCC\n"));
    });
}

#[test]
fn only_the_host_key_with_the_fingerprint_is_stored() {
    with_ssh(|host| {
        let _server = ssh_server();
        let pinned = |kind: &str| {
            let line = format!("cut -d' ' -f2 /srv/host_{kind}.pub | base64 -d | sha256sum");
            let pairs = host.output(&format!("{line} | cut -c-64 | sed 's/../&:/g; s/:$//'"));
            format!("name: 127.0.0.1, user: ann, fingerprint: '{}'", pairs.trim())
        };
        let kinds = || host.output("cut -d' ' -f2 /srv/ann/.ssh/known_hosts");
        host.settle("ssh_known_hosts.present", &pinned("ed25519"));
        assert_eq!(kinds(), "ssh-ed25519\n");
        host.settle("ssh_known_hosts.present", &pinned("ecdsa"));
        let wrong =
            host.state("ssh_known_hosts.present", "name: 127.0.0.1, user: ann, fingerprint: x");
        assert_has(&wrong, "False: Remote host public keys found but none");
        assert_eq!(kinds(), "ssh-ed25519\necdsa-sha2-nistp256\n");
    });
}

#[test]
fn a_known_host_is_stored_once_and_for_everyone() {
    with_ssh(|host| {
        let asked = "name: 127.0.0.1, enc: ecdsa, hash_known_hosts: false";
        let stored = || read("/etc/ssh/ssh_known_hosts");
        let line = || format!("127.0.0.1 {}\n", read("/srv/host_ecdsa.pub").trim());
        let server = ssh_server();
        host.settle("ssh_known_hosts.present", asked);
        assert_eq!(stored(), line());
        assert_eq!(host.output("stat -c %a /etc/ssh/ssh_known_hosts"), "644\n");

        drop(server);
        let _with_new_keys = ssh_server();
        let shared = format!("127.* {}", read("/srv/host_ed25519.pub"));
        std::fs::write("/etc/ssh/ssh_known_hosts", shared.clone() + &stored()).unwrap();
        host.settle("ssh_known_hosts.present", asked);
        assert_eq!(stored(), shared + &line());

        host.refuses("ssh_known_hosts.present", "name: a.test, key: AAAA", "Required argument");
        host.refuses("ssh_known_hosts.present", "name: '-v'", "not a valid host name");
    });
}

#[test]
fn a_passphrase_is_seen_in_a_key_of_either_format() {
    with_ssh(|host| {
        for (options, answer) in
            [("-N ''", "false"), ("-N phrase", "true"), ("-m PEM -N phrase", "true")]
        {
            sh(&format!("rm -f /srv/key; ssh-keygen -q -t ecdsa {options} -f /srv/key"));
            assert_eq!(host.answer(&["ssh.key_is_encrypted", "/srv/key"]), answer);
        }
    });
}
