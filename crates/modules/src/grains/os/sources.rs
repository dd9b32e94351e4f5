//! The places where a distribution describes itself.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::system::Machine;

/// Files that are named like a distribution's release file, and are not.
const NOT_RELEASE_FILES: [&str; 9] = [
    "board-release",
    "debian_version",
    "ec2_version",
    "iredmail-release",
    "lsb-release",
    "oem-release",
    "os-release",
    "plesk-release",
    "system-release",
];

/// The fields of os-release. Empty if the host has none.
pub struct OsRelease(HashMap<String, String>);

impl OsRelease {
    pub fn read(machine: &dyn Machine) -> Self {
        let text = machine.read("/etc/os-release").or_else(|| machine.read("/usr/lib/os-release"));
        let Some(text) = text else { return Self(HashMap::new()) };
        let defaults = [("NAME", "Linux"), ("ID", "linux"), ("PRETTY_NAME", "Linux")];
        let fields =
            defaults.into_iter().chain(text.lines().filter_map(|line| line.split_once('=')));
        Self(fields.map(|(name, value)| (name.to_owned(), unquote(value))).collect())
    }

    pub fn get(&self, field: &str) -> Option<&str> {
        self.0.get(field).map(String::as_str)
    }

    /// The vendor and the version in `CPE_NAME`, in either of its notations.
    pub fn cpe(&self) -> Option<(&str, &str)> {
        match self.get("CPE_NAME")?.split(':').collect::<Vec<_>>()[..] {
            ["cpe", "2.3", _, vendor, _, "*", ..] => Some((vendor, "")),
            ["cpe", "2.3", _, vendor, _, version, ..] => Some((vendor, version)),
            ["cpe", part, vendor, _, version, ..] if part.starts_with('/') => {
                Some((vendor, version))
            }
            _ => None,
        }
    }

    /// From a `VERSION` such as "9.4 (Plow)" or "14.04, Trusty Tahr".
    fn codename_in_version(&self) -> Option<&str> {
        let version = self.get("VERSION")?;
        version.match_indices(['(', ',']).find_map(|(at, mark)| {
            let words =
                version.get(at + 1..)?.split(|letter: char| letter.is_ascii_digit()).next()?;
            let name = if mark == "(" { words.rsplit_once(')')?.0 } else { words.trim_start() };
            Some(name).filter(|name| !name.is_empty())
        })
    }
}

fn unquote(value: &str) -> String {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let mut letters = inside('"').or_else(|| inside('\'')).unwrap_or(value).chars().peekable();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        text.push(
            letters.next_if(|&next| letter == '\\' && "\\$\"'`".contains(next)).unwrap_or(letter),
        );
    }
    text
}

/// The fields of /etc/lsb-release, as grains. Salt cuts each value at its first odd character.
pub fn lsb_release(machine: &dyn Machine) -> Vec<(String, String)> {
    let grain = |line: &str| {
        let (name, value) = line.strip_prefix("DISTRIB_")?.split_once('=')?;
        let value = value.strip_prefix(['"', '\'']).unwrap_or(value);
        let odd = |letter: char| !(letter.is_alphanumeric() || " \t._-".contains(letter));
        let value = value.split(odd).next().filter(|value| !value.is_empty())?;
        matches!(name, "ID" | "RELEASE" | "CODENAME" | "DESCRIPTION")
            .then(|| (format!("lsb_distrib_{}", name.to_lowercase()), value.trim_end().to_owned()))
    };
    machine.read("/etc/lsb-release").unwrap_or_default().lines().filter_map(grain).collect()
}

/// A line such as "CentOS Linux release 7.9.2009 (Core)", taken apart.
#[derive(Default)]
struct Banner {
    name: String,
    version: String,
    codename: String,
}

