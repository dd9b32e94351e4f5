//! Our syndics under our masters.

use saltire_protocol::request::{MinionEvent, Request};
use saltire_value::{Value, list, map};

use super::{Site, answers, example, wait_for_links};
use crate::support::Implementation::Saltire;
use crate::support::{
    ClassicPeer, Events, Fleet, Node, Signal, Tally, assert_has, manual, wait_until,
};

/// Were the command to wait for its timeout, the test would fail first.
const NEVER: &str = "--timeout=9999";

fn start_top(config: &str) -> (Fleet, Node) {
    let fleet = Fleet::new();
    let mut top = fleet.master(Saltire, &format!("order_masters: true\n{config}"));
    top.start();
    (fleet, top)
}

/// Two tops, two syndic hosts, and three minions that each have both syndic hosts for masters.
struct Layout {
    tops: [Node; 2],
    sites: [Site; 2],
    web: Node,
}

impl Layout {
    fn start(site_config: &str) -> Self {
        let config = manual::example("topologies", "On each top master");
        let mut tops = [(); 2].map(|()| Fleet::new().master(Saltire, &config));
        let fleets = [Fleet::new(), Fleet::new()];
        let [one, other] = fleets.each_ref().map(|it| it.request_port().number);
        let both = format!("master: ['127.0.0.1:{one}', '127.0.0.1:{other}']");
        let above = [&tops[0], &tops[1]];
        let mut sites = [0, 1].map(|it| {
            Site::new(fleets[it].clone(), ["east", "west"][it], &above, site_config, &both)
        });
        let mut web = fleets[0].minion(Saltire, "web1", &both);
        for site in &sites {
            site.master.write(
                "etc/salt/master.d/up.conf",
                example("On each syndic host's master", "top", &above),
            );
            [&sites[0].minion, &sites[1].minion, &web]
                .into_iter()
                .for_each(|it| site.master.accept(it));
        }
        tops.iter_mut().for_each(Node::start);
        sites.iter_mut().for_each(|site| site.start(2));
        for minion in sites.iter_mut().map(|site| &mut site.minion).chain([&mut web]) {
            minion.start();
            wait_for_links(minion, 2);
        }
        Self { tops, sites, web }
    }
}

#[test]
fn two_tops_over_two_syndics_run_each_job_once_and_hear_each_result_once() {
    let mut layout = Layout::start("syndic_forward_all_events: true");
    let events = layout.tops.each_ref().map(Events::of);
    let tally = Tally::new(&layout.web, "tally");
    for _ in 0..8 {
        for top in &layout.tops {
            assert_eq!(
                answers(top, &[NEVER, "*", "test.ping"]).0,
                ["east: True", "web1: True", "west: True"]
            );
            let (lines, output) = answers(top, &[NEVER, "*", "cmd.run", &tally.command()]);
            assert_eq!(
                (lines, output.code),
                (["east: done", "web1: done", "west: done"].map(String::from).into(), 0)
            );
        }
    }
    assert_eq!(tally.runs().len(), 8 * 2 * 3);

    layout.sites[0].minion.restart();
    wait_for_links(&layout.sites[0].minion, 4);
    layout.sites.iter().for_each(|site| _ = site.master.runner(&["event.send", "last"]));
    for events in &events {
        wait_until("all has come through", || {
            events.tagged("syndic/*/last").len() == 2
                && events.tagged("syndic/*/salt/minion/east/start").len() >= 2
        });
        assert_eq!(
            events.tagged("salt/job/*/ret/*").iter().filter(|it| it["id"] == "web1".into()).count(),
            8 * 2
        );
        assert_eq!(events.tagged("syndic/????/syndic/*"), []);
    }
    for master in layout.tops.iter().chain(layout.sites.iter().map(|site| &site.master)) {
        assert!(!master.log().contains("ERROR"), "{}", master.log());
    }
}

