//! Peers that are slow, many, or up to no good. Each costs only its own connection.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::os::unix::net::UnixStream;

use nix::unistd::{Uid, User};
use saltire_protocol::classic::clear_request;
use saltire_protocol::request::{FileName, MinionEvent, Request};
use saltire_value::{Map, Value, from_value, list, map, msgpack};
use socket2::{Domain, Socket, Type};

use super::pair;
use crate::support::Implementation::Saltire;
use crate::support::{ClassicPeer, Events, Fleet, Node, Peer, in_throwaway_root, sh, wait_until};

#[test]
fn listeners_that_read_nothing_are_dropped_and_delay_nobody() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "timeout: 60\nmax_event_size: 67108864", "");
    fleet.minion(Saltire, "stalled", "");
    let mut subscriber = Peer::subscribe(fleet.publish_port());
    subscriber.read();
    let _listener =
        UnixStream::connect(master.root().join("var/run/salt/master/master_event_pub.ipc"))
            .unwrap();
    let _mute = TcpStream::connect((Ipv4Addr::LOCALHOST, fleet.request_port().number)).unwrap();
    let mut halting = Peer::connect(fleet.request_port(), "REQ");
    halting.0.write_all(b"\x02\0\0\0\0\0\x10\0\0half a frame").unwrap();

    let mut client = Peer::connect(fleet.request_port(), "REQ");
    let large = publish_load(&master, "stalled", &"x".repeat(15 << 20));
    for _ in 0..8 {
        client.request(&clear_request(large.clone()));
        master.run("salt", &["web", "test.ping"]).success();
    }
    master.wait_for_log("Dropped a listener from the event bus: the other end has left more than");
    master.wait_for_log(&format!(
        "from {}: the other end has left more than",
        subscriber.0.local_addr().unwrap()
    ));
}

/// What Salt's client sends for a `test.echo`.
fn publish_load(master: &Node, target: &str, text: &str) -> Map {
    let user = User::from_uid(Uid::effective()).unwrap().unwrap().name;
    let key =
        std::fs::read_to_string(master.root().join(format!("var/cache/salt/master/.{user}_key")))
            .unwrap();
    map! { "cmd" => "publish", "key" => key, "user" => user, "tgt" => target, "fun" => "test.echo", "arg" => list![text] }
}

#[test]
fn a_job_is_done_while_a_wave_of_sign_ins_still_waits() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "timeout: 60", "");
    let pem = std::fs::read_to_string(minion.pki_dir().join("minion.pub")).unwrap();
    let mut wave: Vec<_> = (0..400).map(|_| Peer::connect(fleet.request_port(), "REQ")).collect();
    wave.iter_mut().enumerate().for_each(|(number, peer)| {
        peer.send(&Peer::sign_in_request(&format!("new{number}"), &pem))
    });
    master.run("salt", &["web", "test.ping"]).success();
    let answered_by_then = master.log().matches(": pend").count();
    assert!(answered_by_then < wave.len(), "the job waited for the whole wave");

    wave.iter_mut().for_each(|peer| drop((peer.read(), peer.read())));
    assert_eq!(
        std::fs::read_dir(master.pki_dir().join("minions_pre")).unwrap().count(),
        wave.len()
    );
}

#[test]
fn nonsense_gets_a_refusal_or_a_closed_connection() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "auto_accept: true", "");
    let pem = std::fs::read_to_string(minion.pki_dir().join("minion.pub")).unwrap();
    let mut peer = Peer::connect(fleet.request_port(), "REQ");
    let mut ask = |body: &[u8]| msgpack::from_wire(&peer.request(body)).unwrap();
    let wire = |envelope: Map| msgpack::to_wire(&envelope.into());
    for body in [
        vec![],
        vec![0x91; 100_000],
        b"\xdf\xff\xff\xff\xff".to_vec(),
        wire(map! { "enc" => "clear", "load" => map! { "cmd" => "ping" } }),
        wire(map! { "enc" => "aes", "version" => 3, "id" => "web", "load" => "short" }),
        wire(map! { "enc" => "aes", "version" => 3, "id" => "../web", "load" => 7 }),
    ] {
        assert_eq!(ask(&body), "bad load".into());
    }
    assert_eq!(ask(&clear_request(map! { "cmd" => "_prep_auth_info" })), map! {}.into());
    for (id, pem) in [("../escaped", pem.as_str()), ("keyless", "not a key")] {
        let reply = ask(&Peer::sign_in_request(id, pem));
        assert_eq!(
            msgpack::from_wire(reply.get("load").unwrap().as_bytes().unwrap()).unwrap().get("ret"),
            Some(&false.into())
        );
    }
    let publish = map! { "cmd" => "publish", "key" => "", "user" => "root", "tgt" => "*", "fun" => "test.ping" };
    assert_eq!(
        ask(&clear_request(publish)).get("error").unwrap().get("name"),
        Some(&"AuthenticationError".into())
    );

    peer.0.write_all(b"\x02\x7f\xff\xff\xff\xff\xff\xff\xff").unwrap();
    assert_eq!(peer.0.read(&mut [0]).unwrap(), 0);
    master.run("salt", &["*", "test.ping"]).success();
    assert_eq!(master.runner(&["jobs.list_jobs"]).as_map().unwrap().len(), 1);
}

