//! Filters for text.

use saltire_value::python::{is_space, split_lines};

use super::{Filters, is_word};
use crate::args::Optional;
use crate::limits::{push_text, repeat_text};
use crate::python::{self, percent_format, text_method};
use crate::value::{Comparison, Operator, Slice};
use crate::{Args, Result, Session, Value};

pub(super) const FILTERS: Filters = &[
    ("capitalize", |_, value, args| text_method(&value.to_string_value()?, "capitalize", args)),
    ("center", center),
    ("format", format),
    ("indent", indent),
    ("lower", |_, value, args| text_method(&value.to_string_value()?, "lower", args)),
    ("pprint", |_, value, args| args.none("pprint").and(value.pretty()).map(Value::from)),
    ("replace", replace),
    ("string", |_, value, args| args.none("string").and_then(|()| value.to_string_value())),
    ("title", title),
    ("trim", trim),
    ("truncate", truncate),
    ("upper", |_, value, args| text_method(&value.to_string_value()?, "upper", args)),
    ("wordcount", count_words),
    ("wordwrap", super::wrap::filter),
];

fn center(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [width]) = args.bind("center", [], ["width"])?;
    text_method(&value.to_string_value()?, "center", vec![width.unwrap_or(Value::Int(80))].into())
}

fn trim(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [characters]) = args.bind("trim", [], ["chars"])?;
    text_method(&value.to_string_value()?, "strip", Vec::from_iter(characters).into())
}

fn format(_: &Session, value: Value, Args { positional, named }: Args) -> Result<Value> {
    let values = match (positional.is_empty(), named.is_empty()) {
        (_, true) => Value::tuple(positional),
        (true, false) => Value::Dict(named.into_iter().collect()),
        _ => fail!(Runtime, "can't handle positional and keyword arguments at the same time"),
    };
    percent_format(&value.to_string_value()?, &values)
}

fn replace(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([old, new], [count]) = args.bind("replace", ["old", "new"], ["count"])?;
    let escapes =
        session.autoescape.get() && [&value, &old, &new].into_iter().any(Value::is_markup);
    let text = if escapes { Value::escaped } else { Value::to_text };
    let replaced = python::replace(
        &text(&value)?,
        &old.to_text()?,
        &text(&new)?,
        count.given().index_or(-1)?,
    )?;
    Ok(if escapes { Value::Markup(replaced.into()) } else { replaced.into() })
}

fn title(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("title")?;
    let mut out = String::new();
    for word in value.to_text()?.split_inclusive(|c| is_space(c) || "-({[<".contains(c)) {
        let mut characters = word.chars();
        out.extend(characters.next().into_iter().flat_map(char::to_uppercase));
        out.push_str(&characters.as_str().to_lowercase());
    }
    Ok(out.into())
}

fn count_words(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("wordcount")?;
    Ok(value.to_text()?.split(|c| !is_word(c)).filter(|word| !word.is_empty()).count().into())
}

fn indent(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [width, first, blank]) = args.bind("indent", [], ["width", "first", "blank"])?;
    let margin = match width {
        None => repeat_text(" ", 4)?.into(),
        Some(text) if text.as_str().is_some() => text.to_text()?,
        Some(width) => Operator::Multiply.apply(&" ".into(), &width)?.to_text()?,
    };
    let Some(text) = value.defined()?.as_str() else {
        if matches!(value, Value::List(_)) {
            fail!("'list' object has no attribute 'splitlines'");
        }
        fail!("unsupported operand type(s) for +=: '{}' and 'str'", value.type_name());
    };
    let (first, blank) = (first.flag_or(false)?, blank.flag_or(false)?);
    let mut out = String::new();
    for (index, line) in split_lines(&format!("{text}\n")).enumerate() {
        let is_indented = if index == 0 { first } else { blank || !line.is_empty() };
        out.push_str(if index == 0 { "" } else { "\n" });
        out.push_str(if is_indented { &margin } else { "" });
        push_text(&mut out, line)?;
    }
    Ok(value.like(out))
}

fn truncate(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [length, kill_words, end, leeway]) =
        args.bind("truncate", [], ["length", "killwords", "end", "leeway"])?;
    let (length, end) = (length.unwrap_or(Value::Int(255)), end.unwrap_or_else(|| "...".into()));
    let (leeway, end_length) =
        (leeway.given().unwrap_or(Value::Int(5)), Value::from(end.length()?));
    for (name, given, least) in
        [("length", &length, &end_length), ("leeway", &leeway, &Value::Int(0))]
    {
        if !Comparison::GreaterOrEqual.holds(given, least)? {
            fail!("expected {name} >= {}, got {}", least.to_text()?, given.to_text()?);
        }
    }
    if Comparison::LessOrEqual
        .holds(&value.length()?.into(), &Operator::Add.apply(&length, &leeway)?)?
    {
        return Ok(value);
    }
    let mut kept = value.slice(&Slice([
        Value::None,
        Operator::Subtract.apply(&length, &end_length)?,
        Value::None,
    ]))?;
    if !kill_words.flag_or(false)? {
        kept = text_method(&kept, "rsplit", vec![" ".into(), Value::Int(1)].into())?
            .to_vec()?
            .swap_remove(0);
    }
    Operator::Add.apply(&kept, &end)
}
