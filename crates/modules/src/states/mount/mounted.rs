//! `mount.mounted`.

use std::path::Path;

use saltire_value::pattern::python_regex;
use saltire_value::{Value, map, python};

use super::options::{Hints, contradict};
use super::{note_placement, trimmed};
use crate::error::fail;
use crate::execution::mount::active::{Mount, plain, real, resolve, tag_of};
use crate::execution::mount::table::{Line, Placement, Table};
use crate::execution::mount::{Manner, make_point, record, unmount};
use crate::function::{Items, Kwargs, Parameters, any_number};
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
pub(super) struct Wanted {
    name: String,
    device: Option<String>,
    fstype: Option<String>,
    #[default(false)]
    mkmnt: bool,
    #[default("defaults")]
    opts: Items,
    #[default(0)]
    dump: Value,
    #[default(0)]
    pass_num: Value,
    #[default("/etc/fstab")]
    config: String,
    #[default(true)]
    persist: bool,
    #[default(true)]
    mount: bool,
    user: Option<String>,
    #[default("auto")]
    match_on: Value,
    device_name_regex: Option<Value>,
    hints: Hints,
    #[default(true)]
    bind_mount_copy_active_opts: bool,
}

/// How a mount's options differ from those that are asked for.
struct Drift {
    /// For a dry run.
    plan: String,
    /// The options that a real run names.
    cause: String,
}

/// One run of the state. Its report grows as it goes, so that a failure keeps the changes before it.
struct Run<'a> {
    state: &'a State,
    wanted: &'a Wanted,
    name: &'a str,
    device: &'a str,
    /// Its options include those that a bind mount takes from its source.
    manner: Manner,
    report: Report,
}

impl Wanted {
    fn is_bind(&self) -> bool {
        self.opts.0.iter().any(|option| option == "bind" || option == "rbind")
    }

    /// Those of the state, and of a bind mount's source where they do not say the opposite.
    fn options(&self, device: &str) -> Result<Vec<String>> {
        let mut options = self.opts.0.clone();
        options.retain(|option| option != "remount");
        if options.concat().is_empty() {
            options = vec!["defaults".to_owned()];
        }
        if self.is_bind()
            && self.bind_mount_copy_active_opts
            && let Some(source) = Mount::holding(&plain(device))?
            && (source.device.starts_with('/') || source.point() == plain(device))
        {
            let inherited = source.options.into_iter().chain(source.super_options);
            let fits = |held: &String| !self.opts.0.iter().any(|own| contradict(own, held));
            options.extend(inherited.filter(fits));
            options.sort();
            options.dedup();
            if options.iter().any(|option| option == "ro") {
                options.retain(|option| option != "rw");
            }
        }
        Ok(options)
    }
}

