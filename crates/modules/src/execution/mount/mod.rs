//! Mounts and swap, now and in `/etc/fstab`.

pub(crate) mod active;
pub(crate) mod record;
pub(crate) mod table;

use std::path::Path;

use saltire_value::{Map, Value, map, python};

use self::active::{Mount, block_devices, plain};
use self::table::{Line, Placement, Table};
use crate::error::fail;
use crate::execution::is_true;
use crate::function::{Arguments, Function, Items, Kwargs, Parameters};
use crate::system::settings::{self, unescape};
use crate::system::{Tool, words};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        list_active,
        is_mounted,
        get_mount_from_path,
        get_device_from_path,
        fstab,
        set_fstab,
        rm_fstab,
        mount,
        remount,
        umount,
        swaps,
        swapon,
        swapoff,
    ]
}

/// Runs a program, perhaps as `user`. If it fails, the error is its complaint.
fn run(context: &Context, words: Vec<&str>, user: Option<&str>) -> Result<()> {
    // The options may hold a password, so the command is not logged.
    let keyword = map! { "python_shell" => false, "output_loglevel" => "quiet", "runas" => user };
    let report =
        context.call("cmd.run_all", Arguments { positional: vec![words.into()], keyword })?;
    let mut report = Kwargs(report.into_map().unwrap_or_default());
    if report.flag("retcode", true) { fail(report.take::<String>("stderr")?) } else { Ok(()) }
}

/// `True`, or why it failed.
fn told(outcome: Result<()>) -> Result<Value> {
    match outcome {
        Err(Error::Execution(cause)) => Ok(cause.into()),
        other => other.map(|()| true.into()),
    }
}

fn require_plain_util(util: &str) -> Result<()> {
    if util == "mount" { Ok(()) } else { Err(Error::unsupported("util")) }
}

pub(crate) fn make_point(context: &Context, point: &str, user: Option<&str>) -> Result<()> {
    let arguments = Arguments { positional: vec![point.into()], keyword: map! { "user" => user } };
    context.call("file.mkdir", arguments).map(drop)
}

pub(crate) fn unmount(
    context: &Context,
    point: &str,
    user: Option<&str>,
    lazy: bool,
) -> Result<()> {
    let words = ["umount"].into_iter().chain(lazy.then_some("-l")).chain(["--", point]);
    run(context, words.collect(), user)
}

/// Given a device, `umount` would take it off wherever it was mounted last.
pub(crate) fn require_device(context: &Context, mount: &Mount, device: Option<&str>) -> Result<()> {
    match device.filter(|device| !device.is_empty()) {
        Some(device) if !mount.is_of(context, device)? && !mount.shows(device).unwrap_or(false) => {
            fail(format!("{} is mounted from {}, not from {device}", mount.point(), mount.source()))
        }
        _ => Ok(()),
    }
}

/// How to mount a device.
#[derive(Parameters)]
pub(crate) struct Manner {
    #[default(false)]
    pub(crate) mkmnt: bool,
    #[default("")]
    pub(crate) fstype: String,
    #[default("defaults")]
    pub(crate) opts: Items,
    pub(crate) user: Option<String>,
}

impl Manner {
    fn run(&self, context: &Context, point: &str, device: &str, is_again: bool) -> Result<()> {
        let mut options = self.opts.0.clone();
        options.retain(|option| !option.is_empty() && option != "remount");
        options.extend(is_again.then(|| "remount".to_owned()));
        let (options, device) = (options.join(","), plain(device));
        let mut words = vec!["mount"];
        for (flag, value) in [("-o", &options), ("-t", &self.fstype)] {
            words.extend([flag, value].into_iter().filter(|_| !value.is_empty()));
        }
        words.extend(["--", &device, point].into_iter().filter(|word| !word.is_empty()));
        run(context, words, self.user.as_deref())
    }

    /// Without a `device`, the fstab has to name one.
    pub(crate) fn mount(&self, context: &Context, point: &str, device: &str) -> Result<()> {
        if self.mkmnt && !Path::new(point).exists() {
            make_point(context, point, self.user.as_deref())?;
        }
        self.run(context, point, device, false)
    }

    pub(crate) fn remount(&self, context: &Context, point: &str, device: &str) -> Result<()> {
        match Mount::at(point)? {
            Some(_) => self.run(context, point, device, true),
            None => self.mount(context, point, device),
        }
    }
}

/// What is mounted, by mount point. `extended` adds ids, labels and the file system's own options.
#[function(name = "active")]
fn list_active(context: &Context, #[default(false)] extended: bool) -> Result<Map> {
    let devices = extended.then(|| block_devices(context, None)).transpose()?;
    let describe =
        |mount: &Mount| devices.as_ref().map_or_else(|| mount.summary(), |it| mount.details(it));
    Ok(Mount::all()?.iter().map(|mount| (&mount.listed_point, describe(mount))).collect())
}

/// Whether something is mounted at `name`.
#[function]
fn is_mounted(name: String) -> Result<bool> {
    Ok(Mount::at(&name)?.is_some())
}

