//! Who may do what: people on the master's host, and minions beyond their own affairs.

mod htpasswd;
mod jobs;
mod operator;
pub mod pam;
mod password_file;
mod passwords;
mod rule;
pub mod tokens;
mod users;

use saltire_config::MasterConfig;
use saltire_value::pattern::{Regex, python_regex};
use saltire_value::{Map, Value, python};

pub use self::jobs::{authorise_job, check_for_guessing};
pub use self::operator::{Denial, Operator};
pub use self::passwords::groups_of;
pub use self::rule::Rule;
use self::users::Users;

/// Before a minion's id, the user of a job or a runner that it has asked for. No account has a colon.
pub const PEER_USER: &str = "peer:";

pub struct Access {
    pub users: Users,
    pub peer: Grants<Rule>,
    pub peer_run: Grants<Regex>,
    /// Without it, any entry may be read.
    pub mine_get: Option<Grants<Regex>>,
}

impl Access {
    /// Fails on anything that would not be enforced as it is written.
    pub fn new(config: &MasterConfig) -> Result<Self, String> {
        const EXPANDED: &str = "auth.enable_expanded_auth_matching";
        let lists = [
            ("peer", &config.peer),
            ("publisher_acl", &config.publisher_acl),
            ("external_auth", &config.external_auth),
        ];
        if let Some((option, _)) = lists.iter().find(|(_, list)| !list.is_empty())
            && config.raw.get(EXPANDED).is_some_and(Value::is_truthy)
        {
            return Err(format!("`{option}` cannot be enforced under `{EXPANDED}`"));
        }
        let mine_get = config.mine_get.as_ref().map(|it| Grants::read("mine_get", it, pattern));
        Ok(Self {
            users: Users::new(config)?,
            peer: Grants::read("peer", &config.peer, |it| {
                Rule::for_jobs(it, &config.nodegroups, "peer_run")
            })?,
            peer_run: Grants::read("peer_run", &config.peer_run, whole_name)?,
            mine_get: mine_get.transpose()?,
        })
    }
}

/// What is granted to the ids that match each pattern.
pub struct Grants<T>(Vec<(Regex, Vec<T>)>);

impl<T> Grants<T> {
    fn read(
        option: &str,
        by_id: &Map,
        read: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<Self, String> {
        let grant = |ids, granted: &Value| {
            let granted = granted.as_list().ok_or_else(|| expected("a list", granted))?;
            Ok((pattern(ids)?, granted.iter().map(&read).collect::<Result<_, _>>()?))
        };
        let grants = by_id.iter().map(|(ids, granted)| {
            grant(ids, granted)
                .map_err(|why: String| format!("`{option}`, under {}: {why}", python::repr(ids)))
        });
        grants.collect::<Result<_, _>>().map(Self)
    }

    pub fn to(&self, id: &str) -> impl Iterator<Item = &T> {
        self.0.iter().filter(move |(ids, _)| starts(ids, id)).flat_map(|(_, granted)| granted)
    }
}

impl Grants<Regex> {
    pub fn allow(&self, id: &str, name: &str) -> bool {
        self.to(id).any(|names| starts(names, name))
    }
}

/// As Python's `re.match`. A pattern that takes too many steps grants nothing.
fn starts(pattern: &Regex, text: &str) -> bool {
    pattern.matches_start(text).unwrap_or(false)
}

fn pattern(value: &Value) -> Result<Regex, String> {
    let text = value.as_str().ok_or_else(|| expected("a regular expression", value))?;
    python_regex(text).map_err(|error| error.to_string())
}

/// A pattern that must match all of a name, so that one runner's does not grant another's.
fn whole_name(value: &Value) -> Result<Regex, String> {
    pattern(value)?;
    pattern(&format!(r"(?:{})\Z", python::str(value)).into())
}

fn expected(what: &str, found: &Value) -> String {
    format!("expected {what}, and found {}", python::repr(found))
}