impl<'a> Run<'a> {
    fn new(state: &'a State, wanted: &'a Wanted) -> Result<Self> {
        let given = |what, text: Option<&'a String>| match text.filter(|text| !text.is_empty()) {
            Some(text) => Ok(text.as_str()),
            None => fail(format!("Must provide {what} to mount.mounted")),
        };
        let name = trimmed(given("name", Some(&wanted.name))?);
        let device = given("device", wanted.device.as_ref())?;
        let manner = Manner {
            mkmnt: wanted.mkmnt,
            fstype: given("fstype", wanted.fstype.as_ref())?.to_owned(),
            opts: Items(wanted.options(device)?),
            user: wanted.user.clone(),
        };
        Ok(Self { state, wanted, name, device, manner, report: Report::success("") })
    }

    fn say(&mut self, comment: impl Into<String>) {
        self.report.comment = comment.into();
    }

    fn foretell(&mut self, comment: impl Into<String>) {
        self.report = Report::pending(comment);
    }

    fn place(&self, test: bool) -> Result<Placement> {
        let Wanted { dump, pass_num, config, match_on, .. } = self.wanted;
        let Manner { fstype, opts, .. } = &self.manner;
        let line = Line::new(self.device, self.name, fstype, &opts.0, [dump, pass_num])?;
        Table { path: config, test }.place(&line, &line.identity(match_on)?, true)
    }

    fn apply(&mut self) -> Result<()> {
        let (Wanted { persist, mount, .. }, test) = (self.wanted, self.state.test);
        if *persist && !test {
            // What the fstab cannot take is refused before anything is mounted.
            self.place(true)?;
        }
        // A label that no device has is never a reason to unmount.
        if let Some(("LABEL", label)) = tag_of(self.device)
            && resolve(self.state, self.device)?.is_empty()
        {
            return fail(format!("Unable to find device with label {label}."));
        }
        let goes_on = match (Mount::at(self.name)?, mount) {
            (Some(active), true) => self.correct(&active)?,
            (None, true) => self.mount()?,
            (Some(_), false) => true,
            (None, false) => self.prepare().map(|()| true)?,
        };
        if goes_on && *persist { self.persist() } else { Ok(()) }
    }

    /// For `mount: False`.
    fn prepare(&mut self) -> Result<()> {
        let Self { name, state, .. } = *self;
        match (Path::new(name).exists(), self.wanted.mkmnt, state.test) {
            (true, _, true) => self.say(format!("{name} would not be mounted")),
            (true, _, false) => self.say(format!("{name} not mounted")),
            (false, true, true) => {
                self.foretell(format!("{name} would be created, but not mounted"))
            }
            (false, true, false) => {
                make_point(state, name, self.manner.user.as_deref())?;
                self.say(format!("{name} was created, not mounted"));
            }
            (false, false, true) => {
                self.foretell(format!(
                    "{name} does not exist and would neither be created nor mounted"
                ));
            }
            (false, false, false) => self.say(format!("{name} not present and not mounted")),
        }
        Ok(())
    }

    /// Like [`Self::correct`], says whether the fstab is to be looked at. A dry run ends sooner.
    fn mount(&mut self) -> Result<bool> {
        let Self { name, state, .. } = *self;
        let exists = Path::new(name).exists();
        if state.test {
            self.foretell(match (exists, self.wanted.mkmnt) {
                (true, _) => format!("{name} would be mounted"),
                (false, true) => format!("{name} would be created and mounted"),
                (false, false) => format!("{name} does not exist and would not be created"),
            });
            return Ok(false);
        }
        if !exists && !self.wanted.mkmnt {
            return fail("Mount directory is not present");
        }
        self.manner.mount(state, name, self.device)?;
        // With `nofail`, `mount` succeeds though there is no such device.
        if Mount::at(name)?.is_some() {
            self.report.changes.insert("mount", true);
            self.say("Target was successfully mounted");
            self.remember()?;
        } else if self.manner.opts.0.iter().any(|option| option == "nofail") {
            self.say(format!("{name} not mounted"));
        } else {
            return fail(format!("'mount' succeeded, but nothing is mounted at {name}"));
        }
        Ok(true)
    }

    fn remember(&self) -> Result<()> {
        let Manner { mkmnt, fstype, opts, .. } = &self.manner;
        let entry = map! {
            "device" => self.device,
            "fstype" => fstype,
            "mkmnt" => *mkmnt,
            "opts" => opts.0.clone(),
        };
        record::write(self.state, &real(self.name), Some(entry.into()))
    }

    fn drift(&self, active: &Mount) -> Option<Drift> {
        let (hints, Manner { fstype, opts, .. }) = (&self.wanted.hints, &self.manner);
        let last = record::read(self.state, &active.point());
        let last = any_number(last.as_ref().and_then(|last| last.get("opts")));
        let last: Vec<_> = last.iter().map(python::str).collect();
        let lacking = hints.lacking(active, fstype, &self.wanted.opts.0, &last).join(",");
        let dropped = last.iter().filter(|option| !opts.0.contains(option));
        let dropped: Vec<_> = dropped.map(|option| hints.spell(fstype, option)).collect();
        // The missing space, and the naming of the last option for those that were dropped, are Salt's.
        let plan = match (lacking.as_str(), dropped.is_empty()) {
            ("", true) => return None,
            ("", false) => format!("({})changed", dropped.join(",")),
            _ => format!("({lacking}) changed"),
        };
        let cause = if dropped.is_empty() { lacking } else { hints.spell(fstype, opts.0.last()?) };
        Some(Drift { plan, cause })
    }

    fn correct(&mut self, active: &Mount) -> Result<bool> {
        let Self { state, device, .. } = *self;
        let drift = self.drift(active);
        if let Some(Drift { plan, .. }) = drift.as_ref().filter(|_| state.test) {
            self.foretell(format!("Remount would be forced because options {plan}"));
            return Ok(false);
        }
        let is_right = if self.wanted.is_bind() {
            active.shows(device)?
        } else {
            active.is_of(state, device)?
        };
        let mut names = vec![active.device.clone(), real(&active.device)];
        names.extend(Some(active.source()).filter(|source| *source != plain(&active.device)));
        if is_right {
            self.say("Target was already mounted");
        } else if let Some(name) = self.excused(&names)? {
            self.say(format!(
                "An umount will not be forced because device matched device_name_regex: {name}"
            ));
        } else if state.test {
            self.foretell(format!(
                "An umount would have been forced because devices do not match.  Watched: {device}"
            ));
            return Ok(true);
        } else {
            return self.replace(active, &names);
        }
        if let Some(Drift { cause, .. }) = drift {
            self.remount(&active.point(), &cause)?;
        }
        if state.test { Ok(true) } else { self.remember().map(|()| true) }
    }

    /// The name of the mounted device that `device_name_regex` accepts.
    fn excused(&self, names: &[String]) -> Result<Option<String>> {
        for pattern in any_number(self.wanted.device_name_regex.as_ref()) {
            let pattern = python_regex(&python::str(pattern))?;
            for name in names {
                if pattern.matches_start(name)? {
                    return Ok(Some(name.clone()));
                }
            }
        }
        Ok(None)
    }

    fn replace(&mut self, active: &Mount, names: &[String]) -> Result<bool> {
        let Self { state, device, .. } = *self;
        let is_local =
            tag_of(device).is_some() || device.starts_with('/') && !device.starts_with("//");
        let found = if is_local { resolve(state, device)? } else { Vec::new() };
        if is_local && !found.iter().any(|path| Path::new(path).exists()) {
            return fail(format!("{} stays mounted, as there is no device {device}", self.name));
        }
        let outcome = unmount(state, &active.point(), self.manner.user.as_deref(), false);
        outcome.map_err(Error::during("Unable to unmount"))?;
        let alias = found.first().filter(|path| *path != device).map(|path| format!(" ({path})"));
        let change = format!(
            "Forced unmount because devices don't match. Wanted: {device}{}, current: {}",
            alias.unwrap_or_default(),
            names.join(", ")
        );
        self.report.changes.insert("umount", change);
        if Mount::at(self.name)?.is_some() {
            return fail("Unable to unmount: another mount lay beneath");
        }
        self.mount()
    }

    fn remount(&mut self, point: &str, cause: &str) -> Result<()> {
        let Self { state, device, .. } = *self;
        let (fstype, cause) = (self.manner.fstype.as_str(), format!("options ({cause}) changed"));
        if !matches!(fstype, "nfs" | "cvfs") && !fstype.starts_with("fuse") {
            self.manner.remount(state, point, device)?;
            self.report.changes.insert("umount", format!("Forced remount because {cause}"));
            return Ok(());
        }
        // These take new options only as they are mounted.
        let user = self.manner.user.as_deref();
        let change = if unmount(state, point, user, false).is_ok() {
            format!("Forced unmount and mount because {cause}")
        } else {
            unmount(state, point, user, true)
                .map_err(Error::during(format!("Unable to unmount {point}")))?;
            format!(
                "Forced a lazy unmount and mount because the previous unmount failed and because \
                 the {cause}"
            )
        };
        self.report.changes.insert("umount", change);
        self.manner.mount(state, point, device)
    }

    fn persist(&mut self) -> Result<()> {
        let (name, test) = (self.name, self.state.test);
        let fstab = "needs to be written to the fstab in order to be made persistent.";
        let plan = match (self.place(test)?, self.wanted.mount) {
            (Placement::Present, _) => {
                self.report.comment += ". Entry already exists in the fstab.";
                return Ok(());
            }
            (placement, _) if !test => {
                note_placement(&mut self.report, placement);
                return Ok(());
            }
            (Placement::New, true) => format!("{name} is mounted, but {fstab}"),
            (Placement::New, false) => format!("{name} {fstab}"),
            (Placement::Change, true) => {
                format!("{name} is mounted, but its fstab entry must be updated.")
            }
            (Placement::Change, false) => format!("The {name} fstab entry must be updated."),
        };
        self.foretell(format!("{}. {plan}", self.report.comment));
        Ok(())
    }
}

