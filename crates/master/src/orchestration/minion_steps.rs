//! `salt.state` and `salt.function`: the steps that minions carry out.

use std::collections::BTreeMap;

use saltire_modules::function::{Arguments, FromArgument, Function, Items, Kwargs, Parameters};
use saltire_modules::states::{Report, State};
use saltire_modules::{Result, function, functions};
use saltire_protocol::job::{Return, Verdict};
use saltire_protocol::{Jid, MinionId};
use saltire_value::{Map, Value, map, python};

use super::waiting::Watch;
use super::{Caller, Job, has_succeeded};
use crate::runners::arguments::Seconds;

pub fn functions() -> Vec<Function<State>> {
    functions![state, call]
}

/// Whom a step is for, and how it is sent.
#[derive(Parameters)]
struct Sending {
    tgt: Value,
    #[default("glob")]
    tgt_type: String,
    #[default(true)]
    expect_minions: bool,
    fail_minions: Items,
    timeout: Option<Seconds>,
    batch: Option<Value>,
    subset: Option<Value>,
    failhard: Option<bool>,
    #[default("")]
    ret: Value,
    ret_config: Option<Value>,
    ret_kwargs: Option<Value>,
    #[default(false)]
    ssh: bool,
    kwargs: Kwargs,
}

/// What came back from a step's minions.
struct Heard {
    results: BTreeMap<MinionId, Result<Return, Verdict>>,
    /// Those whose failure does not count.
    excused: Vec<String>,
    /// The verdicts on minions that were not expected to answer.
    warnings: Vec<String>,
    jid: Option<Jid>,
}

impl Sending {
    fn send(self, state: &State, fun: &str, arg: Vec<Value>, kwarg: Map) -> Result<Heard> {
        let caller = Caller::of(state)?;
        let mut args =
            map! { "arg" => arg.clone(), "kwarg" => kwarg.clone(), "ret" => self.ret.clone() };
        args.extend(
            map! { "timeout" => state.chunk.get("timeout").cloned(), "tgt_type" => &self.tgt_type },
        );
        let is_batch = self.batch.is_some();
        let kwargs = (self.kwargs.with("ssh", Some(self.ssh)).with("failhard", self.failhard))
            .with("batch", self.batch)
            .with("subset", self.subset)
            .with("ret_config", self.ret_config)
            .with("ret_kwargs", self.ret_kwargs);
        args.extend(kwargs.0.clone());
        args.insert("expect_minions", self.expect_minions);
        let (kind, name) = (state.chunk.function(), state.chunk.name());
        caller.announce(
            map! { "type" => kind, "tgt" => self.tgt.clone(), "name" => name, "args" => args },
        );

        let Self { tgt, tgt_type, timeout, ret, .. } = self;
        let (fun, arg, kwarg) = (fun.to_owned(), Some(arg.into()), Some(kwarg));
        Watch::prepare(state, &caller);
        let answers = Job { tgt, fun: fun.into(), arg, timeout, tgt_type, ret, kwarg, kwargs }
            .send(&caller)?;
        Watch::note(&answers);

        let (mut results, mut warnings) = (answers.by_minion, Vec::new());
        results.retain(|minion, result| match result {
            Err(verdict) if !self.expect_minions => {
                warnings.push(silence(minion, verdict));
                false
            }
            _ => true,
        });
        let jid = answers.jids.into_values().next().filter(|_| !is_batch);
        Ok(Heard { results, excused: self.fail_minions.0, warnings, jid })
    }
}

impl Heard {
    fn is_excused(&self, minion: &MinionId) -> bool {
        self.excused.iter().any(|excused| excused == minion.as_str())
    }

    fn complete(&self, mut report: Report) -> Report {
        report.extra.extend(self.jid.as_ref().map(|jid| ("__jid__".into(), jid.into())));
        if self.warnings.is_empty() {
            report
        } else {
            report.with("warnings", self.warnings.clone())
        }
    }
}

fn silence(minion: &MinionId, verdict: &Verdict) -> String {
    format!("{minion}: {}", verdict.to_string().replace('\n', " "))
}

