//! A site's own runners, and what its Python reaches on the master's host.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use saltire_modules::function::{Arguments, Callable, Registry};
use saltire_modules::python::{Call, Host};
use saltire_modules::{Error, Result};
use saltire_value::{Map, Value, from_value, map};
use serde::Deserialize;

use super::{Context, Kind, builtin, failed};
use crate::orchestration;

const RUNNERS: &str = "runners";

static BUILT_IN: LazyLock<Registry<Context>> = LazyLock::new(builtin);
static WHEEL: LazyLock<Registry<Context>> = LazyLock::new(crate::wheel::builtin);

impl Context {
    /// The site's runner of this name, or else the built-in one.
    pub fn runner(&self, name: &str) -> Result<Callable<'static, Self>> {
        BUILT_IN.resolve(&self.python, self, RUNNERS, name)
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Result<Callable<'static, Self>> {
        match kind {
            Kind::Runner => self.runner(name),
            Kind::Wheel => WHEEL.get(name).map(Callable::BuiltIn),
        }
    }

    pub(super) fn invoke(&self, function: &Callable<Self>, arguments: Arguments) -> Result<Value> {
        match function {
            Callable::BuiltIn(function) => function.call(self, arguments),
            Callable::Python(function) => {
                let (jid, tag) = (&self.jid, format!("salt/run/{}", self.jid));
                let globals = map! { "__jid__" => jid, "__user__" => &self.user, "__tag__" => tag };
                self.python.call(self, function, Call { globals, ..arguments.into() })
            }
        }
    }

    /// The help of every runner, by its name.
    pub fn help(&self) -> BTreeMap<String, String> {
        let built_in = BUILT_IN.iter().map(|(name, it)| (name.to_owned(), it.help.to_owned()));
        let own = self.python.list(self, RUNNERS);
        built_in.chain(own.iter().map(|it| (it.name.clone(), it.help.clone()))).collect()
    }

    /// The master's host as a minion, whose functions are the `__salt__` of an engine or a returner.
    fn as_minion(&self) -> Result<&saltire_modules::Context> {
        if let Some(host) = self.host.get() {
            return Ok(host);
        }
        let host = orchestration::host(self, None)?;
        host.set_pillar(Arc::default());
        Ok(self.host.get_or_init(|| host))
    }
}

/// What a runner may say while it runs.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Remark {
    Print { text: String },
    Show { data: Value, outputter: Option<String> },
    Announce { suffix: String, data: Map },
}

impl Host for Context {
    fn options(&self) -> Map {
        let mut options = self.as_minion().map(Host::options).unwrap_or_default();
        options.extend(self.config.raw.clone());
        options.extend(map! { "__role" => "master", "id" => self.config.resolve_id() });
        options
    }

    fn grains(&self) -> Result<Arc<Map>> {
        self.as_minion()?.grains()
    }

    fn pillar(&self) -> Result<Arc<Map>> {
        self.as_minion()?.pillar()
    }

    fn has(&self, kind: &str, name: &str) -> bool {
        match kind {
            RUNNERS => BUILT_IN.get(name).is_ok(),
            _ => self.as_minion().is_ok_and(|host| host.has(kind, name)),
        }
    }

    fn names(&self, kind: &str) -> Vec<String> {
        match kind {
            RUNNERS => BUILT_IN.iter().map(|(name, _)| name.to_owned()).collect(),
            _ => self.as_minion().map(|host| host.names(kind)).unwrap_or_default(),
        }
    }

    fn call(&self, kind: &str, name: &str, arguments: Arguments) -> Result<Value> {
        match kind {
            RUNNERS => BUILT_IN.get(name)?.call(self, arguments),
            _ => Host::call(self.as_minion()?, kind, name, arguments),
        }
    }

    fn set_retcode(&self, retcode: i32) {
        self.retcode.set(retcode.into());
    }

    fn serve(&self, request: &str, fields: Map) -> Result<Value> {
        if !matches!(request, "print" | "show" | "announce") {
            return self.as_minion()?.serve(request, fields);
        }
        match from_value(map! { request => fields }).map_err(failed)? {
            Remark::Print { text } => {
                self.console.line(&text).map_err(Error::during("Cannot print"))?
            }
            Remark::Show { data, outputter } => self.console.show(&data, outputter.as_deref()),
            Remark::Announce { suffix, data } => self.announce(&suffix, data),
        }
        Ok(Value::Null)
    }
}
