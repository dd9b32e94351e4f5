use saltire_value::{Map, Value, list, map};

use super::{lines, nodes, salt, start, wait_for_end, wait_for_lines, wait_for_records};
use crate::support::Implementation::{self, Saltire};
use crate::support::manual::example;
use crate::support::{Fleet, Node, assert_has, available, wait_until};

/// It never ends by itself, and leaves its process id in the file `hung`.
const HANGS: &str = "\
import os, time
def returner(_):
    with open(__opts__['root_dir'] + '/hung', 'a') as file:
        print(os.getpid(), file=file)
    time.sleep(3600)
event_return = returner
";

fn add_returners(node: &Node) {
    let write = |name, code: &str| node.write(&format!("srv/salt/_returners/{name}.py"), code);
    write("ledger", &example("python", "_returners/ledger.py"));
    write("hangs", HANGS);
    write("raises", "def returner(_):\n    print('noise')\n    raise OSError('no database')\n");
    write("crashes", "import os\ndef returner(_): os._exit(9)\nevent_return = returner\n");
}

/// Has `ledger` write to the file of that name under the node's root.
fn configure_ledger(node: &Node, role: &str) {
    let option = format!("ledger.file: {}/ledger", node.root().display());
    node.write(&format!("etc/salt/{role}.d/ledger.conf"), option);
}

fn synced_pair(implementation: Implementation, config: &str) -> (Node, Node) {
    let (mut master, mut minion) = nodes(implementation, "", config);
    add_returners(&master);
    add_returners(&minion);
    configure_ledger(&minion, "minion");
    minion.run("salt-call", &["--local", "saltutil.sync_returners"]).success();
    start(&mut master, &mut minion);
    (master, minion)
}

fn synced_master(config: &str) -> Node {
    let mut master = Fleet::new().master(Saltire, config);
    add_returners(&master);
    configure_ledger(&master, "master");
    master.run("salt-run", &["saltutil.sync_returners"]).success();
    master.start();
    master
}

fn only(record: &Map, keys: &str) -> Map {
    keys.split(' ').map(|key| (key, record.get(key).cloned())).collect()
}

fn a_returner_gets_the_whole_result(implementation: Implementation) {
    let (master, minion) = synced_pair(implementation, "");
    let other = format!("{{file: {}/other}}", minion.root().display());
    let flags = ["--return=ledger", "--metadata={ticket: 7}", "--return_config=alternative"];
    salt(&master, &[&flags[..], &["--return_kwargs", &other, "test.echo", "text=hi"]].concat());
    let mut record = wait_for_records(&minion, "other", 1).remove(0);
    let jid = record.remove("jid").unwrap();
    let stored = master.run("salt-run", &["--out=json", "jobs.lookup_jid", jid.as_str().unwrap()]);
    assert_eq!(stored.json(), map! { "web" => "hi" }.into());
    assert!(record.remove("user").is_some() && record.remove("ret_kwargs").is_some());
    let expected = map! {
        "id" => "web", "fun" => "test.echo", "return" => "hi", "retcode" => 0, "success" => true,
        "fun_args" => list![map! { "__kwarg__" => true, "text" => "hi" }],
        "metadata" => map! { "ticket" => 7 }, "ret_config" => "alternative",
    };
    assert_eq!(record, expected);

    salt(&master, &["--return=ledger", "test.false"]);
    salt(&master, &["schedule.add", "j", "function=test.ping", "seconds=1", "returner=ledger"]);
    let records = wait_for_records(&minion, "ledger", 2);
    let of = |fun| records.iter().find(|it| it.get_str("fun") == Some(fun)).unwrap();
    assert_eq!(of("test.false").get("return"), Some(&false.into()));
    let expected = map! { "id" => "web", "schedule" => "j", "return" => true, "success" => true };
    assert_eq!(only(of("test.ping"), "id schedule return success"), expected);
}

#[test]
fn a_returner_gets_the_whole_result_from_saltire() {
    a_returner_gets_the_whole_result(Saltire);
}

#[test]
fn a_returner_gets_the_whole_result_from_salt() {
    if available(&[Implementation::REFERENCE]) {
        a_returner_gets_the_whole_result(Implementation::REFERENCE);
    }
}

#[test]
fn a_returner_that_hangs_holds_back_no_result_and_no_job() {
    let (master, minion) = synced_pair(Saltire, "process_count_max: 1\nreturner_timeout: 3000");
    assert_eq!(salt(&master, &["--return=hangs", "cmd.run", "echo one"]), "one".into());
    let python = wait_for_lines(&minion, "hung", 1).remove(0);
    assert_eq!(salt(&master, &["cmd.run", "echo two"]), "two".into());
    assert_eq!(salt(&master, &["saltutil.running"]), list![]);
    minion.shell(&format!("kill {python}")).run().success();
    minion.wait_for_log("The returner 'hangs' did not take the result");
}

