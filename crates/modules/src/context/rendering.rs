//! What templates see of a context.

use std::fs;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use saltire_render::{CallError, File, Functions, Renderer, Script, Tree};
use saltire_value::{Map, Value};

use super::Context;
use crate::error::os_error;
use crate::files::{Client, Listing};
use crate::function::{Arguments, Callable};
use crate::{Error, Result, gpg};

impl Context {
    /// The same one until the grains or the pillar change.
    pub fn renderer(&self) -> Result<Rc<Renderer>> {
        if let Some(renderer) = &*self.renderer.borrow() {
            return Ok(Rc::clone(renderer));
        }
        let bridge = Rc::new(Bridge(self.this.clone()));
        let (config, grains, pillar) = (Arc::clone(&self.config), self.grains()?, self.pillar()?);
        let renderer = Renderer::new(config, grains, pillar, Rc::clone(&bridge) as _, bridge);
        self.renderer.replace(Some(Rc::clone(&renderer)));
        Ok(renderer)
    }

    /// This context's functions, for a renderer of another tree.
    pub(crate) fn bridge(&self) -> Rc<dyn Functions> {
        Rc::new(Bridge(self.this.clone()))
    }
}

/// Weak, because the context owns the renderer that owns this.
struct Bridge(Weak<Context>);

impl Bridge {
    fn with<T>(&self, work: impl FnOnce(&Context) -> Result<T>) -> Result<T, String> {
        work(&*self.0.upgrade().ok_or("the job has ended")?).map_err(|error| error.to_string())
    }
}

impl Tree for Bridge {
    fn environments(&self) -> Result<Vec<String>, String> {
        self.with(|context| context.services.files.environments())
    }

    fn list(&self, saltenv: &str) -> Result<Vec<String>, String> {
        self.with(|context| context.services.files.list(Listing::Files, saltenv, ""))
    }

    fn read(&self, saltenv: &str, path: &str) -> Result<Option<File>, String> {
        let cached = self.with(|context| {
            let client = Client::new(context, Some(saltenv.to_owned()));
            client.cache_source(&client.listed(path))
        })?;
        let Some(local) = cached else { return Ok(None) };
        let content = fs::read(&local).map_err(|error| os_error(&error, &local))?;
        Ok(Some(File { local, content }))
    }
}

impl Functions for Bridge {
    fn has(&self, name: &str) -> bool {
        let has = |it: Rc<Context>| it.functions.get(name).is_ok() || it.function(name).is_ok();
        self.0.upgrade().is_some_and(has)
    }

    fn has_module(&self, module: &str) -> bool {
        self.0.upgrade().is_some_and(|it| it.python().has_module(&*it, "modules", module))
    }

    fn is_replaced(&self, name: &str) -> bool {
        self.0.upgrade().is_some_and(|it| !matches!(it.function(name), Ok(Callable::BuiltIn(_))))
    }

    fn run_python(&self, script: &Script) -> Result<Value, String> {
        self.with(|context| context.python().run(context, script))
    }

    fn names(&self) -> Vec<String> {
        self.with(|context| Ok(context.suggestible("modules"))).unwrap_or_default()
    }

    fn decrypt(&self, mut data: Value) -> Result<Value, String> {
        self.with(|context| gpg::decrypt(&context.config, &mut data)).map(|()| data)
    }

    fn call(&self, name: &str, positional: Vec<Value>, keyword: Map) -> Result<Value, CallError> {
        let called = self.with(|context| Ok(context.call(name, Arguments { positional, keyword })));
        called.map_err(CallError::Failed)?.map_err(|error| match error {
            Error::Execution(cause) | Error::Invocation(cause) => CallError::Failed(cause),
            other => CallError::Raised(other.without_class()),
        })
    }
}
