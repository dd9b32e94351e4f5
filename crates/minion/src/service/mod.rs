//! What every daemon owes to whoever runs it: signals, signs of life, and metrics.

mod endpoint;
mod footprint;
pub mod manager;
mod metrics;
mod signals;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::CommonConfig;
use tokio::task::JoinSet;

pub use self::metrics::{Histogram, Metrics};
pub use self::signals::{Reloader, Signals};

/// How a daemon is. To get them takes an answer from each of its loops, so one that is stuck gives none.
pub struct Vitals {
    /// One line, for `systemctl status`.
    pub status: String,
    /// Whether it can take jobs.
    pub is_ready: bool,
    pub metrics: Metrics,
}

pub trait Daemon: Send + Sync + 'static {
    fn vitals(&self) -> impl Future<Output = Vitals> + Send;
}

/// Opens `metrics_port`, if it is set.
pub fn expose(
    daemon: Arc<impl Daemon>,
    config: &CommonConfig,
    tasks: &mut JoinSet<()>,
) -> io::Result<()> {
    let Some(port) = config.metrics_port else { return Ok(()) };
    let address = SocketAddr::new(config.metrics_interface, port);
    let listener = saltire_transport::listen(address, config).map_err(|error| {
        io::Error::other(format!("Cannot listen on {address} (`metrics_port`): {error}"))
    })?;
    tasks.spawn(endpoint::serve(daemon, listener));
    Ok(())
}

/// Says that the daemon has started, and from then on that it lives.
pub fn announce(daemon: Arc<impl Daemon>, tasks: &mut JoinSet<()>) {
    const STATUS_INTERVAL: Duration = Duration::from_secs(2);
    manager::started();
    tasks.spawn(footprint::keep_small());
    if manager::is_listening() {
        tasks.spawn(async move {
            loop {
                manager::tell(&format!("WATCHDOG=1\nSTATUS={}", daemon.vitals().await.status));
                tokio::time::sleep(STATUS_INTERVAL).await;
            }
        });
    }
}
