//! Reading and editing INI files.

mod file;
mod section;

use saltire_value::Map;

pub(crate) use self::file::{Ini, Scope, change};
use crate::function::{Function, Parameters};
use crate::{Context, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get_ini, get_section, get_option, set_option, remove_option, remove_section]
}

/// How a file is written.
#[derive(Parameters)]
pub(crate) struct Dialect {
    #[default("=")]
    separator: String,
    encoding: Option<String>,
}

impl Dialect {
    pub(crate) fn open(self, path: &str) -> Result<Ini> {
        Ini::open(path, self.separator, self.encoding.as_deref())
    }
}

/// No name, or an empty one, stands for the options above the first section.
pub(crate) fn scope(section: Option<&str>) -> Scope<'_> {
    section.filter(|name| !name.is_empty())
}

/// A whole INI file as a dict: the options above the first section, and a dict for each section.
#[function]
fn get_ini(file_name: String, dialect: Dialect) -> Result<Map> {
    let ini = dialect.open(&file_name)?;
    Ok(ini.options(None).into_iter().chain(ini.sections()).collect())
}

/// The options of one section, as a dict.
#[function]
fn get_section(file_name: String, section: String, dialect: Dialect) -> Result<Map> {
    Ok(dialect.open(&file_name)?.options(Some(&section)))
}

/// The value of an option, or `None`. With `None` as the section, it is one above the first.
#[function]
fn get_option(
    file_name: String,
    section: Option<String>,
    option: String,
    dialect: Dialect,
) -> Result<Option<String>> {
    Ok(dialect.open(&file_name)?.get(scope(section.as_deref()), &option).map(str::to_owned))
}

/// Sets the options in `sections`, a dict of dicts, and returns what changed.
///
/// An entry that is not a dict is an option above the first section. `no_spaces` writes `a=1`.
///
///     salt '*' ini.set_option /etc/app.ini '{main: {port: 8080}}'
#[function]
fn set_option(
    file_name: String,
    sections: Option<Map>,
    dialect: Dialect,
    #[default(false)] no_spaces: bool,
) -> Result<Map> {
    let mut ini = dialect.open(&file_name)?;
    ini.no_spaces = no_spaces;
    let changes = ini.update(&sections.unwrap_or_default())?;
    ini.save_or_create().map(|()| changes)
}

/// Removes an option, and returns the value that it had, or `None`.
#[function]
fn remove_option(
    file_name: String,
    section: Option<String>,
    option: String,
    dialect: Dialect,
) -> Result<Option<String>> {
    let mut ini = dialect.open(&file_name)?;
    let before = ini.remove(scope(section.as_deref()), &option);
    ini.save().map(|()| before)
}

/// Removes a section, and returns the options that it had, or `None`.
#[function]
fn remove_section(file_name: String, section: String, dialect: Dialect) -> Result<Option<Map>> {
    let mut ini = dialect.open(&file_name)?;
    ini.remove_section(&section).map(|before| ini.save().map(|()| before)).transpose()
}
