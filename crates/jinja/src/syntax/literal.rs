//! Numbers and strings in source.

use std::str::Chars;

use crate::limits::integer_overflow;
use crate::{Result, Value};

/// What follows the digits at the start of `text`, which may have single underscores between them.
fn after_digits(text: &str, is_digit: impl Fn(char) -> bool) -> Option<&str> {
    let mut rest = text.strip_prefix(&is_digit)?;
    while let Some(next) = rest.strip_prefix('_').unwrap_or(rest).strip_prefix(&is_digit) {
        rest = next;
    }
    Some(rest)
}

fn after_decimal(text: &str) -> Option<&str> {
    after_digits(text, |c| c.is_ascii_digit())
}

fn after_exponent(text: &str) -> Option<&str> {
    let signed = text.strip_prefix(['e', 'E'])?;
    after_decimal(signed.strip_prefix(['+', '-']).unwrap_or(signed))
}

/// The number at the start of `text`, and what follows it.
pub fn number(text: &str, may_be_float: bool) -> Result<Option<(Value, &str)>> {
    let Some(after_whole) = after_decimal(text) else { return Ok(None) };
    let between = |from: &str, rest: &str| from[..from.len() - rest.len()].replace('_', "");
    let after_fraction = after_whole.strip_prefix('.').and_then(after_decimal);
    if may_be_float
        && let Some(rest) = after_exponent(after_fraction.unwrap_or(after_whole)).or(after_fraction)
        && let Ok(number) = between(text, rest).parse()
    {
        return Ok(Some((Value::Float(number), rest)));
    }
    let prefixed = [("0b", 2), ("0o", 8), ("0x", 16)].into_iter().find_map(|(prefix, radix)| {
        let (_, digits) =
            text.split_at_checked(2).filter(|(p, _)| p.eq_ignore_ascii_case(prefix))?;
        let rest = after_digits(digits.strip_prefix('_').unwrap_or(digits), |c| c.is_digit(radix))?;
        Some((digits, rest, radix))
    });
    let decimal = (text, after_digits(text, |c| c == '0').unwrap_or(after_whole), 10);
    let (digits, rest, radix) = prefixed.unwrap_or(decimal);
    let number =
        i128::from_str_radix(&between(digits, rest), radix).map_err(|_| integer_overflow())?;
    Ok(Some((Value::Int(number), rest)))
}

/// The string at the start of `text`, and what follows it.
pub fn string<'a>(text: &'a str, newline: &str) -> Result<Option<(String, &'a str)>> {
    let Some(inside) = text.strip_prefix(['"', '\'']) else { return Ok(None) };
    let mut is_escaped = false;
    let end = inside.bytes().position(|byte| {
        let closes = !is_escaped && byte == text.as_bytes()[0];
        is_escaped = !is_escaped && byte == b'\\';
        closes
    });
    let Some(end) = end else { return Ok(None) };
    Ok(Some((unescape(&inside[..end].replace('\n', newline))?, &inside[end + 1..])))
}

fn unescape(text: &str) -> Result<String> {
    let mut out = String::with_capacity(text.len());
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        if character != '\\' {
            out.push(character);
            continue;
        }
        let escape = rest.as_str();
        match rest.next().unwrap_or('\\') {
            '\n' => {}
            same @ ('\\' | '\'' | '"') => out.push(same),
            'a' => out.push('\x07'),
            'b' => out.push('\x08'),
            'f' => out.push('\x0c'),
            'n' => out.push('\n'),
            'r' => out.push('\r'),
            't' => out.push('\t'),
            'v' => out.push('\x0b'),
            '0'..='7' => {
                let digits = escape.chars().take(3).map_while(|c| c.to_digit(8));
                let (count, code) =
                    digits.fold((0, 0), |(n, code), digit| (n + 1, code * 8 + digit));
                out.extend(char::from_u32(code));
                rest = escape[count..].chars();
            }
            'x' => out.push(hexadecimal(&mut rest, 'x', 2)?),
            'u' => out.push(hexadecimal(&mut rest, 'u', 4)?),
            'U' => out.push(hexadecimal(&mut rest, 'U', 8)?),
            'N' if rest.as_str().starts_with('{') => {
                fail!(Syntax, "\\N escapes are not supported: use \\u and the character's number")
            }
            'N' => fail!(Syntax, "malformed \\N character escape"),
            other if other.is_ascii() => out.extend(['\\', other]),
            // Jinja2 has by now written it as an escape, whose backslash this one escapes.
            other => out.push_str(&crate::python::to_ascii(&other.to_string())),
        }
    }
    Ok(out)
}

fn hexadecimal(rest: &mut Chars, letter: char, length: usize) -> Result<char> {
    let mut code = 0;
    for _ in 0..length {
        let Some(digit) = rest.next().and_then(|c| c.to_digit(16)) else {
            fail!(Syntax, "truncated \\{letter}{} escape", "X".repeat(length));
        };
        code = code << 4 | digit;
    }
    char::from_u32(code).ok_or_else(|| error!(Syntax, "illegal Unicode character"))
}
