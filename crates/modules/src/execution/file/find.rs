//! `file.find`.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::fs::{self, Metadata};
use std::ops::RangeInclusive;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use saltire_value::pattern::{Flags, Regex};
use saltire_value::{Value, python};

use super::content::hash;
use super::inspect::kind_names;
use super::owners::{group_name, user_name};
use super::text_of;
use crate::error::{os_error, warn_unused};
use crate::files::edit::{Document, Reading};
use crate::files::{Account, Entry, expand_user, paths, tree};
use crate::function::{Args, Function, Kwargs};
use crate::{Context, Error, Result, function, functions};

const KINDS: &str = "bcdflps";

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![find]
}

/// Returns, sorted, the paths at and beneath `path` that pass every test. `path` may have wildcards.
///
/// The tests are `name` and `iname` (wildcards); `regex` and `iregex` (on the name); `type` (letters
/// of `bcdflps`); `owner` and `group`; `size` (as `+10m` or `-1k`); `mtime` (older than `1w2d`, or
/// newer than `-3h`); `grep` (a regular expression in the content); `mindepth` and `maxdepth`.
///
/// `print` lists what to return instead, from `path`, `name`, `type`, `size`, `mode`, `mtime`, `user`,
/// `group` and `md5`. `delete` removes what is found of the types that it gives, unless `test` is set.
#[function(refuses = "exec")]
fn find(context: &Context, path: String, args: Args, mut kwargs: Kwargs) -> Result<Value> {
    if args.0.contains(&"delete".into()) {
        kwargs.0.insert("delete", "f");
    } else if args.0.contains(&"print".into()) {
        kwargs.0.insert("print", "path");
    } else {
        args.0.iter().for_each(|word| warn_unused(&python::str(word)));
    }
    if kwargs.0.contains_key("exec") {
        return Err(Error::unsupported("exec"));
    }
    let min_depth = kwargs.take::<Option<i64>>("mindepth")?.unwrap_or(0);
    let max_depth = kwargs.take::<Option<i64>>("maxdepth")?;
    let max_depth = max_depth.map(|depth| usize::try_from(depth).unwrap_or(0));
    let search = match Search::new(context, kwargs) {
        Ok(search) => search,
        Err(complaint) => return Ok(format!("error: {complaint}").into()),
    };
    let mut results = Vec::new();
    for root in paths::glob(&expand_user(&path))? {
        let mut visit = |path: &Path, entry: Entry| {
            let depth = path.strip_prefix(&root).map_or(0, |rest| rest.iter().count());
            let found = Found { path, entry, metadata: OnceCell::new() };
            if depth as i64 >= min_depth { search.visit(&found, &mut results) } else { Ok(()) }
        };
        visit(&root, Entry::at(root.components().as_path(), false))?;
        tree::walk(&root, max_depth, &mut |item| visit(item.path, item.entry))?;
    }
    results.sort_by(order);
    Ok(results.into())
}

/// Python's order. An owner may be a name or a number, which it would not compare.
fn order(one: &Value, other: &Value) -> Ordering {
    if let (Value::List(one), Value::List(other)) = (one, other) {
        let first = one.iter().zip(other).map(|(a, b)| order(a, b)).find(|order| order.is_ne());
        return first.unwrap_or(one.len().cmp(&other.len()));
    }
    python::compare(one, other).unwrap_or(one.type_name().cmp(other.type_name()))
}

#[derive(Default)]
struct Search {
    tests: Vec<Test>,
    actions: Vec<Action>,
    is_dry_run: bool,
}

enum Test {
    Name(Regex),
    Kind(String),
    Owner(Vec<u32>),
    Group(Vec<u32>),
    Size(RangeInclusive<u64>),
    Changed(RangeInclusive<f64>),
    Content(Regex),
}

enum Action {
    Print(Vec<String>),
    Delete,
}

struct Found<'a> {
    path: &'a Path,
    entry: Entry<'a>,
    metadata: OnceCell<Option<Metadata>>,
}

impl Search {
    fn new(context: &Context, mut options: Kwargs) -> Result<Self, String> {
        let mut search = Self { is_dry_run: options.flag("test", false), ..Self::default() };
        for (key, value) in &options.0 {
            match python::str(key) {
                key if key.starts_with('_') => {}
                key if value.is_truthy() => search.add(context, &key, &python::str(value))?,
                key => return Err(format!("missing value for \"{key}\" option")),
            }
        }
        if search.actions.is_empty() {
            search.actions.push(Action::Print(vec!["path".into()]));
        }
        search.tests.sort_by_key(|test| matches!(test, Test::Content(_)));
        Ok(search)
    }

    fn add(&mut self, context: &Context, key: &str, value: &str) -> Result<(), String> {
        let regex = |pattern: &str, flags| {
            Regex::with_flags(pattern, flags)
                .map_err(|_| format!("invalid regular expression: \"{value}\""))
        };
        let wildcards = || value.replace('.', r"\.").replace('?', ".?").replace('*', ".*") + "$";
        self.tests.push(match key.to_lowercase().as_str() {
            "name" => Test::Name(regex(&wildcards(), Flags::default())?),
            "iname" => Test::Name(regex(&wildcards(), Flags::IGNORECASE)?),
            "regex" => Test::Name(regex(value, Flags::default())?),
            "iregex" => Test::Name(regex(value, Flags::IGNORECASE)?),
            "grep" => Test::Content(regex(value, Flags::default())?),
            "type" => Test::Kind(kinds(value)?),
            "owner" => Test::Owner(ids(value, "user", |name| Account::user(context, name))?),
            "group" => Test::Group(ids(value, "group", |name| Account::group(context, name))?),
            "size" => Test::Size(sizes(value).ok_or(format!("invalid size: \"{value}\""))?),
            "mtime" => {
                Test::Changed(period(value).ok_or(format!("invalid time interval: '{value}'"))?)
            }
            "delete" => {
                self.actions.push(Action::Delete);
                Test::Kind(kinds(if value.contains('a') { KINDS } else { value })?)
            }
            "print" => {
                self.actions.push(Action::Print(words(value).map(String::from).collect()));
                return Ok(());
            }
            _ => return Err(format!("invalid option \"{key}\"")),
        });
        Ok(())
    }

