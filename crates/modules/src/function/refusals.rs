//! The arguments that a function cannot honour.

use saltire_value::Value;

use super::{Arguments, Parameter, ParameterKind};
use crate::{Error, Result};

/// Each entry holds names, with spaces between them.
#[derive(Clone, Copy, Default)]
pub struct Refusals {
    pub always: &'static [&'static str],
    /// Those that depend on the host or on other arguments, and so are the body's to refuse.
    pub sometimes: &'static [&'static str],
}

fn names(lists: &[&'static str]) -> impl Iterator<Item = &'static str> {
    lists.iter().flat_map(|list| list.split_whitespace())
}

impl Refusals {
    pub fn is_always(&self, argument: &str) -> bool {
        names(self.always).any(|name| name == argument)
    }

    pub fn is_sometimes(&self, argument: &str) -> bool {
        names(self.sometimes).any(|name| name == argument)
    }

    /// Fails if a refused argument says anything.
    pub(super) fn enforce(&self, parameters: &[Parameter], given: &Arguments) -> Result<()> {
        let value = |name: &str| {
            let mut named = parameters.iter().take_while(|it| it.kind == ParameterKind::Named);
            let by_position = named.position(|it| it.name == name);
            given.keyword.get(name).or_else(|| given.positional.get(by_position?))
        };
        let refused = names(self.always).find(|name| value(name).is_some_and(Value::is_truthy));
        refused.map_or(Ok(()), |name| Err(Error::unsupported(name)))
    }
}
