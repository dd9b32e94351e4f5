//! Our syndic with Salt's master and minion, and Salt's syndic under our master.

use super::{Site, answers, wait_for_links};
use crate::support::Implementation::{self, Salt, Saltire};
use crate::support::{Events, Fleet, Node, Tally, assert_has, available, wait_until};

fn serve_a_salt_master(release: Implementation, config: &str) {
    if !available(&[release]) {
        return;
    }
    let mut top =
        Fleet::new().master(release, &format!("order_masters: true\nsyndic_wait: 3\n{config}"));
    top.start();
    let fleets = [Fleet::new(), Fleet::new()];
    let mut sites =
        [0, 1].map(|it| Site::new(fleets[it].clone(), ["east", "west"][it], &[&top], "", config));
    let both =
        format!("master: ['{}', '{}']", sites[0].master.address(), sites[1].master.address());
    let mut web = fleets[0].minion(Saltire, "web", &both);
    sites[1].master.accept(&web);
    sites.iter_mut().for_each(|site| site.start(1));
    web.start();
    wait_for_links(&web, 2);
    wait_until("the top hears the minion", || {
        top.run("salt", &["--out=txt", "web", "test.ping"]).stdout == "web: True\n"
    });

    let (events, tally) = (Events::of(&top), Tally::new(&web, "tally"));
    // It outlasts the timeout, so the top must learn that it is still at work.
    let slow = format!("sleep 6; {}", tally.command());
    let output = top.run("salt", &["--out=txt", "-t2", "w?b", "cmd.run", &slow]).success();
    assert_eq!((output.stdout.as_str(), tally.runs().len()), ("web: done\n", 1));
    let results = events.tagged("salt/job/*/ret/web");
    assert_eq!(results.iter().filter(|it| it["fun"] == "cmd.run".into()).count(), 1);
    assert!(!top.log().contains("extra return"), "{}", top.log());

    let held = Tally::new(&web, "held");
    let jid = top.publish(&["web", "cmd.run", &held.held_command()]);
    held.wait_for_start();
    top.kill();
    held.release();
    top.start();
    wait_until("the result has waited out the outage", || {
        top.run("salt-run", &["--out=txt", "jobs.lookup_jid", &jid]).stdout.contains("web: done")
    });
}

#[test]
fn our_syndics_serve_a_3008_master() {
    serve_a_salt_master(Salt("3008.4"), "");
}

#[test]
fn our_syndics_serve_a_3006_master_that_filters() {
    serve_a_salt_master(Salt("3006.29"), "zmq_filtering: true");
}

#[test]
fn a_salt_minion_beneath_two_of_our_syndics_runs_a_job_once() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let mut top = Fleet::new().master(Saltire, "order_masters: true\ngather_job_timeout: 60");
    top.start();
    let mut sites = ["east", "west"].map(|id| Site::beneath(&top, id, ""));
    let both =
        format!("master: ['{}', '{}']", sites[0].master.address(), sites[1].master.address());
    let mut web = sites[0].fleet.minion(Implementation::REFERENCE, "web", &both);
    sites[1].master.accept(&web);
    sites.iter_mut().for_each(|site| site.start(1));
    web.start();
    sites.iter().for_each(|site| site.master.wait_for(&[&web]));

    let tally = Tally::new(&web, "tally");
    let slow = format!("sleep 3; {}", tally.command());
    assert_eq!(answers(&top, &["-t1", "w?b", "cmd.run", &slow]).0, ["web: done"]);
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn a_3007_syndic_serves_our_master() {
    let salt = Salt("3007.16");
    if !available(&[salt]) {
        return;
    }
    let (above, beneath) = (Fleet::new(), Fleet::new());
    let mut top = above.master(Saltire, "order_masters: true\ntimeout: 60\nsyndic_wait: 60");
    let upward =
        format!("syndic_master: 127.0.0.1\nsyndic_master_port: {}", above.request_port().number);
    let mut master = beneath.master(salt, &upward);
    // Salt's syndic does not take the port from the master's reply.
    let port = format!("publish_port: {}", above.publish_port().number);
    let mut syndic = beneath.minion_beside_master(salt, "east", &port).syndic();
    top.accept(&syndic);
    let (mut web, _away) =
        (beneath.minion(Saltire, "web", ""), beneath.minion(Saltire, "away", ""));
    let mut own = above.minion(Saltire, "own", "");
    top.start();
    let events = Events::of(&top);
    [&mut master, &mut web, &mut own, &mut syndic].into_iter().for_each(Node::start);
    events.wait_for("salt/syndic/east/start");
    wait_until("the top hears the minion", || {
        top.run("salt", &["-t5", "web", "test.ping"]).code == 0
    });

    let tally = Tally::new(&web, "tally");
    assert_eq!(
        answers(&top, &["-E", "web|own", "cmd.run", &tally.command()]).0,
        ["own: done", "web: done"]
    );
    assert_eq!(tally.runs().len(), 2);
    let lines = answers(&top, &["-t1", "*", "cmd.run", "sleep 3; echo late"]).0;
    assert_eq!(lines[1..], ["own: late", "web: late"]);
    assert_has(&lines[0], "away: Minion did not return.");
    web.run("salt-call", &["event.send", "from/beneath"]).success();
    events.wait_for("syndic/east/from/beneath");

    syndic.kill();
    top.write("etc/salt/master.d/brisk.conf", "syndic_wait: 1");
    top.restart();
    let lines = answers(&top, &["-t1", "w*", "test.ping"]).0;
    assert_has(&lines.concat(), "The syndic east has not said");
}
