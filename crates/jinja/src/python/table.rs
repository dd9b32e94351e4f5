//! `str.maketrans` and `str.translate`.

use crate::limits::push_text;
use crate::{Args, Dict, Result, Value};

fn code(character: char) -> Value {
    Value::Int(u32::from(character).into())
}

pub(super) fn make(_: &str, name: &str, args: Args) -> Result<Value> {
    let (([from], [to, deleted]), table) = (args.by_position(name)?, Dict::default());
    let Some(to) = to else {
        let Value::Dict(entries) = from else {
            fail!("if you give only one argument to maketrans it must be a dict")
        };
        for (key, value) in entries.pairs() {
            match key.as_str().map(str::parse) {
                Some(Ok(character)) => table.insert(code(character), value)?,
                Some(Err(_)) => fail!("string keys in translate table must be of length 1"),
                None if key.as_int().is_some() => table.insert(key, value)?,
                None => fail!("keys in translate table must be strings or integers"),
            }
        }
        return Ok(Value::Dict(table));
    };
    let deleted = deleted.unwrap_or_else(|| "".into());
    let (Some(from), Some(to), Some(deleted)) = (from.as_str(), to.as_str(), deleted.as_str())
    else {
        fail!("maketrans() takes one dict, or two or three strings");
    };
    if from.chars().count() != to.chars().count() {
        fail!("the first two maketrans arguments must have equal length");
    }
    let changes = from
        .chars()
        .zip(to.chars().map(code))
        .chain(deleted.chars().map(|gone| (gone, Value::None)));
    for (character, replacement) in changes {
        table.insert(code(character), replacement)?;
    }
    Ok(Value::Dict(table))
}

pub(super) fn translate(text: &str, name: &str, args: Args) -> Result<Value> {
    let Value::Dict(table) = args.one(name)? else { fail!("translate() takes a dict") };
    let mut out = String::new();
    for character in text.chars() {
        match table.get(&code(character))? {
            None => out.push(character),
            Some(Value::None) => {}
            Some(Value::Int(code)) => out.push(super::spec::character(code)?),
            Some(Value::Str(text) | Value::Markup(text)) => push_text(&mut out, &text)?,
            Some(_) => fail!("character mapping must return integer, None or str"),
        }
    }
    Ok(out.into())
}
