//! All that a master and a minion must do together. Real Salt is slow to start, so one pair does it all.

use std::fs;
use std::time::Duration;

use saltire_value::{Map, Value, list, map, yaml};

use crate::support::{
    Events, Fleet, Implementation, Node, Tally, assert_has, available, wait_until,
};

const TEN_MEGABYTES: usize = 10 << 20;

/// Longer than the 10 s between Salt's PINGs and the 30 s that it then waits.
const IDLE_SPELL: Duration = Duration::from_secs(45);

pub fn take(master: Implementation, minion: Implementation) {
    if !available(&[master, minion]) {
        return;
    }
    let fleet = Fleet::new();
    let options = "timeout: 60\nloop_interval: 2\nmax_event_size: 33554432\nfile_recv: true\n\
                   peer: {web: [test.arg]}\npeer_run: {web: [mine.get]}";
    let mut master = fleet.master(master, options);
    // Once it has lost its master, a 3007 minion reconnects for ever unless it sees this port in use.
    let port = fleet.publish_port().number;
    let config =
        format!("grains: {{role: frontend}}\nmax_event_size: 33554432\npublish_port: {port}");
    let mut minion = fleet.unaccepted_minion(minion, "web", &config);
    master.write("srv/pillar/top.sls", "base: {'*': [site]}");
    master.write("srv/pillar/site.sls", "{site: north, mine_functions: {test.echo: [mined]}}");
    master.start();
    minion.start();

    accept_the_key(&master, &minion);
    pass_values_of_every_type(&master);
    pass_ten_megabytes_each_way(&master, &minion);
    fetch_files(&master, &minion);
    target_by_grain_and_call_back(&master, &minion);
    use_the_mine(&master);
    publish_as_a_peer(&master, &minion);
    push_files(&master, &minion);
    rotate_the_key(&fleet, &master, &minion);
    restart_the_master(&mut master, &minion);

    std::thread::sleep(IDLE_SPELL);
    runs_once(&master, &minion, "after-idling");
}

/// Runs a function on the minion. YAML is the output that keeps every type apart.
#[track_caller]
pub fn call(master: &Node, args: &[&str]) -> Value {
    let output = master.run("salt", &[&["--out=yaml", "web"], args].concat()).success();
    yaml::load(&output.stdout).unwrap().get("web").unwrap().clone()
}

#[track_caller]
fn runs_once(master: &Node, minion: &Node, name: &str) {
    let tally = Tally::new(minion, name);
    assert_eq!(call(master, &["cmd.run", &tally.command()]), "done".into());
    assert_eq!(tally.runs().len(), 1);
}

fn accept_the_key(master: &Node, minion: &Node) {
    wait_until("the key is pending", || master.pki_dir().join("minions_pre/web").exists());
    let events = Events::of(master);
    master.run("salt-key", &["-y", "-a", "web"]).success();
    assert_has(
        events.wait_for("salt/minion/web/start").get_str("data").unwrap(),
        "Minion web started at",
    );
    master.wait_for(&[minion]);
    assert_eq!(call(master, &["test.ping"]), true.into());

    let pem = |path| fs::read_to_string(path).unwrap().trim().to_owned();
    assert_eq!(
        pem(minion.pki_dir().join("minion_master.pub")),
        pem(master.pki_dir().join("master.pub"))
    );
}

fn pass_values_of_every_type(master: &Node) {
    let sent = "[null, true, -7, 18446744073709551615, 1.5, héllo ☃ 日本, !!binary /wD+, {1: one, 2: [{}]}]";
    let (binary, keyed) =
        (Value::Bytes(vec![0xff, 0, 0xfe]), map! { 1 => "one", 2 => list![map! {}] });
    let expected = list![(), true, -7, u64::MAX, 1.5, "héllo ☃ 日本", binary, keyed];
    assert_eq!(call(master, &["test.echo", sent]), expected);
    assert_eq!(call(master, &["test.echo", &format!("text={sent}")]), expected);

    let both = map! { "test.ping" => true, "test.echo" => "hi" };
    assert_eq!(call(master, &["test.ping,test.echo", ",", "hi"]), both.into());
    master.run("salt", &["web", "cmd.run", "exit 3"]).exits_with(1);
}

fn pass_ten_megabytes_each_way(master: &Node, minion: &Node) {
    let text: String = (0..TEN_MEGABYTES / 8).map(|number| format!("{number:07x},")).collect();
    master.write("large", &text);
    let copy = minion.root().join("large");
    master.run("salt-cp", &["web", "large", copy.to_str().unwrap()]).success();
    assert!(fs::read_to_string(&copy).unwrap() == text, "the argument was changed");

    let cat = format!("cat {}", copy.display());
    let output = master
        .run("salt", &["--out=json", "web", "cmd.run", &cat, "output_loglevel=quiet"])
        .success();
    assert!(output.json() == map! { "web" => text }.into(), "the result was changed");
}

