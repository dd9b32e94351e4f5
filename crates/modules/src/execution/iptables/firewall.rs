//! The packet filter of one address family.

use std::io::Write;
use std::path::Path;

use saltire_value::pattern::python_regex;
use saltire_value::python;

use super::listing::Listing;
use crate::error::fail;
use crate::execution::config;
use crate::files::{Permissions, make_folders, replace};
use crate::function::any_number;
use crate::system::{Output, Tool, installed, settings};
use crate::{Context, Error, Result};

/// Of `iptables --check`: no such rule, or no such chain or target for it. Higher codes are faults.
const NOT_THERE: [i32; 2] = [1, 2];

#[derive(Clone, Copy)]
pub(crate) struct Firewall<'a> {
    context: &'a Context,
    is_ipv6: bool,
}

impl<'a> Firewall<'a> {
    pub(crate) fn new(context: &'a Context, family: &str) -> Result<Self> {
        match family {
            "ipv4" | "ipv6" => Ok(Self { context, is_ipv6: family == "ipv6" }),
            _ => Err(Error::Invocation(format!("'family' must be ipv4 or ipv6, not '{family}'"))),
        }
    }

    pub(super) fn program(self) -> &'static str {
        if self.is_ipv6 { "ip6tables" } else { "iptables" }
    }

    /// A whole command line, as results show it.
    pub(crate) fn show(
        self,
        table: &str,
        command: &str,
        chain: &str,
        position: &str,
        rule: &str,
    ) -> String {
        let path = installed(self.program()).next().unwrap_or_else(|| self.program().into());
        let dashes = if command.len() == 1 { "-" } else { "--" };
        format!("{} --wait -t {table} {dashes}{command} {chain} {position} {rule}", path.display())
    }

    /// `rest` is split as a shell would split it, though none sees it.
    fn command(self, table: &str, action: &str, chain: &str, rest: &str) -> Result<Tool<'a>> {
        let unbalanced = || Error::Invocation(format!("A quote is left open in the rule {rest}"));
        let rest = shlex::split(rest).ok_or_else(unbalanced)?;
        let tool = Tool::new(self.context, self.program()).words(&["--wait", "-t"]);
        let tool = tool.operand(table)?.words(&[action]);
        let tool = if chain.is_empty() { tool } else { tool.operand(chain)? };
        Ok(tool.words(&rest.iter().map(String::as_str).collect::<Vec<_>>()))
    }

    /// Gives the program's complaint if it fails.
    pub(crate) fn change(
        self,
        table: &str,
        action: &str,
        chain: &str,
        rest: &str,
    ) -> Result<Option<String>> {
        let output = self.command(table, action, chain, rest)?.run()?;
        Ok(output.checked().err().map(|cause| cause.to_string()))
    }

    pub(super) fn check(self, table: &str, chain: &str, rule: &str) -> Result<Output> {
        let output = self.command(table, "-C", chain, rule)?.ask()?;
        if output.retcode == 0 || NOT_THERE.contains(&output.retcode) {
            return Ok(output);
        }
        fail(output.printed())
    }

    pub(crate) fn has_rule(self, table: &str, chain: &str, rule: &str) -> Result<bool> {
        Ok(self.check(table, chain, rule)?.retcode == 0)
    }

    /// A negative `position` counts from the end, where -1 is before the last rule.
    pub(crate) fn insert(
        self,
        table: &str,
        chain: &str,
        position: i64,
        rule: &str,
    ) -> Result<Option<String>> {
        let position = if position < 0 {
            let length = self.table(table)?.chain(table, chain).map_or(0, |chain| chain.length());
            (position + length as i64 + 1).max(1)
        } else {
            position
        };
        self.change(table, "-I", chain, &format!("{position} {rule}"))
    }

    fn dump(self, table: Option<&str>) -> Result<String> {
        let program = format!("{}-save", self.program());
        Tool::new(self.context, &program).option("-t", table).ask()?.checked()
    }

    pub(crate) fn listing(self) -> Result<Listing> {
        Ok(Listing::parse(&self.dump(None)?))
    }

    /// This has the built-in chains even of a table that was never used.
    pub(crate) fn table(self, table: &str) -> Result<Listing> {
        Ok(Listing::parse(&self.dump(Some(table))?))
    }

    /// Where the system loads its rules from at boot, unless another `file` is named.
    fn file(self, file: Option<&str>) -> Result<String> {
        if let Some(file) = file.filter(|file| !file.is_empty()) {
            return Ok(file.to_owned());
        }
        let (program, version) = (self.program(), if self.is_ipv6 { 6 } else { 4 });
        Ok(match settings::os_family(self.context)?.as_str() {
            "Debian" => format!("/etc/iptables/rules.v{version}"),
            "RedHat" => format!("/etc/sysconfig/{program}"),
            "Arch" | "Void" => format!("/etc/iptables/{program}.rules"),
            "Gentoo" => format!("/var/lib/{program}/rules-save"),
            "Alpine" if self.is_ipv6 => "/etc/iptables/rules6-save".to_owned(),
            "Alpine" => "/etc/iptables/rules-save".to_owned(),
            other => {
                return fail(format!("Name a file for the rules, as {other} has no usual one"));
            }
        })
    }

    pub(super) fn saved(self, file: Option<&str>) -> Result<Listing> {
        let path = self.file(file)?;
        let text = std::fs::read(&path).map_err(Error::on(path.as_ref()))?;
        Ok(Listing::parse(&String::from_utf8_lossy(&text)))
    }

    /// The rules in force, less the lines that the setting `iptables.save_filters` matches.
    fn to_save(self) -> Result<String> {
        let mut text = self.dump(None)?;
        for pattern in any_number(config::lookup(self.context, "iptables.save_filters")?.as_ref()) {
            let (filter, mut kept) = (python_regex(&python::str(pattern))?, String::new());
            for line in text.split_inclusive('\n') {
                if !filter.search(line)? {
                    kept += line;
                }
            }
            text = kept;
        }
        Ok(text)
    }

    pub(crate) fn is_saved(self, file: Option<&str>) -> Result<bool> {
        let saved = Listing::parse(&settings::read(&self.file(file)?)?.join("\n"));
        Ok(saved.rules() == Listing::parse(&self.to_save()?).rules())
    }

    pub(crate) fn save(self, file: Option<&str>) -> Result<String> {
        let (name, text) = (self.file(file)?, self.to_save()?);
        let path = Path::new(&name);
        make_folders(path.parent().unwrap_or(path), &Permissions::default())?;
        replace(path, None, |file| file.write_all(text.as_bytes()).map_err(Error::on(path)))?;
        Ok(format!("Wrote 1 lines to \"{name}\""))
    }
}
