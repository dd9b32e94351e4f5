//! The figures of `docs/performance.md`: `cargo bench`, or `cargo bench -- PART...` for some of them.
//!
//! A wrong result ends the run. A figure that is short of its aim is only marked.

// Tells clippy that this is test code.
#![cfg(test)]

mod distance;
mod fan_out;
mod figures;
mod highstate;
mod master_cpu;
mod scale;
mod side_by_side;
mod soak;
#[path = "../support/mod.rs"]
pub mod support;
mod swarm;
mod tree;
mod usage;

use std::process::ExitCode;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const PARTS: [(&str, fn()); 7] = [
    ("commands", side_by_side::run),
    ("cpu", master_cpu::run),
    ("distance", distance::run),
    ("scale", scale::native),
    ("classic", scale::classic),
    ("highstate", highstate::run),
    ("soak", soak::run),
];

fn main() -> ExitCode {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    // Cargo adds `--bench`.
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if words.first().is_some_and(|first| first == swarm::member::FLAG) {
        swarm::member::run();
    }
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = words.iter().find(|word| !names.contains(&word.as_str())) {
        eprintln!("There is no part {unknown:?}. The parts are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    if cfg!(debug_assertions) {
        eprintln!("The figures of a debug build mean nothing. Use `cargo bench`.");
        return ExitCode::FAILURE;
    }
    println!("{}", usage::hardware());
    for (name, part) in PARTS {
        if words.is_empty() || words.iter().any(|word| word == name) {
            part();
        }
    }
    ExitCode::SUCCESS
}
