//! Jinja's options for one template: those configured, under those of its `#jinja2:` line.

use std::borrow::Cow;

use saltire_config::MinionConfig;
use saltire_jinja::Options;
use saltire_value::{Map, Value, json, python};

use crate::pipe::shebang;

/// The options, and the text without that line.
pub(super) fn choose<'a>(
    config: &MinionConfig,
    is_sls: bool,
    text: &'a str,
) -> Result<(Options, Cow<'a, str>), String> {
    let mut options = Options { allow_undefined: config.allow_undefined, ..Options::default() };
    apply(&mut options, if is_sls { &config.jinja_sls_env } else { &config.jinja_env })?;
    options.trim_blocks |= config.jinja_trim_blocks;
    options.lstrip_blocks |= config.jinja_lstrip_blocks;
    let Some((own, rest)) = take_header(text) else { return Ok((options, text.into())) };
    apply(&mut options, &own)?;
    Ok((options, rest.into()))
}

fn take_header(text: &str) -> Option<(Map, String)> {
    let mut lines = text.split_inclusive('\n');
    let before = if shebang(text).is_some() { lines.next()? } else { "" };
    let header = lines.next()?;
    let payload = header.strip_prefix("#jinja2:").filter(|payload| !payload.trim().is_empty())?;
    let Ok(Value::Map(own)) = json::load(payload) else {
        tracing::warn!("This line is ignored, as it holds no JSON object: {}", header.trim_end());
        return None;
    };
    Some((own, [before, &text[before.len() + header.len()..]].concat()))
}

fn apply(options: &mut Options, settings: &Map) -> Result<(), String> {
    for (name, value) in settings {
        let name = python::str(name).to_lowercase();
        let text = || {
            let refusal =
                || format!("The Jinja option '{name}' must be text, not {}", value.type_name());
            value.as_str().map(str::to_owned).ok_or_else(refusal)
        };
        let prefix = || value.is_truthy().then(text).transpose();
        match name.as_str() {
            "block_start_string" => options.block_start_string = text()?,
            "block_end_string" => options.block_end_string = text()?,
            "variable_start_string" => options.variable_start_string = text()?,
            "variable_end_string" => options.variable_end_string = text()?,
            "comment_start_string" => options.comment_start_string = text()?,
            "comment_end_string" => options.comment_end_string = text()?,
            "line_statement_prefix" => options.line_statement_prefix = prefix()?,
            "line_comment_prefix" => options.line_comment_prefix = prefix()?,
            "trim_blocks" => options.trim_blocks = value.is_truthy(),
            "lstrip_blocks" => options.lstrip_blocks = value.is_truthy(),
            "newline_sequence" => options.newline_sequence = text()?,
            "keep_trailing_newline" => options.keep_trailing_newline = value.is_truthy(),
            _ => tracing::warn!("The Jinja option '{name}' has no effect, here or in Salt"),
        }
    }
    Ok(())
}
