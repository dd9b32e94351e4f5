//! Grains and execution functions. Each Salt module is a file or a folder under `execution`.

// Lets `#[function]` name this crate the same way inside it and outside.
extern crate self as saltire_modules;

mod context;
mod error;
mod execution;
pub mod files;
pub mod function;
pub mod grains;
mod system;
#[cfg(test)]
mod testing;

pub use context::{Context, Events, Host, JobDetails, Outcome, Services};
pub use error::{Error, Result};
pub use execution::builtin;
pub use saltire_macros::{function, functions};
