//! Python's codecs, as far as files in the field need them.

use crate::{Error, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    form: Form,
    /// Whether the text starts with a byte order mark.
    is_marked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Utf8,
    Ascii,
    Latin1,
    Utf16(Order),
    Utf32(Order),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    Little,
    Big,
}

impl Encoding {
    pub(crate) fn named(name: &str) -> Result<Self> {
        let (form, is_marked) = match name.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "utf8" => (Form::Utf8, false),
            "utf8sig" => (Form::Utf8, true),
            "ascii" | "usascii" => (Form::Ascii, false),
            "latin" | "latin1" | "iso88591" => (Form::Latin1, false),
            "utf16" => (Form::Utf16(Order::Little), true),
            "utf16le" => (Form::Utf16(Order::Little), false),
            "utf16be" => (Form::Utf16(Order::Big), false),
            "utf32" => (Form::Utf32(Order::Little), true),
            "utf32le" => (Form::Utf32(Order::Little), false),
            "utf32be" => (Form::Utf32(Order::Big), false),
            _ => {
                return Err(Error::Invocation(format!(
                    "Saltire does not support the encoding '{name}', only utf-8, utf-8-sig, \
                     utf-16, utf-32, ascii and latin-1"
                )));
            }
        };
        Ok(Self { form, is_marked })
    }

    /// `errors` is Python's name for what to do with a character that has no bytes here.
    pub(crate) fn encode(self, text: &str, errors: &str) -> Result<Vec<u8>> {
        let text = self.is_marked.then_some(BYTE_ORDER_MARK).into_iter().chain(text.chars());
        match self.form {
            Form::Utf8 => Ok(text.collect::<String>().into_bytes()),
            Form::Ascii => narrow(text, "ascii", 128, errors),
            Form::Latin1 => narrow(text, "latin-1", 256, errors),
            Form::Utf16(order) => {
                let text: String = text.collect();
                Ok(text.encode_utf16().flat_map(|unit| order.arrange(unit.to_le_bytes())).collect())
            }
            Form::Utf32(order) => {
                Ok(text.flat_map(|unit| order.arrange(u32::from(unit).to_le_bytes())).collect())
            }
        }
    }

    /// The text, and the encoding that gives the same bytes back: a mark decides the byte order.
    pub(crate) fn decode(self, content: &[u8]) -> Result<(String, Self)> {
        let form = match (self.form, content) {
            (Form::Utf16(_), [0xfe, 0xff, ..]) if self.is_marked => Form::Utf16(Order::Big),
            (Form::Utf32(_), [0, 0, 0xfe, 0xff, ..]) if self.is_marked => Form::Utf32(Order::Big),
            (form, _) => form,
        };
        let text = match form {
            Form::Ascii if !content.is_ascii() => None,
            Form::Utf8 | Form::Ascii => str::from_utf8(content).ok().map(String::from),
            Form::Latin1 => Some(content.iter().copied().map(char::from).collect()),
            Form::Utf16(order) => order.units(content).and_then(|units| {
                char::decode_utf16(units.map(u16::from_le_bytes)).map(|unit| unit.ok()).collect()
            }),
            Form::Utf32(order) => (order.units(content))
                .and_then(|units| units.map(u32::from_le_bytes).map(char::from_u32).collect()),
        };
        let invalid = || Error::Execution("the content is not valid in its encoding".into());
        let mut text: String = text.ok_or_else(invalid)?;
        if self.is_marked && text.starts_with(BYTE_ORDER_MARK) {
            text.remove(0);
        }
        Ok((text, Self { form, ..self }))
    }
}

impl Order {
    /// Each unit as little-endian bytes. `None` if the last is cut short.
    fn units<const N: usize>(self, content: &[u8]) -> Option<impl Iterator<Item = [u8; N]>> {
        let (units, rest) = content.as_chunks();
        rest.is_empty().then(|| units.iter().map(move |unit| self.arrange(*unit)))
    }

    /// Puts little-endian bytes in this order, and back again.
    fn arrange<const N: usize>(self, mut bytes: [u8; N]) -> [u8; N] {
        if self == Self::Big {
            bytes.reverse();
        }
        bytes
    }
}

fn narrow(
    text: impl Iterator<Item = char>,
    codec: &str,
    limit: u32,
    errors: &str,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for (position, code) in text.map(u32::from).enumerate() {
        match errors {
            _ if code < limit => bytes.push(code as u8),
            "ignore" => {}
            "replace" => bytes.push(b'?'),
            "xmlcharrefreplace" => bytes.extend(format!("&#{code};").bytes()),
            "backslashreplace" => bytes.extend(escape(code).bytes()),
            "strict" => {
                return Err(Error::Execution(format!(
                    "'{codec}' codec can't encode character '{}' in position {position}: ordinal \
                     not in range({limit})",
                    escape(code)
                )));
            }
            _ => return Err(Error::Invocation(format!("unknown error handler name '{errors}'"))),
        }
    }
    Ok(bytes)
}

fn escape(code: u32) -> String {
    match code {
        ..0x100 => format!("\\x{code:02x}"),
        0x100..0x1_0000 => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    }
}
