//! Services.

use std::thread;
use std::time::Duration;

use saltire_value::{Value, map, python};

use super::{Report, State};
use crate::error::warn_unused;
use crate::execution::is_true;
use crate::execution::service::{Action, Manner, Service, Systemd, offline_systemctl};
use crate::function::{FromArgument, Function, Kwargs, Parameters};
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![running, dead, enabled, disabled, masked, unmasked, mod_watch]
}

/// A pause after a change, for a service that is slow to come up or to go.
struct Delay {
    length: Duration,
    as_written: String,
}

impl FromArgument for Delay {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        let as_written = python::str(&value);
        let seconds = if value.is_truthy() { f64::from_argument(value)? } else { 0.0 };
        let length = Duration::try_from_secs_f64(seconds).map_err(|_| "a number of seconds")?;
        Ok(Self { length, as_written })
    }
}

fn pause(delay: Option<&Delay>) {
    delay.iter().for_each(|delay| thread::sleep(delay.length));
}

fn take_manner(kwargs: &mut Kwargs) -> Result<Manner> {
    Ok(Manner {
        no_block: kwargs.take("no_block")?,
        unmask: kwargs.flag("unmask", false),
        unmask_runtime: kwargs.flag("unmask_runtime", false),
    })
}

/// A declared service, with the arguments that all of its states take among their others.
struct Declared<'a> {
    state: &'a State,
    name: &'a str,
    manner: Manner,
    /// Another system, in which to enable or disable it.
    root: Option<String>,
}

impl<'a> Declared<'a> {
    fn new(state: &'a State, name: &'a str, mut kwargs: Kwargs) -> Result<Self> {
        let (manner, root) = (take_manner(&mut kwargs)?, kwargs.take("root")?);
        for for_mod_watch in ["reload", "full_restart", "force"] {
            kwargs.0.remove(for_mod_watch);
        }
        kwargs.warn_unused();
        Ok(Self { state, name, manner, root })
    }

    fn service(&self) -> Result<Service<'_>> {
        Service::find(self.state, self.name, None)
    }

    /// In a dry run, the state that installs the service has not done so.
    fn report_missing(&self, would_be: Option<&str>, is_acceptable: bool) -> Report {
        let name = self.name;
        match would_be.filter(|_| self.state.test) {
            Some(done) => Report::pending(format!(
                "Service {name} not present; if created in this state run, it would have been {done}"
            )),
            None => Report::new(
                Some(is_acceptable),
                format!("The named service {name} is not available"),
            ),
        }
    }

    /// Sees to whether the service starts at boot, and reports that over `earlier`. `now_running`
    /// is given if this state has just tried to start or stop it.
    fn set_enabled(
        &self,
        enable: bool,
        now_running: Option<bool>,
        earlier: Report,
    ) -> Result<Report> {
        let name = self.name;
        let service = Service::find(self.state, name, self.root.as_deref())?;
        let wanted = if enable { "enabled" } else { "disabled" };
        let condition = match now_running {
            Some(true) => "running",
            Some(false) => "dead",
            None => "in the desired state",
        };
        if service.is_enabled()? == enable {
            let comment = format!("Service {name} is already {wanted}, and is {condition}");
            return Ok(Report { comment, ..earlier });
        }
        if self.state.test {
            return Ok(Report::pending(format!("Service {name} set to be {wanted}")));
        }
        let cause = match service.set_enabled(enable, self.manner) {
            Ok(true) => {
                let has_changed = service.is_enabled()? == enable;
                let changes = if has_changed {
                    map! { name => true }
                } else {
                    map! {}
                };
                let comment = format!("Service {name} has been {wanted}, and is {condition}");
                return Ok(Report { comment, changes, ..earlier });
            }
            Ok(false) => String::new(),
            Err(error) => format!(". Additional information follows:\n\n{error}"),
        };
        let goal = if enable { "start" } else { "not start" };
        let condition = match now_running {
            Some(true) if enable => "but the service is running",
            Some(true) => "and is running",
            Some(false) => "and the service is dead",
            None => "but the service was already running",
        };
        let comment = format!("Failed when setting service {name} to {goal} at boot, {condition}");
        Ok(Report::failure(comment + &cause).with_changes(earlier.changes))
    }

    /// For a service that was already running, or already dead, as it should be.
    fn settle(&self, service: &Service, enable: Option<bool>, comment: String) -> Result<Report> {
        match enable {
            Some(enable) if service.is_enabled()? != enable => {
                self.set_enabled(enable, None, Report::success(comment))
            }
            _ => Ok(Report::success(comment)),
        }
    }

    /// Starts or stops the service, sees whether that worked, and goes on to `enable`.
    fn switch(&self, service: &Service, to_running: bool, goal: &Goal) -> Result<Report> {
        let name = self.name;
        let (action, success, failure) = if to_running {
            (Action::Start, format!("Started service {name}"), "start")
        } else {
            (Action::Stop, format!("Service {name} was killed"), "die")
        };
        let has_worked = service.perform(action, self.manner)? && {
            pause(goal.init_delay.as_ref());
            service.is_running(goal.sig.as_deref())? == to_running
        };
        let report = if has_worked {
            Report::success(success).with_changes(map! { name => to_running })
        } else {
            Report::failure(format!("Service {name} failed to {failure}"))
        };
        match goal.enable() {
            Some(enable) => self.set_enabled(enable, Some(has_worked == to_running), report),
            None => Ok(report),
        }
    }
}

