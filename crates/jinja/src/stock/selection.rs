//! Filters that look inside each item, or apply another filter or a test to it.

use indexmap::IndexSet;

use super::Filters;
use crate::args::Optional;
use crate::limits::push_text;
use crate::value::{Comparison, Key, Operator, attribute_only, sort_by_keys};
use crate::{Args, Result, Session, Tuple, Value};

pub(super) const FILTERS: Filters = &[
    ("attr", attribute),
    ("dictsort", sort_dict),
    ("groupby", group),
    ("join", join),
    ("map", map),
    ("max", |session, value, args| extreme(session, &value, args, "max", Comparison::Greater)),
    ("min", |session, value, args| extreme(session, &value, args, "min", Comparison::Less)),
    ("reject", |session, value, args| select(session, &value, args, false, false)),
    ("rejectattr", |session, value, args| select(session, &value, args, false, true)),
    ("select", |session, value, args| select(session, &value, args, true, false)),
    ("selectattr", |session, value, args| select(session, &value, args, true, true)),
    ("sort", sort),
    ("sum", sum),
    ("unique", unique),
];

/// Follows an `attribute` argument, such as `'a.0.b'`, into an item.
struct Getter<'a> {
    session: &'a Session,
    path: Vec<Value>,
    default: Option<Value>,
}

impl<'a> Getter<'a> {
    fn new(session: &'a Session, attribute: Option<Value>) -> Self {
        let part = |part: &str| match part.parse::<usize>() {
            Ok(index) if !part.starts_with('+') => index.into(),
            _ => part.into(),
        };
        let path = match attribute.given() {
            Some(Value::Str(dotted) | Value::Markup(dotted)) => {
                dotted.split('.').map(part).collect()
            }
            other => Vec::from_iter(other),
        };
        Self { session, path, default: None }
    }

    fn get(&self, item: &Value) -> Result<Value> {
        self.path.iter().try_fold(item.clone(), |item, key| {
            let found = item.item(self.session, key)?;
            Ok(self.default.clone().filter(|_| found.is_undefined()).unwrap_or(found))
        })
    }

    fn key(&self, item: &Value, case_sensitive: bool) -> Result<Value> {
        let key = self.get(item)?;
        Ok(match key.as_str() {
            Some(text) if !case_sensitive => key.like(text.to_lowercase()),
            _ => key,
        })
    }
}

fn sorted(
    items: Vec<Value>,
    reverse: bool,
    key: impl Fn(&Value) -> Result<Value>,
) -> Result<Vec<(Value, Value)>> {
    sort_by_keys(
        items.into_iter().map(|item| Ok((key(&item)?, item))).collect::<Result<_>>()?,
        reverse,
    )
}

fn without_keys(pairs: Vec<(Value, Value)>) -> Value {
    Value::list(pairs.into_iter().map(|(_, item)| item).collect())
}

fn sort(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [reverse, case_sensitive, attribute]) =
        args.bind("sort", [], ["reverse", "case_sensitive", "attribute"])?;
    let case_sensitive = case_sensitive.flag_or(false)?;
    let getters = match attribute.as_ref().and_then(Value::as_str) {
        Some(names) => {
            names.split(',').map(|name| Getter::new(session, Some(name.into()))).collect()
        }
        None => vec![Getter::new(session, attribute)],
    };
    let key = |item: &Value| {
        getters
            .iter()
            .map(|getter| getter.key(item, case_sensitive))
            .collect::<Result<_>>()
            .map(Value::list)
    };
    sorted(value.to_vec()?, reverse.index_or(0)? != 0, key).map(without_keys)
}

fn sort_dict(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [case_sensitive, by, reverse]) =
        args.bind("dictsort", [], ["case_sensitive", "by", "reverse"])?;
    let getter = match by.as_ref().map_or(Some("key"), Value::as_str) {
        Some("key") => Getter::new(session, Some(Value::Int(0))),
        Some("value") => Getter::new(session, Some(Value::Int(1))),
        _ => fail!(Runtime, "You can only sort by either \"key\" or \"value\""),
    };
    let items =
        super::pairs(&value)?.into_iter().map(|pair| Value::tuple(vec![pair.0, pair.1])).collect();
    let case_sensitive = case_sensitive.flag_or(false)?;
    sorted(items, reverse.index_or(0)? != 0, |item| getter.key(item, case_sensitive))
        .map(without_keys)
}

fn group(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([attribute], [default, case_sensitive]) =
        args.bind("groupby", ["attribute"], ["default", "case_sensitive"])?;
    let getter = Getter { default: default.given(), ..Getter::new(session, Some(attribute)) };
    let case_sensitive = case_sensitive.flag_or(false)?;
    let mut groups: Vec<(Value, Vec<Value>)> = Vec::new();
    for (key, item) in sorted(value.to_vec()?, false, |item| getter.key(item, case_sensitive))? {
        match groups.last_mut() {
            Some((last, items)) if last.matches(&key)? => items.push(item),
            _ => groups.push((key, vec![item])),
        }
    }
    let named = |(_, items): (_, Vec<Value>)| {
        let parts = vec![getter.get(&items[0])?, Value::list(items)];
        Ok(Value::Tuple(Tuple::named("jinja2.filters._GroupTuple", &["grouper", "list"], parts)))
    };
    groups.into_iter().map(named).collect::<Result<_>>().map(Value::list)
}

