//! Settings, from wherever they are made: options, grains, pillar, the master, or defaults.

use std::cell::OnceCell;
use std::sync::{Arc, LazyLock};

use saltire_config::MasterConfig;
use saltire_value::merge::{self, Lists};
use saltire_value::pattern::Glob;
use saltire_value::traverse::{self, DEFAULT_DELIMITER};
use saltire_value::{Map, Value, map, yaml};

use super::{lookup, sdb};
use crate::function::{Function, Named, Signature};
use crate::{Context, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get, option]
}

/// What Salt answers for the settings of some of its modules, when nobody has made them.
static DEFAULTS: LazyLock<Map> = LazyLock::new(|| {
    let defaults = yaml::load(include_str!("config_defaults.yaml"));
    defaults.ok().and_then(Value::into_map).unwrap_or_default()
});

/// The setting at the path `key`, from the first of these that has it: the minion's options, its
/// grains, its pillar, and the `master` key of its pillar.
///
/// With `merge=recurse`, dicts from all of them are merged; with `merge=overwrite`, the first that
/// has the path's first key supplies it all. Lists merge too if this host's `master` file sets
/// `pillar_merge_lists`. A setting such as `sdb://profile/key` gives what `sdb.get` gives.
///
///     salt '*' config.get nginx:port 80
#[function]
fn get(
    context: &Context,
    key: String,
    #[default("")] default: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
    merge: Option<String>,
    omit: Named<Omit>,
) -> Result<Value> {
    let mut omit = omit.keywords;
    let first = key.split(&delimiter).next().unwrap_or_default();
    let sources = Sources::new(context, first)?;
    let found = match merge.as_deref() {
        None => {
            let omitted = OMITTING.map(|name| omit.flag(name, false));
            sources
                .except(omitted)
                .find_map(|source| traverse::get(source, &key, &delimiter))
                .cloned()
        }
        Some(strategy) => {
            let lists = lookup::lists(masters_merge_lists(context));
            traverse::get(&sources.merged(first, strategy, lists), &key, &delimiter).cloned()
        }
    };
    omit.warn_unused();
    let Some(found) = found else { return Ok(default) };
    // A minion chooses its own grains, and must not read the master's databases through its pillar.
    let is_grain =
        || first == "grains" || traverse::get(&sources.grains, &key, &delimiter) == Some(&found);
    if context.config.is_on_master() && is_grain() {
        return Ok(found);
    }
    sdb::get(context, found, false)
}

#[derive(Default)]
struct MastersMergeLists(OnceCell<bool>);

/// Salt reads this from the master's configuration, even on a minion.
fn masters_merge_lists(context: &Context) -> bool {
    let read = || {
        let folder = &context.config.config_dir;
        let is_configured = ["master", "master.d"].iter().any(|name| folder.join(name).exists());
        is_configured
            && MasterConfig::load(folder, Map::new())
                .inspect_err(|error| tracing::warn!("config.get will not merge lists: {error}"))
                .is_ok_and(|master| master.pillar_merge_lists)
    };
    *context.memo::<MastersMergeLists>().0.get_or_init(read)
}

/// The setting named `value`, from the places that `config.get` searches. The name is not a path.
///
/// With `wildcard=True` it is a glob, and the result is a dict of all that match.
#[function(quick)]
fn option(
    context: &Context,
    value: String,
    default: Option<Value>,
    options: Named<OptionFlags>,
) -> Result<Value> {
    let mut given = options.keywords;
    let omit_all = given.flag("omit_all", false);
    let omitted = OMITTING.map(|name| given.flag(name, false) || omit_all);
    let sources = Sources::new(context, &value)?;
    if !given.flag("wildcard", false) {
        let found = sources.except(omitted).find_map(|source| source.get(value.as_str())).cloned();
        return Ok(found.or(default).unwrap_or_else(|| "".into()));
    }
    let glob = Glob::new(&value);
    let entries = sources.except(omitted).rev().flatten();
    let entries = entries.filter(|(name, _)| name.as_str().is_some_and(|name| glob.matches(name)));
    let found: Map = entries.map(|(name, value)| (name.clone(), value.clone())).collect();
    Ok(default.filter(|_| found.is_empty()).unwrap_or(found.into()))
}

/// The setting `name`, as `config.get` finds it.
pub(crate) fn lookup(context: &Context, name: &str) -> Result<Option<Value>> {
    Ok(Sources::new(context, name)?.except([false; 4]).find_map(|source| source.get(name)).cloned())
}

