//! What a slow or broken reaction costs, and what the log says of it.

use saltire_value::{Map, map};

use super::{ECHO, echoes, fire, started, wait_for_echo, wait_for_file};
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, Tally, assert_has, wait_until};

/// Like [`ECHO`], but its template first runs the event's `command`.
fn running() -> String {
    "{% if 'command' in data %}{% do salt['cmd.shell'](data.command) %}{% endif %}".to_owned()
        + ECHO
}

/// Like [`ECHO`], and it has the master run the event's `command`.
fn calling() -> String {
    "call: {caller.cmd.shell: [args: [cmd: {{ data.command | json }}]]}\n".to_owned() + ECHO
}

fn command(command: impl Into<String>) -> Map {
    map! { "command" => command.into() }
}

#[track_caller]
fn wait_for_entry(master: &Node, parts: &[&str]) {
    wait_until(&format!("an entry of the log has {parts:?}"), || {
        master.log().split("\n[").any(|entry| parts.iter().all(|part| entry.contains(part)))
    });
}

#[test]
fn a_bad_reactor_option_stops_the_master() {
    for (option, cause) in [
        ("{a: b}", "it must be a list of `- tag: [file, ...]`, not dict"),
        ("[{a: b}, {c: d, e: f}]", "entry 2 must be one tag with a file or a list of files"),
        ("[{a: }]", "entry 1 must be one tag"),
        ("[{a: [1]}]", "entry 1 must be one tag"),
        ("[just/a/tag]", "not just/a/tag"),
        ("no-map.yaml", "no-map.yaml: No such file"),
    ] {
        let master = Fleet::new().master(Saltire, &format!("reactor: {option}"));
        let said = master.run("salt-master", &[]).exits_with(1).stderr;
        assert_has(&said, "The option `reactor` is bad: ");
        assert_has(&said, cause);
    }
}

#[test]
fn a_broken_reactor_file_is_logged_with_its_line_and_costs_no_other() {
    let fleet = Fleet::new();
    let (master, events) = started(&fleet, "", &[("echo", ECHO)]);
    let broken = master.root().join("broken.sls").display().to_string();
    master.runner(&["reactor.add", "echo/broken*", &format!("[{broken}, 'salt://gone.sls']")]);
    fire(&master, "echo/broken", Map::new());
    wait_for_entry(&master, &["ERROR", &broken, "echo/broken", "there is no such file"]);
    wait_for_entry(&master, &["ERROR", "salt://gone.sls to echo/broken", "there is no such file"]);
    for (tag, content, cause) in [
        ("echo/broken/jinja", "{% if %}", "Jinja syntax error"),
        ("echo/broken/data", "a: {{ data.absent }}", "has no attribute 'absent'"),
        ("echo/broken/yaml", "a: b: c", "mapping values are not allowed"),
        ("echo/broken/shape", "a: {local.test.ping: {tgt: web}}", "is not formed as a list"),
        ("echo/broken/include", "include: [other]", "cannot use `include`"),
    ] {
        master.write("broken.sls", format!("# A comment.\n{content}\n"));
        fire(&master, tag, Map::new());
        wait_for_entry(&master, &["ERROR", tag, cause, &format!("{broken}, line 2")]);
        wait_for_echo(&events, tag);
    }
}

#[test]
fn a_bad_reaction_is_refused_by_name_and_the_rest_of_its_file_runs() {
    let cases = [
        ("local.test.ping: []", "it has no `tgt`"),
        ("local.test.ping: [tgt: web, eauth: pam]", "does not support `eauth`"),
        ("local.test.ping: [tgt: web, tgt_type: range]", "`tgt_type` is bad"),
        ("local.test.ping: [tgt: web, timeout: -1]", "`timeout` must be a number"),
        ("local.test.ping: [tgt: web, jid: ../x]", "`jid` is bad"),
        ("local.test.echo: [tgt: web, arg: text]", "`arg` is bad"),
        ("local.test.echo: [tgt: web, args: 'a: b']", "`args` must be a dict"),
        ("local.test.ping: [tgt: 'web and', tgt_type: compound]", "failed: "),
        ("local.test.ping: [tgt: db]", "no minion matches"),
        ("local.test.ping: [tgt: db, expr_form: list]", "`expr_form` is ignored"),
        ("runner.manage.statos: []", "Did you mean 'manage.status'?"),
        ("runner.manage.up: [colour: red]", "colour=red"),
        ("caller.cmd.run: [args: [cmd: 'false']]", "return code 1"),
        ("runner.state.orchestrate: [mods: absent]", "has return code 1"),
        ("wheel.key.accept: []", "'match'"),
        ("caller.no.such: []", "'no.such' is not available"),
        ("remote.test.ping: []", "'remote' is none of"),
    ];
    let lines = (1..).zip(cases).map(|(line, (body, _))| format!("r{line}: {{{body}}}\n"));
    let fleet = Fleet::new();
    let (master, events) = started(&fleet, "", &[("bad", &(String::from_iter(lines) + ECHO))]);
    fire(&master, "bad/all", Map::new());
    for (line, (_, cause)) in (1..).zip(cases) {
        let (subject, place) = (format!("'r{line}' to bad/all"), format!("bad.sls, line {line}"));
        wait_for_entry(&master, &[&subject, cause, &place]);
    }
    wait_for_echo(&events, "bad/all");
    assert_eq!(events.tagged("salt/job/*/new").len(), 1);
}

