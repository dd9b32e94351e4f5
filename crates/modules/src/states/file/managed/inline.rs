//! Content that is given in the state, the pillar or the grains.

use saltire_value::{Map, Value, python};

use super::Options;
use crate::Result;
use crate::error::fail;
use crate::execution::lookup;
use crate::files::encoding::Encoding;
use crate::function::{Parameters, one_or_many};
use crate::states::State;

const ANY: &str = "'contents', 'contents_pillar', or 'contents_grains'";
const SUBJECT: &str = "Contents specified by contents/contents_pillar/contents_grains";

#[derive(Parameters)]
pub(super) struct Inline {
    contents: Option<Value>,
    contents_pillar: Option<Value>,
    contents_grains: Option<Value>,
    #[default(true)]
    contents_newline: bool,
    #[default(":")]
    contents_delimiter: String,
    encoding: Option<String>,
    #[default("strict")]
    encoding_errors: String,
    #[default(true)]
    allow_empty: bool,
}

impl Inline {
    /// Fails if the file's content or its mode would have two origins.
    pub(super) fn rule_out(&self, has_source: bool, keeps_mode: bool) -> Result<()> {
        let given = [&self.contents, &self.contents_pillar, &self.contents_grains];
        match given.into_iter().flatten().count() {
            1.. if has_source => fail(format!("'source' cannot be used in combination with {ANY}")),
            1.. if keeps_mode => {
                fail(format!("Mode preservation cannot be used in combination with {ANY}"))
            }
            2.. => fail(
                "Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted",
            ),
            _ => Ok(()),
        }
    }

    pub(super) fn content(
        &self,
        state: &State,
        name: &str,
        options: &Options,
    ) -> Result<Option<Vec<u8>>> {
        let (value, origin) = match (&self.contents_pillar, &self.contents_grains, &self.contents) {
            (Some(keys), ..) => (
                self.gather(&*state.pillar()?, keys, "Pillar")?,
                format!("contents_pillar {}", python::str(keys)),
            ),
            (_, Some(keys), _) => (
                self.gather(&*state.grains()?, keys, "Grain")?,
                format!("contents_grains {}", python::str(keys)),
            ),
            (.., contents) => (contents.clone().unwrap_or_default(), "'contents'".to_owned()),
        };
        if value.is_null() {
            return Ok(None);
        }
        if !self.allow_empty && !value.is_truthy() {
            return fail(format!(
                "{origin} value would result in empty contents. Set allow_empty to True to allow \
                 the managed file to be empty."
            ));
        }
        let value =
            if let Value::Bytes(bytes) = value { Value::text_or_bytes(bytes) } else { value };
        let text = match (value, options.engine()) {
            (Value::Bytes(binary), None) => return Ok(Some(binary)),
            (Value::Bytes(_), Some(_)) => {
                return fail(format!(
                    "{SUBJECT} appears to be binary data, and as will not be able to be treated \
                     as a Jinja template."
                ));
            }
            (value, None) => self.lines(&value)?,
            (value, Some(engine)) => {
                let client = state.client();
                let shown = format!("<contents of {name}>");
                client.render_str(
                    &shown,
                    self.lines(&value)?,
                    engine,
                    &options.variables_for(state, name)?,
                )?
            }
        };
        match self.encoding.as_deref().filter(|name| !name.is_empty()) {
            Some(encoding) => {
                Encoding::named(encoding)?.encode(&text, &self.encoding_errors).map(Some)
            }
            None => Ok(Some(text.into_bytes())),
        }
    }

    /// The value of one key, or those of several on lines of their own.
    fn gather(&self, data: &Map, keys: &Value, kind: &str) -> Result<Value> {
        let find = |key| match lookup::at(data, key, &self.contents_delimiter) {
            Some(value) => Ok(value),
            None => fail(format!("{kind} {} does not exist", python::str(key))),
        };
        let Some(keys) = keys.as_list() else { return find(keys).cloned() };
        let parts = keys.iter().map(|key| find(key).map(python::str));
        Ok(parts.collect::<Result<Vec<_>>>()?.join("\n").into())
    }

    fn lines(&self, value: &Value) -> Result<String> {
        let parts = one_or_many(value);
        if parts.is_empty() {
            return fail(format!(
                "{SUBJECT} is not a string or list of strings, and is not binary data. SLS is \
                 likely malformed."
            ));
        }
        let mut text = String::new();
        for part in parts.iter().map(python::str) {
            text.extend(python::split_lines(&part).flat_map(|line| [line, "\n"]));
        }
        if !self.contents_newline {
            text.truncate(text.trim_end_matches('\n').len());
        }
        Ok(text)
    }
}
