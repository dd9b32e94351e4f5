//! What a daemon is told by signals: to reload, or to stop.

use std::io;

use saltire_config::CommonConfig;
use saltire_value::Map;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::manager;

/// What a reload needs from the command, which knows the flags and owns the log.
pub struct Reloader {
    pub read: Box<dyn Fn() -> io::Result<CommonConfig>>,
    pub check_logging: fn(&CommonConfig) -> io::Result<()>,
    pub restart_logging: fn(&CommonConfig),
}

impl Reloader {
    /// `apply` gets the settings to go on with. It must take all of them, or fail and take none.
    pub fn reload(&self, present: &CommonConfig, apply: impl FnOnce(Map) -> io::Result<()>) {
        let attempt = || {
            let fresh = (self.read)()?;
            (self.check_logging)(&fresh)?;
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
