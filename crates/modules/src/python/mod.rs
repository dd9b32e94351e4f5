//! A site's own Python, and the functions of an installed Salt. Both run in a child process.
//!
//! A *kind* of module is the name of its folder, such as `modules`, `states` or `runners`. This
//! side decides which function a name means, and the child, in `crates/modules/python`, loads and
//! calls it. While it does, it may call back into a [`Host`], which may call the child again.

mod callbacks;
mod child;
mod folders;
mod library;
mod lookup;
mod module;
mod sources;
mod wire;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::CommonConfig;
use saltire_value::{Map, Value, map};
use tracing::Level;

use self::child::Child;
pub use self::child::Stopper;
use self::folders::Folders;
pub use self::lookup::may_borrow;
pub use self::module::Function;
use self::module::{Module, Place};
pub use self::sources::provides;
use crate::function::Arguments;
use crate::{Error, Result};

/// What the child's callbacks reach.
pub trait Host {
    fn options(&self) -> Map;

    /// The child keeps its copy for as long as this gives the same `Arc`. So for the pillar.
    fn grains(&self) -> Result<Arc<Map>>;

    fn pillar(&self) -> Result<Arc<Map>>;

    /// Whether there is such a built-in function.
    fn has(&self, kind: &str, name: &str) -> bool;

    /// The names of the built-in functions.
    fn names(&self, kind: &str) -> Vec<String>;

    /// Calls a built-in function.
    fn call(&self, kind: &str, name: &str, arguments: Arguments) -> Result<Value>;

    /// Takes what a function left in `__context__["retcode"]`.
    fn set_retcode(&self, _retcode: i32) {}

    /// Answers any other `ask` of the child.
    fn serve(&self, request: &str, _fields: Map) -> Result<Value> {
        Err(Error::Execution(format!("Python cannot ask for '{request}' here")))
    }
}

#[derive(Default)]
pub struct Call {
    pub arguments: Arguments,
    /// Names such as `__env__`, which exist only during this call.
    pub globals: Map,
    /// Laid over `__opts__` during this call.
    pub options: Map,
    pub limit: Limit,
}

impl From<Arguments> for Call {
    fn from(arguments: Arguments) -> Self {
        Self { arguments, ..Self::default() }
    }
}

/// How long Python may take. The time that it waits for a [`Host`] does not count.
#[derive(Clone, Copy, Default)]
pub enum Limit {
    /// `python_timeout`
    #[default]
    Usual,
    /// `python_load_timeout`
    Loading,
    Of(Duration),
    Never,
}

/// A child that starts at the first need, and again after a crash. It ends when this is dropped.
pub struct Python {
    folders: Folders,
    installed_salt: Option<PathBuf>,
    executable: Option<PathBuf>,
    timeout: Option<Duration>,
    load_timeout: Option<Duration>,
    child: RefCell<Option<Rc<Child>>>,
    stopper: Stopper,
    /// By kind and place. One that crashed the child is thus not loaded again.
    modules: RefCell<HashMap<(String, Place), Rc<Module>>>,
}

impl Python {
    pub fn new(config: &CommonConfig) -> Self {
        Self {
            folders: Folders::new(config),
            installed_salt: config.installed_salt.clone(),
            executable: config.python_executable.clone(),
            timeout: config.python_timeout,
            load_timeout: config.python_load_timeout,
            child: RefCell::default(),
            stopper: Stopper::default(),
            modules: RefCell::default(),
        }
    }

    pub fn call(&self, host: &dyn Host, function: &Function, call: Call) -> Result<Value> {
        let Call { arguments, globals, options, limit } = call;
        let fields = map! {
            "kind" => &function.kind,
            "name" => &function.name,
            "file" => function.place.file(),
            "args" => arguments.positional,
            "kwargs" => arguments.keyword,
            "names" => globals,
            "options" => options,
        };
        let mut reply = self.request(host, "call", fields, limit)?.into_map().unwrap_or_default();
        if let Some(retcode) = reply.get("retcode").and_then(Value::as_int) {
            host.set_retcode(i32::try_from(retcode).unwrap_or(1));
        }
        Ok(reply.remove("value").unwrap_or_default())
    }

    /// Gives what the function `run` in a script returns.
    pub(crate) fn run(&self, host: &dyn Host, script: &saltire_render::Script) -> Result<Value> {
        let fields = map! {
            "name" => script.name,
            "local" => script.local,
            "text" => script.text,
            "variables" => script.variables.clone(),
        };
        self.request(host, "script", fields, Limit::Usual)
    }

    /// Modules are looked for and loaded afresh from now on. `__context__` stays.
    pub fn reload(&self) {
        self.folders.forget();
        self.modules.take();
        if let Some(child) = &*self.child.borrow() {
            child.must_refresh.set(true);
        }
    }

    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    fn request(&self, host: &dyn Host, request: &str, fields: Map, limit: Limit) -> Result<Value> {
        let child = self.child(host)?;
        if child.must_refresh.take() {
            self.converse(host, &child, "refresh", Map::new(), Limit::Loading)?;
        }
        self.converse(host, &child, request, fields, limit)
    }

    fn child(&self, host: &dyn Host) -> Result<Rc<Child>> {
        if let Some(child) = self.child.borrow().as_ref().filter(|child| child.is_alive()) {
            return Ok(Rc::clone(child));
        }
        let briefing = map! {
            "sources" => sources::all(self.installed_salt.is_none()),
            "utils" => self.folders.of("utils").iter().filter_map(|it| it.to_str()).collect::<Value>(),
        };
        let program = self.installed_salt.as_deref().or(self.executable.as_deref());
        let child = Rc::new(Child::start(program, briefing, self.stopper())?);
        let fields = map! { "options" => host.options(), "log_level" => log_level() };
        self.converse(host, &child, "begin", fields, Limit::Loading).map_err(|error| match &self
            .installed_salt
        {
            Some(path) => Error::Exception(format!(
                "`installed_salt` must be the Python of an installed Salt, but {} gave: {error}",
                path.display()
            )),
            None => error,
        })?;
        self.child.replace(Some(Rc::clone(&child)));
        Ok(child)
    }
}

/// Python's number for the least severe level that is logged.
fn log_level() -> i64 {
    match () {
        () if tracing::enabled!(Level::TRACE) => 5,
        () if tracing::enabled!(Level::DEBUG) => 10,
        () if tracing::enabled!(Level::INFO) => 20,
        () => 30,
    }
}
