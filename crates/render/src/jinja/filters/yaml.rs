//! Reading and writing YAML.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use saltire_jinja::limits::{Walk, check_text};
use saltire_jinja::{Args, Dict, Result, Session, Value, error, fail, sort_by_keys};
use saltire_value::yaml::{self, Format, Layout, Outline};
use saltire_value::{Map, Value as Data, python};

use super::formats::imported;
use super::set::Set;
use super::{Filters, decoded, dict, failure, plain};

pub(super) const FILTERS: Filters = &[
    ("yaml", |_, value, args| dump(&value, layout("yaml", args, Layout::Flow)?)),
    ("dict_to_sls_yaml_params", state_arguments),
    plain!("load_yaml", |value| load(&imported(value)?)?),
];

pub(super) const SCALAR_FILTERS: Filters = &[
    plain!("yaml_dquote", |value| double_quoted(&value.to_text()?)),
    plain!("yaml_squote", |value| single_quoted(&value.to_text()?)),
    plain!("yaml_encode", |value| encode(&value)?),
];

fn load(value: &Value) -> Result<Value> {
    let Ok(text) = decoded(value) else {
        fail!(Runtime, "Unable to load yaml from {}", value.to_text()?);
    };
    let data = yaml::load(text).map_err(|cause| {
        let line = text.lines().nth(cause.line.saturating_sub(1)).unwrap_or_default();
        error!(Runtime, "Encountered error loading yaml: {cause}\n{line}")
    })?;
    Ok(Value::from(&without_bytes(data)?))
}

fn without_bytes(data: Data) -> Result<Data> {
    Ok(match data {
        Data::Bytes(bytes) => Data::Str(String::from_utf8(bytes).map_err(failure)?),
        Data::List(items) => items.into_iter().map(without_bytes).collect::<Result<_>>()?,
        Data::Map(map) => {
            let entry = |(key, item)| Ok((without_bytes(key)?, without_bytes(item)?));
            map.into_iter().map(entry).collect::<Result<Map>>()?.into()
        }
        other => other,
    })
}

fn layout(filter: &str, args: Args, default: Layout) -> Result<Layout> {
    let ([], [flow_style]) = args.bind(filter, [], ["flow_style"])?;
    Ok(match flow_style {
        None => default,
        Some(Value::None) => Layout::FlowLeaves,
        Some(flag) if flag.is_true()? => Layout::Flow,
        Some(_) => Layout::Block,
    })
}

fn state_arguments(_: &Session, value: Value, args: Args) -> Result<Value> {
    let single = |(key, item)| {
        let single = Dict::default();
        single.insert(key, item).map(|()| Value::Dict(single))
    };
    let singles = dict(&value)?.pairs().into_iter().map(single).collect::<Result<_>>()?;
    dump(&Value::list(singles), layout("dict_to_sls_yaml_params", args, Layout::Block)?)
}

fn dump(value: &Value, layout: Layout) -> Result<Value> {
    // An anchor comes before the alias that calls for it, so the first pass only finds them.
    let mut outliner = Outliner::default();
    let mut outline = outliner.outline(value, &mut Walk::default())?;
    if !outliner.anchors.is_empty() {
        let mut again = Outliner { anchors: outliner.anchors, ..Outliner::default() };
        outline = again.outline(value, &mut Walk::default())?;
    }
    let text = yaml::dump_outline(&outline, &Format { layout, ..Format::default() });
    Ok(Value::Markup(text.trim_matches(python::is_space).into()))
}

/// Writes a container that is held twice as an anchor and an alias, as PyYAML does.
#[derive(Default)]
struct Outliner {
    seen: HashSet<usize>,
    anchors: HashMap<usize, String>,
    bytes: usize,
}

impl Outliner {
    fn outline(&mut self, value: &Value, walk: &mut Walk) -> Result<Outline<'static>> {
        let is_container = matches!(value, Value::List(_) | Value::Tuple(_) | Value::Dict(_))
            || value.as_object::<Set>().is_some();
        let Some(identity) = value.identity().filter(|_| is_container) else {
            return self.scalar(value);
        };
        let is_empty_tuple = matches!(value, Value::Tuple(items) if items.is_empty());
        if !self.seen.insert(identity) && !is_empty_tuple {
            let number = self.anchors.len() + 1;
            let name = self.anchors.entry(identity).or_insert_with(|| format!("id{number:03}"));
            return Ok(Outline::Alias(name.clone()));
        }
        let anchor = self.anchors.get(&identity).map(|name| format!("&{name}"));
        let outline = walk.enter(value.length()?, |walk| self.container(value, walk))?;
        Ok(match anchor {
            Some(anchor) => Outline::Marked(anchor, Box::new(outline)),
            None => outline,
        })
    }

    fn scalar(&mut self, value: &Value) -> Result<Outline<'static>> {
        if matches!(value, Value::Markup(_) | Value::Object(_) | Value::Undefined(_)) {
            return Ok(Outline::Unknown);
        }
        let data = value.to_data()?;
        self.bytes += data.as_bytes().map_or(0, <[u8]>::len);
        check_text(self.bytes)?;
        Ok(Outline::Scalar(Cow::Owned(data)))
    }

    fn container(&mut self, value: &Value, walk: &mut Walk) -> Result<Outline<'static>> {
        match value {
            Value::Dict(dict) if dict.is_ordered() => self.map(&dict.pairs(), walk),
            Value::Dict(dict) => self.map(&sorted(dict.pairs()), walk),
            Value::Object(_) => {
                let pairs = value.to_vec()?.into_iter().map(|member| (member, Value::None));
                let map = self.map(&sorted(pairs.collect()), walk)?;
                Ok(Outline::Marked("!!set".into(), Box::new(map)))
            }
            _ => {
                let items = value.to_vec()?.into_iter().map(|item| self.outline(&item, walk));
                items.collect::<Result<_>>().map(Outline::List)
            }
        }
    }

    fn map(&mut self, pairs: &[(Value, Value)], walk: &mut Walk) -> Result<Outline<'static>> {
        let entry = |(key, item): &_| Ok((self.outline(key, walk)?, self.outline(item, walk)?));
        pairs.iter().map(entry).collect::<Result<_>>().map(Outline::Map)
    }
}

/// Keys that cannot be compared stay as they are.
fn sorted(pairs: Vec<(Value, Value)>) -> Vec<(Value, Value)> {
    sort_by_keys(pairs.clone(), false).unwrap_or(pairs)
}

fn encode(value: &Value) -> Result<String> {
    match value.defined()? {
        Value::Str(text) => Ok(double_quoted(text)),
        Value::Bytes(bytes) => Ok(python::base64_lines(bytes).collect()),
        Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
            Ok(yaml::dump(&value.to_data()?).trim_end().to_owned())
        }
        other => fail!(
            "yaml_encode() only works with YAML scalar data; failed for <class '{}'>",
            other.type_name()
        ),
    }
}

fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            ' '..='~' if !matches!(character, '"' | '\\') => out.push(character),
            _ => out.push_str(&yaml::escape(character)),
        }
    }
    out + "\""
}

fn single_quoted(text: &str) -> String {
    let mut out = String::from('\'');
    for character in text.chars() {
        // A reader folds a lone line break into a space, so the first is doubled.
        let follows_break = out.ends_with(['\n', '\u{85}', '\u{2028}', '\u{2029}']);
        if character == '\'' || (character == '\n' && !follows_break) {
            out.push(character);
        }
        out.push(character);
    }
    out + "'"
}
