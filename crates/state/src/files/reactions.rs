//! Reactor files, which are written as state files are.

use std::rc::Rc;

use saltire_render::{Renderer, Source};
use saltire_value::{Map, Value};

use crate::high::{High, Written};
use crate::origin::StateFile;
use crate::{Catalogue, Chunk, Errors};

/// A file's declarations in their order, each with lines that say where it was written.
///
/// As in Salt, those without an `order` go by their kinds and names, and not as they were written.
pub fn read_reactions(
    renderer: &Renderer,
    source: &Source,
    variables: &Map,
) -> Result<Vec<(Chunk, String)>, Errors> {
    let document = renderer.render_data(source, "", variables).map_err(|error| vec![error.0])?;
    let file = Rc::new(StateFile {
        url: source.path.to_owned(),
        source: String::from_utf8_lossy(&source.file.content).into_owned(),
        rendered: document.text,
        included_from: Vec::new(),
    });
    let written = Written::new(source.path, source.saltenv, file, &document.lines);
    let Value::Map(data) = document.data else {
        return Err(vec!["it does not render to a dictionary".into()]);
    };
    if let Some(key) =
        ["include", "extend", "exclude"].into_iter().find(|it| data.contains_key(*it))
    {
        let place = written.origin(&key.into()).describe("");
        return Err(vec![format!("A reactor file cannot use `{key}`{place}")]);
    }
    let mut errors = Errors::new();
    let high = High::read(data, &written, &mut errors);
    errors.extend(high.faults());
    if !errors.is_empty() {
        return Err(errors);
    }
    Ok(high.compile_as_written(&NoStates)?.placed_calls().collect())
}

struct NoStates;

impl Catalogue for NoStates {
    fn has_state(&self, _name: &str) -> bool {
        false
    }

    fn has_function(&self, _name: &str) -> bool {
        false
    }

    fn states(&self) -> Vec<String> {
        Vec::new()
    }

    fn functions(&self) -> Vec<String> {
        Vec::new()
    }
}
