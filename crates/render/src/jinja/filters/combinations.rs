//! `zip`, and what Salt takes from Python's `itertools`.

use saltire_jinja::limits::check_items;
use saltire_jinja::{Args, Optional, Result, Session, Value, error, fail};

use super::Filters;

pub(super) const FILTERS: Filters = &[
    ("zip", zip),
    ("zip_longest", zip_longest),
    ("compress", compress),
    ("product", product),
    ("permutations", permutations),
    ("combinations", |_, value, args| combinations("combinations", &value, args, 1)),
    ("combinations_with_replacement", |_, value, args| {
        combinations("combinations_with_replacement", &value, args, 0)
    }),
];

/// The items of the filtered value, and of each argument.
fn columns(filter: &str, first: Value, args: Args) -> Result<Vec<Vec<Value>>> {
    [first].into_iter().chain(args.only_positional(filter)?).map(|items| items.to_vec()).collect()
}

fn rows(kind: &'static str, columns: &[Vec<Value>], count: usize, fill: &Value) -> Result<Value> {
    let row = |at| columns.iter().map(|column| column.get(at).unwrap_or(fill).clone()).collect();
    Value::iterator(kind, |out| {
        out.extend((0..count).map(|at: usize| Value::tuple(row(at))));
        Ok(())
    })
}

fn zip(_: &Session, value: Value, mut args: Args) -> Result<Value> {
    let is_strict = args.take_named("strict").flag_or(false)?;
    let columns = columns("zip", value, args)?;
    let shortest = columns.iter().map(Vec::len).min().unwrap_or(0);
    if is_strict && columns.iter().any(|column| column.len() != shortest) {
        fail!("zip() arguments are not all of one length");
    }
    rows("zip", &columns, shortest, &Value::None)
}

fn zip_longest(_: &Session, value: Value, mut args: Args) -> Result<Value> {
    let fill = args.take_named("fillvalue").unwrap_or_default();
    let columns = columns("zip_longest", value, args)?;
    rows("itertools.zip_longest", &columns, columns.iter().map(Vec::len).max().unwrap_or(0), &fill)
}

fn compress(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([selectors], []) = args.bind("compress", ["selectors"], [])?;
    let pairs = value.iterate()?.zip(selectors.iterate()?);
    Value::iterator("itertools.compress", |out| {
        for (item, selector) in pairs {
            if selector?.is_true()? {
                out.push(item?);
            }
        }
        Ok(())
    })
}

fn count(name: &str, value: &Value) -> Result<usize> {
    let count = usize::try_from(value.to_index()?);
    let count = count.map_err(|_| error!("{name} must be non-negative"))?;
    check_items(count).map(|()| count)
}

fn product(_: &Session, value: Value, mut args: Args) -> Result<Value> {
    let repeat = args.take_named("repeat").map_or(Ok(1), |times| count("repeat", &times))?;
    let pools = columns("product", value, args)?;
    let pool = |place: usize| &pools[place % pools.len()];
    let picks = choose(pools.len() * repeat, |picked| (0..pool(picked.len()).len()).collect())?;
    tuples("itertools.product", picks, |place, at| pool(place)[at].clone())
}

fn permutations(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [length]) = args.bind("permutations", [], ["r"])?;
    let pool = value.to_vec()?;
    let length = length.given().map_or(Ok(pool.len()), |length| count("r", &length))?;
    let available = if length > pool.len() { 0 } else { pool.len() };
    let picks =
        choose(length, |picked| (0..available).filter(|at| !picked.contains(at)).collect())?;
    tuples("itertools.permutations", picks, |_, at| pool[at].clone())
}

/// Each pick lies at least `step` after the one before.
fn combinations(filter: &'static str, value: &Value, args: Args, step: usize) -> Result<Value> {
    let ([length], []) = args.bind(filter, ["r"], [])?;
    let (pool, length) = (value.to_vec()?, count("r", &length)?);
    let picks = choose(length, |picked| {
        let end = pool.len().saturating_sub((length - picked.len() - 1) * step);
        (picked.last().map_or(0, |last| last + step)..end).collect()
    })?;
    tuples(filter, picks, |_, at| pool[at].clone())
}

/// Every way to make `length` picks, where `next` gives the choices that follow some picks.
fn choose(length: usize, next: impl Fn(&[usize]) -> Vec<usize>) -> Result<Vec<Vec<usize>>> {
    let (mut ways, mut work) = (vec![Vec::new()], 0);
    for made in 1..=length {
        let mut longer = Vec::new();
        for way in &ways {
            let choices = next(way);
            work += choices.len() * made;
            check_items(work)?;
            longer.extend(choices.into_iter().map(|choice| [way, &[choice][..]].concat()));
        }
        ways = longer;
    }
    Ok(ways)
}

fn tuples(
    kind: &'static str,
    picks: Vec<Vec<usize>>,
    item: impl Fn(usize, usize) -> Value,
) -> Result<Value> {
    let items = |way: Vec<usize>| way.into_iter().enumerate().map(|(place, at)| item(place, at));
    Value::iterator(kind, |out| {
        out.extend(picks.into_iter().map(|way| Value::tuple(items(way).collect())));
        Ok(())
    })
}
