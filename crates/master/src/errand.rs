//! Errands: runners that the master itself sets off, each in a process that outlives it.

use std::io;

use saltire_config::MasterConfig;
use saltire_modules::function::Arguments;
use saltire_protocol::Jid;
use saltire_value::{Map, Value, map};
use serde::{Deserialize, Serialize};

use crate::child::{Child, Pipes, Role};
use crate::daemon::Master;
use crate::runners::{self, Console};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Runner,
    Wheel,
}

#[derive(Serialize, Deserialize)]
pub struct Errand {
    pub kind: Kind,
    pub fun: String,
    #[serde(with = "Sent")]
    pub arguments: Arguments,
    /// Who asks, as its events name them.
    pub user: String,
    pub jid: Jid,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Arguments")]
struct Sent {
    positional: Vec<Value>,
    keyword: Map,
}

/// Waits for as long as the errand takes. Once started, it goes on even if this is dropped.
///
/// Each call starts a process, so the caller must bound how many it makes at once.
pub async fn run(master: &Master, errand: Errand) -> Result<Value, String> {
    Child::start(Role::Errand, &master.config).await?.ask(&errand).await?
}

/// What the errand's process does.
pub fn serve(config: MasterConfig, mut pipes: Pipes) -> io::Result<()> {
    let Errand { kind, fun, arguments, user, jid } = pipes.task()?;
    let listed = map! { "jid" => &jid, "fun" => &fun, "pid" => std::process::id() };
    let _listing = saltire_minion::Listing::add(&config, &listed);
    let context = runners::Context::new(config, jid, user, Box::new(Log));
    let result = match kind {
        Kind::Runner => context.run(&runners::builtin(), &fun, arguments).map(|it| it.value),
        Kind::Wheel => context.run_wheel(&fun, arguments).map(|it| it.value),
    };
    let result = result.map_err(|error| error.to_string());
    match (pipes.reply(&result), result) {
        // The master that would have reported the failure has gone.
        (Err(error), result) if error.kind() == io::ErrorKind::BrokenPipe => {
            if let Err(cause) = result {
                tracing::error!("Job {}, {fun}, failed: {cause}", context.jid);
            }
            Ok(())
        }
        (replied, _) => replied,
    }
}

/// The console of a runner that nobody watches.
pub struct Log;

impl Console for Log {
    fn line(&self, text: &str) -> io::Result<()> {
        tracing::info!("{text}");
        Ok(())
    }

    fn progress(&self, event: Map) {
        tracing::debug!("{event:?}");
    }
}
