//! Looking at the running master's reactor, and changing it until the master restarts.

use saltire_modules::function::Function;
use saltire_modules::{Error, Result, function, functions};
use saltire_protocol::local::ReactorRequest;
use saltire_value::{Value, from_value};

use super::Context;
use super::context::failed;

pub fn functions() -> Vec<Function<Context>> {
    functions![list, add, delete, is_leader, set_leader]
}

/// Lists the reactor's globs of tags, each with the files that it sets off.
#[function]
fn list(context: &Context, saltenv: Option<String>, test: Option<bool>) -> Result<Value> {
    warn_of_unused(saltenv, test);
    ask(context, ReactorRequest::List)
}

/// Has the tags that match the glob `event` set off a file or a list of files, until the master
/// restarts.
///
///     salt-run reactor.add 'deploy/*' /srv/reactor/deploy.sls
#[function]
fn add(
    context: &Context,
    event: String,
    reactors: Value,
    saltenv: Option<String>,
    test: Option<bool>,
) -> Result<Value> {
    warn_of_unused(saltenv, test);
    let files = match reactors {
        Value::Str(file) => vec![file],
        files => from_value(files).map_err(|_| {
            Error::Invocation("'reactors' must be a file or a list of files".into())
        })?,
    };
    ask(context, ReactorRequest::Add { tag: event, files })
}

/// Takes the glob `event` out of the reactor's map, until the master restarts.
#[function]
fn delete(
    context: &Context,
    event: String,
    saltenv: Option<String>,
    test: Option<bool>,
) -> Result<Value> {
    warn_of_unused(saltenv, test);
    ask(context, ReactorRequest::Delete { tag: event })
}

/// Whether this master reacts to events.
#[function]
fn is_leader(context: &Context) -> Result<Value> {
    ask(context, ReactorRequest::IsLeader)
}

/// With `False`, this master reacts to no event until it is set back or restarts.
#[function]
fn set_leader(context: &Context, #[default(true)] value: bool) -> Result<Value> {
    ask(context, ReactorRequest::SetLeader(value))
}

fn ask(context: &Context, request: ReactorRequest) -> Result<Value> {
    context.client().reactor(request).map_err(failed)
}

fn warn_of_unused(saltenv: Option<String>, test: Option<bool>) {
    if saltenv.is_some() || test.is_some() {
        tracing::warn!("The reactor's runners ignore `saltenv` and `test`, as they do in Salt");
    }
}
