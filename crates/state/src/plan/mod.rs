//! The chunks of a run, what each depends on, and the order that follows.

mod graph;
mod link;
mod order;
pub(crate) mod preflight;

use std::collections::HashSet;

use indexmap::IndexMap;
use saltire_value::{Value, python};

pub(crate) use self::graph::{Graph, Node};
use crate::origin::Origin;
use crate::{Chunk, Errors};

/// The functions that a minion has, by their full names.
pub trait Catalogue {
    fn has_state(&self, name: &str) -> bool;
    fn has_function(&self, name: &str) -> bool;
    fn states(&self) -> Vec<String>;
    fn functions(&self) -> Vec<String>;
}

pub struct Plan {
    pub(crate) chunks: Vec<Chunk>,
    origins: Vec<Origin>,
    pub(crate) graph: Graph,
    /// Each node comes after all that it depends on.
    pub(crate) order: Vec<Node>,
}

impl Plan {
    pub(crate) fn new(
        declared: Vec<(Chunk, Origin)>,
        files: &HashSet<String>,
        catalogue: &dyn Catalogue,
    ) -> Result<Self, Errors> {
        // Entries of `names` can differ and yet share a tag, and so a result. The last one runs.
        let by_tag: IndexMap<_, _> = declared.into_iter().map(|it| (it.0.tag(), it)).collect();
        let (mut chunks, origins): (Vec<_>, Vec<_>) = by_tag.into_values().unzip();
        chunks.iter_mut().for_each(|chunk| demote_watches(chunk, catalogue));

        let (graph, mut errors) = link::link(&chunks, &origins, files);
        for (index, chunk) in chunks.iter_mut().enumerate() {
            if graph.has_prereq(index) {
                chunk.0.insert("__prerequiring__", true);
            }
            if graph.contains(Node::Probe(index)) {
                chunk.0.insert("__prereq__", true);
            }
        }
        let order = order::sort(&graph, &mut chunks).unwrap_or_else(|| {
            errors.push(graph.describe_cycle(&chunks, &origins));
            Vec::new()
        });
        if errors.is_empty() { Ok(Self { chunks, origins, graph, order }) } else { Err(errors) }
    }

    /// The chunks in their order. One that a `prereq` names comes twice: for its dry run, and in earnest.
    pub fn low_data(&self) -> impl Iterator<Item = &Chunk> {
        self.order.iter().map(|node| &self.chunks[node.chunk()])
    }

    /// Each chunk once, in order, with lines that say where it was written.
    pub(crate) fn placed_calls(&self) -> impl Iterator<Item = (Chunk, String)> {
        let calls = self.order.iter().filter(|node| matches!(node, Node::Run(_)));
        calls.map(|it| (self.chunks[it.chunk()].clone(), self.origins[it.chunk()].describe("")))
    }

    /// Keeps only the states with this id, and what they depend on. Says whether there is any.
    pub fn narrow_to(&mut self, id: &str) -> bool {
        let is_wanted =
            |node: &Node| matches!(node, Node::Run(_)) && self.chunks[node.chunk()].id() == id;
        self.order = self.graph.with_dependencies(self.order.iter().copied().filter(is_wanted));
        for chunk in &mut self.chunks {
            chunk.0.retain(|key, _| !matches!(key.as_str(), Some("listen" | "listen_in")));
        }
        !self.order.is_empty()
    }
}

/// For a module that cannot react to a change, to watch is to require.
fn demote_watches(chunk: &mut Chunk, catalogue: &dyn Catalogue) {
    for (watch, require) in [("watch", "require"), ("watch_any", "require_any")] {
        if chunk.get(watch).is_some()
            && !catalogue.has_state(&format!("{}.mod_watch", chunk.module()))
        {
            let targets = [chunk.each(require), chunk.each(watch)].concat();
            chunk.0.insert(require, targets);
            chunk.0.remove(watch);
        }
    }
}

/// The kind and the name in an entry of a requisite's list. A bare one is of the kind `id`.
pub(crate) fn target_of(entry: &Value) -> (String, &Value) {
    match entry.as_map().and_then(|map| map.first()) {
        Some((kind, name)) => (python::str(kind), name),
        None => ("id".to_owned(), entry),
    }
}
