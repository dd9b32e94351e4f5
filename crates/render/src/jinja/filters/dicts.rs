//! Dicts, and paths into them.

use saltire_jinja::limits::Walk;
use saltire_jinja::{Args, Dict, Optional, Result, Session, Value, error, fail};
use saltire_value::python::is_space;
use saltire_value::traverse::DEFAULT_DELIMITER;

use super::set::Set;
use super::text::{encode, to_number};
use super::{Filters, dict, method, plain, record, string};
use crate::jinja::path;

pub(super) const FILTERS: Filters = &[
    ("traverse", traverse),
    ("set_dict_key_value", |session, value, args| change(session, "set", value, args)),
    ("update_dict_key_value", |session, value, args| change(session, "update", value, args)),
    ("append_dict_key_value", |session, value, args| change(session, "append", value, args)),
    ("extend_dict_key_value", |session, value, args| change(session, "extend", value, args)),
    ("compare_dicts", compare),
    plain!("to_entries", |value| to_entries(&value)?),
    plain!("from_entries", |value| from_entries(&value)?),
    ("mysql_to_dict", read_table),
    ("json_encode_dict", encode_dict),
    ("json_decode_dict", encode_dict),
    ("json_encode_list", encode_list),
    ("json_decode_list", encode_list),
];

fn delimiter(given: Option<Value>) -> Result<String> {
    match string(&given.unwrap_or_else(|| DEFAULT_DELIMITER.into()))? {
        "" => fail!("empty separator"),
        delimiter => Ok(delimiter.to_owned()),
    }
}

fn traverse(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([key], [default, given]) = args.bind("traverse", ["key"], ["default", "delimiter"])?;
    Ok(path::traverse(&value, &key, &delimiter(given)?)?.or(default).unwrap_or_default())
}

/// Changes what lies at a path, making the dicts on the way there.
fn change(session: &Session, action: &str, root: Value, args: Args) -> Result<Value> {
    let filter = format!("{action}_dict_key_value");
    let ([path, new], [given, ordered]) =
        args.bind(&filter, ["keys", "value"], ["delimiter", "ordered_dict"])?;
    let is_ordered = ordered.flag_or(false)?;
    let empty = || if is_ordered { Dict::ordered() } else { Dict::default() };
    let mut keys = Vec::from_iter(string(&path)?.split(&delimiter(given)?).map(Value::from));
    let last = keys.pop().unwrap_or_default();
    let mut parent = dict(&root)?.clone();
    for key in keys {
        let child = if let Some(Value::Dict(child)) = parent.get(&key)? { child } else { empty() };
        parent.insert(key, Value::Dict(child.clone()))?;
        parent = child;
    }
    if action == "set" {
        return parent.insert(last, new).map(|()| root);
    }
    let fresh = if action == "update" { Value::Dict(empty()) } else { Value::list(Vec::new()) };
    let old = parent.get(&last)?.given().unwrap_or_else(|| fresh.clone());
    let (held, given) = (old.type_name(), new.type_name());
    if std::mem::discriminant(&old) != std::mem::discriminant(&fresh) {
        fail!(Host, "The last key contains a <class '{held}'>, which cannot {action}.");
    }
    parent.insert(last, old.clone())?;
    method(session, &old, action, vec![new])
        .map_err(|_| error!(Host, "Cannot {action} <class '{held}'> with a <class '{given}'>."))?;
    Ok(root)
}

fn compare(_: &Session, old: Value, args: Args) -> Result<Value> {
    let ([new], []) = args.bind("compare_dicts", ["new"], [])?;
    let keys = Set::of([new.to_vec()?, old.to_vec()?].concat())?;
    let (old, new, changes) = (dict(&old)?, dict(&new)?, Dict::default());
    for key in keys.members() {
        let change = match (old.get(key)?, new.get(key)?) {
            (None, Some(new)) => [("old", "".into()), ("new", new)],
            (Some(old), None) => [("new", "".into()), ("old", old)],
            (Some(old), Some(new)) if !old.equals(&new)? => [("old", old), ("new", new)],
            _ => continue,
        };
        changes.insert(key.clone(), record(change))?;
    }
    Ok(Value::Dict(changes))
}

fn to_entries(value: &Value) -> Result<Value> {
    let pairs = match value {
        Value::Dict(dict) => dict.pairs(),
        Value::List(items) => (0..).map(Value::Int).zip(items.to_vec()).collect(),
        _ => fail!("Input data must be a dict or list"),
    };
    let entry = |(key, value)| record([("key", key), ("value", value)]);
    Ok(Value::list(pairs.into_iter().map(entry).collect()))
}

