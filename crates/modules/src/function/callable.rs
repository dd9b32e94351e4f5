//! A function from anywhere.

use std::rc::Rc;

use super::{Function, Parameter, Registry};
use crate::Result;
use crate::python::{self, Host, Python};

pub enum Callable<'a, C> {
    BuiltIn(&'a Function<C>),
    Python(Rc<python::Function>),
}

impl<C> Callable<'_, C> {
    pub fn parameters(&self) -> Vec<Parameter> {
        match self {
            Self::BuiltIn(function) => (function.parameters)(),
            Self::Python(function) => function.parameters.clone(),
        }
    }

    pub fn help(&self) -> &str {
        match self {
            Self::BuiltIn(function) => function.help,
            Self::Python(function) => &function.help,
        }
    }

    pub fn outputter(&self) -> Option<&'static str> {
        match self {
            Self::BuiltIn(function) => function.outputter,
            Self::Python(function) => function.outputter,
        }
    }
}

impl<C> Registry<C> {
    /// The function that `name` means, if these are the built-in ones of that kind.
    pub fn resolve(
        &self,
        python: &Python,
        host: &dyn Host,
        kind: &str,
        name: &str,
    ) -> Result<Callable<'_, C>> {
        match python.find(host, kind, name)? {
            Some(function) => Ok(Callable::Python(function)),
            None => self.get(name).map(Callable::BuiltIn),
        }
    }
}
