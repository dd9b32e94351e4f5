//! The system's locale, and those that are compiled.

use saltire_value::{Value, map};

use super::service::is_under_systemd;
use crate::error::fail;
use crate::function::{Function, Kwargs};
use crate::system::{Local, Machine, Output, Tool, settings};
use crate::{Context, Error, Result, function, functions};

const SUPPORTED: &str = "/usr/share/i18n/SUPPORTED";
const TO_GENERATE: &str = "/etc/locale.gen";

pub fn functions() -> Vec<Function<Context>> {
    functions![list_avail, get_locale, set_locale, avail, gen_locale]
}

/// `language_TERRITORY.codeset@modifier charmap`. The parts that are left out are empty.
#[derive(Clone, Copy)]
struct Name<'a> {
    language: &'a str,
    territory: &'a str,
    codeset: &'a str,
    modifier: &'a str,
    charmap: &'a str,
}

impl<'a> Name<'a> {
    fn parse(text: &'a str) -> Self {
        let split = |text: &'a str, mark| text.split_once(mark).unwrap_or((text, ""));
        let (rest, charmap) = split(text, ' ');
        let (rest, modifier) = split(rest, '@');
        let (rest, codeset) = split(rest, '.');
        let (language, territory) = split(rest, '_');
        Self { language, territory, codeset, modifier, charmap }
    }

    fn written(self) -> String {
        let parts =
            [("_", self.territory), (".", self.codeset), ("@", self.modifier), (" ", self.charmap)];
        let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
        parts.fold(self.language.to_owned(), |text, (mark, part)| text + mark + part)
    }

    /// As `locale -a` spells it.
    fn normal(self) -> String {
        let territory = &self.territory.to_uppercase();
        let codeset = &self.codeset.to_lowercase().replace('-', "");
        Name { territory, codeset, charmap: "", ..self }.written()
    }
}

/// The files that get a locale's name are read by shells.
pub(crate) fn require_plain(locale: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.@- ".contains(c);
    if !locale.starts_with(char::is_alphabetic) || !locale.chars().all(is_plain) {
        return Err(Error::Invocation(format!("'{locale}' is not the name of a locale")));
    }
    Ok(())
}

/// The variables that `localectl` reports, as `NAME=value`, if it can be asked.
fn reported(context: &Context) -> Option<Vec<String>> {
    let localectl = is_under_systemd().then(|| Tool::new(context, "localectl"))?;
    let report = localectl.words(&["status"]).ask().ok()?.checked().ok()?;
    let is_variable = |word: &&str| word.starts_with('L') && word.contains('=');
    Some(report.split_whitespace().filter(is_variable).map(str::to_owned).collect())
}

/// The file that holds the locale, and the variable in it.
fn place(family: &str) -> Result<(&'static str, &'static str)> {
    match family {
        "Debian" => Ok(("/etc/default/locale", "LANG")),
        _ if is_under_systemd() => Ok(("/etc/locale.conf", "LANG")),
        "RedHat" => Ok(("/etc/sysconfig/i18n", "LANG")),
        "Suse" => Ok(("/etc/sysconfig/language", "RC_LANG")),
        _ => fail(format!("Without systemd, Saltire cannot manage the locale of {family}")),
    }
}

/// The locales that are compiled.
#[function]
fn list_avail(context: &Context) -> Result<Vec<String>> {
    let listing = Tool::new(context, "locale").words(&["-a"]).ask()?.checked()?;
    Ok(listing.lines().map(str::to_owned).collect())
}

/// Whether a locale is compiled. `en_US.UTF-8` and `en_US.utf8` are the same.
#[function]
pub(crate) fn avail(context: &Context, locale: String) -> Result<bool> {
    let wanted = Name::parse(&locale).normal();
    Ok(list_avail(context)?.iter().any(|name| Name::parse(name).normal() == wanted))
}

/// The system's `LANG`.
#[function]
pub(crate) fn get_locale(context: &Context) -> Result<String> {
    let language = match reported(context) {
        Some(all) => all.iter().find_map(|one| one.strip_prefix("LANG=")).map(str::to_owned),
        None => {
            let (path, variable) = place(&settings::os_family(context)?)?;
            settings::variable(path, variable)?
        }
    };
    Ok(language.unwrap_or_default())
}

