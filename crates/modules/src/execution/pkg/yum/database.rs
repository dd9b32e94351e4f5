//! What rpm knows.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::fs;
use std::rc::Rc;

use jiff::Timestamp;
use saltire_value::{Map, Value};

use super::{Yum, architecture};
use crate::execution::pkg::packages::{Cached, Stamp};
use crate::execution::pkg::version::Scheme;
use crate::execution::pkg::{Packages, Target};
use crate::{Error, Result, system};

const LISTING: &str = "%{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n";

/// The files that hold the packages, for each of rpm's back ends. Readers write to the others.
const FILES: [&str; 4] = ["rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"];

/// Salt's name for each of rpm's fields.
const DETAILS: [(&str, &str); 22] = [
    ("name", "%{NAME}"),
    ("relocations", "%|PREFIXES?{[%{PREFIXES} ]}:{(not relocatable)}|"),
    ("version", "%{VERSION}"),
    ("vendor", "%{VENDOR}"),
    ("release", "%{RELEASE}"),
    ("epoch", "%|EPOCH?{%{EPOCH}}|"),
    ("build_date_time_t", "%{BUILDTIME}"),
    ("build_date", "%{BUILDTIME}"),
    ("install_date_time_t", "%{INSTALLTIME}"),
    ("install_date", "%{INSTALLTIME}"),
    ("build_host", "%{BUILDHOST}"),
    ("group", "%{GROUP}"),
    ("source_rpm", "%{SOURCERPM}"),
    ("size", "%{LONGSIZE}"),
    ("arch", "%{ARCH}"),
    ("license", "%|LICENSE?{%{LICENSE}}|"),
    ("signature", "%|DSAHEADER?{%{DSAHEADER:pgpsig}}:{%{RSAHEADER:pgpsig}}|"),
    ("packager", "%|PACKAGER?{%{PACKAGER}}|"),
    ("url", "%|URL?{%{URL}}|"),
    ("summary", "%{SUMMARY}"),
    ("edition", "%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}"),
    ("description", "%{DESCRIPTION}"),
];

#[derive(Default)]
struct Database {
    folder: OnceCell<String>,
    packages: Cached<Packages>,
}

impl Yum<'_> {
    pub(super) fn database(&self) -> Result<Rc<Packages>> {
        let database = self.context.memo::<Database>();
        let ask = || self.rpm().args(["--eval", "%{_dbpath}"]).read().unwrap_or_default();
        let folder = database.folder.get_or_init(ask);
        let files = FILES.iter().flat_map(|file| fs::metadata(format!("{folder}/{file}")));
        let stamps = files.filter(|file| file.len() > 0).map(Stamp::from).collect();
        database.packages.get(stamps, || {
            let query = ["-qa", "--nodigest", "--nosignature", "--queryformat", LISTING];
            let mut packages = Packages::default();
            let listing = self.rpm().args(query).read()?;
            for (name, version) in listing.lines().filter_map(|line| self.parse_line(line)) {
                packages.add(&name, version);
            }
            Ok(packages)
        })
    }

    fn parse_line<'a>(&self, line: &'a str) -> Option<(String, &'a str)> {
        let [name, arch, version] = system::words(line)[..] else { return None };
        let version = version.strip_prefix("0:").unwrap_or(version);
        Some((architecture::qualified(name, arch, &self.osarch), version))
    }

    pub(super) fn read_archive(&self, file: &str) -> Result<Target> {
        let output = self.rpm().args(["-qp", "--queryformat", LISTING, file]).call()?;
        let (name, version) = self.parse_line(&output.stdout).ok_or_else(|| {
            Error::Execution(format!("Unable to get info for {file}: {}", output.stderr))
        })?;
        Ok(Target { source: Some(file.to_owned()), ..Target::new(&name, Some(&version.into()))? })
    }

    pub(super) fn describe(&self, names: &[String]) -> Result<Map> {
        let wanted = &self.options.attributes;
        let is_wanted = |key: &str| wanted.is_empty() || wanted.iter().any(|it| it == key);
        if !DETAILS.iter().any(|(key, _)| is_wanted(key)) {
            return Err(Error::Execution("No valid attributes found.".to_owned()));
        }
        // rpm prints its complaints among the records, which is why each has a mark at both ends.
        let format = format!("\x02{}\x01", DETAILS.map(|(_, field)| field).join("\x01"));
        let query = [if names.is_empty() { "-qa" } else { "-q" }, "--queryformat", &format];
        let listing = self.rpm().args(query).args(names).may_fail().call()?.stdout;
        let records = listing.split('\x02').skip(1).map(|record| {
            let fields = DETAILS.iter().zip(record.split('\x01'));
            let fields =
                fields.filter(|((key, _), _)| is_wanted(key) || ["name", "edition"].contains(key));
            fields.filter_map(|((key, _), text)| detail(key, text.trim())).collect::<Map>()
        });
        Ok(by_name(records.collect(), self.options.all_versions))
    }
}

fn detail<'a>(key: &'a str, text: &str) -> Option<(&'a str, Value)> {
    Some(match key {
        _ if text.is_empty() => return None,
        "source_rpm" => ("source", text.into()),
        "build_date_time_t" | "install_date_time_t" => (key, text.parse::<i64>().ok()?.into()),
        "build_date" | "install_date" => {
            (key, Timestamp::from_second(text.parse().ok()?).ok()?.to_string().into())
        }
        _ => (key, text.into()),
    })
}

/// The newest version of each package, or a list of them all.
fn by_name(mut records: Vec<Map>, all_versions: bool) -> Map {
    records.sort_by(|left, right| {
        let [left, right] = [left, right].map(|it| it.get_str("edition").unwrap_or_default());
        Scheme::Rpm.compare(right, left, false).unwrap_or(Ordering::Equal)
    });
    let mut packages = Map::new();
    for mut record in records {
        let name = record.remove("name").unwrap_or_default();
        if name.as_str() == Some("gpg-pubkey") {
            continue;
        }
        if !all_versions {
            record.remove("edition");
            packages.entry(name).or_insert(record.into());
        } else if let Value::List(all) = packages.entry(name).or_insert(Value::List(Vec::new())) {
            all.push(record.into());
        }
    }
    packages
}