fn unique(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [case_sensitive, attribute]) =
        args.bind("unique", [], ["case_sensitive", "attribute"])?;
    Value::generator(|out| {
        let (getter, case_sensitive) =
            (Getter::new(session, attribute), case_sensitive.flag_or(false)?);
        let mut seen = IndexSet::new();
        for item in value.iterate()? {
            let item = item?;
            if seen.insert(Key::new(getter.key(&item, case_sensitive)?)?) {
                out.push(item);
            }
        }
        Ok(())
    })
}

fn extreme(
    session: &Session,
    value: &Value,
    args: Args,
    name: &str,
    beats: Comparison,
) -> Result<Value> {
    let ([], [case_sensitive, attribute]) = args.bind(name, [], ["case_sensitive", "attribute"])?;
    let (getter, case_sensitive) =
        (Getter::new(session, attribute), case_sensitive.flag_or(false)?);
    let mut best: Option<(Value, Value)> = None;
    for item in value.to_vec()? {
        let key = getter.key(&item, case_sensitive)?;
        if best.as_ref().map_or(Ok(true), |(best, _)| beats.holds(&key, best))? {
            best = Some((key, item));
        }
    }
    Ok(best.map_or_else(
        || session.undefined("No aggregated item, sequence was empty."),
        |(_, item)| item,
    ))
}

fn sum(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [attribute, start]) = args.bind("sum", [], ["attribute", "start"])?;
    let (getter, mut items) = (Getter::new(session, attribute), value.iterate()?);
    let start = start.unwrap_or(Value::Int(0));
    if start.as_str().is_some() {
        fail!("sum() can't sum strings [use ''.join(seq) instead]");
    }
    if matches!(start, Value::Bytes(_)) {
        fail!("sum() can't sum bytes [use b''.join(seq) instead]");
    }
    items.try_fold(start, |total, item| Operator::Add.apply(&total, &getter.get(&item?)?))
}

fn join(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [separator, attribute]) = args.bind("join", [], ["d", "attribute"])?;
    let (separator, getter) =
        (separator.unwrap_or_else(|| "".into()), Getter::new(session, attribute));
    separator.usable()?;
    let text = |item: Result<Value>| getter.get(&item?)?.to_string_value();
    let items = value.iterate()?.map(text).collect::<Result<Vec<_>>>()?;
    let escapes =
        session.autoescape.get() && items.iter().chain([&separator]).any(Value::is_markup);
    let text = if escapes { Value::escaped } else { Value::to_text };
    let (separator, mut out) = (text(&separator)?, String::new());
    for (index, item) in items.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { &separator });
        push_text(&mut out, &text(item)?)?;
    }
    Ok(if escapes { Value::Markup(out.into()) } else { out.into() })
}

fn attribute(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([name], []) = args.bind("attr", ["name"], [])?;
    let Some(text) = name.as_str() else {
        fail!("attribute name must be string, not '{}'", name.type_name())
    };
    attribute_only(session, &value, text)?.map_or_else(|| value.lacks(session, &name), Ok)
}

fn map(session: &Session, value: Value, mut args: Args) -> Result<Value> {
    Value::generator(|out| {
        if !value.is_true()? {
            return Ok(());
        }
        let apply: Box<dyn Fn(Value) -> Result<Value>> = if let Some(name) = args.take_first() {
            Box::new(move |item| session.filter(&name.to_text()?, item, args.clone()))
        } else if let Some(attribute) = args.take_named("attribute") {
            let default = args.take_named("default").given();
            if let Some((name, _)) = args.named.first() {
                fail!(Runtime, "Unexpected keyword argument '{name}'");
            }
            let getter = Getter { default, ..Getter::new(session, Some(attribute)) };
            Box::new(move |item| getter.get(&item))
        } else {
            fail!(Runtime, "map requires a filter argument");
        };
        value.iterate()?.try_for_each(|item| apply(item?).map(|item| out.push(item)))
    })
}

fn select(
    session: &Session,
    value: &Value,
    mut args: Args,
    keep: bool,
    by_attribute: bool,
) -> Result<Value> {
    Value::generator(|out| {
        if !value.is_true()? {
            return Ok(());
        }
        let missing = || error!(Runtime, "Missing parameter for attribute name");
        let attribute = by_attribute.then(|| args.take_first().ok_or_else(missing)).transpose()?;
        let (getter, test) = (Getter::new(session, attribute), args.take_first());
        for item in value.iterate()? {
            let item = item?;
            let passes = match (&test, getter.get(&item)?) {
                (Some(name), subject) => session.test(&name.to_text()?, subject, args.clone())?,
                (None, subject) => subject.is_true()?,
            };
            out.extend((passes == keep).then_some(item));
        }
        Ok(())
    })
}