/// The flags that leave a source out, from the strongest source to the weakest.
const OMITTING: [&str; 4] = ["omit_opts", "omit_grains", "omit_pillar", "omit_master"];

struct Omit;

impl Signature for Omit {
    const NAMES: &str = "omit_opts omit_pillar omit_master omit_grains";
    const TAKES_OTHERS: bool = false;

    fn default(_name: &str) -> Value {
        false.into()
    }
}

struct OptionFlags;

impl Signature for OptionFlags {
    const NAMES: &str = "omit_opts omit_grains omit_pillar omit_master omit_all wildcard";
    const TAKES_OTHERS: bool = false;

    fn default(_name: &str) -> Value {
        false.into()
    }
}

struct Sources<'a> {
    options: &'a Map,
    /// Salt's options hold the grains and the pillar too. They are copied only when asked for.
    embedded: Option<Map>,
    grains: Arc<Map>,
    pillar: Arc<Map>,
}

impl<'a> Sources<'a> {
    fn new(context: &'a Context, wanted: &str) -> Result<Self> {
        let (grains, pillar) = (context.grains()?, context.pillar()?);
        let embedded = match wanted {
            "grains" => Some(map! { wanted => Map::clone(&grains) }),
            "pillar" => Some(map! { wanted => Map::clone(&pillar) }),
            _ => None,
        };
        Ok(Self { options: &context.config.raw, embedded, grains, pillar })
    }

    /// The strongest first.
    fn except(&self, omitted: [bool; 4]) -> impl DoubleEndedIterator<Item = &Map> {
        let options = self.embedded.as_ref().unwrap_or(self.options);
        let master = self.pillar.get("master").and_then(Value::as_map);
        let all = [Some(options), Some(&*self.grains), Some(&*self.pillar), master];
        let kept = all
            .into_iter()
            .zip(omitted)
            .filter_map(|(source, omitted)| source.filter(|_| !omitted));
        kept.chain([&*DEFAULTS])
    }

    /// The entry `name` of every source, merged.
    fn merged(&self, name: &str, strategy: &str, lists: Lists) -> Map {
        if !matches!(strategy, "recurse" | "overwrite") {
            tracing::warn!("Unsupported merge strategy '{strategy}'. Falling back to 'recurse'.");
        }
        let mut all = Map::new();
        for entry in
            self.except([false; 4]).rev().filter_map(|source| traverse::get(source, name, ""))
        {
            if strategy == "overwrite" {
                all.clear();
            }
            merge::update(&mut all, map! { name => entry.clone() }, lists);
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, python};

    use super::*;
    use crate::testing::Minion;

    #[test]
    fn the_strongest_source_wins_unless_they_are_merged() {
        let minion = Minion::with_pillar(
            "app: {a: opts}",
            "{app: {a: pillar, b: pillar}, master: {app: {c: master}}}",
        );
        let get = |arg| minion.value("config.get", arg);
        assert_eq!(get(list!["app"]), map! { "a" => "opts" }.into());
        assert_eq!(get(list!["app:b"]), "pillar".into());
        assert_eq!(get(list!["app:c"]), "master".into());
        assert_eq!(get(list!["app:a", "omit_opts=True"]), "pillar".into());
        assert_eq!(get(list!["pillar:app:a"]), "pillar".into());
        assert_eq!(
            get(list!["app", "merge=recurse"]),
            map! { "a" => "opts", "b" => "pillar", "c" => "master" }.into()
        );
        assert_eq!(get(list!["app:b", "none", "merge=overwrite"]), "none".into());
        assert_eq!(get(list!["hosts.file"]), "/etc/hosts".into());
    }

    #[test]
    fn lists_merge_if_the_masters_file_says_so() {
        let minion = Minion::with_pillar("ports: [1]", "ports: [2]");
        // The file is read once for a job.
        let ports = || {
            let job = minion.outside.job(minion.context.config.clone());
            job.run("config.get", vec!["ports".into(), "merge=recurse".into()]).value
        };
        assert_eq!(ports(), list![1]);
        let folder = python::str(&minion.value("config.get", list!["config_dir"]));
        std::fs::write(format!("{folder}/master"), "pillar_merge_lists: true").unwrap();
        assert_eq!(ports(), list![2, 1]);
    }

    #[test]
    fn a_reference_to_a_database_is_not_passed_off_as_the_value() {
        let minion =
            Minion::with_pillar("", "{vault: {driver: vault}, password: 'sdb://vault/db'}");
        assert!(minion.failure("config.get", list!["password"]).contains("sdb://vault/db"));
    }
}
