//! The options about people: `publisher_acl`, its blacklist, and `external_auth`.

use std::sync::Arc;

use saltire_config::MasterConfig;
use saltire_protocol::job::Command;
use saltire_value::pattern::{Glob, Regex, python_regex};
use saltire_value::{Map, Value, python};

use super::password_file::PasswordFile;
use super::{Rule, expected, starts};

pub type Rules = Vec<Arc<Rule>>;

pub struct Users {
    accounts: Vec<(Names, Rules)>,
    barred_users: Vec<Names>,
    barred_functions: Vec<Names>,
    backends: Vec<Backend>,
}

/// One way of checking passwords, and what its users may do.
pub struct Backend {
    pub name: String,
    pub checker: Checker,
    /// By user, by group with `%` after it, or under `*`.
    grants: Vec<(String, Rules)>,
    is_permissive: bool,
}

pub enum Checker {
    Pam { service: String },
    File(PasswordFile),
}

/// A glob, or a regular expression for the whole of a name: Salt tries the text as both.
struct Names(Glob, Option<Regex>);

impl Names {
    fn read(option: &str, pattern: &Value) -> Result<Self, String> {
        let pattern = python::str(pattern);
        match python_regex(&format!(r"(?:{pattern})\Z")) {
            // No glob is meant by these, and a blacklist with a slip in it would bar nobody.
            Err(error) if pattern.contains(['(', ')', '|', '\\', '^', '$', '+']) => {
                Err(format!("`{option}`: {error}"))
            }
            regex => Ok(Self(Glob::new(&pattern), regex.ok())),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.0.matches(name) || self.1.as_ref().is_some_and(|regex| starts(regex, name))
    }
}

impl Users {
    pub(super) fn new(config: &MasterConfig) -> Result<Self, String> {
        let account = |(names, items): (&Value, &Value)| {
            let read = |item: &Value| Rule::for_jobs(item, &config.nodegroups, "external_auth");
            Ok((Names::read("publisher_acl", names)?, rules("publisher_acl", names, items, read)?))
        };
        let (mut barred_users, mut barred_functions) = (Vec::new(), Vec::new());
        for (kind, names) in &config.publisher_acl_blacklist {
            let barred = match (kind.as_str(), names) {
                (Some("users"), Value::List(_) | Value::Str(_) | Value::Null) => &mut barred_users,
                (Some("modules"), Value::List(_) | Value::Str(_) | Value::Null) => {
                    &mut barred_functions
                }
                _ => {
                    let why = expected("a list under `users` or `modules`", kind);
                    return Err(format!("`publisher_acl_blacklist`: {why}"));
                }
            };
            for name in names.one_or_many().iter().filter(|it| !it.is_null()) {
                barred.push(Names::read("publisher_acl_blacklist", name)?);
            }
        }
        let backend = |(name, entries)| Backend::read(config, python::str(name), entries);
        Ok(Self {
            accounts: config.publisher_acl.iter().map(account).collect::<Result<_, String>>()?,
            backends: config.external_auth.iter().map(backend).collect::<Result<_, _>>()?,
            barred_users,
            barred_functions,
        })
    }

    /// Whether anyone may ask but root and the master's own user.
    pub fn has_guests(&self) -> bool {
        !self.accounts.is_empty() || !self.backends.is_empty()
    }

    pub(super) fn rules_of_account(&self, name: &str) -> Rules {
        let granted = self.accounts.iter().filter(|(names, _)| names.has(name));
        granted.flat_map(|(_, rules)| rules).cloned().collect()
    }

    pub(super) fn backend(&self, name: &str) -> Option<&Backend> {
        self.backends.iter().find(|backend| backend.name == name)
    }

    pub fn check_blacklist(&self, user: &str, command: &Command) -> Result<(), String> {
        let is_among = |barred: &[Names], name: &str| barred.iter().any(|names| names.has(name));
        let function = command.names().into_iter().find(|it| is_among(&self.barred_functions, it));
        match function.or(is_among(&self.barred_users, user).then_some(user)) {
            Some(name) => Err(format!("`publisher_acl_blacklist` lists {name:?}")),
            None => Ok(()),
        }
    }
}

impl Backend {
    fn read(config: &MasterConfig, name: String, entries: &Value) -> Result<Self, String> {
        let option = format!("external_auth:{name}");
        let at_option = |why| format!("`{option}`: {why}");
        let entries = entries.as_map().ok_or_else(|| at_option(expected("a dict", entries)))?;
        let (mut settings, mut grants) = (Map::new(), Vec::new());
        for (who, items) in entries {
            match python::str(who).strip_prefix('^') {
                Some(setting) => _ = settings.insert(setting, items.clone()),
                None => {
                    let read = |item: &Value| Rule::read(item, &config.nodegroups);
                    grants.push((python::str(who), rules(&option, who, items, read)?));
                }
            }
        }
        let checker = match name.as_str() {
            "file" => Checker::File(PasswordFile::new(settings).map_err(at_option)?),
            "pam" if settings.is_empty() => {
                let service = config.raw.get_str("auth.pam.service").unwrap_or("login");
                Checker::Pam { service: service.into() }
            }
            "pam" => return Err(at_option("it has no settings that start with `^`".into())),
            _ => return Err(at_option("only `pam` and `file` are supported".into())),
        };
        Ok(Self { name, checker, grants, is_permissive: config.permissive_acl })
    }

    pub(super) fn rules_of(&self, user: &str, groups: &[String]) -> Rules {
        let is_named = self.grants.iter().any(|(who, _)| who == user);
        let applies = |who: &str| match who.strip_suffix('%') {
            Some(group) => groups.iter().any(|it| it == group),
            None => who == user || who == "*" && (self.is_permissive || !is_named),
        };
        let granted = self.grants.iter().filter(|(who, _)| applies(who));
        granted.flat_map(|(_, rules)| rules).cloned().collect()
    }
}

fn rules(
    option: &str,
    who: &Value,
    items: &Value,
    read: impl Fn(&Value) -> Result<Rule, String>,
) -> Result<Rules, String> {
    let items = items.as_list().ok_or_else(|| expected("a list", items));
    let rules = items.and_then(|items| items.iter().map(|it| read(it).map(Arc::new)).collect());
    rules.map_err(|why| format!("`{option}`, under {}: {why}", python::repr(who)))
}
