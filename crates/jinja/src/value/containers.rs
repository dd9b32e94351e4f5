//! Lists, tuples and dicts, which are shared.

use std::cell::{Ref, RefCell, RefMut};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use indexmap::{Equivalent, IndexMap};

use crate::limits::{Deep, Walk, check_items};
use crate::{Args, Result, Value, python};

#[derive(Clone, Default)]
pub struct List(Rc<Deep<RefCell<Vec<Value>>>>);

impl List {
    pub fn to_vec(&self) -> Vec<Value> {
        self.items().clone()
    }

    pub fn push(&self, item: Value) -> Result<()> {
        check_items(self.items().len() + 1)?;
        self.items_mut().push(item);
        Ok(())
    }

    pub fn replace(&self, items: Vec<Value>) {
        self.0.replace(items);
    }

    /// No template code may run while this is held.
    pub(crate) fn items(&self) -> Ref<'_, Vec<Value>> {
        self.0.borrow()
    }

    pub(crate) fn items_mut(&self) -> RefMut<'_, Vec<Value>> {
        self.0.borrow_mut()
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        Self(Rc::new(Deep(RefCell::new(items))))
    }
}

#[derive(Clone)]
pub struct Tuple {
    items: Rc<Deep<Vec<Value>>>,
    pub(super) class: &'static str,
    /// The attributes of a named tuple.
    pub(crate) fields: &'static [&'static str],
}

impl From<Vec<Value>> for Tuple {
    fn from(items: Vec<Value>) -> Self {
        Self { items: Rc::new(Deep(items)), class: "tuple", fields: &[] }
    }
}

impl Tuple {
    pub(crate) fn named(
        class: &'static str,
        fields: &'static [&'static str],
        items: Vec<Value>,
    ) -> Self {
        Self { class, fields, ..items.into() }
    }
}

impl Deref for Tuple {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items
    }
}

#[derive(Clone, Default)]
pub struct Dict {
    entries: Rc<Deep<RefCell<IndexMap<Key, Value>>>>,
    is_ordered: bool,
}

impl Dict {
    /// An empty `OrderedDict`. Every dict keeps its order, but writers of YAML sort the others.
    pub fn ordered() -> Self {
        Self { is_ordered: true, ..Self::default() }
    }

    pub fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    /// An empty dict of the same class.
    pub(crate) fn emptied(&self) -> Self {
        Self { is_ordered: self.is_ordered, ..Self::default() }
    }

    /// Takes the arguments of `dict(...)`, for a call of `function`.
    pub fn updated(self, function: &str, args: Args) -> Result<Self> {
        python::update(&self, function, args).map(|()| self)
    }

    pub fn get(&self, key: &Value) -> Result<Option<Value>> {
        let key = Key::new(key.clone())?;
        Ok(self.entries().get(&key).cloned())
    }

    pub fn get_str(&self, key: &str) -> Option<Value> {
        self.entries().get(key).cloned()
    }

    pub fn insert(&self, key: Value, value: Value) -> Result<()> {
        let key = Key::new(key)?;
        check_items(self.entries().len() + 1)?;
        self.entries_mut().insert(key, value);
        Ok(())
    }

    pub fn insert_str(&self, key: Rc<str>, value: Value) {
        self.entries_mut().insert(Key(Value::Str(key)), value);
    }

    pub fn remove(&self, key: &Value) -> Result<Option<Value>> {
        let key = Key::new(key.clone())?;
        Ok(self.entries_mut().shift_remove(&key))
    }

    pub fn pairs(&self) -> Vec<(Value, Value)> {
        self.entries().iter().map(|(key, value)| (key.0.clone(), value.clone())).collect()
    }

    /// No template code may run while this is held.
    pub(crate) fn entries(&self) -> Ref<'_, IndexMap<Key, Value>> {
        self.entries.borrow()
    }

    pub(crate) fn entries_mut(&self) -> RefMut<'_, IndexMap<Key, Value>> {
        self.entries.borrow_mut()
    }
}

impl FromIterator<(Rc<str>, Value)> for Dict {
    fn from_iter<I: IntoIterator<Item = (Rc<str>, Value)>>(pairs: I) -> Self {
        let entries = pairs.into_iter().map(|(key, value)| (Key(Value::Str(key)), value));
        Self { entries: Rc::new(Deep(RefCell::new(entries.collect()))), is_ordered: false }
    }
}

impl Value {
    /// Python's `id(value)`, for containers and objects.
    pub fn identity(&self) -> Option<usize> {
        match self {
            Self::List(list) => Some(Rc::as_ptr(&list.0).addr()),
            Self::Tuple(tuple) => Some(Rc::as_ptr(&tuple.items).addr()),
            Self::Dict(dict) => Some(Rc::as_ptr(&dict.entries).addr()),
            Self::Object(object) => Some(Rc::as_ptr(object).addr()),
            Self::Undefined(undefined) => Some(Rc::as_ptr(undefined).addr()),
            _ => None,
        }
    }
}

/// A value that Python can hash. As there, `1`, `1.0` and `True` are one key.
#[derive(Clone)]
pub(crate) struct Key(pub(super) Value);

impl Key {
    pub fn new(value: Value) -> Result<Self> {
        check_hashable(&value, &mut Walk::default())?;
        Ok(Self(value))
    }

    pub fn into_value(self) -> Value {
        self.0
    }
}

fn check_hashable(value: &Value, walk: &mut Walk) -> Result<()> {
    match value.usable()? {
        Value::Tuple(items) => walk.enter(items.len(), |walk| {
            items.iter().try_for_each(|item| check_hashable(item, walk))
        }),
        Value::List(_) | Value::Dict(_) => fail!("unhashable type: '{}'", value.type_name()),
        _ if value.as_object::<super::View>().is_some() => {
            fail!("unhashable type: '{}'", value.type_name())
        }
        _ => Ok(()),
    }
}

fn hash<H: Hasher>(value: &Value, state: &mut H) {
    match value {
        // Exactly as `str` hashes, so that a dict can be searched by `&str`.
        Value::Str(text) | Value::Markup(text) => text.hash(state),
        Value::Bytes(bytes) => bytes.hash(state),
        Value::Tuple(items) => items.iter().for_each(|item| hash(item, state)),
        // Adding zero makes the two zeros one.
        _ => value.as_float().map(|number| (number + 0.0).to_bits()).hash(state),
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        hash(&self.0, state);
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&other.0).unwrap_or(false)
    }
}

impl Eq for Key {}

impl Equivalent<Key> for str {
    fn equivalent(&self, key: &Key) -> bool {
        key.0.as_str() == Some(self)
    }
}
