//! What every daemon owes to whoever runs it: signals, signs of life, and metrics.

mod endpoint;
mod footprint;
pub mod manager;
mod metrics;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::CommonConfig;
use saltire_value::Map;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;

pub use self::metrics::{Histogram, Metrics};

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

/// What a reload needs from the command, which knows the flags and owns the log.
pub struct Reloader {
    pub read: Box<dyn Fn() -> Result<CommonConfig, saltire_config::Error>>,
    pub restart_logging: fn(&CommonConfig),
}

impl Reloader {
    /// `apply` gets the settings to go on with. It must take all of them, or fail and take none.
    pub fn reload(&self, present: &CommonConfig, apply: impl FnOnce(Map) -> io::Result<()>) {
        let attempt = || {
            let fresh = (self.read)().map_err(io::Error::other)?;
            let (settings, waiting) = present.reloaded(&fresh);
            apply(settings)?;
            (self.restart_logging)(&fresh);
            io::Result::Ok(waiting)
        };
        match attempt().as_deref() {
            Ok([]) => tracing::warn!("Reloaded the configuration"),
            Ok(waiting) => tracing::warn!(
                "Reloaded the configuration. These take a restart: {}",
                waiting.join(", ")
            ),
            Err(error) => tracing::error!("The configuration stays as it was: {error}"),
        }
    }
}

pub struct Signals {
    terminate: Signal,
    interrupt: Signal,
    hang_up: Signal,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()];
        let [terminate, interrupt, hang_up] = kinds.map(signal);
        Ok(Self { terminate: terminate?, interrupt: interrupt?, hang_up: hang_up? })
    }

    /// Reloads at each SIGHUP.
    pub async fn until_told_to_stop(mut self, reload: impl Fn()) {
        loop {
            tokio::select! {
                _ = self.terminate.recv() => break,
                _ = self.interrupt.recv() => break,
                _ = self.hang_up.recv() => reload(),
            }
        }
        manager::tell("STOPPING=1");
    }
}
