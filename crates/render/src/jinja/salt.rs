//! The variables `salt`, `grains`, `pillar` and `opts`.

use std::rc::Rc;

use saltire_jinja::{Args, Dict, Error, ErrorKind, Items, Object, Result, Session, Value};
use saltire_value::Map;

use crate::{Functions, Renderer};

const LOADER_TYPE: &str = "salt.utils.templates.AliasedLoader";
const MODULE_TYPE: &str = "salt.loader.lazy.LoadedMod";

/// The minion as templates see it. Each sees what the earlier ones changed in its dicts.
pub(super) struct Salt {
    functions: Rc<dyn Functions>,
    grains: Dict,
    pillar: Dict,
    opts: Dict,
}

impl Salt {
    pub fn new(renderer: &Renderer) -> Self {
        let (grains, pillar) = (Dict::from(&*renderer.grains), Dict::from(&*renderer.pillar));
        let opts = Dict::from(&renderer.config.raw);
        opts.insert_str("grains".into(), Value::Dict(grains.clone()));
        opts.insert_str("pillar".into(), Value::Dict(pillar.clone()));
        Self { functions: Rc::clone(&renderer.functions), grains, pillar, opts }
    }

    pub fn define_in(self: &Rc<Self>, session: &Session) {
        session.set_global("salt", Value::object(Loader(Rc::clone(self))));
        for (name, dict) in
            [("grains", &self.grains), ("pillar", &self.pillar), ("opts", &self.opts)]
        {
            session.set_global(name, Value::Dict(dict.clone()));
        }
    }

    /// What might have been meant, if `message` says that `salt` or a module of it lacks a name.
    pub fn names_lacking(&self, message: &str) -> Option<Vec<String>> {
        let names = self.functions.names();
        let parts = names.iter().filter_map(|name| name.split_once('.'));
        match message.split(['\'', ' ']).nth(1)? {
            LOADER_TYPE => {
                Some(parts.map(|(module, _)| module.to_owned()).chain(names.clone()).collect())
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
        let positional = args.positional.iter().map(Value::to_data).collect::<Result<_>>()?;
        let named = args.named.iter().map(|(name, value)| Ok((&**name, value.to_data()?)));
        let result = self.functions.call(name, positional, named.collect::<Result<Map>>()?);
        result.map(|data| Value::from(&data)).map_err(|cause| Error::new(ErrorKind::Host, cause))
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
                Ok(Value::list(salt.functions.names().into_iter().map(Value::from).collect()))
            })),
            _ => {
                let prefix = format!("{name}.");
                let exists = salt.functions.names().iter().any(|name| name.starts_with(&prefix));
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
