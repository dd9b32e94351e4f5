//! Salt's serializers, and their options.

mod ini;

use saltire_value::yaml::Layout;
use saltire_value::{Map, Value, json, msgpack, python, yaml};

use crate::files::encoding::Encoding;
use crate::function::Kwargs;
use crate::{Error, Result};

const UNREADABLE: &str = "Failed to deserialize existing data";

/// More is a mistake, and could fill the memory.
const MAX_INDENT: usize = 1000;

#[derive(Clone, Copy)]
pub(crate) enum Serializer {
    ConfigParser,
    Json,
    KeyValue,
    Msgpack,
    Python,
    Yaml,
}

/// Fails for a serializer that Saltire lacks.
pub fn check_serializer(name: &str) -> Result<()> {
    Serializer::named(name).map(drop)
}

impl Serializer {
    pub(crate) fn named(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().as_str() {
            "configparser" => Self::ConfigParser,
            "json" => Self::Json,
            "keyvalue" => Self::KeyValue,
            "msgpack" => Self::Msgpack,
            "python" => Self::Python,
            "yaml" => Self::Yaml,
            name @ ("plist" | "toml" | "yamlex") => {
                return Err(Error::Execution(format!(
                    "Saltire does not support the serializer '{name}'"
                )));
            }
            name => {
                return Err(Error::Execution(format!(
                    "The {name} serializer could not be found. It either does not exist or its \
                     prerequisites are not installed."
                )));
            }
        })
    }

    /// Text with a newline at its end, or bytes.
    pub(crate) fn write(
        self,
        data: &Value,
        mut options: Kwargs,
        has_encoding: bool,
    ) -> Result<Value> {
        let content = match self {
            Self::ConfigParser => (ini::write(data)? + "\n").into(),
            Self::Json => (write_json(data, &mut options)? + "\n").into(),
            Self::KeyValue => (write_pairs(data, &mut options)? + "\n").into(),
            Self::Msgpack => Value::Bytes(msgpack::pack(data)),
            Self::Python => {
                // As in Salt, it passes through JSON, which makes every key a string.
                let data = json::load(&json::dump(data)).map_err(Error::during("dataset"))?;
                (python::pformat(&data, indent(&mut options, 1)?.unwrap_or(1)) + "\n").into()
            }
            Self::Yaml => yaml::dump_with(data, &yaml_format(&mut options, has_encoding)?).into(),
        };
        refuse_others(options, "serializer_opts").map(|()| content)
    }

    pub(crate) fn read(
        self,
        content: &[u8],
        encoding: Encoding,
        mut options: Kwargs,
    ) -> Result<Value> {
        let text =
            || encoding.decode(content).map(|(text, _)| text).map_err(Error::during(UNREADABLE));
        let data = match self {
            Self::ConfigParser => ini::read(&text()?).map_err(Error::during(UNREADABLE))?.into(),
            Self::Json => json::load(&text()?).map_err(Error::during(UNREADABLE))?,
            Self::KeyValue => read_pairs(&text()?, &separator(&mut options)?)?.into(),
            Self::Msgpack => msgpack::from_wire(content).map_err(Error::during(UNREADABLE))?,
            Self::Python => {
                return Err(Error::Execution(
                    "merge_if_exists is not supported for the python serializer".to_owned(),
                ));
            }
            Self::Yaml => yaml::load_foreign(&text()?).map_err(Error::during(UNREADABLE))?,
        };
        refuse_others(options, "deserializer_opts").map(|()| data)
    }
}

fn refuse_others(Kwargs(options): Kwargs, argument: &str) -> Result<()> {
    let other = options.keys().next().map(python::str);
    other.map_or(Ok(()), |other| Err(Error::unsupported(&format!("{argument}: {other}"))))
}

fn indent(options: &mut Kwargs, usual: i64) -> Result<Option<usize>> {
    options.0.entry("indent".into()).or_insert(usual.into());
    let spaces = options.take::<Option<i64>>("indent")?;
    Ok(spaces.map(|spaces| usize::try_from(spaces).unwrap_or(0).min(MAX_INDENT)))
}

fn yaml_format(options: &mut Kwargs, has_encoding: bool) -> Result<yaml::Format> {
    let layout = match options.0.remove("default_flow_style") {
        Some(Value::Null) => Layout::FlowLeaves,
        Some(flows) if flows.is_truthy() => Layout::Flow,
        _ => Layout::Block,
    };
    let indent = indent(options, 2)?.unwrap_or(2);
    let width = options.take::<Option<f64>>("width")?;
    let width = width.map(|width| if width < 0.0 { usize::MAX } else { width as usize });
    // Salt cuts the end mark off again.
    options.flag("explicit_end", false);
    Ok(yaml::Format {
        layout,
        indent,
        keep_order: !options.flag("sort_keys", true),
        width: width.filter(|width| *width > 2 * indent),
        ascii_only: !options.flag("allow_unicode", has_encoding),
        explicit_start: options.flag("explicit_start", false),
    })
}

fn write_json(data: &Value, options: &mut Kwargs) -> Result<String> {
    let separators = options.0.remove("separators").unwrap_or(vec![",", ": "].into());
    let separators = match separators.as_list() {
        Some([Value::Str(item), Value::Str(key)]) => Some((item.as_str(), key.as_str())),
        None if separators.is_null() => None,
        _ => return Err(Error::Execution("'separators' must be a list of two strings".to_owned())),
    };
    let format = json::Format {
        indent: indent(options, 2)?,
        sort_keys: options.flag("sort_keys", true),
        ensure_ascii: options.flag("ensure_ascii", false),
        separators,
        ..json::Format::default()
    };
    Ok(json::dump_with(data, &format))
}

fn separator(options: &mut Kwargs) -> Result<String> {
    Ok(options.take::<Option<String>>("separator")?.unwrap_or("=".into()))
}

fn write_pairs(data: &Value, options: &mut Kwargs) -> Result<String> {
    let separator = separator(options)?;
    let end = options.take::<Option<String>>("line_ending")?.unwrap_or("\n".into());
    let line = |key, value| format!("{}{separator}{}", python::str(key), python::str(value));
    let lines: Option<Vec<_>> = match data {
        Value::Map(pairs) => Some(pairs.iter().map(|(key, value)| line(key, value)).collect()),
        Value::List(pairs) => (pairs.iter())
            .map(|pair| match pair.as_list()? {
                [key, value] => Some(line(key, value)),
                _ => None,
            })
            .collect(),
        _ => None,
    };
    let complaint = "The keyvalue serializer needs a dict, or a list of pairs";
    lines.map_or_else(|| Err(Error::Execution(complaint.to_owned())), |lines| Ok(lines.join(&end)))
}

fn read_pairs(text: &str, separator: &str) -> Result<Map> {
    let pair = |(index, line): (usize, &str)| match line.split_once(separator) {
        Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
        None => {
            Err(Error::Execution(format!("{UNREADABLE}: line {} has no '{separator}'", index + 1)))
        }
    };
    python::split_lines(text).enumerate().map(pair).collect()
}
