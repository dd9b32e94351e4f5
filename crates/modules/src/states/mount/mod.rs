//! Mounts, swap and the fstab.

mod mounted;
mod options;

use saltire_value::{Value, map};

use super::{Report, State};
use crate::error::{fail, warn_unused};
use crate::execution::mount::active::{Mount, block_devices, resolve, tag_of};
use crate::execution::mount::table::{Line, Placement, Table};
use crate::execution::mount::{Manner, record, require_device, swapon, swaps, unmount};
use crate::function::{Function, Items, Kwargs, Parameters};
use crate::{Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![mounted::mounted, mounted::mod_watch, unmounted, swap, fstab_present, fstab_absent]
}

fn trimmed(point: &str) -> &str {
    Some(point.trim_end_matches('/')).filter(|point| !point.is_empty()).unwrap_or(point)
}

fn note_placement(report: &mut Report, placement: Placement) {
    let (change, comment) = match placement {
        Placement::Present => return,
        Placement::New => ("new", ". Added new entry to the fstab."),
        Placement::Change => ("update", ". Updated the entry in the fstab."),
    };
    report.changes.insert("persist", change);
    report.comment += comment;
}

/// Makes sure that nothing is mounted at `name`, and with `persist` that the fstab has no entry for
/// it. If `device` is given, a mount or an entry of another is left alone.
#[function]
fn unmounted(
    state: &State,
    name: String,
    device: Option<String>,
    #[default("/etc/fstab")] config: String,
    #[default(false)] persist: bool,
    user: Option<String>,
    kwargs: Kwargs,
) -> Result<Report> {
    kwargs.warn_unused();
    if name.is_empty() {
        return fail("Must provide name to mount.unmounted");
    }
    let device = device.as_deref().filter(|device| !device.is_empty());
    let mut report = Report::success("Target was already unmounted");
    if let Some(active) = Mount::at(&name)? {
        require_device(state, &active, device)?;
        if state.test {
            return Ok(Report::pending(format!("Mount point {name} is mounted but should not be")));
        }
        report = match unmount(state, &active.point(), user.as_deref(), false) {
            Err(cause) => Report::failure(cause.to_string()),
            Ok(()) => {
                record::write(state, &active.point(), None)?;
                Report::success("Target was successfully unmounted")
                    .with_changes(map! { "umount" => true })
            }
        };
    }
    if !persist {
        return Ok(report);
    }
    let table = Table { path: &config, test: state.test };
    if !(Table { test: true, ..table }).remove(&name, None)? {
        report.comment += ". fstab entry not found";
    } else if !table.remove(&name, device)? {
        report.comment +=
            &format!(". fstab entry for device {} not found", device.unwrap_or_default());
    } else if state.test {
        report = Report::pending(format!(
            "Mount point {name} is unmounted but needs to be purged from {config} to be made persistent"
        ));
    } else {
        report.comment += ". Removed target from fstab";
        report.changes.insert("persist", "purged");
    }
    Ok(report)
}

/// Makes sure that a device or a file is in use as swap, and with `persist` that the fstab says so.
#[function]
fn swap(
    state: &State,
    name: String,
    #[default(true)] persist: bool,
    #[default("/etc/fstab")] config: String,
) -> Result<Report> {
    let line = Line::new(&name, "none", "swap", &["defaults".to_owned()], [&0.into(); 2])?;
    let identity = line.identity(&"device".into())?;
    let place = |test| Table { path: &config, test }.place(&line, &identity, true);
    let is_listed = !persist || place(true)? == Placement::Present;
    let path = resolve(state, &name)?.pop().unwrap_or_else(|| name.clone());
    let mut report = if swaps()?.contains_key(path.as_str()) {
        if state.test && !is_listed {
            let plan = format!("Swap {name} is set to be added to the fstab and to be activated");
            return Ok(Report::pending(plan));
        }
        Report::success(format!("Swap {name} already active"))
    } else if state.test {
        return Ok(Report::pending(format!("Swap {name} is set to be activated")));
    } else if let Some(Value::Map(stats)) = swapon(state, path, None)?.remove("stats") {
        Report::success(format!("Swap {name} activated")).with_changes(stats)
    } else {
        Report::failure(format!("Swap {name} failed to activate"))
    };
    if !is_listed {
        note_placement(&mut report, place(false)?);
    }
    Ok(report)
}