fn fetch_files(master: &Node, minion: &Node) {
    let content: Vec<u8> = (0..2_500_000_u32).map(|number| (number % 251) as u8).collect();
    master.write("srv/salt/files/blob", &content);
    master.write("srv/salt/files/deep/empty", "");
    let copy = minion.root().join("blob");
    let fetched =
        call(master, &["cp.get_file", "salt://files/blob", copy.to_str().unwrap(), "gzip=5"]);
    assert_eq!(fetched, copy.to_str().into());
    assert!(fs::read(&copy).unwrap() == content, "the file was changed");
    assert!(!call(master, &["cp.cache_file", "salt://absent"]).is_truthy());

    // Salt's master lists its files from a cache.
    wait_until("the files are listed", || {
        call(master, &["cp.list_master"]) == list!["files/blob", "files/deep/empty"]
    });
    call(master, &["cp.get_dir", "salt://files/deep", minion.root().to_str().unwrap()]);
    assert_eq!(fs::read(minion.root().join("deep/empty")).unwrap(), b"");
}

fn target_by_grain_and_call_back(master: &Node, minion: &Node) {
    let output = master
        .run("salt", &["--out=json", "-C", "G@role:front* and not db*", "test.ping"])
        .success();
    assert_eq!(output.json(), map! { "web" => true }.into());

    assert_eq!(call(master, &["match.pillar", "site:nor*"]), true.into());

    let events = Events::of(master);
    minion.run("salt-call", &["event.send", "site/deployed", "version=7"]).success();
    let event = events.wait_for("site/deployed");
    assert_eq!((event.get_str("id"), event["data"].get("version")), (Some("web"), Some(&7.into())));
    assert_eq!(events.wait_for("salt/job/*/ret/web").get_str("fun"), Some("event.send"));
}

fn use_the_mine(master: &Node) {
    // A Salt minion's writes go through its daemon, and are not waited for.
    let wait_for = |names: &str, expected: Map| {
        let expected = Value::from(expected);
        wait_until(&format!("the mine has {expected:?}"), || {
            call(master, &["mine.get", "role:front*", names, "grain"]) == expected
        });
    };
    wait_for("test.echo", map! { "web" => "mined" });
    for (name, readers) in [("theirs", "allow_tgt=db*"), ("ours", "allow_tgt=w*")] {
        call(master, &["mine.send", name, "mine_function=test.ping", readers]);
    }
    wait_for("ours,theirs", map! { "ours" => map! { "web" => true } });
    call(master, &["mine.delete", "ours"]);
    wait_for("ours", map! {});
    call(master, &["mine.flush"]);
    wait_for("test.echo", map! {});
    call(master, &["mine.update", "clear=True"]);
    wait_for("test.echo", map! { "web" => "mined" });
}

fn publish_as_a_peer(master: &Node, minion: &Node) {
    let published = call(master, &["publish.publish", "w*", "test.arg", "[1, a=b]", "timeout=120"]);
    let given = published.get("web").unwrap();
    assert_eq!(given.get("args"), Some(&list![1]));
    assert_eq!(given.get("kwargs").unwrap().get("a"), Some(&"b".into()));
    let mined = call(master, &["publish.runner", "mine.get", "[web, test.echo]"]);
    assert_eq!(mined, map! { "web" => "mined" }.into());

    let refused = ["publish.publish", "web", "test.ping"];
    if minion.implementation == Implementation::Saltire {
        let output = master.run("salt", &[&["web"], &refused[..]].concat()).exits_with(1);
        assert_has(&output.stdout, "`peer`");
    } else {
        assert_eq!(call(master, &refused), map! {}.into());
    }
}

/// The first is binary, and the second text, which Salt's wire does not carry as bytes.
fn push_files(master: &Node, minion: &Node) {
    minion.write("text", "héllo");
    let files = master.root().join("var/cache/salt/master/minions/web/files");
    for name in ["blob", "text", "deep/empty"] {
        let (source, copy) = (minion.root().join(name), format!("upload_path=/{name}"));
        assert_eq!(call(master, &["cp.push", source.to_str().unwrap(), &copy]), true.into());
        assert!(
            fs::read(files.join(name)).unwrap() == fs::read(source).unwrap(),
            "{name} was changed"
        );
    }
}

fn rotate_the_key(fleet: &Fleet, master: &Node, minion: &Node) {
    let events = Events::of(master);
    fleet.minion(Implementation::Saltire, "retired", "");
    master.run("salt-key", &["-y", "-d", "retired"]).success();
    assert_eq!(events.wait_for("key")["rotate_aes_key"], true.into());
    if master.implementation == Implementation::Saltire
        && minion.implementation != Implementation::Saltire
    {
        // No job is needed to make it sign in again.
        assert_eq!(events.wait_for("salt/auth").get_str("act"), Some("accept"));
    }
    runs_once(master, minion, "after-rotation");
}

fn restart_the_master(master: &mut Node, minion: &Node) {
    master.restart();
    master.wait_for(&[minion]);
    runs_once(master, minion, "after-restart");
}
