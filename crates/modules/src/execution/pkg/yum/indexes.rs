//! What the repositories offer.

use std::cmp::Ordering;

use indexmap::IndexMap;
use saltire_value::Map;

use super::{Frontend, Yum, architecture};
use crate::execution::pkg::Provider;
use crate::execution::pkg::provider::Offers;
use crate::execution::pkg::version::Scheme;
use crate::{Error, Result, system};

#[derive(Debug, PartialEq, Eq)]
struct Offer {
    name: String,
    version: String,
    repository: String,
}

impl Yum<'_> {
    /// Runs `list`, and puts the newest versions first.
    fn listing(&self, how: &[&str], names: &[String]) -> Result<Vec<Offer>> {
        let tool = self.with_repositories()?.args(["--quiet", "-y", "list"]).args(how).args(names);
        let output = tool.may_fail().call()?;
        let found_nothing = |cause: &String| cause.to_lowercase().contains("no match");
        if let Some(cause) = output.failure().filter(|cause| !found_nothing(cause)) {
            return Err(Error::during(format!("'{} list' failed", self.program.name()))(cause));
        }
        let mut offers = parse(&output.stdout, &self.osarch);
        offers.sort_by(|left, right| {
            Scheme::Rpm.compare(&right.version, &left.version, false).unwrap_or(Ordering::Equal)
        });
        Ok(offers)
    }

    fn available(&self, names: &[String]) -> Result<Vec<Offer>> {
        let which = if self.program == Frontend::Yum { "available" } else { "--available" };
        self.listing(&["--showduplicates", which], names)
    }

    pub(super) fn newest(&self, names: &[String]) -> Result<IndexMap<String, String>> {
        let offers = self.available(names)?;
        let newest = |name: &String| {
            let offer = offers.iter().find(|offer| offer.name == self.normalize(name))?;
            Some((name.clone(), offer.version.clone()))
        };
        Ok(names.iter().filter_map(newest).collect())
    }

    pub(super) fn every_version(&self, names: &[String]) -> Result<Offers> {
        let mut offers = Offers::new();
        for Offer { name, version, .. } in self.available(names)? {
            offers.entry(name).or_default().push(version);
        }
        offers.sort_keys();
        Ok(offers)
    }

    pub(crate) fn offers_by_repository(&self, names: &[String]) -> Result<Map> {
        let mut all = IndexMap::<_, Offers>::new();
        for Offer { name, version, repository } in self.available(names)? {
            all.entry(repository).or_default().entry(name).or_default().push(version);
        }
        Ok(all
            .into_iter()
            .map(|(repository, offers)| (repository, Map::from_iter(offers)))
            .collect())
    }

    pub(super) fn list_upgrades(&self) -> Result<IndexMap<String, String>> {
        let which = if self.program == Frontend::Yum { "updates" } else { "--upgrades" };
        let mut upgrades = IndexMap::new();
        for Offer { name, version, .. } in self.listing(&[which], &[])? {
            upgrades.entry(name).or_insert(version);
        }
        upgrades.sort_keys();
        Ok(upgrades)
    }
}

/// A long name pushes the rest of its row onto the next line, and headings and plugins' notices
/// stand between the rows. So a row is any three words of the right shapes.
fn parse(listing: &str, osarch: &str) -> Vec<Offer> {
    let offer = |row: &[&str]| {
        let (name, arch) = architecture::split(row[0]).filter(|_| row[1].contains('-'))?;
        Some(Offer {
            name: architecture::qualified(name, arch, osarch),
            version: row[1].to_owned(),
            repository: row[2].trim_start_matches('@').to_owned(),
        })
    };
    system::words(listing).windows(3).filter_map(offer).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_found_among_notices_and_across_lines() {
        let listing = "Updating Subscription Management repositories.\nAvailable Packages\n\
            a-very-long-name.noarch\n    1:2.0-1.el7    base\nlib.i686  3-1  @extras\nlib.src 3-1 x\n";
        let rows: Vec<_> = parse(listing, "x86_64")
            .iter()
            .map(|it| format!("{} {} {}", it.name, it.version, it.repository))
            .collect();
        assert_eq!(rows, ["a-very-long-name 1:2.0-1.el7 base", "lib.i686 3-1 extras"]);
    }
}
