//! This host, as the state runner sees it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use nix::sched::{CloneFlags, unshare};
use nix::sys::stat::{Mode, umask};
use saltire_state::{
    Catalogue, Chunk, Errand, Invocation, Machine, is_global_argument, suggestion,
};
use saltire_value::{Map, Value, python};

use crate::execution::cmd::RunAs;
use crate::function::{Arguments, Callable, Parameter, ParameterKind};
use crate::states::{Report, State};
use crate::{Context, Error, PillarQuery, Result};

/// As large as the main thread's, so that a template has the same room in a `parallel` state.
const STACK: usize = 8 << 20;

pub(super) struct Minion {
    context: Rc<Context>,
    pub(super) chunks: Arc<[Chunk]>,
    /// For `reload_pillar`.
    pillar: PillarQuery,
    parameters: RefCell<HashMap<String, Rc<[Parameter]>>>,
}

impl Minion {
    pub(super) fn new(context: Rc<Context>, chunks: Arc<[Chunk]>, pillar: PillarQuery) -> Self {
        Self { context, chunks, pillar, parameters: RefCell::default() }
    }

    fn reload(&self, chunk: &Chunk) -> Result<()> {
        if chunk.is_set("reload_grains") {
            self.context.collect_grains()?;
        }
        if chunk.is_set("reload_pillar") {
            let pillar = self.context.fresh_pillar(&self.pillar)?;
            if let Some(errors) = pillar.get(saltire_render::pillar::ERRORS) {
                return Err(Error::Execution(python::str(errors)));
            }
            self.context.set_pillar(pillar);
        }
        Ok(())
    }

    /// They are asked for several times for each state, and are slow to put together.
    fn parameters(&self, chunk: &Chunk) -> Rc<[Parameter]> {
        let name = chunk.full_function();
        match self.context.state_function(&name) {
            Ok(built_in @ Callable::BuiltIn(_)) => {
                let mut known = self.parameters.borrow_mut();
                Rc::clone(known.entry(name).or_insert_with(|| built_in.parameters().into()))
            }
            other => other.map(|function| function.parameters()).unwrap_or_default().into(),
        }
    }
}

/// Whether Python's modules may load differently now, by Salt's rule.
fn affects_modules(chunk: &Chunk, has_changes: bool) -> bool {
    let is_asked = ["reload_modules", "reload_grains", "reload_pillar"].map(|it| chunk.is_set(it));
    let is_likely = match (chunk.module(), chunk.function()) {
        ("file", "managed") => [".py", ".pyc", ".so"].iter().any(|it| chunk.name().ends_with(it)),
        ("file", "symlink") => chunk.name().contains("bin"),
        ("file", "recurse") | ("pkg" | "pip", _) => true,
        _ => false,
    };
    chunk.is_set("force_reload_modules") || has_changes && (is_likely || is_asked.contains(&true))
}

/// A module that does not load yet may do so once an earlier state has installed what it needs.
fn may_exist<T>(found: Result<T>) -> bool {
    !matches!(found, Err(Error::Unknown(_)))
}

/// The chunk's own arguments, and the global ones that its function declares.
fn arguments<'a>(
    chunk: &'a Chunk,
    parameters: &[Parameter],
) -> impl Iterator<Item = (&'a Value, &'a Value)> {
    chunk.0.iter().filter(|(key, _)| {
        key.as_str().is_none_or(|key| declares(parameters, key) || !is_global_argument(key))
    })
}

fn declares(parameters: &[Parameter], name: &str) -> bool {
    parameters.iter().any(|it| it.kind == ParameterKind::Named && it.name == name)
}

fn umask_of(chunk: &Chunk) -> Result<Option<Mode>, String> {
    let Some(written) = chunk.get("umask").map(python::str) else { return Ok(None) };
    let mask = u32::from_str_radix(&written, 8).ok().and_then(Mode::from_bits);
    mask.map(Some).ok_or_else(|| format!("Invalid umask: {written}\n"))
}

impl Catalogue for Minion {
    fn has_state(&self, name: &str) -> bool {
        may_exist(self.context.state_function(name))
    }

    fn has_function(&self, name: &str) -> bool {
        may_exist(self.context.function(name))
    }

    fn states(&self) -> Vec<String> {
        self.context.suggestible("states")
    }

    fn functions(&self) -> Vec<String> {
        self.context.suggestible("modules")
    }
}

