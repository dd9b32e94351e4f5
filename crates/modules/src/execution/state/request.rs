//! The arguments that the `state` functions share.

use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_value::{Map, Value, python};

use super::queue::Patience;
use crate::execution::pillar::overrides;
use crate::function::Kwargs;
use crate::{Context, Error, PillarQuery, Result};

pub(super) const REFUSED: &str = "localconfig cache";

/// The options that a master sets for its minions' state runs.
const MASTERS_OPTIONS: &str = "renderer failhard state_top state_top_saltenv nodegroups \
    state_auto_order file_roots top_file_merging_strategy env_order default_top jinja_env \
    jinja_sls_env jinja_lstrip_blocks jinja_trim_blocks";

pub(super) struct Request {
    pub(super) test: bool,
    pub(super) mock: bool,
    /// Go on even if the pillar failed to render.
    pub(super) force: bool,
    /// Leave out the results of states that had nothing to do.
    pub(super) terse: bool,
    pub(super) patience: Patience,
    /// Options for this run, over those of the minion and of the master.
    pub(super) options: Map,
    pillar: Map,
}

impl Request {
    pub(super) fn read_all(context: &Context, mut given: Kwargs) -> Result<Self> {
        let request = Self::read(context, &mut given)?;
        given.warn_unused();
        Ok(request)
    }

    fn read(context: &Context, given: &mut Kwargs) -> Result<Self> {
        given.refuse(REFUSED)?;
        let pillar_enc = given.take::<Option<String>>("pillar_enc")?;
        let pillar = overrides(context, given.0.remove("pillar"), pillar_enc.as_deref())?;
        let mut options = Map::new();
        let saltenv = given.take::<Option<String>>("saltenv")?;
        if given.0.contains_key("pillarenv") {
            options.insert("pillarenv", given.take::<Option<String>>("pillarenv")?);
        } else if context.config.pillarenv_from_saltenv && saltenv.is_some() {
            options.insert("pillarenv", saltenv.clone());
        }
        options.extend(saltenv.map(|saltenv| ("saltenv".into(), saltenv.into())));
        options.extend(
            given
                .take::<Option<bool>>("state_events")?
                .map(|on| ("state_events".into(), on.into())),
        );
        Ok(Self {
            test: is_test(context, given)?,
            mock: given.flag("mock", false),
            force: given.flag("force", false),
            terse: given.flag("terse", false)
                || context.config.raw.get_str("state_data") == Some("terse"),
            patience: patience(context, given)?,
            options,
            pillar,
        })
    }

    /// For the functions that take names of state files, which must lie in some one environment.
    pub(super) fn in_one_environment(mut self, context: &Context) -> Self {
        let configured = context.config.saltenv.as_deref().unwrap_or("base");
        self.options.entry("saltenv".into()).or_insert(configured.into());
        self
    }

    pub(super) fn config(&self, context: &Context) -> Result<Arc<MinionConfig>> {
        let mut raw = context.config.raw.clone();
        if let Some(mut masters) = context.services.supervisor.master_options()? {
            for key in MASTERS_OPTIONS.split_whitespace() {
                raw.extend(masters.remove(key).map(|value| (key.into(), value)));
            }
            raw.extend(
                masters
                    .remove("state_events")
                    .filter(Value::is_truthy)
                    .map(|on| ("state_events".into(), on)),
            );
        }
        raw.extend(self.options.clone());
        raw.insert("test", self.test);
        let config =
            MinionConfig::from_raw(raw).map_err(Error::during("The options for this state run"))?;
        Ok(Arc::new(config))
    }

    pub(super) fn pillar_query(&self, context: &Context) -> PillarQuery {
        let option = |key, configured: &Option<String>| match self.options.get(key) {
            Some(given) => given.as_str().map(str::to_owned),
            None => configured.clone(),
        };
        PillarQuery {
            saltenv: option("saltenv", &context.config.saltenv),
            pillarenv: option("pillarenv", &context.config.pillarenv),
            overrides: self.pillar.clone(),
            ..PillarQuery::default()
        }
    }
}

/// Anything but `False` asks for a dry run, under any spelling of `test`: a slip must not change a host.
fn is_test(context: &Context, given: &mut Kwargs) -> Result<bool> {
    let spellings = given.0.keys().map(python::str).filter(|key| key.eq_ignore_ascii_case("test"));
    let spellings: Vec<_> = spellings.collect();
    let values =
        spellings.iter().filter_map(|key| given.0.remove(key)).filter(|value| !value.is_null());
    let wishes: Vec<_> = values.map(|value| value != false.into()).collect();
    if !wishes.is_empty() {
        return Ok(wishes.contains(&true));
    }
    let asks = |data: Arc<Map>| data.get("test") == Some(&true.into());
    Ok(context.config.test || asks(context.grains()?) || asks(context.pillar()?))
}

fn patience(context: &Context, given: &mut Kwargs) -> Result<Patience> {
    let queue = given.take::<Option<Value>>("queue")?;
    let concurrent = given.flag("concurrent", false);
    Ok(match queue.as_ref().unwrap_or(&context.config.state_queue) {
        Value::Bool(true) | Value::Int(0) => Patience::Wait,
        Value::Int(most) => Patience::WaitIfFewer(usize::try_from(*most).unwrap_or_default()),
        Value::Bool(false) | Value::Null if concurrent => Patience::RunBeside,
        Value::Bool(false) | Value::Null => Patience::None,
        other => {
            let other = python::repr(other);
            return Err(Error::Invocation(format!(
                "'queue' must be a flag or a number, not {other}"
            )));
        }
    })
}

/// A list, or text with commas between its items.
pub(super) fn split(items: &Value) -> Vec<Value> {
    match items {
        Value::List(items) => items.clone(),
        Value::Null => Vec::new(),
        text => python::str(text).split(',').map(|item| item.trim().into()).collect(),
    }
}

pub(super) fn split_names(names: &Value) -> Vec<String> {
    split(names).iter().map(python::str).collect()
}
