//! What the repositories offer.

use std::fs;

use indexmap::IndexMap;
use saltire_value::{Map, Value};

use super::{Apt, run_when_unlocked};
use crate::execution::pkg::Provider;
use crate::execution::pkg::provider::{Offers, note_refresh};
use crate::execution::pkg::tool::setting;
use crate::{Error, Result, system};

const LISTS: &str = "/var/lib/apt/lists";

impl Apt<'_> {
    /// For each index: `True` if it was fetched, `None` if it had not changed, and else `False`.
    pub(super) fn update(&self) -> Result<Map> {
        note_refresh(self.context);
        let age = fs::metadata(LISTS).ok().and_then(|lists| lists.modified().ok()?.elapsed().ok());
        let limit = self.options.cache_valid_time;
        if age.zip(limit).is_some_and(|(age, limit)| age.as_secs_f64() < limit) {
            return Ok(Map::new());
        }
        let (mut outcomes, mut failed) = (Map::new(), Vec::new());
        for (verdict, index) in self.run_update()?.lines().filter_map(|line| line.split_once(' ')) {
            let index = system::words(index).join(" ");
            match verdict.split(':').next() {
                Some("Get") => outcomes.insert(without_size(&index), true),
                Some("Hit") => outcomes.insert(index, Value::Null),
                Some("Ign") => outcomes.insert(index, false),
                Some("Err") => {
                    failed.push(index.clone());
                    outcomes.insert(index, false)
                }
                _ => None,
            };
        }
        if self.options.failhard == Some(true) && !failed.is_empty() {
            return Err(Error::during("Error getting repos")(failed.join(", ")));
        }
        Ok(outcomes)
    }

    /// A download can hang, so the first attempt has a deadline. A slow link gets a second without.
    fn run_update(&self) -> Result<String> {
        let update = || Ok::<_, Error>(self.tool("apt-get")?.args(["-q", "update"]));
        let usual = || setting(self.context, "aptpkg_refresh_db_timeout", 30);
        let timeout = self.options.timeout.clone().map_or_else(usual, Ok)?;
        let mut output = run_when_unlocked(&update()?.option("timeout", timeout))?;
        if output.retcode != 0 && output.stdout.contains("Timed out after") {
            output = run_when_unlocked(&update()?)?;
        }
        output.failure().map_or(Ok(output.stdout), |cause| Err(Error::Execution(cause)))
    }

    pub(super) fn default_release(&self) -> impl Iterator<Item = String> {
        let release = self.options.release.iter();
        release.flat_map(|release| ["-o".to_owned(), format!("APT::Default-Release={release}")])
    }

    pub(super) fn policy(&self, names: &[String]) -> Result<IndexMap<String, String>> {
        let tool = self.tool("apt-cache")?.args(["-q", "policy"]).args(self.default_release());
        let listing = tool.args(names).read()?;
        let (mut found, mut package) = (IndexMap::new(), "");
        for line in listing.lines() {
            if let Some(heading) = line.strip_suffix(':').filter(|_| !line.starts_with(' ')) {
                package = heading;
            } else if let Some(version) = line.trim().strip_prefix("Candidate: ") {
                found.extend((version != "(none)").then_some((package, version)));
            }
        }
        let candidate = |name: &String| {
            // A package that only a foreign architecture has is shown with that.
            let foreign = || found.iter().find(|(it, _)| it.split(':').next() == Some(name));
            let version = found.get(self.normalize(name)).or_else(|| Some(foreign()?.1))?;
            Some((name.clone(), (*version).to_owned()))
        };
        Ok(names.iter().filter_map(candidate).collect())
    }

    pub(super) fn show(&self, names: &[String]) -> Result<Offers> {
        let mut offers = Offers::new();
        if names.is_empty() {
            // `apt-cache dump` would be too much to keep, since it also has every dependency.
            let listing = self.tool("apt")?.args(["list", "--all-versions"]).read()?;
            for line in listing.lines() {
                if let Some((name, rest)) = line.split_once('/')
                    && let [_suites, version, arch, ..] = system::words(rest)[..]
                {
                    add_offer(&mut offers, &self.qualified(name, arch), version);
                }
            }
            return Ok(offers);
        }
        let listing = self.tool("apt-cache")?.args(["show"]).args(names).may_fail().call()?.stdout;
        for stanza in listing.split("\n\n") {
            let field = |name| stanza.lines().find_map(|line| line.strip_prefix(name));
            if let Some((name, version)) = field("Package: ").zip(field("Version: ")) {
                let name = self.qualified(name, field("Architecture: ").unwrap_or_default());
                add_offer(&mut offers, &name, version);
            }
        }
        Ok(offers)
    }

    pub(super) fn simulate_upgrade(&self) -> Result<IndexMap<String, String>> {
        let is_full = self.options.dist_upgrade.unwrap_or(true);
        let action = ["--just-print", if is_full { "dist-upgrade" } else { "upgrade" }];
        let output = self.tool("apt-get")?.args(action).args(self.default_release()).call()?;
        if let Some(cause) = output.failure() {
            return Err(Error::during("Failed to get upgrades")(cause));
        }
        let upgrade = |line: &str| {
            let (name, rest) = line.strip_prefix("Conf ")?.split_once(" (")?;
            Some((name.to_owned(), rest.split(' ').next()?.to_owned()))
        };
        Ok(output.stdout.lines().filter_map(upgrade).collect())
    }
}

fn add_offer(offers: &mut Offers, name: &str, version: &str) {
    let versions = offers.entry(name.to_owned()).or_default();
    if !versions.iter().any(|known| known == version) {
        versions.push(version.to_owned());
    }
}

/// Takes off an ending such as ` [48.0 kB]`.
fn without_size(index: &str) -> &str {
    index.split_once(" [").filter(|_| index.ends_with("B]")).map_or(index, |(bare, _)| bare)
}