/// Sets the system's `LANG`, and leaves its `LC_` variables as they are.
#[function]
pub(crate) fn set_locale(context: &Context, locale: String) -> Result<bool> {
    require_plain(&locale)?;
    let family = settings::os_family(context)?;
    let release = context.grains()?.get("osmajorrelease").and_then(Value::as_int);
    // From Debian 13 on, and so in Ubuntu, `localectl` is not allowed to change anything.
    let uses_localectl = is_under_systemd() && !(family == "Debian" && release >= Some(13));
    if uses_localectl {
        if let Some(mut variables) = reported(context) {
            variables.retain(|variable| !variable.starts_with("LANG="));
            variables.push(format!("LANG={locale}"));
            let words: Vec<_> = variables.iter().map(String::as_str).collect();
            let localectl = Tool::new(context, "localectl").words(&["set-locale"]).words(&words);
            // It refuses a locale that is yet to be compiled, which the file will take.
            if localectl.ask()?.retcode == 0 {
                return Ok(true);
            }
        }
    } else if family == "Debian" {
        if !Local.has_program("update-locale") {
            return fail("Cannot set locale: \"update-locale\" was not found.");
        }
        Tool::new(context, "update-locale").run()?;
    }
    let (path, variable) = place(&family)?;
    settings::set_variable(path, variable, &format!("\"{locale}\""))?;
    Ok(true)
}

/// Compiles a locale, such as `en_US.UTF-8` or `de_DE@euro ISO-8859-15`, and lists it in
/// `/etc/locale.gen` where there is one. With `verbose`, the result is what the compiler printed.
#[function]
fn gen_locale(context: &Context, locale: String, mut kwargs: Kwargs) -> Result<Value> {
    let verbose = kwargs.flag("verbose", false);
    kwargs.warn_unused();
    Ok(match generate(context, &locale, verbose)? {
        Some(Output { retcode, stdout, stderr }) if verbose => {
            let (stdout, stderr) = (stdout.trim_end(), stderr.trim_end());
            map! { "retcode" => retcode, "stdout" => stdout, "stderr" => stderr }.into()
        }
        output => output.is_some_and(|output| output.retcode == 0).into(),
    })
}

/// Runs the compiler, unless the system has no such locale.
pub(crate) fn generate(context: &Context, locale: &str, verbose: bool) -> Result<Option<Output>> {
    require_plain(locale)?;
    let mut name = Name::parse(locale);
    if name.charmap.is_empty() {
        name.charmap = name.codeset;
    }
    let (entry, source) = (name.written(), Name { codeset: "", charmap: "", ..name }.written());
    let grains = context.grains()?;
    let (os, family) = (grains.get_str("os"), grains.get_str("os_family"));
    let is_known = if os == Some("Debian") || family == Some("Gentoo") {
        settings::read(SUPPORTED)?.contains(&entry)
    } else {
        Local.exists(&format!("/usr/share/i18n/locales/{source}"))
    };
    if !is_known {
        tracing::error!("This system has no source for the locale '{entry}'");
        return Ok(None);
    }
    if Local.exists(TO_GENERATE) && !name.charmap.is_empty() {
        settings::edit(TO_GENERATE, |lines| enable(lines, &entry))?;
    }
    let compiler = if Local.has_program("locale-gen") {
        let wanted = if os == Some("Ubuntu") { name.normal() } else { entry };
        let program = Tool::new(context, "locale-gen");
        program.flag("--generate", family == Some("Gentoo")).words(&[&wanted])
    } else if Local.has_program("localedef") {
        let charmap = Some(name.charmap).filter(|charmap| !charmap.is_empty());
        Tool::new(context, "localedef")
            .words(&["--force", if verbose { "--verbose" } else { "--quiet" }, "-i", &source])
            .option("-f", charmap)
            .words(&[&Name { charmap: "", ..name }.written()])
    } else {
        return fail("Command \"locale-gen\" or \"localedef\" was not found on this system.");
    };
    compiler.run().map(Some)
}

fn enable(lines: &mut Vec<String>, entry: &str) {
    if lines.iter().any(|line| line.trim() == entry) {
        return;
    }
    match lines.iter_mut().find(|line| line.trim_matches(['#', ' ', '\t']) == entry) {
        Some(line) => entry.clone_into(line),
        None => lines.push(entry.to_owned()),
    }
}
