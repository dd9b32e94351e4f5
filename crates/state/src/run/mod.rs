//! Running a plan.

mod attempt;
mod conditions;
mod listen;
mod machine;
mod requisites;
mod result;
mod retry;
pub(crate) mod slots;

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel};

use indexmap::{IndexMap, IndexSet};
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value};

use self::attempt::Task;
pub use self::machine::{Errand, Invocation, Machine, Observer};
use self::requisites::Verdict;
use self::result::StateResult;
use crate::plan::Node;
use crate::{Chunk, Plan};

#[derive(Clone, Default)]
pub struct RunOptions {
    pub test: bool,
    /// Call no function, and report success.
    pub mock: bool,
    /// The default for states that have no `failhard`.
    pub failhard: bool,
    /// The most `parallel` states to run at once.
    pub max_parallel: Option<usize>,
    /// Globs for the state functions that `state.disable` has turned off.
    pub disabled: Vec<String>,
}

/// Each state's result, by its tag.
pub fn run(
    plan: &Plan,
    options: &RunOptions,
    machine: &dyn Machine,
    observer: &dyn Observer,
) -> Map {
    let mut run = Run::new(plan, options, machine, observer);
    run.walk();
    let (listeners, unresolved) = listen::triggered(plan, &run.results);
    let watchers = listeners.into_iter().map(|listener| (listener, listen::watcher(listener)));
    let beacons = plan
        .chunks
        .iter()
        .filter(|it| it.0.get("beacon").is_some() && run.results.contains_key(&it.tag()));
    let beacons = beacons.map(|chunk| (chunk, chunk.as_beacon()));
    let beacons: Vec<_> = beacons.filter(|(_, call)| machine.misfit(call).is_none()).collect();
    for (declared, call) in watchers.chain(beacons) {
        if run.refusal(declared).is_some() {
            continue;
        }
        observer.starting(&call, run.results.len(), run.results.len() + 1);
        let result = run.task(&call).perform(machine);
        run.record(&call, result);
        if run.is_fatal(&call) {
            break;
        }
    }
    unresolved.into_iter().for_each(|(chunk, result)| run.record(&chunk, result));
    run.results.into_iter().collect()
}

/// One chunk's result, whatever its requisites.
pub fn run_chunk(chunk: &Chunk, options: &RunOptions, machine: &dyn Machine) -> Value {
    let mut result = Task::new(chunk, options).perform(machine);
    result.run_num = result.calls - 1;
    machine.state_ended(chunk, result.has_changes());
    result.into()
}

struct Run<'a> {
    plan: &'a Plan,
    options: &'a RunOptions,
    machine: &'a dyn Machine,
    observer: &'a dyn Observer,
    /// By tag.
    results: IndexMap<String, StateResult>,
    /// The dry runs that `prereq` asked for, by chunk.
    probes: HashMap<usize, StateResult>,
    /// The `parallel` nodes whose turn has come, and that have not started.
    deferred: IndexSet<Node>,
    /// The `parallel` chunks that have started and not ended, with their numbers in the run.
    in_flight: HashMap<usize, usize>,
    landings: (Sender<Landing>, Receiver<Landing>),
    /// How many of the plan's chunks are to run.
    total: usize,
    next_number: usize,
    is_stopped: bool,
}

type Landing = (usize, StateResult);

/// Reports for a `parallel` chunk however its thread ends, so that the run never waits in vain.
struct Pilot {
    index: usize,
    result: StateResult,
    tower: Sender<Landing>,
}

impl Drop for Pilot {
    fn drop(&mut self) {
        _ = self.tower.send((self.index, std::mem::take(&mut self.result)));
    }
}

impl<'a> Run<'a> {
    fn new(
        plan: &'a Plan,
        options: &'a RunOptions,
        machine: &'a dyn Machine,
        observer: &'a dyn Observer,
    ) -> Self {
        Self {
            plan,
            options,
            machine,
            observer,
            results: IndexMap::new(),
            probes: HashMap::new(),
            deferred: IndexSet::new(),
            in_flight: HashMap::new(),
            landings: channel(),
            total: plan.order.iter().filter(|node| matches!(node, Node::Run(_))).count(),
            next_number: 0,
            is_stopped: false,
        }
    }

    /// Takes the nodes in order. One that must wait holds up the rest, unless it is `parallel`.
    fn walk(&mut self) {
        let plan = self.plan;
        for &node in &plan.order {
            self.advance();
            if plan.chunks[node.chunk()].is_set("parallel") {
                self.deferred.insert(node);
                continue;
            }
            while self.must_wait(node) {
                self.await_landing();
                self.advance();
            }
            self.take(node);
        }
        self.advance();
        while !self.in_flight.is_empty() {
            self.await_landing();
            self.advance();
        }
    }

    /// Takes each deferred node that can be taken. If any is left, some state is in flight.
    fn advance(&mut self) {
        while let Ok(landing) = self.landings.1.try_recv() {
            self.land(landing);
        }
        for node in std::mem::take(&mut self.deferred) {
            let is_full =
                self.options.max_parallel.is_some_and(|most| self.in_flight.len() >= most);
            if is_full || self.must_wait(node) {
                self.deferred.insert(node);
            } else {
                self.take(node);
            }
        }
    }

