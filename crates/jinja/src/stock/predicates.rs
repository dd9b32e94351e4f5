//! The tests that follow `is`.

use crate::value::{Comparison, Key, Operator, Range};
use crate::{Environment, Result, Value, python};

type Predicate = fn(&Value) -> Result<bool>;

const SIMPLE: &[(&str, Predicate)] = &[
    ("boolean", |value| Ok(matches!(value, Value::Bool(_)))),
    ("callable", |value| {
        Ok(value.is_undefined() || matches!(value, Value::Object(object) if object.is_callable()))
    }),
    ("defined", |value| Ok(!value.is_undefined())),
    ("escaped", |value| Ok(value.is_markup())),
    ("even", |value| leaves(value, &Value::Int(2), 0)),
    ("false", |value| Ok(matches!(value, Value::Bool(false)))),
    ("float", |value| Ok(matches!(value, Value::Float(_)))),
    ("integer", |value| Ok(matches!(value, Value::Int(_)))),
    ("iterable", |value| Ok(value.usable()?.is_iterable())),
    ("lower", |value| Ok(python::is_lower(&value.to_text()?))),
    ("mapping", |value| Ok(value.is_mapping())),
    ("none", |value| Ok(value.is_none())),
    ("number", |value| Ok(value.as_float().is_some())),
    ("odd", |value| leaves(value, &Value::Int(2), 1)),
    ("sequence", |value| match value {
        Value::Object(object) => Ok(object.is_mapping() || value.as_object::<Range>().is_some()),
        _ => Ok(value.length().is_ok()),
    }),
    ("string", |value| Ok(value.as_str().is_some())),
    ("true", |value| Ok(matches!(value, Value::Bool(true)))),
    ("undefined", |value| Ok(value.is_undefined())),
    ("upper", |value| Ok(python::is_upper(&value.to_text()?))),
];

const COMPARISONS: [(&str, Comparison); 9] = [
    ("eq", Comparison::Equal),
    ("equalto", Comparison::Equal),
    ("ne", Comparison::NotEqual),
    ("lt", Comparison::Less),
    ("lessthan", Comparison::Less),
    ("le", Comparison::LessOrEqual),
    ("gt", Comparison::Greater),
    ("greaterthan", Comparison::Greater),
    ("ge", Comparison::GreaterOrEqual),
];

pub(super) fn register(environment: &mut Environment) {
    for &(name, test) in SIMPLE {
        environment
            .add_test(name, move |_, value, args| args.none(name).and_then(|()| test(&value)));
    }
    for (name, comparison) in COMPARISONS.into_iter().chain(Comparison::BY_SYMBOL) {
        environment
            .add_test(name, move |_, value, args| comparison.holds(&value, &args.one(name)?));
    }
    environment.add_test("in", |_, value, args| {
        let ([items], []) = args.bind("in", ["seq"], [])?;
        items.contains(&value)
    });
    environment.add_test("divisibleby", |_, value, args| {
        let ([divisor], []) = args.bind("divisibleby", ["num"], [])?;
        leaves(&value, &divisor, 0)
    });
    environment.add_test("sameas", |_, value, args| {
        let ([other], []) = args.bind("sameas", ["other"], [])?;
        match value.identity() {
            Some(identity) => Ok(other.identity() == Some(identity)),
            None => Ok(value.type_name() == other.type_name() && value.equals(&other)?),
        }
    });
    for name in ["filter", "test"] {
        environment.add_test(name, move |session, value, args| {
            args.none(name)?;
            let Environment { filters, tests, .. } = &*session.environment;
            let known = if name == "test" { tests } else { filters };
            Ok(Key::new(value)?.into_value().as_str().is_some_and(|name| known.contains_key(name)))
        });
    }
}

fn leaves(value: &Value, divisor: &Value, remainder: i128) -> Result<bool> {
    Operator::Modulo.apply(value, divisor)?.equals(&Value::Int(remainder))
}
