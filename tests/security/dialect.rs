//! `require_native_dialect`, and what a recording of a link is worth.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::{fs, io, thread};

use saltire_value::msgpack;

use crate::daemons::pair;
use crate::support::Implementation::{self, Saltire};
use crate::support::{Events, Fleet, Peer, Port, available};

#[test]
fn a_master_that_requires_the_native_dialect_gives_no_classic_keys() {
    let fleet = Fleet::new();
    let (master, minion) =
        pair(&fleet, "require_native_dialect: true", "require_native_dialect: true");
    let pem = fs::read_to_string(minion.pki_dir().join("minion.pub")).unwrap();
    let reply =
        Peer::connect(fleet.request_port(), "REQ").request(&Peer::sign_in_request("web", &pem));
    let reply = msgpack::from_wire(&reply).unwrap();
    let reply = msgpack::from_wire(reply.get("load").unwrap().as_bytes().unwrap()).unwrap();
    assert_eq!((reply.get("ret"), reply.get("aes")), (Some(&false.into()), None));
    assert_eq!(Peer::subscribe(fleet.publish_port()).0.read(&mut [0]).unwrap(), 0);
    master.wait_for_log("\"web\" may not sign in: it speaks only Salt's protocol");
    master.run("salt", &["web", "test.ping"]).success();
}

#[test]
fn a_minion_that_requires_the_native_dialect_does_not_serve_a_salt_master() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Implementation::REFERENCE, "");
    let mut minion = fleet.minion(Saltire, "web", "require_native_dialect: true");
    master.start();
    minion.start();
    minion.wait_for_log("`require_native_dialect` is on");
    assert!(!minion.log().contains("Minion is ready"));
    assert!(!minion.pki_dir().join("minion_master.pub").exists());
}

#[test]
fn a_replayed_connection_does_nothing() {
    let (fleet, tap) = (Fleet::new(), Port::reserve());
    let (master, minion) = pair(&fleet, "", "");
    let events = Events::of(&master);
    let connect =
        || TcpStream::connect((Ipv4Addr::LOCALHOST, fleet.request_port().number)).unwrap();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, tap.number)).unwrap();
    minion.write("etc/salt/minion.d/tap.conf", format!("master_port: {}", tap.number));
    let send = |tag| minion.run("salt-call", &["event.send", tag]).success();
    let recording = thread::scope(|scope| {
        scope.spawn(|| send("once"));
        let ((mut near, _), mut far) = (listener.accept().unwrap(), connect());
        let mut back = (far.try_clone().unwrap(), near.try_clone().unwrap());
        scope.spawn(move || io::copy(&mut back.0, &mut back.1));
        let (mut pieces, mut piece) = (Vec::new(), [0; 65_536]);
        while let Ok(length @ 1..) = near.read(&mut piece) {
            far.write_all(&piece[..length]).unwrap();
            pieces.push(piece[..length].to_vec());
        }
        far.shutdown(Shutdown::Both).ok();
        pieces
    });
    events.wait_for("once");

    // Each of the first three gets an answer: the greeting, the sign-in and the handshake.
    let mut replay = Peer(connect());
    replay.0.write_all(&recording[0]).unwrap();
    replay.0.read_exact(&mut [0; 64]).unwrap();
    replay.read();
    for piece in &recording[1..3] {
        replay.0.write_all(piece).unwrap();
        drop((replay.read(), replay.read()));
    }
    replay.0.write_all(&recording[3..].concat()).unwrap();
    assert!(!replay.0.read(&mut [0]).is_ok_and(|count| count > 0), "it was answered");
    master.wait_for_log("A peer may not stay connected");

    fs::remove_file(minion.config_dir().join("minion.d/tap.conf")).unwrap();
    send("later");
    events.wait_for("later");
    assert_eq!(events.tagged("once").len(), 1);
}
