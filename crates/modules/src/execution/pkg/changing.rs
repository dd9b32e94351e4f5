//! The functions that install, upgrade and remove packages.

use saltire_value::{Map, Value, python};

use super::apt::Apt;
use super::{
    Family, Installation, Purpose, Sources, Target, is_true, open, parse_pkgs, parse_sources,
};
use crate::error::warn_unused;
use crate::function::Kwargs;
use crate::{Context, Error, Result, function};

/// The packages in `pkgs`, or else those in `name`.
fn named(name: Option<&str>, pkgs: Option<Value>, version: Option<Value>) -> Result<Vec<Target>> {
    match (name, pkgs.filter(Value::is_truthy)) {
        (_, Some(pkgs)) => {
            version.inspect(|_| warn_unused("version"));
            parse_pkgs(&pkgs)
        }
        (Some(name), None) => Target::each_in(name, version.as_ref()),
        (None, None) => Ok(Vec::new()),
    }
}

/// Installs packages, and returns the old and new version of each one that changed.
///
/// Give `name` and perhaps `version`, or `pkgs`, a list of names and of `name: version`, or
/// `sources`, a list of `name: URL`. The other options are those of the state `pkg.installed`.
///
///     salt '*' pkg.install nginx refresh=True
#[function(may_refuse = super::APT_REFUSES, may_refuse = super::YUM_REFUSES)]
fn install(
    context: &Context,
    name: Option<String>,
    #[default(false)] refresh: Value,
    mut kwargs: Kwargs,
) -> Result<Map> {
    let (pkgs, version) = (kwargs.take::<Option<Value>>("pkgs")?, kwargs.take("version")?);
    let targets = match kwargs.take::<Option<Value>>("sources")?.filter(Value::is_truthy) {
        Some(_) if pkgs.as_ref().is_some_and(Value::is_truthy) => {
            let message = "Only one of \"pkgs\" and \"sources\" can be used.";
            return Err(Error::Invocation(message.to_owned()));
        }
        Some(sources) => parse_sources(&sources)?,
        None => named(name.as_deref(), pkgs, version)?,
    };
    let saltenv = kwargs.take::<Option<String>>("saltenv")?.unwrap_or_else(|| "base".to_owned());
    let sources = Sources::new(context, &saltenv, &mut kwargs);
    let (reinstall, update_holds) =
        (kwargs.flag("reinstall", false), kwargs.flag("update_holds", false));
    let ignore_epoch = kwargs.take("ignore_epoch")?;
    let provider = open(context, &[Purpose::Refresh, Purpose::Search, Purpose::Install], kwargs)?;
    let targets = targets.iter().map(|target| sources.resolve(&*provider, target));
    let targets = targets.collect::<Result<_>>()?;
    let refresh = is_true(&refresh);
    let installation =
        Installation { targets, saltenv, refresh, reinstall, update_holds, ignore_epoch };
    provider.install(&installation)?.into_result()
}

/// Removes the package `name`, or those in the list `pkgs`. A name may be a glob.
#[function]
fn remove(
    context: &Context,
    name: Option<String>,
    pkgs: Option<Value>,
    kwargs: Kwargs,
) -> Result<Map> {
    let targets = named(name.as_deref(), pkgs, None)?;
    open(context, &[Purpose::Remove], kwargs)?.remove(&targets, false)?.into_result()
}

/// Does what `pkg.remove` does, and with apt also removes the packages' configuration.
#[function]
fn purge(
    context: &Context,
    name: Option<String>,
    pkgs: Option<Value>,
    kwargs: Kwargs,
) -> Result<Map> {
    let targets = named(name.as_deref(), pkgs, None)?;
    open(context, &[Purpose::Remove], kwargs)?.remove(&targets, true)?.into_result()
}

/// Upgrades every package, or only `name` or those in `pkgs`, and returns what changed.
///
/// It fetches the indexes first, unless `refresh=False`. With apt, `dist_upgrade=True` lets it add
/// and remove packages. With dnf and yum, any other keyword becomes an option of the program, as in
/// `security=True` or `exclude='kernel*'`.
#[function]
fn upgrade(context: &Context, name: Option<Value>, mut kwargs: Kwargs) -> Result<Map> {
    // For apt, Salt's first parameter is `refresh`.
    let positional_refresh = name.as_ref().and_then(Value::as_bool);
    let name = name.filter(|_| positional_refresh.is_none()).map(|name| python::str(&name));
    let refresh = kwargs.0.remove("refresh").map(|flag| is_true(&flag)).or(positional_refresh);
    let targets = named(name.as_deref(), kwargs.take("pkgs")?, None)?;
    let provider = open(context, &[Purpose::Refresh, Purpose::Upgrade], kwargs)?;
    if refresh.unwrap_or(true) {
        provider.refresh()?;
    }
    let names: Vec<_> = targets.into_iter().map(|target| target.name).collect();
    provider.upgrade(&names)?.into_result()
}

/// Fetches the repositories' indexes.
///
/// apt skips this if they are younger than `cache_valid_time` seconds, and with `failhard=True`
/// fails if any repository does. dnf and yum answer `True` if there are updates, `None` if there
/// are none, and `False` if they failed.
#[function]
fn refresh_db(context: &Context, cache_valid_time: Option<Value>, kwargs: Kwargs) -> Result<Value> {
    open(context, &[Purpose::Refresh], kwargs.with("cache_valid_time", cache_valid_time))?.refresh()
}

/// Has apt remove the packages that nothing needs any more, or with `list_only=True` list them.
#[function]
fn autoremove(
    context: &Context,
    #[default(false)] list_only: bool,
    #[default(false)] purge: bool,
) -> Result<Value> {
    Family::Debian.require(context, "pkg.autoremove")?;
    let apt = Apt::plain(context)?;
    Ok(if list_only { apt.unneeded(purge)?.into() } else { apt.autoremove(purge)?.into() })
}