#[test]
fn results_wait_out_an_outage_of_the_top_and_go_to_the_other_meanwhile() {
    let mut layout = Layout::start("");
    let tally = Tally::new(&layout.web, "tally");
    let jid = layout.tops[0].publish(&["web1", "cmd.run", &tally.held_command()]);
    tally.wait_for_start();
    layout.tops[0].kill();
    tally.release();
    let result = Value::from(map! { "web1" => "done" });
    wait_until("the other top has it", || {
        layout.tops[1].runner(&["jobs.lookup_jid", &jid]) == result
    });

    layout.web.kill();
    for site in &mut layout.sites {
        site.syndic.kill();
        site.master.kill();
    }
    layout.tops[0].start();
    layout.sites.iter_mut().for_each(|site| site.start(0));
    wait_until("its own top has it", || {
        layout.tops[0].runner(&["jobs.lookup_jid", &jid]) == result
    });
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn a_job_goes_on_through_one_syndic_when_the_other_dies() {
    let mut layout = Layout::start("");
    for round in 0..2 {
        let tally = Tally::new(&layout.web, &format!("tally{round}"));
        let args = [NEVER, "--out=txt", "web1", "cmd.run", &tally.held_command()];
        let command = layout.tops[0].command("salt").args(args).spawn();
        tally.wait_for_start();
        layout.sites[round].master.kill();
        tally.release();
        assert_eq!(
            (command.finish().success().stdout.as_str(), tally.runs().len()),
            ("web1: done\n", 1)
        );
        layout.sites[round].master.start();
        wait_for_links(&layout.web, 3 + round);
        wait_for_links(&layout.sites[round].syndic, 4);
    }
}

#[test]
fn events_go_to_one_top_unless_all_are_asked_for() {
    let mut layout = Layout::start("syndic_failover: ordered");
    let events = layout.tops.each_ref().map(Events::of);
    let send =
        |layout: &Layout, tag| _ = layout.sites[0].master.runner(&["event.send", tag, "{n: 1}"]);
    send(&layout, "news/one");
    assert_eq!(events[0].wait_for("syndic/east/news/one")["n"], 1.into());
    layout.tops[0].kill();
    layout.sites[0].syndic.wait_for_log("Not connected to");
    send(&layout, "news/two");
    events[1].wait_for("syndic/east/news/two");
    assert_eq!(events[1].tagged("syndic/east/news/*").len(), 1);
}

#[test]
fn the_top_names_a_missing_minion_or_its_missing_syndic_at_any_depth() {
    let (_, top) = start_top("");
    let mut middle = Site::beneath(&top, "middle", "order_masters: true");
    middle.start(1);
    let mut lower = Site::beneath(&middle.master, "lower", "");
    std::fs::remove_file(lower.master.pki_dir().join("minions/lower")).unwrap();
    lower.start(1);
    middle.minion.start();
    let (_web, mut db) = (lower.start_minion("web"), lower.start_minion("db"));
    wait_for_links(&middle.minion, 1);
    assert_eq!(
        answers(&top, &[NEVER, "*", "test.ping"]).0,
        ["db: True", "middle: True", "web: True"]
    );
    assert_eq!(
        answers(&top, &[NEVER, "-C", "G@id:web or db", "test.ping"]).0,
        ["db: True", "web: True"]
    );
    assert_has(
        &top.run("salt", &[NEVER, "none*", "test.ping"]).exits_with(2).stdout,
        "No minions matched",
    );
    assert_has(
        &answers(&top, &[NEVER, "-L", "web,typo", "test.ping"]).0[0],
        "typo: Minion did not return. [Unknown minion]",
    );
    assert_eq!(top.runner(&["manage.up"]), list!["db", "middle", "web"]);
    let batch = top.run("salt", &["--out=txt", "-b1", "*", "test.echo", "hi"]).success().stdout;
    assert_eq!(batch.matches(": hi").count(), 3, "{batch}");

    db.stop();
    lower.master.wait_for_links(&["web"]);
    let (lines, output) = answers(&top, &["-t8", "*", "cmd.run", "echo hi"]);
    assert_eq!(
        (&lines[1..], output.code),
        (&["middle: hi".to_owned(), "web: hi".to_owned()][..], 1)
    );
    for part in
        ["db: Minion did not return. [Not connected]", "will not run", "it closed the connection"]
    {
        assert_has(&lines[0], part);
    }

    lower.syndic.stop();
    middle.master.wait_for_log("Lost the link to lower");
    let lines = answers(&top, &["-t8", "*", "test.ping"]).0;
    assert_eq!(lines[1..], ["middle: True"]);
    assert_has(
        &lines[0],
        "lower: Minion did not return. [Not connected]\nThe syndic lower has not said",
    );
    assert_has(
        &answers(&top, &["-t8", "web", "test.ping"]).0[0],
        "web: Minion did not return. [Not connected]\nThe syndic lower",
    );
    assert_eq!(answers(&top, &[NEVER, "middle", "test.ping"]).0, ["middle: True"]);

    middle.master.stop();
    top.wait_for_log("Lost the link to middle");
    assert_has(
        &answers(&top, &["-t1", "*", "test.ping"]).0.concat(),
        "The syndic middle has not said",
    );
}

#[test]
fn a_held_job_waits_for_a_syndic_and_a_cancelled_one_never_runs() {
    let (_, mut top) = start_top("timeout: 120");
    let mut site = Site::beneath(&top, "east", "");
    site.start(1);
    let mut web = site.start_minion("web");
    let (held, cancelled) = (Tally::new(&web, "held"), Tally::new(&web, "cancelled"));
    web.stop();
    site.syndic.stop();
    let publish = |top: &Node, tally: &Tally| {
        top.publish(&["--deliver-within=1h", "web", "cmd.run", &tally.command()])
    };
    let (dropped, kept) = (publish(&top, &cancelled), publish(&top, &held));
    top.restart();
    site.syndic.start();
    top.wait_for_state(&dropped, "web", "waiting");
    assert_eq!(top.runner(&["jobs.cancel", &dropped]), map! { "web" => "cancelled" }.into());
    web.start();
    wait_until("the held job has returned", || {
        top.runner(&["jobs.lookup_jid", &kept]).get("web").is_some()
    });
    assert_eq!((held.runs().len(), cancelled.runs().len()), (1, 0));
}

#[test]
fn a_syndic_that_falls_silent_leaves_the_job_in_doubt_until_it_answers() {
    let (fleet, top) = start_top("");
    let _away = fleet.minion(Saltire, "away", "");
    let mut site = Site::beneath(&top, "east", "");
    site.start(1);
    let web = site.start_minion("web");
    let tally = Tally::new(&web, "tally");
    site.syndic.signal(Signal::STOP);
    let output =
        top.run("salt", &["-t1", "--show-jid", "*", "cmd.run", &tally.command()]).exits_with(1);
    assert_has(
        &output.stdout,
        "The job may have run there. That is settled when the syndic answers.",
    );
    assert!(!output.stdout.contains("will not run"), "{}", output.stdout);

    let jid = output.stdout.split_whitespace().nth(1).unwrap();
    site.syndic.signal(Signal::CONT);
    top.wait_for_state(jid, "away", "expired");
}

#[test]
fn an_interrupted_job_and_a_minion_lost_at_work_are_reported_at_the_top() {
    let (_, top) = start_top("gather_job_timeout: 1");
    let mut site = Site::beneath(&top, "east", "");
    site.start(1);
    let mut web = site.start_minion("web");
    let run = |tally: &Tally| {
        top.command("salt").args(["-t8", "web", "cmd.run", &tally.held_command()]).spawn()
    };

    let killed = Tally::new(&web, "killed");
    let command = run(&killed);
    let job = rustix::process::Pid::from_raw(killed.wait_for_start()).unwrap();
    rustix::process::kill_process(job, Signal::KILL).unwrap();
    assert_has(&command.finish().exits_with(1).stdout, "[Interrupted]");

    let orphaned = Tally::new(&web, "orphaned");
    let command = run(&orphaned);
    orphaned.wait_for_start();
    web.stop();
    assert_has(&command.finish().exits_with(1).stdout, "[Not connected]");
}

#[test]
fn nothing_loops_in_a_cycle() {
    let fleets = [Fleet::new(), Fleet::new()];
    let masters = fleets.each_ref().map(|fleet| fleet.master(Saltire, ""));
    let mut sites = [0, 1].map(|it| {
        Site::new(
            fleets[it].clone(),
            ["a", "b"][it],
            &[&masters[1 - it]],
            "order_masters: true",
            "",
        )
    });
    sites.iter_mut().for_each(|site| site.master.start());
    let events = sites.each_ref().map(|site| Events::of(&site.master));
    for site in &mut sites {
        site.syndic.start();
        site.minion.start();
        [&site.syndic, &site.minion].into_iter().for_each(|daemon| wait_for_links(daemon, 1));
    }
    let tally = Tally::new(&sites[0].minion, "tally");
    for site in &sites {
        assert_eq!(
            answers(&site.master, &[NEVER, "*", "cmd.run", &tally.command()]).0,
            ["a: done", "b: done"]
        );
    }
    sites.iter().for_each(|site| site.syndic.wait_for_log("form a cycle"));
    assert_eq!(tally.runs().len(), 4);
    for events in &events {
        assert_eq!(events.tagged("syndic/?/syndic/?/syndic/*"), []);
        wait_until("each result has come", || events.tagged("salt/job/*/ret/?").len() >= 4);
        assert_eq!(events.tagged("salt/job/*/ret/?").len(), 4);
    }
}

#[test]
fn a_syndic_answers_only_for_the_minions_beneath_it() {
    let (fleet, top) = start_top("syndics: {east: ['web*'], rogue: ['own*']}");
    let events = Events::of(&top);
    let mut site = Site::beneath(&top, "east", "");
    site.start(1);
    let minions = ["web", "db"].map(|id| site.start_minion(id));
    // Results that no top asked for go up in order, and a runner's does not go at all.
    site.master.run("salt-run", &["test.arg"]).success();
    minions[0].run("salt-call", &["test.ping"]).success();
    events.wait_for("salt/job/*/ret/web");
    assert_eq!(events.tagged("saltire/refused/*"), []);
    let lines = answers(&top, &[NEVER, "-L", "web,db", "test.ping"]).0;
    assert_has(&lines[0], "the syndic east may not answer for it");
    assert_eq!(lines[1..], ["web: True"]);
    assert_eq!(events.wait_for("saltire/refused/east")["minion"], "db".into());

    let mut stranger = Site::beneath(&top, "stranger", "");
    stranger.start(0);
    stranger.syndic.wait_for_log("takes no such syndic");
    for id in ["rogue", "plain"] {
        let mut peer = ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, id, ""));
        peer.ask(&forged_results(&["web", "own1"])).unwrap();
        let event =
            MinionEvent { tag: Some("syndic/east/forged".into()), ..MinionEvent::default() };
        peer.ask(&Request::Event(event)).unwrap();
    }
    assert_eq!(top.runner(&["jobs.lookup_jid", FORGED]), map! { "own1" => "forged" }.into());
    assert_eq!(events.tagged("*/forged"), []);
}

