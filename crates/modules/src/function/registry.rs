use std::collections::BTreeMap;

use saltire_value::Map;
use saltire_value::pattern::Glob;

use super::Function;
use crate::{Error, Result};

/// Functions by their full names, such as `test.ping`.
pub struct Registry<C> {
    functions: BTreeMap<String, Function<C>>,
}

impl<C> Default for Registry<C> {
    fn default() -> Self {
        Self { functions: BTreeMap::new() }
    }
}

impl<C> Registry<C> {
    #[must_use]
    pub fn with(mut self, module: &str, functions: Vec<Function<C>>) -> Self {
        for function in functions {
            for name in [function.name].iter().chain(function.aliases) {
                self.functions.insert(format!("{module}.{name}"), function);
            }
        }
        self
    }

    pub fn get(&self, name: &str) -> Result<&Function<C>> {
        self.functions.get(name).ok_or_else(|| Error::Unknown(name.to_owned()))
    }

    /// The help text of each function whose name matches `glob`.
    pub fn help(&self, glob: &str) -> Map {
        self.matching(glob).map(|(name, function)| (name, function.help)).collect()
    }

    fn matching(&self, glob: &str) -> impl Iterator<Item = (&str, &Function<C>)> + use<'_, C> {
        let glob = Glob::new(glob);
        self.iter().filter(move |(name, _)| glob.matches(name))
    }

    /// Every function, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Function<C>)> {
        self.functions.iter().map(|(name, function)| (name.as_str(), function))
    }
}
