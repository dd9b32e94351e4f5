//! The kernel's parameters, now and at boot.

use saltire_value::{Map, Value, list, python};

use super::service::is_under_systemd;
use crate::error::fail;
use crate::function::Function;
use crate::system::{Local, Machine, Output, Tool, settings, words};
use crate::{Context, Error, Result, function, functions};

const HEADING: [&str; 3] = ["#", "# Kernel sysctl configuration", "#"];

pub fn functions() -> Vec<Function<Context>> {
    functions![default_config, show, get, assign, persist]
}

fn setting_in(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=')?;
    (!name.trim_start().starts_with(['#', ';'])).then(|| (name.trim(), value.trim()))
}

/// `sysctl` would read a name with `=` in it as an order to write.
fn require_name(name: &str) -> Result<()> {
    let is_odd = |c: char| c == '=' || c.is_whitespace() || c.is_control();
    if !name.starts_with(char::is_alphabetic) || name.contains(is_odd) || name.contains("//") {
        return Err(Error::Invocation(format!("'{name}' is not the name of a kernel parameter")));
    }
    Ok(())
}

/// A parameter, and the value that it is to have.
pub(crate) struct Setting<'a> {
    context: &'a Context,
    name: &'a str,
    pub(crate) value: String,
}

/// How far a [`Setting`] holds.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(crate) is_in_force: bool,
    /// `None` if the file does not name the parameter.
    pub(crate) is_in_file: Option<bool>,
}

impl Standing {
    pub(crate) fn holds(self) -> bool {
        self.is_in_force && self.is_in_file == Some(true)
    }
}

impl<'a> Setting<'a> {
    pub(crate) fn new(context: &'a Context, name: &'a str, value: &Value) -> Result<Self> {
        let value = python::str(value);
        require_name(name)?;
        settings::require_one_line("value", &value)?;
        Ok(Self { context, name, value })
    }

    /// Whether a line has the right value, if it is about this parameter.
    fn agrees_with(&self, line: &str) -> Option<bool> {
        let (name, value) = setting_in(line)?;
        (name == self.name).then(|| words(value) == words(&self.value))
    }

    pub(crate) fn standing(&self, config: &str) -> Result<Standing> {
        let current = Tool::new(self.context, "sysctl").words(&["-n", self.name]).ask()?;
        let lines = settings::read(config)?;
        Ok(Standing {
            is_in_force: current.retcode == 0 && words(&current.stdout) == words(&self.value),
            is_in_file: lines.iter().filter_map(|line| self.agrees_with(line)).min(),
        })
    }

    fn assign(&self) -> Result<()> {
        let Self { context, name, value } = self;
        let swapped = |c| match c {
            '.' => '/',
            '/' => '.',
            other => other,
        };
        if !Local.exists(&format!("/proc/sys/{}", name.chars().map(swapped).collect::<String>())) {
            return fail(format!("sysctl {name} does not exist"));
        }
        let sysctl = Tool::new(context, "sysctl").words(&["-w", &format!("{name}={value}")]);
        // Some releases complain of a value, and then exit as if they had set it.
        let Output { retcode, stderr, .. } = sysctl.run()?;
        if retcode != 0 || !stderr.is_empty() {
            return fail(format!("sysctl -w failed: {}", stderr.trim_end()));
        }
        Ok(())
    }

    /// The kernel comes first, so that a value which it refuses never reaches the file.
    pub(crate) fn enforce(&self, config: &str) -> Result<()> {
        self.assign()?;
        let wanted = format!("{} = {}", self.name, self.value);
        let is_new = !Local.exists(config);
        settings::edit(config, |lines| {
            if is_new && lines.is_empty() {
                lines.extend(HEADING.map(str::to_owned));
            }
            for line in lines.iter_mut().filter(|line| self.agrees_with(line) == Some(false)) {
                line.clone_from(&wanted);
            }
            if lines.iter().all(|line| self.agrees_with(line).is_none()) {
                lines.push(wanted);
            }
        })
    }
}

/// The file that `sysctl.persist` writes to, unless it is given another.
#[function]
pub(crate) fn default_config() -> String {
    if is_under_systemd() { "/etc/sysctl.d/99-salt.conf" } else { "/etc/sysctl.conf" }.to_owned()
}

/// Every parameter of the running kernel, or those that `config_file` sets.
#[function]
fn show(context: &Context, #[default(false)] config_file: Option<String>) -> Result<Value> {
    Ok(match config_file.filter(|path| !path.is_empty()) {
        Some(path) if !Local.exists(&path) => list![],
        Some(path) => settings::read(&path)?
            .iter()
            .filter_map(|line| setting_in(line))
            .collect::<Map>()
            .into(),
        None => {
            let listing = Tool::new(context, "sysctl").words(&["-a"]).ask()?.stdout;
            listing.lines().filter_map(|line| line.split_once(" = ")).collect::<Map>().into()
        }
    })
}

/// The value of one parameter.
#[function]
fn get(context: &Context, name: String) -> Result<String> {
    require_name(&name)?;
    Ok(Tool::new(context, "sysctl").words(&["-n", &name]).run()?.printed())
}

/// Sets a parameter until the next boot.
#[function]
fn assign(context: &Context, name: String, value: Value) -> Result<Map> {
    let setting = Setting::new(context, &name, &value)?;
    setting.assign()?;
    Ok(Map::from_iter([(&name, setting.value)]))
}

/// Sets a parameter now, and in `config` for the next boot. It gives `Updated` or `Already set`.
#[function]
fn persist(
    context: &Context,
    name: String,
    value: Value,
    config: Option<String>,
) -> Result<String> {
    let setting = Setting::new(context, &name, &value)?;
    let config = config.unwrap_or_else(default_config);
    if setting.standing(&config)?.holds() {
        return Ok("Already set".to_owned());
    }
    setting.enforce(&config).map(|()| "Updated".to_owned())
}
