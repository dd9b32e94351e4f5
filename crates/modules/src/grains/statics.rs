//! The grains that an operator sets, and how they combine with those that are collected.

use std::path::{Path, PathBuf};
use std::{fs, io};

use saltire_config::{MinionConfig, decode_text};
use saltire_value::merge::{self, Lists};
use saltire_value::pattern::{Glob, python_regex};
use saltire_value::{Map, Value, yaml};

use crate::{Error, Result};

/// The `grains` file lies beside the main configuration file.
pub fn file(config: &MinionConfig) -> PathBuf {
    config.conf_file.with_file_name("grains")
}

/// Reads a `grains` file. One that is missing or empty sets nothing.
///
/// Salt carries on without a file that it cannot parse, and the host then drops out of its roles.
pub fn read_file(path: &Path) -> Result<Map> {
    let fault =
        |place: String| Error::Execution(format!("Bad grains file {}{place}", path.display()));
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::IsADirectory) =>
        {
            return Ok(Map::new());
        }
        Err(error) => return Err(fault(format!(": {error}"))),
    };
    let text =
        decode_text(&bytes).map_err(|error| fault(format!(", line {}: {error}", error.line)))?;
    match yaml::load(&text).map_err(|error| fault(format!(", {error}")))? {
        Value::Map(grains) => Ok(grains),
        empty if !empty.is_truthy() => Ok(Map::new()),
        other => {
            let is_filler =
                |line: &&str| matches!(line.trim(), "" | "---") || line.trim().starts_with('#');
            let line = 1 + text.lines().take_while(is_filler).count();
            Err(fault(format!(", line {line}: expected a dict, not a {}", other.type_name())))
        }
    }
}

/// Lays each of `layers` over the one before, and the `grains` option over them all.
pub fn layer(config: &MinionConfig, layers: [Map; 3]) -> Map {
    let mut grains = Map::new();
    for layer in layers {
        if config.grains_deep_merge {
            merge::update(&mut grains, layer, Lists::Replace);
        } else {
            grains.extend(layer);
        }
    }
    for pattern in &config.grains_blacklist {
        let (glob, regex) = (Glob::new(pattern), python_regex(&format!(r"\A{pattern}\Z")).ok());
        let barred = |name: &str| {
            glob.matches(name)
                || regex.as_ref().is_some_and(|regex| regex.matches_start(name) == Ok(true))
        };
        grains.retain(|name, _| !name.as_str().is_some_and(barred));
    }
    grains.extend(config.grains.clone());
    grains
}

#[cfg(test)]
mod tests {
    use saltire_value::map;
    use tempfile::TempDir;

    use super::*;

    fn read(content: &[u8]) -> Result<Map, String> {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("grains");
        fs::write(&path, content).unwrap();
        read_file(&path).map_err(|error| error.to_string().replace(path.to_str().unwrap(), "FILE"))
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        assert_eq!(
            read(b"\xef\xbb\xbfrole: web\r\nrack: 7"),
            Ok(map! { "role" => "web", "rack" => 7 })
        );
        assert_eq!(read(b"# nothing yet\n"), Ok(Map::new()));
    }

    #[test]
    fn a_bad_file_is_an_error_with_its_place() {
        for (content, expected) in [
            (&b"role: web\n\track: 7\n"[..], "Bad grains file FILE, line 2, column 1: "),
            (b"role: web\nrole: db\n", "Bad grains file FILE, line 2, column 1: "),
            (b"a: 1\nb: caf\xe9\n", "Bad grains file FILE, line 2: the text is not valid UTF-8"),
            (b"# roles\n- web\n", "Bad grains file FILE, line 2: expected a dict, not a list"),
        ] {
            let error = read(content).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
