//! High data: the declarations of a run's state files, by id.

mod chunks;
mod extend;
mod read;
mod reverse;
mod verify;

use std::collections::HashSet;

use indexmap::IndexMap;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

pub(crate) use self::read::Written;
use crate::Errors;
use crate::origin::Origin;
use crate::plan::{Catalogue, Plan};

#[derive(Clone, Default)]
pub struct High {
    declarations: IndexMap<String, Declaration>,
    /// What stood under `extend`.
    extensions: Vec<(String, Declaration)>,
    /// What stood under `exclude`: names of files, and maps with an `sls` or an `id`.
    exclusions: Vec<Value>,
    /// The files that were read, even those that declare nothing.
    files: HashSet<String>,
}

/// All that stands under one id, in the form in which `state.show_sls` prints it.
#[derive(Clone)]
struct Declaration {
    /// Under each module, a list of its function and its arguments. Other keys start with `__`.
    body: Map,
    origin: Origin,
}

impl Declaration {
    fn states(&self) -> impl Iterator<Item = (&str, &[Value])> {
        let modules = self.body.iter().filter_map(|(key, items)| Some((key.as_str()?, items)));
        let modules = modules.filter(|(module, _)| !module.starts_with("__"));
        modules.map(|(module, items)| (module, items.as_list().unwrap_or_default()))
    }

    fn state(&self, module: &str) -> Option<&[Value]> {
        self.body.get(module)?.as_list()
    }

    fn sls(&self) -> &str {
        self.body.get_str("__sls__").unwrap_or_default()
    }

    fn saltenv(&self) -> &str {
        self.body.get_str("__env__").unwrap_or("base")
    }

    fn place(&self, word: &str) -> String {
        self.origin.describe(word)
    }
}

/// The name and value of an item of a state's list, unless it is the function.
fn argument(item: &Value) -> Option<(&str, &Value)> {
    let (key, value) = item.as_map()?.first()?;
    Some((key.as_str()?, value))
}

impl High {
    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.extensions.is_empty() && self.exclusions.is_empty()
    }

    /// Takes in another file's data. An id may be declared only once.
    pub(crate) fn absorb(&mut self, other: Self, errors: &mut Errors) {
        self.extensions.extend(other.extensions);
        self.exclusions.extend(other.exclusions);
        self.files.extend(other.files);
        for (id, new) in other.declarations {
            if let Some(old) = self.declarations.get(&id).filter(|old| old.body != new.body) {
                let [first, second] =
                    [old, &new].map(|it| format!("{}:{}", it.saltenv(), it.sls()));
                errors.push(format!(
                    "Detected conflicting IDs, SLS IDs need to be globally unique.\n    The \
                     conflicting ID is '{id}' and is found in SLS '{first}' and SLS '{second}'{}{}",
                    old.place(""),
                    new.place("")
                ));
            }
            self.declarations.insert(id, new);
        }
    }

    pub(crate) fn mark_included_from(&mut self, sls: &str) {
        for Declaration { body, .. } in self.declarations.values_mut() {
            let chain =
                body.entry("__sls_included_from__".into()).or_insert(Value::List(Vec::new()));
            if let Value::List(chain) = chain {
                chain.push(sls.into());
            }
        }
    }

    /// Gives the next number to each state that has no `order`.
    pub(crate) fn number(&mut self, next: &mut i64) {
        let is_order = |item: &Value| argument(item).is_some_and(|(name, _)| name == "order");
        for (module, items) in self.declarations.values_mut().flat_map(|it| it.body.iter_mut()) {
            if let Value::List(items) = items
                && module.as_str().is_some_and(|module| !module.starts_with('_'))
                && !items.iter().any(is_order)
            {
                items.push(map! { "order" => *next }.into());
                *next += 1;
            }
        }
    }

    pub(crate) fn drop_repeated_extensions(&mut self) {
        let mut seen = HashSet::new();
        self.extensions.retain(|(id, it)| seen.insert((id.clone(), Value::from(it.body.clone()))));
    }

    pub fn exclude(&mut self, exclusions: impl IntoIterator<Item = Value>) {
        self.exclusions.extend(exclusions);
    }

    /// Forgets `extend` and `exclude`, as Salt does when it runs a single id.
    pub fn drop_amendments(&mut self) {
        self.extensions.clear();
        self.exclusions.clear();
    }

    fn excluded_files(&self) -> impl Iterator<Item = &str> {
        self.exclusions.iter().filter_map(|it| it.get("sls").unwrap_or(it).as_str())
    }

    fn apply_exclusions(&mut self) {
        let files: Vec<_> = self.excluded_files().map(Glob::new).collect();
        let ids: Vec<_> =
            self.exclusions.iter().filter_map(|it| it.get("id")).map(python::str).collect();
        self.declarations
            .retain(|id, it| !ids.contains(id) && !files.iter().any(|glob| glob.matches(it.sls())));
    }

    /// Applies `extend`, the reversed requisites, `use` and `exclude`, and puts the result in order.
    pub fn compile(mut self, catalogue: &dyn Catalogue) -> Result<Plan, Errors> {
        let mut errors = self.apply_extensions();
        errors.extend(self.faults());
        if errors.is_empty() {
            errors = self.apply_reversed_requisites();
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        self.apply_exclusions();
        self.compile_as_written(catalogue)
    }

    /// Puts the declarations in order, and applies nothing to them.
    pub fn compile_as_written(self, catalogue: &dyn Catalogue) -> Result<Plan, Errors> {
        Plan::new(self.chunks(), &self.files, catalogue)
    }
}

impl From<High> for Value {
    fn from(High { declarations, extensions, exclusions, .. }: High) -> Self {
        let mut all = Map::new();
        if !extensions.is_empty() {
            let extensions = extensions.into_iter().map(|(id, it)| map! { id => it.body });
            all.insert("__extend__", extensions.collect::<Self>());
        }
        if !exclusions.is_empty() {
            all.insert("__exclude__", exclusions);
        }
        all.extend(declarations.into_iter().map(|(id, it)| (id.into(), it.body.into())));
        all.into()
    }
}
