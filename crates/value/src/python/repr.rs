//! `repr()` and `str()`.

use crate::Value;

/// Python's `str(value)`.
pub fn str(value: &Value) -> String {
    value.as_str().map_or_else(|| repr(value), String::from)
}

/// Python's `repr(value)`.
pub fn repr(value: &Value) -> String {
    let mut out = String::new();
    push_repr(&mut out, value);
    out
}

/// Python's `repr(number)`: the fewest digits that read back as the same float.
pub fn float_repr(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let (digits, exponent) = shortest_digits(number.abs());
    let places = exponent.unsigned_abs() as usize;
    match exponent {
        -4..0 => format!("{sign}0.{}{digits}", "0".repeat(places - 1)),
        0..16 => {
            let padded = format!("{digits:0<width$}", width = places + 2);
            let (whole, fraction) = padded.split_at(places + 1);
            format!("{sign}{whole}.{fraction}")
        }
        _ => {
            let (first, rest) = digits.split_at(1);
            let point = if rest.is_empty() { "" } else { "." };
            format!("{sign}{first}{point}{rest}e{exponent:+03}")
        }
    }
}

/// The significant digits of a finite number, and the power of ten of the first.
fn shortest_digits(number: f64) -> (String, i32) {
    let split = |scientific: &str| {
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
        (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
    };
    let shortest = split(&format!("{number:e}"));
    // Between two forms that are equally short and equally near, Python takes the even one.
    let even = format!("{number:.*e}", shortest.0.len() - 1);
    if even.parse() == Ok(number) { split(&even) } else { shortest }
}

fn push_repr(out: &mut String, value: &Value) {
    match value {
        Value::Null => out.push_str("None"),
        Value::Bool(true) => out.push_str("True"),
        Value::Bool(false) => out.push_str("False"),
        Value::Int(number) => out.push_str(&number.to_string()),
        Value::Float(number) => out.push_str(&float_repr(*number)),
        Value::Str(text) => push_quoted(out, text.chars(), is_printable),
        Value::Bytes(bytes) => {
            out.push('b');
            push_quoted(out, bytes.iter().copied().map(char::from), |c| matches!(c, ' '..='~'));
        }
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                push_repr(out, item);
            }
            out.push(']');
        }
        Value::Map(map) => {
            out.push('{');
            for (index, (key, item)) in map.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                push_repr(out, key);
                out.push_str(": ");
                push_repr(out, item);
            }
            out.push('}');
        }
    }
}

fn push_quoted(
    out: &mut String,
    text: impl Iterator<Item = char> + Clone,
    printable: impl Fn(char) -> bool,
) {
    let contains = |wanted| text.clone().any(|character| character == wanted);
    let quote = if contains('\'') && !contains('"') { '"' } else { '\'' };
    out.push(quote);
    for character in text {
        match character {
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            _ if character == quote || character == '\\' => out.extend(['\\', character]),
            _ if printable(character) => out.push(character),
            _ => out.push_str(&match u32::from(character) {
                code @ ..=0xff => format!("\\x{code:02x}"),
                code @ ..=0xffff => format!("\\u{code:04x}"),
                code => format!("\\U{code:08x}"),
            }),
        }
    }
    out.push(quote);
}

fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // Rust escapes the same Unicode categories as Python, and also a combining mark that comes first.
    String::from_iter([' ', character]).escape_debug().count() == 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{list, map};

    #[test]
    fn floats_print_as_in_python() {
        for expected in [
            "0.0",
            "-0.0",
            "1.5",
            "0.0001",
            "1e-05",
            "1000000000000000.0",
            "1e+16",
            "-1.25e+100",
            "5e-324",
            "1.0000076293945312",
            "-inf",
            "nan",
        ] {
            assert_eq!(float_repr(expected.parse().unwrap()), expected);
        }
    }

    #[test]
    fn text_is_quoted_and_escaped_as_in_python() {
        assert_eq!(repr(&list!["it's", "'\"\\"]), r#"["it's", '\'"\\']"#);
        assert_eq!(repr(&"\u{301}é😀".into()), "'\u{301}é😀'");
        let unprintable = "\n\x1b\u{a0}\u{200b}\u{e0001}";
        assert_eq!(repr(&unprintable.into()), r"'\n\x1b\xa0\u200b\U000e0001'");
        assert_eq!(repr(&Value::Bytes("é'\t".into())), r#"b"\xc3\xa9'\t""#);
    }

    #[test]
    fn str_leaves_only_outermost_text_bare() {
        assert_eq!(str(&"a".into()), "a");
        assert_eq!(str(&map! { 1 => "a", () => list![true] }.into()), "{1: 'a', None: [True]}");
    }
}
