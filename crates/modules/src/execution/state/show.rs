//! The functions that show what state files come to, and run nothing.

use indexmap::IndexSet;
use saltire_state::{Plan, Top};
use saltire_value::{Map, Value, map};

use super::request::{Request, split_names};
use super::session::{Session, Stop};
use crate::function::{Function, Kwargs, Parameters};
use crate::{Context, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        show_sls,
        show_low_sls,
        show_highstate,
        show_lowstate,
        show_states,
        show_top,
        show_state_usage,
        sls_exists,
        id_exists
    ]
}

/// The arguments of the functions that are about some state files.
#[derive(Parameters)]
struct Files {
    mods: Value,
    test: Option<Value>,
    queue: Option<Value>,
    kwargs: Kwargs,
}

impl Files {
    fn show(
        self,
        context: &Context,
        view: impl FnOnce(&Session, saltire_state::High) -> Result<Value, Stop>,
    ) -> Result<Value> {
        let request = Request::read_all(
            context,
            self.kwargs.with("test", self.test).with("queue", self.queue),
        )?;
        Session::open(context, request.in_one_environment(context), |session| {
            let high = session.gather_named(&self.mods)?;
            let faults = high.faults();
            if faults.is_empty() { view(session, high) } else { Err(faults.into()) }
        })
    }
}

/// The arguments of the functions that are about the top file's.
#[derive(Parameters)]
struct Tree {
    queue: Option<Value>,
    kwargs: Kwargs,
}

impl Tree {
    fn show(
        self,
        context: &Context,
        view: impl FnOnce(&Session) -> Result<Value, Stop>,
    ) -> Result<Value> {
        Session::open(
            context,
            Request::read_all(context, self.kwargs.with("queue", self.queue))?,
            view,
        )
    }
}

/// The declarations of the state files `mods` and of those that they include.
///
///     salt '*' state.show_sls nginx
#[function]
fn show_sls(context: &Context, files: Files) -> Result<Value> {
    files.show(context, |_, high| Ok(high.into()))
}

/// The calls that the state files `mods` declare, in order, before `extend` and the `_in` requisites.
#[function]
fn show_low_sls(context: &Context, files: Files) -> Result<Value> {
    files.show(context, |session, high| Ok(low_data(&high.compile_as_written(&session.minion())?)))
}

/// Whether the state files `mods` exist and render.
#[function]
fn sls_exists(context: &Context, files: Files) -> Result<bool> {
    Ok(show_sls(context, files)?.as_map().is_some())
}

/// Whether the state files `mods` declare all the ids `ids`.
#[function]
fn id_exists(context: &Context, ids: Value, files: Files) -> Result<Value> {
    files.show(context, |_, high| {
        let declared = Value::from(high);
        Ok(split_names(&ids).iter().all(|id| declared.get(id).is_some()).into())
    })
}

/// The declarations of the state files that the top file gives this minion.
#[function]
fn show_highstate(context: &Context, tree: Tree) -> Result<Value> {
    tree.show(context, |session| Ok(session.gather(&session.top_matches()?)?.into()))
}

/// The calls that a highstate would make, in order.
#[function]
fn show_lowstate(context: &Context, tree: Tree) -> Result<Value> {
    tree.show(context, |session| Ok(low_data(&plan_of_top(session)?)))
}

/// The state files that have a part in a highstate, in order.
#[function]
fn show_states(context: &Context, tree: Tree) -> Result<Value> {
    tree.show(context, |session| {
        let plan = plan_of_top(session)?;
        Ok(plan.low_data().map(|chunk| chunk.sls()).collect::<IndexSet<_>>().into_iter().collect())
    })
}

/// The state files that the top file gives this minion, by environment.
#[function]
fn show_top(context: &Context, tree: Tree) -> Result<Value> {
    tree.show(context, |session| Ok(session.top_matches()?.into_iter().collect::<Map>().into()))
}

/// For each environment, the state files that the top file names for this minion, and the others.
#[function]
fn show_state_usage(context: &Context, tree: Tree) -> Result<Value> {
    tree.show(context, |session| {
        let (matches, renderer) = (session.top_matches()?, session.context.renderer()?);
        let usage = Top::load(&renderer)?.available()?.into_iter().map(|(saltenv, all)| {
            let is_used = |name: &String| matches.get(&saltenv).is_some_and(|used| used.contains(name));
            let (used, unused): (Vec<_>, Vec<_>) = all.into_iter().partition(is_used);
            let counts = map! { "count_all" => used.len() + unused.len(), "count_used" => used.len(), "count_unused" => unused.len() };
            (saltenv, map! { "used" => used, "unused" => unused }.into_iter().chain(counts).collect::<Map>())
        });
        Ok(usage.collect::<Map>().into())
    })
}

fn plan_of_top(session: &Session) -> Result<Plan, Stop> {
    Ok(session.gather(&session.top_matches()?)?.compile(&session.minion())?)
}

fn low_data(plan: &Plan) -> Value {
    plan.low_data().map(|chunk| chunk.0.clone()).collect()
}
