use saltire_value::{Value, python};

use crate::{Style, documents, highstate, key, lines, nested};

/// Outputters that some version of Salt has and we lack.
const UNSUPPORTED: [&str; 7] =
    ["dson", "overstatestage", "pony", "profile", "progress", "table", "virt_query"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outputter {
    #[default]
    Nested,
    Highstate,
    Json,
    Yaml,
    Txt,
    Raw,
    Pprint,
    Quiet,
    Key,
    NewlineValuesOnly,
    NoReturn,
}

/// The name of an outputter that Salt has and we lack.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {0} outputter is not supported")]
pub struct Unavailable(&'static str);

impl Outputter {
    /// The outputter for `--out`, or for the `out` of a result.
    ///
    /// As in Salt, a name that means nothing is logged, and gives [`Self::Nested`].
    pub fn from_name(name: &str) -> Result<Self, Unavailable> {
        if let Some(name) = UNSUPPORTED.into_iter().find(|known| *known == name) {
            return Err(Unavailable(name));
        }
        Ok(match name {
            "" | "nested" | "grains" => Self::Nested,
            "highstate" => Self::Highstate,
            "json" => Self::Json,
            "yaml" => Self::Yaml,
            "txt" | "text" => Self::Txt,
            "raw" => Self::Raw,
            "pprint" => Self::Pprint,
            "quiet" => Self::Quiet,
            "key" => Self::Key,
            "newline_values_only" => Self::NewlineValuesOnly,
            "no_return" => Self::NoReturn,
            _ => {
                let name = name.escape_debug();
                tracing::error!("Invalid outputter {name} specified, fall back to nested");
                Self::Nested
            }
        })
    }

    /// Exactly what to print: nothing, or text that ends in one newline.
    ///
    /// A `retcode` other than 0 turns the nested outputter red. Data of a shape that an outputter
    /// cannot show is shown nested.
    pub fn render(self, data: &Value, retcode: i64, style: &Style) -> String {
        let shown = match self {
            Self::Nested => None,
            Self::Highstate => highstate::render(data, style),
            Self::Json => Some(documents::json(data, style)),
            Self::Yaml => Some(documents::yaml(data, style)),
            Self::Raw => Some(style.clean_text(&python::str(data))),
            Self::Pprint => Some(documents::pprint(data, style)),
            Self::Quiet => Some(String::new()),
            Self::Key => key::render(data, style),
            Self::Txt => Some(lines::txt(data, style)),
            Self::NewlineValuesOnly => lines::values_only(data, style),
            Self::NoReturn => lines::no_return(data, style),
        };
        let mut text = shown.unwrap_or_else(|| nested::render(data, retcode, style));
        text.truncate(text.trim_end_matches(python::is_space).len());
        if !text.is_empty() {
            text.push('\n');
        }
        text
    }
}
