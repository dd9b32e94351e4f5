use saltire_value::{Map, Value, python};

/// A type that one argument can be read as. The error names the type that was expected.
pub trait FromArgument: Sized {
    /// Whether the argument may be left out.
    const OPTIONAL: bool = false;

    fn from_argument(value: Value) -> Result<Self, &'static str>;
}

impl FromArgument for Value {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        Ok(value)
    }
}

/// Templates write `False`, `[]` or `{}` for "none", whatever the type, and Salt only tests for truth.
impl<T: FromArgument> FromArgument for Option<T> {
    const OPTIONAL: bool = true;

    fn from_argument(value: Value) -> Result<Self, &'static str> {
        match value {
            Value::Null => Ok(None),
            blank if !blank.is_truthy() => Ok(T::from_argument(blank).ok()),
            value => T::from_argument(value).map(Some),
        }
    }
}

/// Salt tests flags for truth, so any value will do.
impl FromArgument for bool {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        Ok(value.is_truthy())
    }
}

/// The command line turns `123` into a number, whether or not text was meant.
impl FromArgument for String {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        match value {
            Value::Str(text) => Ok(text),
            Value::Int(number) => Ok(number.to_string()),
            _ => Err("text"),
        }
    }
}

impl FromArgument for i64 {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        value.as_int().or_else(|| value.as_str()?.trim().parse().ok()).ok_or("an integer")
    }
}

impl FromArgument for f64 {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        value.as_number().or_else(|| value.as_str()?.trim().parse().ok()).ok_or("a number")
    }
}

impl FromArgument for Map {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        value.into_map().ok_or("a dict")
    }
}

/// A list, or text with commas in it.
#[derive(Default)]
pub struct Items(pub Vec<String>);

impl FromArgument for Items {
    const OPTIONAL: bool = true;

    fn from_argument(value: Value) -> Result<Self, &'static str> {
        Ok(Self(match value {
            Value::Null | Value::Bool(false) => Vec::new(),
            Value::List(items) => items.iter().map(python::str).collect(),
            text => python::str(&text).split(',').map(|item| item.trim().to_owned()).collect(),
        }))
    }
}

/// The items of an argument that may be a list, or one item on its own.
pub(crate) fn one_or_many(given: &Value) -> &[Value] {
    given.one_or_many()
}

/// The same, but one that is missing, false or empty has none.
pub(crate) fn any_number(given: Option<&Value>) -> &[Value] {
    given.filter(|given| given.is_truthy()).map_or(&[], one_or_many)
}