/// A device under the kind of name that `mount_by` asks for.
fn converted(state: &State, device: &str, mount_by: Option<String>) -> Result<String> {
    let Some(kind) = mount_by.filter(|kind| !kind.is_empty()) else { return Ok(device.to_owned()) };
    let tag = kind.to_uppercase();
    if tag_of(device).map_or("DEVICE", |(held, _)| held) == tag {
        return Ok(device.to_owned());
    }
    let name = match &resolve(state, device)?[..] {
        [path] if kind == "device" => Some(path.clone()),
        [path] => {
            let found = block_devices(state, Some(path))?;
            let value = found.values().next().and_then(|tags| tags.get(&tag)?.as_str());
            value.map(|value| format!("{tag}={value}"))
        }
        _ => None,
    };
    name.map_or_else(|| fail(format!("Device {device} cannot be converted to {kind}")), Ok)
}

#[derive(Parameters)]
struct Entry {
    name: String,
    fs_file: String,
    fs_vfstype: String,
    #[default("defaults")]
    fs_mntops: Items,
    #[default(0)]
    fs_freq: Value,
    #[default(0)]
    fs_passno: Value,
    mount_by: Option<String>,
    #[default("/etc/fstab")]
    config: String,
    #[default(true)]
    mount: bool,
    #[default("auto")]
    match_on: Value,
    #[default(false)]
    not_change: bool,
    #[default(true)]
    fs_mount: bool,
}

/// Makes sure that the fstab mounts the device `name` at `fs_file`. `mount_by` has it named by its
/// `uuid`, `label`, `partuuid`, `partlabel` or `device`. With `mount`, a new entry is mounted too.
/// `match_on` and `not_change` are as for `mount.set_fstab`.
#[function]
fn fstab_present(state: &State, entry: Entry) -> Result<Report> {
    let Entry { name, fs_vfstype: fstype, fs_mntops: opts, config, .. } = entry;
    if !entry.fs_mount {
        warn_unused("fs_mount");
    }
    let (point, device) = (trimmed(&entry.fs_file), converted(state, &name, entry.mount_by)?);
    let line = Line::new(&device, point, &fstype, &opts.0, [&entry.fs_freq, &entry.fs_passno])?;
    let table = Table { path: &config, test: state.test };
    let placement = table.place(&line, &line.identity(&entry.match_on)?, !entry.not_change)?;
    let about = |what| format!("{point} entry {what} in {config}.");
    let made =
        |what, change| Report::success(about(what)).with_changes(map! { "persist" => change });
    let mut report = match (placement, state.test) {
        (Placement::Present, true) => Report::success(about("is already")),
        (Placement::Present, false) => Report::success(about("was already")),
        (Placement::New, true) => Report::pending(about("will be written")),
        (Placement::New, false) => made("added", "new"),
        (Placement::Change, true) => Report::pending(about("will be updated")),
        (Placement::Change, false) => made("updated", "change"),
    };
    if placement == Placement::New && entry.mount {
        let manner = Manner { mkmnt: false, fstype, opts, user: None };
        let is_there = |active: Mount| require_device(state, &active, Some(&device)).is_ok();
        let outcome = if state.test {
            format!("Will mount {name} on {point}")
        } else if !Mount::at(point)?.is_some_and(is_there)
            && let Err(cause) = manner.mount(state, point, &device)
        {
            report.result = Some(false);
            format!("Error while mounting {}", cause.to_string().trim_start_matches("mount:"))
        } else {
            format!("Mounted {name} on {point}")
        };
        report.comment += &format!("\n{outcome}");
    }
    Ok(report)
}

/// Makes sure that the fstab does not mount the device `name` at `fs_file`. `mount_by` is as for
/// `mount.fstab_present`.
#[function]
fn fstab_absent(
    state: &State,
    name: String,
    fs_file: String,
    mount_by: Option<String>,
    #[default("/etc/fstab")] config: String,
) -> Result<Report> {
    let (point, table) = (trimmed(&fs_file), Table { path: &config, test: state.test });
    // A device that is gone has no other name, and is then known by its mount point alone.
    let device = converted(state, &name, mount_by).ok();
    let result = (!state.test).then_some(true);
    Ok(if !table.remove(point, device.as_deref())? {
        Report::new(result, format!("{point} entry is already missing in {config}."))
    } else if state.test {
        Report::pending(format!("{point} entry will be removed from {config}."))
    } else {
        Report::success(format!("{point} entry removed from {config}."))
            .with_changes(map! { "persist" => "removed" })
    })
}
