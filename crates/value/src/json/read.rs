//! Reading. `serde_json` will not do: it refuses `NaN`, and rounds a job id into a float.

use super::Error;
use crate::{MAX_DEPTH, Map, Value};

/// Python's `json.loads`. Maps keep their order, and of a repeated key the last value counts.
pub fn load(text: &str) -> Result<Value, Error> {
    let mut reader = Reader { text, rest: text };
    let value = reader.value(0)?;
    reader.skip_space();
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.error("extra data")) }
}

const WORDS: [(&str, Value); 6] = [
    ("null", Value::Null),
    ("true", Value::Bool(true)),
    ("false", Value::Bool(false)),
    ("NaN", Value::Float(f64::NAN)),
    ("Infinity", Value::Float(f64::INFINITY)),
    ("-Infinity", Value::Float(f64::NEG_INFINITY)),
];

struct Reader<'text> {
    text: &'text str,
    rest: &'text str,
}

impl<'text> Reader<'text> {
    fn value(&mut self, depth: usize) -> Result<Value, Error> {
        self.skip_space();
        if depth == MAX_DEPTH && self.rest.starts_with(['[', '{']) {
            return Err(
                self.error(format!("lists and maps nest more than {MAX_DEPTH} levels deep"))
            );
        }
        if self.eat("\"") {
            self.string().map(Value::Str)
        } else if self.eat("[") {
            self.items("]", |reader| reader.value(depth + 1)).map(Value::List)
        } else if self.eat("{") {
            Ok(Map::from_iter(self.items("}", |reader| reader.entry(depth + 1))?).into())
        } else if let Some((_, value)) = WORDS.into_iter().find(|(word, _)| self.eat(word)) {
            Ok(value)
        } else {
            self.number().ok_or_else(|| self.error("expected a value"))
        }
    }

    fn items<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        loop {
            self.skip_space();
            if self.eat(close) {
                return Ok(items);
            }
            if !items.is_empty() && !self.eat(",") {
                return Err(self.error(format!("expected ',' or '{close}'")));
            }
            items.push(item(self)?);
        }
    }

    fn entry(&mut self, depth: usize) -> Result<(String, Value), Error> {
        self.require("\"", "expected a key in double quotes")?;
        let key = self.string()?;
        self.require(":", "expected ':'")?;
        Ok((key, self.value(depth)?))
    }

    /// An integer beyond 128 bits stays as its digits.
    fn number(&mut self) -> Option<Value> {
        let start = self.rest;
        self.eat("-");
        if !self.eat("0") && self.digits().is_empty() {
            return None;
        }
        let has_fraction = self.eat(".");
        if has_fraction && self.digits().is_empty() {
            return None;
        }
        let has_exponent = ["e+", "e-", "e", "E+", "E-", "E"].iter().any(|mark| self.eat(mark));
        if has_exponent {
            self.digits();
        }
        let number = &start[..start.len() - self.rest.len()];
        if has_fraction || has_exponent {
            return number.parse().ok().map(Value::Float);
        }
        Some(number.parse().map_or_else(|_| number.into(), Value::Int))
    }

    /// The rest of a string whose opening quote has been read.
    fn string(&mut self) -> Result<String, Error> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|character| !matches!(character, '"' | '\\' | ..' ')));
            if self.eat("\"") {
                return Ok(text);
            } else if self.rest.is_empty() {
                return Err(self.error("unterminated string"));
            } else if !self.eat("\\") {
                return Err(self.error("control character in a string"));
            }
            text.push(self.escape().ok_or_else(|| self.error("invalid escape"))?);
        }
    }

    fn escape(&mut self) -> Option<char> {
        Some(match self.take(1)? {
            "\"" => '"',
            "\\" => '\\',
            "/" => '/',
            "b" => '\x08',
            "f" => '\x0c',
            "n" => '\n',
            "r" => '\r',
            "t" => '\t',
            "u" => {
                let first = self.code_unit()?;
                let is_pair = matches!(first, 0xd800..0xdc00) && self.eat("\\u");
                let second = if is_pair { Some(self.code_unit()?) } else { None };
                char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?
            }
            _ => return None,
        })
    }

    fn code_unit(&mut self) -> Option<u16> {
        u16::from_str_radix(self.take(4).filter(|digits| !digits.starts_with('+'))?, 16).ok()
    }

    fn digits(&mut self) -> &'text str {
        self.take_while(|character| character.is_ascii_digit())
    }

    fn skip_space(&mut self) {
        self.take_while(|character| matches!(character, ' ' | '\t' | '\n' | '\r'));
    }

    fn require(&mut self, token: &str, otherwise: &str) -> Result<(), Error> {
        self.skip_space();
        if self.eat(token) { Ok(()) } else { Err(self.error(otherwise)) }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && self.take(token.len()).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'text str {
        let length = self.rest.find(|character| !wanted(character)).unwrap_or(self.rest.len());
        self.take(length).unwrap_or_default()
    }

    fn take(&mut self, length: usize) -> Option<&'text str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn error(&self, cause: impl Into<String>) -> Error {
        Error::after(&self.text[..self.text.len() - self.rest.len()], cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::python;

    #[test]
    fn reads_what_python_reads() {
        for (text, expected) in [
            (r#" {"b": 1, "a": [], "b": null} "#, "{'b': None, 'a': []}"),
            ("[20240102030405000006, -0, 1E2, 0.1]", "[20240102030405000006, 0, 100.0, 0.1]"),
            ("[NaN, -Infinity, true]", "[nan, -inf, True]"),
            (r#""\ud83d\ude00\u00e9\/\n""#, r"'😀é/\n'"),
        ] {
            assert_eq!(python::repr(&load(text).unwrap()), expected);
        }
    }

    #[test]
    fn errors_name_the_place_and_the_cause() {
        for (text, expected) in [
            ("[1,\n ]", "line 2, column 2: expected a value"),
            ("[\"é\" 2]", "line 1, column 6: expected ',' or ']'"),
            ("{a: 1}", "line 1, column 2: expected a key in double quotes"),
            ("01", "line 1, column 2: extra data"),
            ("\"a", "line 1, column 3: unterminated string"),
            ("\"\t\"", "line 1, column 2: control character in a string"),
            (r#""\ud83d""#, "line 1, column 8: invalid escape"),
        ] {
            assert_eq!(load(text).unwrap_err().to_string(), expected);
        }
    }

    #[test]
    fn depth_is_bounded() {
        let nest = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(load(&nest(MAX_DEPTH)).is_ok());
        assert_eq!(load(&nest(MAX_DEPTH + 1)).unwrap_err().column, MAX_DEPTH + 1);
    }
}
