//! The locale, as Python would have settled on it, and the time zone.

use std::env;
use std::fs::File;
use std::os::unix::fs::FileExt;

use jiff::Timestamp;
use saltire_value::{Map, map};

use crate::system::{Machine, time_zone};

/// Where glibc's archive of locales records the place and the size of its table of names.
const ARCHIVE_NAMES_AT: u64 = 20;
const MAX_ARCHIVE_NAMES: u32 = 1 << 20;

pub fn info(machine: &dyn Machine) -> Map {
    let (language, encoding) = settle(machine, |name| env::var(name).ok()).unzip();
    let zone = time_zone();
    map! {
        "defaultlanguage" => language,
        "defaultencoding" => encoding,
        "detectedencoding" => "utf-8",
        "timezone" => zone.to_offset_info(Timestamp::now()).abbreviation(),
    }
}

/// The language and the encoding.
fn settle(
    machine: &dyn Machine,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<(String, String)> {
    let set = |name| variable(name).filter(|value| !value.is_empty());
    let wanted = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set).unwrap_or_default();
    let (name, modifier) = wanted.split_once('@').unwrap_or((&wanted, ""));
    let (language, codeset) = name.split_once('.').unwrap_or((name, ""));
    let codeset = codeset.to_lowercase().replace(['-', '_'], "");

    // Python trades the C locale for C.UTF-8, unless LC_ALL forbids, and calls that American.
    let american = || ("en_US".to_owned(), "UTF-8".to_owned());
    if (language, codeset.as_str()) == ("C", "utf8") {
        return Some(american());
    }
    let mut stored = language.to_owned();
    for (mark, part) in [('.', codeset.as_str()), ('@', modifier)] {
        if !part.is_empty() {
            stored = format!("{stored}{mark}{part}");
        }
    }
    if !is_installed(machine, &stored) {
        return set("LC_ALL").is_none().then(american);
    }
    let encoding = match (codeset.as_str(), codeset.strip_prefix("iso8859")) {
        (_, Some(part)) => format!("ISO8859-{part}"),
        ("utf8", _) => "UTF-8".to_owned(),
        ("", _) if modifier == "euro" => "ISO8859-15".to_owned(),
        ("", _) => "ISO8859-1".to_owned(),
        _ => name.rsplit('.').next()?.to_uppercase(),
    };
    Some((language.to_owned(), encoding))
}

fn is_installed(machine: &dyn Machine, locale: &str) -> bool {
    let archived =
        |names: Vec<u8>| names.split(|&byte| byte == 0).any(|name| name == locale.as_bytes());
    !locale.is_empty()
        && (machine.list("/usr/lib/locale").iter().any(|name| name == locale)
            || archived_names(machine).is_some_and(archived))
}

fn archived_names(machine: &dyn Machine) -> Option<Vec<u8>> {
    let archive = File::open(machine.path("/usr/lib/locale/locale-archive")).ok()?;
    let number = |at| {
        let mut bytes = [0; 4];
        archive.read_exact_at(&mut bytes, at).ok().map(|()| u32::from_ne_bytes(bytes))
    };
    let mut names = vec![0; number(ARCHIVE_NAMES_AT + 4)?.min(MAX_ARCHIVE_NAMES) as usize];
    archive.read_exact_at(&mut names, number(ARCHIVE_NAMES_AT)?.into()).ok()?;
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::fake::Fake;

    #[test]
    fn the_locale_is_the_one_python_would_report() {
        let names = b"de_DE.utf8\0fr_FR@euro\0";
        let header = [0, 0, 0, 0, 0, 28, names.len() as u32].map(u32::to_ne_bytes).concat();
        let machine = Fake::new()
            .file("/usr/lib/locale/locale-archive", [&header[..], names].concat())
            .file("/usr/lib/locale/en_GB.utf8/LC_CTYPE", "");
        for (variable, value, expected) in [
            ("LANG", "", "en_US UTF-8"),
            ("LANG", "C", "en_US UTF-8"),
            ("LANG", "ja_JP.UTF-8", "en_US UTF-8"),
            ("LANG", "de_DE.UTF-8", "de_DE UTF-8"),
            ("LANG", "fr_FR@euro", "fr_FR ISO8859-15"),
            ("LC_CTYPE", "en_GB.utf8", "en_GB UTF-8"),
            ("LC_ALL", "C.UTF-8", "en_US UTF-8"),
            ("LC_ALL", "C", ""),
            ("LC_ALL", "ja_JP.UTF-8", ""),
        ] {
            let settled = settle(&machine, |name| (name == variable).then(|| value.to_owned()));
            let settled = settled.map(|(language, encoding)| format!("{language} {encoding}"));
            assert_eq!(settled.unwrap_or_default(), expected, "{variable}={value}");
        }
    }
}
