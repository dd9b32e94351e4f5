//! What a child that renders reactor files does.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::{fs, io};

use saltire_config::MasterConfig;
use saltire_modules::Context;
use saltire_modules::function::Arguments;
use saltire_render::{File, Source};
use saltire_value::{Map, Value, map};
use serde::{Deserialize, Serialize};

use super::reaction::{Reaction, Reader};
use crate::child::Pipes;
use crate::{orchestration, runners};

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    /// A `salt://` URL, or an absolute path.
    pub file: String,
    pub tag: String,
    pub data: Map,
}

/// The file's reactions, in their order.
pub(super) type Reply = Result<Vec<Reaction>, String>;

pub fn serve(config: &MasterConfig, pipes: Pipes) -> io::Result<()> {
    let (host, reader) = (host(config).map_err(|error| error.to_string()), Reader::new(config));
    pipes.serve(|task| render(host.as_ref()?, &reader, task))
}

/// The master's host, with its grains collected once for all events, and no pillar.
fn host(config: &MasterConfig) -> saltire_modules::Result<Rc<Context>> {
    let host = orchestration::host(&runners::Context::unwatched(config.clone()), None)?;
    host.grains()?;
    host.set_pillar(Arc::default());
    Ok(host)
}

fn render(host: &Context, reader: &Reader, Task { file: name, tag, data }: Task) -> Reply {
    // A context of its own, so that imports are read afresh and no event leaves a trace for the next.
    let context = host.derive(Arc::clone(&host.config));
    let renderer = context.renderer().map_err(|error| error.to_string())?;
    let source = Source { saltenv: "base", path: &name, file: &fetch(&context, &name)? };
    let variables = map! { "tag" => tag, "data" => data };
    let chunks = saltire_state::read_reactions(&renderer, &source, &variables)
        .map_err(|errors| errors.join("\n"))?;
    Ok(chunks.into_iter().map(|(chunk, place)| reader.read(chunk, place)).collect())
}

fn fetch(context: &Context, name: &str) -> Result<File, String> {
    let local = if name.starts_with("salt://") {
        let arguments = Arguments { positional: vec![name.into()], keyword: Map::new() };
        match context.call("cp.cache_file", arguments).map_err(|error| error.to_string())? {
            Value::Str(path) => PathBuf::from(path),
            _ => return Err("there is no such file".into()),
        }
    } else {
        PathBuf::from(name)
    };
    Ok(File { content: fs::read(&local).map_err(|error| error.to_string())?, local })
}
