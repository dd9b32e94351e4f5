//! Calling a state function that is written in Python, and serving its `__states__`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use saltire_state::is_global_argument;
use saltire_value::{Map, Value, map};

use super::{Chunk, Report, State};
use crate::function::{Arguments, Callable, ParameterKind};
use crate::python::{Call, Function, Host};
use crate::{Error, Result};

/// The modules whose `mod_init` has said that it is done.
#[derive(Default)]
struct Initialised(RefCell<Vec<String>>);

impl State {
    pub(crate) fn call_python(&self, function: &Function, mut keyword: Map) -> Result<Value> {
        self.initialise()?;
        let takes_any = function.parameters.iter().any(|it| it.kind == ParameterKind::Kwargs);
        if takes_any && self.chunk.function() == "mod_watch" {
            let watched = self.triggers.iter().map(|chunk| chunk.0.clone());
            keyword.insert("__reqs__", map! { "watch" => watched.collect::<Value>() });
        }
        let report = self.call_with(function, Arguments { positional: Vec::new(), keyword })?;
        match fault_of(&report) {
            Some(fault) => Err(Error::Exception(fault)),
            None => Ok(report),
        }
    }

    fn call_with(&self, function: &Function, arguments: Arguments) -> Result<Value> {
        let globals = map! {
            "__low__" => self.chunk.0.clone(),
            "__env__" => self.chunk.saltenv(),
            "__user__" => &self.config.user,
        };
        let call = Call { globals, options: map! { "test" => self.test }, ..arguments.into() };
        self.python().call(self, function, call)
    }

    fn initialise(&self) -> Result<()> {
        let (module, done) = (self.chunk.module().to_owned(), self.memo::<Initialised>());
        if !done.0.borrow().contains(&module)
            && let Ok(Callable::Python(hook)) = self.state_function(&format!("{module}.mod_init"))
        {
            let positional = vec![self.chunk.0.clone().into()];
            if self.call_with(&hook, Arguments { positional, keyword: Map::new() })?.is_truthy() {
                done.0.borrow_mut().push(module);
            }
        }
        Ok(())
    }

    /// Runs a built-in function as if it had been declared in this state's place.
    fn call_built_in(&self, name: &str, mut arguments: Arguments) -> Result<Value> {
        let function = self.states().get(name)?;
        let parameters = (function.parameters)();
        let mut low = self.chunk.0.clone();
        low.retain(|key, _| key.as_str().is_some_and(|key| key.starts_with("__")));
        let (module, fun) = name.split_once('.').unwrap_or_default();
        low.extend(parameters.iter().map(|it| it.name.into()).zip(arguments.positional.clone()));
        low.extend(arguments.keyword.clone());
        low.extend(map! { "state" => module, "fun" => fun });
        low.entry("saltenv".into()).or_insert(self.chunk.saltenv().into());
        // A caller often passes on all the keywords that it was given.
        arguments.keyword.retain(|key, _| {
            key.as_str().is_none_or(|key| {
                !is_global_argument(key) || parameters.iter().any(|it| it.name == key)
            })
        });
        let mut report = map! { "name" => low.get("name").cloned() };
        let state = Self {
            context: Rc::clone(&self.context),
            chunk: Chunk(low),
            chunks: Arc::clone(&self.chunks),
            test: self.test,
            triggers: self.triggers.clone(),
        };
        let outcome = match function.call(&state, arguments) {
            Err(Error::Execution(cause) | Error::Invocation(cause)) => {
                Report::failure(cause).into()
            }
            outcome => outcome?,
        };
        report.extend(outcome.into_map().unwrap_or_default());
        Ok(report.into())
    }
}

fn fault_of(report: &Value) -> Option<String> {
    let Some(report) = report.as_map() else {
        return Some("Malformed state return. Data must be a dictionary type.".to_owned());
    };
    if report.get("changes").and_then(Value::as_map).is_none() {
        return Some("'Changes' should be a dictionary.".to_owned());
    }
    let missing = ["name", "result", "comment"].into_iter().filter(|it| !report.contains_key(*it));
    let missing = missing.collect::<Vec<_>>().join(", ");
    (!missing.is_empty())
        .then(|| format!("The following keys were not present in the state return: {missing}."))
}

impl Host for State {
    fn options(&self) -> Map {
        self.context.options()
    }

    fn grains(&self) -> Result<Arc<Map>> {
        self.context.grains()
    }

    fn pillar(&self) -> Result<Arc<Map>> {
        self.context.pillar()
    }

    fn has(&self, kind: &str, name: &str) -> bool {
        self.context.has(kind, name)
    }

    fn names(&self, kind: &str) -> Vec<String> {
        self.context.names(kind)
    }

    fn call(&self, kind: &str, name: &str, arguments: Arguments) -> Result<Value> {
        match kind {
            "states" => self.call_built_in(name, arguments),
            _ => Host::call(&*self.context, kind, name, arguments),
        }
    }

    fn serve(&self, request: &str, fields: Map) -> Result<Value> {
        match request {
            "lowstate" => Ok(self.chunks.iter().map(|chunk| chunk.0.clone()).collect()),
            _ => self.context.serve(request, fields),
        }
    }
}
