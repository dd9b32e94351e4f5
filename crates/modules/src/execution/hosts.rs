//! The file of host names: `/etc/hosts`, or what the setting `hosts.file` names.

use std::path::Path;

use indexmap::IndexMap;
use saltire_value::{Map, Value, list, map, python};

use super::config;
use crate::files::edit::Document;
use crate::function::{Function, one_or_many};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![list_hosts, get_ip, get_alias, has_pair, set_host, add_host, rm_host, set_comment]
}

/// Each address in the hosts file, with its `aliases` and its `comment`, and each line of comment.
///
/// The file is `/etc/hosts`, unless the setting `hosts.file` names another.
#[function]
fn list_hosts(context: &Context) -> Result<Map> {
    let listed = Hosts::open(context)?.entries().into_iter().map(|(key, entry)| match key {
        Key::Remark(number) => (format!("comment-{number}"), list![entry.comment]),
        Key::Address(address) => {
            let mut listed = map! { "aliases" => entry.names };
            listed.extend(entry.comment.map(|comment| ("comment".into(), comment.into())));
            (address, listed.into())
        }
    });
    Ok(listed.collect())
}

/// The first address that has the name `host`, or `''`.
#[function]
fn get_ip(context: &Context, host: String) -> Result<String> {
    Ok(Hosts::open(context)?.addresses_of(&host).into_iter().next().unwrap_or_default())
}

/// The names of an address.
#[function]
fn get_alias(context: &Context, ip: String) -> Result<Vec<String>> {
    Ok(Hosts::open(context)?.entry(&ip).names)
}

/// Whether an address has the name `alias`, or all the names in that list.
#[function]
fn has_pair(context: &Context, ip: String, alias: Value) -> Result<bool> {
    let entry = Hosts::open(context)?.entry(&ip);
    Ok(one_or_many(&alias).iter().all(|alias| entry.has(&python::str(alias))))
}

/// Gives an address just the names in `alias`, which has spaces between them. `''` removes it.
#[function]
fn set_host(context: &Context, ip: String, alias: String, comment: Option<String>) -> Result<bool> {
    edit(context, |hosts| hosts.set(&ip, &alias, comment.as_deref()).map(|()| true))
}

/// Adds a name to an address. As in Salt, the file is tidied to one line for each address.
#[function]
fn add_host(context: &Context, ip: String, alias: String) -> Result<bool> {
    edit(context, |hosts| hosts.add(&ip, &alias).map(|()| true))
}

/// Takes a name from an address. A line that is left without names goes too.
#[function]
fn rm_host(context: &Context, ip: String, alias: String) -> Result<bool> {
    edit(context, |hosts| {
        hosts.remove(&ip, &alias);
        Ok(true)
    })
}

/// Sets the comment on an address's line. Returns `False` if it has no line.
#[function]
fn set_comment(context: &Context, ip: String, comment: String) -> Result<bool> {
    edit(context, |hosts| hosts.set_comment(&ip, &comment))
}

fn edit(context: &Context, change: impl FnOnce(&mut Hosts) -> Result<bool>) -> Result<bool> {
    let mut hosts = Hosts::open(context)?;
    let answer = change(&mut hosts)?;
    hosts.save().map(|()| answer)
}

/// The file, with the edits that have yet to be saved.
pub(crate) struct Hosts {
    document: Document,
    text: String,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Address(String),
    /// A whole line of comment, counted from 0.
    Remark(usize),
}

/// What all the lines of one address say.
#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) names: Vec<String>,
    pub(crate) comment: Option<String>,
}

impl Entry {
    /// `names` has spaces between them.
    pub(crate) fn has(&self, names: &str) -> bool {
        !names.trim().is_empty() && names.split_whitespace().all(|name| self.has_one(name))
    }

    pub(crate) fn has_any(&self, names: &str) -> bool {
        names.split_whitespace().any(|name| self.has_one(name))
    }

    fn has_one(&self, name: &str) -> bool {
        self.names.iter().any(|held| held == name)
    }
}

/// A line that is neither blank nor only a comment.
struct Line<'a> {
    address: &'a str,
    names: Vec<&'a str>,
    comment: Option<&'a str>,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (words, comment) = line.split_once('#').unwrap_or((line, ""));
        let mut words = words.split_whitespace();
        let comment = Some(comment.trim()).filter(|comment| !comment.is_empty());
        Some(Self { address: words.next()?, names: words.collect(), comment })
    }
}

fn line(address: &str, names: &str, comment: Option<&str>) -> String {
    let comment = comment.map(|comment| format!("\t\t# {comment}")).unwrap_or_default();
    format!("{}\n", format!("{address}\t\t{names}{comment}").trim_end())
}

/// Refuses what would be read back as something else.
fn check(what: &str, text: &str, is_unfit: impl Fn(char) -> bool) -> Result<()> {
    if text.trim().is_empty() || text.contains(|it| "\n\r\0".contains(it) || is_unfit(it)) {
        let text = python::repr(&text.into());
        return Err(Error::Invocation(format!("{text} cannot be {what} in a hosts file")));
    }
    Ok(())
}

