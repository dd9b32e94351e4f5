//! Finding a way to the master that carries packets of every size.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use saltire_config::MinionConfig;
use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::classic::clear_request;
use saltire_transport::zmtp::{Connection, SocketType};
use saltire_transport::{Error, Route, lock};
use saltire_value::map;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::LinkError;

/// The next address, or the next master, is tried as well when a connection is not up within this time.
pub const HEAD_START: Duration = Duration::from_secs(1);
/// Long enough for one lost SYN to be sent again, and short enough to see a master return at once.
const CONNECT_TIME: Duration = Duration::from_millis(2900);
const PROBE_SILENCE: Duration = Duration::from_secs(4);
/// More than two jumbo frames.
pub const LARGE_PROBE: usize = 20_000;
/// What fits every IPv6 path, and what fits every IPv4 path.
const SMALLER_SEGMENTS: [u32; 2] = [1200, 536];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Sound,
    DropsLargePackets,
    /// Small packets did not arrive either.
    Down,
}

pub struct Routes {
    config: Arc<MinionConfig>,
    host: String,
    port: u16,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    last_good: Option<Route>,
    /// A connection has fallen silent, so the next one is checked before it is used.
    suspect: bool,
}

impl Routes {
    pub fn new(config: Arc<MinionConfig>, host: &str, port: u16, last_good: Option<Route>) -> Self {
        let memory = Mutex::new(Memory { last_good, suspect: false });
        Self { config, host: host.to_owned(), port, memory }
    }

    /// Takes note of a failure.
    pub fn learn(&self, error: &LinkError) {
        lock(&self.memory).suspect |= matches!(error, LinkError::Lost { silent: true, .. });
    }

    /// Connects to the master's request port, looking its name up afresh.
    pub async fn dial(&self) -> Result<(Route, Connection), LinkError> {
        let addresses = resolve(&self.config, &self.host, self.port).await?;
        let (mut route, mut connection) = self.race(&addresses).await?;
        let suspect = lock(&self.memory).suspect;
        if suspect && health(&self.config, route).await == Health::DropsLargePackets {
            let detour = self.survey(&addresses).await;
            let detour =
                detour.ok_or_else(|| LinkError::LargePacketsLost(route.address.to_string()))?;
            tracing::warn!(
                "Large packets to or from {route} are lost (check the MTU); using {detour}"
            );
            route = detour;
            connection = open(&self.config, route, SocketType::Dealer)
                .await
                .map_err(LinkError::on(route))?;
        }
        *lock(&self.memory) = Memory { last_good: Some(route), suspect: false };
        Ok((route, connection))
    }

    /// Whether the address that was last used answers a new connection at once.
    pub async fn is_greeted(&self) -> bool {
        let Some(route) = lock(&self.memory).last_good else { return false };
        matches!(
            timeout(HEAD_START, open(&self.config, route, SocketType::Dealer)).await,
            Ok(Ok(_))
        )
    }

    async fn race(&self, addresses: &[SocketAddr]) -> Result<(Route, Connection), LinkError> {
        let known = lock(&self.memory).last_good.filter(|known| addresses.contains(&known.address));
        let others = addresses.iter().filter(|it| known.is_none_or(|known| known.address != **it));
        let mut routes =
            known.into_iter().chain(others.map(|&address| Route { address, segment_size: None }));
        let mut attempts = JoinSet::new();
        let mut failures = Vec::new();
        loop {
            if let Some(route) = routes.next() {
                let config = Arc::clone(&self.config);
                attempts
                    .spawn(async move { (route, open(&config, route, SocketType::Dealer).await) });
            }
            match timeout(HEAD_START, attempts.join_next()).await {
                Ok(None) => return Err(LinkError::Unreachable(failures.join("; "))),
                Ok(Some(Ok((route, Ok(connection))))) => return Ok((route, connection)),
                Ok(Some(Ok((route, Err(error))))) => failures.push(format!("{route}: {error}")),
                Ok(Some(Err(_))) | Err(_) => {}
            }
        }
    }

    /// The best sound route: any address at full size comes before smaller segments.
    async fn survey(&self, addresses: &[SocketAddr]) -> Option<Route> {
        let sizes = [None].into_iter().chain(SMALLER_SEGMENTS.map(Some));
        let routes = sizes.flat_map(|segment_size| {
            addresses.iter().map(move |&address| Route { address, segment_size })
        });
        let mut probes = JoinSet::new();
        for (rank, route) in routes.enumerate() {
            let config = Arc::clone(&self.config);
            probes.spawn(async move {
                echo(&config, route, LARGE_PROBE).await.ok().map(|()| (rank, route))
            });
        }
        let sound = probes.join_all().await.into_iter().flatten();
        sound.min_by_key(|(rank, _)| *rank).map(|(_, route)| route)
    }
}

/// A master's addresses, with those of the family that `ipv6` asks for first.
pub async fn resolve(
    config: &MinionConfig,
    host: &str,
    port: u16,
) -> Result<Vec<SocketAddr>, LinkError> {
    let failure = |cause: String| {
        LinkError::Unreachable(format!("the name {host:?} does not resolve: {cause}"))
    };
    let found =
        tokio::net::lookup_host((host, port)).await.map_err(|error| failure(error.to_string()))?;
    let mut addresses: Vec<_> =
        found.filter(|it| it.is_ipv4() || config.ipv6 != Some(false)).collect();
    addresses.sort_by_key(|it| it.is_ipv6() != (config.ipv6 == Some(true)));
    addresses.dedup();
    if addresses.is_empty() {
        return Err(failure("it has only IPv6 addresses, and `ipv6` is off".into()));
    }
    Ok(addresses)
}

pub async fn open(
    config: &MinionConfig,
    route: Route,
    ours: SocketType,
) -> Result<Connection, Error> {
    let stream = timeout(CONNECT_TIME, route.connect(config)).await;
    let stream = stream.map_err(|_| std::io::Error::from(std::io::ErrorKind::TimedOut))??;
    Connection::open(stream, ours, MAX_MESSAGE).await
}

/// Has the master send back `size` bytes, which any master does for anyone.
pub async fn echo(config: &MinionConfig, route: Route, size: usize) -> Result<(), Error> {
    let mut connection = open(config, route, SocketType::Dealer).await?;
    connection.reader.silence = Some(PROBE_SILENCE);
    let ping = clear_request(map! { "cmd" => "ping", "padding" => "-".repeat(size) });
    connection.request(&ping).await.map(drop)
}

pub async fn health(config: &MinionConfig, route: Route) -> Health {
    if echo(config, route, LARGE_PROBE).await.is_ok() {
        return Health::Sound;
    }
    if echo(config, route, 0).await.is_ok() { Health::DropsLargePackets } else { Health::Down }
}
