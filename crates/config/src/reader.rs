//! How loose values become typed ones.

use std::marker::PhantomData;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use saltire_value::pattern::{Glob, Regex, python_regex};
use saltire_value::{Map, Value, python};

/// A century, in seconds: longer than anyone means, and safe to add to any clock.
const LONGEST_DURATION: f64 = 100.0 * 365.0 * 86_400.0;

pub(crate) trait Reader {
    type Output;

    /// What is accepted, as a phrase that can follow "expected".
    fn kind() -> String;

    /// The typed value, or why there is none.
    fn read(value: &Value) -> Result<Self::Output, String>;

    fn mismatch(value: &Value) -> String {
        format!("expected {}, not {}", Self::kind(), describe(value))
    }
}

fn describe(value: &Value) -> String {
    match value {
        Value::Null => "an empty value".into(),
        Value::List(_) => "a list".into(),
        Value::Map(_) => "a map".into(),
        scalar => python::repr(scalar),
    }
}

/// Implements [`Reader`] from a function that gives `None` for a value of the wrong kind.
macro_rules! reader {
    ($reader:ty => $output:ty, $kind:expr, $read:expr) => {
        impl Reader for $reader {
            type Output = $output;

            fn kind() -> String {
                $kind.into()
            }

            fn read(value: &Value) -> Result<$output, String> {
                let read: fn(&Value) -> Option<$output> = $read;
                read(value).ok_or_else(|| Self::mismatch(value))
            }
        }
    };
}

pub(crate) use reader;

/// A flag that opens a door. Salt takes `1` for false here, so it is refused as ambiguous.
pub(crate) struct StrictBool;
pub(crate) struct Port;
/// A number of bytes, above zero.
pub(crate) struct Size;
pub(crate) struct Milliseconds;
pub(crate) struct Minutes;
pub(crate) struct Hours;
/// A period of repetition, which cannot be zero.
pub(crate) struct Period;
/// A number of which zero or less means "none".
pub(crate) struct IfPositive<R>(PhantomData<R>);
/// A map, or a list of maps with one key each.
pub(crate) struct MapOrPairs;
/// A list of texts, or one text with commas in it.
pub(crate) struct Words;
/// A path in the pillar, which may name the renderer that decrypts it.
pub(crate) struct EncryptedPath;

reader!(bool => bool, "true or false", |value| match value {
    Value::Null | Value::Bool(_) | Value::Int(0 | 1) => Some(value.is_truthy()),
    _ => None,
});
reader!(StrictBool => bool, bool::kind(), |value| match value {
    Value::Int(1) => None,
    other => bool::read(other).ok(),
});
reader!(i64 => i64, "a whole number", integer);
reader!(u32 => u32, "a count", integer);
reader!(usize => usize, "a count", integer);
reader!(Port => u16, "a port from 1 to 65535", |value| integer(value).filter(|port| *port > 0));
reader!(Size => usize, "a number of bytes", |value| integer(value).filter(|size| *size > 0));
reader!(Duration => Duration, "a number of seconds", |value| duration(value, 1.0));
reader!(Milliseconds => Duration, "a number of milliseconds", |value| duration(value, 0.001));
reader!(Minutes => Duration, "a number of minutes", |value| duration(value, 60.0));
reader!(Hours => Duration, "a number of hours", |value| duration(value, 3600.0));
reader!(Period => Duration, "a number of seconds above 0", |value| {
    duration(value, 1.0).filter(|period| !period.is_zero())
});
reader!(String => String, "text", |value| match value {
    Value::Str(_) | Value::Int(_) | Value::Float(_) => Some(python::str(value)),
    _ => None,
});
reader!(PathBuf => PathBuf, "a path", |value| {
    value.as_str().filter(|path| !path.is_empty() && !path.contains('\0')).map(PathBuf::from)
});
reader!(IpAddr => IpAddr, "an IP address", |value| {
    value.as_str()?.trim_start_matches('[').trim_end_matches(']').parse().ok()
});
reader!(Value => Value, "any value", |value| Some(value.clone()));
reader!(Glob => Glob, "a glob", |value| value.as_str().map(Glob::new));
reader!(Map => Map, "a map", |value| match value {
    Value::Null => Some(Map::new()),
    other => other.as_map().cloned(),
});
reader!(MapOrPairs => Map, Map::kind(), |value| match value {
    Value::List(pairs) => pairs.iter().try_fold(Map::new(), |mut all, pair| {
        all.extend(pair.as_map().filter(|pair| pair.len() == 1)?.clone());
        Some(all)
    }),
    other => Map::read(other).ok(),
});
reader!(Words => Vec<String>, Vec::<String>::kind(), |value| match value.as_str() {
    Some(text) => Some(text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(From::from).collect()),
    None => Vec::<String>::read(value).ok(),
});
reader!(EncryptedPath => String, "a pillar key, alone or with `gpg` under it", |value| {
    let Value::Map(pair) = value else { return String::read(value).ok() };
    let (path, renderer) = pair.first().filter(|_| pair.len() == 1)?;
    String::read(path).ok().filter(|_| renderer.is_null() || renderer.as_str() == Some("gpg"))
});

