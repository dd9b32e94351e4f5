use saltire_value::{Map, Value, python};

use crate::is_global_argument;

/// One call of a state function, as Salt's low data: its arguments, and where it was declared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk(pub Map);

impl Chunk {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).is_some_and(Value::is_truthy)
    }

    /// An argument that may be one value or a list of them.
    pub fn each(&self, key: &str) -> &[Value] {
        self.get(key).map_or(&[], Value::one_or_many)
    }

    fn text(&self, key: &str) -> &str {
        self.0.get_str(key).unwrap_or_default()
    }

    /// Such as `file`.
    pub fn module(&self) -> &str {
        self.text("state")
    }

    /// Such as `managed`.
    pub fn function(&self) -> &str {
        self.text("fun")
    }

    /// Such as `file.managed`.
    pub fn full_function(&self) -> String {
        format!("{}.{}", self.module(), self.function())
    }

    pub fn id(&self) -> String {
        self.get("__id__").map(python::str).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        self.get("name").map(python::str).unwrap_or_default()
    }

    pub fn sls(&self) -> &str {
        self.text("__sls__")
    }

    /// The environment in which its `salt://` files are looked for. Salt still takes `env` for it.
    pub fn saltenv(&self) -> &str {
        ["saltenv", "env", "__env__"]
            .into_iter()
            .find_map(|key| self.0.get_str(key))
            .unwrap_or("base")
    }

    /// For a `module` state: whether `name` is the function to call. If not, each argument is one.
    pub fn calls_by_name(&self) -> bool {
        let keys = self.0.keys().map(python::str);
        let own: Vec<_> =
            keys.filter(|key| !is_global_argument(key) && key != "name" && key != "sfun").collect();
        own.is_empty() || own.iter().any(|key| !key.contains('.'))
    }

    /// The same declaration, as a call of its module's `mod_watch`.
    pub(crate) fn as_watcher(&self) -> Self {
        let mut watcher = self.clone();
        watcher.0.insert("sfun", self.function());
        watcher.0.insert("fun", "mod_watch");
        watcher
    }

    /// The call of `mod_beacon` by which a state has what it manages watched.
    pub(crate) fn as_beacon(&self) -> Self {
        let mut beacon = self.as_watcher();
        beacon.0.insert("fun", "mod_beacon");
        beacon.0.insert("__id__", format!("beacon_{}", self.id()));
        beacon
    }

    /// The key of its result.
    pub fn tag(&self) -> String {
        format!("{}_|-{}_|-{}_|-{}", self.module(), self.id(), self.name(), self.function())
    }
}