impl Machine for Minion {
    fn misfit(&self, chunk: &Chunk) -> Option<String> {
        let function = chunk.full_function();
        if let Err(error) = self.context.state_function(&function) {
            let reason = match error {
                Error::Unavailable(reason) => format!("Reason: {reason}\n"),
                _ => String::new(),
            };
            let sls = chunk.sls();
            return Some(format!("State '{function}' was not found in SLS '{sls}'\n{reason}"));
        }
        if let Some(name) =
            chunk.get("name").filter(|name| name.is_truthy() && name.as_str().is_none())
        {
            let (sls, kind, name) = (chunk.sls(), name.type_name(), python::str(name));
            return Some(format!(
                "ID '{name}' in SLS '{sls}' is not formed as a string, but is a {kind}\n"
            ));
        }
        let parameters = self.parameters(chunk);
        let required =
            parameters.iter().filter(|it| it.kind == ParameterKind::Named && it.default.is_none());
        let missing = required.filter(|it| chunk.get(it.name).is_none());
        let mut faults: String = missing
            .map(|it| format!("Missing parameter {} for state {function}\n", it.name))
            .collect();
        faults.extend(umask_of(chunk).err());
        if !parameters.iter().any(|it| it.kind == ParameterKind::Kwargs) {
            let given = arguments(chunk, &parameters).map(|(key, _)| python::str(key));
            faults.extend(given.filter(|key| !declares(&parameters, key)).map(|key| {
                let hint = suggestion(&key, parameters.iter().map(|it| it.name));
                format!("'{key}' is an invalid keyword argument for '{function}'{hint}\n")
            }));
        }
        Some(faults).filter(|faults| !faults.is_empty())
    }

    fn handles(&self, chunk: &Chunk, argument: &str) -> bool {
        // A module in Python says so by having a function of this name.
        let hook = if argument == "check_cmd" { "mod_run_check_cmd" } else { "mod_run_check" };
        let is_willing = || match self.context.state_function(&chunk.full_function()) {
            Ok(Callable::Python(_)) => self.has_state(&format!("{}.{hook}", chunk.module())),
            _ => true,
        };
        chunk.get(argument).is_some() && declares(&self.parameters(chunk), argument) && is_willing()
    }

    fn run_commands_as(&self, user: Option<String>) {
        self.context.memo::<RunAs>().0.replace(user);
    }

    fn call_state(
        &self,
        &Invocation { chunk, test, triggers }: &Invocation,
    ) -> Result<Map, String> {
        let function = self
            .context
            .state_function(&chunk.full_function())
            .map_err(|error| error.to_string())?;
        let parameters = self.parameters(chunk);
        let keyword = arguments(chunk, &parameters)
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        let state = State {
            context: Rc::clone(&self.context),
            chunk: chunk.clone(),
            chunks: Arc::clone(&self.chunks),
            test,
            triggers: triggers.to_vec(),
        };
        let usual = umask_of(chunk)?.map(umask);
        let report = catch_unwind(AssertUnwindSafe(|| match function {
            Callable::BuiltIn(it) => {
                it.call_with(&state, &parameters, Arguments { positional: Vec::new(), keyword })
            }
            Callable::Python(it) => state.call_python(&it, keyword),
        }));
        usual.map(umask);
        let report = match report.unwrap_or_else(|panic| Err(Error::panicked(&*panic))) {
            Ok(report) => report,
            Err(Error::Execution(cause) | Error::Invocation(cause)) => {
                Report::failure(cause).into()
            }
            Err(other) => return Err(other.to_string()),
        };
        report
            .into_map()
            .ok_or_else(|| "Malformed state return. Data must be a dictionary type.".to_owned())
    }

    fn call_function(
        &self,
        name: &str,
        positional: Vec<Value>,
        keyword: Map,
    ) -> Result<(Value, i32), String> {
        self.context.set_retcode(0);
        let value = self
            .context
            .call(name, Arguments { positional, keyword })
            .map_err(|error| error.to_string())?;
        Ok((value, self.context.retcode()))
    }

    /// Only Python needs a reload: a built-in function looks for its program each time it is called.
    fn state_ended(&self, chunk: &Chunk, has_changes: bool) {
        if has_changes {
            self.context.services.files.forget();
        }
        if affects_modules(chunk, has_changes) {
            self.context.python().reload();
        }
        if let Err(error) = self.reload(chunk) {
            tracing::error!(
                "After '{}', the earlier grains and pillar stay in use: {error}",
                chunk.id()
            );
        }
    }

    fn spawn(&self, errand: Errand) {
        let context = &self.context;
        let (Some(services), Ok(grains), Ok(pillar)) =
            (context.services.supervisor.sibling(), context.grains(), context.pillar())
        else {
            return errand(self);
        };
        let (config, functions, job) =
            (Arc::clone(&context.config), Arc::clone(&context.functions), context.job.clone());
        let (chunks, query) = (Arc::clone(&self.chunks), self.pillar.clone());
        let depth = context.depth();
        let (detached, is_detached) = std::sync::mpsc::channel();
        let spawned = thread::Builder::new().stack_size(STACK).spawn(move || {
            // The thread gets a umask of its own, before a later state changes the process's.
            if let Err(error) = unshare(CloneFlags::CLONE_FS) {
                tracing::debug!("A parallel state shares the umask of the others: {error}");
            }
            _ = detached.send(());
            let context = Context::new(config, functions, services(), job, Some(grains));
            context.set_pillar(pillar);
            context.set_depth(depth);
            errand(&Self::new(context, chunks, query));
        });
        match spawned {
            Ok(_) => _ = is_detached.recv(),
            Err(error) => tracing::error!("Cannot start a parallel state: {error}"),
        }
    }
}
