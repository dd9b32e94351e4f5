use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use saltire_config::MasterConfig;
use saltire_protocol::crypto::{Secret, random_hex};
use saltire_protocol::delivery::State;
use saltire_protocol::job::{Answer, JobReturn, Verdict};
use saltire_protocol::local::{
    self, Call, Matched, Presence, Proof, Publish, Ran, ReactorRequest, Reply, Request, Run,
};
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use saltire_value::Value;

use crate::connection::Connection;
use crate::{Error, Fate};

/// A handle on the local master. Each call makes a connection of its own.
#[derive(Clone)]
pub struct Client {
    socket: PathBuf,
    /// If the master may have syndics, only a ping finds all its minions. This is its timeout.
    pub(crate) asks_around: Option<Duration>,
    is_patient: bool,
    proof: Option<Proof>,
}

impl Client {
    pub fn new(config: &MasterConfig) -> Self {
        let asks_around = config.order_masters.then_some(config.timeout);
        Self {
            socket: config.sock_dir.join(local::SOCKET),
            asks_around,
            is_patient: false,
            proof: None,
        }
    }

    /// Acts as a user of `external_auth`, if there is a `proof`.
    #[must_use]
    pub fn proven_by(self, proof: Option<Proof>) -> Self {
        Self { proof, ..self }
    }

    /// A token that stands for this client's password.
    pub fn make_token(&self) -> Result<Secret, Error> {
        match self.ask(&Request::MakeToken)? {
            Reply::Value(Value::Str(token)) => Ok(Secret::new(token)),
            other => Err(unexpected(&other)),
        }
    }

    /// Has the master run a function, and tells `started` its jid. There is no end unless it waits.
    pub fn run(
        &self,
        run: Run,
        started: impl FnOnce(&Jid),
    ) -> Result<Option<Result<Ran, String>>, Error> {
        let mut connection = self.open(&Request::Run(run))?;
        let jid = match connection.reply()? {
            Reply::Started(jid) => jid,
            other => return Err(unexpected(&other)),
        };
        started(&jid);
        match connection.reply().map_err(|error| error.leaving(Fate::Stored(jid)))? {
            Reply::Ran(end) => Ok(Some(end)),
            Reply::Done => Ok(None),
            other => Err(unexpected(&other)),
        }
    }

    /// For a caller that has seen the master running, and so takes its absence for a restart.
    #[must_use]
    pub fn patient(self) -> Self {
        Self { is_patient: true, ..self }
    }

    /// The minions that `target` stands for now.
    pub fn matching(&self, target: &Target) -> Result<Matched, Error> {
        if let Some(timeout) = self.asks_around {
            let roll =
                self.roll_call(target, timeout, None).map_err(|it| it.leaving(Fate::NotSent))?;
            let mut minions = [roll.up, roll.down].concat();
            minions.sort();
            return Ok(Matched { minions, missing: roll.unknown });
        }
        match self.ask(&Request::Match(target.clone())).map_err(|it| it.leaving(Fate::NotSent))? {
            Reply::Matched(matched) => Ok(matched),
            other => Err(unexpected(&other)),
        }
    }

    /// What the master knows of the target's minions without asking them, and its unknown ids.
    pub fn presence(&self, target: &Target) -> Result<(Vec<Presence>, Vec<MinionId>), Error> {
        match self.ask(&Request::Presence(target.clone()))? {
            Reply::Presence { minions, missing } => Ok((minions, missing)),
            other => Err(unexpected(&other)),
        }
    }

    /// Publishes one job, even if the master restarts meanwhile.
    pub fn publish(&self, publish: Publish) -> Result<Published, Error> {
        self.submit(publish).map_err(|error| error.leaving(Fate::Unconfirmed))
    }

    fn submit(&self, publish: Publish) -> Result<Published, Error> {
        let (wait, timeout) = (publish.wait, publish.timeout);
        let request = Request::Publish { publish, token: random_hex() };
        let mut connection = self.open(&request)?;
        let (jid, matched) = loop {
            match connection.reply() {
                Ok(Reply::Published { jid, matched }) => break (jid, matched),
                Ok(other) => return Err(unexpected(&other)),
                Err(Error::Lost(_)) => connection = self.reopen(&request)?,
                Err(error) => return Err(error),
            }
        };
        Ok(Published {
            unknown: matched.missing.iter().rev().filter(|_| wait).cloned().collect(),
            connection: (wait && jid.is_some()).then_some(connection),
            client: self.clone(),
            answered: HashSet::new(),
            jid,
            matched,
            timeout,
        })
    }