    fn must_wait(&self, node: Node) -> bool {
        self.plan.graph.dependencies(node).any(|(dependency, _)| {
            self.deferred.contains(&dependency) || self.in_flight.contains_key(&dependency.chunk())
        })
    }

    fn task(&self, chunk: &Chunk) -> Task {
        Task::new(chunk, self.options)
    }

    fn take(&mut self, node: Node) {
        let (index, plan) = (node.chunk(), self.plan);
        let chunk = &plan.chunks[index];
        // A probe whose requisites were not met has settled the state itself.
        if self.is_stopped || self.results.contains_key(&chunk.tag()) {
            return;
        }
        self.observer.starting(chunk, self.results.len(), self.total);
        let verdict = self.refusal(chunk).map_or_else(|| self.judge(node), Verdict::Skip);
        match (verdict, node) {
            (Verdict::Skip(result), _) => {
                if node == Node::Probe(index) {
                    self.probes.insert(index, result.clone());
                }
                self.record(chunk, result);
            }
            (Verdict::Run { .. }, Node::Probe(_)) => {
                self.probes.insert(index, self.task(chunk).probe(self.machine));
            }
            (Verdict::Run { triggers }, Node::Run(_)) => {
                let task = Task { triggers, ..self.task(chunk) };
                if chunk.is_set("parallel") {
                    self.launch(index, task);
                } else {
                    self.record(chunk, task.perform(self.machine));
                }
            }
        }
        self.is_stopped |= self.is_fatal(chunk);
    }

    fn refusal(&self, chunk: &Chunk) -> Option<StateResult> {
        let function = chunk.full_function();
        let pattern =
            self.options.disabled.iter().find(|pattern| Glob::new(pattern).matches(&function))?;
        let comment = format!(
            "The state function \"{function}\" is currently disabled by \"{pattern}\", to re-enable, \
             run state.enable {pattern}."
        );
        Some(StateResult::not_run(chunk, false, comment))
    }

    fn judge(&self, node: Node) -> Verdict {
        let chunks = &self.plan.chunks;
        let met = self.plan.graph.dependencies(node).filter_map(|(dependency, kind)| {
            let chunk = &chunks[dependency.chunk()];
            let result = match dependency {
                Node::Probe(index) => self.probes.get(&index),
                Node::Run(_) => self.results.get(&chunk.tag()),
            };
            Some(requisites::Dependency { kind, chunk, result: result? })
        });
        requisites::judge(
            &chunks[node.chunk()],
            &met.collect::<Vec<_>>(),
            self.probes.get(&node.chunk()),
        )
    }

    fn launch(&mut self, index: usize, mut task: Task) {
        if let Some(result) = task.check_beforehand(self.machine) {
            return self.record(&task.chunk, result);
        }
        self.in_flight.insert(index, self.next_number);
        self.next_number += 1;
        // Keeps the state's place among the results.
        let result = StateResult::failure(&task.chunk, "Parallel process failed to return");
        self.results.insert(task.chunk.tag(), result.clone());
        let pilot = Pilot { index, result, tower: self.landings.0.clone() };
        self.machine.spawn(Box::new(move |machine| {
            let mut pilot = pilot;
            pilot.result = task.perform(machine);
        }));
    }

    fn await_landing(&mut self) {
        if let Ok(landing) = self.landings.1.recv() {
            self.land(landing);
        }
    }

    fn land(&mut self, (index, mut result): Landing) {
        let chunk = &self.plan.chunks[index];
        result.run_num = self.in_flight.remove(&index).unwrap_or_default();
        result.extra.insert("__parallel__", true);
        self.store(chunk, result);
        self.is_stopped |= self.is_fatal(chunk);
    }

    /// Each call of a function takes a number, and a result has that of its last.
    fn record(&mut self, chunk: &Chunk, mut result: StateResult) {
        self.next_number += result.calls;
        result.run_num = self.next_number - 1;
        self.store(chunk, result);
    }

    fn store(&mut self, chunk: &Chunk, mut result: StateResult) {
        let parts = result.take_parts(chunk);
        if result.has_run {
            self.machine.state_ended(chunk, result.has_changes());
        }
        self.observer.ended(chunk, &|| result.clone().into(), self.plan.order.len());
        self.results.insert(chunk.tag(), result);
        for (tag, part) in parts {
            self.next_number += 1;
            self.results.insert(tag, StateResult { run_num: self.next_number, ..part });
        }
    }

    fn is_fatal(&self, chunk: &Chunk) -> bool {
        let tag = chunk.tag();
        !self.options.test
            && chunk.get("failhard").map_or(self.options.failhard, Value::is_truthy)
            && self.results.get(&tag).is_some_and(StateResult::has_failed)
            && !self.in_flight.keys().any(|index| self.plan.chunks[*index].tag() == tag)
    }
}
