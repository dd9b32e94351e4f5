//! Salt's recursive merge of one map into another.

use crate::{Map, Value};

/// What happens where both sides hold a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lists {
    Replace,
    /// Salt's `merge_lists`: the new items that the old list lacks are added to it.
    Merge,
}

/// Merges `update` into `base`. Maps merge at every depth; otherwise `update` wins.
pub fn update(base: &mut Map, update: Map, lists: Lists) {
    for (key, new) in update {
        match (base.get_mut(&key), new) {
            (Some(Value::Map(old)), Value::Map(new)) => self::update(old, new, lists),
            (Some(Value::List(old)), Value::List(mut new)) if lists == Lists::Merge => {
                new.retain(|item| !old.iter().any(|held| equal_in_python(held, item)));
                old.append(&mut new);
            }
            (_, new) => {
                base.insert(key, new);
            }
        }
    }
}

/// Python's `==`, under which `1`, `1.0` and `True` are one value.
pub fn equal_in_python(left: &Value, right: &Value) -> bool {
    let number = |value: &Value| value.as_bool().map(f64::from).or(value.as_number());
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => left == right,
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| equal_in_python(a, b))
        }
        (Value::Map(left), Value::Map(right)) => {
            let shared = |(key, a)| right.get::<Value>(key).is_some_and(|b| equal_in_python(a, b));
            left.len() == right.len() && left.iter().all(shared)
        }
        _ => number(left).zip(number(right)).map_or_else(|| left == right, |(a, b)| a == b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{list, map};

    fn merged(mut base: Map, new: Map, lists: Lists) -> Map {
        update(&mut base, new, lists);
        base
    }

    #[test]
    fn maps_merge_at_every_depth_and_keys_keep_their_place() {
        let base = map! { "a" => map! { "x" => 1, "y" => 2 }, "b" => map! { "x" => 1 } };
        let new = map! { "c" => 3, "b" => (), "a" => map! { "y" => 9 } };
        let result = merged(base, new, Lists::Replace);
        assert_eq!(result, map! { "a" => map! { "x" => 1, "y" => 9 }, "b" => (), "c" => 3 });
        assert_eq!(result.keys().cloned().collect::<Value>(), list!["a", "b", "c"]);
    }

    #[test]
    fn merged_lists_gain_only_what_the_old_list_lacked() {
        let (base, new) = (map! { "l" => list![1, "a"] }, map! { "l" => list![true, 2, 2, "a"] });
        assert_eq!(merged(base.clone(), new.clone(), Lists::Replace), new);
        assert_eq!(merged(base, new, Lists::Merge), map! { "l" => list![1, "a", 2, 2] });
    }
}