/// The mount point that `path` lies under.
#[function]
fn get_mount_from_path(path: String) -> Result<String> {
    Ok(Mount::holding(&path)?.map_or("/".to_owned(), |mount| mount.point()))
}

/// The device that `path` lies on.
#[function]
fn get_device_from_path(path: String) -> Result<Option<String>> {
    Ok(Mount::holding(&path)?.map(|mount| mount.device))
}

/// The entries of the fstab, by mount point.
#[function]
fn fstab(#[default("/etc/fstab")] config: String) -> Result<Map> {
    Table { path: &config, test: true }.describe()
}

#[derive(Parameters)]
struct Fields {
    name: String,
    device: String,
    fstype: String,
    #[default("defaults")]
    opts: Items,
    #[default(0)]
    dump: Value,
    #[default(0)]
    pass_num: Value,
}

/// Puts an entry into the fstab, and gives `present`, `new` or `change`. `match_on` names the fields
/// by which an older entry is known; `auto` is its device, or for NFS, tmpfs and the like its mount
/// point. With `not_change`, an older entry stays. With `test`, nothing is written.
#[function]
fn set_fstab(
    fields: Fields,
    #[default("/etc/fstab")] config: String,
    #[default(false)] test: Value,
    #[default("auto")] match_on: Value,
    #[default(false)] not_change: bool,
    kwargs: Kwargs,
) -> Result<&'static str> {
    kwargs.warn_unused();
    let Fields { name, device, fstype, opts, dump, pass_num } = &fields;
    let line = Line::new(device, name, fstype, &opts.0, [dump, pass_num])?;
    let table = Table { path: &config, test: is_true(&test) };
    Ok(match table.place(&line, &line.identity(&match_on)?, !not_change)? {
        Placement::Present => "present",
        Placement::New => "new",
        Placement::Change => "change",
    })
}

/// Removes the fstab's entry that mounts `device` at `name`.
#[function]
fn rm_fstab(name: String, device: Value, #[default("/etc/fstab")] config: String) -> Result<bool> {
    let device = (!device.is_null()).then(|| python::str(&device));
    Table { path: &config, test: false }.remove(&name, device.as_deref()).map(|_| true)
}

/// Mounts `device` at `name`, or without one what the fstab has there. `mkmnt` makes the folder. The
/// result is `True`, or says why it failed.
#[function(may_refuse = "util")]
fn mount(
    context: &Context,
    name: String,
    #[default(false)] device: Option<String>,
    manner: Manner,
    #[default("mount")] util: String,
) -> Result<Value> {
    require_plain_util(&util)?;
    told(manner.mount(context, &name, &device.unwrap_or_default()))
}

/// Mounts `name` again with new options, or for the first time. The result is `True`, or says why it
/// failed.
#[function]
fn remount(context: &Context, name: String, device: String, manner: Manner) -> Result<Value> {
    told(manner.remount(context, &name, &device))
}

/// Unmounts `name`, if it is a mount of `device` or none is given. With `lazy`, that happens even
/// while it is in use. The result is `True`, or says why it failed.
#[function(may_refuse = "util")]
fn umount(
    context: &Context,
    name: String,
    device: Option<String>,
    user: Option<String>,
    #[default("mount")] util: String,
    #[default(false)] lazy: bool,
) -> Result<Value> {
    require_plain_util(&util)?;
    let Some(mount) = Mount::at(&name)? else {
        return Ok(format!("{name} does not have anything mounted").into());
    };
    require_device(context, &mount, device.as_deref())?;
    told(unmount(context, &mount.point(), user.as_deref(), lazy))
}

/// The swap space in use, by device or file.
#[function]
pub(crate) fn swaps() -> Result<Map> {
    let entry = |line: &String| {
        let [name, kind, size, used, priority] = words(line)[..] else { return None };
        let stats = map! { "type" => kind, "size" => size, "used" => used, "priority" => priority };
        Some((unescape(name), stats))
    };
    Ok(settings::read("/proc/swaps")?.iter().skip(1).filter_map(entry).collect())
}

/// Starts to swap to a device or a file, and gives its `stats` and whether that is `new`.
#[function]
pub(crate) fn swapon(context: &Context, name: String, priority: Option<i64>) -> Result<Map> {
    let path = active::real(&name);
    let is_new = !swaps()?.contains_key(path.as_str());
    if is_new {
        let priority = priority.map(|priority| priority.to_string());
        Tool::new(context, "swapon").operand(&name)?.option("-p", priority).run()?;
    }
    Ok(swaps()?
        .remove(&path)
        .map(|stats| map! { "stats" => stats, "new" => is_new })
        .unwrap_or_default())
}

/// Stops swapping to a device or a file, and says whether it did. It is `None` if that was not in use.
#[function]
fn swapoff(context: &Context, name: String) -> Result<Option<bool>> {
    let path = active::real(&name);
    if !swaps()?.contains_key(path.as_str()) {
        return Ok(None);
    }
    Tool::new(context, "swapoff").operand(&name)?.run()?;
    Ok(Some(!swaps()?.contains_key(path.as_str())))
}
