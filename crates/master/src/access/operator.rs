//! Proof of who is asking on the master's own host, and the one judge of what they ask for.

use std::sync::Arc;
use std::time::Duration;

use nix::unistd::Uid;
use saltire_protocol::MinionId;
use saltire_protocol::crypto::Secret;
use saltire_protocol::job::{Command, Job};
use saltire_protocol::local::{Proof, Run};
use saltire_target::Target;
use saltire_value::args::Arguments;
use saltire_value::{Map, Value, python};
use tokio::task::block_in_place;

use super::authorise_job;
use super::passwords::{check_password, groups_of};
use super::tokens::{self, Token};
use super::users::{Checker, Rules};
use crate::audit;
use crate::daemon::Master;
use crate::jobs::Submission;

/// Not `ret_kwargs`: it can point a Salt minion's returner at any file.
const PLAIN_OPTIONS: [&str; 4] = ["ret", "ret_config", "metadata", Job::PROGRESS];

/// Only this file can make one.
pub struct Operator {
    name: String,
    /// For the audit record.
    from: String,
    rights: Rights,
}

enum Rights {
    /// Root's, and those of the master's own user.
    All,
    Account(Rules),
    External {
        backend: String,
        rules: Rules,
        by_password: bool,
    },
}

/// It has been logged. The two kinds have names of their own in Salt's clients.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("Authentication error occurred: {0}")]
    Stranger(String),
    #[error("Authorization error occurred: {0}")]
    Forbidden(String),
}

impl From<Denial> for String {
    fn from(denial: Denial) -> Self {
        denial.to_string()
    }
}

impl Operator {
    /// `uid` must come from the kernel.
    pub fn by_account(master: &Master, uid: Uid, from: String) -> Result<Self, Denial> {
        let name = saltire_config::host::user_name(uid);
        if uid.is_root() || uid == Uid::effective() {
            return Ok(Self { name, from, rights: Rights::All });
        }
        match master.current().access.users.rules_of_account(&name) {
            rules if rules.is_empty() => {
                Err(stranger(&name, format!("`publisher_acl` does not list {name}"), &from))
            }
            rules => Ok(Self { name, from, rights: Rights::Account(rules) }),
        }
    }

    /// One of Salt's own clients, which shows that it can read the master's key file.
    pub fn by_key_file(master: &Master, key: &[u8], from: String) -> Result<Self, Denial> {
        if !master.clear.is_key(key) {
            return Err(stranger(
                "A client",
                "it does not have the master's key file".into(),
                &from,
            ));
        }
        Self::by_account(master, Uid::effective(), from)
    }

    pub async fn by_proof(master: &Master, proof: &Proof, from: String) -> Result<Self, Denial> {
        let (backend, name) = match proof {
            Proof::Password { backend, username, .. } => (backend.clone(), username.clone()),
            Proof::Token(token) => {
                match block_in_place(|| tokens::look_up(&master.config, token)) {
                    Some(Token { backend, name, .. }) => (backend, name),
                    None => {
                        return Err(stranger(
                            "A client",
                            "its token is unknown, or has expired".into(),
                            &from,
                        ));
                    }
                }
            }
        };
        let deny = |why: String| stranger(&format!("{name:?}"), why, &from);
        let access = &master.current().access;
        let found = access.users.backend(&backend);
        let found = found.ok_or_else(|| deny(format!("`external_auth` has no {backend:?}")))?;
        if let Proof::Password { password, .. } = proof {
            check_password(master, found, &name, password).await.map_err(deny)?;
        }
        // Looked up at each use, so that no token outlasts its user or a membership.
        let groups = block_in_place(|| match &found.checker {
            Checker::Pam { .. } => groups_of(&name),
            Checker::File(file) => file.has(&name).then(Vec::new),
        });
        let groups = groups.ok_or_else(|| deny("there is no such user".into()))?;
        let rules = found.rules_of(&name, &groups);
        if rules.is_empty() {
            return Err(deny("`external_auth` grants this user nothing".into()));
        }
        let by_password = matches!(proof, Proof::Password { .. });
        let from = format!("{from}, by {backend}");
        Ok(Self { name, from, rights: Rights::External { backend, rules, by_password } })
    }

