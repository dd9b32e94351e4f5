//! What every `state` function does first and last: its turn, options and pillar, and its return code.

use std::rc::Rc;
use std::sync::Arc;

use saltire_state::{Chunk, Errors, High, Matches, Observer, Plan, RunOptions, Top};
use saltire_value::{Map, Value, map, python};

use super::machine::Minion;
use super::request::{Request, split_names};
use super::{disable, queue};
use crate::function::Kwargs;
use crate::{Context, Error, Progress, Result};

const TREE_FAILED: i32 = 1;
pub(super) const STATE_FAILED: i32 = 2;
const PILLAR_FAILED: i32 = 5;

/// Why a function ends early.
pub(super) enum Stop {
    /// They are the function's result.
    Errors(Errors),
    Failed(Error),
}

impl From<Errors> for Stop {
    fn from(errors: Errors) -> Self {
        Self::Errors(errors)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<saltire_render::Error> for Stop {
    fn from(error: saltire_render::Error) -> Self {
        Self::Errors(vec![error.to_string()])
    }
}

pub(super) struct Session<'a> {
    /// The job's own context, which takes the return code.
    pub(super) job: &'a Context,
    /// With the options and the pillar of this run.
    pub(super) context: Rc<Context>,
    pub(super) request: Request,
}

impl<'a> Session<'a> {
    /// Does `work` when it is this job's turn, if the pillar renders.
    pub(super) fn open(
        job: &'a Context,
        request: Request,
        work: impl FnOnce(&Self) -> Result<Value, Stop>,
    ) -> Result<Value> {
        let refuse = |retcode, errors: Vec<Value>| {
            job.set_retcode(retcode);
            Ok(errors.into())
        };
        let _turn = match queue::take_turn(job, request.patience)? {
            Ok(turn) => turn,
            Err(others) => {
                return refuse(TREE_FAILED, others.into_iter().map(Value::from).collect());
            }
        };
        let context = job.derive(request.config(job)?);
        let pillar = job.fresh_pillar(&request.pillar_query(job))?;
        if let Some(errors) = pillar
            .get(saltire_render::pillar::ERRORS)
            .filter(|errors| errors.is_truthy() && !request.force)
        {
            let heading = "Pillar failed to render with the following messages:".into();
            let errors = errors.one_or_many();
            return refuse(PILLAR_FAILED, [&[heading], errors].concat());
        }
        context.set_pillar(pillar);
        match work(&Self { job, context, request }) {
            Ok(value) => Ok(value),
            Err(Stop::Errors(errors)) => {
                refuse(TREE_FAILED, errors.into_iter().map(Value::from).collect())
            }
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    pub(super) fn saltenv(&self) -> &str {
        self.context.config.saltenv.as_deref().unwrap_or("base")
    }

    /// What the top files and the master's external sources give this minion.
    pub(super) fn top_matches(&self) -> Result<Matches, Stop> {
        let renderer = self.context.renderer()?;
        let mut top = Top::load(&renderer)
            .map_err(|error| vec![format!("Unable to render top file: {error}")])?;
        let faults = top.faults();
        if !faults.is_empty() {
            return Err(faults.into());
        }
        let mut matches = top.matches()?;
        let config = &self.context.config;
        let options = map! { "id" => &config.id, "grains" => Map::clone(&*self.context.grains()?), "saltenv" => config.saltenv.clone() };
        for (saltenv, names) in self.context.services.supervisor.external_top(options)? {
            let known = matches.entry(python::str(&saltenv)).or_default();
            let added: Vec<_> =
                split_names(&names).into_iter().filter(|name| !known.contains(name)).collect();
            known.extend(added);
        }
        Ok(matches)
    }

    pub(super) fn gather(&self, matches: &Matches) -> Result<High, Stop> {
        Ok(saltire_state::gather(&*self.context.renderer()?, matches)?)
    }

    pub(super) fn gather_named(&self, mods: &Value) -> Result<High, Stop> {
        self.gather(&Matches::from([(self.saltenv().to_owned(), split_names(mods))]))
    }

    /// A machine that knows of no declarations yet.
    pub(super) fn minion(&self) -> Minion {
        Minion::new(Rc::clone(&self.context), Arc::default(), self.request.pillar_query(self.job))
    }

    /// Salt would hold states back by these, or run them in another order.
    fn refuse_unsupported_options(&self) -> Result<()> {
        let (grains, pillar) = (self.context.grains()?, self.context.pillar()?);
        let options = &self.context.config.raw;
        let conditions = [options, &grains, &pillar].map(|it| (it, "global_state_conditions"));
        let mut places = conditions.into_iter().chain([(options, "disabled_requisites")]);
        match places.find(|(source, name)| source.get(*name).is_some_and(Value::is_truthy)) {
            Some((_, name)) => {
                Err(Error::Execution(format!("Saltire does not support the option '{name}'")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn run_options(&self) -> Result<RunOptions> {
        self.refuse_unsupported_options()?;
        let config = &self.context.config;
        Ok(RunOptions {
            test: self.request.test,
            mock: self.request.mock,
            failhard: config.failhard,
            max_parallel: config.state_max_parallel,
            disabled: disable::disabled(&self.context)?,
        })
    }

    pub(super) fn apply(&self, high: High) -> Result<Value, Stop> {
        self.run(&high.compile(&self.minion())?)
    }

    pub(super) fn run(&self, plan: &Plan) -> Result<Value, Stop> {
        let mut minion = self.minion();
        minion.chunks = plan.low_data().cloned().collect();
        let errors = plan.preflight(&minion);
        if !errors.is_empty() {
            return Err(errors.into());
        }
        let mut results = saltire_state::run(plan, &self.run_options()?, &minion, self);
        let has_failed = |result: &Value| result.get("result") == Some(&false.into());
        if results.is_empty() || results.values().any(has_failed) {
            self.job.set_retcode(STATE_FAILED);
        }
        if self.request.terse {
            let is_set = |result: &Value, key| result.get(key).is_some_and(Value::is_truthy);
            results.retain(|_, result| !is_set(result, "result") || is_set(result, "changes"));
        }
        Ok(results.into())
    }
}

/// The environments in which the top file matches this minion, or else `base`. It waits for no run.
pub fn top_environments(job: &Context) -> Result<Vec<String>> {
    let request = Request::read_all(job, Kwargs(Map::new()))?;
    let session = Session { job, context: job.derive(request.config(job)?), request };
    match session.top_matches() {
        Ok(matches) if matches.is_empty() => Ok(vec!["base".to_owned()]),
        Ok(matches) => Ok(matches.into_keys().collect()),
        Err(Stop::Errors(errors)) => Err(Error::Execution(errors.join("\n"))),
        Err(Stop::Failed(error)) => Err(error),
    }
}

impl Observer for Session<'_> {
    fn starting(&self, chunk: &Chunk, done: usize, total: usize) {
        let current = || format!("{} {}", chunk.full_function(), chunk.id());
        self.job.report_progress(|| Progress { done, total, current: current() });
    }

    fn ended(&self, chunk: &Chunk, result: &dyn Fn() -> Value, total: usize) {
        let config = &self.context.config;
        if !self.context.reaches_bus() || !config.state_events && !chunk.is_set("fire_event") {
            return;
        }
        let (id, result) = (&config.id, result());
        let jid = self.job.job.get_str("jid").unwrap_or_default();
        let field = |key| result.get(key).map(python::str).unwrap_or_default();
        let mut data = map! { "ret" => result.clone() };
        let tag = match chunk.get("fire_event") {
            Some(Value::Bool(true)) => format!("salt/state_result/{jid}/{id}/{}", field("name")),
            Some(Value::Str(name)) => format!("salt/state_result/{jid}/{id}/{name}"),
            _ => {
                data.insert("len", total);
                format!("salt/job/{jid}/prog/{id}/{}", field("__run_num__"))
            }
        };
        let load = map! { "data" => data, "jid" => jid };
        if let Err(error) = self.context.services.events.send_to_master(&tag, load) {
            tracing::warn!("The event {tag} was not sent: {error}");
        }
    }
}
