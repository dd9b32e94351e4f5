//! The master's file server.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::Write;
use std::rc::Rc;
use std::sync::Arc;

use saltire_modules::files::{FileHash, Files, Listing, gunzip};
use saltire_modules::{Error, Result};
use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::request::{FileName, Prefix, Request};
use saltire_value::{Map, Value, from_value};
use serde::de::DeserializeOwned;

use super::Remote;
use super::read_ahead::ReadAhead;
use crate::uplink::{LinkError, Uplink};

/// How many chunks of a file may be on their way.
const CHUNKS_AT_ONCE: usize = 4;

/// An answer, and whose it is.
type Answer = (Arc<Uplink>, Value);

pub struct RemoteFiles {
    remote: Rc<Remote>,
    /// `None` until it is needed: most jobs ask nothing.
    ahead: RefCell<Option<ReadAhead<Answer>>>,
}

impl RemoteFiles {
    pub fn new(remote: &Rc<Remote>) -> Self {
        Self { remote: Rc::clone(remote), ahead: RefCell::default() }
    }

    fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        let mut ahead = self.ahead.borrow_mut();
        let ahead = ahead.get_or_insert_with(|| ReadAhead::new(self.remote.config()));
        let (master, answer) = ahead.answer(&request, |several| self.ask_several(several))?;
        self.remote.believe(&master, &request, &answer)?;
        from_value(answer).map_err(odd_reply)
    }

    fn ask_several(&self, requests: Vec<Request>) -> Result<(Answer, Vec<Answer>)> {
        let (master, answers) = self.remote.send(Request::Several { requests })?.wait()?;
        let Value::List(answers) = answers else { return Err(odd_reply("it is not a list")) };
        let mut answers = answers.into_iter().map(|answer| (Arc::clone(&master), answer));
        Ok((answers.next().ok_or_else(|| odd_reply("it is empty"))?, answers.collect()))
    }
}

fn odd_reply(why: impl std::fmt::Display) -> Error {
    Error::Execution(format!("The master's file server gave an odd reply: {why}"))
}

fn file(saltenv: &str, path: &str) -> FileName {
    FileName { path: path.to_owned(), saltenv: saltenv.to_owned() }
}

fn under(saltenv: &str, prefix: &str) -> Prefix {
    Prefix { saltenv: saltenv.to_owned(), prefix: Some(prefix.to_owned()) }
}

impl Files for RemoteFiles {
    fn environments(&self) -> Result<Vec<String>> {
        self.ask(Request::FileEnvs {})
    }

    fn list(&self, listing: Listing, saltenv: &str, prefix: &str) -> Result<Vec<String>> {
        let request = match listing {
            Listing::Files => Request::FileList,
            Listing::Dirs => Request::DirList,
            Listing::EmptyDirs => Request::EmptyDirList,
        };
        self.ask(request(under(saltenv, prefix)))
    }

    fn symlinks(&self, saltenv: &str, prefix: &str) -> Result<Map> {
        self.ask(Request::SymlinkList(under(saltenv, prefix)))
    }

    fn hash(&self, saltenv: &str, path: &str) -> Result<Option<FileHash>> {
        let reply: Value = self.ask(Request::FileHash(file(saltenv, path)))?;
        let text = |name| reply.get(name).and_then(Value::as_str).map(str::to_owned);
        Ok(text("hash_type")
            .zip(text("hsum"))
            .map(|(hash_type, hsum)| FileHash { hash_type, hsum }))
    }

    fn mode(&self, saltenv: &str, path: &str) -> Result<Option<u32>> {
        let found: Value = self.ask(Request::FileFind(file(saltenv, path)))?;
        Ok(found.get("stat").and_then(|stat| stat.as_list()?.first()?.as_int()?.try_into().ok()))
    }

    fn fetch(&self, saltenv: &str, path: &str, out: &mut dyn Write) -> Result<bool> {
        self.fetch_compressed(saltenv, path, 0, out)
    }

    fn fetch_compressed(
        &self,
        saltenv: &str,
        path: &str,
        level: u32,
        out: &mut dyn Write,
    ) -> Result<bool> {
        let gzip = (level > 0).then_some(level);
        let send = |loc| {
            let request = Request::ServeFile { file: file(saltenv, path), loc, gzip };
            Ok::<_, LinkError>((loc, self.remote.send(request.clone())?, request))
        };
        let (mut saved, mut under_way) = (0, VecDeque::new());
        loop {
            let (_, awaited, request) = under_way.pop_front().map_or_else(|| send(saved), Ok)?;
            let (master, chunk) = awaited.wait()?;
            self.remote.believe(&master, &request, &chunk)?;
            let chunk: Map = chunk.into_map().ok_or_else(|| odd_reply("it is not a chunk"))?;
            let data = chunk.get("data").and_then(Value::as_bytes).unwrap_or_default();
            if data.is_empty() {
                return Ok(chunk.get("dest").is_some_and(Value::is_truthy));
            }
            let packed = chunk.get("gzip").is_some_and(Value::is_truthy).then_some(data);
            let unpacked = packed.map(|packed| gunzip(packed, MAX_MESSAGE)).transpose();
            let unpacked =
                unpacked.map_err(Error::during(format_args!("Cannot unpack salt://{path}")))?;
            let data = unpacked.as_deref().unwrap_or(data);
            saved += data.len() as u64;

            // Only a Saltire master says where the file ends, and so how far to ask ahead.
            let size = chunk.get(Request::FILE_SIZE).and_then(Value::as_int).map(i64::unsigned_abs);
            if under_way.front().is_some_and(|(loc, ..)| *loc != saved) {
                under_way.clear();
            }
            while under_way.len() < CHUNKS_AT_ONCE
                && let next = under_way.back().map_or(saved, |(loc, ..)| loc + data.len() as u64)
                && size.is_some_and(|size| next < size)
            {
                under_way.push_back(send(next)?);
            }
            out.write_all(data)
                .map_err(Error::during(format_args!("Cannot save salt://{path}")))?;
            if data.is_empty() || size.is_some_and(|size| saved >= size) {
                return Ok(true);
            }
        }
    }

    fn forget(&self) {
        self.ahead.borrow_mut().iter_mut().for_each(ReadAhead::forget);
    }
}
