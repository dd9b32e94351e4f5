//! INI files, as Python's `configparser` writes and reads them.

use indexmap::IndexMap;
use saltire_value::{Map, Value, python};

use crate::Error;

/// The section whose entries every other section has too.
const DEFAULTS: &str = "DEFAULT";

type Section = IndexMap<String, String>;

pub(super) fn write(data: &Value) -> crate::Result<String> {
    let Some(sections) = data.as_map() else {
        return Err(Error::Execution(format!(
            "configparser can only serialize a dict, not {}",
            data.type_name()
        )));
    };
    let mut sections: Vec<_> =
        sections.iter().map(|(name, all)| (python::str(name), all)).collect();
    sections.retain(|(name, entries)| name != DEFAULTS || entries.is_truthy());
    sections.sort_by_key(|(name, _)| name != DEFAULTS);
    let mut text = String::new();
    for (name, entries) in sections {
        let entries = entries.as_map().filter(|entries| !entries.values().any(Value::is_null));
        let Some(entries) = entries else {
            return Err(Error::Execution(format!(
                "The section '{name}' must be a dict with a value for each key"
            )));
        };
        let entry = |(key, value)| (python::str(key).to_lowercase(), python::str(value));
        text += &format!("[{name}]\n");
        for (key, value) in entries.iter().map(entry).collect::<Section>() {
            text += &format!("{key} = {}\n", value.replace('\n', "\n\t"));
        }
        text.push('\n');
    }
    Ok(text)
}

/// Values stay as they are written, so that `%(name)s` and `%%` survive being written back.
pub(super) fn read(text: &str) -> Result<Map, String> {
    let mut sections: IndexMap<&str, Section> = IndexMap::new();
    // The indentation of the last entry, which a deeper line continues.
    let mut margin = None;
    for (index, line) in text.lines().enumerate() {
        let content = line.trim();
        let depth = line.len() - line.trim_start().len();
        let invalid = |why| format!("line {} {why}", index + 1);
        let section = sections.last_mut().map(|(_, section)| section);
        if content.starts_with(['#', ';']) {
            continue;
        } else if content.is_empty() || margin.is_some_and(|margin| depth > margin) {
            if let Some((_, value)) = section.and_then(IndexMap::last_mut) {
                value.extend(["\n", content]);
            }
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|it| it.rsplit_once(']'))
        {
            margin = None;
            if sections.insert(name, Section::new()).is_some() {
                return Err(invalid("repeats a section"));
            }
        } else {
            let section = section.ok_or_else(|| invalid("is in no section"))?;
            let (key, value) =
                content.split_once(['=', ':']).ok_or_else(|| invalid("has no value"))?;
            margin = Some(depth);
            if section.insert(key.trim().to_lowercase(), value.trim().to_owned()).is_some() {
                return Err(invalid("repeats a key"));
            }
        }
    }
    let defaults = sections.shift_remove(DEFAULTS).unwrap_or_default();
    let with_defaults = |section: &Section| -> Map {
        defaults.iter().chain(section).map(|(key, value)| (key, value.trim_end())).collect()
    };
    Ok(sections.iter().map(|(name, section)| (*name, with_defaults(section))).collect())
}
