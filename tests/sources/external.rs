//! External pillars and gpg: on a master, and where they fail.

use std::os::unix::fs::symlink;

use saltire_value::{Value, list, map};

use super::{call, errors, pillar};
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, assert_has};

/// `@` in the master's options stands for its root.
fn pair(fleet: &Fleet, config: &str, minion_config: &str) -> (Node, Node) {
    let root = fleet.path().join("master");
    let mut master = fleet.master(Saltire, &config.replace('@', root.to_str().unwrap()));
    master.start();
    (master, fleet.minion(Saltire, "web", minion_config))
}

/// Makes a key in the node's folder `home`, and encrypts `text` to it, as a YAML string.
pub(super) fn seal(node: &Node, home: &str, text: &str) -> String {
    let gpg = format!("gpg --homedir {home} --batch --quiet");
    let make_key = format!("{gpg} --passphrase '' --quick-generate-key salt future-default");
    let line = format!("mkdir -m 700 {home} && {make_key} </dev/null && {gpg} -aer salt");
    format!("{:?}", node.shell(&line).stdin(text).run().success().stdout)
}

#[test]
fn an_external_pillar_that_fails_is_an_error_and_no_state_runs() {
    for (source, cause) in [
        ("cmd_yaml: 'echo a: 1; exit 3'", "cmd_yaml: the command exited with 3."),
        ("cmd_yaml: 'echo [hidden'", "cmd_yaml: what the command printed is not YAML."),
        ("cmd_yaml: echo text", "cmd_yaml: it gave a str, not a dictionary"),
        ("cmd_json: 'true'", "cmd_json: what the command printed is not JSON."),
        ("cmd_json: /no/such/hidden", "cmd_json: the command "),
        ("file_tree: {root_dir: @/absent}", "file_tree: there is no folder "),
        ("file_tree: {root_dir: tree}", "file_tree: root_dir is relative, and no pillarenv"),
        ("file_tree: {root_dir: @/tree}", "/tree/hosts/solo/broken'"),
        ("file_tree: {root_dir: @/tree, folow: 1}", "folow"),
        (
            "file_tree: {root_dir: @/barred, template: true, renderer_blacklist: [jinja]}",
            "asks for the renderer 'jinja', which is barred",
        ),
        ("stack: @/absent.cfg", "stack: there is no file "),
        ("stack: @/stack/yaml.cfg", "/stack/bad.yml is not YAML."),
        ("stack: @/stack/list.cfg", "/stack/list.yml does not render to a dictionary"),
        ("stack: @/stack/up.cfg", "is outside the folder of "),
        ("vault: {}", "vault: there is no such external pillar"),
    ] {
        let fleet = Fleet::new();
        let source = source.replace('@', fleet.path().join("solo").to_str().unwrap());
        let config =
            format!("file_client: local\next_pillar:\n  - {source}\n  - cmd_yaml: 'echo b: 2'");
        let minion = fleet.keyless_minion(Saltire, "solo", &config);
        for (path, content) in [
            ("tree/hosts/solo/sound", "1"),
            ("barred/hosts/solo/a", "a: 1"),
            ("stack/yaml.cfg", "bad.yml"),
            ("stack/bad.yml", "[hidden"),
            ("stack/list.cfg", "list.yml"),
            ("stack/list.yml", "[1]"),
            ("stack/up.cfg", "../barred/hosts/solo/a"),
            ("srv/salt/touch.sls", "touch ran: cmd.run"),
        ] {
            minion.write(path, content);
        }
        symlink("nowhere", minion.root().join("tree/hosts/solo/broken")).unwrap();

        let pillar = pillar(&minion);
        assert_has(&errors(&pillar), cause);
        assert!(!errors(&pillar).contains("hidden"), "{pillar:?}");
        assert_eq!((pillar.get("a"), pillar.get("b")), (None, Some(&2.into())));
        let run = minion.run("salt-call", &["state.apply", "touch"]);
        assert_has(&run.stdout, "Pillar failed to render");
        assert_ne!(run.code, 0);
    }
}

#[test]
fn an_id_never_becomes_shell_text() {
    let fleet = Fleet::new();
    let (master, _) = pair(&fleet, "ext_pillar: [cmd_yaml: 'cd @; echo id: %s']", "");
    let minion = fleet.minion(Saltire, "a;touch ran", "");
    assert_has(&errors(&pillar(&minion)), "the id 'a;touch ran' is not safe to put in a command");
    assert!(!master.root().join("ran").exists());
}

