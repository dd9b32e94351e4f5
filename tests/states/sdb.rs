//! `sdb://` references: the drivers that only Salt 3006 has, and where we are stricter.

use std::os::unix::fs::PermissionsExt;

use saltire_value::{Value, list, map};

use super::call;
use crate::support::Implementation::{self, Salt, Saltire};
use crate::support::{Fleet, Node, assert_has, available};

fn minion(config: &str) -> Node {
    let minion =
        Fleet::new().keyless_minion(Saltire, "solo", &format!("file_client: local\n{config}"));
    let profiles = format!(
        "table: {{driver: sqlite3, database: {}/sdb.sqlite}}\n\
         bank: {{driver: cache, bank: kept}}\nvars: {{driver: env}}\nfar: {{driver: vault}}",
        minion.root().display()
    );
    minion.write("etc/salt/minion.d/sdb.conf", profiles);
    minion
}

#[track_caller]
fn ask(minion: &Node, who: Implementation, words: &[&str]) -> Value {
    let command = minion.command_of(who, "salt-call").args(["--out=json"]).args(words);
    command.run().success().json().get("local").unwrap().clone()
}

#[test]
fn salt_and_saltire_read_what_the_other_stored() {
    let salt = Salt("3006.29");
    if !available(&[salt]) {
        return;
    }
    let stored = Value::from(map! { "é" => list![1, "b", ()] });
    for (writer, reader) in [(salt, Saltire), (Saltire, salt)] {
        let minion = minion("");
        let each = |who, call: &str| {
            let template =
                "{% for uri in 'sdb://table/a', 'sdb://bank/a', 'sdb://bank/a?bank=b' %}";
            let template = format!("{template}\n- {{{{ {call} | json }}}}\n{{% endfor %}}");
            minion.write("srv/salt/t", template);
            ask(&minion, who, &["slsutil.renderer", "salt://t"])
        };
        let answers = each(writer, "salt['sdb.set'](uri, {'é': [1, 'b', none]})");
        assert_eq!(answers, list![true, stored.clone(), stored.clone()]);
        let found = each(reader, "salt['sdb.get'](uri)");
        assert_eq!(found, vec![stored.clone(); 3].into());
        let missing = each(reader, "salt['sdb.get'](uri | replace('/a', '/none'))");
        assert_eq!(missing, list![(), map! {}, map! {}]);
    }
}

#[test]
fn a_generated_secret_is_made_once_and_kept_private() {
    let minion = minion("");
    for (uri, file) in
        [("sdb://table/key", "sdb.sqlite"), ("sdb://bank/key", "var/cache/salt/minion/kept/key.p")]
    {
        let racers =
            [(); 4].map(|()| call(&minion, &["sdb.get_or_set_hash", uri, "length=30"]).spawn());
        let secrets = racers.map(|racer| racer.finish().success().json().get("local").cloned());
        let stored = ask(&minion, Saltire, &["sdb.get", uri]);
        assert_eq!(stored.as_str().unwrap().len(), 30);
        assert!(secrets.iter().all(|secret| secret.as_ref() == Some(&stored)), "{secrets:?}");
        assert_eq!(
            minion.root().join(file).metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
    assert_eq!(ask(&minion, Saltire, &["sdb.delete", "sdb://bank/key"]), true.into());
    assert_eq!(ask(&minion, Saltire, &["sdb.get", "sdb://bank/key"]), map! {}.into());
}

#[test]
fn a_reference_is_never_passed_off_as_its_value() {
    let with_data = minion("password: sdb://far/db");
    for (words, cause) in [
        (&["config.get", "password"][..], "does not support the sdb driver 'vault'"),
        (&["sdb.get_or_set_hash", "sdb://misspelt/key"], "\"misspelt\" wasnt found"),
        (&["sdb.set", "sdb://bank/../key", "a"], "must stay inside the cache"),
    ] {
        assert_has(&call(&with_data, words).run().exits_with(1).stderr, cause);
    }
    let with_option = call(&minion("master_finger: sdb://far/finger"), &["test.ping"]).run();
    assert_ne!(with_option.code, 0);
    assert_has(&with_option.stderr, "master_finger: cannot resolve sdb://far/finger");
    let unset = call(&minion("master_finger: sdb://vars/UNSET"), &["-l", "info", "test.ping"])
        .run()
        .success();
    assert_has(&unset.stderr, "master_finger: sdb://vars/UNSET has no value");
}

#[test]
fn a_grain_does_not_open_the_masters_databases() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "vars: {driver: env}");
    let minion = fleet.minion(Saltire, "m", "");
    minion.write("etc/salt/grains", "wish: sdb://vars/LANG");
    master.write("srv/pillar/top.sls", "base: {'*': [own]}");
    let pillar = "asked: {{ salt['config.get']('wish') }}\n\
        again: {{ salt['config.get']('grains:wish') }}\n\
        given: {{ salt['sdb.get']('sdb://vars/LANG') }}";
    master.write("srv/pillar/own.sls", pillar);
    master.start();
    let wish = "sdb://vars/LANG";
    let pillar = ask(&minion, Saltire, &["pillar.items", "unmask=True"]);
    assert_eq!(pillar, map! { "asked" => wish, "again" => wish, "given" => "C.UTF-8" }.into());
}
