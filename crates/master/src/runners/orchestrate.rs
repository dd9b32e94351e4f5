//! State runs on the master's host, whose `salt.*` states give orders to minions.

use saltire_modules::function::{Arguments, Function, Kwargs, Parameters};
use saltire_modules::{Error, Result, function, functions};
use saltire_protocol::Jid;
use saltire_value::{Map, Value, map};

use super::Context;
use crate::orchestration;

pub fn functions() -> Vec<Function<Context>> {
    functions![orchestrate, orchestrate_single, orchestrate_high, orchestrate_show_sls]
}

/// Calls a function of the `state` module, and gives its result under the master's id.
fn run(
    context: &Context,
    jid: Option<Jid>,
    function: &str,
    positional: Vec<Value>,
    Kwargs(mut keyword): Kwargs,
) -> Result<Map> {
    if keyword.get("pillar").is_some_and(|pillar| pillar.as_map().is_none()) {
        return Err(Error::Invocation("Pillar data must be formatted as a dictionary".into()));
    }
    // Orchestrations run side by side, and one may start another.
    keyword.insert("concurrent", true);
    keyword.entry("queue".into()).or_insert(false.into());
    let host = orchestration::host(context, Some(jid.as_ref().unwrap_or(&context.jid)))?;
    let results = host.call(function, Arguments { positional, keyword })?;
    Ok(map! { &host.config.id => results })
}

#[derive(Parameters)]
struct Pillar {
    pillar: Option<Value>,
    pillarenv: Option<String>,
    pillar_enc: Option<Value>,
}

impl Pillar {
    fn keywords(self) -> Kwargs {
        let keywords = Kwargs(Map::new()).with("pillar", self.pillar);
        keywords.with("pillarenv", self.pillarenv).with("pillar_enc", self.pillar_enc)
    }
}

/// Applies the state files `mods` on the master's host, where the `salt.*` states reach minions.
///
/// `test=True` is a dry run, here and on the minions. `pillar` is a dict to merge over the master's
/// own pillar. `exclude` leaves files or ids out. It exits 1 if a step fails.
///
///     salt-run state.orchestrate orch.deploy pillar='{version: 7}'
#[function(alias = "orch", alias = "sls")]
fn orchestrate(
    context: &Context,
    mods: Value,
    #[default("base")] saltenv: Option<String>,
    test: Option<Value>,
    exclude: Option<Value>,
    pillar: Pillar,
    orchestration_jid: Option<String>,
) -> Result<Map> {
    let jid = orchestration_jid.map(|jid| jid.parse()).transpose();
    let jid = jid.map_err(Error::during("orchestration_jid"))?;
    let keywords =
        pillar.keywords().with("saltenv", saltenv).with("test", test).with("exclude", exclude);
    let results = run(context, jid, "state.sls", vec![mods], keywords)?;
    context.judge_states(&results);
    Ok(map! { "data" => results, "outputter" => "highstate", "retcode" => context.retcode.get() })
}

/// The arguments of the runners that take no state file.
#[derive(Parameters)]
struct Inline {
    test: Option<Value>,
    #[default(false)]
    queue: Value,
    pillar: Option<Value>,
    kwargs: Kwargs,
}

impl Inline {
    fn run(self, context: &Context, function: &str, positional: Vec<Value>) -> Result<Map> {
        let keywords = self.kwargs.with("test", self.test).with("pillar", self.pillar);
        let keywords = keywords.with("queue", Some(self.queue));
        let results = run(context, None, function, positional, keywords)?;
        context.judge_states(&results);
        context.fire_progress(map! { "data" => results.clone(), "outputter" => "highstate" });
        Ok(results)
    }
}

/// Runs the state function `fun` once on the master's host, with `name` and the other keywords.
///
///     salt-run state.orchestrate_single salt.wheel key.list_all
#[function]
fn orchestrate_single(context: &Context, fun: String, name: Value, inline: Inline) -> Result<Map> {
    inline.run(context, "state.single", vec![fun.into(), name])
}

/// Applies high data, a dict like that of a state file, on the master's host.
#[function]
fn orchestrate_high(context: &Context, data: Map, inline: Inline) -> Result<Map> {
    inline.run(context, "state.high", vec![data.into()])
}

/// The declarations that `state.orchestrate` would apply.
#[function(alias = "orch_show_sls")]
fn orchestrate_show_sls(
    context: &Context,
    mods: Value,
    #[default("base")] saltenv: Option<String>,
    test: Option<Value>,
    #[default(false)] queue: Value,
    pillar: Pillar,
) -> Result<Map> {
    let keywords =
        pillar.keywords().with("saltenv", saltenv).with("test", test).with("queue", Some(queue));
    let shown = run(context, None, "state.show_sls", vec![mods], keywords)?;
    context.retcode.set(shown.values().any(|errors| errors.as_list().is_some()).into());
    Ok(shown)
}
