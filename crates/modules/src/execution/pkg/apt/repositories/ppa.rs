//! Ubuntu's personal package archives.

use saltire_value::{json, python};

use super::keys::Key;
use super::list::{FOLDER, SourceList};
use super::source::Source;
use crate::execution::pkg::apt::{Apt, run_when_unlocked};
use crate::execution::pkg::tool::setting;
use crate::files::Client;
use crate::system::{Local, Machine};
use crate::{Context, Error, Result};

const SYSTEMS: [&str; 3] = ["Ubuntu", "Mint", "neon"];
const TOOL: &str = "apt-add-repository";

/// Salt writes the first. Ubuntu's own tool has used both.
const HOSTS: [&str; 2] = ["http://ppa.launchpad.net", "https://ppa.launchpadcontent.net"];

const API: &str = "https://launchpad.net/api/1.0";
const KEYSERVER: &str = "keyserver.ubuntu.com";

pub(super) struct Ppa<'a> {
    context: &'a Context,
    owner: String,
    name: String,
    codename: String,
    /// `user:password`, for a private one.
    auth: Option<String>,
}

impl<'a> Ppa<'a> {
    /// `None` unless `repo` starts with `ppa:`.
    pub(super) fn parse(
        context: &'a Context,
        repo: &str,
        auth: Option<String>,
    ) -> Result<Option<Self>> {
        let Some(path) = repo.strip_prefix("ppa:") else { return Ok(None) };
        let grains = context.grains()?;
        if !SYSTEMS.contains(&grains.get_str("os").unwrap_or_default()) {
            return Err(Error::Execution(format!(
                "cannot parse \"ppa:\" style repo definitions: {repo}"
            )));
        }
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
        };
        let (owner, name) = (path
            .split_once('/')
            .filter(|(owner, name)| is_name(owner) && is_name(name)))
        .ok_or_else(|| Error::Execution(format!("A PPA is named OWNER/NAME, not '{path}'")))?;
        let codename = grains.get_str("oscodename").unwrap_or_default().to_owned();
        Ok(Some(Self { context, owner: owner.to_owned(), name: name.to_owned(), codename, auth }))
    }

    /// As `list` has it, with any key that it names, or else as it would be added.
    pub(super) fn line(&self, list: &SourceList) -> Option<Source> {
        let Self { owner, name, codename, auth, .. } = self;
        let hosts = match auth {
            Some(auth) => vec![format!("https://{auth}@private-ppa.launchpad.net")],
            None => HOSTS.map(str::to_owned).into(),
        };
        let line =
            |host| Source::from_line(&format!("deb {host}/{owner}/{name}/ubuntu {codename} main"));
        let lines: Vec<_> = hosts.iter().filter_map(line).collect();
        let known = lines.iter().find_map(|line| list.entries[list.find(line)?].source.as_ref());
        let known = known.map(|known| {
            let mut line = Source { types: vec!["deb".to_owned()], ..known.clone() };
            // A stanza keeps its own, which may be more than a line can hold.
            line.options.retain(|_, value| !value.contains(char::is_whitespace));
            Source { suites: vec![codename.clone()], comment: String::new(), ..line }
        });
        known.or(lines.into_iter().next())
    }

    pub(super) fn file(&self) -> String {
        format!("{FOLDER}/{}-{}-{}.list", self.owner, self.name, self.codename)
    }

    pub(super) fn can_add_itself(&self) -> bool {
        self.auth.is_none() && Local.has_program(TOOL)
    }

    pub(super) fn add(&self, apt: &Apt) -> Result<()> {
        let Self { owner, name, .. } = self;
        let proxy = self.context.config.proxy_url().into_iter();
        let proxy = proxy
            .flat_map(|url| ["http_proxy", "https_proxy"].map(|it| (it.into(), (&url).into())));
        let tool = apt.tool(TOOL)?.args(["-y", &format!("ppa:{owner}/{name}")]).env(proxy);
        let failed = Error::during(format!("Unable to add PPA '{owner}/{name}'"));
        run_when_unlocked(&tool)?.failure().map(failed).map_or(Ok(()), Err)
    }

    pub(super) fn key(&self) -> Result<Key> {
        if self.auth.is_some() {
            let Self { owner, name, .. } = self;
            let message = format!("Private PPAs require a keyid to be specified: {owner}/{name}");
            return Err(Error::Execution(message));
        }
        let server = python::str(&setting(self.context, "pkg.ppa_keyserver", KEYSERVER)?);
        Ok(Key::Served { server, ids: vec![self.fingerprint()?] })
    }

    /// Asks Launchpad which key signs it.
    pub(super) fn fingerprint(&self) -> Result<String> {
        let Self { context, owner, name, .. } = self;
        let api = python::str(&setting(context, "pkg.launchpad_api", API)?);
        let mut answer = Vec::new();
        Client::new(context, None)
            .read_from_web(&format!("{api}/~{owner}/+archive/{name}"), &mut answer)
            .map_err(Error::during(format!("Launchpad does not know about {owner}/{name}")))?;
        let answer = json::load(&String::from_utf8_lossy(&answer)).unwrap_or_default();
        let fingerprint = answer.get("signing_key_fingerprint").and_then(|it| it.as_str());
        fingerprint.map(str::to_owned).ok_or_else(|| {
            Error::Execution(format!("Launchpad gave no fingerprint for {owner}/{name}: set keyid"))
        })
    }
}