    /// Withdraws a job wherever it has not started, and says where it then stands on each minion.
    pub fn cancel(&self, jid: Jid, timeout: Duration) -> Result<Vec<(MinionId, State)>, Error> {
        let reply = self.ask(&Request::Cancel { jid, timeout });
        match reply.map_err(|error| error.leaving(Fate::PerhapsCancelled))? {
            Reply::States(states) => Ok(states),
            other => Err(unexpected(&other)),
        }
    }

    /// Has the master take up changed key files, and replace its broadcast key if `rotate`.
    pub fn keys_changed(&self, rotate: bool) -> Result<(), Error> {
        match self.ask(&Request::KeysChanged { rotate })? {
            Reply::Done => Ok(()),
            other => Err(unexpected(&other)),
        }
    }

    /// Has the master keep a runner's result.
    pub fn store(&self, result: JobReturn) -> Result<(), Error> {
        match self.ask(&Request::Store(result))? {
            Reply::Done => Ok(()),
            other => Err(unexpected(&other)),
        }
    }

    /// Looks at the master's reactor, or changes it.
    pub fn reactor(&self, request: ReactorRequest) -> Result<Value, Error> {
        match self.ask(&Request::Reactor(request))? {
            Reply::Value(value) => Ok(value),
            other => Err(unexpected(&other)),
        }
    }

    /// Has the master, if it is running, take up a change to these minions' cached grains or pillars.
    pub fn cache_changed(&self, minions: Vec<MinionId>) -> Result<(), Error> {
        match self.ask(&Request::CacheChanged(minions)) {
            Ok(Reply::Done) | Err(Error::NotRunning(_) | Error::SaltMaster(_)) => Ok(()),
            Ok(other) => Err(unexpected(&other)),
            Err(error) => Err(error),
        }
    }

    fn ask(&self, request: &Request) -> Result<Reply, Error> {
        self.open(request)?.reply()
    }

    fn open(&self, request: &Request) -> Result<Connection, Error> {
        match Connection::open(&self.socket, &Call { proof: self.proof.clone(), request }) {
            Err(absent @ Error::NotRunning(_)) if self.is_patient => {
                self.reopen(request).or(Err(absent))
            }
            opened => opened,
        }
    }

    fn reopen(&self, request: &Request) -> Result<Connection, Error> {
        Connection::reopen(&self.socket, &Call { proof: self.proof.clone(), request })
    }
}

/// A job that the master has taken. It yields one answer for each matched or missing minion.
pub struct Published {
    /// `None` if nothing matched, and so nothing was sent.
    pub jid: Option<Jid>,
    pub matched: Matched,
    client: Client,
    timeout: Duration,
    connection: Option<Connection>,
    answered: HashSet<MinionId>,
    unknown: Vec<MinionId>,
}

impl Published {
    fn next_from_master(&mut self) -> Result<Option<Answer>, Error> {
        let (Some(mut connection), Some(jid)) = (self.connection.take(), &self.jid) else {
            return Ok(None);
        };
        let stored = |error: Error| error.leaving(Fate::Stored(jid.clone()));
        loop {
            match connection.reply() {
                Ok(Reply::Answer(answer)) if self.answered.insert(answer.minion.clone()) => {
                    self.connection = Some(connection);
                    return Ok(Some(answer));
                }
                // After a restart, the master tells everything again.
                Ok(Reply::Answer(_)) => {}
                Ok(Reply::Done)
                    if self.matched.minions.iter().all(|it| self.answered.contains(it)) =>
                {
                    return Ok(None);
                }
                Ok(other) => return Err(unexpected(&other)),
                Err(Error::Lost(_)) => {
                    let follow = Request::Follow { jid: jid.clone(), timeout: self.timeout };
                    connection = self.client.reopen(&follow).map_err(stored)?;
                }
                Err(error) => return Err(stored(error)),
            }
        }
    }
}

impl Iterator for Published {
    type Item = Result<Answer, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let unknown = |minion| Ok(Answer { minion, result: Err(Verdict::NoSuchMinion) });
        self.next_from_master().transpose().or_else(|| self.unknown.pop().map(unknown))
    }
}

fn unexpected(reply: &Reply) -> Error {
    Error::Garbled(format!("{reply:?}"))
}
