pub(crate) mod acl;
pub(crate) mod alternatives;
pub(crate) mod archive;
pub(crate) mod cmd;
pub(crate) mod config;
mod cp;
pub(crate) mod cron;
pub(crate) mod debconf;
mod defaults;
mod disk;
pub(crate) mod environ;
mod event;
mod file;
pub(crate) mod git;
mod grains;
mod group;
mod hashutil;
pub(crate) mod hosts;
pub(crate) mod http;
pub(crate) mod ini;
pub(crate) mod iptables;
pub(crate) mod kmod;
pub(crate) mod locale;
mod log;
pub(crate) mod lookup;
mod matching;
mod mine;
pub(crate) mod mount;
mod network;
mod pillar;
pub(crate) mod pip;
pub(crate) mod pkg;
mod ps;
mod publish;
mod random;
mod sdb;
pub(crate) mod service;
mod shadow;
mod slsutil;
pub(crate) mod ssh;
mod state;
mod status;
mod sys;
pub(crate) mod sysctl;
mod system;
mod templating;
mod test;
pub(crate) mod timezone;
mod user;
pub(crate) mod virtualenv;

use saltire_value::{Map, Value};

pub(crate) use self::grains::is_true;
pub use self::matching::target;
pub use self::state::state_runs_folder;
pub use self::state::top_environments;
use crate::Context;
use crate::function::Registry;

/// Every execution function that does not belong to a daemon.
pub fn builtin() -> Registry<Context> {
    Registry::default()
        .with("acl", acl::functions())
        .with("alternatives", alternatives::functions())
        .with("archive", archive::functions())
        .with("cmd", cmd::functions())
        .with("config", config::functions())
        .with("cp", cp::functions())
        .with("cron", cron::functions())
        .with("debconf", debconf::functions())
        .with("defaults", defaults::functions())
        .with("disk", disk::functions())
        .with("environ", environ::functions())
        .with("event", event::functions())
        .with("file", file::functions())
        .with("git", git::functions())
        .with("grains", grains::functions())
        .with("hashutil", hashutil::functions())
        .with("hosts", hosts::functions())
        .with("http", http::functions())
        .with("ini", ini::functions())
        .with("iptables", iptables::functions())
        .with("kmod", kmod::functions())
        .with("locale", locale::functions())
        .with("log", log::functions())
        .with("group", group::functions())
        .with("match", matching::functions())
        .with("mine", mine::functions())
        .with("mount", mount::functions())
        .with("network", network::functions())
        .with("pillar", pillar::functions())
        .with("pip", pip::functions())
        .with("ps", ps::functions())
        .with("publish", publish::functions())
        .with("random", random::functions())
        .with("sdb", sdb::functions())
        .with("service", service::functions())
        .with("shadow", shadow::functions())
        .with("slsutil", slsutil::functions())
        .with("ssh", ssh::functions())
        .with("pkg", pkg::functions())
        .with("state", state::functions())
        .with("status", status::functions())
        .with("sys", sys::functions())
        .with("sysctl", sysctl::functions())
        .with("system", system::functions())
        .with("test", test::functions())
        .with("timezone", timezone::functions())
        .with("user", user::functions())
        .with("virtualenv", virtualenv::functions())
}

/// Adds an item to the list that `lists` has under `key`.
fn push_under(lists: &mut Map, key: &str, item: impl Into<Value>) {
    if let Value::List(items) = lists.entry(key.into()).or_insert(Value::List(Vec::new())) {
        items.push(item.into());
    }
}
