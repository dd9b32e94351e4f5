//! A context's Python, and what that sees of it.

use std::rc::Rc;
use std::sync::Arc;

use saltire_value::{Map, Value};

use super::Context;
use crate::function::{Arguments, Callable, Kwargs, ParameterKind, check_keywords};
use crate::python::{Host, Python};
use crate::states::State;
use crate::{Error, Result};

/// Salt disables a module by the name of its file, which for these is not the name of the module.
const FILE_NAMES: &[(&str, &str)] = &[
    ("aptpkg", "pkg"),
    ("cmdmod", "cmd"),
    ("debconfmod", "debconf"),
    ("groupadd", "group"),
    ("ini_manage", "ini"),
    ("linux_acl", "acl"),
    ("linux_service", "service"),
    ("linux_shadow", "shadow"),
    ("linux_sysctl", "sysctl"),
    ("localemod", "locale"),
    ("logmod", "log"),
    ("mod_random", "random"),
    ("sysmod", "sys"),
    ("systemd_service", "service"),
    ("useradd", "user"),
    ("virtualenv_mod", "virtualenv"),
    ("yumpkg", "pkg"),
];

impl Context {
    /// As Salt has a loader for each set of options, grains and pillar, each context has a child.
    pub fn python(&self) -> Rc<Python> {
        Rc::clone(self.python.get_or_init(|| Rc::new(Python::new(&self.config))))
    }

    /// The execution function that a name means.
    pub fn function(&self, name: &str) -> Result<Callable<'_, Self>> {
        self.check_enabled(name)?;
        self.functions.resolve(&self.python(), self, "modules", name)
    }

    pub(crate) fn state_function(&self, name: &str) -> Result<Callable<'static, State>> {
        // A built-in state does its work itself, and not through its execution module.
        self.check_enabled(name)?;
        self.states().resolve(&self.python(), self, "states", name)
    }

    fn check_enabled(&self, function: &str) -> Result<()> {
        let module = function.split('.').next().unwrap_or_default();
        let is_it = |name: &String| name == module || FILE_NAMES.contains(&(name, module));
        if self.config.disable_modules.iter().any(is_it) {
            return Err(Error::Unavailable(format!(
                "'{function}' is not available: `disable_modules` lists its module."
            )));
        }
        Ok(())
    }

    /// The names of the built-in functions and of the site's. An installed Salt's are slow to list.
    pub(crate) fn suggestible(&self, kind: &str) -> Vec<String> {
        let mut names = self.names(kind);
        names.extend(self.python().list(self, kind).iter().map(|function| function.name.clone()));
        names.sort();
        names.dedup();
        names
    }

    pub(super) fn invoke(
        &self,
        function: &Callable<Self>,
        mut arguments: Arguments,
    ) -> Result<Value> {
        let function = match function {
            Callable::BuiltIn(function) => return function.call(self, arguments),
            Callable::Python(function) => function,
        };
        check_keywords(&function.parameters, &arguments.keyword)?;
        if function.parameters.iter().any(|it| it.kind == ParameterKind::Kwargs) {
            arguments.keyword = self.with_job_keywords(Kwargs(arguments.keyword));
        }
        self.python().call(self, function, arguments.into())
    }
}

impl Host for Context {
    fn options(&self) -> Map {
        let mut options = saltire_render::implied_options(&self.config);
        options.extend(self.config.raw.clone());
        options
    }

    fn grains(&self) -> Result<Arc<Map>> {
        self.grains()
    }

    fn pillar(&self) -> Result<Arc<Map>> {
        self.pillar()
    }

    fn has(&self, kind: &str, name: &str) -> bool {
        match kind {
            "modules" => self.functions.get(name).is_ok(),
            "states" => self.states().get(name).is_ok(),
            _ => false,
        }
    }

    fn names(&self, kind: &str) -> Vec<String> {
        match kind {
            "modules" => self.functions.iter().map(|(name, _)| name.to_owned()).collect(),
            "states" => self.states().iter().map(|(name, _)| name.to_owned()).collect(),
            _ => Vec::new(),
        }
    }

    fn call(&self, kind: &str, name: &str, arguments: Arguments) -> Result<Value> {
        match kind {
            "modules" => {
                self.check_enabled(name)?;
                self.nest(false, &Callable::BuiltIn(self.functions.get(name)?), arguments)
            }
            _ => {
                Err(Error::Execution(format!("'{name}' of the {kind} cannot be called from here")))
            }
        }
    }

    fn set_retcode(&self, retcode: i32) {
        self.set_retcode(retcode);
    }
}