fn names<'a>(minions: impl IntoIterator<Item = &'a MinionId>) -> String {
    minions.into_iter().map(MinionId::as_str).collect::<Vec<_>>().join(", ")
}

/// What is to be applied, and how.
#[derive(Parameters)]
struct Run {
    highstate: Option<bool>,
    top: Option<String>,
    sls: Items,
    saltenv: Option<String>,
    test: Option<Value>,
    pillar: Option<Value>,
    pillarenv: Option<String>,
    exclude: Option<Value>,
    #[default(false)]
    queue: Value,
    #[default(false)]
    concurrent: Value,
}

impl Run {
    fn call(self, is_dry: bool) -> Result<(&'static str, Vec<Value>, Map), &'static str> {
        let (fun, arg) = match (self.highstate, self.top, self.sls.0.join(",")) {
            (Some(true), ..) => ("state.highstate", Vec::new()),
            (_, Some(top), _) if !top.is_empty() => ("state.top", vec![top.into()]),
            (.., sls) if !sls.is_empty() => ("state.sls", vec![sls.into()]),
            _ => return Err("No highstate or sls specified, no execution made"),
        };
        let concurrent = self.concurrent.as_bool();
        let concurrent = concurrent.ok_or("Must pass in boolean for value of 'concurrent'")?;
        let keywords = Kwargs(Map::new())
            .with("test", self.test.or(is_dry.then_some(true.into())))
            .with("pillar", self.pillar.filter(Value::is_truthy))
            .with("pillarenv", self.pillarenv)
            .with("saltenv", self.saltenv)
            .with("exclude", self.exclude)
            .with("queue", Some(self.queue))
            .with("concurrent", Some(concurrent));
        Ok((fun, arg, keywords.0))
    }
}

/// Has the minions that `tgt` matches apply their `highstate`, a `top` file, or the files `sls`.
///
/// It fails if more than `allow_fail` of them fail or do not answer, not counting `fail_minions`.
/// With `expect_minions: False`, one that does not answer only gets a warning.
#[function(refuses = Job::REFUSED)]
fn state(
    state: &State,
    _name: Value,
    run: Run,
    #[default(0)] allow_fail: Value,
    _orchestration_jid: Option<Value>,
    sending: Sending,
) -> Result<Report> {
    let Ok(allow_fail) = i64::from_argument(allow_fail) else {
        return Ok(Report::failure("Passed invalid value for 'allow_fail', must be an int"));
    };
    let is_dry = state.test || run.test.as_ref().is_some_and(Value::is_truthy);
    let (fun, arg, kwarg) = match run.call(state.test) {
        Ok(call) => call,
        Err(fault) => return Ok(Report::failure(fault)),
    };
    let expects_minions = sending.expect_minions;
    let heard = sending.send(state, fun, arg, kwarg)?;
    if heard.results.is_empty() && expects_minions {
        return Ok(Report::failure("No minions returned"));
    }

    let (mut changed, mut unchanged, mut failed) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
    for (minion, result) in &heard.results {
        let (value, fault) = match result {
            Ok(result) if result.code() == 0 && has_succeeded(&result.value) => {
                (result.value.clone(), None)
            }
            Ok(result) => (result.value.clone(), Some(explain(minion, &result.value))),
            Err(verdict) => (verdict.to_string().into(), Some(Some(silence(minion, verdict)))),
        };
        if fault.is_some() || has_changes(&value) {
            changed.insert(minion, value);
        } else {
            unchanged.push(minion);
        }
        failed.extend(fault.filter(|_| !heard.is_excused(minion)).map(|detail| (minion, detail)));
    }

    let mut report = if failed.len() as i64 > allow_fail {
        let headline = format!("Run failed on minions: {}", names(failed.keys().copied()));
        let lines: Vec<_> = [headline].into_iter().chain(failed.into_values().flatten()).collect();
        Report::failure(lines.join("\n"))
    } else {
        let mut comment = "States ran successfully.".to_owned();
        if !changed.is_empty() {
            comment += &format!(" Updating {}.", names(changed.keys().copied()));
        }
        if !unchanged.is_empty() {
            comment += &format!(" No changes made to {}.", names(unchanged));
        }
        Report::new((!is_dry || changed.is_empty()).then_some(true), comment)
    };
    if !changed.is_empty() {
        report.changes = map! { "out" => "highstate", "ret" => Map::from_iter(changed) };
    }
    Ok(heard.complete(report))
}

fn has_changes(results: &Value) -> bool {
    let mut results = results.as_map().into_iter().flat_map(|results| results.values());
    results.any(|result| result.get("changes").is_some_and(Value::is_truthy))
}

/// States that failed speak for themselves.
fn explain(minion: &MinionId, result: &Value) -> Option<String> {
    let what = match result {
        Value::Map(_) => return None,
        Value::List(errors) => {
            let errors: Vec<_> =
                errors.iter().filter(|it| it.is_truthy()).map(python::str).collect();
            match errors.join("; ") {
                errors if errors.is_empty() => "an empty error list.".to_owned(),
                errors => format!("errors: {errors}"),
            }
        }
        other => format!("{} instead of a state result.", python::repr(other)),
    };
    Some(format!("Minion {minion} returned {what}"))
}

/// Has the minions that `tgt` matches call the function `name`, with the list `arg` and the dict `kwarg`.
///
/// It fails if one has a return code other than 0. Unless it is in `fail_minions`, it also fails
/// if one does not answer, returns `False`, or returns what `fail_function` finds false. With
/// `expect_minions: False`, one that does not answer only gets a warning.
#[function(name = "function", refuses = Job::REFUSED)]
fn call(
    state: &State,
    name: String,
    arg: Option<Value>,
    kwarg: Option<Map>,
    fail_function: Option<String>,
    sending: Sending,
) -> Result<Report> {
    let is_text = arg.as_ref().is_some_and(|arg| arg.as_str().is_some());
    let advice = is_text.then(|| "Please specify 'arg' as a list of arguments.".to_owned());
    let arg = match arg {
        Some(Value::Str(words)) => words.split_whitespace().map(Value::from).collect(),
        other => super::job::positional(other),
    };
    let judge = fail_function.filter(|name| !name.is_empty());
    // A slip in its name must show before the job has run.
    judge.as_deref().map(|name| state.function(name)).transpose()?;
    if state.test {
        let target = python::str(&sending.tgt);
        let report =
            Report::pending(format!("Function {name} would be executed on target {target}"));
        return Ok(advice.into_iter().fold(report, |report, it| report.with("warnings", vec![it])));
    }
    let mut heard = sending.send(state, &name, arg, kwarg.unwrap_or_default())?;
    heard.warnings.extend(advice);
    if heard.results.is_empty() {
        return Ok(heard.complete(Report::failure("No minions responded")));
    }

    let is_good = |value: &Value| match &judge {
        _ if *value == false.into() => Ok(false),
        None => Ok(true),
        Some(judge) => {
            let arguments = Arguments { positional: vec![value.clone()], keyword: Map::new() };
            state.call(judge, arguments).map(|verdict| verdict.is_truthy())
        }
    };
    let (mut values, mut ran, mut failed, mut silences) =
        (Map::new(), Vec::new(), Vec::new(), Vec::new());
    for (minion, result) in &heard.results {
        let has_failed = match result {
            Ok(result) => {
                ran.push(minion);
                values.insert(minion, result.value.clone());
                result.code() != 0 || !is_good(&result.value)? && !heard.is_excused(minion)
            }
            Err(verdict) => {
                silences.push(silence(minion, verdict));
                values.insert(minion, false);
                !heard.is_excused(minion)
            }
        };
        failed.extend(has_failed.then_some(minion));
    }
    let mut report = if failed.is_empty() {
        Report::success("Function ran successfully.")
    } else {
        Report::failure(format!("Running function {name} failed on minions: {}", names(failed)))
    };
    if !ran.is_empty() {
        report.comment += &format!(" Function {name} ran on {}.", names(ran));
    }
    report.comment.extend(silences.iter().flat_map(|line| ["\n", line]));
    Ok(heard.complete(report.with_changes(map! { "ret" => values })))
}
