//! The floor under a fleet's ping: a bare TCP fan-out and reply, with no protocol and no disk.

use std::net::Ipv4Addr;
use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::figures::{Figure, typical};
use crate::swarm::Swarm;

/// About the size of a ping, and of its result.
const MESSAGE: [u8; 200] = [7; 200];

/// With one socket for each of the swarm's minions, in the swarm's own processes.
pub fn measure(swarm: &mut Swarm) -> Figure {
    let runtime = Runtime::new().unwrap();
    let (rounds, replies) = (watch::Sender::new(()), watch::Sender::new(0));
    let _context = runtime.enter();
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_nodelay(true).unwrap();
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let (listener, size) = (socket.listen(65_535).unwrap(), swarm.size);
    swarm.echo_to(listener.local_addr().unwrap().port());
    for _ in 0..size {
        let (mut stream, _) = runtime.block_on(listener.accept()).unwrap();
        let (mut rounds, replies) = (rounds.subscribe(), replies.clone());
        runtime.spawn(async move {
            let mut reply = [0; MESSAGE.len()];
            while rounds.changed().await.is_ok() {
                stream.write_all(&MESSAGE).await.unwrap();
                stream.read_exact(&mut reply).await.unwrap();
                assert_eq!(reply, MESSAGE);
                replies.send_if_modified(|count| {
                    *count += 1;
                    *count == size
                });
            }
        });
    }
    typical(|| {
        replies.send_replace(0);
        let start = Instant::now();
        rounds.send_replace(());
        runtime.block_on(replies.subscribe().wait_for(|count| *count == size)).unwrap();
        start.elapsed()
    })
}

/// The other end of one socket.
pub async fn echo(port: u16) {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let mut message = [0; MESSAGE.len()];
    while stream.read_exact(&mut message).await.is_ok() {
        stream.write_all(&message).await.unwrap();
    }
}
