use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use jiff::Timestamp;
use saltire_protocol::classic::{Credentials, Session, clear_request};
use saltire_protocol::crypto::{Encryption, PrivateKey, PublicKey, SharedKey};
use saltire_protocol::request::Request;
use saltire_value::{Value, map, msgpack};

use super::{Node, PATIENCE, Port};

/// A bare ZeroMQ peer of a test's own master, for what no real minion would send.
pub struct Peer(pub TcpStream);

impl Peer {
    pub fn connect(port: &Port, socket_type: &str) -> Self {
        Self::over(TcpStream::connect((Ipv4Addr::LOCALHOST, port.number)).unwrap(), socket_type)
    }

    pub fn over(stream: TcpStream, socket_type: &str) -> Self {
        let mut peer = Self(stream);
        peer.0.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut greeting = b"\xff\0\0\0\0\0\0\0\0\x7f\x03\x00NULL".to_vec();
        greeting.resize(64, 0);
        peer.0.write_all(&greeting).unwrap();
        peer.write(4, &[b"\x05READY\x0bSocket-Type\0\0\0\x03", socket_type.as_bytes()].concat());
        peer.0.read_exact(&mut greeting).unwrap();
        peer.read();
        peer
    }

    /// A subscriber to every broadcast.
    pub fn subscribe(port: &Port) -> Self {
        let mut peer = Self::connect(port, "SUB");
        peer.write(0, &[1]);
        peer
    }

    fn write(&mut self, flags: u8, body: &[u8]) {
        self.0
            .write_all(&[&[flags | 2][..], &(body.len() as u64).to_be_bytes(), body].concat())
            .unwrap();
    }

    /// The next frame.
    pub fn read(&mut self) -> Vec<u8> {
        let mut take = |length| {
            let mut bytes = vec![0; length];
            self.0.read_exact(&mut bytes).unwrap();
            bytes
        };
        let width = if take(1)[0] & 2 == 0 { 1 } else { 8 };
        let length = take(width).iter().fold(0, |length, byte| length << 8 | usize::from(*byte));
        take(length)
    }

    pub fn send(&mut self, body: &[u8]) {
        self.write(1, b"");
        self.write(0, body);
    }

    pub fn request(&mut self, body: &[u8]) -> Vec<u8> {
        self.send(body);
        self.read();
        self.read()
    }

    pub fn sign_in_request(id: &str, pem: &str) -> Vec<u8> {
        clear_request(
            map! { "cmd" => "_auth", "id" => id, "pub" => pem, "nonce" => "0".repeat(32) },
        )
    }
}

/// A peer that has signed in, in the classic dialect, with the key of a minion that is not running.
pub struct ClassicPeer {
    pub peer: Peer,
    pub credentials: Credentials,
    pub session: Session,
}

impl ClassicPeer {
    pub fn sign_in(port: &Port, minion: &Node) -> Self {
        let key =
            PrivateKey::from_pem(&fs::read_to_string(minion.pki_dir().join("minion.pem")).unwrap())
                .unwrap();
        let mut peer = Peer::connect(port, "REQ");
        let reply = msgpack::from_wire(
            &peer.request(&Peer::sign_in_request(minion.id(), key.public().pem())),
        )
        .unwrap();
        let reply = msgpack::from_wire(reply.get("load").unwrap().as_bytes().unwrap()).unwrap();
        let unwrap = |name| {
            let text = key
                .decrypt(Encryption::OaepSha1, reply.get(name).unwrap().as_bytes().unwrap())
                .unwrap();
            SharedKey::from_text(&text).unwrap()
        };
        let (broadcast_key, request_key) = (unwrap("aes"), unwrap("session"));
        let master = PublicKey::from_pem(reply.get("pub_key").unwrap().as_str().unwrap()).unwrap();
        let id = minion.id().parse().unwrap();
        let credentials =
            Credentials { id, key, algorithms: Default::default(), sign_returns: false };
        let session = Session::new(&credentials, master, broadcast_key, request_key, 0).unwrap();
        Self { peer, credentials, session }
    }

    pub fn ask(&mut self, request: &Request) -> Result<Value, saltire_protocol::Error> {
        let (frame, expected) =
            self.session.seal(&self.credentials, request, Timestamp::now()).unwrap();
        self.session.open(&self.credentials, &expected, &self.peer.request(&frame))
    }
}
