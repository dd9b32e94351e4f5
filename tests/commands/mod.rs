//! What the commands do that Salt's do not. What they have in common is under `parity`.

mod batch;
mod call;
mod check_tree;
mod config;
mod copy;
mod filters;
mod flags;
mod key;
mod runners;
mod salt;
pub mod site;
mod unprivileged;
