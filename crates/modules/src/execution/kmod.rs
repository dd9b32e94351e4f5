//! Kernel modules.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use saltire_value::{Value, map};

use crate::function::Function;
use crate::system::{Tool, settings, words};
use crate::{Context, Error, Result, function, functions};

pub(crate) type Modules = BTreeSet<String>;

/// The modules that changed, or the program's complaint.
pub(crate) type Attempt = std::result::Result<Modules, String>;

pub fn functions() -> Vec<Function<Context>> {
    functions![available, check_available, lsmod, mod_list, load, is_loaded, remove]
}

/// The name on a line such as `snd-hda-intel index=1`, as the kernel spells it.
pub(crate) fn name_in(line: &str) -> String {
    line.split_whitespace().next().unwrap_or_default().replace('-', "_")
}

pub(crate) fn require_name(module: &str) -> Result<()> {
    let words = words(module);
    if words.is_empty() || words.iter().any(|word| word.starts_with(['-', '#'])) {
        return Err(Error::Invocation(format!("'{module}' is not the name of a kernel module")));
    }
    settings::require_one_line("mod", module)
}

fn folder() -> String {
    format!("/lib/modules/{}", rustix::system::uname().release().to_string_lossy())
}

fn boot_list(context: &Context) -> Result<&'static str> {
    let has_systemd = context.grains()?.contains_key("systemd");
    Ok(if has_systemd { "/etc/modules-load.d/salt_managed.conf" } else { "/etc/modules" })
}

/// Those that are part of the kernel, as their files were named.
pub(crate) fn built_in() -> Result<Vec<String>> {
    let name = |path: &String| Some(path.rsplit('/').next()?.strip_suffix(".ko")?.to_owned());
    Ok(settings::read(&format!("{}/modules.builtin", folder()))?.iter().filter_map(name).collect())
}

fn find_files(folder: &Path, found: &mut Vec<String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find_files(&entry.path(), found);
        } else if let Some((name, _)) = entry.file_name().to_string_lossy().split_once(".ko") {
            found.push(name_in(name));
        }
    }
}

pub(crate) fn loaded(context: &Context) -> Result<Modules> {
    let name = |module: &Value| Some(module.get("module")?.as_str()?.to_owned());
    Ok(lsmod(context)?.iter().filter_map(name).collect())
}

/// Those that are loaded at boot, as the list spells them.
pub(crate) fn persisted(context: &Context) -> Result<Modules> {
    let lines = settings::read(boot_list(context)?)?;
    let names = lines.iter().filter_map(|line| line.split_whitespace().next());
    Ok(names.filter(|name| !name.starts_with('#')).map(str::to_owned).collect())
}

/// Lists a module for the next boot, and says whether that is news.
fn persist(context: &Context, module: &str) -> Result<bool> {
    settings::edit(boot_list(context)?, |lines| {
        if lines.iter().any(|line| name_in(line) == name_in(module)) {
            return false;
        }
        match lines.iter_mut().find(|line| line.trim_matches(['#', ' ', '\t']) == module) {
            Some(line) => module.clone_into(line),
            None => lines.push(module.to_owned()),
        }
        true
    })
}

/// Takes a module off the list for the next boot, and says whether it was on it.
pub(crate) fn forget(context: &Context, module: &str, as_comment: bool) -> Result<bool> {
    settings::edit(boot_list(context)?, |lines| {
        let is_its = |line: &String| name_in(line) == name_in(module);
        let was_listed = lines.iter().any(is_its);
        if as_comment {
            lines.iter_mut().filter(|line| is_its(line)).for_each(|line| line.insert(0, '#'));
        }
        lines.retain(|line| !is_its(line));
        was_listed
    })
}

/// Runs `program` on a module, and tells which came or went.
fn run(context: &Context, program: &str, verb: &str, module: &str) -> Result<Attempt> {
    require_name(module)?;
    let before = loaded(context)?;
    Ok(match Tool::new(context, program).words(&words(module)).run()?.checked() {
        Ok(_) => Ok(&before ^ &loaded(context)?),
        Err(cause) => Err(format!("Error {verb} module {module}: {cause}")),
    })
}

pub(crate) fn insert(context: &Context, module: &str, persists: bool) -> Result<Attempt> {
    let mut attempt = run(context, "modprobe", "loading", module)?;
    if let Ok(changed) = &mut attempt
        && persists
        && persist(context, module)?
    {
        changed.insert(name_in(module));
    }
    Ok(attempt)
}

/// `comment` is `None` to leave the list for the next boot alone.
pub(crate) fn unload(context: &Context, module: &str, comment: Option<bool>) -> Result<Attempt> {
    let mut attempt = run(context, "rmmod", "removing", module)?;
    if let (Ok(changed), Some(as_comment)) = (&mut attempt, comment)
        && forget(context, module, as_comment)?
    {
        changed.insert(name_in(module));
    }
    Ok(attempt)
}

fn told(attempt: Attempt) -> Value {
    attempt.map_or_else(Value::from, Value::from_iter)
}

/// Every module that the running kernel has, built in or not.
#[function]
pub(crate) fn available() -> Result<Vec<String>> {
    let mut names = built_in()?;
    find_files(folder().as_ref(), &mut names);
    names.sort();
    Ok(names)
}

/// Whether the running kernel has a module.
#[function]
fn check_available(r#mod: String) -> Result<bool> {
    Ok(available()?.iter().any(|name| name_in(name) == name_in(&r#mod)))
}

/// The modules that are loaded, each with its size and its users.
#[function]
fn lsmod(context: &Context) -> Result<Vec<Value>> {
    let listing = Tool::new(context, "lsmod").ask()?.checked()?;
    let entry = |line| {
        let [module, size, count, ref rest @ ..] = words(line)[..] else { return None };
        let users: Value = rest.first().into_iter().flat_map(|users| users.split(',')).collect();
        let entry =
            map! { "size" => size, "module" => module, "depcount" => count, "deps" => users };
        (module != "Module").then(|| entry.into())
    };
    Ok(listing.lines().filter_map(entry).collect())
}

/// The names of the modules that are loaded, or with `only_persist` of those listed for the boot.
#[function]
fn mod_list(context: &Context, #[default(false)] only_persist: bool) -> Result<Value> {
    Ok(if only_persist { persisted(context) } else { loaded(context) }?.into_iter().collect())
}

/// Whether a module is loaded.
#[function]
fn is_loaded(context: &Context, r#mod: String) -> Result<bool> {
    Ok(loaded(context)?.contains(&name_in(&r#mod)))
}

/// Loads a module, whose parameters may follow its name, and gives those that came with it. With
/// `persist`, it is listed for the boot too.
#[function]
fn load(context: &Context, r#mod: String, #[default(false)] persist: bool) -> Result<Value> {
    insert(context, &r#mod, persist).map(told)
}

/// Unloads a module. With `persist`, its line for the boot becomes a `comment`, or goes.
#[function]
fn remove(
    context: &Context,
    r#mod: String,
    #[default(false)] persist: bool,
    #[default(true)] comment: bool,
) -> Result<Value> {
    unload(context, &r#mod, persist.then_some(comment)).map(told)
}
