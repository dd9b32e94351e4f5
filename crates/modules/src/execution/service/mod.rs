//! Services: systemd's units, or Debian's init scripts while systemd is not running.

mod manager;
mod scripts;
mod systemd;

use saltire_value::pattern::Glob;
use saltire_value::{Map, Value};

use self::manager::Manager;
pub(crate) use self::manager::{Action, Manner, Service};
pub(crate) use self::systemd::{
    Systemd, is_booted as is_under_systemd, offline as offline_systemctl,
};
use crate::function::{Function, Kwargs, Parameters};
use crate::system::Tool;
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        start,
        stop,
        restart,
        reload,
        force_reload,
        status,
        available,
        missing,
        enable,
        disable,
        enabled,
        disabled,
        mask,
        unmask,
        masked,
        get_all,
        get_enabled,
        get_disabled,
        get_running,
        get_static,
        show,
        execs,
        systemctl_reload,
        offline,
        firstboot
    ]
}

#[derive(Parameters)]
struct Launch {
    no_block: Option<bool>,
    #[default(false)]
    unmask: bool,
    #[default(false)]
    unmask_runtime: bool,
}

impl From<Launch> for Manner {
    fn from(Launch { no_block, unmask, unmask_runtime }: Launch) -> Self {
        Self { no_block, unmask, unmask_runtime }
    }
}

/// Starts a service. With `no_block`, systemd only queues the work. `unmask` and `unmask_runtime`
/// first remove a lasting mask and a temporary one.
#[function]
fn start(context: &Context, name: String, launch: Launch) -> Result<bool> {
    Service::find(context, &name, None)?.perform(Action::Start, launch.into())
}

/// Stops a service. `no_block` is the default for `salt-minion` alone.
#[function]
fn stop(context: &Context, name: String, no_block: Option<bool>) -> Result<bool> {
    let manner = Manner { no_block, ..Manner::default() };
    Service::find(context, &name, None)?.perform(Action::Stop, manner)
}

/// Restarts a service. `no_block` is the default for `salt-minion` alone.
#[function]
fn restart(context: &Context, name: String, launch: Launch) -> Result<bool> {
    Service::find(context, &name, None)?.perform(Action::Restart, launch.into())
}

/// Has a running service read its configuration again.
#[function]
fn reload(context: &Context, name: String, launch: Launch) -> Result<bool> {
    Service::find(context, &name, None)?.perform(Action::Reload, launch.into())
}

/// Reloads a service if it can be reloaded, or else restarts it. `no_block` is the default.
#[function]
fn force_reload(context: &Context, name: String, launch: Launch) -> Result<bool> {
    Service::find(context, &name, None)?.perform(Action::ForceReload, launch.into())
}

/// Returns whether a service is running. For a glob, returns that for each service that matches.
///
/// Without systemd, `sig` is a pattern to look for among the processes instead.
#[function]
fn status(context: &Context, name: String, sig: Option<String>) -> Result<Value> {
    let (service, glob) = (Service::find(context, &name, None)?, Glob::new(&name));
    service.check_signature(sig.as_deref());
    if glob.is_literal() || sig.is_some() && matches!(service, Service::Script(_)) {
        return Ok(service.is_running(sig.as_deref())?.into());
    }
    let manager = Manager::find(context, None)?;
    let mut statuses = Map::new();
    for name in manager.all().iter().filter(|name| glob.matches(name)) {
        statuses.insert(name, manager.service(name).is_running(None)?);
    }
    Ok(statuses.into())
}

/// Returns whether a service exists. Like the functions that change one, it first has systemd
/// reload if the unit's files are new or have changed.
#[function]
fn available(context: &Context, name: String) -> Result<bool> {
    Service::find(context, &name, None)?.is_available()
}

/// Returns whether there is no such service.
#[function]
fn missing(context: &Context, name: String) -> Result<bool> {
    Ok(!available(context, name)?)
}

/// Makes a service start at boot.
///
/// Here and in the other `service` functions, `root` names a folder that holds another system.
#[function]
fn enable(
    context: &Context,
    name: String,
    launch: Launch,
    root: Option<String>,
    kwargs: Kwargs,
) -> Result<bool> {
    kwargs.warn_unused();
    Service::find(context, &name, root.as_deref())?.set_enabled(true, launch.into())
}

/// Keeps a service from starting at boot.
#[function]
fn disable(
    context: &Context,
    name: String,
    no_block: Option<bool>,
    root: Option<String>,
    kwargs: Kwargs,
) -> Result<bool> {
    kwargs.warn_unused();
    let manner = Manner { no_block, ..Manner::default() };
    Service::find(context, &name, root.as_deref())?.set_enabled(false, manner)
}