#[test]
fn a_reactions_job_has_its_jid_and_metadata_and_waits_for_its_timeout() {
    let fleet = Fleet::new();
    let file = "a: {local.test.ping: [tgt: db, timeout: 600, jid: 20300101000000000001, metadata: {a: 1}]}\n\
                b: {local.test.echo: [tgt: db, arg: [hasty], jid: 20300101000000000002]}";
    let (master, events) = started(&fleet, "timeout: 1", &[("ping", file)]);
    let mut db = fleet.minion(Saltire, "db", "");
    fire(&master, "ping/db", Map::new());
    wait_for_echo(&events, "hasty");
    master.wait_for_state("20300101000000000002", "db", "expired");
    db.start();
    let result = events.wait_for("salt/job/20300101000000000001/ret/db");
    assert_eq!(result.get("metadata"), Some(&map! { "a" => 1 }.into()));
}

#[test]
fn a_template_that_hangs_or_crashes_costs_only_its_own_reaction() {
    let fleet = Fleet::new();
    let options = "reactor_render_timeout: 3600";
    let files = [("run", &*running()), ("other", &ECHO.replace("{{ tag | json }}", "other"))];
    let (master, events) = started(&fleet, options, &files);
    master.runner(&["reactor.add", "run/hangs", &format!("{}/other.sls", master.root().display())]);
    let tally = Tally::new(&master, "renders");
    fire(&master, "run/hangs", command(tally.held_command()));
    tally.wait_for_start();
    wait_for_echo(&events, "other");
    fire(&master, "run/crashes", command("kill -KILL $PPID"));
    fire(&master, "run/quick", Map::new());
    wait_for_entry(&master, &["run.sls to run/crashes", "its process ended with signal: 9"]);
    wait_for_echo(&events, "run/quick");
    tally.release();
    wait_for_echo(&events, "run/hangs");
    assert_eq!(echoes(&events), ["other", "run/quick", "run/hangs"]);
}

#[test]
fn a_template_that_never_ends_is_stopped() {
    let fleet = Fleet::new();
    let (master, _) = started(&fleet, "reactor_render_timeout: 4", &[("run", &running())]);
    fire(&master, "run/hangs", command(Tally::new(&master, "renders").held_command()));
    wait_for_entry(&master, &["run.sls to run/hangs", "took over 4 s (`reactor_render_timeout`)"]);
}

#[test]
fn slow_errands_starve_neither_jobs_nor_other_files_and_a_full_queue_is_loud() {
    let fleet = Fleet::new();
    let options = "reactor_worker_threads: 1\nreactor_worker_hwm: 1";
    let (master, events) = started(&fleet, options, &[("slow", &calling()), ("fast", &calling())]);
    let [slow, fast] = ["held", "free"].map(|name| Tally::new(&master, name));
    for tag in ["slow/runs", "slow/waits", "slow/dropped"] {
        fire(&master, tag, command(slow.held_command()));
        wait_for_echo(&events, tag);
        slow.wait_for_start();
    }
    let full = "queue is full (`reactor_worker_hwm` is 1)";
    wait_for_entry(&master, &["ERROR", "'call' to slow/dropped", full, "slow.sls, line 1"]);
    fire(&master, "fast/runs", command(fast.command()));
    fast.wait_for_start();
    assert_eq!(slow.runs().len(), 1);
    slow.release();
    wait_until("the one that waited has run", || slow.runs().len() == 2);
}

#[test]
fn events_beyond_a_files_queue_are_dropped_by_name() {
    let fleet = Fleet::new();
    let (master, events) = started(&fleet, "reactor_worker_hwm: 2", &[("run", &running())]);
    let tally = Tally::new(&master, "renders");
    let tags = Vec::from_iter((0..12).map(|number| format!("run/{number}")));
    tags.iter().for_each(|tag| fire(&master, tag, command(tally.held_command())));
    wait_for_entry(&master, &["ERROR", "run.sls to run/", "`reactor_worker_hwm` is 2"]);
    tally.release();
    let is_dropped = |tag| master.log().contains(&format!("to {tag}: it is dropped"));
    wait_until("each event is answered or dropped, and not both", || {
        tags.iter().all(|tag| echoes(&events).contains(tag) != is_dropped(tag))
    });
}

#[test]
fn a_started_errand_outlives_the_master_which_counts_those_that_wait() {
    let fleet = Fleet::new();
    let (mut master, events) = started(&fleet, "reactor_worker_threads: 1", &[("a", &calling())]);
    let tally = Tally::new(&master, "calls");
    let held = format!("{}; echo over > {}/end", tally.held_command(), master.root().display());
    for tag in ["a/runs", "a/waits"] {
        fire(&master, tag, command(&held));
        master.wait_for_log(&format!("'echo' to {tag} is job"));
    }
    tally.wait_for_start();
    wait_for_echo(&events, "a/waits");
    master.restart();
    wait_for_entry(&master, &["stops with 1 of the reactions of", "a.sls not started"]);
    tally.release();
    wait_for_file(&master, "end", "over\n");
    assert_eq!(tally.runs().len(), 1);
}
