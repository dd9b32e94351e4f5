//! What a run needs from the crates above it. An error is a message for the operator.

use saltire_value::{Map, Value};

use crate::Chunk;

/// One call of a state function.
pub struct Invocation<'a> {
    /// With its slots filled in.
    pub chunk: &'a Chunk,
    pub test: bool,
    /// For `mod_watch`: the watched chunks that reported changes.
    pub triggers: &'a [Chunk],
}

/// Work for a machine on another thread.
pub type Errand = Box<dyn FnOnce(&dyn Machine) + Send>;

/// The host that states change.
pub trait Machine {
    /// Why a chunk's arguments do not fit its function, if they do not.
    fn misfit(&self, chunk: &Chunk) -> Option<String>;

    /// Whether the chunk's function takes this global argument, and so acts on it itself.
    fn handles(&self, chunk: &Chunk, argument: &str) -> bool;

    /// From now on, commands that name no user run as this one.
    fn run_commands_as(&self, user: Option<String>);

    /// Gives `result`, `comment`, `changes` and perhaps more.
    fn call_state(&self, invocation: &Invocation) -> Result<Map, String>;

    /// Calls an execution function, and gives its value and return code.
    fn call_function(
        &self,
        name: &str,
        positional: Vec<Value>,
        keywords: Map,
    ) -> Result<(Value, i32), String>;

    /// Lets the machine act on the `reload_*` arguments.
    fn state_ended(&self, chunk: &Chunk, has_changes: bool);

    fn spawn(&self, errand: Errand);
}

/// Whoever follows a run.
pub trait Observer {
    fn starting(&self, chunk: &Chunk, done: usize, total: usize);

    fn ended(&self, chunk: &Chunk, result: &dyn Fn() -> Value, total: usize);
}
