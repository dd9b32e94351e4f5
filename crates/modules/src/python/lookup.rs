//! Which function a name means: the site's, then the built-in one, then the installed Salt's.

use std::collections::BTreeSet;
use std::rc::Rc;

use saltire_value::pattern::Glob;
use saltire_value::{Value, map};

use super::folders::File;
use super::module::{Module, Place};
use super::{Function, Host, Limit, Python};
use crate::{Error, Result};

/// Salt's modules, and single functions, that work only inside its own daemon.
const TIED_MODULES: &str = "beacons cp event mine minion.kill minion.restart pillar \
    publish ret saltutil schedule state sys";
const TIED_STATES: &str = "beacon event module salt saltutil schedule";

/// Whether an installed Salt may be asked for this function, or module, if Saltire lacks it.
pub fn may_borrow(kind: &str, name: &str) -> bool {
    let tied = match kind {
        "modules" => TIED_MODULES,
        "states" => TIED_STATES,
        _ => return false,
    };
    !tied.split(' ').any(|tied| name == tied || name.split('.').next() == Some(tied))
}

impl Python {
    /// The function that Python has for a name. With `None`, a built-in one has it, or nothing does.
    ///
    /// It is an [`Error::Unavailable`] if the module that should have it did not load.
    pub fn find(&self, host: &dyn Host, kind: &str, name: &str) -> Result<Option<Rc<Function>>> {
        let (files, borrows) = (self.folders.files(kind), self.borrows(kind, name));
        let Some((module, function)) =
            name.split_once('.').filter(|_| borrows || !files.is_empty())
        else {
            return Ok(None);
        };
        // Hooks such as `mod_watch` are asked for of every module, and most have none.
        let is_hook = kind == "states" && function.starts_with("mod_");
        let is_built_in = host.has(kind, name) || is_hook && has_built_in(host, kind, module);

        let (named, others): (Vec<_>, _) = files.iter().partition(|it| it.is_named_for(module));
        let mut places: Vec<_> = named.into_iter().map(place_of).collect();
        if !is_built_in {
            places.extend(others.into_iter().map(place_of));
            places.extend(borrows.then(|| Place::Salt(module.to_owned())));
        }
        let mut excuse = None;
        for place in places {
            let loaded = self.load(host, kind, place);
            if let Some(function) = loaded.functions.get(name) {
                return Ok(Some(Rc::clone(function)));
            }
            match &loaded.failure {
                _ if loaded.name != module => {}
                None if is_hook => return Ok(None),
                Some(failure) if is_hook && !failure.would_define(function) => {}
                Some(failure) if failure.is_fault || !is_built_in => {
                    excuse.get_or_insert_with(|| failure.message.clone());
                    // Nothing stands in silently for a site's module that is broken.
                    if failure.is_fault {
                        break;
                    }
                }
                _ => {}
            }
        }
        excuse.map_or(Ok(None), |excuse| Err(Error::Unavailable(excuse)))
    }

    /// All of the site's functions, in the order of their files and then of their names.
    pub fn list(&self, host: &dyn Host, kind: &str) -> Vec<Rc<Function>> {
        let files = self.folders.files(kind);
        let modules = files.iter().map(|file| self.load(host, kind, place_of(file)));
        modules.flat_map(|module| module.functions.values().cloned().collect::<Vec<_>>()).collect()
    }

    /// The names that match `glob`, of functions from anywhere.
    pub fn names(&self, host: &dyn Host, kind: &str, glob: &str) -> BTreeSet<String> {
        let mut names: BTreeSet<_> = host.names(kind).into_iter().collect();
        names.extend(self.list(host, kind).iter().map(|function| function.name.clone()));
        let wanted = match glob.split_once('.') {
            _ if self.installed_salt.is_none() || names.contains(glob) => Vec::new(),
            Some((module, _)) if !module.contains(['*', '?', '[']) => vec![module.to_owned()],
            None if !glob.contains(['*', '?', '[']) => Vec::new(),
            _ => self.salts_modules(host, kind),
        };
        for module in wanted.into_iter().filter(|module| may_borrow(kind, module)) {
            let module = self.load(host, kind, Place::Salt(module));
            names.extend(module.functions.keys().filter(|name| may_borrow(kind, name)).cloned());
        }
        let glob = Glob::new(glob);
        names.retain(|name| glob.matches(name));
        names
    }

    pub fn has_module(&self, host: &dyn Host, kind: &str, module: &str) -> bool {
        has_built_in(host, kind, module)
            || !self.names(host, kind, &format!("{module}.*")).is_empty()
    }

    /// Whether the site has modules of this kind.
    pub fn has_any(&self, kind: &str) -> bool {
        !self.folders.files(kind).is_empty()
    }

    /// Whether a call of this built-in execution function may need the child.
    pub fn has_a_say_in(&self, name: &str) -> bool {
        let module = name.split('.').next().unwrap_or(name);
        match module {
            "sys" => {
                self.installed_salt.is_some() || self.has_any("modules") || self.has_any("states")
            }
            _ => self.folders.files("modules").iter().any(|file| file.is_named_for(module)),
        }
    }

    fn borrows(&self, kind: &str, name: &str) -> bool {
        self.installed_salt.is_some() && may_borrow(kind, name)
    }

    fn salts_modules(&self, host: &dyn Host, kind: &str) -> Vec<String> {
        if !self.borrows(kind, "") {
            return Vec::new();
        }
        let fields = map! { "kind" => kind, "module" => () };
        let listed = self.request(host, "borrow", fields, Limit::Loading).unwrap_or_else(|error| {
            tracing::error!("Cannot list the installed Salt's {kind}: {error}");
            Value::Null
        });
        listed.as_list().unwrap_or_default().iter().map(saltire_value::python::str).collect()
    }

    fn load(&self, host: &dyn Host, kind: &str, place: Place) -> Rc<Module> {
        let key = (kind.to_owned(), place);
        if let Some(module) = self.modules.borrow().get(&key) {
            return Rc::clone(module);
        }
        // Its `__virtual__` may look for functions, and must not find itself loading.
        self.modules.borrow_mut().insert(key.clone(), Rc::default());
        let (request, fields, name) = match &key.1 {
            Place::File(path) => {
                let stem = path.rsplit('/').next().and_then(|name| name.split('.').next());
                ("load", map! { "kind" => kind, "file" => path }, stem.unwrap_or(path))
            }
            Place::Salt(name) => ("borrow", map! { "kind" => kind, "module" => name }, &**name),
        };
        let description =
            self.request(host, request, fields, Limit::Loading).unwrap_or_else(|error| {
                let failure = format!("'{name}' failed to load: {error}");
                tracing::error!("Among the {kind}, {failure}");
                map! { "name" => name, "failure" => failure, "is_fault" => true }.into()
            });
        let module = Rc::new(Module::read(kind, &key.1, &description));
        self.modules.borrow_mut().insert(key, Rc::clone(&module));
        module
    }
}

fn place_of(file: &File) -> Place {
    Place::File(file.path.clone())
}

fn has_built_in(host: &dyn Host, kind: &str, module: &str) -> bool {
    host.names(kind).iter().any(|name| name.split('.').next() == Some(module))
}
