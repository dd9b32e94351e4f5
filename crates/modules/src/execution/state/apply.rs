//! The functions that run states.

use std::fs;

use saltire_render::File;
use saltire_state::{Catalogue, Chunk, High, Machine, suggestion};
use saltire_value::{Map, Value, map, python};

use super::request::{Request, split, split_names};
use super::session::{STATE_FAILED, Session, Stop};
use super::{disable, modules};
use crate::error::os_error;
use crate::function::{Function, Kwargs};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![apply, test, highstate, top, sls, sls_id, single, low, high, template, template_str]
}

/// Applies the state files `mods`, or with none, those that the top file gives this minion.
///
/// `test=True` changes nothing and reports what would change. `pillar` is a dict to merge over the
/// pillar. `saltenv` and `pillarenv` pick environments. `exclude` leaves files or ids out.
/// `queue=True` waits for other runs instead of failing, and `concurrent=True` runs beside them.
/// With `mods`, `sync_mods` names the kinds of custom module to sync first, or is `all`.
/// `mock=True` calls no state function. `force=True` goes on though the pillar failed to render.
///
///     salt '*' state.apply
///     salt '*' state.apply nginx,users test=True pillar='{port: 8080}'
#[function(outputter = "highstate", refuses = super::request::REFUSED)]
fn apply(context: &Context, mods: Option<Value>, kwargs: Kwargs) -> Result<Value> {
    match mods.filter(Value::is_truthy) {
        Some(mods) => apply_named(context, &mods, kwargs),
        None => apply_top(context, None, kwargs),
    }
}

/// `state.apply` with `test=True`.
#[function(outputter = "highstate", refuses = super::request::REFUSED)]
fn test(context: &Context, mods: Option<Value>, mut kwargs: Kwargs) -> Result<Value> {
    kwargs.0.insert("test", true);
    apply(context, mods, kwargs)
}

