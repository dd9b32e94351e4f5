use std::path::PathBuf;

use saltire_config::MasterConfig;
use saltire_protocol::Jid;
use saltire_protocol::job::Answer;
use saltire_protocol::local::{self, Matched, Publish, Reply, Request};
use saltire_target::Target;

use crate::Error;
use crate::connection::Connection;

/// A handle on the local master. Each call makes a connection of its own.
#[derive(Clone)]
pub struct Client {
    socket: PathBuf,
}

impl Client {
    pub fn new(config: &MasterConfig) -> Self {
        Self { socket: config.sock_dir.join(local::SOCKET) }
    }

    /// The minions that `target` stands for now.
    pub fn matching(&self, target: &Target) -> Result<Matched, Error> {
        match Connection::open(&self.socket, &Request::Match(target.clone()))?.reply()? {
            Reply::Matched(matched) => Ok(matched),
            other => Err(unexpected(&other)),
        }
    }

    pub fn publish(&self, publish: Publish) -> Result<Published, Error> {
        let wait = publish.wait;
        let mut connection = Connection::open(&self.socket, &Request::Publish(publish))?;
        match connection.reply()? {
            Reply::Published { jid, matched } => {
                Ok(Published { jid, matched, answers: wait.then_some(connection) })
            }
            other => Err(unexpected(&other)),
        }
    }

    /// Has the master take up changed key files, and replace its broadcast key if `rotate`.
    pub fn keys_changed(&self, rotate: bool) -> Result<(), Error> {
        match Connection::open(&self.socket, &Request::KeysChanged { rotate })?.reply()? {
            Reply::Done => Ok(()),
            other => Err(unexpected(&other)),
        }
    }
}

/// A job that the master has taken. It yields one answer for each matched or missing minion.
pub struct Published {
    /// `None` if nothing matched, and so nothing was sent.
    pub jid: Option<Jid>,
    pub matched: Matched,
    answers: Option<Connection>,
}

impl Iterator for Published {
    type Item = Result<Answer, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut connection = self.answers.take()?;
        match connection.reply() {
            Ok(Reply::Answer(answer)) => {
                self.answers = Some(connection);
                Some(Ok(answer))
            }
            Ok(Reply::Done) => None,
            Ok(other) => Some(Err(unexpected(&other))),
            Err(error) => Some(Err(error)),
        }
    }
}

fn unexpected(reply: &Reply) -> Error {
    Error::Garbled(format!("{reply:?}"))
}
