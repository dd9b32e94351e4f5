//! `json_query`: JMESPath. The `jmespath` crate only parses it, for its values forget the order of
//! their keys.

mod functions;

use jmespath::ast::{Ast, Comparator};
use saltire_jinja::limits::Walk;
use saltire_jinja::{Args, Result, Session, Value, fail};
use saltire_value::merge::equal_in_python;
use saltire_value::{Map, Value as Data, json, python};

use super::{Filters, failure, string};

pub(super) const FILTERS: Filters = &[("json_query", query)];

/// The parser recurses once for each level, without a bound of its own.
const MAX_EXPRESSION: usize = 2000;

fn query(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([expression], []) = args.bind("json_query", ["expr"], [])?;
    let expression = string(&expression)?;
    if expression.len() > MAX_EXPRESSION {
        fail!(Limit, "a query is longer than the limit of {MAX_EXPRESSION} bytes");
    }
    let tree = jmespath::parse(expression).map_err(failure)?;
    Ok(Value::from(&search(&tree, &value.to_data()?, &mut Walk::default())?))
}

fn search(tree: &Ast, data: &Data, walk: &mut Walk) -> Result<Data> {
    let found = walk.enter(1, |walk| step(tree, data, walk))?;
    // Only these can give more than they were given.
    let may_grow =
        matches!(tree, Ast::MultiList { .. } | Ast::MultiHash { .. } | Ast::Function { .. });
    walk.enter(if may_grow { weight(&found) } else { 0 }, |_| Ok(found))
}

/// Its size, counted in items.
fn weight(data: &Data) -> usize {
    1 + match data {
        Data::Str(text) => text.len() / size_of::<Data>(),
        Data::List(items) => items.iter().map(weight).sum(),
        Data::Map(entries) => entries.iter().map(|(key, value)| weight(key) + weight(value)).sum(),
        _ => 0,
    }
}

fn step(tree: &Ast, data: &Data, walk: &mut Walk) -> Result<Data> {
    let mut here = |tree| search(tree, data, walk);
    Ok(match tree {
        Ast::Identity { .. } => data.clone(),
        Ast::Literal { value, .. } => json::load(&value.to_string()).map_err(failure)?,
        Ast::Field { name, .. } => data.get(name).cloned().unwrap_or_default(),
        Ast::Index { idx, .. } => {
            data.as_list().and_then(|items| at(items, *idx)).unwrap_or_default()
        }
        Ast::Slice { step: 0, .. } => fail!("slice step cannot be zero"),
        Ast::Slice { start, stop, step, .. } => {
            data.as_list().map_or(Data::Null, |items| slice(items, *start, *stop, *step))
        }
        Ast::Subexpr { lhs, rhs, .. } => search(rhs, &here(lhs)?, walk)?,
        Ast::Not { node, .. } => (!is_true(&here(node)?)).into(),
        Ast::And { lhs, rhs, .. } | Ast::Or { lhs, rhs, .. } => match here(lhs)? {
            left if is_true(&left) == matches!(tree, Ast::Or { .. }) => left,
            _ => here(rhs)?,
        },
        Ast::Comparison { comparator, lhs, rhs, .. } => {
            compare(comparator, &here(lhs)?, &here(rhs)?)
        }
        Ast::Condition { predicate, then, .. } if is_true(&here(predicate)?) => here(then)?,
        Ast::Condition { .. } => Data::Null,
        Ast::ObjectValues { node, .. } => {
            here(node)?.as_map().map_or(Data::Null, |map| map.values().cloned().collect())
        }
        Ast::Flatten { node, .. } => here(node)?.as_list().map_or(Data::Null, flatten),
        Ast::Projection { lhs, rhs, .. } => {
            let Data::List(items) = here(lhs)? else { return Ok(Data::Null) };
            let mut found = each(rhs, &items, walk)?;
            found.retain(|item| !item.is_null());
            Data::List(found)
        }
        Ast::MultiList { .. } | Ast::MultiHash { .. } if data.is_null() => Data::Null,
        Ast::MultiList { elements, .. } => elements.iter().map(here).collect::<Result<_>>()?,
        Ast::MultiHash { elements, .. } => {
            let entries = elements.iter().map(|pair| Ok((pair.key.as_str(), here(&pair.value)?)));
            entries.collect::<Result<Map>>()?.into()
        }
        Ast::Function { name, args, .. } => functions::call(name, args, data, walk)?,
        Ast::Expref { .. } => {
            fail!("an expression with '&' can only be given to a function that takes one")
        }
    })
}

fn each(tree: &Ast, items: &[Data], walk: &mut Walk) -> Result<Vec<Data>> {
    items.iter().map(|item| search(tree, item, walk)).collect()
}

fn is_true(data: &Data) -> bool {
    data.as_number().is_some() || data.is_truthy()
}

fn flatten(items: &[Data]) -> Data {
    items.iter().flat_map(Data::one_or_many).cloned().collect()
}

fn from_start(index: i32, items: &[Data]) -> i64 {
    i64::from(index) + if index < 0 { items.len() as i64 } else { 0 }
}

fn at(items: &[Data], index: i32) -> Option<Data> {
    items.get(usize::try_from(from_start(index, items)).ok()?).cloned()
}

fn slice(items: &[Data], start: Option<i32>, stop: Option<i32>, step: i32) -> Data {
    let [start, stop] = [start, stop].map(|bound| bound.map(|bound| from_start(bound, items)));
    let is_within = |at: i64| match step {
        1.. => start.is_none_or(|start| at >= start) && stop.is_none_or(|stop| at < stop),
        _ => start.is_none_or(|start| at <= start) && stop.is_none_or(|stop| at > stop),
    };
    let mut within = Vec::from_iter((0..).zip(items).filter(|(at, _)| is_within(*at)));
    if step < 0 {
        within.reverse();
    }
    within.into_iter().step_by(step.unsigned_abs() as usize).map(|(_, item)| item.clone()).collect()
}

fn compare(comparator: &Comparator, left: &Data, right: &Data) -> Data {
    let is_equal = || left.as_bool() == right.as_bool() && equal_in_python(left, right);
    let accepts = match comparator {
        Comparator::Equal => return is_equal().into(),
        Comparator::NotEqual => return (!is_equal()).into(),
        Comparator::LessThan => std::cmp::Ordering::is_lt,
        Comparator::LessThanEqual => std::cmp::Ordering::is_le,
        Comparator::GreaterThan => std::cmp::Ordering::is_gt,
        Comparator::GreaterThanEqual => std::cmp::Ordering::is_ge,
    };
    let is_ordered = |data: &Data| data.as_number().is_some() || data.as_str().is_some();
    let order = python::compare(left, right).filter(|_| is_ordered(left) && is_ordered(right));
    order.map_or(Data::Null, |order| accepts(order).into())
}
