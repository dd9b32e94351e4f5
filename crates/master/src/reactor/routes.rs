//! Which files each tag sets off: the option `reactor`, or the file that it names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use saltire_value::pattern::Glob;
use saltire_value::{Value, from_value, map, python, yaml};

#[derive(Default)]
pub(super) struct Routes {
    routes: Vec<Route>,
    /// The file that they come from, and what it last held.
    source: Option<(PathBuf, Result<String, String>)>,
}

struct Route {
    tag: Glob,
    files: Vec<String>,
}

impl Routes {
    pub fn new(option: &Value) -> Result<Self, String> {
        let Some(path) = option.as_str().map(PathBuf::from) else {
            return Ok(Self { routes: parse(option)?, source: None });
        };
        let text = read(&path);
        Ok(Self { routes: parse_file(&path, &text)?, source: Some((path, text)) })
    }

    /// Takes up a change to their file, unless it has broken that.
    pub fn refresh(&mut self) {
        let Some((path, known)) = &mut self.source else { return };
        let text = read(path);
        if text != *known {
            match parse_file(path, &text) {
                Ok(routes) => self.routes = routes,
                Err(cause) => tracing::error!("The reactor keeps the map that it had: {cause}"),
            }
            *known = text;
        }
    }

    /// The files for a tag, as they were written.
    pub fn matching(&self, tag: &str) -> Vec<&str> {
        let routes = self.routes.iter().filter(|route| route.tag.matches(tag));
        routes.flat_map(|route| &route.files).map(String::as_str).collect()
    }

    pub fn list(&self) -> Value {
        self.routes.iter().map(|it| map! { it.tag.as_str() => it.files.clone() }).collect()
    }

    /// `false` if there is a route for that glob already.
    pub fn add(&mut self, tag: &str, files: Vec<String>) -> Result<bool, String> {
        let routes = self.editable()?;
        let is_new = routes.iter().all(|route| route.tag.as_str() != tag);
        routes.extend(is_new.then(|| Route { tag: Glob::new(tag), files }));
        Ok(is_new)
    }

    /// `false` if there is no route for that glob.
    pub fn delete(&mut self, tag: &str) -> Result<bool, String> {
        let routes = self.editable()?;
        let found = routes.iter().position(|route| route.tag.as_str() == tag);
        Ok(found.map(|index| routes.remove(index)).is_some())
    }

    fn editable(&mut self) -> Result<&mut Vec<Route>, String> {
        match &self.source {
            Some((path, _)) => Err(format!("the reactor's map is {}: edit that", path.display())),
            None => Ok(&mut self.routes),
        }
    }
}

/// The URLs and absolute paths that these names and globs stand for, each once.
pub(super) fn expand(written: &[&str], tag: &str) -> BTreeSet<String> {
    let files = written.iter().filter_map(|name| {
        let found = files_named(name);
        found.inspect_err(|why| tracing::error!("No reaction of {name} to {tag}: {why}")).ok()
    });
    files.flatten().collect()
}

fn files_named(name: &str) -> Result<Vec<String>, String> {
    if name.starts_with("salt://") {
        return Ok(vec![name.to_owned()]);
    }
    let pattern = path::absolute(name).map_err(|error| error.to_string())?;
    let found = saltire_config::glob(Path::new("/"), &pattern).map_err(|it| it.to_string())?;
    if found.is_empty() {
        return Err("there is no such file".into());
    }
    Ok(found.iter().map(|path| path.display().to_string()).collect())
}

fn read(path: &Path) -> Result<String, String> {
    fs::read_to_string(path).map_err(|error| error.to_string())
}

fn parse_file(path: &Path, text: &Result<String, String>) -> Result<Vec<Route>, String> {
    let path = path.display();
    let text = text.as_ref().map_err(|error| format!("{path}: {error}"))?;
    let data = yaml::load(text).map_err(|it| format!("{path}, line {}: {}", it.line, it.cause))?;
    parse(&data).map_err(|cause| format!("{path}: {cause}"))
}

fn parse(entries: &Value) -> Result<Vec<Route>, String> {
    let entries = entries.as_list().ok_or_else(|| {
        format!("it must be a list of `- tag: [file, ...]`, not {}", entries.type_name())
    })?;
    let routes = (1..).zip(entries).map(|(number, entry)| {
        Route::of(entry).ok_or_else(|| {
            let entry = python::str(entry);
            format!("entry {number} must be one tag with a file or a list of files, not {entry}")
        })
    });
    routes.collect()
}

impl Route {
    fn of(entry: &Value) -> Option<Self> {
        let (tag, files) = entry.as_map().filter(|entry| entry.len() == 1)?.first()?;
        let files = match files {
            Value::Str(file) => vec![file.clone()],
            files => from_value(files.clone()).ok()?,
        };
        Some(Self { tag: Glob::new(tag.as_str()?), files })
    }
}
