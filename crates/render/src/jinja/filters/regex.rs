//! Regular expressions.

use saltire_jinja::limits::check_text;
use saltire_jinja::{Args, Optional, Result, Session, Value};
use saltire_value::pattern::{self, Flags, Regex};

use super::{Filters, failure, plain, string};

pub(super) const FILTERS: Filters = &[
    plain!("regex_escape", |value| pattern::escape(string(&value)?)),
    ("regex_search", |_, value, args| groups(&read("regex_search", args)?, &value, usize::MAX)),
    ("regex_match", |_, value, args| groups(&read("regex_match", args)?, &value, 0)),
    ("regex_replace", replace),
];

const FLAGS: [&str; 2] = ["ignorecase", "multiline"];

pub(super) fn matches(_: &Session, value: Value, args: Args) -> Result<bool> {
    read("match", args)?.matches_start(string(&value)?).map_err(failure)
}

fn read(filter: &str, args: Args) -> Result<Regex> {
    let ([pattern], flags) = args.bind(filter, ["rgx"], FLAGS)?;
    compile(&pattern, flags)
}

fn compile(pattern: &Value, given: [Option<Value>; 2]) -> Result<Regex> {
    let mut flags = Flags::default();
    for (given, flag) in given.into_iter().zip([Flags::IGNORECASE, Flags::MULTILINE]) {
        if given.flag_or(false)? {
            flags = flags | flag;
        }
    }
    Regex::with_flags(string(pattern)?, flags).map_err(failure)
}

/// The groups of the first match, or the whole of it if the pattern has none.
fn groups(regex: &Regex, text: &Value, latest_start: usize) -> Result<Value> {
    let text = string(text)?;
    let spans = regex.first(text).map_err(failure)?.unwrap_or_default();
    if !matches!(spans.first(), Some(Some(whole)) if whole.start <= latest_start) {
        return Ok(Value::None);
    }
    let spans = spans.iter().skip(usize::from(spans.len() > 1)).cloned();
    Ok(Value::tuple(spans.map(|span| span.map_or(Value::None, |span| text[span].into())).collect()))
}

fn replace(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([pattern, replacement], flags) = args.bind("regex_replace", ["rgx", "val"], FLAGS)?;
    let replaced = compile(&pattern, flags)?.substitute(string(&value)?, string(&replacement)?, 0);
    let (text, _) = replaced.map_err(failure)?;
    check_text(text.len())?;
    Ok(text.into())
}
