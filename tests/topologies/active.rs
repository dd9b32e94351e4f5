//! A minion that is linked to two masters at once.

use std::fs;
use std::net::TcpStream;

use nix::unistd::{Uid, User};
use saltire_protocol::classic::clear_request;
use saltire_value::{Value, list, map};

use super::{two_masters, wait_for_links};
use crate::support::Implementation::{self, Saltire};
use crate::support::{
    Events, Node, Peer, Signal, Tally, assert_has, available, in_throwaway_root, sh, wait_until,
};

/// Has the minion's scheduler apply `site` now.
pub(super) fn schedule_site(minion: &Node) {
    let job = "schedule.add site function=state.sls job_args=[site] hours=9 run_on_start=True";
    minion.command("salt-call").args(job.split(' ')).run().success();
}

/// Gives a master a state `site`, which waits for `tally` between two files.
pub(super) fn write_tree(master: &Node, minion: &Node, tally: &Tally, early: &str) {
    let root = minion.root().display();
    let site = format!(
        "{root}/early: {{file.managed: [source: salt://early]}}\n\
         pause: {{cmd.run: [name: '{}']}}\n\
         {root}/late: {{file.managed: [source: salt://late, template: jinja]}}\n",
        tally.held_command()
    );
    master.write("srv/salt/site.sls", site);
    master.write("srv/salt/early", early);
    master.write("srv/salt/late", "{{ pillar.word }}");
    master.write("srv/pillar/top.sls", "base: {'*': [word]}");
    master.write("srv/pillar/word.sls", "word: hello");
}

pub(super) fn start_all(first: &mut Node, second: &mut Node, minion: &mut Node) {
    [first, second, &mut *minion].into_iter().for_each(Node::start);
    wait_for_links(minion, 2);
}

/// Only for a throwaway root, which has a network of its own.
pub(super) fn drop_packets(master: &mut Node) {
    let address = master.address();
    let port = address.rsplit(':').next().unwrap();
    sh(&format!(
        "nft 'add table inet t; add chain inet t c {{ type filter hook input priority 0; }}; \
         add rule inet t c tcp dport {port} drop'"
    ));
}

pub(super) fn late_file(minion: &Node) -> Option<String> {
    fs::read_to_string(minion.root().join("late")).ok()
}

#[test]
fn each_master_gets_its_own_results_and_every_event_and_grain() {
    let (mut first, mut second, mut minion) = two_masters(Saltire, "active", "");
    for (master, name) in [(&first, "first"), (&second, "second")] {
        master.write("srv/salt/name", name);
        master.write("srv/pillar/top.sls", "base: {'*': [name]}");
        master.write("srv/pillar/name.sls", format!("name: {name}"));
    }
    start_all(&mut first, &mut second, &mut minion);
    let events = [&first, &second].map(Events::of);
    for (master, name) in [(&first, "first"), (&second, "second")] {
        for call in
            [&["cp.get_file_str", "salt://name"][..], &["pillar.get", "name", "unmask=True"]]
        {
            let output = master.run("salt", &[&["--out=json", "web"], call].concat());
            assert_eq!(output.success().json(), map! { "web" => name }.into());
        }
    }
    first.run("salt", &["web", "event.send", "from/job"]).success();
    minion.run("salt-call", &["event.send", "from/call"]).success();
    first.run("salt", &["web", "grains.setval", "role", "db"]).success();
    second.run("salt", &["-G", "role:db", "test.ping"]).success();
    for (events, master) in events.iter().zip([&first, &second]) {
        events.wait_for("from/call");
        assert_eq!(events.tagged("from/*").len(), 2);
        assert!(!master.log().contains("ERROR"), "{}", master.log());
    }
    let results = events[1].tagged("salt/job/*/ret/web");
    assert!(results.iter().all(|it| it["fun"] != "grains.setval".into()), "{results:?}");
}

/// With the first master down, `salt-call` and the schedule are served by the second.
fn use_the_second(implementation: Implementation, take_down: impl FnOnce(&mut Node)) {
    let (mut first, mut second, mut minion) =
        two_masters(implementation, "active", "mine_functions: {test.echo: [ore]}");
    let tally = Tally::new(&minion, "tally");
    tally.release();
    [&first, &second].into_iter().for_each(|master| write_tree(master, &minion, &tally, "same"));
    start_all(&mut first, &mut second, &mut minion);
    let events = Events::of(&second);
    take_down(&mut first);

    schedule_site(&minion);
    wait_until("the scheduled run has returned", || {
        events.tagged("salt/job/*/ret/web").iter().any(|it| it["fun"] == "state.sls".into())
    });
    assert_eq!((late_file(&minion).as_deref(), tally.runs().len()), (Some("hello"), 1));

    let call =
        |args: &[&str]| minion.run("salt-call", &[&["--out=json"], args].concat()).success().json();
    assert_eq!(call(&["pillar.get", "word", "unmask=True"]), map! { "local" => "hello" }.into());
    call(&["mine.send", "word", "mine_function=test.echo", "text=dug"]);
    assert_eq!(
        call(&["mine.get", "*", "word"]),
        map! { "local" => map! { "web" => "dug" } }.into()
    );
    call(&["event.send", "still/here"]);
    events.wait_for("still/here");
}

#[test]
fn the_second_master_serves_while_the_first_refuses_connections() {
    use_the_second(Saltire, Node::kill);
}

#[test]
fn the_second_master_serves_while_packets_to_the_first_vanish() {
    in_throwaway_root(|| use_the_second(Saltire, drop_packets));
}

