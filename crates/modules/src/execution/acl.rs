//! POSIX access control lists, through `getfacl` and `setfacl`.

use saltire_value::{Map, map, python};

use super::push_under;
use crate::error::fail;
use crate::function::{Args, Function, Kwargs};
use crate::system::settings::unescape;
use crate::system::{Output, Tool, words};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![version, getfacl, wipefacls, modfacl, delfacl]
}

/// What an entry is about: `user`, `group`, `mask` or `other`, now or as a folder's default.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Kind {
    pub(crate) is_default: bool,
    pub(crate) tag: &'static str,
}

impl Kind {
    pub(crate) fn parse(written: &str) -> Option<Self> {
        let default = written.strip_prefix("default:").or_else(|| written.strip_prefix("d:"));
        let word = default.unwrap_or(written);
        let tags = ["user", "group", "mask", "other"];
        let tag = tags.into_iter().find(|tag| *tag == word || tag[..1] == *word)?;
        Some(Self { is_default: default.is_some(), tag })
    }

    fn required(written: &str) -> Result<Self> {
        let unknown = || Error::Invocation(format!("'{written}' is not a type of ACL entry"));
        Self::parse(written).ok_or_else(unknown)
    }

    /// An entry as `setfacl` takes it, to which a comma or a colon would add others.
    pub(crate) fn entry(self, name: &str, perms: Option<&str>) -> Result<String> {
        let parts: Vec<_> = [name].into_iter().chain(perms).collect();
        if let Some(part) = parts.iter().find(|part| part.contains([',', ':', '\n'])) {
            return Err(Error::Invocation(format!("'{part}' cannot be part of an ACL entry")));
        }
        let default = if self.is_default { "default:" } else { "" };
        Ok(format!("{default}{}:{}", self.tag, parts.join(":")))
    }
}

pub(crate) struct Entry {
    pub(crate) kind: Kind,
    /// Empty for the file's own user and group.
    pub(crate) name: String,
    /// What the mask leaves of them.
    pub(crate) rights: u16,
}

impl Entry {
    fn parse(line: &str) -> Option<Self> {
        let (entry, effective) = line.split_once('\t').unwrap_or((line, line));
        let (kind, name) = entry.rsplit_once(':')?.0.rsplit_once(':')?;
        let letters = effective.rsplit(':').next()?;
        let rights = letters.chars().fold(0, |bits, letter| bits << 1 | u16::from(letter != '-'));
        Some(Self { kind: Kind::parse(kind)?, name: unescape(name), rights })
    }
}

/// One file's list.
#[derive(Default)]
pub(crate) struct Acl {
    /// `file`, `owner`, `group` and perhaps `flags`.
    heading: Map,
    pub(crate) entries: Vec<Entry>,
}

impl Acl {
    pub(crate) fn read(context: &Context, paths: &[&str], recursive: bool) -> Result<Output> {
        let getfacl = Tool::new(context, "getfacl").words(&["--absolute-names"]);
        operands(getfacl.flag("-R", recursive), paths)?.run()
    }

    pub(crate) fn parse(listing: &str) -> Vec<Self> {
        let parse = |paragraph: &str| {
            let notes = paragraph.lines().filter_map(|it| it.strip_prefix("# ")?.split_once(": "));
            let entries = paragraph.lines().filter(|line| !line.starts_with('#'));
            Self {
                heading: notes.map(|(label, text)| (label, unescape(text))).collect(),
                entries: entries.filter_map(Entry::parse).collect(),
            }
        };
        listing.split_terminator("\n\n").map(parse).collect()
    }

    pub(crate) fn path(&self) -> &str {
        self.heading.get_str("file").unwrap_or_default()
    }

    /// Whose an entry is. Salt gives the file's own entries the names of its user and its group.
    pub(crate) fn holder<'a>(&'a self, entry: &'a Entry) -> &'a str {
        match (entry.name.as_str(), entry.kind.tag) {
            ("", "user") => self.heading.get_str("owner").unwrap_or_default(),
            ("", "group") => self.heading.get_str("group").unwrap_or_default(),
            (name, _) => name,
        }
    }

