//! Keeping packages at the versions that they have.

use saltire_value::pattern::python_regex;
use saltire_value::{Map, Value, map};

use super::apt::Apt;
use super::yum::Yum;
use super::{Family, Provider, Target, checked, parse_pkgs, parse_sources, plain};
use crate::function::{Kwargs, Parameters};
use crate::{Context, Error, Result, function};

/// What came of holding or releasing one package.
pub(crate) struct Hold {
    pub(crate) name: String,
    /// `None` if a dry run found something to do.
    pub(crate) result: Option<bool>,
    pub(crate) comment: String,
    /// What it was and what it is, if it changed.
    pub(crate) change: Option<(Option<String>, &'static str)>,
}

impl Hold {
    /// `outcome` ends a sentence about the package.
    pub(super) fn new(name: &str, result: Option<bool>, outcome: &str) -> Self {
        let comment = format!("Package {name} {outcome}.");
        Self { name: name.to_owned(), result, comment, change: None }
    }

    pub(super) fn changed(name: &str, outcome: &str, old: Option<&str>, new: &'static str) -> Self {
        Self { change: Some((old.map(str::to_owned), new)), ..Self::new(name, Some(true), outcome) }
    }

    pub(crate) fn changes(&self) -> Map {
        let changes = |(old, new)| map! { "old" => old, "new" => new };
        self.change.clone().map(changes).unwrap_or_default()
    }

    /// Its entry in the result of `pkg.hold` or `pkg.unhold`.
    pub(crate) fn entry(&self) -> (Value, Value) {
        let Self { name, result, comment, .. } = self;
        let changes = self.changes();
        let all = map! { "name" => name, "changes" => changes, "result" => *result, "comment" => comment };
        (name.into(), all.into())
    }
}

pub(crate) fn set_holds(
    provider: &dyn Provider,
    targets: &[Target],
    held: bool,
    test: bool,
) -> Result<Vec<Hold>> {
    targets.iter().map(|target| provider.set_hold(&target.name, held, test)).collect()
}

#[derive(Parameters)]
struct Selection {
    name: Option<String>,
    pkgs: Option<Value>,
    sources: Option<Value>,
    kwargs: Kwargs,
}

impl Selection {
    fn set(self, context: &Context, held: bool) -> Result<Map> {
        let invalid = |message: &str| Err(Error::Invocation(message.to_owned()));
        let [pkgs, sources] = [self.pkgs, self.sources].map(|list| list.filter(Value::is_truthy));
        let targets = match (self.name, pkgs, sources) {
            (_, Some(_), Some(_)) => invalid("Only one of pkgs or sources can be specified."),
            (_, Some(pkgs), None) => parse_pkgs(&pkgs),
            (_, None, Some(sources)) => parse_sources(&sources),
            (Some(name), None, None) => Ok(vec![Target::new(&name, None)?]),
            (None, None, None) => invalid("One of name, pkgs, or sources must be specified."),
        }?;
        self.kwargs.warn_unused();
        let holds = set_holds(&*plain(context)?, &targets, held, context.config.test)?;
        Ok(holds.iter().map(Hold::entry).collect())
    }
}

/// Keeps the package `name`, or those in `pkgs` or `sources`, from being upgraded.
///
/// dnf 4 and yum need their versionlock plugin for this.
#[function]
fn hold(context: &Context, selection: Selection) -> Result<Map> {
    selection.set(context, true)
}

/// Undoes `pkg.hold`.
#[function]
fn unhold(context: &Context, selection: Selection) -> Result<Map> {
    selection.set(context, false)
}

/// The held packages whose names match the regular expression `pattern`.
///
/// dnf and yum give each with its version, unless `full=False`.
#[function]
fn list_holds(
    context: &Context,
    pattern: Option<String>,
    #[default(true)] full: bool,
) -> Result<Vec<String>> {
    let holds: Vec<_> = if full && Family::of(context)? == Family::RedHat {
        Yum::plain(context)?.locks()?.into_iter().map(|lock| (lock.name, lock.entry)).collect()
    } else {
        plain(context)?.holds()?.into_iter().map(|name| (name.clone(), name)).collect()
    };
    let pattern = python_regex(&format!("(?:{})$", pattern.as_deref().unwrap_or(".*")));
    let pattern = pattern.map_err(Error::during("Invalid pattern"))?;
    let mut matching = Vec::new();
    for (name, shown) in holds {
        let matches = pattern.matches_start(&name).map_err(Error::during("Invalid pattern"))?;
        matching.extend(matches.then_some(shown));
    }
    Ok(matching)
}

/// dpkg's packages, grouped by what is wanted of them: `install`, `hold`, `deinstall` or `purge`.
///
/// `pattern` is a glob for their names, and `state` picks one group.
#[function]
fn get_selections(
    context: &Context,
    pattern: Option<String>,
    state: Option<String>,
) -> Result<Map> {
    Family::Debian.require(context, "pkg.get_selections")?;
    let mut groups =
        Apt::plain(context)?.selections(checked(pattern.as_deref().unwrap_or("*"))?)?;
    Ok(match state {
        Some(state) => map! { &state => groups.swap_remove(&state).unwrap_or_default() },
        None => groups.into_iter().collect(),
    })
}
