//! dpkg's selections, of which a hold is one.

use indexmap::IndexMap;

use super::Apt;
use crate::Result;
use crate::execution::pkg::{Hold, Provider};

impl Apt<'_> {
    pub(crate) fn selections(&self, pattern: &str) -> Result<IndexMap<String, Vec<String>>> {
        let listing = self.tool("dpkg")?.args(["--get-selections", pattern]).read()?;
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for (name, wanted) in listing.lines().filter_map(|line| line.split_once('\t')) {
            groups.entry(wanted.trim().to_owned()).or_default().push(name.to_owned());
        }
        Ok(groups)
    }

    /// Sets what is wanted of packages that dpkg knows.
    pub(super) fn select(&self, names: &[&str], wanted: &str) -> Result<()> {
        if !names.is_empty() {
            let lines: String = names.iter().map(|name| format!("{name} {wanted}\n")).collect();
            self.tool("dpkg")?.args(["--set-selections"]).option("stdin", lines).read()?;
        }
        Ok(())
    }

    fn selection(&self, name: &str) -> Result<Option<String>> {
        Ok(self.database()?.selection(self.normalize(name)).map(str::to_owned))
    }

    pub(super) fn hold(&self, name: &str, test: bool) -> Result<Hold> {
        let old = self.selection(name)?;
        match old.as_deref() {
            Some("hold") => return Ok(Hold::new(name, Some(true), "is already set to be held")),
            _ if test => return Ok(Hold::new(name, None, "is set to be held")),
            Some(_) => self.select(&[name], "hold")?,
            // dpkg passes over a package that it has never seen, so apt has to introduce it.
            None => {
                let exactly = ["-o", "APT::Cmd::Pattern-Only=true", "hold", name];
                self.tool("apt-mark")?.args(exactly).call()?;
            }
        }
        Ok(match self.selection(name)?.as_deref() {
            Some("hold") => Hold::changed(name, "is now being held", old.as_deref(), "hold"),
            _ => Hold::new(name, Some(false), "was unable to be held"),
        })
    }

    pub(super) fn unhold(&self, name: &str, test: bool) -> Result<Hold> {
        Ok(match self.selection(name)?.as_deref() {
            None => Hold::new(name, Some(false), "does not have a state"),
            Some("hold") if test => Hold::new(name, None, "is set not to be held"),
            Some("hold") => {
                self.select(&[name], "install")?;
                Hold::changed(name, "is no longer being held", Some("hold"), "install")
            }
            Some(_) => Hold::new(name, Some(true), "is already set not to be held"),
        })
    }
}
