//! Opening TCP connections, from either side.

use std::net::SocketAddr;
use std::time::Duration;
use std::{fmt, io};

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

/// The kernel caps this at `net.core.somaxconn`.
const BACKLOG: u32 = 65_535;

/// Salt's `tcp_keepalive` options. `None` leaves the system's setting.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keepalive {
    pub enabled: bool,
    pub idle: Option<Duration>,
    pub interval: Option<Duration>,
    pub retries: Option<u32>,
}

impl Keepalive {
    fn socket_for(self, address: SocketAddr) -> io::Result<TcpSocket> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_nodelay(true)?;
        if self.enabled {
            let probes = self.idle.into_iter().fold(TcpKeepalive::new(), TcpKeepalive::with_time);
            let probes = self.interval.into_iter().fold(probes, TcpKeepalive::with_interval);
            let probes = self.retries.into_iter().fold(probes, TcpKeepalive::with_retries);
            SockRef::from(&socket).set_tcp_keepalive(&probes)?;
        }
        Ok(socket)
    }
}

/// Accepted connections inherit the options. The IPv6 wildcard takes IPv4 too.
pub fn listen(address: SocketAddr, keepalive: Keepalive) -> io::Result<TcpListener> {
    let socket = keepalive.socket_for(address)?;
    socket.set_reuseaddr(true)?;
    if address.is_ipv6() {
        SockRef::from(&socket).set_only_v6(false)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn accept(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    let (stream, peer) = retry_accept(|| listener.accept()).await;
    (stream, SocketAddr::new(peer.ip().to_canonical(), peer.port()))
}

/// Waits out failures to accept, such as having no descriptors left.
pub async fn retry_accept<T, F: Future<Output = io::Result<T>>>(accept: impl Fn() -> F) -> T {
    loop {
        match accept().await {
            Ok(accepted) => return accepted,
            Err(error) => tracing::warn!("Cannot accept a connection: {error}"),
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

/// One way to reach a master.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub address: SocketAddr,
    /// A limit on TCP segments in both directions, for a path that drops large packets.
    pub segment_size: Option<u32>,
}

impl Route {
    #[must_use]
    pub fn to_port(mut self, port: u16) -> Self {
        self.address.set_port(port);
        self
    }

    pub async fn connect(self, keepalive: Keepalive) -> io::Result<TcpStream> {
        let socket = keepalive.socket_for(self.address)?;
        if let Some(size) = self.segment_size {
            SockRef::from(&socket).set_tcp_mss(size)?;
        }
        socket.connect(self.address).await
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.address)?;
        self.segment_size.iter().try_for_each(|size| write!(f, " (in segments of {size} bytes)"))
    }
}
