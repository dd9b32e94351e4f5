//! The functions that ask about packages.

use saltire_value::{Map, Value, python};

use super::yum::Yum;
use super::{Family, Purpose, Status, checked, is_true, open, plain};
use crate::function::{Args, Kwargs};
use crate::{Context, Error, Result, function};

fn names(Args(given): Args) -> Result<Vec<String>> {
    given.iter().map(|name| checked(&python::str(name)).map(str::to_owned)).collect()
}

fn flag(kwargs: &mut Kwargs, name: &str, default: bool) -> bool {
    kwargs.0.remove(name).map_or(default, |flag| is_true(&flag))
}

/// The answer itself for one name, and a dict for several.
fn answers(names: &[String], answer: impl Fn(&str) -> Result<String>) -> Result<Value> {
    Ok(match names {
        [] => "".into(),
        [name] => answer(name)?.into(),
        _ => names.iter().map(|name| Ok((name, answer(name)?))).collect::<Result<Map>>()?.into(),
    })
}

/// Which packages a listing is to have.
fn status(mut kwargs: Kwargs) -> Result<Status> {
    if kwargs.flag("attr", false) {
        return Err(Error::unsupported("attr"));
    }
    // It asks for a list that is not stale, which every list is.
    kwargs.0.remove("use_context");
    let [removed, purge_desired] =
        ["removed", "purge_desired"].map(|name| flag(&mut kwargs, name, false));
    kwargs.warn_unused();
    Ok(match (removed, purge_desired) {
        (true, _) => Status::Removed,
        (false, true) => Status::PurgeDesired,
        (false, false) => Status::Installed,
    })
}

/// The version of every installed package.
///
/// With dpkg, `removed=True` lists those that left their configuration behind instead, and
/// `purge_desired=True` those that are marked to be purged.
#[function(refuses = "attr")]
fn list_pkgs(
    context: &Context,
    #[default(false)] versions_as_list: Value,
    kwargs: Kwargs,
) -> Result<Map> {
    let packages = plain(context)?.list(status(kwargs)?)?;
    let as_list = is_true(&versions_as_list);
    Ok(packages.names().map(|name| (name, packages.show(name, as_list))).collect())
}

/// The installed version of a package, or empty text. Several names, or a glob, give a dict.
///
///     salt '*' pkg.version openssl 'libssl*'
#[function]
fn version(context: &Context, names: Args, mut kwargs: Kwargs) -> Result<Value> {
    let as_list = flag(&mut kwargs, "versions_as_list", false);
    let packages = plain(context)?.list(status(kwargs)?)?;
    let names: Vec<_> = names.0.iter().map(python::str).collect();
    let mut found = Map::new();
    for name in &names {
        let matching = if name.contains('*') { packages.matching(name) } else { vec![&**name] };
        found.extend(matching.iter().map(|&name| (name.into(), packages.show(name, as_list))));
    }
    let is_single = found.len() == 1 && !names.iter().any(|name| name.contains('*'));
    Ok(if is_single { found[0].clone() } else { found.into() })
}

/// The version that a package would be installed at or upgraded to, or empty text if there is none.
///
/// Several names give a dict. It fetches the indexes first, unless `refresh=False`. With
/// `show_installed=True`, a version that is already installed is given too.
#[function(alias = "available_version")]
fn latest_version(context: &Context, names: Args, mut kwargs: Kwargs) -> Result<Value> {
    let names = self::names(names)?;
    let refresh = flag(&mut kwargs, "refresh", true);
    let show_installed = flag(&mut kwargs, "show_installed", false);
    let provider = open(context, &[Purpose::Refresh, Purpose::Search], kwargs)?;
    if names.is_empty() {
        return Ok("".into());
    }
    if refresh {
        provider.refresh()?;
    }
    let found = if show_installed { provider.candidates(&names) } else { provider.newer(&names) }?;
    answers(&names, |name| Ok(found.get(name).cloned().unwrap_or_default()))
}

/// Whether `pkg.latest_version` has a version for this package.
#[function]
fn upgrade_available(context: &Context, name: Value, kwargs: Kwargs) -> Result<bool> {
    Ok(latest_version(context, Args(vec![name]), kwargs)?.is_truthy())
}

/// Compares two versions as the package manager does: -1, 0 or 1, or `None` if one is malformed.
#[function]
fn version_cmp(
    context: &Context,
    pkg1: Value,
    pkg2: Value,
    #[default(false)] ignore_epoch: bool,
    kwargs: Kwargs,
) -> Result<Option<i64>> {
    let scheme = open(context, &[], kwargs)?.scheme();
    let order = scheme.compare(&python::str(&pkg1), &python::str(&pkg2), ignore_epoch);
    Ok(order.map(|order| order as i64))
}

/// A package's name without its architecture, if that is the host's own.
#[function]
fn normalize_name(context: &Context, name: String) -> Result<String> {
    Ok(plain(context)?.normalize(&name).to_owned())
}

/// The version that an upgrade would bring of each package.
///
/// It fetches the indexes first, unless `refresh=False`.
#[function(alias = "list_updates")]
fn list_upgrades(
    context: &Context,
    #[default(true)] refresh: Value,
    kwargs: Kwargs,
) -> Result<Map> {
    let purposes = [Purpose::Refresh, Purpose::Search, Purpose::ListUpgrades];
    let provider = open(context, &purposes, kwargs)?;
    if is_true(&refresh) {
        provider.refresh()?;
    }
    Ok(provider.upgrades()?.into_iter().collect())
}

/// The versions that the repositories have of these packages, or of all. A name may be a glob.
///
/// With dnf and yum, `byrepo=True` groups them by repository.
#[function]
fn list_repo_pkgs(context: &Context, args: Args, mut kwargs: Kwargs) -> Result<Map> {
    let names = names(args)?;
    if Family::of(context)? == Family::RedHat && kwargs.flag("byrepo", false) {
        return Yum::new(context, &[Purpose::Search], kwargs)?.offers_by_repository(&names);
    }
    Ok(open(context, &[Purpose::Search], kwargs)?.offers(&names)?.into_iter().collect())
}

/// The package that a path belongs to, or empty text. Several paths give a dict.
#[function]
fn owner(context: &Context, paths: Args, kwargs: Kwargs) -> Result<Value> {
    let provider = open(context, &[], kwargs)?;
    answers(&names(paths)?, |path| provider.owner(path))
}

/// The files of these packages, or of all.
#[function]
fn file_list(context: &Context, packages: Args, kwargs: Kwargs) -> Result<Value> {
    open(context, &[], kwargs)?.files(&names(packages)?)
}

/// What the package database says of these packages, or of all.
#[function]
fn info_installed(context: &Context, names: Args, kwargs: Kwargs) -> Result<Map> {
    open(context, &[Purpose::Describe], kwargs)?.details(&self::names(names)?)
}
