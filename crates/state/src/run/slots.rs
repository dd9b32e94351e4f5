//! Slots: arguments such as `__slot__:salt:grains.get(id) ~ .conf`, worked out just before a state runs.

use saltire_value::{Map, Value, traverse};

use super::machine::Machine;
use crate::Chunk;

pub(crate) const PREFIX: &str = "__slot__:";

/// How deep in an argument a slot may lie: in a map within a list.
const MAX_DEPTH: usize = 2;

/// These are for the runner, which fills them when it comes to them, if at all.
fn is_for_the_runner(key: &Value) -> bool {
    key.as_str().is_some_and(|key| key.starts_with("__") || matches!(key, "onlyif" | "unless"))
}

pub(super) fn fill(chunk: &Chunk, machine: &dyn Machine) -> Result<Chunk, String> {
    let mut filled = chunk.clone();
    for (_, value) in filled.0.iter_mut().filter(|(key, _)| !is_for_the_runner(key)) {
        fill_within(value, 0, machine)?;
    }
    Ok(filled)
}

fn fill_within(value: &mut Value, depth: usize, machine: &dyn Machine) -> Result<(), String> {
    match value {
        Value::Str(text) if text.starts_with(PREFIX) => match Slot::parse(text) {
            Some(slot) => *value = slot.evaluate(machine)?,
            None => tracing::warn!("Malformed slot, left as it is: {text}"),
        },
        Value::List(items) if depth == 0 => {
            items.iter_mut().try_for_each(|item| fill_within(item, 1, machine))?;
        }
        Value::Map(map) if depth < MAX_DEPTH => {
            map.values_mut().try_for_each(|item| fill_within(item, MAX_DEPTH, machine))?;
        }
        _ => {}
    }
    Ok(())
}

/// The function that `text` calls, if it is a slot.
pub fn function_of_slot(text: &str) -> Option<&str> {
    Slot::parse(text).map(|slot| slot.function)
}

/// The functions that the slots among these arguments call.
pub(crate) fn functions(arguments: &Map) -> Vec<String> {
    fn within(value: &Value, depth: usize) -> Vec<String> {
        match value {
            Value::Str(text) => function_of_slot(text).map(str::to_owned).into_iter().collect(),
            Value::List(items) if depth == 0 => {
                items.iter().flat_map(|item| within(item, 1)).collect()
            }
            Value::Map(map) if depth < MAX_DEPTH => {
                map.values().flat_map(|item| within(item, MAX_DEPTH)).collect()
            }
            _ => Vec::new(),
        }
    }
    arguments.values().flat_map(|value| within(value, 0)).collect()
}

#[derive(Debug, PartialEq)]
struct Slot<'a> {
    function: &'a str,
    positional: Vec<Value>,
    keywords: Map,
    /// Into the result, with dots between its steps.
    path: Option<&'a str>,
    suffix: Option<&'a str>,
}

impl<'a> Slot<'a> {
    /// Every argument is text. Quotes keep spaces and punctuation; other spaces are dropped.
    fn parse(text: &'a str) -> Option<Self> {
        let (function, rest) = text.strip_prefix(PREFIX)?.strip_prefix("salt:")?.split_once('(')?;
        let (mut positional, mut keywords) = (Vec::new(), Map::new());
        let (mut word, mut key, mut is_quoted) = (String::new(), None, false);
        let (mut quote, mut depth) = (None, 0_usize);
        let mut characters = rest.chars();
        loop {
            match (characters.next()?, quote) {
                ('\\', None) => word.push(characters.next()?),
                ('\\', Some(open)) => match characters.next()? {
                    escaped if escaped == open || escaped == '\\' => word.push(escaped),
                    other => word.extend(['\\', other]),
                },
                (close, Some(open)) if close == open => quote = None,
                (inside, Some(_)) => word.push(inside),
                (open @ ('"' | '\''), None) => (quote, is_quoted) = (Some(open), true),
                (end @ (',' | ')'), None) if depth == 0 => {
                    let word = std::mem::take(&mut word);
                    match key.take() {
                        Some(key) => _ = keywords.insert(key, word),
                        None if is_quoted || !word.is_empty() => positional.push(word.into()),
                        None => {}
                    }
                    is_quoted = false;
                    if end == ')' {
                        break;
                    }
                }
                ('=', None) if depth == 0 => key = Some(std::mem::take(&mut word)),
                (space, None) if space.is_whitespace() => {}
                (other, None) => {
                    match other {
                        '(' | '[' | '{' => depth += 1,
                        ')' | ']' | '}' => depth = depth.checked_sub(1)?,
                        _ => {}
                    }
                    word.push(other);
                }
            }
        }
        let rest = characters.as_str();
        let (path, suffix) =
            rest.split_once('~').map_or((rest, None), |(path, suffix)| (path, Some(suffix.trim())));
        let path = path.split_once('.').map(|(_, path)| path.trim());
        Some(Self {
            function: function.trim(),
            positional,
            keywords,
            path,
            suffix: suffix.map(unquoted),
        })
    }

    fn evaluate(self, machine: &dyn Machine) -> Result<Value, String> {
        let (mut value, _) =
            machine.call_function(self.function, self.positional, self.keywords)?;
        if let Some(path) = self.path {
            value = path.split('.').try_fold(&value, traverse::child).cloned().unwrap_or_default();
        }
        match (&mut value, self.suffix) {
            (Value::Str(text), Some(suffix)) => text.push_str(suffix),
            (_, Some(suffix)) => {
                tracing::error!("{} gave no text to put '{suffix}' after", self.function)
            }
            (_, None) => {}
        }
        Ok(value)
    }
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use saltire_value::map;

    use super::*;

    #[test]
    fn a_slot_has_arguments_a_path_and_a_suffix() {
        let slot = Slot::parse(r#"__slot__:salt:a.b(x y, "p, \"q\"", k=[1, 2], e='').c.d ~ " z""#);
        let expected = Slot {
            function: "a.b",
            positional: vec!["xy".into(), "p, \"q\"".into()],
            keywords: map! { "k" => "[1,2]", "e" => "" },
            path: Some("c.d"),
            suffix: Some(" z"),
        };
        assert_eq!(slot, Some(expected));
    }

    #[test]
    fn a_malformed_slot_is_none() {
        for rest in ["a.b()", "salt:a.b", "salt:a.b(", "salt:a.b('x)", "salt:a.b(])", "salt:a.b(\\"]
        {
            assert_eq!(Slot::parse(&format!("{PREFIX}{rest}")), None, "{rest}");
        }
    }
}
