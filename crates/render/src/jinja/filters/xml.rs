//! The `xml` filter: a dict's scalars become attributes, and its dicts and lists become elements.

use saltire_jinja::limits::{Walk, check_text};
use saltire_jinja::{Result, Value, fail};

use super::{Filters, plain, string};

pub(super) const FILTERS: Filters =
    &[plain!("xml", |value| Value::Markup(document(&value)?.into()))];

const NEITHER: &str = "Value is not a dict or list. Cannot render as XML";

fn document(value: &Value) -> Result<String> {
    let Value::Dict(dict) = value else { fail!(Runtime, "{NEITHER}") };
    // A document has one root, and of several Salt keeps the last.
    let Some((tag, content)) = dict.pairs().pop() else {
        fail!("an empty dict has no root element")
    };
    if matches!(content, Value::List(_)) {
        fail!("the root element '{}' cannot be a list", tag.to_text()?);
    }
    let mut out = String::from("<?xml version=\"1.0\" ?>\n");
    element(&mut out, name(&tag)?, &content, 0, &mut Walk::default())?;
    Ok(out)
}

fn element(
    out: &mut String,
    tag: &str,
    content: &Value,
    depth: usize,
    walk: &mut Walk,
) -> Result<()> {
    check_text(out.len())?;
    let margin = " ".repeat(depth);
    match content {
        Value::List(items) => {
            return walk.enter(content.length()?, |walk| {
                items.to_vec().iter().try_for_each(|item| element(out, tag, item, depth, walk))
            });
        }
        Value::Dict(dict) => {
            let (children, mut attributes): (Vec<_>, Vec<_>) = (dict.pairs().into_iter())
                .partition(|(_, item)| matches!(item, Value::Dict(_) | Value::List(_)));
            let declares_namespace = |key: &str| key == "xmlns" || key.starts_with("xmlns:");
            attributes.sort_by_key(|(key, _)| !key.as_str().is_some_and(declares_namespace));
            *out += &format!("{margin}<{tag}");
            for (key, item) in attributes {
                *out += &format!(" {}=\"{}\"", name(&key)?, escaped(&item.to_text()?)?);
            }
            if children.is_empty() {
                *out += "/>\n";
                return Ok(());
            }
            *out += ">\n";
            for (key, child) in &children {
                walk.enter(1, |walk| element(out, name(key)?, child, depth + 1, walk))?;
            }
            *out += &format!("{margin}</{tag}>\n");
        }
        _ if content.as_str() == Some("") || matches!(content, Value::Tuple(_)) => {
            *out += &format!("{margin}<{tag}/>\n");
        }
        _ if content.as_str().is_some() || content.as_float().is_some() => {
            let text = content.to_text()?.replace("\r\n", "\n").replace('\r', "\n");
            *out += &format!("{margin}<{tag}>{}</{tag}>\n", escaped(&text)?);
        }
        _ => fail!(Runtime, "{NEITHER}"),
    }
    Ok(())
}

fn name(key: &Value) -> Result<&str> {
    let name = string(key)?;
    let is_start = |c: char| c.is_alphabetic() || c == '_';
    let is_part = |c: char| is_start(c) || c.is_numeric() || "-.:".contains(c);
    if !name.starts_with(is_start) || !name.chars().all(is_part) {
        fail!("'{name}' is not a valid name in XML");
    }
    Ok(name)
}

fn escaped(text: &str) -> Result<String> {
    if let Some(control) = text.chars().find(|c| *c < ' ' && !"\t\n\r".contains(*c)) {
        fail!("XML cannot hold the character {control:?}");
    }
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    Ok(text.replace('"', "&quot;").replace('>', "&gt;"))
}
