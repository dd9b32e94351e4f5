//! `'...' % values`.

use super::spec::{Spec, character, take, take_number, to_ascii};
use crate::limits::push_text;
use crate::value::{Range, float_to_int};
use crate::{Result, Value};

pub(crate) fn percent_format(template: &Value, values: &Value) -> Result<Value> {
    let unused = match values {
        Value::Tuple(items) => items.to_vec(),
        single => vec![single.clone()],
    };
    // To Python, anything with items is a mapping here, and need not be used.
    let is_mapping = values.is_mapping()
        || matches!(values, Value::List(_) | Value::Bytes(_) | Value::Undefined(_))
        || values.as_object::<Range>().is_some();
    let source = template.as_str().unwrap_or_default();
    let mut formatter = Formatter {
        source,
        rest: source,
        unused: unused.into_iter(),
        mapping: is_mapping.then_some(values),
        escapes: template.is_markup(),
    };
    let mut out = String::new();
    while let Some((literal, rest)) = formatter.rest.split_once('%') {
        formatter.rest = rest;
        out.push_str(literal);
        push_text(&mut out, &formatter.field()?)?;
    }
    if formatter.unused.len() > 0 && !is_mapping {
        fail!("not all arguments converted during string formatting");
    }
    Ok(template.like(out + formatter.rest))
}

struct Formatter<'a> {
    source: &'a str,
    rest: &'a str,
    unused: std::vec::IntoIter<Value>,
    mapping: Option<&'a Value>,
    escapes: bool,
}

impl Formatter<'_> {
    fn next(&mut self) -> Result<Value> {
        self.unused.next().ok_or_else(|| error!("not enough arguments for format string"))
    }

    /// Reads a key after its `(`, and makes its value the next one.
    fn key(&mut self) -> Result<()> {
        let Some(mapping) = self.mapping else { fail!("format requires a mapping") };
        let mut depth = 1;
        let end = self.rest.find(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0
        });
        let Some(end) = end else { fail!("incomplete format key") };
        let key = Value::from(&self.rest[..end]);
        self.rest = &self.rest[end + 1..];
        let found = match mapping.defined()? {
            Value::Dict(dict) => dict.get(&key)?,
            Value::Object(object) if object.is_mapping() => object.item(&key)?,
            _ => fail!("{} indices must be integers or slices, not str", mapping.type_name()),
        };
        let Some(value) = found else { fail!("{}", key.repr()?) };
        self.unused = vec![value].into_iter();
        Ok(())
    }

    /// A width or a precision, written out or `*`.
    fn amount(&mut self) -> Result<Option<i128>> {
        if take(&mut self.rest, "*").is_none() {
            return Ok(take_number(&mut self.rest).map(|amount| amount as i128));
        }
        self.next()?.as_int().map(Some).ok_or_else(|| error!("* wants int"))
    }

    fn spec(&mut self) -> Result<Spec> {
        let flags = String::from_iter(std::iter::from_fn(|| take(&mut self.rest, "-+ #0")));
        let size = |amount: u128| usize::try_from(amount).unwrap_or(usize::MAX);
        let width = self.amount()?.unwrap_or(0);
        let precision = take(&mut self.rest, ".").map(|_| self.amount()).transpose()?;
        take(&mut self.rest, "hlL");
        let Some(kind) = self.rest.chars().next() else { fail!("incomplete format") };
        self.rest = &self.rest[kind.len_utf8()..];
        let (fill, align) = match () {
            () if flags.contains('-') || width < 0 => (' ', '<'),
            () if flags.contains('0') && !"srac".contains(kind) => ('0', '='),
            () => (' ', '>'),
        };
        Ok(Spec {
            fill: Some(fill),
            align: Some(align),
            sign: ['+', ' '].into_iter().find(|sign| flags.contains(*sign)),
            is_alternate: flags.contains('#'),
            width: size(width.unsigned_abs()),
            grouping: None,
            precision: precision.map(|amount| size(amount.unwrap_or(0).max(0).unsigned_abs())),
            kind: Some(kind),
        })
    }

    /// Reads what follows a `%`, and formats its value.
    fn field(&mut self) -> Result<String> {
        match take(&mut self.rest, "%(") {
            Some('%') => return Ok("%".into()),
            Some(_) => self.key()?,
            None => {}
        }
        let (spec, value) = (self.spec()?, self.next()?);
        let text = |value: Value| {
            spec.text(&if self.escapes { value.escaped()? } else { value.to_text()? })
        };
        let name = value.type_name();
        match spec.kind.unwrap_or('s') {
            's' => text(value),
            'r' => text(value.repr()?.into()),
            'a' => text(to_ascii(&value.repr()?).into()),
            'c' => Spec { precision: None, ..spec }.text(&match (value.as_int(), value.as_str()) {
                (Some(code), _) => character(code)?.to_string(),
                (_, Some(text)) if text.chars().count() == 1 => text.to_owned(),
                _ => fail!("%c requires int or char"),
            }),
            kind @ ('d' | 'i' | 'u') => spec.integer(match value.defined()? {
                Value::Float(number) => float_to_int(*number)?,
                _ => value.as_int().ok_or_else(|| {
                    error!("%{kind} format: a real number is required, not {name}")
                })?,
            }),
            kind @ ('o' | 'x' | 'X') => {
                let refusal = || error!("%{kind} format: an integer is required, not {name}");
                spec.integer(value.as_int().ok_or_else(refusal)?)
            }
            'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                let refusal = || error!("must be real number, not {name}");
                spec.float(value.defined()?.as_float().ok_or_else(refusal)?)
            }
            kind => {
                let index = self.source.chars().count() - self.rest.chars().count() - 1;
                let shown = if (' '..='~').contains(&kind) { kind } else { '?' };
                fail!(
                    "unsupported format character '{shown}' ({:#x}) at index {index}",
                    u32::from(kind)
                )
            }
        }
    }
}
