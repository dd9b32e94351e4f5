//! `/etc/fstab`.

use std::path::Path;

use saltire_value::{Map, Value, map, python};

use crate::error::fail;
use crate::function::one_or_many;
use crate::system::settings;
use crate::{Error, Result};

const FIELDS: [&str; 6] = ["device", "name", "fstype", "opts", "dump", "pass_num"];
const DEVICE: usize = 0;
const POINT: usize = 1;
const FSTYPE: usize = 2;
const OPTIONS: usize = 3;

/// Their devices tell one mount from another no better than their types do.
const KNOWN_BY_POINT: &str = "none tmpfs sysfs proc fusectl debugfs securityfs devtmpfs cgroup \
    nfs nfs4 glusterfs btrfs ceph";

/// The six fields of a line, as they are written.
pub(crate) struct Line([String; 6]);

/// What it takes to get a [`Line`] into the file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Placement {
    Present,
    New,
    Change,
}

/// The fields that tell whether a line of the file is about the same mount.
pub(crate) struct Identity(Vec<usize>);

fn escape(field: &str) -> String {
    field.replace("\\ ", " ").replace(' ', "\\040").replace('\t', "\\011").replace('\n', "\\012")
}

impl Line {
    pub(crate) fn new(
        device: &str,
        point: &str,
        fstype: &str,
        options: &[String],
        checks: [&Value; 2],
    ) -> Result<Self> {
        let [dump, pass] = checks.map(python::str);
        let fields = [device, point, fstype, &options.join(","), &dump, &pass].map(escape);
        match FIELDS.iter().zip(&fields).find(|(_, it)| it.is_empty() || it.starts_with('#')) {
            Some((name, field)) => {
                Err(Error::Invocation(format!("'{name}' cannot be '{field}' in the fstab")))
            }
            None => Ok(Self(fields)),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let fields: Vec<_> =
            text.split_whitespace().take_while(|it| !it.starts_with('#')).collect();
        let field = |index| (*fields.get(index).unwrap_or(&"0")).to_owned();
        (4..=6).contains(&fields.len()).then(|| Self(std::array::from_fn(field)))
    }

    fn written(&self) -> String {
        let [device, point, fstype, options, dump, pass] = &self.0;
        format!("{device}\t\t{point}\t{fstype}\t{options}\t{dump} {pass}")
    }

    fn agrees(&self, other: &Self, mut fields: impl Iterator<Item = usize>) -> bool {
        let sorted = |line: &Self| {
            let mut options: Vec<_> = line.0[OPTIONS].split(',').map(str::to_owned).collect();
            options.sort();
            options
        };
        fields.all(|it| {
            if it == OPTIONS { sorted(self) == sorted(other) } else { self.0[it] == other.0[it] }
        })
    }

    /// `match_on` is `auto`, a field's name, or a list of those.
    pub(crate) fn identity(&self, match_on: &Value) -> Result<Identity> {
        if match_on.as_str() == Some("auto") {
            let is_by_point = KNOWN_BY_POINT.split(' ').any(|fstype| fstype == self.0[FSTYPE]);
            return Ok(Identity(vec![if is_by_point { POINT } else { DEVICE }]));
        }
        let index = |name: &Value| FIELDS.iter().position(|field| name.as_str() == Some(field));
        match one_or_many(match_on).iter().map(index).collect::<Option<Vec<_>>>() {
            Some(fields) if !fields.is_empty() => Ok(Identity(fields)),
            _ => fail(format!("Unrecognized keys in match_on: \"{}\"", python::str(match_on))),
        }
    }

    fn put(&self, lines: &mut Vec<String>, identity: &Identity, replaces: bool) -> Placement {
        let mut placement = Placement::New;
        for text in lines.iter_mut() {
            let is_same = |old: &Self| self.agrees(old, identity.0.iter().copied());
            let Some(old) = Self::parse(text).filter(is_same) else { continue };
            if replaces && !self.agrees(&old, 0..FIELDS.len()) {
                (*text, placement) = (self.written(), Placement::Change);
            } else if placement == Placement::New {
                placement = Placement::Present;
            }
        }
        lines.extend((placement == Placement::New).then(|| self.written()));
        placement
    }
}

/// A file in the format of `/etc/fstab`.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub(crate) path: &'a str,
    /// Whether to leave the file as it is, and only say what would happen.
    pub(crate) test: bool,
}

impl Table<'_> {
    fn edit<T>(self, change: impl FnOnce(&mut Vec<String>) -> T) -> Result<T> {
        if self.test {
            Ok(change(&mut settings::read(self.path)?))
        } else {
            settings::edit(self.path, change)
        }
    }

    /// Adds a line. One about the same mount gives way to it, if it `replaces`.
    pub(crate) fn place(
        self,
        line: &Line,
        identity: &Identity,
        replaces: bool,
    ) -> Result<Placement> {
        if !Path::new(self.path).is_file() {
            return fail(format!("Bad config file \"{}\"", self.path));
        }
        self.edit(|lines| line.put(lines, identity, replaces))
    }

    /// Removes the lines for a mount point, or those of them with `device`, and says if there were any.
    pub(crate) fn remove(self, point: &str, device: Option<&str>) -> Result<bool> {
        let is_its = |Line(fields): Line| {
            Path::new(&fields[POINT]) == Path::new(&escape(point))
                && device.is_none_or(|device| fields[DEVICE] == escape(device))
        };
        self.edit(|lines| {
            lines.extract_if(.., |text| Line::parse(text).is_some_and(is_its)).count() > 0
        })
    }

    /// By mount point. One that comes again gets a `_` more each time.
    pub(super) fn describe(self) -> Result<Map> {
        let mut all = Map::new();
        for Line(fields) in settings::read(self.path)?.iter().filter_map(|text| Line::parse(text)) {
            let [device, mut point, fstype, options, dump, pass] = fields;
            while all.contains_key(point.as_str()) {
                point.push('_');
            }
            let entry = map! {
                "device" => device,
                "fstype" => fstype,
                "opts" => options.split(',').collect::<Value>(),
                "dump" => dump,
                "pass" => pass,
            };
            all.insert(point, entry);
        }
        Ok(all)
    }
}
