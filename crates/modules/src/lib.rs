//! Grains, execution functions and state functions. Each Salt module is a file or a folder under
//! `execution` or `states`.

// Lets `#[function]` name this crate the same way inside it and outside.
extern crate self as saltire_modules;

mod accounts;
mod archive;
mod context;
mod error;
mod execution;
mod ext_pillar;
pub mod files;
pub mod function;
pub mod git;
mod gpg;
pub mod grains;
pub mod mine;
pub mod python;
pub mod returners;
pub mod states;
mod system;
#[cfg(test)]
mod testing;

pub use accounts::crypt::hash_like as password_hash_like;
pub use context::{
    Context, Events, Host, JobDetails, Outcome, Peers, PillarQuery, Progress, Publication,
    Services, Supervisor, Unsupervised, Uploads,
};
pub use error::{Error, Result};
pub use execution::environ::follow_setenv;
pub use execution::{builtin, state_runs_folder, target, top_environments};
pub use ext_pillar::external_pillars;
pub use saltire_macros::{function, functions};
pub use saltire_render::pillar;
