//! Declaring, binding and finding functions.
//!
//! A function is declared once, beside its body:
//!
//! ```text
//! /// Help text, as `sys.doc` shows it.
//! #[function(quick, alias = "fetch")]
//! fn get(context: &Context, key: String, #[default(":")] delimiter: String) -> Result<Value>
//! ```
//!
//! | In the declaration | Meaning |
//! |---|---|
//! | `&Context`, first | what the function runs in; optional |
//! | `T: FromArgument` | a required parameter, given by position or by name |
//! | `Option<T>` | the same, with `None` as its default |
//! | `#[default(value)]` | the same, with that default |
//! | [`Args`], [`Kwargs`] | Python's `*args` and `**kwargs` |
//! | [`Named`] | a run of optional parameters, read by name |
//! | a struct with `#[derive(Parameters)]` | its fields, which are declared in these same ways |
//! | `quick` | only reads, and never waits, so the daemon may run it itself |
//! | `refuses = "a b"` | arguments that Salt acts on and Saltire cannot: a call that sets one fails |
//! | `may_refuse = "a b"` | those that the body refuses only in some cases, for the tree checker to know |
//! | `name`, `alias`, `outputter` | a name that Rust reserves; another name; the default outputter |
//!
//! It returns anything that converts into a [`Value`], or a [`Result`] of that. Its module lists
//! it with `functions![get, ..]`.

mod argument;
mod binding;
mod callable;
mod parameters;
mod refusals;
mod registry;

pub use argument::{FromArgument, Items};
pub(crate) use argument::{any_number, one_or_many};
pub(crate) use binding::check_keywords;
pub use binding::{Arguments, Bound};
pub use callable::Callable;
pub(crate) use parameters::signatures;
pub use parameters::{Args, Kwargs, Named, Parameter, ParameterKind, Parameters, Signature};
pub use refusals::Refusals;
pub use registry::Registry;
pub use saltire_macros::Parameters;
use saltire_value::Value;

use crate::Result;

/// A declared function that runs in a context of type `C`.
pub struct Function<C> {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub help: &'static str,
    pub outputter: Option<&'static str>,
    pub quick: bool,
    pub refusals: Refusals,
    pub parameters: fn() -> Vec<Parameter>,
    pub body: fn(&C, &mut Bound) -> Result<Value>,
}

// Derived, these would demand the same of `C`.
impl<C> Copy for Function<C> {}

impl<C> Clone for Function<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Function<C> {
    pub fn call(&self, context: &C, arguments: Arguments) -> Result<Value> {
        self.call_with(context, &(self.parameters)(), arguments)
    }

    /// For a caller that has this function's parameters at hand.
    pub(crate) fn call_with(
        &self,
        context: &C,
        parameters: &[Parameter],
        arguments: Arguments,
    ) -> Result<Value> {
        self.refusals.enforce(parameters, &arguments)?;
        let mut bound = Bound::new(self.name, parameters, arguments)?;
        (self.body)(context, &mut bound)
    }
}
