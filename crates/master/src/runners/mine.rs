//! The mine, from the master's side.

use saltire_modules::function::Function;
use saltire_modules::{Result, function, functions, target};
use saltire_protocol::job::{Answer, Command};
use saltire_value::args::Arguments;
use saltire_value::{Map, Value, map};

use super::Context;
use super::cache::Cached;
use super::context::failed;
use crate::access::{Access, PEER_USER};
use crate::mine::Reader;

pub fn functions() -> Vec<Function<Context>> {
    functions![get, update]
}

/// What the minions that match `tgt` have in the mine under `fun`, by id.
///
/// `allow_tgt` and `mine_get` apply, to the master's own id, or to the minion that has called this
/// runner. `cache.mine` shows everything.
///
///     salt-run mine.get 'web*' addresses
#[function]
fn get(
    context: &Context,
    tgt: Value,
    fun: Value,
    #[default("glob")] tgt_type: String,
) -> Result<Map> {
    let (config, cached) = (&context.config, Cached::new(&context.config));
    let id =
        context.user.strip_prefix(PEER_USER).map_or_else(|| config.resolve_id(), str::to_owned);
    let access = &Access::new(config).map_err(failed)?;
    let reader = Reader { id: &id, config, access, known: cached.known() };
    reader.read(&cached.matching(tgt, &tgt_type)?, &fun).map_err(failed)
}

/// Runs `mine.update` on the minions that match `tgt`, and gives each one's result or verdict.
#[function]
fn update(
    context: &Context,
    tgt: Value,
    #[default("glob")] tgt_type: String,
    #[default(false)] clear: bool,
    mine_functions: Option<Value>,
) -> Result<Map> {
    let keywords = map! { "clear" => clear, "mine_functions" => mine_functions };
    let arg = Arguments { positional: Vec::new(), keywords }.into_wire();
    let (command, target) = (Command::single("mine.update", arg), target(tgt, &tgt_type)?);
    let job = saltire_client::request(command, target, context.config.timeout);
    let answers = context.client().gather(job).map_err(failed)?;
    let shown = answers.into_iter().map(|Answer { minion, result }| {
        (
            Value::from(&minion),
            result.map_or_else(|verdict| verdict.to_string().into(), |it| it.value),
        )
    });
    Ok(shown.collect())
}