#[test]
fn the_second_salt_master_serves_while_the_first_is_frozen() {
    if available(&[Implementation::REFERENCE]) {
        use_the_second(Implementation::REFERENCE, |first| first.signal(Signal::STOP));
    }
}

/// Runs `site` from the first master, which `fails` halfway. Gives the result that the second gets.
fn lose_the_master_halfway(
    early: &str,
    fails: impl FnOnce(&mut Node),
) -> (Node, Node, String, Value) {
    let (mut first, mut second, mut minion) = two_masters(Saltire, "active", "");
    let tally = Tally::new(&minion, "tally");
    write_tree(&first, &minion, &tally, "same");
    write_tree(&second, &minion, &tally, early);
    start_all(&mut first, &mut second, &mut minion);
    let events = Events::of(&second);
    let jid = first.publish(&["web", "state.sls", "site"]);
    tally.wait_for_start();
    fails(&mut first);
    tally.release();
    let result = events.wait_for(&format!("salt/job/{jid}/ret/web"));
    assert_eq!(tally.runs().len(), 1);
    (first, minion, jid, result.into())
}

#[test]
fn a_run_outlives_its_master_and_both_masters_get_the_result() {
    let (mut first, mut minion, jid, result) = lose_the_master_halfway("same", Node::kill);
    assert_eq!(
        (result.get("retcode"), late_file(&minion).as_deref()),
        (Some(&0.into()), Some("hello"))
    );
    minion.restart();
    first.start();
    first.wait_for_state(&jid, "web", "returned");
}

#[test]
fn a_run_outlives_a_master_that_freezes() {
    let (_first, minion, _, result) = lose_the_master_halfway("same", |it| it.signal(Signal::STOP));
    assert_eq!(
        (result.get("retcode"), late_file(&minion).as_deref()),
        (Some(&0.into()), Some("hello"))
    );
}

/// Only the request port is cut off, so a link to Salt would never end by itself.
#[test]
fn a_result_goes_to_the_second_salt_master_if_the_first_is_linked_but_takes_none() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    in_throwaway_root(|| {
        let (mut first, mut second, mut minion) =
            two_masters(Implementation::REFERENCE, "active", "");
        start_all(&mut first, &mut second, &mut minion);
        first.wait_for(&[&minion]);
        let (tally, events) = (Tally::new(&minion, "tally"), Events::of(&second));
        let jid = first.publish(&["web", "cmd.run", &tally.held_command()]);
        tally.wait_for_start();
        drop_packets(&mut first);
        tally.release();
        assert_eq!(events.wait_for(&format!("salt/job/{jid}/ret/web"))["return"], "done".into());
        minion.wait_for_log(&format!("{} has not taken a result", first.address()));
        minion.wait_for_log(&format!("{} takes no new connection", first.address()));
    });
}

#[test]
fn a_run_does_not_go_on_with_a_master_whose_files_differ() {
    let (_first, minion, _, result) = lose_the_master_halfway("other", Node::kill);
    assert_has(&format!("{result:?}"), "salt://early in 'base' differs between the masters");
    assert_eq!((result.get("retcode"), late_file(&minion)), (Some(&2.into()), None));
}

#[test]
fn salt_call_reports_to_the_second_master_if_the_first_freezes_meanwhile() {
    let (mut first, mut second, minion) = two_masters(Saltire, "active", "");
    [&mut first, &mut second].into_iter().for_each(Node::start);
    let (tally, events) = (Tally::new(&minion, "tally"), Events::of(&second));
    let call = minion.command("salt-call").args(["cmd.run", &tally.held_command()]).spawn();
    tally.wait_for_start();
    first.signal(Signal::STOP);
    tally.release();
    assert_eq!(call.finish().success().stderr, "");
    assert_eq!(events.wait_for("salt/job/*/ret/web")["return"], "done".into());
}

#[test]
fn a_job_that_both_masters_are_given_under_one_jid_runs_once() {
    let (mut first, mut second, mut minion) = two_masters(Saltire, "active", "");
    start_all(&mut first, &mut second, &mut minion);
    let (tally, jid) = (Tally::new(&minion, "tally"), "20260102030405000000");
    for master in [&first, &second] {
        let user = User::from_uid(Uid::effective()).unwrap().unwrap().name;
        let key =
            fs::read_to_string(master.root().join(format!("var/cache/salt/master/.{user}_key")));
        let load = map! {
            "cmd" => "publish", "tgt" => "web", "tgt_type" => "glob", "fun" => "cmd.run",
            "arg" => list![tally.command()], "jid" => jid, "user" => user, "key" => key.unwrap(),
        };
        Peer::over(TcpStream::connect(master.address()).unwrap(), "REQ")
            .request(&clear_request(load));
        wait_until("the job is settled", || {
            !["sent", "running"].contains(&&*master.state(jid, "web"))
        });
    }
    assert_eq!(
        (first.state(jid, "web"), second.state(jid, "web")),
        ("returned".into(), "unknown".into())
    );
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn a_master_with_another_key_is_refused_and_the_other_still_serves() {
    let (mut first, mut second, mut minion) = two_masters(Saltire, "active", "");
    for file in ["master.pem", "master.pub"] {
        fs::remove_file(second.pki_dir().join(file)).unwrap();
    }
    first.start();
    minion.start();
    first.wait_for(&[&minion]);
    second.start();
    minion.wait_for_log(&format!(
        "Not connected to {}, and trying again: cannot sign in",
        second.address()
    ));
    first.wait_for(&[&minion]);
    assert_eq!(second.runner(&["manage.up"]), Value::List(Vec::new()));
}