    fn describe(&self) -> Map {
        let mut all = map! { "comment" => self.heading.clone() };
        let flags = self.heading.get_str("flags").unwrap_or_default().chars();
        for (_, flag) in flags.zip(["suid", "sgid", "sticky"]).filter(|(mark, _)| *mark != '-') {
            all.insert(flag, true);
        }
        let mut defaults = Map::new();
        for entry @ Entry { kind, rights, .. } in &self.entries {
            let has = |bit: u16| rights & bit != 0;
            let permissions = map! { "read" => has(4), "write" => has(2), "execute" => has(1) };
            let rights = map! { "permissions" => permissions, "octal" => *rights };
            let section = if kind.is_default { &mut defaults } else { &mut all };
            push_under(section, kind.tag, map! { self.holder(entry) => rights });
        }
        if !defaults.is_empty() {
            all.insert("defaults", defaults);
        }
        all
    }
}

fn operands<'a>(tool: Tool<'a>, paths: &[&str]) -> Result<Tool<'a>> {
    if paths.is_empty() {
        return fail("You need to specify at least one file or directory to work with!");
    }
    Ok(tool.words(&["--"]).words(paths))
}

pub(crate) fn setfacl(
    context: &Context,
    action: &[&str],
    paths: &[&str],
    recursive: bool,
) -> Result<Output> {
    operands(Tool::new(context, "setfacl").flag("-R", recursive).words(action), paths)?.run()
}

fn with_paths<T>(Args(paths): Args, act: impl FnOnce(&[&str]) -> T) -> T {
    let paths: Vec<_> = paths.iter().map(python::str).collect();
    act(&paths.iter().map(String::as_str).collect::<Vec<_>>())
}

fn change(context: &Context, action: &[&str], paths: Args, mut kwargs: Kwargs) -> Result<bool> {
    let (recursive, raises) = (kwargs.flag("recursive", false), kwargs.flag("raise_err", false));
    kwargs.warn_unused();
    match with_paths(paths, |paths| setfacl(context, action, paths, recursive))?.checked() {
        Err(error) if raises => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}

/// The version of `getfacl`.
#[function]
fn version(context: &Context) -> Result<Option<String>> {
    let answer = Tool::new(context, "getfacl").words(&["--version"]).ask()?.checked()?;
    Ok(words(&answer).get(1).map(|word| (*word).to_owned()))
}

/// The lists of the files that are named, and with `recursive` of all that is beneath them.
#[function]
fn getfacl(context: &Context, args: Args, mut kwargs: Kwargs) -> Result<Map> {
    let recursive = kwargs.flag("recursive", false);
    kwargs.warn_unused();
    let listing = with_paths(args, |paths| Acl::read(context, paths, recursive))?.stdout;
    Ok(Acl::parse(&listing).iter().map(|acl| (acl.path(), acl.describe())).collect())
}

/// Leaves the files that are named with no more than their modes. It takes `recursive`.
#[function]
fn wipefacls(context: &Context, args: Args, kwargs: Kwargs) -> Result<bool> {
    change(context, &["-b"], args, kwargs)
}

/// Adds or changes an entry: `acl.modfacl default:user ann rwx /srv/www`. It takes `recursive`, and
/// `raise_err` to make an error of a failure.
#[function]
fn modfacl(
    context: &Context,
    acl_type: String,
    #[default("")] acl_name: String,
    #[default("")] perms: String,
    args: Args,
    kwargs: Kwargs,
) -> Result<bool> {
    let entry = Kind::required(&acl_type)?.entry(&acl_name, Some(&perms))?;
    change(context, &["-m", &entry], args, kwargs)
}

/// Removes an entry: `acl.delfacl user ann /srv/www`. It takes `recursive`.
#[function]
fn delfacl(
    context: &Context,
    acl_type: String,
    #[default("")] acl_name: String,
    args: Args,
    kwargs: Kwargs,
) -> Result<bool> {
    change(context, &["-x", &Kind::required(&acl_type)?.entry(&acl_name, None)?], args, kwargs)
}
