//! `str.format`, as Jinja2's sandbox has it: fields are looked up as in a template.

use super::spec::{Spec, character, take, take_number, to_ascii};
use crate::limits::push_text;
use crate::value::quoted;
use crate::{Args, Result, Session, Value};

pub(super) fn call(session: &Session, template: &Value, name: &str, args: Args) -> Result<Value> {
    let (positional, named) = match name {
        "format" => (args.positional, Value::Dict(args.named.into_iter().collect())),
        _ => (Vec::new(), args.one(name)?),
    };
    let escapes = template.is_markup();
    let mut formatter = Formatter { session, positional, named, next: Some(0), escapes };
    Ok(template.like(formatter.format(template.as_str().unwrap_or_default(), 0)?))
}

struct Formatter<'a> {
    session: &'a Session,
    positional: Vec<Value>,
    named: Value,
    /// The number of the next `{}`, or `None` once a field has given its own.
    next: Option<usize>,
    escapes: bool,
}

impl Formatter<'_> {
    fn format(&mut self, mut rest: &str, depth: usize) -> Result<String> {
        if depth > 2 {
            fail!("Max string recursion exceeded");
        }
        let mut out = String::new();
        while let Some(at) = rest.find(['{', '}']) {
            out.push_str(&rest[..at]);
            let brace;
            (brace, rest) = rest[at..].split_at(1);
            if take(&mut rest, brace).is_some() {
                out.push_str(brace);
            } else if brace == "}" || rest.is_empty() {
                fail!("Single '{brace}' encountered in format string");
            } else {
                push_text(&mut out, &self.field(&mut rest, depth)?)?;
            }
        }
        Ok(out + rest)
    }

    /// Reads a field after its `{`, and formats its value.
    fn field(&mut self, rest: &mut &str, depth: usize) -> Result<String> {
        let (name, conversion, spec) = split_field(rest)?;
        let value = self.look_up(name)?;
        let value = match conversion {
            None => value,
            Some('s') => Value::Str(value.to_text()?),
            Some('r') => value.repr()?.into(),
            Some('a') => to_ascii(&value.repr()?).into(),
            Some(other) => fail!("Unknown conversion specifier {other}"),
        };
        let text = format_value(&value, &self.format(spec, depth + 1)?)?;
        Ok(if self.escapes { value.like(text).escaped()?.to_string() } else { text })
    }

    fn look_up(&mut self, name: &str) -> Result<Value> {
        let (first, mut path) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
        let number = |text: &str| {
            take_number(&mut { text }).filter(|_| text.bytes().all(|b| b.is_ascii_digit()))
        };
        let mixed =
            || error!("cannot switch from manual field specification to automatic field numbering");
        let mut index = number(first);
        if name.is_empty() {
            index = Some(self.next.ok_or_else(mixed)?);
            self.next = index.map(|index| index + 1);
        } else if index.is_some()
            && path.is_empty()
            && self.next.take().is_some_and(|next| next > 0)
        {
            return Err(mixed());
        }
        let mut value = match (index, self.named.defined()?) {
            (Some(index), _) => self
                .positional
                .get(index)
                .cloned()
                .ok_or_else(|| error!("tuple index out of range"))?,
            (None, Value::Dict(dict)) => {
                dict.get_str(first).ok_or_else(|| error!("{}", quoted(first)))?
            }
            (None, other) => other.item(self.session, &first.into())?.defined()?.clone(),
        };
        while !path.is_empty() {
            let (opening, part) = (take(&mut path, ".["), path);
            let end = match opening {
                Some('.') => part.find(['.', '[']).unwrap_or(part.len()),
                Some(_) => part.find(']').ok_or_else(|| error!("Missing ']' in format string"))?,
                None => fail!("Only '.' or '[' may follow ']' in format field specifier"),
            };
            let key = &part[..end];
            if key.is_empty() {
                fail!("Empty attribute in format string");
            }
            (value, path) = match opening {
                Some('.') => (value.attribute(self.session, key)?, &part[end..]),
                _ => (
                    value.item(self.session, &number(key).map_or(key.into(), Value::from))?,
                    &part[end + 1..],
                ),
            };
        }
        Ok(value)
    }
}

