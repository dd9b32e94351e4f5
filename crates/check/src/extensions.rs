//! A site's own Python, and that of an installed Salt. It is read, and never imported.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use saltire_config::{CommonConfig, glob};
use saltire_minion::extensions::RUN_KINDS;
use saltire_modules::python::provides;
use saltire_value::Value;

use crate::finding::{Ruling, Spot};
use crate::python::Source;
use crate::tree::Trees;
use crate::{Checker, Kind, Verdict};

pub(crate) struct Module {
    /// Such as `states`.
    pub kind: String,
    pub file: PathBuf,
    /// That of its file, or of its package.
    name: String,
    source: io::Result<Source>,
}

impl Module {
    /// `path` is that of `file` within its kind's folder.
    fn read(kind: &str, path: &Path, file: &Path) -> Option<Self> {
        file.extension().filter(|suffix| *suffix == "py")?;
        let name = Path::new(path.iter().next()?).file_stem()?.to_string_lossy().into_owned();
        let source = fs::read(file).map(|bytes| Source::read(&String::from_utf8_lossy(&bytes)));
        Some(Self { kind: kind.to_owned(), file: file.to_owned(), name, source })
    }

    fn all_in(kind: &str, folder: &Path) -> Vec<Self> {
        let files =
            ["*.py", "*/__init__.py"].map(|it| glob(folder, Path::new(it)).unwrap_or_default());
        let read = |file: &PathBuf| Self::read(kind, file.strip_prefix(folder).ok()?, file);
        files.iter().flatten().filter_map(read).collect()
    }

    /// Their full names.
    pub fn functions(&self) -> Vec<String> {
        self.source.iter().flat_map(|source| source.functions(&self.name)).collect()
    }
}

/// Those in the trees' `_modules` and the like, and in the folders that the options name.
pub(crate) fn find(
    trees: &Trees,
    minion: &CommonConfig,
    master: Option<&CommonConfig>,
) -> Vec<Module> {
    let kinds = || saltire_minion::synced_kinds().chain(saltire_master::runners::synced_kinds());
    let in_trees = trees.states().flat_map(|tree| &tree.files).filter_map(|(path, file)| {
        let (kind, path) = path.strip_prefix('_')?.split_once('/')?;
        kinds().find(|known| *known == kind).and_then(|_| Module::read(kind, Path::new(path), file))
    });
    let mut modules: Vec<_> = in_trees.collect();
    // A minion's holds only copies, but operators put a master's modules straight into its own.
    if let Some(folder) = master.and_then(|master| master.extension_modules.as_ref()) {
        let kinds: HashSet<_> = kinds().collect();
        modules.extend(kinds.into_iter().flat_map(|kind| Module::all_in(kind, &folder.join(kind))));
    }
    for config in master.into_iter().chain([minion]) {
        for (kind, option) in RUN_KINDS {
            let given = config.raw.get(option).into_iter();
            let folders = given.flat_map(Value::one_or_many);
            let folders = folders.filter_map(|folder| folder.as_str().map(Path::new));
            modules.extend(folders.flat_map(|folder| Module::all_in(kind, folder)));
        }
    }
    modules
}

/// The Salt that `installed_salt` names.
pub(crate) struct Installation {
    python: PathBuf,
    /// The package `salt`, if that was found.
    salt: Option<PathBuf>,
    /// Those under `saltext`.
    extensions: Vec<PathBuf>,
    /// By kind, read when first asked for.
    functions: RefCell<HashMap<String, HashSet<String>>>,
}

impl Installation {
    pub fn at(python: &Path) -> Self {
        let prefix = python.ancestors().nth(2).unwrap_or(python);
        let packages = |pattern: &str| {
            let places =
                ["lib*/python3*/*-packages", "local/lib*/python3*/*-packages", "extras-3*"];
            let found = places.map(|it| glob(prefix, &Path::new(it).join(pattern)));
            found.into_iter().flatten().flatten().collect::<Vec<_>>()
        };
        let (salt, extensions) = (packages("salt").into_iter().next(), packages("saltext/*"));
        Self { python: python.to_owned(), salt, extensions, functions: RefCell::default() }
    }

    /// `None` if its files were not found.
    pub fn defines(&self, kind: &str, name: &str) -> Option<bool> {
        let packages = [self.salt.as_ref()?].into_iter().chain(&self.extensions);
        let mut functions = self.functions.borrow_mut();
        let functions = functions.entry(kind.to_owned()).or_insert_with(|| {
            let modules = packages.flat_map(|package| Module::all_in(kind, &package.join(kind)));
            modules.flat_map(|module| module.functions()).collect()
        });
        Some(functions.contains(name))
    }

    pub fn not_found(&self) -> Ruling {
        Verdict::Undecided.because(format!("no Salt was found beside {}", self.python.display()))
    }
}

impl Checker<'_> {
    pub fn extension(&mut self, Module { kind, file, name, source }: &Module) {
        let (spot, name) = (Spot { file, line: 1 }, format!("{kind}.{name}"));
        if !RUN_KINDS.iter().any(|(run, _)| run == kind) {
            let ruling =
                Verdict::Unsupported.because(format!("Saltire does not run a site's {kind}"));
            return self.note(spot, Kind::Extension, &name, ruling);
        }
        self.note(spot, Kind::Extension, &name, Verdict::Python);
        match source {
            Ok(source) => self.python(spot, source, kind == "runners"),
            Err(cause) => self.unread(file, cause),
        }
    }

    /// Notes what Python takes from Salt. To a runner, `__salt__` holds the runners.
    pub fn python(&mut self, spot: Spot, source: &Source, is_runner: bool) {
        for (line, dictionary, name) in &source.lookups {
            let kind = match *dictionary {
                "__states__" => Kind::State,
                "__salt__" if !is_runner => Kind::Function,
                _ => Kind::Runner,
            };
            self.function(spot.on(*line), kind, name);
        }
        for (line, module, taken) in &source.imports {
            if module.split('.').next() != Some("salt") {
                continue;
            }
            // What is taken from a package is a module in turn.
            let is_package = matches!(module.as_str(), "salt" | "salt.utils") && !taken.is_empty();
            let inner = taken.iter().map(|name| format!("{module}.{name}"));
            for module in if is_package { inner.collect() } else { vec![module.clone()] } {
                let ruling = match self.catalogue.installed() {
                    Some(_) => Verdict::Python.because("from the installed Salt"),
                    None if provides(&module) => Verdict::Python.into(),
                    None => Verdict::Unsupported.because("it takes `installed_salt`"),
                };
                self.note(spot.on(*line), Kind::Import, &module, ruling);
            }
        }
    }
}
