//! What a call says of one repository. Any keyword is a setting.

use saltire_value::{Map, Value, python};

use super::file::Section;
use crate::execution::pkg::is_true;
use crate::function::Kwargs;
use crate::{Error, Result};

/// A repository has exactly one of these.
const LINKS: [&str; 3] = ["baseurl", "mirrorlist", "metalink"];

/// States that serve apt too have these. Salt writes them to the file, where they mean nothing.
const INERT: [&str; 5] = ["clean_file", "file", "key_url", "refresh", "refresh_db"];

pub(super) struct Settings(Map);

fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Invocation(message.into()))
}

/// As the file has it. An empty value takes a setting out.
fn written(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null => return None,
        Value::Bool(flag) => u8::from(*flag).to_string(),
        Value::List(items) => items.iter().map(python::str).collect::<Vec<_>>().join("\n"),
        other => python::str(other),
    };
    let lines: Vec<_> =
        python::split_lines(&text).map(str::trim).filter(|it| !it.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn comments(value: &Value) -> Vec<String> {
    let bare = |line: &str| line.trim_start_matches('#').trim_start().to_owned();
    written(value).unwrap_or_default().lines().map(bare).collect()
}

impl Settings {
    pub(super) fn read(Kwargs(mut given): Kwargs) -> Result<Self> {
        given.retain(|key, _| !python::str(key).starts_with("__"));
        let is_key = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        match given.keys().find(|key| !key.as_str().is_some_and(is_key)) {
            Some(key) => invalid(format!("{} cannot be the name of a setting", python::repr(key))),
            None => Ok(Self(given)),
        }
    }

    fn entries(&self) -> impl Iterator<Item = (String, &Value)> {
        self.0.iter().map(|(key, value)| (python::str(key).to_lowercase(), value))
    }

    /// Whether `clean_file` is set for this file.
    pub(super) fn cleans(&self, path: &str) -> bool {
        self.0.get("clean_file").is_some_and(Value::is_truthy)
            && self.0.get_str("file") == Some(path)
    }

    pub(super) fn comparable(&self) -> Map {
        self.entries().filter(|(key, _)| key != "file").map(|(key, it)| (key, it.clone())).collect()
    }

    /// Those that are set, with the types that they were given in.
    pub(super) fn as_given(&self) -> Map {
        let set =
            self.entries().filter(|(key, value)| key != "comments" && written(value).is_some());
        set.map(|(key, value)| (key, value.clone())).collect()
    }

    pub(super) fn are_met_by(&self, section: &Section) -> bool {
        self.entries().all(|(key, value)| match (key.as_str(), section.settings.get(&key), value) {
            ("comments", ..) => comments(value) == comments(&section.comments.clone().into()),
            (key, ..) if INERT.contains(&key) => true,
            ("enabled", None, _) => is_true(value),
            (_, Some(old), Value::Bool(flag)) => *flag == (is_true(&old.into()) || old == "yes"),
            (_, old, _) => old.and_then(|old| written(&old.into())) == written(value),
        })
    }

    /// Without `old`, the repository is new.
    pub(super) fn applied_to(&self, old: Option<&Section>) -> Result<Section> {
        let is_set = |key: &str| self.0.get(key).and_then(written).is_some();
        let mut section = old.cloned().unwrap_or_default();
        match LINKS.into_iter().filter(|link| is_set(link)).collect::<Vec<_>>()[..] {
            [] => {}
            [link] => section.settings.retain(|key, _| key == link || !LINKS.contains(&&**key)),
            _ => return invalid(format!("One and only one of {} can be used", LINKS.join(", "))),
        }
        for (key, value) in self.entries() {
            match written(value) {
                _ if key == "comments" => section.comments = comments(value),
                Some(text) => _ = section.settings.insert(key, text),
                None if key == "name" => return invalid("The repo name cannot be deleted"),
                None => _ = section.settings.shift_remove(&key),
            }
        }
        let has_link = LINKS.iter().any(|link| section.settings.contains_key(*link));
        let dropped = LINKS.into_iter().find(|link| self.0.contains_key(*link));
        let new = "The repo does not exist and needs to be created, but";
        match (old, dropped) {
            (None, _) if !is_set("name") => invalid(format!("{new} a name was not given")),
            _ if has_link => Ok(section),
            (None, _) => invalid(format!("{new} none of {} was given", LINKS.join(", "))),
            (Some(_), None) => Ok(section),
            (Some(_), Some(link)) => {
                let others: Vec<_> = LINKS.into_iter().filter(|other| *other != link).collect();
                invalid(format!("Cannot delete {link} without specifying {}", others.join(" or ")))
            }
        }
    }
}
