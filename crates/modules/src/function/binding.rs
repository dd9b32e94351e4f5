//! Matching a call's arguments to a function's parameters, by Python's rules.

use std::collections::VecDeque;

use saltire_value::{Map, Value};

use super::FromArgument;
use crate::{Error, Result};

/// The arguments of one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keyword: Map,
}

/// The positional arguments that no other parameter took.
pub struct Args(pub Vec<Value>);

/// The keyword arguments that no other parameter took.
pub struct Kwargs(pub Map);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Named,
    Args,
    Kwargs,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: ParameterKind,
    pub default: Option<Value>,
}

impl Parameter {
    #[must_use]
    pub fn with_default(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }
}

/// One value for each parameter of a function, in the order of its declaration.
pub struct Bound(VecDeque<Value>);

impl Bound {
    pub(super) fn new(
        function: &str,
        parameters: Vec<Parameter>,
        arguments: Arguments,
    ) -> Result<Self> {
        let Arguments { positional, mut keyword } = arguments;
        let given = positional.len();
        let mut positional = positional.into_iter();
        let mut values = VecDeque::new();
        let mut missing = Vec::new();
        for Parameter { name, kind, default } in &parameters {
            values.push_back(match kind {
                ParameterKind::Args => positional.by_ref().collect(),
                ParameterKind::Kwargs => std::mem::take(&mut keyword).into(),
                ParameterKind::Named => match (positional.next(), keyword.remove(name)) {
                    (Some(_), Some(_)) => {
                        return Err(Error::Signature(format!(
                            "{function}() got multiple values for argument '{name}'"
                        )));
                    }
                    (one, other) => {
                        one.or(other).or_else(|| default.clone()).unwrap_or_else(|| {
                            missing.push(*name);
                            Value::Null
                        })
                    }
                },
            });
        }
        if !keyword.is_empty() {
            Err(unknown_keywords(&keyword))
        } else if positional.next().is_some() {
            Err(too_many(function, &parameters, given))
        } else if !missing.is_empty() {
            Err(too_few(function, &missing))
        } else {
            Ok(Self(values))
        }
    }

    fn next(&mut self) -> Value {
        self.0.pop_front().unwrap_or_default()
    }
}

fn unknown_keywords(keyword: &Map) -> Error {
    let names: Vec<_> = keyword.keys().filter_map(Value::as_str).collect();
    Error::Invocation(format!(
        "The following keyword arguments are not valid: {}",
        names.join(", ")
    ))
}

fn too_many(function: &str, parameters: &[Parameter], given: usize) -> Error {
    let named = parameters.iter().filter(|parameter| parameter.kind == ParameterKind::Named);
    let most = named.clone().count();
    let least = named.filter(|parameter| parameter.default.is_none()).count();
    let takes = match (least, most) {
        (1, 1) => "1 positional argument".to_owned(),
        _ if least == most => format!("{most} positional arguments"),
        _ => format!("from {least} to {most} positional arguments"),
    };
    let were = if given == 1 { "was" } else { "were" };
    Error::Signature(format!("{function}() takes {takes} but {given} {were} given"))
}

fn too_few(function: &str, missing: &[&str]) -> Error {
    let names = match missing {
        [first, last] => format!("arguments: '{first}' and '{last}'"),
        [first @ .., last] if !first.is_empty() => {
            format!("arguments: '{}', and '{last}'", first.join("', '"))
        }
        _ => format!("argument: '{}'", missing.concat()),
    };
    Error::Signature(format!("{function}() missing {} required positional {names}", missing.len()))
}

/// A type that can stand in a function's list of parameters.
pub trait Parameters: Sized {
    fn describe(name: &'static str) -> Parameter;
    fn extract(name: &'static str, bound: &mut Bound) -> Result<Self>;
}

impl<T: FromArgument> Parameters for T {
    fn describe(name: &'static str) -> Parameter {
        Parameter { name, kind: ParameterKind::Named, default: T::OPTIONAL.then_some(Value::Null) }
    }

    fn extract(name: &'static str, bound: &mut Bound) -> Result<Self> {
        let value = bound.next();
        let found = value.type_name();
        T::from_argument(value).map_err(|expected| {
            Error::Invocation(format!("'{name}' must be {expected}, not {found}"))
        })
    }
}

impl Parameters for Args {
    fn describe(name: &'static str) -> Parameter {
        Parameter { name, kind: ParameterKind::Args, default: None }
    }

    fn extract(_name: &'static str, bound: &mut Bound) -> Result<Self> {
        Ok(Self(match bound.next() {
            Value::List(items) => items,
            _ => Vec::new(),
        }))
    }
}

impl Parameters for Kwargs {
    fn describe(name: &'static str) -> Parameter {
        Parameter { name, kind: ParameterKind::Kwargs, default: None }
    }

    fn extract(_name: &'static str, bound: &mut Bound) -> Result<Self> {
        Ok(Self(bound.next().into_map().unwrap_or_default()))
    }
}