#[test]
fn an_accepted_minion_cannot_speak_for_another_or_for_the_master() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "", "");
    master.write("secret", "not served");
    let events = Events::of(&master);
    let victim = ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, "victim", ""));
    let mut rogue = ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, "rogue", ""));

    for path in ["../../secret", master.root().join("secret").to_str().unwrap()] {
        let file = FileName { path: path.into(), saltenv: "base".into() };
        assert_eq!(
            rogue.ask(&Request::ServeFile { file, loc: 0, gzip: None }).unwrap().get("data"),
            Some(&"".into())
        );
    }
    for tag in ["salt/auth", "salt/job/1/ret/victim", "20240102030405000060", "allowed"] {
        let event = MinionEvent {
            tag: Some(tag.into()),
            rest: map! { "data" => 1, "resource_id" => "victim" },
            ..MinionEvent::default()
        };
        rogue.ask(&Request::Event(event)).unwrap();
    }
    let allowed = events.wait_for("allowed");
    assert_eq!((allowed.get_str("id"), allowed.get("resource_id")), (Some("rogue"), None));
    assert!(events.tagged("2024*").is_empty());
    assert!(events.tagged("salt/auth").iter().all(|event| !event.contains_key("data")));

    // It has its own session key, and the broadcast key that every classic minion has.
    let forged: Request =
        from_value(map! { "cmd" => "_return", "jid" => "1", "return" => "forged" }).unwrap();
    rogue.credentials.id = victim.credentials.id;
    assert!(rogue.ask(&forged).is_err());
    let load = map! { "cmd" => "_return", "jid" => "1", "return" => "forged", "id" => "victim" };
    for (key, version) in [(&rogue.session.request_key, 3), (&rogue.session.broadcast_key, 2)] {
        let sealed = Value::Bytes(key.seal("", &load.clone().into()));
        let envelope =
            map! { "enc" => "aes", "version" => version, "id" => "rogue", "load" => sealed };
        assert_eq!(
            msgpack::from_wire(&rogue.peer.request(&msgpack::to_wire(&envelope.into()))).unwrap(),
            "bad load".into()
        );
    }
    assert!(events.tagged("salt/job/*").is_empty());
}

#[test]
fn a_result_that_is_not_to_be_stored_is_announced_each_time_as_its_senders() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "", "");
    let events = Events::of(&master);
    let mut peer =
        ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, "classic", ""));
    let result =
        map! { "cmd" => "_return", "jid" => "nocache", "return" => 1, "resource_id" => "web" };
    (0..2).for_each(|_| drop(peer.ask(&from_value(result.clone()).unwrap()).unwrap()));
    wait_until("both are announced", || events.tagged("salt/job/nocache/ret/classic").len() == 2);
    assert_eq!(events.wait_for("salt/job/nocache/*").get("resource_id"), None);
    assert_eq!(master.runner(&["jobs.list_jobs"]), map! {}.into());
}

#[test]
fn a_job_for_native_minions_is_not_broadcast() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "", "");
    let classic = ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, "classic", ""));
    let mut subscriber = Peer::subscribe(fleet.publish_port());
    let mut listener = saltire_protocol::classic::Listener::default();
    let mut hear = || {
        listener.open(&subscriber.read(), &classic.session.broadcast_key, None).unwrap().unwrap()
    };
    assert_eq!(hear().target.expression, list![]);

    master.run("salt", &["web", "test.echo", "private"]).success();
    let public = master.publish(&["*", "test.echo", "public"]);
    assert_eq!(hear().jid.as_str(), public);
}

#[test]
fn a_publish_from_another_host_is_refused_even_with_the_key() {
    in_throwaway_root(|| {
        sh("ip address add 198.51.100.1/32 dev lo; ip address add 198.51.100.2/32 dev lo");
        let fleet = Fleet::new();
        let (master, _minion) = pair(&fleet, "interface: 0.0.0.0", "");
        let publish = clear_request(publish_load(&master, "web", "hi"));
        let reply_to = |from: [u8; 4]| {
            let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
            socket.bind(&SocketAddr::from((from, 0)).into()).unwrap();
            socket
                .connect(&SocketAddr::from(([198, 51, 100, 1], fleet.request_port().number)).into())
                .unwrap();
            msgpack::from_wire(&Peer::over(socket.into(), "REQ").request(&publish)).unwrap()
        };
        assert!(reply_to([198, 51, 100, 2]).get("error").is_some());
        assert_eq!(
            reply_to([198, 51, 100, 1]).get("load").unwrap().get("minions"),
            Some(&list!["web"])
        );
    });
}
