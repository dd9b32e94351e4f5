//! Bytes, and the ways between them and text.

use std::rc::Rc;

use super::Body;
use super::text::{self, map_text};
use crate::limits::check_text;
use crate::{Args, Result, Value};

/// Where bytes above ASCII go while text's methods work on them: no case, and no spaces.
const PRIVATE_USE: u32 = 0xe000;

pub(super) fn method(name: &str) -> Option<Body<Rc<[u8]>>> {
    Some(match name {
        "decode" => decode,
        "hex" => |bytes, name, args| {
            args.none(name)?;
            check_text(bytes.len() * 2)?;
            Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
        },
        "encode" | "casefold" | "maketrans" | "translate" => return None,
        _ => text::method(name).map(|_| through_text as Body<_>)?,
    })
}

fn through_text(bytes: &Rc<[u8]>, name: &str, mut args: Args) -> Result<Value> {
    let widen = |value: Value| match value {
        Value::Bytes(bytes) => {
            let code = |byte: &u8| u32::from(*byte) + if byte.is_ascii() { 0 } else { PRIVATE_USE };
            Ok(bytes.iter().map(code).filter_map(char::from_u32).collect::<String>().into())
        }
        Value::Str(_) | Value::Markup(_) => fail!("a bytes-like object is required, not 'str'"),
        other => Ok(other),
    };
    if let ("join", [items]) = (name, args.positional.as_mut_slice()) {
        *items = Value::list(items.to_vec()?);
    }
    for argument in args.positional.iter_mut().chain(args.named.iter_mut().map(|(_, value)| value))
    {
        *argument = map_text(argument.clone(), &widen)?;
    }
    map_text(text::call(&widen(Value::Bytes(bytes.clone()))?, name, args)?, &|value| match value {
        Value::Str(text) => Ok(Value::Bytes(text.chars().map(|c| c as u8).collect())),
        other => Ok(other),
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    Utf8,
    Ascii,
    Latin1,
}

/// The codec, and what stands for a fault: `None` if that is an error.
fn codec(
    name: &str,
    args: Args,
    replacement: &'static str,
) -> Result<(Codec, Option<&'static str>)> {
    let ([], [encoding, errors]) = args.bind(name, [], ["encoding", "errors"])?;
    let encoding = encoding.map_or(Ok("utf-8".into()), |encoding| encoding.to_text())?;
    let codec = match encoding.to_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" => Codec::Utf8,
        "ascii" | "usascii" => Codec::Ascii,
        "latin1" | "iso88591" => Codec::Latin1,
        _ => fail!("unknown encoding: {encoding}"),
    };
    match &*errors.map_or(Ok("strict".into()), |errors| errors.to_text())? {
        "strict" => Ok((codec, None)),
        "ignore" => Ok((codec, Some(""))),
        "replace" => Ok((codec, Some(replacement))),
        other => fail!("unknown error handler name '{other}'"),
    }
}

pub(super) fn encode(text: &str, name: &str, args: Args) -> Result<Value> {
    let (name, limit, replacement) = match codec(name, args, "?")? {
        (Codec::Utf8, _) => return Ok(Value::Bytes(text.as_bytes().into())),
        (Codec::Ascii, replacement) => ("ascii", 128, replacement),
        (Codec::Latin1, replacement) => ("latin-1", 256, replacement),
    };
    let mut bytes = Vec::new();
    for (at, character) in text.chars().enumerate() {
        match replacement {
            _ if u32::from(character) < limit => bytes.push(character as u8),
            Some(replacement) => bytes.extend(replacement.bytes()),
            None => fail!(
                "'{name}' codec can't encode character '{}' in position {at}: ordinal not in range({limit})",
                super::to_ascii(&character.to_string())
            ),
        }
    }
    Ok(Value::Bytes(bytes.into()))
}

fn decode(bytes: &Rc<[u8]>, name: &str, args: Args) -> Result<Value> {
    let (codec, replacement) = codec(name, args, "\u{fffd}")?;
    let mut out = String::new();
    if codec != Codec::Utf8 {
        for (at, byte) in bytes.iter().enumerate() {
            match replacement {
                _ if byte.is_ascii() || codec == Codec::Latin1 => out.push(char::from(*byte)),
                Some(replacement) => out.push_str(replacement),
                None => fail!(
                    "'ascii' codec can't decode byte {byte:#x} in position {at}: ordinal not in range(128)"
                ),
            }
        }
        return Ok(out.into());
    }
    for chunk in bytes.utf8_chunks() {
        out.push_str(chunk.valid());
        match (chunk.invalid(), replacement) {
            ([], _) => {}
            (_, Some(replacement)) => out.push_str(replacement),
            ([byte, ..], None) => {
                let part = if (0xc2..=0xf4).contains(byte) { "continuation" } else { "start" };
                fail!(
                    "'utf-8' codec can't decode byte {byte:#x} in position {}: invalid {part} byte",
                    out.len()
                )
            }
        }
    }
    Ok(out.into())
}
