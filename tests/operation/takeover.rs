//! Our daemons on the folders of a real Salt, and that Salt on them again afterwards.

use std::fs;

use saltire_value::map;

use super::http;
use crate::daemons::pair;
use crate::support::Implementation::{self, Salt, Saltire};
use crate::support::{Fleet, Node, Port, assert_has, available, wait_until};

const KEYS: &str = "salt-key -L; cd etc/salt/pki/master; cat master.p* minions/*";

fn say(node: &Node, line: &str) -> String {
    node.shell(line).run().success().stdout
}

fn take_over_and_go_back(salt: Implementation) {
    if !available(&[salt]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(salt, "timeout: 60");
    let mut minion = fleet.minion(salt, "web", "mine_functions: {test.echo: [mined]}");
    let config = fs::read_to_string(minion.config_file()).unwrap();
    fs::write(minion.config_file(), config.replace("id: 'web'\n", "")).unwrap();
    minion.write("etc/salt/minion_id", "web");
    master.start();
    minion.start();
    master.wait_for(&[&minion]);
    let set_up = "salt web grains.setval,schedule.add,mine.update,saltutil.refresh_pillar \
        role front , nightly function=test.ping hours=9 , ,";
    say(&master, set_up);
    let jid = say(&master, "salt web test.echo before --show-jid | sed -n 's/^jid. //p'");
    let cached = "salt-run --out=json cache.grains tgt=web; salt-run --out=json cache.mine tgt=web";
    wait_until("Salt has cached the grain and the mine", || {
        let cached = say(&master, cached);
        cached.contains("front") && cached.contains("mined")
    });
    let keys = say(&master, KEYS);

    minion.stop();
    master.stop();
    (master.implementation, minion.implementation) = (Saltire, Saltire);
    master.start();
    for fact in ["front", "mined"] {
        assert_has(&say(&master, cached), fact);
    }
    assert_eq!(say(&master, &format!("salt-run --out=txt jobs.lookup_jid {jid}")), "web: before\n");
    let works = |master: &Node, minion: &Node| {
        master.wait_for(&[minion]);
        assert_has(&say(master, "salt -G role:front schedule.list"), "nightly");
        assert_eq!(say(master, KEYS), keys);
    };
    minion.start();
    works(&master, &minion);
    say(&master, "salt web grains.setval,schedule.add rack 7 , hourly function=test.ping hours=1");
    assert_has(&say(&master, "salt-run manage.versions"), "1 of 1 minions");

    minion.stop();
    master.stop();
    (master.implementation, minion.implementation) = (salt, salt);
    master.start();
    minion.start();
    works(&master, &minion);
    let kept = say(&master, "salt web grains.get,schedule.list rack , --out=yaml");
    assert_has(&kept, "grains.get: 7");
    assert_has(&kept, "hourly");
}

#[test]
fn of_3006() {
    take_over_and_go_back(Salt("3006.29"));
}

#[test]
fn of_3007() {
    take_over_and_go_back(Salt("3007.16"));
}

#[test]
fn of_3008() {
    take_over_and_go_back(Implementation::REFERENCE);
}

#[test]
fn salts_own_api_runs_jobs_through_our_master() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let (fleet, port) = (Fleet::new(), Port::reserve());
    let users = fleet.path().join("users");
    fs::write(&users, "ann:sesame\n").unwrap();
    let config = format!(
        "timeout: 60\nexternal_auth: {{file: {{^filename: {}, ann: [test.echo, '@wheel']}}}}\n\
         netapi_enable_clients: [local, wheel]\n\
         rest_cherrypy: {{host: 127.0.0.1, port: {}, disable_ssl: true}}",
        users.display(),
        port.number
    );
    let (master, _minion) = pair(&fleet, &config, "");
    let api = master.command_of(Implementation::REFERENCE, "salt-api").spawn();
    wait_until("salt-api listens", || http(&port, "GET /", "").is_some());

    let run = |password: &str, client: &str, fun: &str| {
        let call = map! {
            "eauth" => "file", "username" => "ann", "password" => password,
            "client" => client, "tgt" => "web", "fun" => fun, "arg" => vec!["hello"],
        };
        let call = saltire_value::python::repr(&call.into()).replace('\'', "\"");
        http(&port, "POST /run", &format!("[{call}]")).unwrap_or_else(|| panic!("{}", api.stderr()))
    };
    assert_eq!(
        run("sesame", "local", "test.echo"),
        (200, r#"{"return": [{"web": "hello"}]}"#.into())
    );
    assert_eq!(run("guess", "local", "test.echo").0, 401);
    assert_eq!(run("sesame", "local", "cmd.run").0, 401);
    let (status, session) =
        http(&port, "POST /login", r#"{"eauth": "file", "username": "ann", "password": "sesame"}"#)
            .unwrap();
    assert_eq!(status, 200);
    assert_has(&session, r#""user": "ann""#);
}