#[test]
fn a_master_gives_each_minion_its_own_files_and_secrets() {
    let fleet = Fleet::new();
    let config = "ext_pillar: [file_tree: {root_dir: @/tree}]\ndecrypt_pillar: [token]\n\
                  nodegroups: {a: [web], b: 'w*', c: 'db*'}";
    let (master, minion) = pair(&fleet, config, "grains: {gpg_keydir: /nowhere}");
    let secret = seal(&master, "etc/salt/gpgkeys", "s3cret\n");
    master.write("srv/pillar/top.sls", "base: {'*': [a, b]}");
    master.write("srv/pillar/a.sls", format!("#!yaml|gpg\npassword: {secret}"));
    master.write("srv/pillar/b.sls", format!("token: {secret}"));
    for (path, content) in [
        ("nodegroups/a/x", "a"),
        ("nodegroups/a/y", "a"),
        ("nodegroups/a/z", "a"),
        ("nodegroups/b/y", "b"),
        ("nodegroups/c/y", "c"),
        ("nodegroups/undeclared/y", "u"),
        ("hosts/web/z", "own"),
        ("hosts/db/z", "db"),
    ] {
        master.write(&format!("tree/{path}"), content);
    }
    master.write("tree/hosts/web/binary", [0xff, 0]);
    let mut found = pillar(&minion).into_map().unwrap();
    assert!(found.remove("binary").is_some());
    let expected =
        map! { "password" => "s3cret", "token" => "s3cret", "x" => "a", "y" => "b", "z" => "own" };
    assert_eq!(found, expected);

    // What a minion sends is not decrypted for it.
    let sent = format!("pillar={{token: {secret}}}");
    let returned = call(&minion, &["pillar.items", "unmask=True", &sent]);
    assert_has(returned.get("token").and_then(Value::as_str).unwrap(), "BEGIN PGP MESSAGE");

    master.write("srv/pillar/b.sls", format!("token: {}", seal(&master, "other", "x")));
    let errors = errors(&pillar(&minion));
    assert_has(&errors, "Failed to decrypt pillar key 'token': Could not decrypt a message");
    assert_has(&errors, "No secret key");
    assert!(!master.log().contains("s3cret"));
}

#[test]
fn a_minion_decrypts_the_pillar_argument_when_asked() {
    let fleet = Fleet::new();
    let minion = fleet.keyless_minion(Saltire, "solo", "file_client: local");
    let secret = seal(&minion, "etc/salt/gpgkeys", "token: s3cret");
    let one_value = format!("pillar={{line: {secret}}}");
    let returned = call(&minion, &["pillar.items", "unmask=True", &one_value, "pillar_enc=gpg"]);
    assert_eq!(returned.get("line"), Some(&"token: s3cret".into()));

    minion.write("srv/salt/show.sls", "{{ pillar.token }}: test.nop");
    let whole = format!("pillar={}", secret.trim_matches('"'));
    let run = minion.run("salt-call", &["state.apply", "show", &whole, "pillar_enc=gpg"]);
    assert_has(&run.success().stdout, "ID: s3cret");
    let run = minion.run("salt-call", &["state.apply", "show", &whole, "pillar_enc=rot13"]);
    assert_has(&(run.stdout + &run.stderr), "'pillar_enc' can only be gpg, not 'rot13'");
}

#[test]
fn a_minion_steers_no_external_pillar_unless_it_is_allowed_to() {
    let fleet = Fleet::new();
    let config = "ext_pillar: [stack: {'pillar:role': {db: @/stack/db.cfg}}]\n\
                  on_demand_ext_pillar: [cmd_json]\npillar_cache: true";
    let (master, minion) = pair(&fleet, config, "");
    master.write("stack/db.cfg", "db.yml");
    master.write("stack/db.yml", "password: of-db");
    let steered = call(&minion, &["pillar.items", "unmask=True", "pillar={role: db}"]);
    assert_eq!(steered, map! { "role" => "db" }.into());

    let ext = |external: &str| call(&minion, &["pillar.ext", external, "unmask=True"]);
    let touch = format!("{{cmd_yaml: touch {}/ran}}", master.root().display());
    assert_has(&errors(&ext(&touch)), "cmd_yaml: `on_demand_ext_pillar` does not allow it");
    assert!(!master.root().join("ran").exists());

    master.write("extra.json", r#"{"extra": [1]}"#);
    let cat = format!("{{cmd_json: cat {}/extra.json}}", master.root().display());
    assert_eq!(ext(&cat), map! { "extra" => list![1] }.into());
    assert_eq!(pillar(&minion), map! {}.into());
}
