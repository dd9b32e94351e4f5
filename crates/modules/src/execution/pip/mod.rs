//! Python's packages, through pip.

mod files;
mod order;
mod program;
mod requirement;
mod version;

use saltire_value::{Map, Value, map};

pub(crate) use self::files::gather;
pub(crate) use self::order::{Order, WITHDRAWN};
pub(crate) use self::program::{Packages, Pip};
pub(crate) use self::requirement::Requirement;
use self::version::Stage;
pub(crate) use self::version::Version;
use crate::function::{Function, Named, signatures};
use crate::{Context, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        install,
        uninstall,
        freeze,
        list,
        pip_version,
        list_upgrades,
        is_installed,
        upgrade_available,
        upgrade,
        list_all_versions,
        normal_name,
    ]
}

signatures! {
    Install(true) = "pkgs requirements bin_env use_wheel no_use_wheel log proxy timeout editable \
        find_links index_url extra_index_url no_index mirrors build target download download_cache \
        source upgrade force_reinstall ignore_installed exists_action no_deps no_install \
        no_download global_options install_options user cwd pre_releases cert allow_all_external \
        allow_external allow_unverified process_dependency_links saltenv env_vars use_vt \
        trusted_host no_cache_dir extra_args cache_dir no_binary disable_version_check";
    Uninstall(false) = "pkgs requirements bin_env log proxy timeout user cwd saltenv use_vt \
        extra_args";
    Freeze(true) = "bin_env user cwd use_vt env_vars";
    List(true) = "bin_env user cwd env_vars";
    Which(false) = "bin_env cwd user";
    Environment(false) = "bin_env user cwd";
    Upgrade(false) = "bin_env user cwd use_vt";
    Versions(false) = "bin_env include_alpha include_beta include_rc user cwd index_url \
        extra_index_url";
}

/// The form in which names of projects are compared.
pub(crate) fn normalize(name: &str) -> String {
    let mut normal: Vec<_> = name.to_lowercase().replace(['_', '.'], "-").chars().collect();
    normal.dedup_by(|one, other| *one == '-' && *other == '-');
    normal.into_iter().collect()
}

/// Installs `pkgs`, and what the files `requirements` list. Returns what `cmd.run_all` would.
///
/// Here and in the other `pip` functions, `bin_env` is a virtual environment, an interpreter or a
/// pip; without it, the host's `python3` is meant. `user` runs pip, in `cwd`, with `env_vars`. Most
/// other arguments are pip's options, and `extra_args` lists more of those. A file may be a
/// `salt://` one, and those that it includes are then fetched too.
///
///     salt '*' pip.install 'gunicorn>=21' bin_env=/opt/site upgrade=True
#[function(refuses = "use_vt", refuses = WITHDRAWN)]
fn install(context: &Context, given: Named<Install>) -> Result<Value> {
    let mut given = given.keywords;
    let order = Order::for_installation(&context.config, &mut given)?;
    let pip = Pip::new(context, given)?;
    if order.is_empty() {
        return Ok(map! { "retcode" => 0, "stdout" => "No packages to install." }.into());
    }
    Ok(order.install(&pip)?.into())
}

/// Removes `pkgs`, and what the files `requirements` list. Returns what `cmd.run_all` would.
#[function(refuses = "use_vt")]
fn uninstall(context: &Context, given: Named<Uninstall>) -> Result<Value> {
    let mut given = given.keywords;
    let order = Order::for_removal(&context.config, &mut given)?;
    Ok(order.remove(&Pip::new(context, given)?)?.into())
}

/// Returns what is installed, as the lines of a file of requirements.
#[function(refuses = "use_vt")]
fn freeze(context: &Context, given: Named<Freeze>) -> Result<Vec<String>> {
    Pip::new(context, given.keywords)?.freeze()
}

/// Returns the versions of the installed packages whose names start with `prefix`.
#[function(alias = "list_freeze_parse")]
fn list(context: &Context, prefix: Option<String>, given: Named<List>) -> Result<Map> {
    let prefix = normalize(&prefix.unwrap_or_default());
    let packages = Pip::new(context, given.keywords)?.packages(None)?;
    Ok(packages.into_iter().filter(|(name, _)| name.starts_with(&prefix)).collect())
}

/// Returns pip's own version.
#[function(name = "version")]
fn pip_version(context: &Context, given: Named<Which>) -> Result<Option<String>> {
    Pip::new(context, given.keywords)?.version()
}

/// Returns the latest version of each installed package that has a later one.
#[function]
fn list_upgrades(context: &Context, given: Named<Environment>) -> Result<Map> {
    Ok(Pip::new(context, given.keywords)?.upgrades()?.into_iter().collect())
}

/// Whether a package is installed.
#[function]
fn is_installed(context: &Context, pkgname: String, given: Named<Environment>) -> Result<bool> {
    Ok(Pip::new(context, given.keywords)?.packages(None)?.contains_key(&normalize(&pkgname)))
}

/// Whether an installed package has a later version.
#[function]
fn upgrade_available(context: &Context, pkg: String, given: Named<Environment>) -> Result<bool> {
    let upgrades = Pip::new(context, given.keywords)?.upgrades()?;
    Ok(upgrades.keys().any(|name| normalize(name) == normalize(&pkg)))
}

/// Upgrades every package that has a later version. Returns `changes`, `result` and `comment`.
#[function(refuses = "use_vt")]
fn upgrade(context: &Context, given: Named<Upgrade>) -> Result<Map> {
    let pip = Pip::new(context, given.keywords)?;
    pip.upgrade(&pip.upgrades()?)
}

/// Returns the versions of a package that can be had, from the oldest, or `None`.
/// It needs pip 21.2.
#[function]
fn list_all_versions(context: &Context, pkg: String, given: Named<Versions>) -> Result<Value> {
    let mut given = given.keywords;
    let stages = [("alpha", Stage::Alpha), ("beta", Stage::Beta), ("rc", Stage::Candidate)];
    let included =
        stages.map(|(name, stage)| given.flag(&format!("include_{name}"), false).then_some(stage));
    let sources = order::sources(&mut given)?;
    let mut versions = Pip::new(context, given)?.versions(&pkg, &sources)?;
    versions.retain(|(it, _)| !it.is_prerelease() || included.contains(&Some(it.stage)));
    Ok(if versions.is_empty() {
        Value::Null
    } else {
        versions.into_iter().map(|(_, text)| text).collect()
    })
}

/// Returns a project's name in the form in which pip compares it.
#[function(name = "normalize", quick)]
fn normal_name(name: String) -> String {
    normalize(&name)
}
