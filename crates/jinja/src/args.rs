//! The arguments of a call.

use std::rc::Rc;

use crate::{Result, Value};

#[derive(Clone, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Rc<str>, Value)>,
}

/// The required arguments, and the optional ones that were given.
type Bound<const R: usize, const O: usize> = ([Value; R], [Option<Value>; O]);

impl Args {
    /// Matches the arguments to parameters, as Python does for a call of `function`.
    pub fn bind<const R: usize, const O: usize>(
        self,
        function: &str,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<Bound<R, O>> {
        let given = self.positional.len();
        if given > R + O {
            fail!("{function}() takes at most {} arguments ({given} given)", R + O);
        }
        let mut positional = self.positional.into_iter();
        let mut first: [_; R] = std::array::from_fn(|_| positional.next());
        let mut rest: [_; O] = std::array::from_fn(|_| positional.next());
        for (name, value) in self.named {
            let mut slots = required.iter().chain(&optional).zip(first.iter_mut().chain(&mut rest));
            let Some((_, slot)) = slots.find(|(parameter, _)| **parameter == &*name) else {
                fail!("{function}() got an unexpected keyword argument '{name}'");
            };
            if slot.replace(value).is_some() {
                fail!("{function}() got multiple values for argument '{name}'");
            }
        }
        if let Some((name, _)) = required.iter().zip(&first).find(|(_, slot)| slot.is_none()) {
            fail!("{function}() missing required argument '{name}'");
        }
        Ok((first.map(Option::unwrap_or_default), rest))
    }

    /// [`Self::bind`] for the many methods of Python's that take no keywords.
    pub(crate) fn by_position<const R: usize, const O: usize>(
        self,
        function: &str,
    ) -> Result<Bound<R, O>> {
        let positional = self.only_positional(function)?;
        let given = positional.len();
        if given < R {
            fail!("{function}() takes at least {R} arguments ({given} given)");
        }
        Self::from(positional).bind(function, [""; R], [""; O])
    }

    pub fn only_positional(self, function: &str) -> Result<Vec<Value>> {
        if !self.named.is_empty() {
            fail!("{function}() takes no keyword arguments");
        }
        Ok(self.positional)
    }

    /// Refuses any argument.
    pub fn none(self, function: &str) -> Result<()> {
        self.bind(function, [], []).map(drop)
    }

    pub(crate) fn one(self, function: &str) -> Result<Value> {
        self.by_position(function).map(|([only], [])| only)
    }

    pub fn take_first(&mut self) -> Option<Value> {
        (!self.positional.is_empty()).then(|| self.positional.remove(0))
    }

    pub fn take_named(&mut self, name: &str) -> Option<Value> {
        let index = self.named.iter().position(|(given, _)| &**given == name)?;
        Some(self.named.remove(index).1)
    }
}

impl From<Vec<Value>> for Args {
    fn from(positional: Vec<Value>) -> Self {
        Self { positional, named: Vec::new() }
    }
}

/// Readings of an optional argument.
pub trait Optional {
    /// Without `None`, where that is the parameter's default.
    fn given(self) -> Option<Value>;
    fn flag_or(self, default: bool) -> Result<bool>;
    fn index_or(self, default: i64) -> Result<i64>;
}

impl Optional for Option<Value> {
    fn given(self) -> Option<Value> {
        self.filter(|value| !value.is_none())
    }

    fn flag_or(self, default: bool) -> Result<bool> {
        self.map_or(Ok(default), |value| value.is_true())
    }

    fn index_or(self, default: i64) -> Result<i64> {
        self.map_or(Ok(default), |value| value.to_index())
    }
}
