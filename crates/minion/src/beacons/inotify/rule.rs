//! What is asked for one path under `files`.

use std::path::{Path, PathBuf};

use nix::libc;
use nix::sys::inotify::AddWatchFlags as Mask;
use saltire_value::pattern::{Glob, Regex, python_regex};
use saltire_value::{Value, python};

use crate::beacons::Result;
use crate::beacons::settings::Settings;

pub const EXCL_UNLINK: Mask = Mask::from_bits_retain(libc::IN_EXCL_UNLINK);

const NAMES: [(&str, Mask); 17] = [
    ("access", Mask::IN_ACCESS),
    ("attrib", Mask::IN_ATTRIB),
    ("close_nowrite", Mask::IN_CLOSE_NOWRITE),
    ("close_write", Mask::IN_CLOSE_WRITE),
    ("create", Mask::IN_CREATE),
    ("delete", Mask::IN_DELETE),
    ("delete_self", Mask::IN_DELETE_SELF),
    ("excl_unlink", EXCL_UNLINK),
    ("ignored", Mask::IN_IGNORED),
    ("modify", Mask::IN_MODIFY),
    ("moved_from", Mask::IN_MOVED_FROM),
    ("moved_to", Mask::IN_MOVED_TO),
    ("move_self", Mask::IN_MOVE_SELF),
    ("oneshot", Mask::IN_ONESHOT),
    ("onlydir", Mask::IN_ONLYDIR),
    ("open", Mask::IN_OPEN),
    ("unmount", Mask::IN_UNMOUNT),
];

/// As an event gives it, such as `IN_CREATE|IN_ISDIR`.
pub fn change_name(change: Mask) -> String {
    let named = NAMES.iter().find(|(_, mask)| change.contains(*mask));
    let name = named.map_or("q_overflow", |(name, _)| name).to_uppercase();
    format!("IN_{name}{}", if change.contains(Mask::IN_ISDIR) { "|IN_ISDIR" } else { "" })
}

pub struct Rule {
    pub path: PathBuf,
    pub mask: Mask,
    pub recurse: bool,
    pub auto_add: bool,
    exclusions: Vec<Exclusion>,
}

enum Exclusion {
    Prefix(String),
    Glob(Glob),
    Regex(Regex),
}

pub fn fault(rest: &str) -> String {
    format!("Configuration for inotify beacon {rest}.")
}

impl Rule {
    pub fn new(path: &Value, options: Value, settings: &Settings) -> Result<Self> {
        let mut options =
            options.into_map().ok_or_else(|| fault("must be a list of dictionaries"))?;
        if ["mask", "recurse", "auto_add"].into_iter().all(|key| options.get(key).is_none()) {
            return Err(fault("must contain mask, recurse or auto_add items"));
        }
        let mut switch = |key| {
            let on = options.remove(key).map_or(Some(false), |value| value.as_bool());
            on.ok_or_else(|| fault(&format!("{key} must be boolean")))
        };
        let (auto_add, recurse) = (switch("auto_add")?, switch("recurse")?);
        let usual = Mask::IN_CREATE | Mask::IN_DELETE | Mask::IN_MODIFY;
        let mask = options.remove("mask").map_or(Ok(usual), |names| mask(&names))?;
        let excluded = options.remove("exclude").unwrap_or_default();
        if excluded.is_truthy() && excluded.as_list().is_none() {
            return Err(fault("exclude must be list"));
        }
        let exclusions = excluded.as_list().unwrap_or_default().iter().map(Exclusion::new);
        settings.warn_unused(options.keys().cloned());

        let path: PathBuf = Path::new(&python::str(path)).components().collect();
        if path.is_relative() {
            return Err(fault(&format!("needs an absolute path, not '{}'", path.display())));
        }
        Ok(Self { path, mask, recurse, auto_add, exclusions: exclusions.collect::<Result<_>>()? })
    }

    /// Following folders as they come and move takes more than is to be reported. The kernel is not
    /// told of `oneshot`, as a watch may serve several rules.
    pub fn kernel_mask(&self) -> Mask {
        let passed_on = Mask::IN_ALL_EVENTS | Mask::IN_ONLYDIR | EXCL_UNLINK;
        let mut mask = self.mask & passed_on | Mask::IN_DELETE_SELF;
        mask.set(Mask::from_bits_retain(libc::IN_MASK_ADD), true);
        if self.recurse || self.auto_add {
            mask |= Mask::IN_CREATE | Mask::IN_MOVE;
        }
        mask
    }

    /// As in Salt, the end of a watch is reported whatever the mask.
    pub fn wants(&self, path: &Path, change: Mask) -> bool {
        let path = path.to_string_lossy();
        change.intersects(self.mask | Mask::IN_IGNORED | Mask::IN_UNMOUNT)
            && !self.exclusions.iter().any(|exclusion| match exclusion {
                Exclusion::Prefix(prefix) => path.starts_with(prefix),
                Exclusion::Glob(glob) => glob.matches(&path),
                Exclusion::Regex(regex) => regex.search(&path).unwrap_or(false),
            })
    }

    /// Whether a folder is excluded with all that is in it, and so needs no watch.
    pub fn passes_over(&self, folder: &Path) -> bool {
        let path = folder.to_string_lossy();
        self.exclusions.iter().any(|exclusion| match exclusion {
            Exclusion::Prefix(prefix) => path.starts_with(prefix),
            Exclusion::Glob(glob) => glob.as_str().ends_with('*') && glob.matches(&path),
            Exclusion::Regex(regex) => regex.matches_start(&path).unwrap_or(false),
        })
    }

    /// The change to report for something that came about where no watch could see it.
    pub fn stand_in(&self, is_folder: bool, is_replacement: bool) -> Option<Mask> {
        let (coming, writing) =
            ([Mask::IN_CREATE, Mask::IN_MOVED_TO], [Mask::IN_MODIFY, Mask::IN_CLOSE_WRITE]);
        let likeliest_first = match (is_folder, is_replacement) {
            (true, _) => coming.map(|change| change | Mask::IN_ISDIR).into(),
            (false, true) => [writing, coming].concat(),
            (false, false) => [coming, writing].concat(),
        };
        likeliest_first.into_iter().find(|change| self.mask.intersects(*change))
    }
}

fn mask(names: &Value) -> Result<Mask> {
    let named = |name: &Value| {
        let known = NAMES.iter().find(|(known, _)| name.as_str() == Some(known));
        known
            .map(|(_, mask)| *mask)
            .ok_or_else(|| fault(&format!("invalid mask option {}", python::str(name))))
    };
    names.as_list().ok_or_else(|| fault("mask must be list"))?.iter().map(named).collect()
}

impl Exclusion {
    /// Text, or `{text: {regex: True}}`.
    fn new(item: &Value) -> Result<Self> {
        let (pattern, options) =
            item.as_map().and_then(|item| item.first()).unwrap_or((item, &Value::Null));
        let pattern = python::str(pattern);
        if options.get("regex").is_some_and(Value::is_truthy) {
            let regex = python_regex(&pattern).map(Self::Regex);
            return regex.map_err(|error| format!("'{pattern}' is no regular expression: {error}"));
        }
        Ok(if pattern.contains('*') {
            Self::Glob(Glob::new(&pattern))
        } else {
            Self::Prefix(pattern)
        })
    }
}
