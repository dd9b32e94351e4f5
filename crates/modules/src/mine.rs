//! The mine, in Salt's formats: what each minion has put there, by name, for others to read.

use indexmap::IndexSet;
use saltire_config::MinionConfig;
use saltire_target::Target;
use saltire_value::{Map, Value, from_value, map, python};

use crate::{Error, Result};

/// Marks an entry that has its value under [`DATA`], beside who may read it.
const GUARDED: &str = "__saltmine_acl__";
const DATA: &str = "__data__";
pub(crate) const READERS: &str = "allow_tgt";
pub(crate) const READERS_KIND: &str = "allow_tgt_type";

/// A mine, as one minion sees it.
pub trait Mine {
    /// What [`Wanted::found`] gives.
    fn read(&self, target: Target, names: Value) -> Result<Map>;

    fn write(&self, change: Change) -> Result<()>;
}

/// A change to one minion's entries.
pub enum Change {
    Add(Map),
    Replace(Map),
    Delete(Value),
}

impl Change {
    pub fn apply(self, entries: &mut Map) {
        match self {
            Self::Add(more) => entries.extend(more),
            Self::Replace(all) => *entries = all,
            Self::Delete(name) => _ = entries.shift_remove(&name),
        }
    }
}

/// The `mine_functions` of the pillar, under those of the minion's options.
pub fn definitions(config: &MinionConfig, pillar: &Map) -> Result<Map> {
    let mut all = Map::new();
    for source in [Some(pillar), pillar.get("master").and_then(Value::as_map)] {
        match source.and_then(|source| source.get("mine_functions")) {
            Some(Value::Map(more)) => all.extend(more.clone()),
            Some(other) if other.is_truthy() => {
                let found = other.type_name();
                let message = format!("The pillar's 'mine_functions' must be a dict, not {found}");
                return Err(Error::Execution(message));
            }
            _ => {}
        }
    }
    all.extend(config.mine_functions.clone());
    Ok(all)
}

/// The entry for `value`, which only the minions that match `readers` may read, if that is given.
pub(crate) fn entry(value: Value, readers: Value, kind: Value) -> Result<Value> {
    if !readers.is_truthy() {
        return Ok(value);
    }
    let mut guarded = map! { DATA => value, GUARDED => 1, READERS => readers };
    if kind.is_truthy() {
        guarded.insert(READERS_KIND, kind);
    }
    let guarded = guarded.into();
    readers_of(&guarded).transpose()?;
    Ok(guarded)
}

/// Who may read an entry, if not everyone.
pub fn readers_of(entry: &Value) -> Option<Result<Target>> {
    let readers = entry.get(GUARDED).and(entry.get(READERS))?;
    let kind = entry.get(READERS_KIND).map_or(Ok(Default::default()), |it| from_value(it.clone()));
    let kind = kind.map_err(Error::during(format!("'{READERS_KIND}'")));
    Some(kind.map(|kind| Target::new(kind, readers.clone())))
}

/// The names that a reader asks for, and what has been found under them.
pub struct Wanted {
    pub names: IndexSet<String>,
    is_single: bool,
    found: Map,
}

impl Wanted {
    /// `names` is a list, or text with commas between them.
    pub fn new(names: &Value) -> Self {
        let is_list = names.as_list().is_some();
        let names: IndexSet<_> = match names {
            Value::List(names) => names.iter().map(python::str).collect(),
            names => python::str(names).split(',').map(str::to_owned).collect(),
        };
        Self { is_single: names.len() == 1 && !is_list, names, found: Map::new() }
    }

    /// Takes what is wanted of one minion's entries.
    pub fn gather(&mut self, id: &str, entries: &Map, may_read: impl Fn(&Value) -> bool) {
        for name in &self.names {
            let Some(entry) = entries.get(name.as_str()).filter(|it| may_read(it)) else {
                continue;
            };
            let value = entry.get(GUARDED).and(entry.get(DATA)).unwrap_or(entry).clone();
            if self.is_single {
                self.found.insert(id, value);
            } else if let Value::Map(by_id) =
                self.found.entry(name.into()).or_insert(Map::new().into())
            {
                by_id.insert(id, value);
            }
        }
    }

    /// The values by id. If several names were asked for, that is under each name.
    pub fn found(self) -> Map {
        self.found
    }
}
