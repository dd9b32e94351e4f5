//! Reading the mine: what minions have told a master for each other to see.

use indexmap::IndexSet;
use saltire_config::disk;
use saltire_target::{Target, TargetKind};
use saltire_value::{Map, Value, from_value, map, msgpack, python};

use super::matching::is_match;
use crate::function::Function;
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get]
}

/// What the minions that match `tgt` have put in a Salt master's mine under `fun`, by id.
///
/// For a list of functions, or several with commas between them, that is under each function.
/// Without a master, it is what Salt has stored on this host. Saltire's master has no mine, and refuses.
#[function]
fn get(
    context: &Context,
    tgt: Value,
    fun: Value,
    #[default("glob")] tgt_type: String,
    #[default(false)] exclude_minion: bool,
) -> Result<Value> {
    let query = map! { "tgt" => tgt.clone(), "fun" => fun.clone(), "tgt_type" => &tgt_type };
    if let Some(mut found) = context.services.host.read_mine(query)? {
        if exclude_minion {
            found.remove(&context.config.id);
        }
        return Ok(found.into());
    }
    let kind: TargetKind =
        from_value(Value::from(tgt_type)).map_err(Error::during("'tgt_type'"))?;
    let is_wanted = !exclude_minion && is_match(context, &Target::new(kind, tgt), None)?;
    let stored = if is_wanted { stored(context)? } else { Value::Null };
    let names: IndexSet<String> = match &fun {
        Value::List(names) => names.iter().map(python::str).collect(),
        names => python::str(names).split(',').map(str::to_owned).collect(),
    };
    let mut found = names.iter().filter_map(|name| {
        let entry = stored.get(name)?;
        let value = entry.get("__saltmine_acl__").and(entry.get("__data__")).unwrap_or(entry);
        Some((name, map! { &context.config.id => value.clone() }))
    });
    let is_single = names.len() == 1 && fun.as_list().is_none();
    Ok(if is_single {
        found.next().map(|(_, own)| own).unwrap_or_default()
    } else {
        found.collect()
    }
    .into())
}

fn stored(context: &Context) -> Result<Value> {
    let path = context.config.cachedir.join("datastore");
    let Some(packed) = disk::read(&path).map_err(Error::during("Cannot read the mine"))? else {
        return Ok(Value::Null);
    };
    let mut store: Map = msgpack::deserialize(&packed).map_err(Error::during(path.display()))?;
    Ok(store.remove("mine_cache").unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use saltire_value::list;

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