impl Banner {
    fn parse(line: &str) -> Self {
        let line = line.trim();
        let bracketed = line.rsplit_once(')').and_then(|(head, _)| {
            let mut openings = head.match_indices('(');
            openings.find_map(|(at, _)| Self::with_version(head.get(..at)?, head.get(at + 1..)?))
        });
        bracketed
            .or_else(|| Self::with_version(line, ""))
            .unwrap_or_else(|| Self { name: line.to_owned(), ..Self::default() })
    }

    /// If `text` is a name and then a version, which starts with a digit.
    fn with_version(text: &str, codename: &str) -> Option<Self> {
        let text = text.trim_end();
        let text = text.strip_suffix(" LTS").unwrap_or(text);
        let head = text
            .trim_end_matches(|letter| matches!(letter, '0'..='9' | 'a'..='z' | '.' | '+' | '-'));
        let start = text
            .char_indices()
            .find(|&(at, letter)| at >= head.len().max(1) && letter.is_ascii_digit());
        let (name, version) = text.split_at(start?.0);
        let name = name.trim_end();
        Some(Self {
            name: name.strip_suffix("release").unwrap_or(name).trim_end().to_owned(),
            version: version.to_owned(),
            codename: codename.to_owned(),
        })
    }
}

/// What can be pieced together when os-release and lsb-release leave a gap. It may run a program,
/// so nothing is looked at until it is needed.
pub struct Fallback<'a> {
    machine: &'a dyn Machine,
    os_release: &'a OsRelease,
    lsb_report: OnceCell<String>,
}

impl<'a> Fallback<'a> {
    pub fn new(machine: &'a dyn Machine, os_release: &'a OsRelease) -> Self {
        Self { machine, os_release, lsb_report: OnceCell::new() }
    }

    pub fn name(&self) -> String {
        self.lsb("Distributor ID").unwrap_or_else(|| self.release_file().name)
    }

    /// The most precise of the versions on offer.
    pub fn version(&self) -> String {
        let field = |name| self.os_release.get(name).unwrap_or_default();
        let is_debian = field("ID_LIKE").split(' ').chain([field("ID")]).any(|id| id == "debian");
        let debian = self.machine.read_trimmed("/etc/debian_version").filter(|_| is_debian);
        let offers = [
            field("VERSION_ID").to_owned(),
            self.lsb("Release").unwrap_or_default(),
            self.release_file().version,
            Banner::parse(field("PRETTY_NAME")).version,
            Banner::parse(&self.lsb("Description").unwrap_or_default()).version,
            debian.unwrap_or_default(),
        ];
        let offers = offers.into_iter().filter(|version| !version.is_empty());
        offers.rev().max_by_key(|version| version.matches('.').count()).unwrap_or_default()
    }

    pub fn codename(&self) -> String {
        let release = self.os_release;
        let stated = release.get("VERSION_CODENAME").or_else(|| release.get("UBUNTU_CODENAME"));
        let stated = stated.or_else(|| release.codename_in_version()).map(str::to_owned);
        stated.or_else(|| self.lsb("Codename")).unwrap_or_else(|| self.release_file().codename)
    }

    fn lsb(&self, field: &str) -> Option<String> {
        let report = self
            .lsb_report
            .get_or_init(|| self.machine.ask("lsb_release", &["-a"]).unwrap_or_default());
        let value = report.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// The first file with a name like /etc/centos-release that says anything.
    fn release_file(&self) -> Banner {
        let mut files = self.machine.list("/etc");
        files.retain(|file| {
            let stem = file.strip_suffix("release").or_else(|| file.strip_suffix("version"));
            let stem = stem.and_then(|stem| stem.strip_suffix(['-', '_']));
            stem.is_some_and(|stem| {
                stem.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            }) && !NOT_RELEASE_FILES.contains(&file.as_str())
        });
        files.sort();
        let banner =
            |file| self.machine.read(&format!("/etc/{file}"))?.lines().next().map(Banner::parse);
        files.iter().find_map(banner).unwrap_or_default()
    }
}