/// Returns whether a service starts at boot. A static unit counts as one that does.
#[function]
fn enabled(context: &Context, name: String, root: Option<String>, kwargs: Kwargs) -> Result<bool> {
    kwargs.warn_unused();
    Service::find(context, &name, root.as_deref())?.is_enabled()
}

/// Returns whether a service does not start at boot.
#[function]
fn disabled(context: &Context, name: String, root: Option<String>) -> Result<bool> {
    let service = Service::find(context, &name, root.as_deref())?;
    let is_missing_script = matches!(service, Service::Script(_)) && !service.is_available()?;
    Ok(!is_missing_script && !service.is_enabled()?)
}

/// Masks a unit, so that nothing can start it. With `runtime`, only until the next boot.
#[function]
fn mask(
    context: &Context,
    name: String,
    #[default(false)] runtime: bool,
    root: Option<String>,
) -> Result<bool> {
    Systemd::find(context, root.as_deref())?.unit(&name).mask(runtime).map(|()| true)
}

/// Removes a unit's lasting mask, or with `runtime` its temporary one.
#[function]
fn unmask(
    context: &Context,
    name: String,
    #[default(false)] runtime: bool,
    root: Option<String>,
) -> Result<bool> {
    Systemd::find(context, root.as_deref())?.unit(&name).unmask(runtime).map(|()| true)
}

/// Returns whether a unit has a lasting mask, or with `runtime` a temporary one.
#[function]
fn masked(
    context: &Context,
    name: String,
    #[default(false)] runtime: bool,
    root: Option<String>,
) -> Result<bool> {
    Systemd::find(context, root.as_deref())?.unit(&name).is_masked(runtime)
}

/// Returns the names of all installed units and init scripts.
#[function]
fn get_all(context: &Context, root: Option<String>) -> Result<Vec<String>> {
    Ok(Manager::find(context, root.as_deref())?.all())
}

/// Returns the names of the services that start at boot.
#[function]
fn get_enabled(context: &Context, root: Option<String>) -> Result<Vec<String>> {
    Manager::find(context, root.as_deref())?.all_that_are(true)
}

/// Returns the names of the services that could start at boot, and do not.
#[function]
fn get_disabled(context: &Context, root: Option<String>) -> Result<Vec<String>> {
    Manager::find(context, root.as_deref())?.all_that_are(false)
}

/// Returns the names of the units that are running.
#[function]
fn get_running(context: &Context) -> Result<Value> {
    Ok(Systemd::find(context, None)?.running()?.into_iter().collect())
}

/// Returns the names of the units that can be neither enabled nor disabled.
#[function]
fn get_static(context: &Context, root: Option<String>) -> Result<Value> {
    Ok(Systemd::find(context, root.as_deref())?.files_that_are("static")?.into_iter().collect())
}

/// Returns a unit's properties.
#[function]
fn show(context: &Context, name: String, root: Option<String>) -> Result<Map> {
    Systemd::find(context, root.as_deref())?.unit(&name).properties()
}

/// Returns the program that each service runs.
#[function]
fn execs(context: &Context, root: Option<String>) -> Result<Map> {
    let systemd = Systemd::find(context, root.as_deref())?;
    let program = |name: &String| {
        // A template has no properties until it is given an instance.
        let properties = systemd.unit(name).properties().ok()?;
        Some((name.clone(), properties.get("ExecStart")?.get("path")?.clone()))
    };
    Ok(systemd.all().iter().filter_map(program).collect())
}

/// Has systemd read all of its unit files again.
#[function]
fn systemctl_reload(context: &Context) -> Result<bool> {
    Systemd::find(context, None)?.reload().map(|()| true)
}

/// Returns the path of `systemctl` if systemd is installed but not running, or else `False`.
#[function(quick)]
fn offline() -> Value {
    offline_systemctl().map_or(false.into(), Value::from)
}

#[derive(Parameters)]
struct FirstBoot {
    locale: Option<String>,
    locale_message: Option<String>,
    keymap: Option<String>,
    timezone: Option<String>,
    hostname: Option<String>,
    machine_id: Option<String>,
    root: Option<String>,
}

/// Makes those basic settings that a new system still lacks, with `systemd-firstboot`.
#[function]
fn firstboot(context: &Context, settings: FirstBoot) -> Result<bool> {
    let options = [
        ("locale", settings.locale),
        ("locale-messages", settings.locale_message),
        ("keymap", settings.keymap),
        ("timezone", settings.timezone),
        ("hostname", settings.hostname),
        ("machine-id", settings.machine_id),
        ("root", settings.root),
    ];
    let mut tool = Tool::new(context, "systemd-firstboot");
    for (option, value) in options {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            tool = tool.words(&[&format!("--{option}={value}")]);
        }
    }
    let output = tool.run()?;
    match output.retcode {
        0 => Ok(true),
        _ => Err(Error::Execution(format!("systemd-firstboot error: {}", output.stderr.trim()))),
    }
}
