//! Opening connections, from either side.

use std::fs::{self, Permissions};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

use saltire_config::{CommonConfig, disk};
use serde::{Deserialize, Serialize};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket, TcpStream, UnixListener, UnixSocket};

/// The kernel caps this at `net.core.somaxconn`.
const BACKLOG: u32 = 65_535;

fn socket_for(address: SocketAddr, config: &CommonConfig) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_nodelay(true)?;
    if config.tcp_keepalive {
        let probes = config
            .tcp_keepalive_idle
            .into_iter()
            .fold(TcpKeepalive::new(), TcpKeepalive::with_time);
        let probes =
            config.tcp_keepalive_intvl.into_iter().fold(probes, TcpKeepalive::with_interval);
        let probes = config.tcp_keepalive_cnt.into_iter().fold(probes, TcpKeepalive::with_retries);
        SockRef::from(&socket).set_tcp_keepalive(&probes)?;
    }
    Ok(socket)
}

/// Accepted connections inherit the options. The IPv6 wildcard takes IPv4 too.
pub fn listen(address: SocketAddr, config: &CommonConfig) -> io::Result<TcpListener> {
    let socket = socket_for(address, config)?;
    socket.set_reuseaddr(true)?;
    if address.is_ipv6() {
        SockRef::from(&socket).set_only_v6(false)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Listens on a Unix socket that only this user can use, in place of any that was left behind.
pub fn listen_locally(path: &Path) -> io::Result<UnixListener> {
    disk::remove(path)?;
    let listen = || {
        let socket = UnixSocket::new_stream()?;
        socket.bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        socket.listen(BACKLOG)
    };
    listen().map_err(disk::at(path))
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

/// Whether the peer has closed its end, and left nothing to read. This asks the kernel itself.
pub fn is_closed(socket: &impl AsFd) -> bool {
    let peeked = SockRef::from(socket).peek(&mut [MaybeUninit::uninit()]);
    peeked.map_or_else(|error| error.kind() != io::ErrorKind::WouldBlock, |count| count == 0)
}

/// One way to reach a master.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    pub async fn connect(self, config: &CommonConfig) -> io::Result<TcpStream> {
        let socket = socket_for(self.address, config)?;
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
