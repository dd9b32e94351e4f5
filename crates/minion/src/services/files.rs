//! The master's file server.

use std::io::Write;
use std::rc::Rc;

use saltire_modules::files::{FileHash, Files, Listing, gunzip};
use saltire_modules::{Error, Result};
use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::request::{FileName, Prefix, Request};
use saltire_value::{Map, Value, from_value};
use serde::de::DeserializeOwned;

use super::Remote;

pub struct RemoteFiles(pub Rc<Remote>);

impl RemoteFiles {
    fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        from_value(self.0.request(request)?)
            .map_err(Error::during("The master's file server gave an odd reply"))
    }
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
        let mut loc = 0;
        loop {
            let chunk: Map =
                self.ask(Request::ServeFile { file: file(saltenv, path), loc, gzip })?;
            let data = chunk.get("data").and_then(Value::as_bytes).unwrap_or_default();
            if data.is_empty() {
                return Ok(chunk.get("dest").is_some_and(Value::is_truthy));
            }
            let packed = chunk.get("gzip").is_some_and(Value::is_truthy).then_some(data);
            let unpacked = packed.map(|packed| gunzip(packed, MAX_MESSAGE)).transpose();
            let unpacked =
                unpacked.map_err(Error::during(format_args!("Cannot unpack salt://{path}")))?;
            let data = unpacked.as_deref().unwrap_or(data);
            if data.is_empty() {
                return Ok(true);
            }
            out.write_all(data)
                .map_err(Error::during(format_args!("Cannot save salt://{path}")))?;
            loc += data.len() as u64;
        }
    }
}