#[test]
fn each_failing_returner_is_logged_and_the_next_is_called() {
    let (master, minion) = synced_pair(Saltire, "returner_timeout: 5");
    let returners = "--return=raises,crashes,missing,hangs,ledger,ledger";
    assert_eq!(salt(&master, &[returners, "test.ping"]), true.into());
    assert_eq!(wait_for_lines(&minion, "ledger", 1).len(), 1);
    for name in ["raises", "crashes", "missing", "hangs"] {
        assert_has(&minion.log(), &format!("The returner '{name}' did not take the result of job"));
    }
    assert_has(&minion.log(), "OSError: no database");
    wait_for_end(&lines(&minion, "hung")[0]);

    let call = minion.run("salt-call", &["--out=json", "--return=raises,missing", "test.ping"]);
    let call = call.success();
    assert_eq!(call.json(), map! { "local" => true }.into());
    assert_has(&call.stderr, "'missing.returner' is not available");
    minion.run("salt-call", &["--return=ledger", "cmd.run", "false"]).exits_with(1);
    assert_eq!(wait_for_records(&minion, "ledger", 2)[1].get("success"), Some(&false.into()));
}

#[test]
fn the_options_name_returners_for_every_job() {
    let config = "return: [ledger]\nschedule_returner: ledger\n\
        schedule: {quiet: {function: test.echo, args: [due], days: 9, run_on_start: true, \
        return_job: false}}";
    let (master, minion) = synced_pair(Saltire, config);
    salt(&master, &["test.echo", "published"]);
    minion.run("salt-call", &["test.echo", "called"]).success();
    for text in ["due", "published", "called"] {
        let result = format!(r#""return": "{text}""#);
        wait_until(text, || lines(&minion, "ledger").iter().any(|line| line.contains(&result)));
    }
}

#[test]
fn the_masters_schedule_has_returners() {
    let job =
        "{function: test.arg, args: [1], days: 9, run_on_start: true, returner: [crashes, ledger]}";
    let master = synced_master(&format!("schedule: {{job: {job}}}"));
    let result = map! { "args" => list![1], "kwargs" => Map::new() };
    let expected = map! { "schedule" => "job", "fun" => "test.arg", "return" => result };
    assert_eq!(only(&wait_for_records(&master, "ledger", 1)[0], "schedule fun return"), expected);
    master.wait_for_log("The returner 'crashes' did not take the result of 'job'");
}

fn fire(master: &Node, tag: &str) {
    master.run("salt-run", &["event.send", tag, "{n: 1}"]).success();
}

fn tags(events: &[Map]) -> Vec<&str> {
    events.iter().map(|event| event.get_str("tag").unwrap()).collect()
}

#[test]
fn event_returners_wait_for_no_other() {
    let mut master = synced_master(
        "event_return: [hangs, crashes, late, ledger]\nreturner_timeout: 3000\n\
         event_return_whitelist: ['site/*', 'salt/event_listen/*']\n\
         event_return_blacklist: ['*/secret']",
    );
    ["site/a", "site/secret", "other", "site/b"].iter().for_each(|tag| fire(&master, tag));
    let events = wait_for_records(&master, "ledger", 3);
    assert_eq!(tags(&events), ["salt/event_listen/start", "site/a", "site/b"]);
    assert_eq!(events[1].get("data").and_then(|data| data.get("n")), Some(&Value::from(1)));
    master.wait_for_log("The returner 'crashes' did not take");
    master.wait_for_log("'late.event_return' is not available");

    master.write("srv/salt/_returners/late.py", HANGS);
    master.run("salt-run", &["saltutil.sync_returners"]).success();
    wait_until("the returner that was synced late is called", || {
        fire(&master, "site/c");
        lines(&master, "hung").len() == 2
    });
    assert_eq!(master.stop(), 0);
    assert_has(&master.log(), "of the events not taken by 'hangs'");
    lines(&master, "hung").iter().for_each(|pid| wait_for_end(pid));
}

#[test]
fn queued_events_are_given_when_there_are_enough_or_the_master_stops() {
    let filter = "event_return: ledger\nevent_return_whitelist: ['site/*']";
    let mut master = synced_master(&format!("{filter}\nevent_return_queue: 2"));
    ["site/a", "site/b"].iter().for_each(|tag| fire(&master, tag));
    wait_for_lines(&master, "ledger", 2);
    ["site/c", "other"].iter().for_each(|tag| fire(&master, tag));
    assert_eq!(lines(&master, "ledger").len(), 2);
    master.stop();
    assert_eq!(tags(&wait_for_records(&master, "ledger", 3)), ["site/a", "site/b", "site/c"]);
}

#[test]
fn a_queued_event_is_given_in_time_though_no_other_follows() {
    let master = synced_master(
        "event_return: ledger\nevent_return_queue: 500\nevent_return_queue_max_seconds: 1",
    );
    assert_eq!(tags(&wait_for_records(&master, "ledger", 1)), ["salt/event_listen/start"]);
}
