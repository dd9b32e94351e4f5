//! Functions that come from an installed Salt.

use saltire_value::{Value, list};

use super::{call, each, minion_with, value};
use crate::support::{Implementation, assert_has, available, in_prepared_root};

fn option() -> Option<String> {
    let salt = Implementation::REFERENCE;
    available(&[salt]).then(|| format!("installed_salt: {}", salt.path("python").display()))
}

#[test]
fn only_what_saltire_lacks_is_borrowed_and_only_if_asked_for() {
    let Some(option) = option() else { return };
    let words = ["xml.get_value", "a.xml", ".//b"];
    let unasked = call(&minion_with("", &[]), &words).exits_with(255);
    assert_has(&unasked.stderr, "'xml.get_value' is not available.");

    let own = "import salt.utils.xmlutil\ndef f(): return __salt__['xml.get_value']('a.xml', 'b')";
    let minion = minion_with(&option, &[("_modules/own.py", own)]);
    minion.write("a.xml", "<a><b>text</b></a>");
    assert_eq!(value(&minion, &words), "text".into());
    assert_eq!(value(&minion, &["own.f"]), "text".into());
    let help = value(&minion, &["sys.doc", "xml", "cmd.run", "own"]);
    for (name, origin) in [
        ("xml.get_value", "From the installed Salt 3008.4."),
        ("cmd.run", "Built into Saltire."),
        ("own.f", "From the site's own "),
    ] {
        assert_has(help.get(name).unwrap().as_str().unwrap(), origin);
    }
    assert_has(&call(&minion, &["minion.kill"]).exits_with(255).stderr, "is not available");
    assert_eq!(value(&minion, &["sys.list_functions", "minion"]), list!["minion.list"]);
    minion.write("etc/salt/pki/master/minions/web", "");
    assert_eq!(value(&minion, &["minion.list"]).get("minions"), Some(&list!["web"]));
}

#[test]
fn an_extension_is_found_and_its_calls_reach_saltire() {
    let Some(option) = option() else { return };
    let minion = minion_with(&option, &[]);
    for (path, text) in [
        ("demo-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1\n"),
        ("demo-1.dist-info/entry_points.txt", "[salt.loader]\ndemo = demo\n"),
        ("demo/__init__.py", ""),
        ("demo/modules/demo.py", "def report(): return __salt__['test.versions_report']()"),
    ] {
        minion.write(&format!("library/{path}"), text);
    }
    let command = minion.command("salt-call").env("PYTHONPATH", minion.root().join("library"));
    assert_has(&command.args(["demo.report"]).run().success().stdout, "Saltire");
}

#[test]
fn x509_states_write_their_files_with_saltires_own() {
    let Some(option) = option() else { return };
    let minion = minion_with(&option, &[]);
    let key = minion.root().join("key.pem");
    let words = ["state.single", "x509.private_key_managed", key.to_str().unwrap(), "algo=ec"];
    for has_changes in [true, false] {
        let output = call(&minion, &words).success();
        assert_eq!((each(&output, "changes")[0].is_truthy(), &*output.stderr), (has_changes, ""));
    }
    assert_has(&std::fs::read_to_string(&key).unwrap(), "BEGIN PRIVATE KEY");
}

#[test]
fn a_python_without_salt_is_refused_by_name() {
    let minion = minion_with("installed_salt: /bin/false", &[]);
    assert_eq!(value(&minion, &["test.ping"]), true.into());
    let output = call(&minion, &["xml.get_value"]).exits_with(255);
    assert_has(&output.stderr, "`installed_salt` must be the Python of an installed Salt");
}

const DATABASE: &str = "
owner:
  postgres_user.present:
    - password: secret
shop:
  postgres_database.present:
    - owner: owner
    - require: [postgres_user: owner]
";

#[test]
fn postgres_states_manage_a_real_server() {
    let Some(option) = option() else { return };
    in_prepared_root("postgres.sh", || {
        let _server = Server;
        let minion = minion_with(&option, &[("db.sls", DATABASE)]);
        let run = |test| call(&minion, &["state.apply", "db", test]).success();
        let query =
            "psql -Atc \"select pg_get_userbyid(datdba) from pg_database where datname = 'shop'\"";
        let owner = || value(&minion, &["cmd.run", query, "runas=postgres", "cwd=/"]);

        assert_eq!(Value::from(each(&run("test=True"), "result")), list![(), ()]);
        assert_eq!(owner(), "".into());
        assert!(each(&run("test=False"), "changes").iter().all(Value::is_truthy));
        assert_eq!(owner(), "owner".into());
        assert!(!each(&run("test=False"), "changes").iter().any(Value::is_truthy));
    });
}

/// Stops the fixture's server.
struct Server;

impl Drop for Server {
    fn drop(&mut self) {
        crate::support::sh(
            "runuser -u postgres -- /srv/db/pg_ctl -D /srv/db/data -m immediate stop",
        );
    }
}
