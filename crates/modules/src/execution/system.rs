//! Restarting and stopping the machine, and reading its clock and its names.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use saltire_value::{Value, python};

use crate::function::Function;
use crate::system::{self, Tool};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        halt,
        init,
        poweroff,
        reboot,
        shutdown,
        get_system_time,
        get_system_date,
        get_system_date_time,
        get_computer_name,
    ]
}

/// Stops the machine, and leaves it powered.
#[function]
fn halt(context: &Context) -> Result<String> {
    Ok(Tool::new(context, "halt").run()?.printed())
}

/// Changes to another `runlevel`.
#[function]
fn init(context: &Context, runlevel: String) -> Result<String> {
    Ok(Tool::new(context, "init").name(&runlevel)?.run()?.printed())
}

/// Stops the machine, and turns it off.
#[function]
fn poweroff(context: &Context) -> Result<String> {
    Ok(Tool::new(context, "poweroff").run()?.printed())
}

fn schedule(context: &Context, flag: &str, at_time: Option<Value>) -> Result<String> {
    let time = at_time.filter(Value::is_truthy).map_or("now".to_owned(), |time| python::str(&time));
    Ok(Tool::new(context, "shutdown").words(&[flag]).operand(&time)?.run()?.printed())
}

/// Restarts the machine now, or `at_time`: in so many minutes, or at a quoted `"hh:mm"`. A minute's
/// delay gives the result time to reach the master first.
#[function]
fn reboot(context: &Context, at_time: Option<Value>) -> Result<String> {
    schedule(context, "-r", at_time)
}

/// Shuts the machine down now, or `at_time`: in so many minutes, or at a quoted `"hh:mm"`.
#[function]
fn shutdown(context: &Context, at_time: Option<Value>) -> Result<String> {
    schedule(context, "-h", at_time)
}

fn offset(written: &str) -> Option<Offset> {
    let digits = written.strip_prefix(['+', '-']).unwrap_or(written);
    let is_sound = digits.len() == 4 && digits.bytes().all(|byte| byte.is_ascii_digit());
    let number: i32 = written.parse().ok().filter(|_| is_sound)?;
    Offset::from_seconds(number / 100 * 3600 + number % 100 * 60).ok()
}

fn now(utc_offset: Option<String>, format: &str) -> Result<String> {
    let invalid = || Error::Invocation("Invalid UTC offset".to_owned());
    let zone = match utc_offset {
        Some(written) => TimeZone::fixed(offset(&written).ok_or_else(invalid)?),
        None => system::time_zone(),
    };
    Ok(zone.to_datetime(Timestamp::now()).strftime(format).to_string())
}

/// The time, as `02:30:00 PM`. It is local, unless there is a `utc_offset` such as `"+0600"`.
#[function(quick)]
fn get_system_time(utc_offset: Option<String>) -> Result<String> {
    now(utc_offset, "%I:%M:%S %p")
}

/// The date, as `Tue 05/12/2015`. It is local, unless there is a `utc_offset` such as `"+0600"`.
#[function(quick)]
fn get_system_date(utc_offset: Option<String>) -> Result<String> {
    now(utc_offset, "%a %m/%d/%Y")
}

/// Both, as `2015-05-12 14:30:00`. They are local, unless there is a `utc_offset` such as `"+0600"`.
#[function(quick)]
fn get_system_date_time(utc_offset: Option<String>) -> Result<String> {
    now(utc_offset, "%Y-%m-%d %H:%M:%S")
}

/// The host's name.
#[function(quick)]
fn get_computer_name() -> String {
    system::hostname()
}
