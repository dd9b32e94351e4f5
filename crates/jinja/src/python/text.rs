//! The methods of strings.

use saltire_value::python::{is_space, lines_with_ends, split_lines};

use super::Body;
use super::collections::clamp_index;
use crate::args::Optional;
use crate::limits::{check_items, check_text, push_text, repeat_text};
use crate::value::Slice;
use crate::{Args, Result, Value};

/// Calls a method of text or of markup. Markup escapes what it takes in, and yields markup.
pub(crate) fn call(receiver: &Value, name: &str, mut args: Args) -> Result<Value> {
    let Some((text, body)) = receiver.defined()?.as_str().zip(method(name)) else {
        fail!("'{}' object has no attribute '{name}'", receiver.type_name());
    };
    if !receiver.is_markup() {
        return body(text, name, args);
    }
    let escape = |value: &Value| value.escaped().map(Value::Str);
    match (name, args.positional.as_mut_slice()) {
        ("join", [items]) => {
            *items = Value::list(items.to_vec()?.iter().map(escape).collect::<Result<_>>()?)
        }
        ("replace" | "center" | "ljust" | "rjust", [_, added, ..]) => *added = escape(added)?,
        _ => {}
    }
    map_text(body(text, name, args)?, &|value| match value {
        Value::Str(text) => Ok(Value::Markup(text)),
        other => Ok(other),
    })
}

/// Converts a value, or each item of a flat list or tuple.
pub(super) fn map_text(value: Value, convert: &dyn Fn(Value) -> Result<Value>) -> Result<Value> {
    let all = |items: Vec<Value>| items.into_iter().map(convert).collect::<Result<_>>();
    match value {
        Value::List(list) => all(list.to_vec()).map(Value::list),
        Value::Tuple(tuple) => all(tuple.to_vec()).map(Value::tuple),
        single => convert(single),
    }
}

pub(super) fn method(name: &str) -> Option<Body<str>> {
    Some(match name {
        "lower" | "upper" | "casefold" | "capitalize" | "title" | "swapcase" => change_case,
        "isalnum" | "isalpha" | "isascii" | "isdecimal" | "isdigit" | "isnumeric" | "isspace"
        | "islower" | "isupper" | "istitle" | "isidentifier" | "isprintable" => classify,
        "strip" | "lstrip" | "rstrip" => strip,
        "split" | "rsplit" => split,
        "splitlines" => lines,
        "partition" | "rpartition" => partition,
        "startswith" | "endswith" => has_affix,
        "find" | "rfind" | "index" | "rindex" | "count" => search,
        "center" | "ljust" | "rjust" => justify,
        "zfill" => fill_with_zeros,
        "expandtabs" => expand_tabs,
        "join" => join,
        "encode" => super::bytes::encode,
        "replace" => |text, name, args| {
            let ([old, new], [count]) = args.by_position(name)?;
            let (old, new) =
                (string(&old, "replace() argument 1 ")?, string(&new, "replace() argument 2 ")?);
            replace(text, old, new, count.index_or(-1)?).map(Value::from)
        },
        "removeprefix" | "removesuffix" => |text, name, args| {
            let affix = args.one(name)?;
            let affix = string(&affix, &format!("{name}() argument "))?;
            let rest = if name == "removeprefix" {
                text.strip_prefix(affix)
            } else {
                text.strip_suffix(affix)
            };
            Ok(rest.unwrap_or(text).into())
        },
        "translate" => super::table::translate,
        "maketrans" => super::table::make,
        _ => return None,
    })
}

fn string<'a>(value: &'a Value, role: &str) -> Result<&'a str> {
    let kind = if value.is_none() && !role.is_empty() { "None" } else { value.type_name() };
    value.as_str().ok_or_else(|| error!("{role}must be str, not {kind}"))
}

fn list<'a>(parts: impl Iterator<Item = &'a str>) -> Result<Vec<Value>> {
    parts.enumerate().map(|(index, part)| check_items(index + 1).map(|()| part.into())).collect()
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase()
}

/// Each letter that `starts_word`, given the one before, becomes a capital, and the others small.
fn title_case(text: &str, starts_word: fn(Option<char>) -> bool) -> String {
    let (mut out, mut previous) = (String::new(), None);
    for character in text.chars() {
        if starts_word(previous.replace(character)) {
            let mut capitals = character.to_uppercase();
            out.extend(capitals.next().into_iter().chain(capitals.flat_map(char::to_lowercase)));
        } else {
            out.extend(character.to_lowercase());
        }
    }
    out
}