#[derive(Parameters)]
struct Goal {
    enable: Option<Value>,
    sig: Option<String>,
    init_delay: Option<Delay>,
}

impl Goal {
    fn enable(&self) -> Option<bool> {
        match self.enable.as_ref()? {
            Value::Bool(enable) => Some(*enable),
            text @ Value::Str(_) => Some(is_true(text)),
            _ => {
                warn_unused("enable");
                None
            }
        }
    }
}

/// The report that ends `running` or `dead` before it has looked at the service, if one does.
fn hindrance(name: &str, kwargs: &Kwargs) -> Option<Report> {
    if kwargs.0.contains_key("enabled") {
        return Some(Report::failure(format!(
            "Service {name} uses non-existent option \"enabled\".  Perhaps \"enable\" option was intended?"
        )));
    }
    offline_systemctl().map(|_| Report::success("Running in OFFLINE mode. Nothing to do"))
}

/// Keeps a service running. `enable` says whether it starts at boot, and `init_delay` is the
/// seconds to wait before checking that it has stayed up. `unmask` and `unmask_runtime` first
/// remove a mask; `no_block` only queues the start. Without systemd, `sig` is a pattern that finds
/// its process.
///
/// A watched change restarts it. With `reload: True` it is reloaded instead, and if `force` is set
/// too, restarted where it cannot be reloaded.
///
///     nginx:
///       service.running:
///         - enable: True
///         - reload: True
///         - watch:
///           - file: /etc/nginx/nginx.conf
#[function]
fn running(state: &State, name: String, goal: Goal, kwargs: Kwargs) -> Result<Report> {
    if let Some(report) = hindrance(&name, &kwargs) {
        return Ok(report);
    }
    let declared = Declared::new(state, &name, kwargs)?;
    let service = declared.service()?;
    if !service.is_available()? {
        return Ok(declared.report_missing(Some("started"), false));
    }
    service.check_signature(goal.sig.as_deref());
    let is_running = service.is_running(goal.sig.as_deref())?;
    let mut unmasking = String::new();
    if declared.manner.unmask {
        let report = set_masked(state, &name, false, declared.manner.unmask_runtime);
        unmasking = format!("\n{}", report.map_or_else(|error| error.to_string(), |it| it.comment));
    }
    if is_running {
        let comment = format!("The service {name} is already running{unmasking}");
        return declared.settle(&service, goal.enable(), comment);
    }
    if state.test {
        return Ok(Report::pending(format!("Service {name} is set to start{unmasking}")));
    }
    let mut report = declared.switch(&service, true, &goal)?;
    if let Some(delay) = goal.init_delay.filter(|delay| !delay.length.is_zero()) {
        report.comment += &format!("\nDelayed return for {} seconds", delay.as_written);
    }
    report.comment += &unmasking;
    Ok(report)
}

/// Keeps a service stopped, if it exists. `enable`, `sig`, `init_delay` and `no_block` are as for
/// `service.running`.
#[function]
fn dead(state: &State, name: String, goal: Goal, kwargs: Kwargs) -> Result<Report> {
    if let Some(report) = hindrance(&name, &kwargs) {
        return Ok(report);
    }
    let declared = Declared::new(state, &name, kwargs)?;
    let service = declared.service()?;
    if !service.is_available()? {
        return Ok(declared.report_missing(Some("stopped"), true));
    }
    service.check_signature(goal.sig.as_deref());
    if !service.is_running(goal.sig.as_deref())? {
        declared.settle(&service, goal.enable(), format!("The service {name} is already dead"))
    } else if state.test {
        Ok(Report::pending(format!("Service {name} is set to be killed")))
    } else {
        declared.switch(&service, false, &goal)
    }
}

