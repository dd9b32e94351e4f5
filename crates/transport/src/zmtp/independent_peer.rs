//! Our ZMTP against the `zeromq` crate, which shares no code with it. Real Salt tests it against libzmq.

use std::process::Command;

use tokio::net::TcpListener;
use zeromq::{ReqSocket, RouterSocket, Socket, SocketRecv, SocketSend, SubSocket};

use super::*;

async fn serve(peer: &mut impl Socket, ours: SocketType) -> Connection {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("tcp://{}", listener.local_addr().unwrap());
    let accept =
        async { Connection::open(listener.accept().await.unwrap().0, ours, 1 << 20).await };
    let (connection, connected) = tokio::join!(accept, peer.connect(&endpoint));
    connected.unwrap();
    connection.unwrap()
}

#[tokio::test]
async fn its_req_socket_gets_a_reply() {
    let mut peer = ReqSocket::new();
    let mut router = serve(&mut peer, SocketType::Router).await;
    peer.send(vec![7; 70_000].into()).await.unwrap();
    assert_eq!(router.receive().await.unwrap(), [&b""[..], &[7; 70_000]]);
    router.send(&[b"", b"reply"]).await.unwrap();
    assert_eq!(peer.recv().await.unwrap().into_vec(), [&b"reply"[..]]);
}

#[tokio::test]
async fn its_sub_socket_subscribes_and_hears() {
    let mut peer = SubSocket::new();
    let mut publisher = serve(&mut peer, SocketType::Pub).await;
    peer.subscribe("topic").await.unwrap();
    assert_eq!(publisher.reader.next().await.unwrap().into_topic().unwrap(), "topic");
    publisher.send(&[b"topic", b"news"]).await.unwrap();
    assert_eq!(peer.recv().await.unwrap().into_vec(), [&b"topic"[..], b"news"]);
}

/// The first reason why this module exists. When this test fails, look at the crate again.
#[tokio::test]
async fn it_still_aborts_on_a_header_that_declares_a_huge_frame() {
    const VICTIM: &str = "SALTIRE_ZEROMQ_VICTIM";
    if std::env::var_os(VICTIM).is_none() {
        let this_test = std::thread::current().name().unwrap().to_owned();
        let mut victim = Command::new(std::env::current_exe().unwrap());
        let output =
            victim.args(["--exact", "--nocapture", &this_test]).env(VICTIM, "1").output().unwrap();
        assert_eq!(output.status.code(), None, "{output:?}");
        return assert!(String::from_utf8_lossy(&output.stderr).contains("memory allocation of"));
    }
    let mut router = RouterSocket::new();
    let mut dealer = serve(&mut router, SocketType::Dealer).await;
    dealer.writer.write(b"\x02\x3f\xff\xff\xff\xff\xff\xff\xff").await.unwrap();
    drop(dealer);
    tokio::time::timeout(HANDSHAKE_TIME, router.recv()).await.ok();
}
