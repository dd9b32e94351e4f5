//! Lists, and lists used as sets.

use saltire_jinja::limits::Walk;
use saltire_jinja::{
    Args, Dict, List, Operator, Optional, Result, Session, Value, error, sort_by_keys, to_float,
};

use super::set::{Set, is_hashable};
use super::{Filters, is_list, method, plain};

pub(super) const FILTERS: Filters = &[
    plain!("is_list", |value| is_list(&value)),
    plain!("is_iter", |value| is_collection(&value)?),
    plain!("sequence", |value| sequence(value)),
    plain!("unique", |value| unique(&value)?),
    plain!("min", |value| extreme("min", &value, false)?),
    plain!("max", |value| extreme("max", &value, true)?),
    plain!("avg", |value| Value::Float(average(&value)?)),
    plain!("exactly_one_true", |value| count_true(&value)? == 1),
    ("exactly_n_true", exactly_n_true),
    ("union", |_, value, args| combine("union", value, args, union)),
    ("intersect", |_, value, args| combine("intersect", value, args, intersection)),
    ("difference", |_, value, args| combine("difference", value, args, difference)),
    ("symmetric_difference", |_, value, args| {
        combine("symmetric_difference", value, args, symmetric_difference)
    }),
    ("compare_lists", compare),
    ("substring_in_list", has_substring),
    ("sorted_ignorecase", sort_ignoring_case),
    ("flatten", flatten),
];

fn is_collection(value: &Value) -> Result<bool> {
    Ok(value.as_str().is_none() && value.usable()?.is_iterable())
}

fn sequence(value: Value) -> Value {
    match value {
        Value::List(_) | Value::Tuple(_) | Value::Dict(_) => value,
        _ if value.as_object::<Set>().is_some() => value,
        _ => Value::list(vec![value]),
    }
}

fn unique(value: &Value) -> Result<Value> {
    if is_hashable(value) { set(value.to_vec()?) } else { distinct(value.to_vec()?) }
}

fn set(items: Vec<Value>) -> Result<Value> {
    Set::of(items).map(Value::object)
}

fn distinct(items: Vec<Value>) -> Result<Value> {
    let (seen, unhashable) = (Dict::default(), List::default());
    let mut kept = Vec::new();
    for item in items {
        match seen.get(&item) {
            Ok(Some(_)) => continue,
            Ok(None) => seen.insert(item.clone(), Value::None)?,
            Err(_) if Value::List(unhashable.clone()).contains(&item)? => continue,
            Err(_) => unhashable.push(item.clone())?,
        }
        kept.push(item);
    }
    Ok(Value::list(kept))
}

type Operation = fn(&Value, &Value) -> Result<Vec<Value>>;

/// Makes a set if neither side is a list or a dict, and otherwise a list.
fn combine(filter: &str, left: Value, args: Args, operation: Operation) -> Result<Value> {
    let ([right], []) = args.bind(filter, ["lst2"], [])?;
    if is_hashable(&left) && is_hashable(&right) {
        return set(operation(&unique(&left)?, &unique(&right)?)?);
    }
    distinct(operation(&left, &right)?)
}

fn union(left: &Value, right: &Value) -> Result<Vec<Value>> {
    match left.as_object::<Set>().zip(right.as_object::<Set>()) {
        Some((left, right)) => Ok([left.members(), right.members()].concat()),
        None => Operator::Add.apply(left, right)?.to_vec(),
    }
}

fn intersection(left: &Value, right: &Value) -> Result<Vec<Value>> {
    match left.as_object::<Set>().zip(right.as_object::<Set>()) {
        // Python goes through the smaller set, which decides the order.
        Some((ours, theirs)) if theirs.members().len() <= ours.members().len() => {
            select(right, left, true)
        }
        _ => select(left, right, true),
    }
}

fn difference(left: &Value, right: &Value) -> Result<Vec<Value>> {
    select(left, right, false)
}

fn symmetric_difference(left: &Value, right: &Value) -> Result<Vec<Value>> {
    difference(&Value::list(union(left, right)?), &Value::list(intersection(left, right)?))
}

/// The items that `other` holds, or those that it lacks.
fn select(items: &Value, other: &Value, is_held: bool) -> Result<Vec<Value>> {
    let mut selected = Vec::new();
    for item in items.to_vec()? {
        if other.contains(&item)? == is_held {
            selected.push(item);
        }
    }
    Ok(selected)
}

fn compare(_: &Session, old: Value, args: Args) -> Result<Value> {
    let ([new], []) = args.bind("compare_lists", ["new"], [])?;
    let sides = [("new", difference(&new, &old)?), ("old", difference(&old, &new)?)];
    let sides = sides.into_iter().filter(|(_, items)| !items.is_empty());
    Ok(Value::Dict(sides.map(|(side, items)| (side.into(), Value::list(items))).collect()))
}

fn extreme(filter: &str, value: &Value, is_largest: bool) -> Result<Value> {
    let pairs = value.to_vec()?.into_iter().map(|item| (item, Value::None)).collect();
    let first = sort_by_keys(pairs, is_largest)?.into_iter().next();
    first.map(|(item, _)| item).ok_or_else(|| error!("{filter}() arg is an empty sequence"))
}

fn average(value: &Value) -> Result<f64> {
    if is_hashable(value) {
        return to_float(value);
    }
    let add = |sum, item| Operator::Add.apply(&sum, &item);
    let sum = value.to_vec()?.into_iter().try_fold(Value::Int(0), add)?;
    to_float(&Operator::Divide.apply(&sum, &value.length()?.into())?)
}

fn count_true(value: &Value) -> Result<i64> {
    value.iterate()?.map(|item| item?.is_true().map(i64::from)).sum()
}

fn exactly_n_true(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [amount]) = args.bind("exactly_n_true", [], ["amount"])?;
    Ok((count_true(&value)? == amount.index_or(1)?.max(0)).into())
}

fn has_substring(_: &Session, part: Value, args: Args) -> Result<Value> {
    let ([texts], []) = args.bind("substring_in_list", ["list_to_search"], [])?;
    for text in texts.iterate()? {
        if text?.contains(&part)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn sort_ignoring_case(session: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("sorted_ignorecase")?;
    let keyed = |item| Ok((method(session, &item, "lower", Vec::new())?, item));
    let pairs = value.to_vec()?.into_iter().map(keyed).collect::<Result<_>>()?;
    Ok(Value::list(sort_by_keys(pairs, false)?.into_iter().map(|(_, item)| item).collect()))
}

fn flatten(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [levels, keeps_nulls]) = args.bind("flatten", [], ["levels", "preserve_nulls"])?;
    let mut flat = Flat { items: Vec::new(), keeps_nulls: keeps_nulls.flag_or(false)? };
    flat.add(&value, levels.given().index_or(i64::MAX)?, &mut Walk::default())?;
    Ok(Value::list(flat.items))
}

struct Flat {
    items: Vec<Value>,
    keeps_nulls: bool,
}

impl Flat {
    fn add(&mut self, collection: &Value, levels: i64, walk: &mut Walk) -> Result<()> {
        let items = collection.to_vec()?;
        walk.enter(items.len(), |walk| {
            for item in items {
                let is_null = item.is_none() || matches!(item.as_str(), Some("None" | "null"));
                if is_collection(&item)? && levels >= 1 {
                    self.add(&item, levels - 1, walk)?;
                } else if self.keeps_nulls || !is_null {
                    self.items.push(item);
                }
            }
            Ok(())
        })
    }
}
