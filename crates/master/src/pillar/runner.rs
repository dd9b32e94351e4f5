//! `saltutil.runner`, by which a pillar's template calls a runner.

use jiff::Timestamp;
use saltire_config::MasterConfig;
use saltire_modules::function::{Arguments, Kwargs, Registry};
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_protocol::Jid;
use saltire_value::{Map, Value};

use crate::errand::Log;
use crate::runners;

/// What a pillar's templates can call on the master.
pub fn functions() -> Registry<Context> {
    saltire_minion::functions().with("saltutil", functions![runner])
}

/// In a pillar file on the master: calls the runner `name` with the list `arg`, and with the dict
/// `kwarg` and any other keywords.
#[function]
fn runner(
    context: &Context,
    name: String,
    arg: Option<Value>,
    kwarg: Option<Map>,
    kwargs: Kwargs,
) -> Result<Value> {
    // It would compile the pillar that is calling it.
    if name == "pillar.show_pillar" {
        return Err(Error::Invocation(format!("A pillar file cannot call {name}")));
    }
    let positional = match arg {
        Some(Value::List(items)) => items,
        other => other.into_iter().collect(),
    };
    let keyword = kwarg.into_iter().flatten().chain(kwargs.0).collect();
    let config = MasterConfig::load(&context.config.config_dir, Map::new());
    let config = config.map_err(Error::during("The master's options"))?;
    let (jid, user) = (Jid::at(Timestamp::now()), config.user.clone());
    let context = runners::Context { config, jid, user, console: Box::new(Log) };
    Ok(context.run(&runners::builtin(), &name, Arguments { positional, keyword })?.value)
}
