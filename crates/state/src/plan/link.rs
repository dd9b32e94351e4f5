//! Finding the states that each requisite names.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use saltire_value::pattern::Glob;
use saltire_value::{Value, python};

use super::{Graph, target_of};
use crate::keywords::Requisite;
use crate::origin::{Origin, suggestion};
use crate::{Chunk, Errors};

/// Chunks by kind (a module, `id` or `sls`) and then by name.
struct Index(IndexMap<String, IndexMap<String, IndexSet<usize>>>);

pub(super) fn link(
    chunks: &[Chunk],
    origins: &[Origin],
    files: &HashSet<String>,
) -> (Graph, Errors) {
    let index = Index::new(chunks, files);
    let mut graph = Graph::new(chunks.len());
    let mut errors = Errors::new();
    for (dependent, (chunk, origin)) in chunks.iter().zip(origins).enumerate() {
        let mut entries = Requisite::ALL.into_iter().flat_map(|requisite| {
            chunk.each(requisite.keyword()).iter().map(move |entry| (requisite, target_of(entry)))
        });
        let linked = entries.try_for_each(|(requisite, (kind, name))| {
            let keyword = requisite.keyword();
            let subject = || format!("in state [{}] in SLS [{}]", chunk.name(), chunk.sls());
            let name = match name {
                Value::Null => return Ok(()),
                Value::Str(name) => name,
                other => {
                    let (subject, place) = (subject(), origin.describe(&python::str(other)));
                    return Err(format!("Requisite [{keyword}: {kind}] {subject} must have a string as the value{place}"));
                }
            };
            let targets = index.find(&kind, name).ok_or_else(|| {
                format!(
                    "Referenced state does not exist for requisite [{keyword}: ({kind}: {name})] {}{}{}",
                    subject(),
                    origin.describe(&format!(" {name}")),
                    index.suggest(&kind, name)
                )
            })?;
            targets.into_iter().for_each(|target| graph.add(dependent, requisite, target));
            Ok(())
        });
        errors.extend(linked.err());
    }
    (graph, errors)
}

impl Index {
    /// A file that declares nothing can be required all the same.
    fn new(chunks: &[Chunk], files: &HashSet<String>) -> Self {
        let mut index = Self(IndexMap::new());
        for (position, chunk) in chunks.iter().enumerate() {
            for kind in [chunk.module(), "id"] {
                for name in [chunk.name(), chunk.id()] {
                    index.slot(kind, name).insert(position);
                }
            }
            let includers = chunk.each("__sls_included_from__").iter().map(python::str);
            for sls in [chunk.sls().to_owned()].into_iter().chain(includers) {
                index.slot("sls", sls).insert(position);
            }
        }
        files.iter().for_each(|sls| _ = index.slot("sls", sls.clone()));
        index
    }

    fn slot(&mut self, kind: &str, name: String) -> &mut IndexSet<usize> {
        self.0.entry(kind.to_owned()).or_default().entry(name).or_default()
    }

    /// `None` if the target stands for nothing.
    fn find(&self, kind: &str, name: &str) -> Option<Vec<usize>> {
        let by_name = self.0.get(kind)?;
        let exact = || Some(by_name.get(name)?.iter().copied().collect());
        if !name.contains(['*', '?', '[', ']']) {
            return exact();
        }
        let glob = Glob::new(name);
        let matching = by_name.iter().filter(|(name, _)| glob.matches(name));
        let found: Vec<_> = matching.flat_map(|(_, chunks)| chunks).copied().collect();
        match found[..] {
            // A command such as `[ -f x ]` is a name that, as a glob, does not match itself.
            [] if kind != "sls" => exact(),
            _ => Some(found),
        }
    }

    fn suggest(&self, kind: &str, name: &str) -> String {
        let is_module = |other: &str| !matches!(other, "id" | "sls");
        let holder =
            self.0.iter().find(|(other, names)| is_module(other) && names.contains_key(name));
        match holder {
            Some((module, _)) => format!("\n  Did you mean '{module}: {name}'?"),
            None => suggestion(name, self.0.get(kind).into_iter().flat_map(IndexMap::keys)),
        }
    }
}