/// Makes a service start at boot, and leaves it running or stopped as it is.
#[function]
fn enabled(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    let declared = Declared::new(state, &name, kwargs)?;
    if !declared.service()?.is_available()? {
        return Ok(declared.report_missing(Some("enabled"), false));
    }
    declared.set_enabled(true, None, Report::success(""))
}

/// Keeps a service from starting at boot, and leaves it running or stopped as it is.
#[function]
fn disabled(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    let declared = Declared::new(state, &name, kwargs)?;
    if !declared.service()?.is_available()? {
        return Ok(declared.report_missing(None, true));
    }
    declared.set_enabled(false, None, Report::success(""))
}

/// Masks a systemd unit, so that nothing can start it. With `runtime`, only until the next boot.
#[function]
fn masked(state: &State, name: String, #[default(false)] runtime: bool) -> Result<Report> {
    set_masked(state, &name, true, runtime)
}

/// Removes a systemd unit's lasting mask, or with `runtime` its temporary one.
#[function]
fn unmasked(state: &State, name: String, #[default(false)] runtime: bool) -> Result<Report> {
    set_masked(state, &name, false, runtime)
}

fn set_masked(state: &State, name: &str, mask: bool, runtime: bool) -> Result<Report> {
    let Ok(systemd) = Systemd::find(state, None) else {
        return Ok(Report::failure("Service masking not available on this minion"));
    };
    let unit = systemd.unit(name);
    let kind = if runtime { "runtime " } else { "" };
    let (verb, tense) = if mask { ("mask", "is") } else { ("unmask", "was") };
    if unit.is_masked(runtime)? == mask {
        return Ok(Report::success(format!("Service {name} {tense} already {kind}{verb}ed")));
    }
    let changes = map! { format!("{kind}masked") => map! { "old" => !mask, "new" => mask } };
    if state.test {
        let comment = format!("Service {name} would be {kind}{verb}ed");
        return Ok(Report::pending(comment).with_changes(changes));
    }
    if mask { unit.mask(runtime) } else { unit.unmask(runtime) }?;
    if unit.is_masked(runtime)? != mask {
        return Ok(Report::failure(format!("Failed to {verb} service {name}")));
    }
    Ok(Report::success(format!("Service {name} was {kind}{verb}ed")).with_changes(changes))
}

#[derive(Parameters)]
struct Reaction {
    sfun: Option<Value>,
    sig: Option<String>,
    #[default(false)]
    reload: bool,
    #[default(false)]
    full_restart: bool,
    init_delay: Option<Delay>,
    #[default(false)]
    force: bool,
}

/// Restarts, reloads or stops a service when something that its state watches has changed.
#[function]
fn mod_watch(state: &State, name: String, how: Reaction, mut kwargs: Kwargs) -> Result<Report> {
    let should_run = match python::str(&how.sfun.unwrap_or_default()).as_str() {
        "running" => true,
        "dead" => false,
        other => {
            return Err(Error::Invocation(format!("Unable to trigger watch for service.{other}")));
        }
    };
    if how.full_restart {
        // Only Salt's providers for other init systems tell it from a restart.
        warn_unused("full_restart");
    }
    // The state itself has warned of the other arguments.
    let manner = take_manner(&mut kwargs)?;
    let service = Service::find(state, &name, None)?;
    let (action, verb, done) = match (should_run, service.is_running(how.sig.as_deref())?) {
        (false, false) => return Ok(Report::success("Service is already stopped")),
        (false, true) => (Action::Stop, "stop", "stopped"),
        (true, false) => (Action::Start, "start", "started"),
        _ if !how.reload => (Action::Restart, "restart", "restarted"),
        _ if how.force => (Action::ForceReload, "forcefully reload", "forcefully reloaded"),
        _ => (Action::Reload, "reload", "reloaded"),
    };
    if state.test {
        return Ok(Report::pending(format!("Service is set to be {done}")));
    }
    if action == Action::Start {
        // It may be half started, with the old configuration.
        service.perform(Action::Stop, Manner::default())?;
    }
    let has_worked = service.perform(action, manner)?;
    pause(how.init_delay.as_ref());
    let comment = if has_worked {
        format!("Service {done}")
    } else {
        format!("Failed to {verb} the service")
    };
    Ok(Report::new(Some(has_worked), comment).with_changes(map! { name => has_worked }))
}