/// Takes a field's name, conversion and format, and its closing brace.
fn split_field<'a>(rest: &mut &'a str) -> Result<(&'a str, Option<char>, &'a str)> {
    let mut in_brackets = false;
    let end = rest.find(|character| {
        in_brackets = character == '[' || in_brackets && character != ']';
        !in_brackets && "{}!:".contains(character)
    });
    let Some(end) = end else { fail!("expected '}}' before end of string") };
    let name;
    (name, *rest) = rest.split_at(end);
    let mut conversion = None;
    if take(rest, "!").is_some() {
        let mut characters = rest.chars();
        conversion = characters.next();
        *rest = characters.as_str();
    }
    match take(rest, "}:") {
        Some('}') => return Ok((name, conversion, "")),
        None if conversion.is_none() => fail!("unexpected '{{' in field name"),
        None if !rest.is_empty() => fail!("expected ':' after conversion specifier"),
        _ => {}
    }
    let mut depth = 1;
    let end = rest.find(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    });
    let Some(end) = end else { fail!("unmatched '{{' in format spec") };
    let spec = &rest[..end];
    *rest = &rest[end + 1..];
    Ok((name, conversion, spec))
}

fn parse_spec(text: &str, value: &Value) -> Result<Spec> {
    let (mut spec, rest) = (Spec::default(), &mut { text });
    let mut characters = text.chars();
    if let (fill, Some('<' | '>' | '=' | '^')) = (characters.next(), characters.clone().next()) {
        (spec.fill, *rest) = (fill, characters.as_str());
    }
    spec.align = take(rest, "<>=^");
    spec.sign = take(rest, "+- ");
    spec.is_alternate = take(rest, "#").is_some();
    if spec.fill.is_none() && take(rest, "0").is_some() {
        spec.fill = Some('0');
        spec.align = spec.align.or(value.as_float().map(|_| '='));
    }
    spec.width = take_number(rest).unwrap_or(0);
    spec.grouping = take(rest, ",_");
    if take(rest, ".").is_some() {
        spec.precision =
            Some(take_number(rest).ok_or_else(|| error!("Format specifier missing precision"))?);
    }
    if rest.chars().count() > 1 {
        fail!("Invalid format specifier '{text}' for object of type '{}'", value.type_name());
    }
    spec.kind = rest.chars().next();
    match (spec.grouping, spec.kind.or(value.as_str().map(|_| 's'))) {
        (Some('_'), Some('b' | 'o' | 'x' | 'X')) => Ok(spec),
        (Some(separator), Some(kind)) if !"deEfFgG%".contains(kind) => {
            fail!("Cannot specify '{separator}' with '{kind}'.")
        }
        _ => Ok(spec),
    }
}

/// Python's `format(value, spec)`.
fn format_value(value: &Value, spec: &str) -> Result<String> {
    if spec.is_empty() {
        return Ok(value.to_text()?.to_string());
    }
    if value.as_str().is_none() && value.as_float().is_none() {
        fail!("unsupported format string passed to {}.__format__", value.type_name());
    }
    let spec = parse_spec(spec, value)?;
    match (value, spec.kind) {
        (Value::Str(text) | Value::Markup(text), None | Some('s')) => match spec {
            Spec { sign: Some(' '), .. } => fail!("Space not allowed in string format specifier"),
            Spec { sign: Some(_), .. } => fail!("Sign not allowed in string format specifier"),
            Spec { is_alternate: true, .. } => {
                fail!("Alternate form (#) not allowed in string format specifier")
            }
            Spec { align: Some('='), .. } => {
                fail!("'=' alignment not allowed in string format specifier")
            }
            _ => spec.text(text),
        },
        (Value::Int(_) | Value::Bool(_), None | Some('b' | 'c' | 'd' | 'n' | 'o' | 'x' | 'X')) => {
            match spec {
                Spec { precision: Some(_), .. } => {
                    fail!("Precision not allowed in integer format specifier")
                }
                Spec { kind: Some('c'), sign: Some(_), .. } => {
                    fail!("Sign not allowed with integer format specifier 'c'")
                }
                Spec { kind: Some('c'), is_alternate: true, .. } => {
                    fail!("Alternate form (#) not allowed with integer format specifier 'c'")
                }
                Spec { kind: Some('c'), .. } => Spec { align: spec.align.or(Some('>')), ..spec }
                    .text(&character(value.to_int()?)?.to_string()),
                _ => spec.integer(value.to_int()?),
            }
        }
        (_, None | Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'n' | '%'))
            if let Some(number) = value.as_float() =>
        {
            spec.float(number)
        }
        (_, kind) => {
            fail!(
                "Unknown format code '{}' for object of type '{}'",
                kind.unwrap_or('s'),
                value.type_name()
            )
        }
    }
}
