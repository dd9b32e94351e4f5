//! Python's `<`, and sorting by it.

use std::cmp::Ordering;

use crate::{Map, Value};

/// How Python orders two values. `None` where it refuses to, as with text and a number, or NaN.
pub fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Str(left), Value::Str(right)) => Some(left.cmp(right)),
        (Value::Bytes(left), Value::Bytes(right)) => Some(left.cmp(right)),
        (Value::List(left), Value::List(right)) => {
            let differing = left.iter().zip(right).filter(|(left, right)| left != right);
            let mut orders = differing.map(|(left, right)| compare(left, right));
            let decisive = orders.find(|order| *order != Some(Ordering::Equal));
            decisive.unwrap_or(Some(left.len().cmp(&right.len())))
        }
        (Value::Float(left), Value::Float(right)) => left.partial_cmp(right),
        (Value::Float(_), _) => compare(right, left).map(Ordering::reverse),
        (_, Value::Float(right)) => {
            let left = integer(left)?;
            // Rounding can make them look equal, but only when the float is a whole number.
            Some((left as f64).partial_cmp(right)?.then(left.cmp(&(*right as i128))))
        }
        _ => Some(integer(left)?.cmp(&integer(right)?)),
    }
}

/// A map's entries in the order of their keys, or `None` if Python cannot order those.
pub fn sorted_entries(map: &Map) -> Option<Vec<(&Value, &Value)>> {
    let mut entries: Vec<_> = map.iter().collect();
    if let [(first, _), rest @ ..] = entries.as_slice() {
        // Scalars that all compare with one of them are totally ordered, which `sort_by` demands.
        let comparable = |key: &Value| key.as_list().is_none() && compare(first, key).is_some();
        if !rest.iter().all(|(key, _)| comparable(key)) {
            return None;
        }
    }
    entries.sort_by(|(left, _), (right, _)| compare(left, right).unwrap_or(Ordering::Equal));
    Some(entries)
}

fn integer(value: &Value) -> Option<i128> {
    match *value {
        Value::Bool(flag) => Some(flag.into()),
        Value::Int(number) => Some(number),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::list;

    fn sorted(keys: Value) -> Option<Value> {
        let map = keys.as_list()?.iter().map(|key| (key.clone(), ())).collect();
        Some(sorted_entries(&map)?.into_iter().map(|(key, _)| key.clone()).collect())
    }

    #[test]
    fn keys_sort_only_when_python_can_compare_them() {
        assert_eq!(sorted(list![10, 1.5, true, -2]), Some(list![-2, true, 1.5, 10]));
        assert_eq!(sorted(list!["é", "a", "B"]), Some(list!["B", "a", "é"]));
        assert_eq!(sorted(list![()]), Some(list![()]));
        assert_eq!(sorted(list![1, "a"]), None);
        assert_eq!(sorted(list![1, f64::NAN]), None);
    }

    #[test]
    fn numbers_compare_exactly_and_lists_by_their_first_difference() {
        let rounded = Value::Float((1_u64 << 53) as f64);
        assert_eq!(compare(&rounded, &((1_u64 << 53) + 1).into()), Some(Ordering::Less));
        assert_eq!(compare(&list![(), 1, 3], &list![(), 1.0, 2, 0]), Some(Ordering::Greater));
        assert_eq!(compare(&list![1], &list!["a"]), None);
    }
}
