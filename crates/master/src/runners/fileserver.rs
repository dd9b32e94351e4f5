//! What the master serves under `salt://`. Its one backend, `roots`, reads the disk at each
//! request, and so has neither caches nor locks.

use saltire_modules::files::{Files, Listing, Roots};
use saltire_modules::function::{Function, Items, Kwargs, Parameters};
use saltire_modules::{Error, Result, function, functions};
use saltire_value::{Map, Value};

use super::Context;

const BACKEND: &str = "roots";

pub fn functions() -> Vec<Function<Context>> {
    functions![
        envs,
        file_list,
        dir_list,
        empty_dir_list,
        symlink_list,
        update,
        clear_cache,
        clear_file_list_cache,
        lock,
        clear_lock,
    ]
}

fn check(Items(backends): Items) -> Result<()> {
    match backends.iter().find(|name| *name != BACKEND) {
        Some(name) => Err(Error::Invocation(format!(
            "backend={name} is not supported: the only one is '{BACKEND}'"
        ))),
        None => Ok(()),
    }
}

#[derive(Parameters)]
struct Environment {
    #[default("base")]
    saltenv: String,
    backend: Items,
}

impl Environment {
    fn list(self, context: &Context, listing: Listing) -> Result<Vec<String>> {
        check(self.backend)?;
        Roots::new(&context.config).list(listing, &self.saltenv, "")
    }
}

/// Lists the environments, or with `sources`, the backends that have them.
#[function]
fn envs(context: &Context, backend: Items, #[default(false)] sources: bool) -> Result<Vec<String>> {
    check(backend)?;
    if sources { Ok(vec![BACKEND.into()]) } else { Roots::new(&context.config).environments() }
}

/// Lists an environment's files.
#[function]
fn file_list(context: &Context, environment: Environment) -> Result<Vec<String>> {
    environment.list(context, Listing::Files)
}

/// Lists an environment's folders.
#[function]
fn dir_list(context: &Context, environment: Environment) -> Result<Vec<String>> {
    environment.list(context, Listing::Dirs)
}

/// Lists an environment's empty folders.
#[function]
fn empty_dir_list(context: &Context, environment: Environment) -> Result<Vec<String>> {
    environment.list(context, Listing::EmptyDirs)
}

/// An environment's links, and where each points.
#[function]
fn symlink_list(context: &Context, environment: Environment) -> Result<Map> {
    check(environment.backend)?;
    Roots::new(&context.config).symlinks(&environment.saltenv, "")
}

/// Brings the backends up to date. `roots` always is.
#[function]
fn update(backend: Items, kwargs: Kwargs) -> Result<bool> {
    kwargs.warn_unused();
    check(backend).map(|()| true)
}

/// Clears the backends' copies of their sources. `roots` has none.
#[function]
fn clear_cache(backend: Items) -> Result<String> {
    check(backend).map(|()| "No cache was cleared".to_owned())
}

/// Clears the cached lists of files, and names them. `roots` has none, for any `saltenv`.
#[function]
fn clear_file_list_cache(_saltenv: Option<Value>, backend: Items) -> Result<Map> {
    check(backend).map(|()| Map::new())
}

/// Holds back updates from a backend's `remote`. `roots` has no remotes.
#[function]
fn lock(backend: Items, _remote: Option<Value>) -> Result<String> {
    check(backend).map(|()| "No locks were set".to_owned())
}

/// Undoes `fileserver.lock`.
#[function]
fn clear_lock(backend: Items, _remote: Option<Value>) -> Result<String> {
    check(backend).map(|()| "No locks were removed".to_owned())
}
