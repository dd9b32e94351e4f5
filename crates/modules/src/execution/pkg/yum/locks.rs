//! Holds, which are the work of `versionlock`.

use std::fs;
use std::rc::Rc;

use super::{Frontend, Yum};
use crate::execution::pkg::packages::{Cached, Stamp};
use crate::execution::pkg::{Hold, Provider};
use crate::{Error, Result};

#[derive(Debug, PartialEq, Eq, Clone)]
pub(crate) struct Lock {
    pub(crate) name: String,
    /// Such as `vim-2:9.0-1.*`, or for yum `2:vim-9.0-1.*`.
    pub(crate) entry: String,
}

impl Frontend {
    /// Where the locks usually are.
    fn lock_file(self) -> &'static str {
        match self {
            Self::Dnf5 => "/etc/dnf/versionlock.toml",
            Self::Dnf => "/etc/dnf/plugins/versionlock.list",
            Self::Yum => "/etc/yum/pluginconf.d/versionlock.list",
        }
    }
}

impl Yum<'_> {
    /// The package that has to be installed before anything can be held.
    pub(super) fn missing_plugin(&self) -> Result<Option<&'static str>> {
        let has_plugin = self.database()?.names().any(|name| name.ends_with("-versionlock"));
        Ok(match self.program {
            Frontend::Dnf if !has_plugin => Some("python3-dnf-plugin-versionlock"),
            Frontend::Yum if !has_plugin => Some("yum-plugin-versionlock"),
            _ => None,
        })
    }

    pub(crate) fn locks(&self) -> Result<Vec<Lock>> {
        if let Some(plugin) = self.missing_plugin()? {
            return Err(Error::Invocation(format!("Cannot proceed, {plugin} is not installed.")));
        }
        // An empty file may only mean that the plugin is set to use another.
        let file = fs::metadata(self.program.lock_file()).into_iter().filter(|it| it.len() > 0);
        let stamps = file.map(Stamp::from).collect();
        let locks = self.context.memo::<Cached<Vec<Lock>>>().get(stamps, || {
            let listing = self.tool()?.args(["versionlock", "list"]).read()?;
            Ok(if self.program == Frontend::Dnf5 {
                parse_blocks(&listing)
            } else {
                parse_lines(&listing)
            })
        })?;
        Ok(Rc::unwrap_or_clone(locks))
    }

    fn locks_on(&self, name: &str) -> Result<Vec<Lock>> {
        let name = self.normalize(name);
        let bare = super::architecture::split(name).map_or(name, |(bare, _)| bare);
        Ok(self.locks()?.into_iter().filter(|lock| lock.name == bare).collect())
    }

    pub(super) fn lock(&self, name: &str, test: bool) -> Result<Hold> {
        if !self.locks_on(name)?.is_empty() {
            return Ok(Hold::new(name, Some(true), "is already set to be held"));
        } else if test {
            return Ok(Hold::new(name, None, "is set to be held"));
        }
        let before = self.locks()?;
        self.tool()?.args(["versionlock", "add", name]).call()?;
        // It succeeds even if there is no such package.
        Ok(if self.locks()? == before {
            Hold::new(name, Some(false), "was unable to be held")
        } else {
            Hold::changed(name, "is now being held", Some(""), "hold")
        })
    }

    pub(super) fn unlock(&self, name: &str, test: bool) -> Result<Hold> {
        let locks = self.locks_on(name)?;
        if locks.is_empty() {
            return Ok(Hold::new(name, Some(true), "is not being held"));
        } else if test {
            return Ok(Hold::new(name, None, "is set to be unheld"));
        }
        let by_entry = self.program == Frontend::Yum;
        let words = locks.iter().map(|lock| if by_entry { &lock.entry } else { &lock.name });
        Ok(match self.tool()?.args(["versionlock", "delete"]).args(words).call()?.retcode {
            0 => Hold::changed(name, "is no longer held", Some("hold"), ""),
            _ => Hold::new(name, Some(false), "was unable to be unheld"),
        })
    }
}

/// The list of dnf 4 and of yum. An entry after `!` excludes a version, and holds nothing.
fn parse_lines(listing: &str) -> Vec<Lock> {
    let lock = |entry: &str| {
        let name = entry.rsplitn(3, '-').nth(2)?;
        let name = name.split_once(':').map_or(name, |(_, name)| name);
        Some(Lock { name: name.to_owned(), entry: entry.to_owned() })
    };
    let entries = listing.lines().map(str::trim).filter(|line| !line.contains([' ', '!']));
    entries.filter_map(lock).collect()
}

/// The list of dnf 5, in which each name is followed by its conditions.
fn parse_blocks(listing: &str) -> Vec<Lock> {
    let lock = |block: &str| {
        let name = block.lines().next()?.trim();
        let version = block.lines().find_map(|line| line.strip_prefix("evr = "))?;
        let epoch = if version.contains(':') { "" } else { "0:" };
        Some(Lock { name: name.to_owned(), entry: format!("{name}-{epoch}{version}.*") })
    };
    listing.split("Package name: ").skip(1).filter_map(lock).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(locks: &[Lock]) -> Vec<String> {
        locks.iter().map(|lock| format!("{} {}", lock.name, lock.entry)).collect()
    }

    #[test]
    fn each_programs_list_is_read() {
        let dnf = "Last metadata expiration check: 0:00:01 ago\nvim-common-2:9.0-1.*\n!a-0:1-1.*\n";
        assert_eq!(shown(&parse_lines(dnf)), ["vim-common vim-common-2:9.0-1.*"]);
        let yum = "Loaded plugins: versionlock\n2:vim-common-7.4-1.el7.*\nversionlock list done\n";
        assert_eq!(shown(&parse_lines(yum)), ["vim-common 2:vim-common-7.4-1.el7.*"]);
        let dnf5 = "# Added\nPackage name: a-b\nevr = 1.0-1\n\nPackage name: c\nevr != 2-1\n";
        assert_eq!(shown(&parse_blocks(dnf5)), ["a-b a-b-0:1.0-1.*"]);
    }
}