    /// Takes the word of one who may do anything for who is behind it, such as `sudo_alice`.
    #[must_use]
    pub fn on_behalf_of(self, master: &Master, name: Option<String>) -> Self {
        let (Some(name), Rights::All) = (name, &self.rights) else { return self };
        let config = &master.current().config;
        let is_held = config.sudo_acl && !config.publisher_acl.is_empty();
        let rights = match name.strip_prefix("sudo_").filter(|_| is_held) {
            Some(account) => {
                Rights::Account(master.current().access.users.rules_of_account(account))
            }
            None => Rights::All,
        };
        Self { name, rights, ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn record(&self, what: impl std::fmt::Display) {
        audit::deed(format_args!("User {}", self.name), what, &self.from);
    }

    pub fn is_trusted(&self) -> bool {
        self.rules().is_none()
    }

    /// For what only the master's own commands ask.
    pub fn must_be_trusted(&self, what: &str) -> Result<(), Denial> {
        let why = "only root and the master's user may";
        self.rules().map_or(Ok(()), |_| Err(self.forbid(what, why)))
    }

    pub async fn submit(
        &self,
        master: &Arc<Master>,
        command: Command,
        mut target: Target,
        deliver_within: Duration,
    ) -> Result<Submission, Denial> {
        let what = format!("publish {:?} to {}", command.names(), python::repr(&target.expression));
        let forbid = |why: String| self.forbid(&what, &why);
        master.current().access.users.check_blacklist(&self.name, &command).map_err(forbid)?;
        // Salt's client asks this after any job that is slow.
        let own_job = match command.calls()[..] {
            [("saltutil.find_job", [Value::Str(jid)])] if !self.is_trusted() => {
                self.minions_of_own_job(master, jid).await
            }
            _ => None,
        };
        if let Some(minions) = own_job {
            target = Target::list(&minions);
        } else if let Some((option, rules)) = self.rules() {
            let rules: Vec<_> = rules.iter().map(|rule| &**rule).collect();
            let denial = format!("`{option}` does not let {}", self.name);
            target =
                authorise_job(master, &rules, &denial, &command, target).await.map_err(forbid)?;
        }
        let (user, from) = (self.name.clone(), self.from.clone());
        Ok(Submission { from, ..Submission::new(command, target, user, deliver_within) })
    }

    /// A job's options travel beside its `fun` and its `tgt`, and must not be able to replace those.
    pub fn may_set(&self, options: &Map) -> Result<(), Denial> {
        let is_plain =
            |name: &&Value| name.as_str().is_some_and(|name| PLAIN_OPTIONS.contains(&name));
        match options.keys().find(|name| !is_plain(name)) {
            Some(name) => {
                self.must_be_trusted(&format!("give a job the option {}", python::repr(name)))
            }
            None => Ok(()),
        }
    }

    pub fn may_follow(&self, job: &Job) -> Result<(), Denial> {
        if self.is_trusted() || job.user == self.name {
            return Ok(());
        }
        Err(self.forbid(&format!("read job {}", job.jid), "it is another user's"))
    }

    /// Whether a target may be shown to match this minion.
    pub fn may_see(&self, master: &Master, minion: &MinionId) -> bool {
        let covers = |bounds| master.known().matches(bounds, minion) == Some(true);
        self.rules().is_none_or(|(_, rules)| {
            rules.iter().any(|rule| rule.is_for_jobs() && rule.bounds().is_none_or(covers))
        })
    }

    pub fn may_run(
        &self,
        Run { family, fun, positional, keywords, .. }: &Run,
    ) -> Result<(), Denial> {
        let arguments = Arguments { positional: positional.clone(), keywords: keywords.clone() };
        match self.rules() {
            Some((option, rules))
                if !rules.iter().any(|it| it.allows_on_master(*family, fun, &arguments)) =>
            {
                let why =
                    format!("`{option}` does not let {} make this call of {fun:?}", self.name);
                Err(self.forbid(&format!("run {fun:?} on the master"), &why))
            }
            _ => Ok(()),
        }
    }

    /// It takes a password, or a token could renew itself for ever. `life` is what the user asks for.
    pub fn make_token(
        &self,
        master: &Master,
        life: Option<Duration>,
    ) -> Result<(Secret, Token), String> {
        let Rights::External { backend, by_password: true, .. } = &self.rights else {
            return Err(self.forbid("have a token", "that takes a password").into());
        };
        let config = &master.current().config;
        let may_choose = match &config.token_expire_user_override {
            Value::Bool(everyone) => *everyone,
            lists => lists
                .get(backend)
                .and_then(Value::as_list)
                .is_some_and(|it| it.contains(&self.name.as_str().into())),
        };
        let life = life.filter(|_| may_choose).unwrap_or(config.token_expire);
        let made = block_in_place(|| tokens::make(&master.config, backend, &self.name, life));
        self.record(format_args!("asked for a token that lasts {} s", life.as_secs()));
        made.map_err(|error| format!("the token cannot be kept: {error}"))
    }

    /// The option that limits this operator, and its rules.
    fn rules(&self) -> Option<(&str, &Rules)> {
        match &self.rights {
            Rights::All => None,
            Rights::Account(rules) => Some(("publisher_acl", rules)),
            Rights::External { rules, .. } => Some(("external_auth", rules)),
        }
    }

    async fn minions_of_own_job(&self, master: &Master, jid: &str) -> Option<Vec<MinionId>> {
        let following = master.jobs.follow(jid.parse().ok()?).await.ok()?;
        (following.job.user == self.name).then(|| following.minions())
    }

    pub fn forbid(&self, what: &str, why: &str) -> Denial {
        audit::local_refusal(format_args!("User {}", self.name), what, why, &self.from);
        Denial::Forbidden(why.into())
    }
}

fn stranger(who: &str, why: String, from: &str) -> Denial {
    audit::local_refusal(who, "use the master", &why, from);
    Denial::Stranger(why)
}
