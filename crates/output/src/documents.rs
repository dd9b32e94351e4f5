//! The outputters that write a whole document in another language: json, yaml and pprint.

use saltire_value::yaml::Layout;
use saltire_value::{Value, json, python, yaml};

use crate::{Indent, Style, terminal};

pub(crate) fn json(data: &Value, style: &Style) -> String {
    let indent = match style.indent {
        Indent::Usual => Some(4),
        Indent::Spaces(spaces) => Some(spaces.into()),
        Indent::Compact => None,
    };
    let format = json::Format { indent, quote_non_finite: true, ..Default::default() };
    let text = json::dump_with(data, &format);
    if style.terminal { escape_json_controls(&text) } else { text }
}

/// The controls that JSON allows can only be within strings, where an escape means the same.
fn escape_json_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character != '\n' && terminal::is_control(character) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

pub(crate) fn yaml(data: &Value, style: &Style) -> String {
    let usual = yaml::Format::default();
    let format = match style.indent {
        Indent::Usual => usual,
        Indent::Spaces(spaces) => yaml::Format { indent: spaces.into(), ..usual },
        Indent::Compact => yaml::Format { layout: Layout::Flow, ..usual },
    };
    style.clean_text(&yaml::dump_with(data, &format))
}

/// Needs no cleaning, as `repr` escapes every control character.
pub(crate) fn pprint(data: &Value, style: &Style) -> String {
    let indent = if let Indent::Spaces(spaces) = style.indent { spaces.into() } else { 1 };
    python::pformat(data, indent)
}
