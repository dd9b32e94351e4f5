//! Remotes behind HTTPS and SSH, on servers that each test starts.

use std::fs;
use std::path::Path;

use super::Repository;
use crate::support::Implementation::Saltire;
use crate::support::{
    Fleet, Invocation, Node, Port, assert_has, in_throwaway_root, sh, wait_until,
};

/// A new minion with one remote, and no copy of it.
fn minion_of(fleet: &Fleet, remote: &str) -> Node {
    let config = format!("fileserver_backend: [gitfs]\ngitfs_remotes: [{remote}]");
    fleet.keyless_minion(Saltire, "solo", &config)
}

/// All that a call prints as it reads `motd`. Neither that nor any file that it leaves has a secret.
#[track_caller]
fn read_motd(minion: &Node, variables: &[(&str, &Path)]) -> String {
    let words = ["--local", "--log-level=all", "cp.get_file_str", "salt://motd"];
    let call = minion.command("salt-call").args(words);
    let output = variables.iter().fold(call, |call, (name, value)| call.env(name, value)).run();
    let printed = output.stdout + &output.stderr;
    assert!(!printed.contains("hunter"), "{printed}");
    minion.shell("grep -r hunter . --exclude-dir=etc").run().exits_with(1);
    printed
}

#[test]
fn https_is_verified_and_a_password_is_on_no_command_line() {
    let (fleet, port) = (Fleet::new(), Port::reserve());
    Repository::new(&fleet).commit(&[("motd", "Welcome")]);
    let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
                       -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt";
    Invocation::new("openssl", fleet.path()).args(certificate.split(' ')).run().success();
    let _server = Invocation::new("python3", fleet.path())
        .args(["-c", include_str!("https_server.py"), &port.number.to_string()])
        .env("LOGIN", "deploy:hunter2 $'/%s")
        .spawn();
    wait_until("the server listens", || port.is_listening());

    let place = format!("127.0.0.1:{}/site", port.number);
    let with = |options: &str| minion_of(&fleet, &format!("'https://{place}': [{options}]"));
    let (login, authority) =
        (r#"user: deploy, password: "hunter2 $'/%s""#, fleet.path().join("server.crt"));
    let trust = [("GIT_SSL_CAINFO", &*authority)];

    let untrusted = read_motd(&with(login), &[("GIT_SSL_NO_VERIFY", Path::new("1"))]);
    assert_has(&untrusted, "certificate");
    assert_has(&untrusted, "has never been fetched");
    assert_has(&read_motd(&with(&format!("{login}, ssl_verify: false")), &[]), "Welcome");
    assert_has(
        &read_motd(&with("user: deploy, password: hunter3"), &trust),
        "Authentication failed",
    );
    assert_has(&read_motd(&with("base: master"), &trust), "terminal prompts disabled");

    // A helper of the operator's would write the password down, and a hook's variables lead astray.
    let minion = with(login);
    minion.write(".gitconfig", "[credential]\nhelper = store\n");
    assert_has(
        &read_motd(&minion, &[trust[0], ("GIT_OBJECT_DIRECTORY", Path::new("/nowhere"))]),
        "Welcome",
    );

    let in_url = minion_of(&fleet, &format!("'https://deploy:hunter2%20%24%27%2F%25s@{place}'"));
    assert_has(&read_motd(&in_url, &trust), "Welcome");
    let arguments = fs::read(fleet.path().join("arguments")).unwrap();
    let arguments = String::from_utf8_lossy(&arguments);
    assert!(arguments.contains("fetch") && !arguments.contains("hunter"), "{arguments}");
}

#[test]
fn ssh_takes_a_key_and_its_passphrase_and_checks_the_host() {
    in_throwaway_root(|| {
        let (fleet, port) = (Fleet::new(), Port::reserve());
        let repository = Repository::new(&fleet);
        repository.commit(&[("motd", "Welcome")]);
        let (keys, number) = (fleet.path().display(), port.number);
        sh(&format!(
            "cd {keys}; mkdir -p /run/sshd ~root/.ssh
             for key in host 'plain key' stranger; do ssh-keygen -qt ed25519 -N '' -f \"$key\"; done
             ssh-keygen -qt ed25519 -a 1 -N 'hunter2 $x' -f locked
             cat 'plain key.pub' locked.pub > authorized"
        ));
        let options = [
            format!("ListenAddress=127.0.0.1:{number}"),
            format!("HostKey={keys}/host"),
            format!("AuthorizedKeysFile={keys}/authorized"),
            "StrictModes=no".into(),
        ];
        let _server = Invocation::new("/usr/sbin/sshd", fleet.path())
            .args(["-D", "-e", "-f", "/dev/null"])
            .args(options.iter().flat_map(|option| ["-o", option]))
            .spawn();
        wait_until("the server listens", || port.is_listening());

        let url = format!("ssh://root@127.0.0.1:{number}{}", repository.folder.display());
        let read = |options: &str| {
            read_motd(&minion_of(&fleet, &format!("'{url}': [privkey: {keys}/{options}]")), &[])
        };
        let (plain, locked) = ("plain key", "locked, passphrase: hunter2 $x");
        for key in [plain, locked] {
            assert_has(&read(key), "Host key verification failed");
        }
        sh(&format!(
            "echo \"[127.0.0.1]:{number} $(cat {keys}/host.pub)\" > ~root/.ssh/known_hosts"
        ));
        for key in [plain, locked] {
            assert_has(&read(key), "Welcome");
        }
        for key in ["stranger", "locked", "locked, passphrase: hunter3"] {
            assert_has(&read(key), "Permission denied");
        }
    });
}
