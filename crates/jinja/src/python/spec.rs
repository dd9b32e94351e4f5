//! The layout of one formatted value, which `%` and `str.format` share.

use saltire_value::python::float_repr;

use crate::Result;
use crate::limits::{MAX_PRECISION, check_text, repeat_text};

#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    /// What marks a number that is not negative: `+`, a space, or with `-` nothing.
    pub sign: Option<char>,
    pub is_alternate: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub kind: Option<char>,
}

impl Spec {
    pub fn text(&self, text: &str) -> Result<String> {
        let end = self.precision.and_then(|count| text.char_indices().nth(count));
        self.pad("", &text[..end.map_or(text.len(), |(at, _)| at)], '<')
    }

    fn pad(&self, prefix: &str, body: &str, default_align: char) -> Result<String> {
        let missing = self.width.saturating_sub(prefix.len() + body.chars().count());
        let (before, between) = match self.align.unwrap_or(default_align) {
            '<' => (0, 0),
            '^' => (missing / 2, 0),
            '=' => (0, missing),
            _ => (missing, 0),
        };
        let fill = |count| repeat_text(self.fill.unwrap_or(' ').encode_utf8(&mut [0; 4]), count);
        Ok([&fill(before)?, prefix, &fill(between)?, body, &fill(missing - before - between)?]
            .concat())
    }

    /// `digits` are the whole part, and `rest` what follows them.
    fn number(&self, is_negative: bool, base: &str, digits: &str, rest: &str) -> Result<String> {
        let sign = if is_negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') };
        let prefix = String::from_iter(sign) + base;
        let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) else {
            return self.pad(&prefix, &[digits, rest].concat(), '>');
        };
        check_text(self.width)?;
        // Zeros that fill the width are grouped as well.
        let is_zero_filled = self.fill == Some('0') && self.align == Some('=');
        let least =
            if is_zero_filled { self.width.saturating_sub(prefix.len() + rest.len()) } else { 0 };
        let size = if matches!(self.kind, Some('b' | 'o' | 'x' | 'X')) { 4 } else { 3 };
        let mut reversed = String::new();
        for (index, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if index >= digits.len() && reversed.len() >= least {
                break;
            }
            reversed.extend((index > 0 && index % size == 0).then_some(separator));
            reversed.push(digit);
        }
        self.pad(&prefix, &String::from_iter(reversed.chars().rev().chain(rest.chars())), '>')
    }

    /// The precision is the least number of digits.
    pub fn integer(&self, number: i128) -> Result<String> {
        let magnitude = number.unsigned_abs();
        let (base, digits) = match self.kind {
            Some('b') => ("0b", format!("{magnitude:b}")),
            Some('o') => ("0o", format!("{magnitude:o}")),
            Some('x') => ("0x", format!("{magnitude:x}")),
            Some('X') => ("0X", format!("{magnitude:X}")),
            _ => ("", magnitude.to_string()),
        };
        let zeros = repeat_text("0", self.precision.unwrap_or(0).saturating_sub(digits.len()))?;
        self.number(number < 0, if self.is_alternate { base } else { "" }, &(zeros + &digits), "")
    }

    pub fn float(&self, number: f64) -> Result<String> {
        let (magnitude, precision) = (number.abs(), self.precision.unwrap_or(6));
        if precision > MAX_PRECISION {
            fail!(Limit, "a precision is greater than the limit of {MAX_PRECISION} digits");
        }
        let mut text = match self.kind {
            _ if !number.is_finite() => float_repr(magnitude),
            Some('f' | 'F') => format!("{magnitude:.precision$}"),
            Some('%') => format!("{:.precision$}", magnitude * 100.0),
            Some('e' | 'E') => {
                let (mantissa, exponent) = scientific(magnitude, precision);
                format!("{mantissa}e{exponent:+03}")
            }
            None if self.precision.is_none() => float_repr(magnitude),
            _ => self.general(magnitude, precision.max(1)),
        };
        if self.is_alternate && number.is_finite() && !text.contains('.') {
            text.insert(text.find('e').unwrap_or(text.len()), '.');
        }
        text.extend(self.kind.filter(|kind| *kind == '%'));
        if self.kind.is_some_and(|kind| kind.is_ascii_uppercase()) {
            text.make_ascii_uppercase();
        }
        let (digits, rest) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        self.number(number.is_sign_negative() && !number.is_nan(), "", digits, rest)
    }

    /// `g`, or with no type the same but that a whole number keeps its `.0`.
    fn general(&self, number: f64, digits: usize) -> String {
        let trim = |text: String| {
            let keeps_zeros = self.is_alternate || !text.contains('.');
            if keeps_zeros {
                text
            } else {
                text.trim_end_matches('0').trim_end_matches('.').to_owned()
            }
        };
        let (mantissa, exponent) = scientific(number, digits - 1);
        let places = digits as i32 - 1 - exponent;
        if exponent < -4 || places < i32::from(self.kind.is_none()) {
            return format!("{}e{exponent:+03}", trim(mantissa));
        }
        let text = trim(format!("{number:.*}", places as usize));
        if self.kind.is_none() && !text.contains('.') { text + ".0" } else { text }
    }
}

fn scientific(number: f64, places: usize) -> (String, i32) {
    let text = format!("{number:.places$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}

/// Takes the digits at the start of `rest`.
pub(super) fn take_number(rest: &mut &str) -> Option<usize> {
    let digits;
    (digits, *rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

/// Takes the first character of `rest`, if it is one of `choices`.
pub(super) fn take(rest: &mut &str, choices: &str) -> Option<char> {
    let first = rest.chars().next().filter(|first| choices.contains(*first))?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

pub(super) fn character(code: i128) -> Result<char> {
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    character.ok_or_else(|| error!("%c arg not in range(0x110000)"))
}

/// Writes what is not ASCII as Python's escapes.
pub(crate) fn to_ascii(text: &str) -> String {
    let escape = |character: char| match u32::from(character) {
        ..0x80 => character.to_string(),
        code @ ..=0xff => format!("\\x{code:02x}"),
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    text.chars().map(escape).collect()
}
