//! Input past a limit gets a refusal that names it, from a process whose memory and time are capped.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use saltire_protocol::classic::clear_request;
use saltire_protocol::request::{MinionEvent, Request};
use saltire_value::{Value, map, msgpack};
use socket2::{Domain, Socket, Type};

use crate::daemons::pair;
use crate::support::Implementation::Saltire;
use crate::support::{
    ClassicPeer, Fleet, Node, Peer, assert_has, in_throwaway_root, sh, wait_until,
};

fn cap(daemon: &mut Node, resource: Resource, limit: u64) {
    let pid = Pid::from_raw(daemon.pid() as i32);
    prlimit(pid, resource, Rlimit { current: Some(limit), maximum: Some(limit) }).unwrap();
}

#[test]
fn a_file_past_a_limit_is_refused_by_that_limit() {
    let minion = Fleet::new().keyless_minion(Saltire, "web1", "file_client: local");
    let aliases = (1..30).map(|it| format!("a{it}: &a{it} [*a{0}, *a{0}, *a{0}]\n", it - 1));
    let hoard = "{% set all = [] %}{% set text = 'x' * 30000000 %}\
                 {% for _ in range(1000) %}{% do all.append(text ~ loop.index) %}{% endfor %}";
    for (source, limit) in [
        (format!("a0: &a0 x\n{}", aliases.collect::<String>()), "64 MiB"),
        (format!("a: {}", "[".repeat(100_000)), "200"),
        (format!("{{{{ {}", "(".repeat(100_000)), "100"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".into(), "250"),
        ("{% for _ in range(99999) %}{{ 'x' * 99999 }}{% endfor %}".into(), "67108864 bytes"),
        ("{{ ('a' * 60) | regex_match('(a*)*(?=b)\\\\1c') }}".into(), "too many steps"),
        ("{{ ('a' * 100000) | regex_replace('a', 'b' * 100000) }}".into(), "67108864 bytes"),
        ("{{ ['a' * 100000] | json_query('[@,@]|' * 40 ~ '@') }}".into(), "5000000"),
        (hoard.into(), "more memory than the limit"),
    ] {
        minion.write("srv/salt/hostile.sls", &source);
        let output =
            minion.shell("ulimit -d 4000000; ulimit -t 60; salt-call state.apply hostile").run();
        assert_has(&output.exits_with(1).stdout, limit);
    }
}

#[test]
fn a_result_that_is_too_large_is_reported_as_such() {
    let (master, _minion) = pair(&Fleet::new(), "timeout: 60", "");
    let flood =
        master.run("salt", &["web", "cmd.run_stdout", "head -c 40000000 /dev/zero | tr '\\0' x"]);
    assert_has(&flood.stdout[flood.stdout.len() - 500..], "cut");
    let words = [
        "web",
        "slsutil.renderer",
        "default_renderer=jinja|json",
        "string=[{{ '[],' * 5000000 }}0]",
    ];
    assert_has(
        &master.run("salt", &words).exits_with(1).stdout,
        "values, and the limit is 5000000",
    );
}

#[test]
fn a_stranger_gets_little_room_and_little_time() {
    in_throwaway_root(|| {
        sh("ip address add 198.51.100.2/32 dev lo");
        let fleet = Fleet::new();
        let (mut master, _minion) = pair(&fleet, "interface: 0.0.0.0", "");
        cap(&mut master, Resource::Data, 1 << 30);
        let stranger = |from: [u8; 4]| {
            let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
            socket.bind(&SocketAddr::from((from, 0)).into()).unwrap();
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, fleet.request_port().number));
            socket.connect(&address.into()).unwrap();
            TcpStream::from(socket)
        };
        let (mut mute, mut idle) =
            (stranger([198, 51, 100, 2]), Peer::over(stranger([198, 51, 100, 2]), "REQ"));
        let ping = |size| clear_request(map! { "cmd" => "ping", "padding" => "-".repeat(size) });
        assert_eq!(msgpack::from_wire(&idle.request(&ping(40_000))).unwrap(), "bad load".into());
        assert!(idle.request(&ping(20_000)).len() > 20_000);
        master.wait_for_log("is over the limit of 32768 (from 198.51.100.2:");

        // Twice the master's memory, in frames that never end.
        let hoarders = [(); 64].map(|()| {
            let mut peer = Peer::over(stranger([198, 51, 100, 2]), "REQ");
            peer.0
                .write_all(&[&[2][..], &(100_u64 << 20).to_be_bytes(), &vec![0; 32 << 20]].concat())
                .ok();
            peer
        });
        master.run("salt", &["web", "test.ping"]).success();
        drop(hoarders);

        mute.read_to_end(&mut Vec::new()).unwrap();
        assert_eq!(idle.0.read(&mut [0]).unwrap(), 0);
        master.wait_for_log("it has not signed in within 30 s");
    });
}

