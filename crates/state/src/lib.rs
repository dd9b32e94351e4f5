//! From state files to an ordered graph of function calls, and the running of it.
//!
//! | Step | Gives |
//! |---|---|
//! | [`Top::load`] | the state files that apply to a minion |
//! | [`gather`] | [`High`] data: their declarations, with all that they include |
//! | [`High::compile`] | a [`Plan`]: a [`Chunk`] for each call, in order, with its requisites |
//! | [`run`] | a result for each chunk, from a [`Machine`] that does the work |

mod chunk;
mod files;
mod high;
mod keywords;
mod origin;
mod plan;
mod run;

pub use chunk::Chunk;
pub use files::{Matches, Top, gather, gather_text, read_reactions};
pub use high::High;
pub use keywords::is_global_argument;
pub use origin::suggestion;
pub use plan::preflight::unsupported_arguments;
pub use plan::{Catalogue, Plan};
pub use run::slots::function_of_slot;
pub use run::{Errand, Invocation, Machine, Observer, RunOptions, run, run_chunk};

/// Every reason why a tree cannot be run.
pub type Errors = Vec<String>;