fn change_case(text: &str, name: &str, args: Args) -> Result<Value> {
    args.none(name)?;
    let swap = |c: char| {
        if c.is_uppercase() { c.to_lowercase().to_string() } else { c.to_uppercase().to_string() }
    };
    Ok(Value::from(match name {
        "lower" => text.to_lowercase(),
        "upper" => text.to_uppercase(),
        "casefold" => text.to_uppercase().chars().flat_map(char::to_lowercase).collect(),
        "capitalize" => title_case(text, |previous| previous.is_none()),
        "title" => title_case(text, |previous| !previous.is_some_and(is_cased)),
        _ => text.chars().map(swap).collect(),
    }))
}

pub(crate) fn is_lower(text: &str) -> bool {
    text.contains(char::is_lowercase) && !text.contains(char::is_uppercase)
}

pub(crate) fn is_upper(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

fn classify(text: &str, name: &str, args: Args) -> Result<Value> {
    args.none(name)?;
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    let is_printable = |c: char| c == '\\' || !crate::value::quoted(&c.to_string()).contains('\\');
    Ok(Value::Bool(match name {
        "isalnum" => all(char::is_alphanumeric),
        "isalpha" => all(char::is_alphabetic),
        "isascii" => text.is_ascii(),
        "isdecimal" | "isdigit" => all(|c| c.is_ascii_digit()),
        "isnumeric" => all(char::is_numeric),
        "isspace" => all(is_space),
        "islower" => is_lower(text),
        "isupper" => is_upper(text),
        "istitle" => {
            text.contains(is_cased) && title_case(text, |c| !c.is_some_and(is_cased)) == text
        }
        "isidentifier" => {
            all(|c| c == '_' || c.is_alphanumeric()) && !text.starts_with(char::is_numeric)
        }
        _ => text.chars().all(is_printable),
    }))
}

fn strip(text: &str, name: &str, args: Args) -> Result<Value> {
    let ([], [characters]) = args.by_position(name)?;
    let characters = characters.given();
    let refusal = || error!("{name} arg must be None or str");
    let characters =
        characters.as_ref().map(|given| given.as_str().ok_or_else(refusal)).transpose()?;
    let is_stripped = |c| characters.map_or(is_space(c), |characters| characters.contains(c));
    Ok(Value::from(match name {
        "lstrip" => text.trim_start_matches(is_stripped),
        "rstrip" => text.trim_end_matches(is_stripped),
        _ => text.trim_matches(is_stripped),
    }))
}

fn split(text: &str, name: &str, args: Args) -> Result<Value> {
    let ([], [separator, most]) = args.bind(name, [], ["sep", "maxsplit"])?;
    let most_parts =
        usize::try_from(most.index_or(-1)?).map_or(usize::MAX, |most| most.saturating_add(1));
    let from_end = name == "rsplit";
    let mut parts = match separator.given() {
        None => list(words(text, most_parts, from_end))?,
        Some(separator) => match separator.as_str() {
            None => fail!("must be str or None, not {}", separator.type_name()),
            Some("") => fail!("empty separator"),
            Some(separator) if from_end => list(text.rsplitn(most_parts, separator))?,
            Some(separator) => list(text.splitn(most_parts, separator))?,
        },
    };
    if from_end {
        parts.reverse();
    }
    Ok(Value::list(parts))
}

/// The last of `most` parts is all that is left.
fn words(mut rest: &str, most: usize, from_end: bool) -> impl Iterator<Item = &str> {
    (1..=most).map_while(move |count| {
        let text = if from_end {
            rest.trim_end_matches(is_space)
        } else {
            rest.trim_start_matches(is_space)
        };
        let cut = if from_end {
            text.rsplit_once(is_space).map(|(a, b)| (b, a))
        } else {
            text.split_once(is_space)
        };
        let word;
        (word, rest) = cut.filter(|_| count < most).unwrap_or((text, ""));
        Some(word).filter(|word| !word.is_empty())
    })
}

fn lines(text: &str, name: &str, args: Args) -> Result<Value> {
    let ([], [keep_ends]) = args.bind(name, [], ["keepends"])?;
    if keep_ends.index_or(0)? == 0 {
        return list(split_lines(text)).map(Value::list);
    }
    list(lines_with_ends(text)).map(Value::list)
}

fn partition(text: &str, name: &str, args: Args) -> Result<Value> {
    let separator = args.one(name)?;
    let separator = string(&separator, "")?;
    let around = |(before, after)| [before, separator, after];
    let parts = match name {
        _ if separator.is_empty() => fail!("empty separator"),
        "partition" => text.split_once(separator).map_or([text, "", ""], around),
        _ => text.rsplit_once(separator).map_or(["", "", text], around),
    };
    Ok(Value::tuple(parts.map(Value::from).into()))
}

/// The part between two optional indices, and the index of its start. `None` if they cross.
fn window(text: &str, [start, end]: [Option<Value>; 2]) -> Result<Option<(&str, usize)>> {
    if start.is_none() {
        return Ok(Some((text, 0)));
    }
    let bound = |index: Option<Value>| {
        Slice::bound(&index.unwrap_or_default()).map(|at| at.map(|at| at as i64))
    };
    let (start, end, length) = (bound(start)?.unwrap_or(0), bound(end)?, text.chars().count());
    let (first, last) = (clamp_index(start, length), clamp_index(end.unwrap_or(i64::MAX), length));
    let offset = |index| text.char_indices().nth(index).map_or(text.len(), |(at, _)| at);
    Ok((first <= last && start <= length as i64)
        .then(|| (&text[offset(first)..offset(last)], first)))
}

fn has_affix(text: &str, name: &str, args: Args) -> Result<Value> {
    let ([affixes], bounds) = args.by_position(name)?;
    let window = window(text, bounds)?;
    let has = |affix: &str| {
        window.is_some_and(|(text, _)| {
            if name == "startswith" { text.starts_with(affix) } else { text.ends_with(affix) }
        })
    };
    let Value::Tuple(affixes) = &affixes else {
        let refusal = || {
            error!("{name} first arg must be str or a tuple of str, not {}", affixes.type_name())
        };
        return Ok(has(affixes.as_str().ok_or_else(refusal)?).into());
    };
    for affix in affixes.iter() {
        let refusal =
            || error!("tuple for {name} must only contain str, not {}", affix.type_name());
        if has(affix.as_str().ok_or_else(refusal)?) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn search(text: &str, name: &str, args: Args) -> Result<Value> {
    let ([part], bounds) = args.by_position(name)?;
    let (window, part) = (window(text, bounds)?, string(&part, "")?);
    if name == "count" {
        return Ok(window.map_or(0, |(text, _)| text.matches(part).count()).into());
    }
    let found = window.and_then(|(text, start)| {
        let at = if name.starts_with('r') { text.rfind(part) } else { text.find(part) };
        Some(start + text[..at?].chars().count())
    });
    match found {
        Some(index) => Ok(index.into()),
        None if name.ends_with("find") => Ok(Value::Int(-1)),
        None => fail!("substring not found"),
    }
}

fn shortfall(text: &str, width: &Value) -> Result<usize> {
    Ok(usize::try_from(width.to_index()?).unwrap_or(0).saturating_sub(text.chars().count()))
}

fn justify(text: &str, name: &str, args: Args) -> Result<Value> {
    let ([width], [fill]) = args.by_position(name)?;
    let (missing, fill) = (shortfall(text, &width)?, fill.unwrap_or_else(|| " ".into()));
    let fill = match fill.as_str() {
        Some(fill) if fill.chars().count() == 1 => fill,
        Some(_) => fail!("The fill character must be exactly one character long"),
        None => fail!("The fill character must be a unicode character, not {}", fill.type_name()),
    };
    let left = match name {
        "ljust" => 0,
        "rjust" => missing,
        _ => missing / 2 + (missing & width.to_index()? as usize & 1),
    };
    Ok((repeat_text(fill, left)? + text + &repeat_text(fill, missing - left)?).into())
}

fn fill_with_zeros(text: &str, name: &str, args: Args) -> Result<Value> {
    let zeros = repeat_text("0", shortfall(text, &args.one(name)?)?)?;
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    Ok([sign, &zeros, digits].concat().into())
}

fn expand_tabs(text: &str, name: &str, args: Args) -> Result<Value> {
    let ([], [size]) = args.bind(name, [], ["tabsize"])?;
    let size = usize::try_from(size.index_or(8)?).unwrap_or(0);
    let (mut out, mut column) = (String::new(), 0_usize);
    for character in text.chars() {
        if character == '\t' {
            push_text(&mut out, &repeat_text(" ", size - column.checked_rem(size).unwrap_or(0))?)?;
        } else {
            out.push(character);
        }
        column = if matches!(character, '\t' | '\n' | '\r') { 0 } else { column + 1 };
    }
    Ok(out.into())
}

fn join(separator: &str, name: &str, args: Args) -> Result<Value> {
    let items = args.one(name)?;
    if !items.is_iterable() {
        fail!("can only join an iterable");
    }
    let mut out = String::new();
    for (index, item) in items.to_vec()?.iter().enumerate() {
        let refusal =
            || error!("sequence item {index}: expected str instance, {} found", item.type_name());
        out.push_str(if index == 0 { "" } else { separator });
        push_text(&mut out, item.as_str().ok_or_else(refusal)?)?;
    }
    Ok(out.into())
}

/// A negative `count` replaces all.
pub(crate) fn replace(text: &str, old: &str, new: &str, count: i64) -> Result<String> {
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    if new.len() > old.len() {
        let growth = text.matches(old).take(count).count().saturating_mul(new.len() - old.len());
        check_text(text.len().saturating_add(growth))?;
    }
    Ok(text.replacen(old, new, count))
}
