use tokio::net::TcpListener;

use super::*;

async fn sockets() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let near = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    (near, listener.accept().await.unwrap().0)
}

async fn pair() -> (Connection, Connection) {
    let (near, far) = sockets().await;
    let dealer = Connection::open(near, SocketType::Dealer, 1000);
    tokio::try_join!(dealer, Connection::open(far, SocketType::Router, 1000)).unwrap()
}

#[tokio::test]
async fn a_ping_is_answered_while_a_message_is_awaited() {
    let (mut dealer, mut router) = pair().await;
    dealer.writer.write(b"\x04\x09\x04PING\0\0hi").await.unwrap();
    dealer.send(&[b"", &[7; 300]]).await.unwrap();
    assert_eq!(router.receive().await.unwrap(), [&b""[..], &[7; 300]]);
    assert_eq!(dealer.reader.next().await.unwrap(), Item::Other);
}

#[tokio::test]
async fn a_header_that_declares_a_huge_frame_ends_only_its_connection() {
    let (mut dealer, mut router) = pair().await;
    dealer.writer.write(b"\x02\x7f\xff\xff\xff\xff\xff\xff\xff").await.unwrap();
    assert!(matches!(router.receive().await, Err(Error::TooLarge { limit: 1000, .. })));
}

#[tokio::test]
async fn many_frames_cannot_add_up_past_the_limit() {
    for frames in [vec![&[0; 400][..]; 3], vec![&b""[..]; 100]] {
        let (mut dealer, mut router) = pair().await;
        dealer.send(&frames).await.unwrap();
        assert!(router.receive().await.is_err());
    }
}

#[tokio::test]
async fn swapped_ports_and_strangers_are_named() {
    let (near, far) = sockets().await;
    let publisher = Connection::open(far, SocketType::Pub, 1000);
    let (dealer, _) = tokio::join!(Connection::open(near, SocketType::Dealer, 1000), publisher);
    assert!(dealer.err().unwrap().to_string().contains("are the two ports swapped?"));

    let (near, mut far) = sockets().await;
    far.write_all(b"SSH-2.0\r\n").await.unwrap();
    let error = Connection::open(near, SocketType::Dealer, 1000).await.err().unwrap();
    assert!(error.to_string().contains("its greeting is not ZMTP"));
}

#[tokio::test]
async fn bytes_that_waited_out_a_silence_are_not_read() {
    let (mut dealer, mut router) = pair().await;
    router.reader.silence = Some(Duration::from_secs(14));
    dealer.send(&[b"stale"]).await.unwrap();
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(15)).await;
    assert!(matches!(router.receive().await, Err(Error::Silent(_))));
}
