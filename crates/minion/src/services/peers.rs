//! Jobs and runners that this minion asks a master for.

use std::time::{Duration, Instant};

use saltire_modules::{Error, Peers, Publication, Result};
use saltire_protocol::request::{PeerCall, PeerJob, Request};
use saltire_value::{Map, Value, from_value, python};

use super::Remote;
use super::remote::Conversation;
use crate::uplink::LinkError;

/// How often a Salt master is asked for results. Ours gives them unasked.
const POLL: Duration = Duration::from_millis(300);

impl Remote {
    fn call(&self, fun: String, arg: Vec<Value>) -> PeerCall {
        let no_parse =
            self.config().raw.get("no_parse").cloned().and_then(|it| from_value(it).ok());
        PeerCall { fun, arg, no_parse: no_parse.unwrap_or_default(), waits: true }
    }
}

impl Peers for Remote {
    fn publish(&self, job: Publication) -> Result<Option<Map>> {
        let Publication { target, function, words, returner, timeout, master } = job;
        let mut master = match master {
            Some(name) => self.converse_with(&name).map_err(Error::during("'via_master'"))?,
            None => self.converse(),
        };
        let request = Request::PeerStart(PeerJob {
            call: self.call(function.clone(), words),
            target,
            ret: returner.into(),
            timeout: Some(timeout.as_secs_f64()),
            form: None,
        });
        let reply = master.ask(request).map_err(failure(&function))?;
        let mut reply = reply.into_map().unwrap_or_default();
        let Some(jid) = reply.remove("jid") else {
            let refusal = format!("The master did not publish {function}; see its `peer` option");
            return Err(Error::Execution(refusal));
        };
        if !jid.is_truthy() {
            return Ok(None);
        }
        let minions = reply.remove("minions").unwrap_or_default();
        let minions = minions.as_list().unwrap_or_default();
        let results = match reply.remove(PeerJob::RESULTS).and_then(Value::into_map) {
            Some(results) => results,
            None => poll(&mut master, &jid, minions, timeout)?,
        };
        for id in minions.iter().filter(|id| !results.contains_key(*id)).map(python::str) {
            let verdict = reply.get(PeerJob::VERDICTS).and_then(|all| all.get(&id)?.as_str());
            let verdict =
                verdict.unwrap_or("It has not answered in time, and may yet run the job.");
            let (jid, verdict) = (python::str(&jid), verdict.replace('\n', " "));
            tracing::warn!("{id} is left out of job {jid}, {function}. {verdict}");
        }
        Ok(Some(results))
    }

    fn run(&self, runner: String, words: Vec<Value>) -> Result<Value> {
        self.request(Request::PeerRun(self.call(runner.clone(), words))).map_err(failure(&runner))
    }
}

fn poll(
    master: &mut Conversation,
    jid: &Value,
    minions: &[Value],
    timeout: Duration,
) -> Result<Map> {
    let doing = format!("Job {} was published, but its results cannot be read", python::str(jid));
    let (jid, start) = (from_value(jid.clone()).map_err(Error::during(&doing))?, Instant::now());
    let request = Request::PeerResults { jid };
    loop {
        let results = master.ask(request.clone()).map_err(Error::during(&doing))?.into_map();
        let results = results.ok_or_else(|| Error::during(&doing)("see the master's log"))?;
        if start.elapsed() >= timeout || minions.iter().all(|id| results.contains_key(id)) {
            return Ok(results);
        }
        std::thread::sleep(POLL);
    }
}

fn failure(function: &str) -> impl FnOnce(LinkError) -> Error {
    move |error| match error {
        LinkError::Lost { .. } => {
            Error::during(format!("{function} may have run, and is not asked for again"))(error)
        }
        _ => Error::during(function)(error),
    }
}