#[test]
fn a_classic_minion_that_has_signed_in_may_send_what_a_stranger_may_not() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "", "");
    let large = clear_request(map! { "cmd" => "ping", "padding" => "-".repeat(17 << 20) });
    let reply = Peer::connect(fleet.request_port(), "REQ").request(&large);
    assert_eq!(msgpack::from_wire(&reply).unwrap(), "bad load".into());
    master.wait_for_log("may not send that much before it signs in");

    let mut classic =
        ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, "classic", ""));
    let rest = map! { "data" => "-".repeat(17 << 20) };
    let event =
        Request::Event(MinionEvent { tag: Some("large".into()), rest, ..MinionEvent::default() });
    assert_eq!(classic.ask(&event).unwrap(), Value::Null);
}

#[test]
fn a_crowd_of_strangers_keeps_no_minion_out() {
    let fleet = Fleet::new();
    let (master, mut minion) =
        (fleet.master(Saltire, "timeout: 60"), fleet.minion(Saltire, "web", ""));
    let daemon = master.shell("ulimit -n 200; exec salt-master").spawn();
    wait_until("the master listens", || fleet.request_port().is_listening());
    let crowd: Vec<_> = (0..300).map(|_| Peer::connect(fleet.request_port(), "REQ")).collect();
    minion.start();
    master.wait_for(&[&minion]);
    assert_has(&daemon.stderr(), "over 100 connections have not signed in");
    drop(crowd);
}

#[test]
fn a_master_that_runs_out_of_descriptors_recovers() {
    let fleet = Fleet::new();
    let (mut master, _minion) = pair(&fleet, "timeout: 60", "");
    cap(&mut master, Resource::Nofile, 64);
    let connect =
        || TcpStream::connect((Ipv4Addr::LOCALHOST, fleet.request_port().number)).unwrap();
    let crowd: Vec<_> = (0..100).map(|_| connect()).collect();
    master.wait_for_log("Cannot accept a connection: Too many open files");
    drop(crowd);
    master.run("salt", &["web", "cmd.run", "/bin/true"]).success();
    assert!(!master.log().contains("Lost the link"), "{}", master.log());
}

#[test]
fn no_more_keys_wait_than_max_pending_keys() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "max_pending_keys: 3", "");
    let pem = fs::read_to_string(minion.pki_dir().join("minion.pub")).unwrap();
    let mut peer = Peer::connect(fleet.request_port(), "REQ");
    for number in 0..5 {
        peer.request(&Peer::sign_in_request(&format!("new{number}"), &pem));
    }
    assert_eq!(fs::read_dir(master.pki_dir().join("minions_pre")).unwrap().count(), 3);
    master.wait_for_log("\"new4\" may not sign in: `max_pending_keys` has been reached");
    fs::remove_dir_all(minion.root().join("var/cache")).unwrap();
    minion.run("salt-call", &["test.ping"]).success();
}
