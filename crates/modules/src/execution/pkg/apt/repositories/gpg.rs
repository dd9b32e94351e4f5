//! Reading files of keys, and fetching keys from a server.

use saltire_value::{Map, Value, map};
use tempfile::TempDir;

use super::armor::binary;
use crate::execution::cmd::Program;
use crate::execution::pkg::checked;
use crate::execution::pkg::repositories::write_file;
use crate::{Context, Error, Result};

/// gpg with a home of its own, so that root's keyring is neither read nor changed.
pub(super) struct Gpg<'a> {
    context: &'a Context,
    pub(super) home: TempDir,
}

impl<'a> Gpg<'a> {
    pub(super) fn new(context: &'a Context) -> Result<Self> {
        let home = tempfile::tempdir().map_err(Error::during("Unable to make a folder for gpg"))?;
        Ok(Self { context, home })
    }

    fn tool(&self, program: &str) -> Program<'a> {
        Program::for_packages(self.context, program)
            .args(["--homedir", &self.home.path().to_string_lossy()])
    }

    /// None, if it is not a file of keys.
    pub(super) fn show(&self, file: &str) -> Result<Map> {
        let tool = self.tool("gpg").args(["--batch", "--with-colons", "--show-keys", "--", file]);
        Ok(parse_listing(&tool.may_fail().call()?.stdout))
    }

    pub(super) fn receive(&self, server: &str, ids: &[String]) -> Result<Vec<u8>> {
        let is_exempt = self.context.config.no_proxy.iter().any(|host| host == server);
        if let Some(proxy) = self.context.config.proxy_url().filter(|_| !is_exempt) {
            let settings = format!("http-proxy {proxy}\n");
            write_file(&self.home.path().join("dirmngr.conf"), Some(0o600), settings.as_bytes())?;
        }
        let receive = ["--batch", "--keyserver", checked(server)?, "--recv-keys"];
        let received = self.tool("gpg").args(receive).args(ids).read();
        self.tool("gpgconf").args(["--kill", "all"]).may_fail().call()?;
        received.map_err(Error::during("Error: key retrieval failed"))?;
        // By their ids, so that a server cannot add keys of its own.
        let export = self.tool("gpg").args(["--batch", "--armor", "--export"]).args(ids);
        binary(export.read()?.as_bytes())
    }
}

/// gpg's listing with colons, as the keys by their ids.
pub(super) fn parse_listing(listing: &str) -> Map {
    let mut keys: Vec<Map> = Vec::new();
    for line in listing.lines() {
        let fields: Vec<_> = line.split(':').collect();
        let text =
            |index: usize| Value::from(fields.get(index).copied().filter(|it| !it.is_empty()));
        let number =
            |index: usize| Value::from(fields.get(index).and_then(|it| it.parse::<i64>().ok()));
        let key = || {
            map! {
                "algorithm" => number(3),
                "bits" => number(2),
                "capability" => text(11),
                "date_creation" => number(5),
                "date_expiration" => number(6),
                "keyid" => text(4),
                "validity" => text(1),
            }
        };
        match (fields[0], keys.last_mut()) {
            ("pub", _) => keys.push(key()),
            ("sub", Some(last)) => _ = last.insert("subkey", key()),
            ("uid", Some(last)) => last.extend(map! { "uid" => text(9), "uid_hash" => text(7) }),
            ("fpr", Some(last)) => match last.get_mut("subkey").and_then(Value::as_map_mut) {
                Some(subkey) => _ = subkey.insert("fingerprint", text(9)),
                None => _ = last.insert("fingerprint", text(9)),
            },
            _ => {}
        }
    }
    keys.into_iter().map(|key| (key.get("keyid").cloned().unwrap_or_default(), key)).collect()
}
