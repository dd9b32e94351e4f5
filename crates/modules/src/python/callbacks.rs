//! One request to the child, and all that it asks of us before it replies.

use std::sync::Arc;

use saltire_output::{Outputter, Style};
use saltire_value::{Map, Value, map, yaml};

use super::child::{Child, Patience};
use super::{Host, Limit, Python, library};
use crate::function::{Arguments, Kwargs};
use crate::grains::SALT_VERSION;
use crate::{Error, Result};

impl Python {
    pub(super) fn converse(
        &self,
        host: &dyn Host,
        child: &Child,
        request: &str,
        fields: Map,
        limit: Limit,
    ) -> Result<Value> {
        let mut patience = match limit {
            Limit::Usual => Patience::new(self.timeout, " (`python_timeout`)"),
            Limit::Loading => Patience::new(self.load_timeout, " (`python_load_timeout`)"),
            Limit::Of(time) => Patience::new(Some(time), ""),
            Limit::Never => Patience::new(None, ""),
        };
        let mut outgoing = map! { "do" => request, "with" => fields };
        loop {
            outgoing.insert("stale", take_stale(host, child));
            child.send(outgoing, &mut patience)?;
            let mut incoming = child.receive(&mut patience)?;
            let Some(Value::Str(request)) = incoming.remove("do") else {
                return from_reply(incoming);
            };
            let fields = incoming.remove("with").and_then(Value::into_map).unwrap_or_default();
            outgoing = to_reply(self.answer(host, child, &request, Kwargs(fields)));
        }
    }

    fn answer(
        &self,
        host: &dyn Host,
        child: &Child,
        request: &str,
        mut given: Kwargs,
    ) -> Result<Value> {
        Ok(match request {
            "grains" | "pillar" => {
                let data = fact(host, request)?;
                child.facts.borrow_mut().insert(request.to_owned(), Arc::clone(&data));
                Map::clone(&data).into()
            }
            "find" => {
                let (kind, name): (String, String) = (given.take("kind")?, given.take("name")?);
                match self.find(host, &kind, &name) {
                    Ok(Some(function)) => map! { "file" => function.place.file() }.into(),
                    Ok(None) if host.has(&kind, &name) => "built-in".into(),
                    Err(error) if host.has(&kind, &name) => return Err(error),
                    _ => Value::Null,
                }
            }
            "names" => self.names(host, &given.take::<String>("kind")?, "*").into_iter().collect(),
            "built_in" => host.names(&given.take::<String>("kind")?).into_iter().collect(),
            "version" => SALT_VERSION.into(),
            "load_yaml" => yaml::load(&given.take::<String>("text")?)
                .map_err(|error| Error::Invocation(error.to_string()))?,
            "has_module" => {
                let (kind, module): (String, String) = (given.take("kind")?, given.take("module")?);
                self.has_module(host, &kind, &module).into()
            }
            "call" => {
                let (kind, name): (String, String) = (given.take("kind")?, given.take("name")?);
                let positional = match given.0.remove("args") {
                    Some(Value::List(items)) => items,
                    _ => Vec::new(),
                };
                host.call(&kind, &name, Arguments { positional, keyword: given.take("kwargs")? })?
            }
            "nested" => {
                let text = Outputter::Nested.render(&given.take("data")?, 0, &Style::default());
                text.trim_end().into()
            }
            "config" => library::config(given)?,
            "pack_event" => library::pack_event(given)?,
            "unpack_events" => library::unpack_events(given)?,
            _ => host.serve(request, given.0)?,
        })
    }
}

fn fact(host: &dyn Host, name: &str) -> Result<Arc<Map>> {
    if name == "grains" { host.grains() } else { host.pillar() }
}

/// The names of the facts that have changed since the child fetched them.
fn take_stale(host: &dyn Host, child: &Child) -> Value {
    // Fetching a pillar can come back here.
    let (current, stale) = child
        .facts
        .take()
        .into_iter()
        .partition(|(name, sent)| fact(host, name).is_ok_and(|data| Arc::ptr_eq(&data, sent)));
    child.facts.replace(current);
    stale.into_keys().collect()
}

fn to_reply(result: Result<Value>) -> Map {
    let error = match result {
        Ok(value) => return map! { "value" => value },
        Err(error) => error,
    };
    let kind = match error {
        Error::Unknown(_) | Error::Unavailable(_) => "unknown",
        Error::Signature(_) => "signature",
        Error::Invocation(_) => "invocation",
        Error::Execution(_) => "execution",
        Error::Exception(_) => "exception",
    };
    map! { "error" => kind, "message" => error.to_string() }
}

fn from_reply(mut reply: Map) -> Result<Value> {
    let message = reply.get_str("message").unwrap_or_default().to_owned();
    Err(match reply.get_str("error") {
        None => return Ok(reply.remove("value").unwrap_or_default()),
        Some("signature") => Error::Signature(message),
        Some("invocation") => Error::Invocation(message),
        Some("execution") => Error::Execution(message),
        Some(_) => Error::Exception(message),
    })
}
