//! What every package manager can do, and which one this host has.

use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexMap;
use saltire_value::{Map, Value};

use super::apt::Apt;
use super::version::Scheme;
use super::yum::Yum;
use super::{Hold, Installation, Packages, Status, Target, Transaction, is_true};
use crate::function::{FromArgument, Items, Kwargs};
use crate::{Context, Error, Result};

/// The versions on offer of each package, the best first.
pub(crate) type Offers = IndexMap<String, Vec<String>>;

/// A package manager, set up with the options of one call.
pub(crate) trait Provider {
    fn scheme(&self) -> Scheme;

    /// A name without its architecture, if that is the host's own.
    fn normalize<'a>(&self, name: &'a str) -> &'a str;

    fn list(&self, status: Status) -> Result<Rc<Packages>>;

    /// Fetches the repositories' indexes.
    fn refresh(&self) -> Result<Value>;

    /// The version that each of these would be installed at. Unknown ones are left out.
    fn candidates(&self, names: &[String]) -> Result<IndexMap<String, String>>;

    /// Without `names`, everything that the repositories have.
    fn offers(&self, names: &[String]) -> Result<Offers>;

    /// What an upgrade would bring in.
    fn upgrades(&self) -> Result<IndexMap<String, String>>;

    /// The name and the version in a package file.
    fn inspect(&self, file: &str) -> Result<Target>;

    fn install(&self, installation: &Installation) -> Result<Transaction>;

    /// The names may be globs. Those that are not installed are passed over.
    fn remove(&self, targets: &[Target], purge: bool) -> Result<Transaction>;

    /// Without `names`, upgrades everything.
    fn upgrade(&self, names: &[String]) -> Result<Transaction>;

    /// The names of the held packages.
    fn holds(&self) -> Result<Vec<String>>;

    fn set_hold(&self, name: &str, held: bool, test: bool) -> Result<Hold>;

    /// Keeps packages that are marked to be purged, and returns the changes to that list.
    fn cancel_purge(&self, _names: &[&str]) -> Result<Map> {
        Ok(Map::new())
    }

    /// Empty if no package owns the path.
    fn owner(&self, path: &str) -> Result<String>;

    fn files(&self, names: &[String]) -> Result<Value>;

    fn details(&self, names: &[String]) -> Result<Map>;

    fn installed(&self) -> Result<Rc<Packages>> {
        self.list(Status::Installed)
    }

    /// The versions of a package, whether or not its name has the host's architecture after it.
    fn versions<'a>(&self, packages: &'a Packages, name: &str) -> &'a [String] {
        packages.versions(self.normalize(name))
    }

    /// Those candidates that are newer than every installed version.
    fn newer(&self, names: &[String]) -> Result<IndexMap<String, String>> {
        let installed = self.installed()?;
        let mut candidates = self.candidates(names)?;
        candidates.retain(|name, candidate| {
            let mut current = self.versions(&installed, name).iter();
            !current.any(|current| self.scheme().is_at_least(current, candidate))
        });
        Ok(candidates)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Debian,
    RedHat,
}

/// Systems that have yum or dnf, whatever their `os_family` grain says.
const OTHERS_WITH_YUM: [&str; 7] =
    ["amazon", "xcp", "xenserver", "virtuozzolinux", "virtuozzo", "issabel pbx", "openeuler"];

impl Family {
    pub(crate) fn of(context: &Context) -> Result<Self> {
        let grains = context.grains()?;
        let family = grains.get_str("os_family").unwrap_or_default();
        let os = grains.get_str("os").unwrap_or_default().to_lowercase();
        if family == "Debian" {
            Ok(Self::Debian)
        } else if family.eq_ignore_ascii_case("RedHat") || OTHERS_WITH_YUM.contains(&&*os) {
            Ok(Self::RedHat)
        } else {
            Err(Error::Execution(format!(
                "Saltire manages packages with apt, dnf and yum, and the OS family '{family}' has \
                 none of them"
            )))
        }
    }

    /// For a function that Salt has only for this family.
    pub(super) fn require(self, context: &Context, function: &str) -> Result<()> {
        if Self::of(context)? == self { Ok(()) } else { Err(Error::Unknown(function.to_owned())) }
    }
}

/// What a call is going to do, which decides the options that mean something to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Refresh,
    Search,
    Describe,
    Install,
    Remove,
    ListUpgrades,
    Upgrade,
}

/// The host's provider. It takes its own options from `given`, and the rest are warned of.
pub(crate) fn open<'a>(
    context: &'a Context,
    purposes: &[Purpose],
    given: Kwargs,
) -> Result<Box<dyn Provider + 'a>> {
    Ok(match Family::of(context)? {
        Family::Debian => Box::new(Apt::new(context, purposes, given)?),
        Family::RedHat => Box::new(Yum::new(context, purposes, given)?),
    })
}

/// The host's provider, without options.
pub(crate) fn plain(context: &Context) -> Result<Box<dyn Provider + '_>> {
    open(context, &[], Kwargs(Map::new()))
}

/// Takes out of `given` the options that have these names.
pub(super) fn take_options<'a>(given: &mut Kwargs, names: impl Iterator<Item = &'a str>) -> Kwargs {
    let names = names.flat_map(str::split_whitespace);
    Kwargs(names.filter_map(|name| Some((name, given.0.remove(name)?))).collect())
}

/// An option that is a list, or text with commas in it.
pub(super) fn items(given: &mut Kwargs, name: &str) -> Vec<String> {
    let given = given.0.remove(name).filter(Value::is_truthy).unwrap_or_default();
    Items::from_argument(given).unwrap_or_default().0
}

pub(super) fn osarch(context: &Context) -> Result<String> {
    Ok(context.grains()?.get_str("osarch").unwrap_or_default().to_owned())
}

/// Whether the indexes have been fetched since the first state that installs packages began.
#[derive(Default)]
struct Freshness(Cell<Option<bool>>);

/// Whether a state should fetch the indexes, given its `refresh` argument. Unless told otherwise,
/// the first one that needs them does, and the rest of the run relies on that.
pub(crate) fn is_refresh_due(context: &Context, asked: Option<&Value>) -> bool {
    let freshness = context.memo::<Freshness>();
    let is_fresh = freshness.0.get().unwrap_or(false);
    freshness.0.set(Some(is_fresh));
    asked.is_some_and(is_true) || (!is_fresh && asked.and_then(Value::as_bool) != Some(false))
}

pub(super) fn note_refresh(context: &Context) {
    context.memo::<Freshness>().0.update(|is_fresh| is_fresh.map(|_| true));
}
