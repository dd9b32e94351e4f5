//! State functions.
//!
//! One is declared as an execution function is, with `&State` as its context and a [`Report`] as
//! its result. It works out its changes first, and makes them unless [`State::test`] is set. An
//! error is a failed state whose comment is the error's message.
//!
//! The runner keeps requisites and the other global arguments from a function unless it declares
//! them. A module's `mod_watch` is called with the state's arguments and `sfun`, its function.

mod acl;
mod alternatives;
mod archive;
mod beacon;
mod cmd;
mod cron;
mod debconf;
mod environ;
mod event;
mod file;
mod git;
mod grains;
mod group;
mod host;
mod http;
mod ini;
mod iptables;
mod kmod;
mod locale;
mod module;
mod mount;
mod pip;
mod pkg;
mod pkgrepo;
mod python;
mod report;
mod saltutil;
mod schedule;
mod service;
mod ssh_auth;
mod ssh_known_hosts;
mod sysctl;
mod test;
#[cfg(test)]
mod tests;
mod timezone;
mod user;
mod virtualenv;

use std::ops::Deref;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

pub use report::Report;
pub use saltire_state::Chunk;

use crate::Context;
use crate::files::Client;
use crate::function::Registry;

pub(crate) static STATES: LazyLock<Registry<State>> = LazyLock::new(builtin);

/// What a state function runs in. It dereferences to the run's [`Context`].
pub struct State {
    pub context: Rc<Context>,
    /// The declaration that is being run.
    pub chunk: Chunk,
    /// Every declaration of the run.
    pub chunks: Arc<[Chunk]>,
    /// Whether to change nothing.
    pub test: bool,
    /// For `mod_watch`: the watched declarations that reported changes.
    pub triggers: Vec<Chunk>,
}

impl State {
    /// For the sources that the declaration names, which are in its environment.
    fn client(&self) -> Client<'_> {
        Client::new(self, Some(self.chunk.saltenv().to_owned()))
    }
}

impl Deref for State {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

/// Every state function that does not belong to a daemon.
pub fn builtin() -> Registry<State> {
    Registry::default()
        .with("acl", acl::functions())
        .with("alternatives", alternatives::functions())
        .with("archive", archive::functions())
        .with("beacon", beacon::functions())
        .with("file", beacon::functions_of_file())
        .with("service", beacon::functions_of_service())
        .with("cmd", cmd::functions())
        .with("cron", cron::functions())
        .with("debconf", debconf::functions())
        .with("environ", environ::functions())
        .with("event", event::functions())
        .with("file", file::functions())
        .with("git", git::functions())
        .with("grains", grains::functions())
        .with("group", group::functions())
        .with("host", host::functions())
        .with("http", http::functions())
        .with("ini", ini::functions())
        .with("iptables", iptables::functions())
        .with("kmod", kmod::functions())
        .with("locale", locale::functions())
        .with("module", module::functions())
        .with("saltutil", saltutil::functions())
        .with("mount", mount::functions())
        .with("schedule", schedule::functions())
        .with("service", service::functions())
        .with("ssh_auth", ssh_auth::functions())
        .with("ssh_known_hosts", ssh_known_hosts::functions())
        .with("pkg", pkg::functions())
        .with("pkgrepo", pkgrepo::functions())
        .with("pip", pip::functions())
        .with("sysctl", sysctl::functions())
        .with("test", test::functions())
        .with("timezone", timezone::functions())
        .with("user", user::functions())
        .with("virtualenv", virtualenv::functions())
}
