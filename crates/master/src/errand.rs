//! Errands: runners that the master itself sets off, each in a process that outlives it.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use saltire_config::MasterConfig;
use saltire_modules::Error;
use saltire_modules::function::Arguments;
use saltire_protocol::Jid;
use saltire_protocol::local::{Family, Ran, Run};
use saltire_transport::lock;
use saltire_value::{Map, Value, map};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::access::{Denial, Operator};
use crate::child::{Child, Pipes, Role};
use crate::daemon::Master;
use crate::orchestration;
use crate::runners::{self, Console, Outcome};

/// More wait for their turn. Those with limited rights have as many again, and cannot take root's.
const OPERATORS_AT_ONCE: usize = 64;
const QUEUE_TIME: Duration = Duration::from_secs(45);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Runner,
    Wheel,
    /// An execution function, on the master's own host.
    Caller,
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
    /// Whether it runs by a grant, for someone who may not do just anything on this host.
    pub is_granted: bool,
}

/// How [`Arguments`] cross a pipe.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Arguments")]
pub struct Sent {
    positional: Vec<Value>,
    keyword: Map,
}

/// A jid that this process has not given before, even within one microsecond.
pub fn new_jid() -> Jid {
    static LATEST: Mutex<Timestamp> = Mutex::new(Timestamp::UNIX_EPOCH);
    let mut latest = lock(&LATEST);
    *latest = Timestamp::now().max(*latest + SignedDuration::from_micros(1));
    Jid::at(*latest)
}

/// Waits for as long as the errand takes. Once started, it goes on even if this is dropped.
///
/// Each call starts a process, so the caller must bound how many it makes at once.
pub async fn run(master: &Master, errand: Errand) -> Result<Value, String> {
    run_to_end(master, errand).await.map(|ended| ended.value)
}

/// The same as [`run`], with the return code.
pub async fn run_to_end(master: &Master, errand: Errand) -> Result<Ran, String> {
    Child::start(Role::Errand, &master.current().config).await?.ask(&errand).await?
}

/// Starts what an operator asks for, if they may. Gives its jid, and its end.
pub async fn start_for(
    master: &Arc<Master>,
    operator: &Operator,
    run: Run,
) -> Result<(Jid, impl Future<Output = Result<Ran, String>> + use<>), Denial> {
    static TURNS: Semaphore = Semaphore::const_new(OPERATORS_AT_ONCE);
    static GUESTS_TURNS: Semaphore = Semaphore::const_new(OPERATORS_AT_ONCE);
    operator.may_run(&run)?;
    let Run { family, fun, positional, keywords, .. } = run;
    let turns = if operator.is_trusted() { &TURNS } else { &GUESTS_TURNS };
    let turn = timeout(QUEUE_TIME, turns.acquire()).await.map_err(|_| {
        let why = format!("{OPERATORS_AT_ONCE} other calls are under way on the master");
        operator.forbid(&format!("run {fun:?} now"), &why)
    })?;
    let (master, user, jid) = (Arc::clone(master), operator.name().to_owned(), new_jid());
    operator.record(format_args!("ran {fun:?} on the master as job {jid}"));
    let kind = if family == Family::Wheel { Kind::Wheel } else { Kind::Runner };
    let arguments = Arguments { positional, keyword: keywords };
    let errand =
        Errand { kind, fun, arguments, user, jid: jid.clone(), is_granted: !operator.is_trusted() };
    // A task of its own keeps the turn for as long as the errand runs, even if the caller leaves.
    let running = tokio::spawn(async move {
        let _turn = turn;
        run_to_end(&master, errand).await
    });
    Ok((jid, async { running.await.map_err(|error| error.to_string())? }))
}

/// What the errand's process does.
pub fn serve(config: MasterConfig, mut pipes: Pipes) -> io::Result<()> {
    let Errand { kind, fun, arguments, user, jid, is_granted } = pipes.task()?;
    let listed = map! { "jid" => &jid, "fun" => &fun, "pid" => std::process::id() };
    let _listing = saltire_minion::Listing::add(&config, &listed);
    let mut context = runners::Context::new(config, jid, user, Box::new(Log));
    context.is_granted = is_granted;
    let ended = |Outcome { value, outputter, retcode }| Ran { value, outputter, retcode };
    let result = match kind {
        Kind::Runner => context.run(&fun, arguments).map(ended),
        Kind::Wheel => context.run_wheel(&fun, arguments).map(ended),
        Kind::Caller => call(&context, &fun, arguments),
    };
    let (result, jid) = (result.map_err(|error| error.to_string()), &context.jid);
    match pipes.reply(&result) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        replied => return replied,
    }
    // The master that would have reported a failure has gone.
    match result {
        Ok(Ran { retcode: 0, .. }) => {}
        Ok(Ran { retcode, .. }) => tracing::error!("Job {jid}, {fun}, has return code {retcode}"),
        Err(cause) => tracing::error!("Job {jid}, {fun}, failed: {cause}"),
    }
    Ok(())
}

fn call(context: &runners::Context, fun: &str, arguments: Arguments) -> Result<Ran, Error> {
    let host = orchestration::host(context, None)?;
    Ok(Ran { value: host.call(fun, arguments)?, outputter: None, retcode: host.retcode().into() })
}

/// The console of a runner that nobody watches.
pub struct Log;

impl Console for Log {
    fn line(&self, text: &str) -> io::Result<()> {
        tracing::info!("{text}");
        Ok(())
    }

    fn show(&self, data: &Value, _outputter: Option<&str>) {
        tracing::debug!("{data:?}");
    }
}
