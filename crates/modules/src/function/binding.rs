//! Matching a call's arguments to a function's parameters, by Python's rules.

use std::collections::VecDeque;

use saltire_value::{Map, Value, args, python};

use super::{Parameter, ParameterKind};
use crate::{Error, Result};

/// The arguments of one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keyword: Map,
}

impl Arguments {
    /// Reads a job's `arg`. Keywords come in maps marked `__kwarg__`, or as `name=value` text.
    pub fn from_job(arg: Vec<Value>) -> Self {
        let args::Arguments { positional, keywords } = args::split(arg);
        Self { positional, keyword: keywords }
    }

    /// The same, but text is never a keyword.
    pub fn literal(mut arg: Vec<Value>) -> Self {
        let marked = arg.pop_if(|last| last.get(args::KWARG_MARKER).is_some());
        Self { positional: arg, keyword: args::split(marked).keywords }
    }
}

/// One value for each parameter of a function, in the order of its declaration.
pub struct Bound(VecDeque<Value>);

impl Bound {
    pub(crate) fn new(
        function: &str,
        parameters: &[Parameter],
        arguments: Arguments,
    ) -> Result<Self> {
        let Arguments { positional, mut keyword } = arguments;
        check_keywords(parameters, &keyword)?;
        let given = positional.len();
        let mut positional = positional.into_iter();
        let mut values = VecDeque::with_capacity(parameters.len());
        let mut missing = Vec::new();
        for Parameter { name, kind, default } in parameters {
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
        if positional.next().is_some() {
            Err(too_many(function, parameters, given))
        } else if !missing.is_empty() {
            Err(too_few(function, &missing))
        } else {
            Ok(Self(values))
        }
    }

    pub(super) fn take(&mut self) -> Value {
        self.0.pop_front().unwrap_or_default()
    }
}

pub(crate) fn check_keywords(parameters: &[Parameter], keyword: &Map) -> Result<()> {
    let is_taken = |key: &Value| {
        parameters.iter().any(|parameter| match parameter.kind {
            ParameterKind::Named => key.as_str() == Some(parameter.name),
            ParameterKind::Args => false,
            ParameterKind::Kwargs => true,
        })
    };
    let unknown: Vec<_> = keyword
        .iter()
        .filter(|(key, _)| !is_taken(key))
        .map(|(key, value)| format!("{}={}", python::str(key), python::str(value)))
        .collect();
    if unknown.is_empty() {
        return Ok(());
    }
    let unknown = unknown.join(", ");
    Err(Error::Invocation(format!("The following keyword arguments are not valid: {unknown}")))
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

#[cfg(test)]
mod tests {
    use saltire_value::{list, map};

    use super::*;
    use crate::function;
    use crate::function::{Args, Function, Kwargs};

    /// Has only named parameters.
    #[function]
    fn fixed(a: Value, b: String, c: i64, #[default(4)] d: Value) -> Value {
        list![a, b, c, d]
    }

    /// Takes anything.
    #[function]
    fn open(first: Option<Value>, args: Args, only: Option<Value>, kwargs: Kwargs) -> Value {
        list![first, args.0, only, kwargs.0]
    }

    fn call(function: Function<()>, arg: Value) -> Result<Value> {
        function.call(&(), Arguments::from_job(arg.as_list().unwrap().to_vec()))
    }

    #[test]
    fn arguments_bind_by_position_by_name_and_by_default() {
        let keywords = map! { "__kwarg__" => true, "b" => 2 };
        let bound = call(declare_fixed(), list!["c=3", "[1]", keywords]).unwrap();
        assert_eq!(bound, list!["[1]", "2", 3, 4]);
    }

    #[test]
    fn the_rest_is_collected() {
        let plain = map! { "x" => 1 };
        let bound =
            call(declare_open(), list![1, "a==b", plain.clone(), "only=2", "z=[3]"]).unwrap();
        assert_eq!(bound, list![1, list!["a==b", plain], 2, map! { "z" => list![3] }]);
    }

    #[test]
    fn a_misfit_is_worded_as_salt_words_it() {
        for (arg, message) in [
            (list![], "fixed() missing 3 required positional arguments: 'a', 'b', and 'c'"),
            (list![1], "fixed() missing 2 required positional arguments: 'b' and 'c'"),
            (list![1, 2], "fixed() missing 1 required positional argument: 'c'"),
            (
                list![1, 2, 3, 4, 5],
                "fixed() takes from 3 to 4 positional arguments but 5 were given",
            ),
            (list![1, "a=1"], "fixed() got multiple values for argument 'a'"),
            (list![1, "a=1", "x=[y]"], "The following keyword arguments are not valid: x=['y']"),
            (list![1, 2, "three"], "'c' must be an integer, not str"),
        ] {
            assert_eq!(call(declare_fixed(), arg).unwrap_err().to_string(), message);
        }
    }
}
