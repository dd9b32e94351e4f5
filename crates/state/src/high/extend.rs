//! `extend`: changing what another file declared.

use saltire_value::Value;

use super::{Declaration, High, argument};
use crate::Errors;
use crate::keywords::requisite_keywords;
use crate::origin::suggestion;

impl High {
    pub(super) fn apply_extensions(&mut self) -> Errors {
        let extensions = std::mem::take(&mut self.extensions);
        extensions
            .into_iter()
            .filter_map(|(name, it)| self.extend(&name, &it, true).err())
            .collect()
    }

    /// With `may_add`, the id need not have a state of the extension's module yet.
    pub(super) fn extend(
        &mut self,
        name: &str,
        extension: &Declaration,
        may_add: bool,
    ) -> Result<(), String> {
        let Some((module, _)) = extension.states().next() else { return Ok(()) };
        let id = match &self.find(name, module)[..] {
            _ if may_add && self.declarations.contains_key(name) => name.to_owned(),
            [id] => (*id).to_owned(),
            _ => return Err(self.cannot_extend(name, extension)),
        };
        if self.excluded_files().any(|sls| sls == extension.sls()) {
            return Ok(());
        }
        let body = &mut self.declarations[&id].body;
        for (module, items) in extension.states() {
            match body.get_mut(module) {
                Some(Value::List(own)) => items.iter().for_each(|item| amend(own, item)),
                Some(_) => {}
                None => _ = body.insert(module, items.to_vec()),
            }
        }
        Ok(())
    }

    /// The id `name` if it has a state of `module`; or else the ids whose such state has that value.
    pub(super) fn find(&self, name: &str, module: &str) -> Vec<&str> {
        if let Some((id, _)) =
            self.declarations.get_key_value(name).filter(|(_, it)| it.state(module).is_some())
        {
            return vec![id];
        }
        let has_value =
            |item: &&Value| argument(item).is_some_and(|(_, value)| value.as_str() == Some(name));
        let holders = self.declarations.iter().flat_map(|(id, declaration)| {
            declaration
                .state(module)
                .unwrap_or_default()
                .iter()
                .filter(has_value)
                .map(move |_| id.as_str())
        });
        holders.collect()
    }

    fn cannot_extend(&self, name: &str, extension: &Declaration) -> String {
        let (saltenv, sls) = (extension.saltenv(), extension.sls());
        format!(
            "Cannot extend ID '{name}' in '{saltenv}:{sls}'. It is not part of the high state.\n\
             This is likely due to a missing include statement or an incorrectly typed ID.\n\
             Ensure that a state with an ID of '{name}' is available\n\
             in environment '{saltenv}' and to SLS '{sls}'{}{}",
            extension.place(name),
            suggestion(name, self.declarations.keys())
        )
    }
}

/// A function replaces the function, a requisite adds to its list, and any other argument wins.
fn amend(items: &mut Vec<Value>, new: &Value) {
    let mut is_placed = false;
    for old in items.iter_mut() {
        let names = argument(old).map(|(name, _)| name).zip(argument(new).map(|(name, _)| name));
        let is_same =
            names.map_or(old.as_str().and(new.as_str()).is_some(), |(old, new)| old == new);
        let displaces = names == Some(("names", "name"));
        let added = argument(new).filter(|(name, _)| requisite_keywords().any(|it| it == *name));
        match added {
            Some((name, Value::List(added))) if is_same => {
                if let Some(Value::List(targets)) =
                    old.as_map_mut().and_then(|old| old.get_mut(name))
                {
                    targets.extend_from_slice(added);
                }
            }
            _ if is_same || displaces => old.clone_from(new),
            _ => {}
        }
        is_placed |= is_same;
    }
    if !is_placed {
        items.push(new.clone());
    }
}
