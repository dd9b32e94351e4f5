//! Metrics, health and JSON logs.

use saltire_value::json;

use super::http;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Port, assert_has, wait_until};

#[test]
fn metrics_and_readiness_follow_links_and_jobs() {
    let (fleet, ports) = (Fleet::new(), [Port::reserve(), Port::reserve()]);
    let [of_master, of_minion] =
        ports.each_ref().map(|port| format!("metrics_port: {}\nlog_json: true", port.number));
    let (mut master, mut minion) =
        (fleet.master(Saltire, &of_master), fleet.minion(Saltire, "web", &of_minion));
    let get = |port: usize, path: &str| {
        http(&ports[port], &format!("GET {path}"), "").unwrap_or_default()
    };
    let wait_for = |port: usize, line: &str| {
        wait_until(line, || get(port, "/metrics").1.lines().any(|it| it == line))
    };

    minion.start();
    wait_until("the minion is healthy", || get(1, "/healthz").0 == 200);
    assert_eq!(get(1, "/readyz").0, 503);
    master.start();
    wait_until("both are ready", || get(1, "/readyz").0 == 200 && get(0, "/readyz").0 == 200);
    wait_for(0, r#"saltire_links{dialect="native"} 1"#);
    assert_eq!(get(0, "/etc/passwd").0, 404);

    master.run("salt", &["web", "test.ping"]).success();
    wait_for(0, "saltire_jobs_published_total 1");
    wait_for(0, "saltire_job_seconds_count 1");
    master
        .run(
            "salt",
            &[
                "--async",
                "web",
                "cmd.run",
                &format!("until [ -e {}/go ]; do sleep 0.05; done", minion.root().display()),
            ],
        )
        .success();
    wait_for(1, r#"saltire_jobs{state="running"} 1"#);
    wait_for(0, r#"saltire_jobs{state="running"} 1"#);
    master.stop();
    minion.write("go", "");
    wait_for(1, "saltire_journal_backlog 1");
    master.start();
    wait_for(1, "saltire_journal_backlog 0");

    assert_has(&master.log(), "published");
    for line in master.log().lines() {
        let entry = json::load(line).unwrap();
        assert!(["time", "level", "message"].iter().all(|key| entry.get(key).is_some()), "{line}");
    }
}
