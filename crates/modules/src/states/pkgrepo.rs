//! Repositories of packages that are configured, or absent.

use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::execution::pkg::{Family, Revision, is_true, repositories};
use crate::function::{Arguments, Function, Kwargs, Parameters};
use crate::{Error, Result, function, functions};

const CAVEAT: &str = "This may cause pkg states to behave differently than stated if this action \
    is repeated without test=True, due to the differences in the configured repositories.";

pub fn functions() -> Vec<Function<State>> {
    functions![absent, managed]
}

#[derive(Parameters)]
struct Repository {
    name: String,
    ppa: Option<String>,
    copr: Option<String>,
}

impl Repository {
    /// What the package manager knows it as.
    fn id(&self, family: Family) -> Result<String> {
        match (family, &self.ppa, &self.copr) {
            (Family::RedHat, _, Some(_)) => Err(Error::unsupported("copr")),
            (Family::Debian, Some(ppa), _) => Ok(format!("ppa:{}", ppa.trim_start_matches("ppa:"))),
            (_, ppa, copr) => {
                Kwargs(Map::new())
                    .with("ppa", ppa.as_ref())
                    .with("copr", copr.as_ref())
                    .warn_unused();
                Ok(self.name.clone())
            }
        }
    }
}

/// Configures a repository. It is enabled, unless `enabled` or `disabled` says otherwise.
///
/// For apt, `name` is a line of `sources.list`, or `ppa` names a PPA. `comps`, `dist`,
/// `architectures`, `signedby`, `trusted` and `comments` amend the line. It goes in `file`, as a
/// deb822 stanza if that ends in `.sources`, and `clean_file` takes all else out of there.
/// `consolidate` gathers every line in the main file. The indexes are fetched after a change, unless
/// `refresh` is false.
///
/// Its key comes from `key_url`, from `key_text`, or by `keyid` from a `keyserver`. With
/// `aptkey: False`, or on a host without `apt-key`, it goes in the file that `signed-by` names. A
/// PPA's key is looked up through the settings `pkg.launchpad_api` and `pkg.ppa_keyserver`.
///
/// For dnf and yum, `name` is the repository's id and `humanname` its name. Any other argument is
/// one of its settings, such as `baseurl`, `mirrorlist`, `gpgcheck` or `gpgkey`.
#[function(may_refuse = "copr")]
fn managed(state: &State, repository: Repository, mut kwargs: Kwargs) -> Result<Report> {
    let (family, name) = (Family::of(state)?, &repository.name);
    let id = repository.id(family)?;
    let enabled = check_arguments(&mut kwargs)?;
    if family == Family::RedHat {
        // It is for apt alone, and Salt keeps it from the file.
        Kwargs(Map::new()).with("aptkey", kwargs.0.remove("aptkey")).warn_unused();
        let humanname = kwargs.0.remove("humanname");
        kwargs.0.insert("name", humanname.unwrap_or_else(|| name.into()));
    }
    kwargs.0.extend(map! { "enabled" => enabled, "saltenv" => state.chunk.saltenv() });
    let failed = || Error::during(format!("Failed to configure repo '{name}'"));
    let repositories = repositories(state, &mut kwargs).map_err(failed())?;
    let revision = repositories.plan(&id, kwargs).map_err(failed())?;
    Ok(if !revision.is_needed() {
        Report::success(format!("Package repo '{name}' already configured"))
    } else if state.test {
        Report::pending(format!("Package repo '{name}' would be configured. {CAVEAT}"))
            .with_changes(changes(&*revision, &revision.wanted(), name))
    } else {
        let applied = revision.apply().map_err(failed())?;
        Report::success(format!("Configured package repo '{name}'")).with_changes(changes(
            &*revision,
            &applied.settings,
            &id,
        ))
    })
}

/// Refuses those that do not go together, and says whether the repository is to be enabled.
fn check_arguments(given: &mut Kwargs) -> Result<bool> {
    let enabled = given.take::<Option<Value>>("enabled")?.map(|flag| is_true(&flag));
    let disabled = given.take::<Option<Value>>("disabled")?.map(|flag| is_true(&flag));
    let allows_http = given.flag("allow_insecure_key", true);
    let is_http = given.0.get_str("key_url").is_some_and(|url| url.trim().starts_with("http:"));
    let fault = if given.0.contains_key("repo") {
        "'repo' is not a supported argument for this state. The 'name' argument is probably what \
         was intended."
    } else if enabled.is_some() && disabled.is_some() {
        "Only one of enabled/disabled is allowed"
    } else if is_http && !allows_http {
        "Cannot have 'key_url' using http with 'allow_insecure_key' set to True"
    } else {
        return Ok(enabled.unwrap_or(disabled != Some(true)));
    };
    Err(Error::Invocation(fault.to_owned()))
}

/// A new repository is only named.
fn changes(revision: &dyn Revision, after: &Map, name: &str) -> Map {
    let before = revision.current();
    if before.is_empty() {
        return map! { "repo" => name };
    }
    let change = |(key, _): (Value, Value)| {
        let [new, old] = [after, &before].map(|all| all.get(&key).cloned().unwrap_or_default());
        (new != old).then(|| (key, map! { "new" => new, "old" => old }))
    };
    revision.wanted().into_iter().filter_map(change).collect()
}

/// Removes a repository, which is named as for `pkgrepo.managed`.
///
/// For apt, `keyid` or `keyid_ppa` has its key removed with it.
#[function(may_refuse = "copr")]
fn absent(state: &State, repository: Repository, mut kwargs: Kwargs) -> Result<Report> {
    let family = Family::of(state)?;
    let id = repository.id(family)?;
    let key_arguments = ["keyid", "keyid_ppa", "aptkey", "keydir"].into_iter();
    let keyword: Map = key_arguments.filter_map(|it| Some((it, kwargs.0.remove(it)?))).collect();
    let has_key =
        ["keyid", "keyid_ppa"].iter().any(|it| keyword.get(*it).is_some_and(Value::is_truthy));
    if has_key && family != Family::Debian {
        return Ok(Report::failure("Repo key management is not implemented for this platform"));
    }
    let repositories = repositories(state, &mut kwargs)?;
    kwargs.warn_unused();
    if !repositories.has(&id)? {
        return Ok(Report::success(format!("Package repo {id} is absent")));
    } else if state.test {
        return Ok(Report::pending(format!("Package repo '{id}' will be removed. {CAVEAT}")));
    }
    repositories.delete(&id)?;
    let mut report =
        Report::success(format!("Removed repo {id}")).with_changes(map! { "repo" => &id });
    if has_key {
        match state.call("pkg.del_repo_key", Arguments { positional: vec![id.into()], keyword }) {
            Ok(keyid) => {
                report.comment += &format!(", and keyid {}", python::str(&keyid));
                report.changes.insert("keyid", keyid);
            }
            Err(error) => {
                report.comment += &format!(", but failed to remove key: {error}");
                report.result = Some(false);
            }
        }
    }
    Ok(report)
}