const FORGED: &str = "20200101000000000000";

fn forged_results(minions: &[&str]) -> Request {
    let results: saltire_value::Map =
        minions.iter().map(|id| (*id, map! { "return" => "forged" })).collect();
    Request::SyndicReturn { load: vec![map! { "jid" => FORGED, "return" => results }] }
}

#[test]
fn without_a_list_no_syndic_answers_for_the_tops_own_minions_and_none_without_order_masters() {
    for is_on in [true, false] {
        let fleet = Fleet::new();
        let mut top = fleet.master(Saltire, &format!("order_masters: {is_on}"));
        top.start();
        let _own = fleet.minion(Saltire, "own", "");
        let mut peer =
            ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, "rogue", ""));
        peer.ask(&forged_results(&["own", "far"])).unwrap();
        let stored = top.run("salt-run", &["--out=json", "jobs.lookup_jid", FORGED]).stdout;
        assert_eq!(stored.matches("forged").count(), usize::from(is_on), "{stored}");
        assert!(!stored.contains("own"), "{stored}");
        assert_eq!(top.log().contains("`syndics` is not set"), is_on);
    }
}

#[test]
fn a_syndic_and_a_minion_with_one_id_can_both_be_linked_to_the_top() {
    let (_, top) = start_top("");
    let mut site =
        Site::new(Fleet::new(), "east", &[&top], "", &format!("master: '{}'", top.address()));
    std::fs::remove_file(site.master.pki_dir().join("minions/east")).unwrap();
    site.start(1);
    let _web = site.start_minion("web");
    site.minion.start();
    wait_for_links(&site.minion, 1);
    assert_eq!(answers(&top, &[NEVER, "*", "test.ping"]).0, ["east: True", "web: True"]);

    top.run("salt-key", &["-y", "-d", "east"]).success();
    top.run("salt", &[NEVER, "*", "test.ping"]).exits_with(2);
}