/// Makes sure that `device` is mounted at `name` with `opts`, and with `persist` that the fstab says
/// so. `mkmnt` makes the folder, and `mount: False` leaves the mounting for later. Another device at
/// `name` is unmounted, unless a pattern in `device_name_regex` matches it. `hidden_opts` and the
/// `extra_mount_` arguments name options that the kernel does not show as they are given. A bind
/// mount takes over the options of its source, unless `bind_mount_copy_active_opts` is off.
/// `match_on` is as for `mount.set_fstab`.
#[function]
fn mounted(state: &State, wanted: Wanted, kwargs: Kwargs) -> Result<Report> {
    kwargs.warn_unused();
    let mut run = Run::new(state, &wanted)?;
    Ok(match run.apply() {
        Ok(()) => run.report,
        Err(cause) => Report::failure(cause.to_string()).with_changes(run.report.changes),
    })
}

/// Mounts again what `mount.mounted` has mounted, when a state that it watches has changed.
#[function]
fn mod_watch(state: &State, wanted: Wanted, mut kwargs: Kwargs) -> Result<Report> {
    let function: String = kwargs.take("sfun")?;
    if function != "mounted" {
        return Ok(Report::success(format!("Watch not supported in {function} at this time")));
    }
    let Run { name, device, manner, .. } = Run::new(state, &wanted)?;
    Ok(if !wanted.mount && Mount::at(name)?.is_none() {
        Report::success(format!("{name} not mounted"))
    } else if state.test {
        Report::pending(format!("{name} would be remounted"))
    } else if let Err(cause) = manner.remount(state, name, device) {
        Report::failure(format!("{name} failed to remount: {cause}"))
    } else {
        Report::success(format!("{name} remounted"))
    })
}
