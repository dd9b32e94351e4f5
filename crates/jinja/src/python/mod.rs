//! The attributes of Python's built-in types.

mod bytes;
mod collections;
mod format;
mod number;
mod percent;
mod spec;
mod table;
mod text;

use std::rc::Rc;

pub(crate) use collections::update;
pub use number::{parse_float, parse_int, to_float};
pub(crate) use percent::percent_format;
pub(crate) use spec::to_ascii;
pub(crate) use text::{call as text_method, is_lower, is_upper, replace};

use crate::limits::check_text;
use crate::{Args, Object, Result, Session, Value};

/// Takes the receiver and the method's name, so that kindred methods can share a body.
type Body<T> = fn(&T, &str, Args) -> Result<Value>;

struct Method<F> {
    owner: &'static str,
    name: Rc<str>,
    body: F,
}

impl<F: Fn(&Session, &str, Args) -> Result<Value> + 'static> Object for Method<F> {
    fn type_name(&self) -> &'static str {
        "builtin_function_or_method"
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(self: Rc<Self>, session: &Session, args: Args) -> Result<Value> {
        let result = (self.body)(session, &self.name, args)?;
        // Changes of case and of encoding grow text only a few times over, but can be repeated.
        match &result {
            Value::Str(text) | Value::Markup(text) => check_text(text.len())?,
            Value::Bytes(bytes) => check_text(bytes.len())?,
            _ => {}
        }
        Ok(result)
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<built-in method {} of {} object>", self.name, self.owner))
    }
}

pub(crate) fn attribute(value: &Value, name: &str) -> Option<Value> {
    fn bound<T: Clone + 'static>(value: &Value, name: &str, receiver: &T, body: Body<T>) -> Value {
        let receiver = receiver.clone();
        let body = move |_: &Session, name: &str, args| body(&receiver, name, args);
        Value::object(Method { owner: value.type_name(), name: name.into(), body })
    }
    Some(match value {
        Value::Str(_) | Value::Markup(_) if matches!(name, "format" | "format_map") => {
            let template = value.clone();
            let body = move |session: &Session, name: &str, args| {
                format::call(session, &template, name, args)
            };
            Value::object(Method { owner: value.type_name(), name: name.into(), body })
        }
        Value::Str(_) | Value::Markup(_) => {
            text::method(name).map(|_| bound(value, name, value, text::call))?
        }
        Value::Bytes(bytes) => bound(value, name, bytes, bytes::method(name)?),
        Value::Tuple(tuple)
            if let Some(index) = tuple.fields.iter().position(|own| *own == name) =>
        {
            tuple[index].clone()
        }
        Value::List(_) | Value::Tuple(_) if let Some(body) = collections::search_method(name) => {
            bound(value, name, value, body)
        }
        Value::List(list) if name == "sort" => {
            let list = list.clone();
            let body =
                move |session: &Session, _: &str, args| collections::sort(session, &list, args);
            Value::object(Method { owner: "list", name: name.into(), body })
        }
        Value::List(list) => bound(value, name, list, collections::list_method(name)?),
        Value::Dict(dict) => bound(value, name, dict, collections::dict_method(name)?),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => match number::method(value, name) {
            Some(body) => bound(value, name, value, body),
            None => number::field(value, name)?,
        },
        _ => return None,
    })
}
