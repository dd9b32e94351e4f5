//! Asking web servers and signalling processes, where Salt does more than it should, or less.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use super::{call, minion_with};
use crate::support::{assert_has, in_prepared_root};

/// A server that says `well` to everything: its URL, and the paths that it has been asked for.
fn serve() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, asked) = channel();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            sender.send(head[0].split(' ').nth(1).unwrap().to_owned()).unwrap();
            client.write_all(b"HTTP/1.0 200 OK\r\nContent-Length: 4\r\n\r\nwell").unwrap();
        }
    });
    (url, asked)
}

#[test]
fn a_dry_run_asks_only_for_its_test_url_and_does_not_wait() {
    let (url, asked) = serve();
    let states = format!(
        "{url}/a: {{http.wait_for_successful_query: [status: 500, wait_for: 3600]}}\n\
         {url}/b: {{http.query: [status: 200, test_url: '{url}/harmless']}}"
    );
    let minion = minion_with(&[("site.sls", &states)]);
    let output = call(&minion, &["state.apply", "site", "test=True"]).run().success();
    assert_has(&output.stdout, "Status 200 was found. (TEST MODE, TEST URL WAS: ");
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["/harmless"]);
}

#[test]
fn an_expectation_that_is_not_met_or_not_understood_fails() {
    let (url, asked) = serve();
    for (arguments, comment, requests) in [
        ("match: well, status: [201], status_type: list, wait_for: 0", "[201] were not found", 1),
        ("match: well, match_type: regex", "'match_type' must be string or pcre", 0),
        ("status: '(', status_type: pcre", "regular expression", 0),
        ("wait_for: 3600", "is required", 0),
        ("status: 200, cookies: true", "'cookies'", 0),
        ("status: 200, backend: requests", "'backend=requests'", 0),
        ("status: 200, opts: {cert: a}", "'opts:cert'", 0),
    ] {
        let state = format!("{url}: {{http.wait_for_successful_query: [{arguments}]}}");
        let minion = minion_with(&[("site.sls", &state)]);
        assert_has(&call(&minion, &["state.apply", "site"]).run().exits_with(2).stdout, comment);
        assert_eq!(asked.try_iter().count(), requests, "{arguments}");
    }
}

/// Signal 0 harms nothing, and the namespace holds only the shell and the call.
#[test]
fn a_signal_goes_neither_to_everyone_nor_to_its_sender() {
    in_prepared_root("unchanged.sh", || {
        let minion = minion_with(&[]);
        for (words, answer) in [
            ("ps.kill_pid 0 signal=0", "0 is not the id of a process"),
            ("ps.kill_pid pid=-1 signal=0", "-1 is not the id of a process"),
            ("ps.kill_pid 4294967297 signal=0", "is not the id of a process"),
            ("ps.pkill pattern='' signal=0", "would match every process"),
            ("ps.pkill only-in-our-own-line full=True signal=0", "None"),
            ("ps.pgrep only-in-our-own-line full=True", "None"),
        ] {
            minion.write("inside", format!("salt-call --local {words} 2>&1; true"));
            let output = minion.shell("unshare --pid --fork --mount-proc sh inside").run();
            assert_has(&output.stdout, answer);
        }
    });
}
