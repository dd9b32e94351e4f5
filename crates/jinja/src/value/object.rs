//! Values with behaviour of their own: the host's, and this crate's macros, loops and the like.

use std::any::Any;
use std::rc::Rc;

use crate::{Args, Result, Session, Value};

/// A Python iterator.
pub type Items = Box<dyn Iterator<Item = Result<Value>>>;

/// A Python object. `None` from a method means that the object has no such thing.
pub trait Object: Any {
    /// The name of its class, with the module unless that is `builtins`.
    fn type_name(&self) -> &'static str;

    /// `object.name`. Templates fall back on [`Self::item`].
    fn attribute(self: Rc<Self>, _name: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    /// `object[key]`. Templates fall back on [`Self::attribute`].
    fn item(&self, _key: &Value) -> Result<Option<Value>> {
        Ok(None)
    }

    fn is_callable(&self) -> bool {
        false
    }

    /// `object(...)`, which is tried only if [`Self::is_callable`].
    fn call(self: Rc<Self>, _session: &Session, _args: Args) -> Result<Value> {
        fail!("'{}' object is not callable", self.type_name())
    }

    /// Whether it is a `Mapping`, whose keys [`Self::iterate`] yields.
    fn is_mapping(&self) -> bool {
        false
    }

    fn iterate(self: Rc<Self>) -> Option<Items> {
        None
    }

    fn length(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// `item in object`, where there is a better way than to iterate.
    fn contains(&self, _item: &Value) -> Result<Option<bool>> {
        Ok(None)
    }

    /// `str(object)`, where that is not its `repr`.
    fn text(&self) -> Option<Rc<str>> {
        None
    }

    /// `repr(object)`.
    fn repr(&self) -> Result<String> {
        Ok(format!("<{} object>", self.type_name()))
    }
}

struct Function<F>(F);

impl<F: Fn(&Session, Args) -> Result<Value> + 'static> Object for Function<F> {
    fn type_name(&self) -> &'static str {
        "builtin_function_or_method"
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(self: Rc<Self>, session: &Session, args: Args) -> Result<Value> {
        (self.0)(session, args)
    }
}

impl Value {
    pub fn function(function: impl Fn(&Session, Args) -> Result<Self> + 'static) -> Self {
        Self::object(Function(function))
    }

    pub fn call(&self, session: &Session, args: Args) -> Result<Self> {
        match self.defined()? {
            Self::Object(object) if object.is_callable() => object.clone().call(session, args),
            _ => fail!("'{}' object is not callable", self.type_name()),
        }
    }
}
