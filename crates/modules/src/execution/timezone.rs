//! The time zone, and whether the hardware clock keeps UTC.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::error::fail;
use crate::files::{leads_down, normalize, put_in_place};
use crate::function::Function;
use crate::system::{Local, Machine, Tool, settings, time_zone};
use crate::{Context, Error, Result, function, functions};

const ZONES: &str = "/usr/share/zoneinfo";
const LOCALTIME: &str = "/etc/localtime";
const DEBIAN_ZONE: &str = "/etc/timezone";
const SYSCONFIG: &str = "/etc/sysconfig/clock";
const RCS: &str = "/etc/default/rcS";
const ADJTIME: &str = "/etc/adjtime";

pub fn functions() -> Vec<Function<Context>> {
    functions![get_zone, get_zonecode, get_offset, set_zone, zone_compare, get_hwclock, set_hwclock]
}

/// A line of `timedatectl`'s report. There is none in a chroot or an image, where systemd is
/// installed and not running.
fn reported(context: &Context, label: &str) -> Option<String> {
    let report = Tool::new(context, "timedatectl").ask().ok()?.checked().ok()?;
    let value = report.lines().find_map(|line| line.trim().strip_prefix(label))?;
    value.split_whitespace().next().map(str::to_owned)
}

fn reported_zone(context: &Context) -> Option<String> {
    reported(context, "Time zone:")
}

fn linked_zone() -> Option<String> {
    let target = normalize(&Path::new("/etc").join(fs::read_link(LOCALTIME).ok()?));
    Some(target.strip_prefix(ZONES).ok()?.to_str()?.to_owned())
}

/// The file that holds a zone's rules.
pub(crate) fn rules_of(zone: &str) -> Result<String> {
    let path = format!("{ZONES}/{zone}");
    if leads_down(zone) && Path::new(&path).is_file() {
        Ok(path)
    } else {
        fail(format!("Zone does not exist: {path}"))
    }
}

/// The name of the time zone, such as `Europe/Oslo`.
#[function]
fn get_zone(context: &Context) -> Result<String> {
    let noted = |name| settings::variable(SYSCONFIG, name).ok().flatten();
    let zone = reported_zone(context)
        .or_else(linked_zone)
        .or_else(|| Local.read_trimmed(DEBIAN_ZONE))
        .or_else(|| noted("ZONE"))
        .or_else(|| noted("TIMEZONE"));
    zone.map_or_else(|| fail("Unable to determine timezone"), Ok)
}

/// The time zone's abbreviation at present, such as `CEST`.
#[function]
fn get_zonecode() -> String {
    time_zone().to_offset_info(jiff::Timestamp::now()).abbreviation().to_owned()
}

/// The present offset from UTC, such as `+0200`.
#[function]
fn get_offset() -> String {
    let minutes = time_zone().to_offset(jiff::Timestamp::now()).seconds() / 60;
    let sign = if minutes < 0 { '-' } else { '+' };
    format!("{sign}{:02}{:02}", minutes.abs() / 60, minutes.abs() % 60)
}

/// Sets the time zone. Programs that are running may keep the old one until they restart.
#[function]
pub(crate) fn set_zone(context: &Context, timezone: String) -> Result<bool> {
    let rules = rules_of(&timezone)?;
    if reported_zone(context).is_some() {
        // It tells the programs that listen. Should it refuse, the link below still holds.
        Tool::new(context, "timedatectl").words(&["set-timezone"]).operand(&timezone)?.run()?;
    }
    put_in_place(LOCALTIME.as_ref(), |link| symlink(&rules, link))?;
    let quoted = format!("\"{timezone}\"");
    match settings::os_family(context)?.as_str() {
        "RedHat" => update(SYSCONFIG, "ZONE", &quoted)?,
        "Suse" => update(SYSCONFIG, "TIMEZONE", &quoted)?,
        "Debian" | "Gentoo" => settings::edit(DEBIAN_ZONE, |lines| *lines = vec![timezone])?,
        _ => {}
    }
    Ok(true)
}

/// Changes a variable only on the systems that still have it.
fn update(path: &str, name: &str, value: &str) -> Result<()> {
    settings::variable(path, name)?.map_or(Ok(()), |_| settings::set_variable(path, name, value))
}

/// Whether `timezone` is the one in force.
#[function]
pub(crate) fn zone_compare(context: &Context, timezone: String) -> Result<bool> {
    if let Ok(zone) = get_zone(context) {
        return Ok(zone == timezone);
    }
    let unknown = |_| Error::Invocation(format!("Can't find a local timezone \"{timezone}\""));
    let rules = rules_of(&timezone).map_err(unknown)?;
    let rules = fs::read(&rules).map_err(Error::on(rules.as_ref()))?;
    Ok(fs::read(LOCALTIME).is_ok_and(|held| held == rules))
}

/// What the hardware clock keeps: `UTC` or `localtime`. It is `None` if nothing says.
#[function]
pub(crate) fn get_hwclock(context: &Context) -> Result<Option<String>> {
    let is_local = match reported(context, "RTC in local TZ:") {
        Some(answer) => Some(answer == "yes"),
        None => match settings::variable(RCS, "UTC")? {
            Some(answer) => Some(!answer.eq_ignore_ascii_case("yes")),
            None => settings::read(ADJTIME)?.last().map(|line| line == "LOCAL"),
        },
    };
    Ok(is_local.map(|is_local| if is_local { "localtime" } else { "UTC" }.to_owned()))
}

/// Says what the hardware clock keeps: `UTC` or `localtime`.
#[function]
pub(crate) fn set_hwclock(context: &Context, clock: String) -> Result<bool> {
    let is_local = match clock.to_lowercase().as_str() {
        "utc" => false,
        "localtime" => true,
        _ => return Err(Error::Invocation("Only 'UTC' and 'localtime' are allowed".to_owned())),
    };
    if reported_zone(context).is_some() {
        let words = ["set-local-rtc", &is_local.to_string()];
        return Tool::new(context, "timedatectl").words(&words).succeeds();
    }
    update(RCS, "UTC", if is_local { "no" } else { "yes" })?;
    settings::edit(ADJTIME, |lines| {
        // The first two lines hold the clock's drift.
        let blank = ["0.0 0 0.0", "0"].into_iter().skip(lines.len());
        lines.extend(blank.map(str::to_owned));
        lines.truncate(2);
        lines.push(if is_local { "LOCAL" } else { "UTC" }.to_owned());
    })?;
    Ok(true)
}
