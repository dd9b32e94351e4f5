//! Python's `set`, which Salt's filters return when they are given tuples, strings or generators.

use std::rc::Rc;

use saltire_jinja::{Dict, Items, Object, Result, Value};

const FIRST_SLOTS: usize = 8;
const LINEAR_PROBES: usize = 9;
const PERTURB_SHIFT: u32 = 5;
const HASH_MODULUS: i128 = (1 << 61) - 1;

/// Integers come in the order of CPython's table. Anything else, whose order there changes from
/// one run to the next, comes as it was added.
pub(super) struct Set {
    members: Vec<Value>,
    index: Dict,
}

impl Set {
    pub fn of(items: impl IntoIterator<Item = Value>) -> Result<Self> {
        let index = Dict::default();
        items.into_iter().try_for_each(|item| index.insert(item, Value::None))?;
        let mut members = Vec::from_iter(index.pairs().into_iter().map(|(member, _)| member));
        let hashes: Option<Vec<_>> =
            members.iter().map(|member| member.as_int().map(hash)).collect();
        if let Some(hashes) = hashes {
            members = table_order(&hashes).map(|at| members[at].clone()).collect();
        }
        Ok(Self { members, index })
    }

    pub fn members(&self) -> &[Value] {
        &self.members
    }
}

/// Python's `hash` of an integer.
fn hash(number: i128) -> i64 {
    match (number % HASH_MODULUS) as i64 {
        -1 => -2,
        hash => hash,
    }
}

fn table_order(hashes: &[i64]) -> impl Iterator<Item = usize> + use<> {
    let mut table = vec![None; FIRST_SLOTS];
    for at in 0..hashes.len() {
        place(&mut table, hashes[at], at);
        let used = at + 1;
        if used * 5 >= (table.len() - 1) * 3 {
            let wanted = used * if used > 50_000 { 2 } else { 4 };
            let old = std::mem::replace(&mut table, vec![None; (wanted + 1).next_power_of_two()]);
            old.into_iter().flatten().for_each(|at| place(&mut table, hashes[at], at));
        }
    }
    table.into_iter().flatten()
}

fn place(table: &mut [Option<usize>], hash: i64, member: usize) {
    let mask = table.len() - 1;
    let (mut start, mut perturb) = (hash as usize & mask, hash as usize);
    loop {
        let end = if start + LINEAR_PROBES <= mask { start + LINEAR_PROBES } else { start };
        if let Some(slot) = table[start..=end].iter_mut().find(|slot| slot.is_none()) {
            return *slot = Some(member);
        }
        perturb >>= PERTURB_SHIFT;
        start = (start * 5 + 1).wrapping_add(perturb) & mask;
    }
}

/// Python's `isinstance(value, Hashable)`, which does not look inside a tuple.
pub(super) fn is_hashable(value: &Value) -> bool {
    !value.is_mapping() && !matches!(value.type_name(), "list" | "set" | "dict_keys" | "dict_items")
}

impl Object for Set {
    fn type_name(&self) -> &'static str {
        "set"
    }

    fn iterate(self: Rc<Self>) -> Option<Items> {
        Some(Box::new((0..self.members.len()).map(move |at| Ok(self.members[at].clone()))))
    }

    fn length(&self) -> Result<Option<usize>> {
        Ok(Some(self.members.len()))
    }

    fn contains(&self, item: &Value) -> Result<Option<bool>> {
        Ok(Some(self.index.get(item)?.is_some()))
    }

    fn repr(&self) -> Result<String> {
        if self.members.is_empty() {
            return Ok("set()".into());
        }
        let list = Value::list(self.members.clone()).repr()?;
        Ok(format!("{{{}}}", &list[1..list.len() - 1]))
    }
}
