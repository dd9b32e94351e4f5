use std::net::{Ipv4Addr, SocketAddrV4, TcpStream};
use std::ops::Range;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::atomic::{AtomicUsize, Ordering};

use socket2::{Domain, Socket, Type};

/// Below the ports that Linux gives to outgoing connections, which could take one at any time.
const RANGE: Range<u16> = 20_000..30_000;

/// A loopback port that no other test will use, even while nothing listens on it.
pub struct Port {
    pub number: u16,
    /// An abstract socket named after the port: a lock that ends with its process.
    _claim: UnixDatagram,
}

impl Port {
    pub fn reserve() -> Self {
        // Ports are not reused soon, lest a straggler from one test reach the next one's master.
        static TAKEN: AtomicUsize = AtomicUsize::new(0);
        let start = std::process::id() as usize * 97 + TAKEN.fetch_add(1, Ordering::Relaxed);
        let mut candidates = RANGE.cycle().skip(start % RANGE.len()).take(RANGE.len());
        candidates.find_map(Self::claim).expect("a free port")
    }

    fn claim(number: u16) -> Option<Self> {
        let name = SocketAddr::from_abstract_name(format!("saltire-test-port-{number}")).ok()?;
        let claim = UnixDatagram::bind_addr(&name).ok()?;
        // Bound but never listening, so a copy in a child that has yet to exec blocks nobody.
        let probe = Socket::new(Domain::IPV4, Type::STREAM, None).ok()?;
        probe.set_reuse_address(true).ok()?;
        probe.bind(&SocketAddrV4::new(Ipv4Addr::LOCALHOST, number).into()).ok()?;
        Some(Self { number, _claim: claim })
    }

    pub fn is_listening(&self) -> bool {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.number)).is_ok()
    }
}
