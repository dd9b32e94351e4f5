//! How long work takes when the first of two masters has just failed. `docs/topologies.md` has the figures.

use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp, tz::TimeZone};

use super::active::{drop_packets, late_file, start_all, write_tree};
use super::failover::start_with_the_first;
use super::two_masters;
use crate::support::Implementation::{self, Saltire};
use crate::support::{Events, Node, Signal, Tally, available, in_throwaway_root, wait_until};

type Fault = fn(&mut Node);

const FAULTS: [(&str, Fault); 3] =
    [("killed", Node::kill), ("frozen", |it| it.signal(Signal::STOP)), ("cut off", drop_packets)];

#[test]
#[ignore = "a benchmark"]
fn failover() {
    let mut all = [Saltire, Implementation::REFERENCE].to_vec();
    all.retain(|it| available(&[*it]));
    for (implementation, layout) in
        all.into_iter().flat_map(|it| [(it, "active"), (it, "failover")])
    {
        for (name, fault) in FAULTS {
            for measure in [schedule_and_calls, run_under_way] {
                in_throwaway_root(|| {
                    for (work, time) in measure(Scene::new(implementation, layout), fault) {
                        println!(
                            "{implementation}, {layout}, {name}, {work}: {:.2} s",
                            time.as_secs_f64()
                        );
                    }
                });
            }
        }
    }
}

struct Scene {
    first: Node,
    minion: Node,
    tally: Tally,
    events: Events,
    _second: Node,
}

impl Scene {
    fn new(implementation: Implementation, layout: &str) -> Self {
        let (mut first, mut second, mut minion) = two_masters(implementation, layout, "");
        let tally = Tally::new(&minion, "tally");
        [&first, &second].into_iter().for_each(|it| write_tree(it, &minion, &tally, "same"));
        if layout == "active" {
            start_all(&mut first, &mut second, &mut minion);
            second.wait_for(&[&minion]);
        } else {
            start_with_the_first(&mut first, &mut second, &mut minion);
        }
        first.wait_for(&[&minion]);
        Self { first, minion, tally, events: Events::of(&second), _second: second }
    }

    fn wait_for_the_run(&self) {
        wait_until("the second master has the result", || {
            let results = self.events.tagged("salt/job/*/ret/web");
            results.iter().any(|it| it["fun"] == "state.sls".into())
        });
        assert_eq!(late_file(&self.minion).as_deref(), Some("hello"));
    }
}

/// The fault comes just before the job is due, so that no heartbeat has shown it yet.
fn schedule_and_calls(mut scene: Scene, fault: Fault) -> Vec<(&'static str, Duration)> {
    scene.tally.release();
    let due = Timestamp::from_second(Timestamp::now().as_second() + 4).unwrap();
    let once = format!("once='{}'", due.to_zoned_datetime(TimeZone::system()).datetime());
    let job = ["schedule.add", "site", "function=state.sls", "job_args=[site]", &once];
    scene.minion.run("salt-call", &job).success();
    sleep(Timestamp::now().duration_until(due - SignedDuration::from_millis(500)).unsigned_abs());
    fault(&mut scene.first);
    scene.wait_for_the_run();
    let mut times = vec![("scheduled run", due.duration_until(Timestamp::now()).unsigned_abs())];

    let calls: [&[&str]; 4] = [
        &["state.sls", "site"],
        &["pillar.items"],
        &["mine.send", "test.ping"],
        &["event.send", "still/here"],
    ];
    for call in calls {
        let start = Instant::now();
        scene.minion.run("salt-call", call).success();
        times.push((call[0], start.elapsed()));
    }
    times
}

fn run_under_way(mut scene: Scene, fault: Fault) -> Vec<(&'static str, Duration)> {
    scene.first.run("salt", &["--async", "web", "state.sls", "site"]).success();
    scene.tally.wait_for_start();
    fault(&mut scene.first);
    let start = Instant::now();
    scene.tally.release();
    scene.wait_for_the_run();
    vec![("rest of a run", start.elapsed())]
}
