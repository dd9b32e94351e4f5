//! The mine: what minions tell their master for each other to see.

mod local;

use saltire_value::{Map, Value, map, python};

use self::local::Local;
use super::matching::target;
use crate::function::{Args, Arguments, Function, Kwargs};
use crate::mine::{self, Change, Mine, READERS, READERS_KIND};
use crate::pillar::ERRORS;
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get, send, update, delete, flush, valid]
}

/// What the minions that match `tgt` have put in the mine under `fun`, by id.
///
/// For a list of names, or several with commas between them, that is under each name.
/// Without a master, the mine has only this minion in it.
///
///     salt '*' mine.get 'role:web' addresses tgt_type=grain
#[function]
fn get(
    context: &Context,
    tgt: Value,
    fun: Value,
    #[default("glob")] tgt_type: String,
    #[default(false)] exclude_minion: bool,
) -> Result<Map> {
    let target = target(tgt, &tgt_type)?;
    let mut found = with_mine(context, |mine| mine.read(target, fun))?;
    if exclude_minion {
        found.remove(&context.config.id);
    }
    Ok(found)
}

/// Runs the function `name` with the other arguments, and puts its result in the mine.
///
/// With `mine_function`, that is run, and `name` only names the entry. With `allow_tgt`, only the
/// minions that match it, as `allow_tgt_type`, may read the entry. If the function fails, this
/// logs why and returns `False`.
///
///     salt '*' mine.send addresses mine_function=network.ip_addrs cidr=10.0.0.0/8
#[function]
fn send(context: &Context, name: String, args: Args, kwargs: Kwargs) -> Result<bool> {
    let mut items = args.0;
    items.push(kwargs.0.into());
    match Recipe::new(&name, items.into()).entry(context) {
        Ok(entry) => write(context, Change::Add(map! { name => entry })),
        Err(error) => {
            tracing::error!("'{name}' was not put in the mine: {error}");
            Ok(false)
        }
    }
}

/// Runs the `mine_functions` of the options and the pillar, or those given, and puts their results
/// in the mine. With `clear=True`, this minion's other entries go.
///
/// If a function fails, so does this, once the other results are stored. Its entry stays as it
/// was, and nothing is cleared.
#[function]
fn update(
    context: &Context,
    #[default(false)] clear: bool,
    mine_functions: Option<Value>,
) -> Result<Option<bool>> {
    let mut failures = Vec::new();
    let definitions = match mine_functions.filter(Value::is_truthy) {
        Some(Value::Map(definitions)) => definitions,
        Some(Value::List(names)) => names.into_iter().map(|name| (name, ())).collect(),
        Some(other) => {
            let message =
                format!("'mine_functions' must be a dict or a list, not {}", other.type_name());
            return Err(Error::Invocation(message));
        }
        None => {
            let pillar = context.pillar()?;
            if clear && pillar.contains_key(ERRORS) {
                failures.push("the pillar failed to render".to_owned());
            }
            mine::definitions(&context.config, &pillar)?
        }
    };
    let (is_empty, mut entries) = (definitions.is_empty(), Map::new());
    for (name, definition) in definitions {
        let name = python::str(&name);
        match Recipe::new(&name, definition).entry(context) {
            Ok(entry) => _ = entries.insert(name, entry),
            Err(error) => failures.push(format!("{name}: {error}")),
        }
    }
    if failures.is_empty() {
        let change = if clear { Change::Replace(entries) } else { Change::Add(entries) };
        return (!is_empty).then(|| write(context, change)).transpose();
    }
    write(context, Change::Add(entries))?;
    Err(Error::during("The mine keeps its last values for what failed")(failures.join("; ")))
}

/// Takes this minion's entry `fun` out of the mine.
#[function]
fn delete(context: &Context, fun: String) -> Result<bool> {
    write(context, Change::Delete(fun.into()))
}

/// Takes all of this minion's entries out of the mine.
#[function]
fn flush(context: &Context) -> Result<bool> {
    write(context, Change::Replace(Map::new()))
}

/// Those of the `mine_functions` that name a function which this minion has.
#[function]
fn valid(context: &Context) -> Result<Option<Map>> {
    let definitions = mine::definitions(&context.config, &*context.pillar()?)?;
    if definitions.is_empty() {
        return Ok(None);
    }
    let describe = |(name, definition): (Value, Value)| {
        let recipe = Recipe::new(&python::str(&name), definition.clone());
        let known = context.function(&recipe.function);
        known.inspect_err(|error| tracing::error!("In 'mine_functions': {error}")).ok()?;
        let Arguments { mut positional, keyword } = recipe.arguments;
        let description = match definition {
            _ if recipe.is_alias => {
                positional.extend(keyword.into_iter().map(|pair| Map::from_iter([pair]).into()));
                map! { recipe.function => positional }.into()
            }
            Value::Map(_) => keyword.into(),
            other => other,
        };
        Some((name, description))
    };
    Ok(Some(definitions.into_iter().filter_map(describe).collect()))
}

fn with_mine<T>(context: &Context, act: impl FnOnce(&dyn Mine) -> T) -> T {
    act(context.services.mine.as_deref().unwrap_or(&Local(context)))
}

fn write(context: &Context, change: Change) -> Result<bool> {
    with_mine(context, |mine| mine.write(change)).map(|()| true)
}

/// How an entry is made.
struct Recipe {
    function: String,
    is_alias: bool,
    arguments: Arguments,
    readers: (Value, Value),
}

impl Recipe {
    /// `definition` is a dict of keywords, or a list in which dicts hold them.
    fn new(name: &str, definition: Value) -> Self {
        let items = match definition {
            Value::List(items) => items,
            keywords @ Value::Map(_) => vec![keywords],
            other if other.is_truthy() => {
                tracing::warn!(
                    "The arguments of '{name}' are neither a list nor a dict, so go unused"
                );
                Vec::new()
            }
            _ => Vec::new(),
        };
        let mut arguments = Arguments::default();
        for item in items {
            match item {
                Value::Map(keywords) => arguments.keyword.extend(keywords),
                other => arguments.positional.push(other),
            }
        }
        let mut take = |keyword| arguments.keyword.remove(keyword).unwrap_or_default();
        let (function, readers) = (take("mine_function"), (take(READERS), take(READERS_KIND)));
        let is_alias = function.is_truthy();
        let function = if is_alias { python::str(&function) } else { name.to_owned() };
        Self { function, is_alias, arguments, readers }
    }

    fn entry(self, context: &Context) -> Result<Value> {
        let (readers, kind) = self.readers;
        mine::entry(context.call(&self.function, self.arguments)?, readers, kind)
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, msgpack};

    use super::*;
    use crate::testing::Minion;

    #[test]
    fn without_a_master_the_mine_is_what_this_host_has_stored() {
        let minion = Minion::new("");
        let get = |tgt, fun| minion.value("mine.get", list![tgt, fun]);
        assert_eq!(get("*", "a"), map! {}.into());

        let guarded = map! { "__saltmine_acl__" => 1, "__data__" => 2 };
        let store = map! { "mine_cache" => map! { "a" => 1, "b" => guarded } };
        let folder = &minion.context.config.cachedir;
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join("datastore"), msgpack::pack(&store.into())).unwrap();
        assert_eq!(get("m*", "a"), map! { "m1" => 1 }.into());
        assert_eq!(get("m1", "b,c"), map! { "b" => map! { "m1" => 2 } }.into());
        assert_eq!(get("other", "a"), map! {}.into());
    }
}
