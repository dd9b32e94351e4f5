//! Runners that minions call, under `peer_run`.

use std::sync::Arc;
use std::time::Duration;

use saltire_modules::function::Arguments;
use saltire_protocol::request::PeerCall;
use saltire_value::{Map, Value, args};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};

use super::{Failure, peers};
use crate::audit;
use crate::authenticated::Authenticated;
use crate::daemon::Master;
use crate::errand::{self, Errand, Kind};

const AT_ONCE: usize = 16;
const QUEUE_TIME: Duration = Duration::from_secs(45);
/// After 60 s a Salt minion would ask again, and the runner would run twice.
const SALT_PATIENCE: Duration = Duration::from_secs(55);

pub async fn run(
    master: &Arc<Master>,
    minion: &Authenticated,
    PeerCall { fun, arg, no_parse, waits }: PeerCall,
) -> Result<Value, Failure> {
    static TURNS: Semaphore = Semaphore::const_new(AT_ONCE);
    let (id, deadline) = (minion.id(), Instant::now() + SALT_PATIENCE);
    let what = format!("call the runner {fun:?}");
    if !master.current().access.peer_run.allow(id.as_str(), &fun) {
        let why = format!("`peer_run` does not let {id} call it");
        return Err(Failure::refuse(minion, &what, why, Map::new()));
    }
    let Ok(turn) = timeout(QUEUE_TIME, TURNS.acquire()).await else {
        let why =
            format!("it was not started, as {AT_ONCE} other runners are under way for minions");
        return Err(Failure::refuse(minion, &what, why.clone(), why));
    };

    let jid = errand::new_jid();
    audit::deed(
        format_args!("Minion {id}"),
        format_args!("calls the runner {fun:?} as job {jid}"),
        minion.address,
    );
    let unfinished = format!("The runner {fun} is still running on the master, as job {jid}");
    let arguments = Arguments::from_job(args::parse_input(arg, &no_parse));
    let errand =
        Errand { kind: Kind::Runner, fun, arguments, user: peers::user(id), jid, is_granted: true };
    let master = Arc::clone(master);
    // A task of its own keeps the turn for as long as the runner runs, even if the minion leaves.
    let running = tokio::spawn(async move {
        let _turn = turn;
        errand::run(&master, errand).await
    });
    let ended = if waits { Ok(running.await) } else { timeout_at(deadline, running).await };
    let result = ended.map_or(Ok(Err(unfinished)), |ended| ended.map_err(Failure::bad))?;
    result.map_err(|why| {
        tracing::warn!("{id} could not {what}: {why}");
        // Salt's master gives a runner's error as its result.
        Failure::Refused { classic: why.as_str().into(), why }
    })
}
