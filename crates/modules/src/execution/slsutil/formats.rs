//! Writing data as text, and reading it back.

use saltire_value::{Value, map};

use crate::files::encoding::Encoding;
use crate::files::serializers::Serializer;
use crate::function::Kwargs;
use crate::{Error, Result, function};

/// `obj` as `yaml`, `json`, `configparser` or `msgpack`. Other keywords are the format's options.
///
///     {{ salt['slsutil.serialize']('yaml', settings, default_flow_style=False) }}
#[function(quick)]
pub(super) fn serialize(serializer: String, obj: Value, mod_kwargs: Kwargs) -> Result<Value> {
    let serializer = Serializer::named(&serializer)?;
    // The libraries' own defaults, in place of those of `file.serialize`.
    let mut options = match serializer {
        Serializer::Yaml => map! { "default_flow_style" => () },
        Serializer::Json => map! { "indent" => (), "separators" => (), "sort_keys" => false },
        _ => map! {},
    };
    options.extend(mod_kwargs.0);
    let written = serializer.write(&obj, Kwargs(options), false)?;
    let text = written.as_str().and_then(|text| text.strip_suffix('\n')).map(Value::from);
    Ok(text.unwrap_or(written))
}

/// The data in text that `slsutil.serialize` could have written.
#[function(quick)]
pub(super) fn deserialize(
    serializer: String,
    stream_or_string: Value,
    mod_kwargs: Kwargs,
) -> Result<Value> {
    let content = stream_or_string.as_bytes().ok_or_else(|| {
        let found = stream_or_string.type_name();
        Error::Invocation(format!("'stream_or_string' must be text, not {found}"))
    })?;
    Serializer::named(&serializer)?.read(content, Encoding::named("utf-8")?, mod_kwargs)
}