fn check_pair(address: &str, names: &str) -> Result<()> {
    check("an address", address, |it| it == '#' || it.is_whitespace())?;
    check("a name", names, |it| it == '#')
}

fn check_comment(comment: &str) -> Result<()> {
    if comment.trim().is_empty() { Ok(()) } else { check("a comment", comment, |_| false) }
}

impl Hosts {
    pub(crate) fn open(context: &Context) -> Result<Self> {
        let path = config::lookup(context, "hosts.file")?.unwrap_or_default();
        let path = path.as_str().filter(|path| !path.is_empty());
        let path = path.ok_or_else(|| Error::Execution("'hosts.file' must be a path".into()))?;
        let document = Document::open_or_empty(Path::new(path))?;
        Ok(Self { text: document.text.clone(), document })
    }

    pub(crate) fn save(&self) -> Result<()> {
        if self.text == self.document.text { Ok(()) } else { self.document.save(&self.text, None) }
    }

    fn entries(&self) -> IndexMap<Key, Entry> {
        let (mut entries, mut remarks) = (IndexMap::<Key, Entry>::new(), 0);
        for text in self.text.lines().map(str::trim).filter(|text| !text.is_empty()) {
            let Some(Line { address, names, comment }) = Line::parse(text) else {
                entries.entry(Key::Remark(remarks)).or_default().comment = Some(text.to_owned());
                remarks += 1;
                continue;
            };
            let entry = entries.entry(Key::Address(address.to_owned())).or_default();
            entry.names.extend(names.into_iter().map(str::to_owned));
            entry.comment = comment.map(str::to_owned).or(entry.comment.take());
        }
        entries
    }

    pub(crate) fn entry(&self, address: &str) -> Entry {
        self.entries().swap_remove(&Key::Address(address.to_owned())).unwrap_or_default()
    }

    pub(crate) fn addresses_of(&self, names: &str) -> Vec<String> {
        let address = |(key, entry): (Key, Entry)| match key {
            Key::Address(address) if entry.has_any(names) => Some(address),
            _ => None,
        };
        self.entries().into_iter().filter_map(address).collect()
    }

    pub(crate) fn add(&mut self, address: &str, names: &str) -> Result<()> {
        check_pair(address, names)?;
        if !self.entry(address).has(names) {
            self.tidy(address, |entry| {
                for name in names.split_whitespace() {
                    if !entry.has_one(name) {
                        entry.names.push(name.to_owned());
                    }
                }
            });
        }
        Ok(())
    }

    pub(crate) fn set_comment(&mut self, address: &str, comment: &str) -> Result<bool> {
        check_comment(comment)?;
        let Some(old) = self.entries().swap_remove(&Key::Address(address.to_owned())) else {
            return Ok(false);
        };
        if old.comment.unwrap_or_default() != comment.trim() {
            self.tidy(address, |entry| entry.comment = Some(comment.to_owned()));
        }
        Ok(true)
    }

    /// Changes one entry, and writes every entry afresh.
    fn tidy(&mut self, address: &str, change: impl FnOnce(&mut Entry)) {
        let mut entries = self.entries();
        change(entries.entry(Key::Address(address.to_owned())).or_default());
        let lines = entries.into_iter().map(|(key, Entry { names, comment })| match key {
            Key::Address(address) => line(&address, &names.join(" "), comment.as_deref()),
            Key::Remark(_) => comment.unwrap_or_default() + "\n",
        });
        self.text = lines.collect();
    }

    pub(crate) fn set(&mut self, address: &str, names: &str, comment: Option<&str>) -> Result<()> {
        let mut new = None;
        if !names.trim().is_empty() {
            check_pair(address, names)?;
            comment.map(check_comment).transpose()?;
            new = Some(line(address, names, comment.filter(|comment| !comment.is_empty())));
        }
        self.replace_lines(address, |_| new.take());
        if let Some(new) = new {
            if !self.text.is_empty() && !self.text.ends_with('\n') {
                self.text.push('\n');
            }
            self.text += &new;
        }
        Ok(())
    }

    pub(crate) fn remove(&mut self, address: &str, names: &str) {
        if !self.entry(address).has_any(names) {
            return;
        }
        self.replace_lines(address, |old| {
            let stays = |held: &&&str| !names.split_whitespace().any(|name| name == **held);
            // The space after the last name is Salt's.
            let kept: String = old.names.iter().filter(stays).flat_map(|it| [*it, " "]).collect();
            let comment = old.comment.map(|comment| format!("# {comment}")).unwrap_or_default();
            (!kept.is_empty()).then(|| format!("{address}\t\t{kept}{comment}\n"))
        });
    }

    /// Leaves the lines of other addresses as they are.
    fn replace_lines(&mut self, address: &str, mut new: impl FnMut(Line) -> Option<String>) {
        let lines = self.text.split_inclusive('\n').filter_map(|text| match Line::parse(text) {
            Some(line) if line.address == address => new(line),
            _ => Some(text.to_owned()),
        });
        self.text = lines.collect();
    }
}