fn from_entries(entries: &Value) -> Result<Value> {
    let made = Dict::default();
    for entry in entries.to_vec()? {
        let pairs = dict(&entry)?.pairs();
        let field = |name: &str| {
            let is_named = |key: &Value| key.as_str().is_some_and(|key| key.to_lowercase() == name);
            pairs.iter().rfind(|(key, _)| is_named(key)).map(|(_, item)| item.clone())
        };
        for key in ["key", "name"].into_iter().filter_map(field) {
            if key.is_true()? {
                made.insert(key, field("value").unwrap_or_default())?;
                break;
            }
        }
    }
    Ok(Value::Dict(made))
}

/// Reads the lines of a table as the `mysql` client draws it.
fn read_table(_: &Session, lines: Value, args: Args) -> Result<Value> {
    let ([key], []) = args.bind("mysql_to_dict", ["key"], [])?;
    let (rows, mut headers) = (Dict::default(), Vec::new());
    for line in lines.to_vec()? {
        if !line.is_true()? || string(&line)?.starts_with('+') {
            continue;
        }
        let cells = string(&line)?.split('|').map(|cell| Value::from(cell.trim_matches(is_space)));
        let cells = Vec::from_iter(cells);
        if headers.len() < 2 {
            headers = cells;
            continue;
        }
        let row = Dict::default();
        for (at, header) in headers.iter().enumerate().take(headers.len() - 1).skip(1) {
            let Some(cell) = cells.get(at) else { fail!("the row {line:?} has too few cells") };
            row.insert(header.clone(), to_number(cell.clone())?)?;
        }
        let name = row.get(&key)?.ok_or_else(|| error!("the table has no column {key:?}"))?;
        rows.insert(name, Value::Dict(row))?;
    }
    Ok(Value::Dict(rows))
}

fn encode_dict(session: &Session, value: Value, args: Args) -> Result<Value> {
    dict(&value)?;
    Encoder::read("json_encode_dict", session, args)?.encode(&value, &mut Walk::default())
}

fn encode_list(session: &Session, value: Value, args: Args) -> Result<Value> {
    let list = Value::list(value.to_vec()?);
    Encoder::read("json_encode_list", session, args)?.encode(&list, &mut Walk::default())
}

/// Turns every string within a value into bytes.
struct Encoder<'a> {
    session: &'a Session,
    encoding: Option<Value>,
    errors: Option<Value>,
    keeps_failures: bool,
    keeps_tuples: bool,
}

impl<'a> Encoder<'a> {
    fn read(filter: &str, session: &'a Session, args: Args) -> Result<Self> {
        // Salt has made every dict a plain one by the time that it reads `preserve_dict_class`.
        let parameters = ["encoding", "errors", "keep", "preserve_dict_class", "preserve_tuples"];
        let ([], [encoding, errors, keep, _, tuples]) = args.bind(filter, [], parameters)?;
        let (keeps_failures, keeps_tuples) = (keep.flag_or(false)?, tuples.flag_or(false)?);
        Ok(Self { session, encoding, errors, keeps_failures, keeps_tuples })
    }

    fn encode(&self, value: &Value, walk: &mut Walk) -> Result<Value> {
        match value {
            Value::Str(_) | Value::Markup(_) => {
                let encoded =
                    encode(self.session, value, self.encoding.clone(), self.errors.clone());
                encoded.or_else(
                    |error| if self.keeps_failures { Ok(value.clone()) } else { Err(error) },
                )
            }
            Value::List(_) | Value::Tuple(_) => walk.enter(value.length()?, |walk| {
                let items = value.to_vec()?.into_iter().map(|item| self.encode(&item, walk));
                let is_tuple = self.keeps_tuples && matches!(value, Value::Tuple(_));
                items.collect::<Result<_>>().map(if is_tuple { Value::tuple } else { Value::list })
            }),
            Value::Dict(dict) => walk.enter(value.length()?, |walk| {
                let encoded = Dict::default();
                for (key, item) in dict.pairs() {
                    encoded.insert(self.encode(&key, walk)?, self.encode(&item, walk)?)?;
                }
                Ok(Value::Dict(encoded))
            }),
            _ => Ok(value.clone()),
        }
    }
}
