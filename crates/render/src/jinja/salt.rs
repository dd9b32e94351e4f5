//! The variable `salt`.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_jinja::{Args, Error, ErrorKind, Items, Object, Result, Value};
use saltire_value::Map;

use super::{Facts, lookups, merging};
use crate::{CallError, Functions, Renderer};

const LOADER_TYPE: &str = "salt.utils.templates.AliasedLoader";
const MODULE_TYPE: &str = "salt.loader.lazy.LoadedMod";

/// The minion's functions, as templates call them.
pub(super) struct Salt {
    pub config: Arc<MinionConfig>,
    grains: Arc<Map>,
    pillar: Arc<Map>,
    functions: Rc<dyn Functions>,
    names: OnceCell<Vec<String>>,
    facts: OnceCell<Facts>,
}

impl Salt {
    pub fn new(renderer: &Renderer) -> Self {
        Self {
            config: Arc::clone(&renderer.config),
            grains: Arc::clone(&renderer.grains),
            pillar: Arc::clone(&renderer.pillar),
            functions: Rc::clone(&renderer.functions),
            names: OnceCell::new(),
            facts: OnceCell::new(),
        }
    }

    pub fn variable(self: &Rc<Self>) -> Value {
        Value::object(Loader(Rc::clone(self)))
    }

    /// The copy that functions read.
    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| self.fresh_facts())
    }

    pub fn fresh_facts(&self) -> Facts {
        Facts::new(&self.config, &self.grains, &self.pillar)
    }

    fn names(&self) -> &[String] {
        self.names.get_or_init(|| self.functions.names())
    }

    /// What might have been meant, if `message` says that `salt` or a module of it lacks a name.
    pub fn names_lacking(&self, message: &str) -> Option<Vec<String>> {
        let names = self.names();
        let parts = names.iter().filter_map(|name| name.split_once('.'));
        match message.split(['\'', ' ']).nth(1)? {
            LOADER_TYPE => {
                Some(parts.map(|(module, _)| module.to_owned()).chain(names.to_vec()).collect())
            }
            MODULE_TYPE => Some(parts.map(|(_, function)| function.to_owned()).collect()),
            _ => None,
        }
    }

    fn function(self: &Rc<Self>, name: &str) -> Option<Value> {
        let (salt, name) = (Rc::clone(self), name.to_owned());
        let exists = self.functions.has(&name);
        exists.then(|| Value::function(move |_, args| salt.call(&name, args)))
    }

    fn call(&self, name: &str, args: Args) -> Result<Value> {
        if self.functions.is_replaced(name) {
            return self.call_host(name, args);
        }
        if let Some(merge) = merging::named(name) {
            return merge(args);
        }
        let found = lookups::named(name).map(|lookup| lookup(self, args.clone())).transpose()?;
        found.flatten().map_or_else(|| self.call_host(name, args), Ok)
    }

    pub fn call_host(&self, name: &str, args: Args) -> Result<Value> {
        let positional = args.positional.iter().map(Value::to_data).collect::<Result<_>>()?;
        let named = args.named.iter().map(|(name, value)| Ok((&**name, value.to_data()?)));
        let is_ordered = match name.split_once('.') {
            Some(("slsutil", "renderer")) => true,
            Some(("pillar" | "config", _)) => self.facts().is_masterless,
            _ => false,
        };
        match self.functions.call(name, positional, named.collect::<Result<Map>>()?) {
            Ok(data) if is_ordered => Ok(Value::ordered(&data)),
            Ok(data) => Ok(Value::from(&data)),
            Err(CallError::Failed(cause)) => Err(Error::new(ErrorKind::Host, cause)),
            Err(CallError::Raised(cause)) => Err(Error::new(ErrorKind::Python, cause)),
        }
    }
}

/// `salt`
struct Loader(Rc<Salt>);

impl Object for Loader {
    fn type_name(&self) -> &'static str {
        LOADER_TYPE
    }

    fn item(&self, key: &Value) -> Result<Option<Value>> {
        Ok(key.as_str().and_then(|name| self.0.function(name)))
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        let salt = Rc::clone(&self.0);
        Ok(match name {
            "get" => Some(Value::function(move |_, args| {
                let ([name], [default]) = args.bind("get", ["key"], ["default"])?;
                Ok(self.item(&name)?.or(default).unwrap_or_default())
            })),
            "keys" => Some(Value::function(move |_, args| {
                args.none("keys")?;
                Ok(Value::list(salt.names().iter().cloned().map(Value::from).collect()))
            })),
            _ => {
                let prefix = format!("{name}.");
                let exists = salt.functions.has_module(name);
                exists.then(|| Value::object(Module { salt, prefix }))
            }
        })
    }

    fn contains(&self, name: &Value) -> Result<Option<bool>> {
        Ok(Some(name.as_str().is_some_and(|name| self.0.functions.has(name))))
    }

    fn iterate(self: Rc<Self>) -> Option<Items> {
        Some(Box::new(self.0.functions.names().into_iter().map(|name| Ok(name.into()))))
    }
}

/// `salt.pkg`
struct Module {
    salt: Rc<Salt>,
    prefix: String,
}

impl Object for Module {
    fn type_name(&self) -> &'static str {
        MODULE_TYPE
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        Ok(self.salt.function(&format!("{}{name}", self.prefix)))
    }
}
