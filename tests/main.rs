//! Tests that run the real commands and daemons.

// Tells clippy that the helpers here are test code too.
#![cfg(test)]

mod automation;
mod commands;
mod daemons;
mod delivery;
mod generated;
mod interop;
mod operation;
mod packages;
mod parity;
mod programs;
mod python;
mod security;
mod sources;
mod states;
// Public, so that a part which no test uses at the moment is not dead code.
pub mod support;
mod support_tests;
mod system;
mod topologies;