/// Applies the state files that the top file gives this minion, or only those in `whitelist`.
/// Takes the arguments of `state.apply`.
#[function(outputter = "highstate", refuses = super::request::REFUSED)]
fn highstate(
    context: &Context,
    test: Option<Value>,
    queue: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value> {
    apply_top(context, None, kwargs.with("test", test).with("queue", queue))
}

/// `state.highstate` with the top file `topfn`.
#[function(outputter = "highstate", refuses = super::request::REFUSED)]
fn top(
    context: &Context,
    topfn: String,
    test: Option<Value>,
    queue: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value> {
    apply_top(context, Some(topfn), kwargs.with("test", test).with("queue", queue))
}

/// Applies the state files `mods`: a list, or names with commas between them.
/// Takes the arguments of `state.apply`.
#[function(outputter = "highstate", refuses = super::request::REFUSED)]
fn sls(
    context: &Context,
    mods: Value,
    test: Option<Value>,
    exclude: Option<Value>,
    queue: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value> {
    apply_named(
        context,
        &mods,
        kwargs.with("test", test).with("exclude", exclude).with("queue", queue),
    )
}

fn apply_named(context: &Context, mods: &Value, mut given: Kwargs) -> Result<Value> {
    let exclude = split(&given.take("exclude")?);
    let kinds = given.take("sync_mods")?;
    let request = Request::read_all(context, given)?.in_one_environment(context);
    modules::sync(context, &kinds, &request)?;
    Session::open(context, request, |session| {
        disable::check_files(context, &split_names(mods))?;
        let mut high = session.gather_named(mods)?;
        high.exclude(exclude);
        session.apply(high)
    })
}

fn apply_top(context: &Context, top_file: Option<String>, mut given: Kwargs) -> Result<Value> {
    if disable::disabled(context)?.iter().any(|name| name == "highstate") {
        let name = "Salt highstate run is disabled. To re-enable, run state.enable highstate";
        context.set_retcode(1);
        return Ok(map! { "name" => name, "result" => "False", "comment" => "Disabled" }.into());
    }
    let (exclude, whitelist) =
        (split(&given.take("exclude")?), split_names(&given.take("whitelist")?));
    let mut request = Request::read_all(context, given)?;
    request.options.extend(top_file.map(|path| ("state_top".into(), path.into())));
    let nothing = |comment: &str| {
        context.set_retcode(STATE_FAILED);
        let result = map! { "result" => false, "comment" => comment, "name" => "No States", "changes" => Map::new(), "__run_num__" => 0 };
        Ok(map! { "no_|-states_|-states_|-None" => result }.into())
    };
    Session::open(context, request, |session| {
        let mut matches = session.top_matches()?;
        if matches.is_empty() {
            return nothing(
                "No Top file or master_tops data matches found. Please see master log for details.",
            );
        }
        if !whitelist.is_empty() {
            matches.values_mut().for_each(|names| names.retain(|name| whitelist.contains(name)));
        }
        modules::autoload(session, &matches)?;
        let mut high = session.gather(&matches)?;
        high.exclude(exclude);
        if high.is_empty() {
            nothing("No states found for this minion")
        } else {
            session.apply(high)
        }
    })
}

/// Applies the states with the id `id_` in the files `mods`, and those that they depend on.
///
///     salt '*' state.sls_id nginx_config nginx
#[function(outputter = "highstate")]
fn sls_id(
    context: &Context,
    id_: String,
    mods: Value,
    test: Option<Value>,
    queue: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value> {
    let request = Request::read_all(context, kwargs.with("test", test).with("queue", queue))?;
    Session::open(context, request.in_one_environment(context), |session| {
        let mut high = session.gather_named(&mods)?;
        high.drop_amendments();
        let mut plan = high.compile(&session.minion())?;
        let hint = suggestion(&id_, plan.low_data().map(Chunk::id));
        if !plan.narrow_to(&id_) {
            let (mods, saltenv) = (python::str(&mods), session.saltenv());
            let message = format!(
                "No matches for ID '{id_}' found in SLS '{mods}' within saltenv '{saltenv}'{hint}"
            );
            return Err(Error::Invocation(message).into());
        }
        session.run(&plan)
    })
}

/// Runs the state function `fun` once, with `name` and the other keywords as its arguments.
///
///     salt '*' state.single pkg.installed name=vim
#[function(outputter = "highstate")]
fn single(
    context: &Context,
    fun: String,
    name: Value,
    test: Option<Value>,
    queue: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value> {
    let Some((module, function)) = fun.split_once('.') else {
        context.set_retcode(1);
        return Ok("Invalid function passed".into());
    };
    // `force` is for the state function, and so is anything else that the run has no use for.
    let mut low = kwargs.with("test", test).with("queue", queue);
    let for_the_run =
        ["test", "queue", "concurrent", "mock", "pillar", "pillar_enc", "pillarenv", "localconfig"];
    let mut given =
        Kwargs(for_the_run.into_iter().filter_map(|key| Some((key, low.0.remove(key)?))).collect());
    given.0.extend(low.0.get("saltenv").map(|saltenv| ("saltenv".into(), saltenv.clone())));
    low.0.extend(
        map! { "state" => module, "fun" => function, "__id__" => name.clone(), "name" => name },
    );
    let chunk = Chunk(low.0);
    Session::open(context, Request::read_all(context, given)?, |session| {
        Ok(map! { chunk.tag() => run_alone(session, &chunk)? }.into())
    })
}

/// Runs one chunk of low data: a dict with `state`, `fun`, `name` and the function's arguments.
#[function]
fn low(context: &Context, mut data: Map, queue: Option<Value>, kwargs: Kwargs) -> Result<Value> {
    let name = data.get("name").cloned().unwrap_or_default();
    data.entry("__id__".into()).or_insert(name);
    Session::open(context, Request::read_all(context, kwargs.with("queue", queue))?, |session| {
        let missing = ["state", "fun", "name"].into_iter().filter(|key| !data.contains_key(*key));
        let errors: Vec<_> = missing.map(|key| format!("Missing \"{key}\" data")).collect();
        if errors.is_empty() { run_alone(session, &Chunk(data)) } else { Err(errors.into()) }
    })
}

fn run_alone(session: &Session, chunk: &Chunk) -> Result<Value, Stop> {
    let (minion, function) = (session.minion(), chunk.full_function());
    if !minion.has_state(&function) {
        let hint = suggestion(&function, minion.states());
        return Err(vec![format!("Specified state '{function}' was not found{hint}")].into());
    }
    if let Some(misfit) = minion.misfit(chunk) {
        return Err(misfit.lines().map(str::to_owned).collect::<Vec<_>>().into());
    }
    let result = saltire_state::run_chunk(chunk, &session.run_options()?, &minion);
    if result.get("result") == Some(&false.into()) {
        session.job.set_retcode(STATE_FAILED);
    }
    Ok(result)
}

/// Applies high data: a dict like that of a state file.
///
///     salt '*' state.high '{vim: {pkg: [installed]}}'
#[function]
fn high(
    context: &Context,
    data: Map,
    test: Option<Value>,
    queue: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value> {
    let request = Request::read_all(context, kwargs.with("test", test).with("queue", queue))?;
    Session::open(context, request, |session| session.apply(High::from_data(data)?))
}

/// Applies the state file at the path `tem` on the minion.
#[function(outputter = "highstate")]
fn template(context: &Context, tem: String, queue: Option<Value>, kwargs: Kwargs) -> Result<Value> {
    let path = if tem.ends_with(".sls") { tem } else { format!("{tem}.sls") };
    Session::open(context, Request::read_all(context, kwargs.with("queue", queue))?, |session| {
        let content = fs::read(&path).map_err(|error| vec![os_error(&error, &path)])?;
        apply_text(session, &path, content)
    })
}

/// Applies the text `tem` as a state file.
#[function(outputter = "highstate")]
fn template_str(
    context: &Context,
    tem: String,
    queue: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value> {
    Session::open(context, Request::read_all(context, kwargs.with("queue", queue))?, |session| {
        apply_text(session, "<template-str>", tem.into_bytes())
    })
}

fn apply_text(session: &Session, name: &str, content: Vec<u8>) -> Result<Value, Stop> {
    let file = File { local: name.into(), content };
    session.apply(saltire_state::gather_text(
        &*session.context.renderer()?,
        session.saltenv(),
        name,
        &file,
    )?)
}
