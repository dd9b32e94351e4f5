//! Where a site's modules lie on this host. Looking needs no Python.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use saltire_config::CommonConfig;
use saltire_value::{Map, Value};

use crate::function::one_or_many;

/// A module's file, or a package's folder.
pub(super) struct File {
    pub stem: String,
    pub path: String,
    source: OnceCell<String>,
}

impl File {
    fn at(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let is_module = match path.extension() {
            Some(suffix) => suffix == "py" || suffix == "so",
            None => path.join("__init__.py").is_file(),
        };
        let stem = name.split('.').next()?.to_owned();
        let file = Self { stem, path: path.to_str()?.to_owned(), source: OnceCell::new() };
        (is_module && !name.starts_with(['_', '.'])).then_some(file)
    }

    /// Whether it may stand in for the built-in `module`. Salt, too, tries these before its own.
    pub fn is_named_for(&self, module: &str) -> bool {
        let names_itself = || {
            let source = self.source.get_or_init(|| source_of(Path::new(&self.path)));
            source.contains("__virtual")
                && ['"', '\''].iter().any(|mark| source.contains(&format!("{mark}{module}{mark}")))
        };
        self.stem == module || self.stem.contains(module) && names_itself()
    }
}

/// Empty if it cannot be read.
pub(super) fn source_of(module: &Path) -> String {
    let bytes = fs::read(module).or_else(|_| fs::read(module.join("__init__.py")));
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

pub(super) struct Folders {
    synced: PathBuf,
    /// The options whose names end in `_dirs`.
    options: Map,
    files: RefCell<HashMap<String, Rc<[File]>>>,
}

impl Folders {
    pub fn new(config: &CommonConfig) -> Self {
        let lists_folders = |name: &Value| name.as_str().is_some_and(|it| it.ends_with("_dirs"));
        let options = config.raw.iter().filter(|(name, _)| lists_folders(name));
        Self {
            synced: config.synced_modules(),
            options: options.map(|(name, value)| (name.clone(), value.clone())).collect(),
            files: RefCell::default(),
        }
    }

    /// In the order in which they are searched.
    pub fn of(&self, kind: &str) -> Vec<PathBuf> {
        let option = match kind {
            "modules" | "runners" | "returners" => format!("{}_dirs", kind.trim_end_matches('s')),
            _ => format!("{kind}_dirs"),
        };
        let within = |parent: PathBuf| {
            [parent.join(kind), parent.join(format!("_{kind}"))].into_iter().find(|it| it.is_dir())
        };
        let shared = self.listed("module_dirs").into_iter().rev().filter_map(within);
        shared.chain([self.synced.join(kind)]).chain(self.listed(&option)).collect()
    }

    /// An earlier folder's file hides a later one's of the same name.
    pub fn files(&self, kind: &str) -> Rc<[File]> {
        if let Some(files) = self.files.borrow().get(kind) {
            return Rc::clone(files);
        }
        let mut files = Vec::<File>::new();
        for folder in self.of(kind) {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
            paths.sort();
            for file in paths.into_iter().filter_map(File::at) {
                if files.iter().all(|earlier| earlier.stem != file.stem) {
                    files.push(file);
                }
            }
        }
        Rc::clone(self.files.borrow_mut().entry(kind.to_owned()).or_insert(files.into()))
    }

    pub fn forget(&self) {
        self.files.take();
    }

    fn listed(&self, option: &str) -> Vec<PathBuf> {
        let Some(value) = self.options.get(option) else { return Vec::new() };
        one_or_many(value).iter().filter_map(Value::as_str).map(PathBuf::from).collect()
    }
}