    fn visit(&self, found: &Found, results: &mut Vec<Value>) -> Result<()> {
        for test in &self.tests {
            if !found.passes(test)? {
                return Ok(());
            }
        }
        for action in &self.actions {
            match action {
                Action::Print(fields) => {
                    let mut values: Vec<_> =
                        fields.iter().filter_map(|field| found.field(field)).collect();
                    results.push(if values.len() == 1 { values.remove(0) } else { values.into() });
                }
                Action::Delete if self.is_dry_run => results.push(text_of(found.path)),
                Action::Delete => match tree::remove(found.entry) {
                    Ok(()) => results.push(text_of(found.path)),
                    Err(error) => tracing::error!("Not deleted: {}", os_error(&error, found.path)),
                },
            }
        }
        Ok(())
    }
}

impl Found<'_> {
    /// Of what a link points to, unless it is broken. `None` if the file has gone.
    fn metadata(&self) -> Option<&Metadata> {
        let read = || fs::metadata(self.path).or_else(|_| fs::symlink_metadata(self.path)).ok();
        self.metadata.get_or_init(read).as_ref()
    }

    fn name(&self) -> String {
        paths::split(&self.path.to_string_lossy()).1.to_owned()
    }

    fn passes(&self, test: &Test) -> Result<bool> {
        let has = |holds: &dyn Fn(&Metadata) -> bool| self.metadata().is_some_and(holds);
        Ok(match test {
            Test::Name(regex) => regex.matches_start(&self.name())?,
            Test::Kind(kinds) => has(&|file| kinds.contains(kind_names(file).0)),
            Test::Owner(ids) => has(&|file| ids.contains(&file.uid())),
            Test::Group(ids) => has(&|file| ids.contains(&file.gid())),
            Test::Size(sizes) => has(&|file| sizes.contains(&file.size())),
            Test::Changed(period) => has(&|file| period.contains(&(file.mtime() as f64))),
            Test::Content(regex) => {
                has(&Metadata::is_file)
                    && regex.search(&Document::open(self.path, Reading::Utf8)?.text)?
            }
        })
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(match name {
            "path" => text_of(self.path),
            "name" => self.name().into(),
            "size" => self.metadata()?.size().into(),
            "type" => kind_names(self.metadata()?).0.to_string().into(),
            "mode" => (self.metadata()?.mode() & 0o777).into(),
            "mtime" => self.metadata()?.mtime().into(),
            "user" => user_name(self.metadata()?.uid()),
            "group" => group_name(self.metadata()?.gid()),
            "md5" if self.metadata()?.is_file() => hash(self.path, "md5").ok().into(),
            "md5" => "".into(),
            _ => {
                warn_unused(&format!("print={name}"));
                return None;
            }
        })
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty())
}

fn kinds(list: &str) -> Result<String, String> {
    let letters: String = words(list).collect();
    match letters.chars().find(|letter| !KINDS.contains(*letter)) {
        Some(unknown) => Err(format!("invalid file type \"{unknown}\"")),
        None => Ok(letters),
    }
}

fn ids(
    list: &str,
    noun: &str,
    look_up: impl Fn(Option<&Value>) -> Result<Option<Account>>,
) -> Result<Vec<u32>, String> {
    let id = |name: &str| name.parse().ok().or_else(|| look_up(Some(&name.into())).ok()??.id);
    words(list).map(|name| id(name).ok_or(format!("no such {noun} \"{name}\""))).collect()
}

/// `+` is at least, `-` is at most, and otherwise the size is rounded down to the unit.
fn sizes(text: &str) -> Option<RangeInclusive<u64>> {
    let text = text.trim().to_lowercase();
    let amount = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let mut units = "bkmgt".chars().zip(0..).map(|(letter, power)| (letter, 1024_u64.pow(power)));
    let with_unit = units.find_map(|(letter, unit)| Some((amount.strip_suffix(letter)?, unit)));
    let (number, unit) = with_unit.unwrap_or((amount, 1));
    let size = (number.trim().parse::<f64>().ok()? * unit as f64) as u64;
    Some(match text.chars().next() {
        Some('+') => size..=u64::MAX,
        Some('-') => 0..=size,
        _ => size..=size.saturating_add(unit - 1),
    })
}

/// The times before an age such as `1w2d`, or with `-` since. The age is rounded down to its last unit.
fn period(text: &str) -> Option<RangeInclusive<f64>> {
    let text = text.trim().to_lowercase();
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (mut age, mut last_unit) = (0.0, None);
    for (letter, unit) in "wdhms".chars().zip([604_800.0, 86_400.0, 3600.0, 60.0, 1.0]) {
        if let Some((number, after)) = rest.split_once(letter) {
            age += number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)? * unit;
            (rest, last_unit) = (after, Some(unit));
        }
    }
    let unit = last_unit.filter(|_| rest.is_empty())?;
    let then = Timestamp::now().as_duration().as_secs_f64() - (age / unit).floor() * unit;
    Some(if text.starts_with('-') { then..=f64::MAX } else { f64::MIN..=then })
}
