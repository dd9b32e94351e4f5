//! The grains that a site's own Python gives.

use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_value::merge::{self, Lists};
use saltire_value::{Map, Value, map};

use crate::files::Roots;
use crate::function::Arguments;
use crate::python::{Call, Limit, Python};
use crate::{Context, Error, Events, Host, PillarQuery, Result, Services, Unsupervised, builtin};

/// Lays what each function returns over `grains`. One that fails is logged and left out.
pub fn add(config: &MinionConfig, grains: &mut Map) {
    let python = Python::new(config);
    if !python.has_any("grains") {
        return;
    }
    let context = alone(config, grains.clone());
    for function in python.list(&*context, "grains") {
        let mut keyword = map! { "grains" => grains.clone(), "proxy" => () };
        keyword
            .retain(|name, _| function.parameters.iter().any(|it| name.as_str() == Some(it.name)));
        let arguments = Arguments { positional: Vec::new(), keyword };
        match python.call(&*context, &function, Call { limit: Limit::Loading, ..arguments.into() })
        {
            Ok(Value::Map(more)) if config.grains_deep_merge => {
                merge::update(grains, more, Lists::Replace);
            }
            Ok(Value::Map(more)) => grains.extend(more),
            Ok(_) => {}
            Err(error) => tracing::error!("The grains of '{}' are missing: {error}", function.name),
        }
    }
}

/// For the execution functions that they call. Grains come before any master and any pillar.
fn alone(config: &MinionConfig, grains: Map) -> Rc<Context> {
    let services = Services {
        files: Rc::new(Roots::new(config)),
        events: Rc::new(Alone),
        host: Rc::new(Alone),
        supervisor: Rc::new(Unsupervised),
        mine: None,
        peers: None,
        uploads: None,
    };
    let (config, grains) = (Arc::new(config.clone()), Some(Arc::new(grains)));
    Context::new(config, Arc::new(builtin()), services, Map::new(), grains)
}

struct Alone;

impl Events for Alone {
    fn send_to_master(&self, _tag: &str, _load: Map) -> Result<()> {
        Err(Error::Execution("No event can be sent while the grains are collected".into()))
    }
}

impl Host for Alone {
    fn pillar(&self) -> Option<Arc<Map>> {
        Some(Arc::default())
    }

    fn fresh_pillar(&self, _: &Context, _: &PillarQuery) -> Result<Option<Arc<Map>>> {
        Ok(self.pillar())
    }

    fn grains_changed(&self, _grains: &Arc<Map>) -> Result<()> {
        Ok(())
    }
}