/// Salt takes a number in quotes too.
fn number(value: &Value) -> Option<f64> {
    value.as_number().or_else(|| value.as_str()?.trim().parse().ok())
}

fn integer<T: TryFrom<i64>>(value: &Value) -> Option<T> {
    value.as_int().or_else(|| value.as_str()?.trim().parse().ok())?.try_into().ok()
}

fn duration(value: &Value, seconds_per_unit: f64) -> Option<Duration> {
    let seconds = number(value)? * seconds_per_unit;
    Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds <= LONGEST_DURATION)
}

impl Reader for Regex {
    type Output = Self;

    fn kind() -> String {
        "a regular expression".into()
    }

    fn read(value: &Value) -> Result<Self, String> {
        let pattern = value.as_str().ok_or_else(|| Self::mismatch(value))?;
        python_regex(pattern).map_err(|error| error.to_string())
    }
}

impl<R: Reader> Reader for IfPositive<R> {
    type Output = Option<R::Output>;

    fn kind() -> String {
        R::kind()
    }

    fn read(value: &Value) -> Result<Self::Output, String> {
        let is_none = !value.is_truthy() || number(value).is_some_and(|number| number <= 0.0);
        if is_none { Ok(None) } else { R::read(value).map(Some) }
    }
}

impl<R: Reader> Reader for Option<R> {
    type Output = Option<R::Output>;

    fn kind() -> String {
        R::kind()
    }

    fn read(value: &Value) -> Result<Self::Output, String> {
        let is_none = value.is_null() || value.as_str() == Some("");
        if is_none { Ok(None) } else { R::read(value).map(Some) }
    }
}

impl<R: Reader> Reader for Vec<R> {
    type Output = Vec<R::Output>;

    fn kind() -> String {
        format!("{}, or a list", R::kind())
    }

    fn read(value: &Value) -> Result<Self::Output, String> {
        match value {
            Value::List(items) => items.iter().map(R::read).collect(),
            empty if !empty.is_truthy() => Ok(Vec::new()),
            single => Ok(vec![R::read(single)?]),
        }
    }
}

impl<R: Reader> Reader for IndexMap<String, R> {
    type Output = IndexMap<String, R::Output>;

    fn kind() -> String {
        format!("a map from names to {}", R::kind())
    }

    fn read(value: &Value) -> Result<Self::Output, String> {
        let entries = Map::read(value).map_err(|_| Self::mismatch(value))?;
        let read_entry = |(name, entry): (&Value, &Value)| {
            let name = python::str(name);
            let entry = R::read(entry).map_err(|cause| format!("under '{name}', {cause}"))?;
            Ok((name, entry))
        };
        entries.iter().map(read_entry).collect()
    }
}
