use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use saltire_value::{map, python};

use crate::Chunk;
use crate::keywords::Requisite;
use crate::origin::Origin;

/// A step of a run, with the index of its chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Node {
    Run(usize),
    /// The dry run that tells a `prereq` whether the state would change anything.
    Probe(usize),
}

impl Node {
    pub(crate) fn chunk(self) -> usize {
        let (Self::Run(index) | Self::Probe(index)) = self;
        index
    }
}

type Edges = IndexMap<Node, IndexSet<Requisite>>;

/// Edges keep the order in which they were added, because Salt's ordering depends on it.
#[derive(Default)]
pub(crate) struct Graph(IndexMap<Node, Neighbours>);

#[derive(Default)]
struct Neighbours {
    dependencies: Edges,
    dependents: Edges,
}

fn flat(edges: &Edges) -> impl Iterator<Item = (Node, Requisite)> {
    edges.iter().flat_map(|(node, kinds)| kinds.iter().map(|kind| (*node, *kind)))
}

impl Graph {
    pub(super) fn new(chunks: usize) -> Self {
        Self((0..chunks).map(|index| (Node::Run(index), Neighbours::default())).collect())
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> {
        self.0.keys().copied()
    }

    pub(super) fn contains(&self, node: Node) -> bool {
        self.0.contains_key(&node)
    }

    pub(crate) fn dependencies(&self, node: Node) -> impl Iterator<Item = (Node, Requisite)> {
        self.0.get(&node).into_iter().flat_map(|it| flat(&it.dependencies))
    }

    pub(super) fn dependents(&self, node: Node) -> impl Iterator<Item = (Node, Requisite)> {
        self.0.get(&node).into_iter().flat_map(|it| flat(&it.dependents))
    }

    pub(super) fn has_prereq(&self, chunk: usize) -> bool {
        self.dependencies(Node::Run(chunk)).any(|(_, kind)| kind == Requisite::Prereq)
    }

    /// Makes the chunk `dependent` depend on the chunk `target`.
    pub(super) fn add(&mut self, dependent: usize, kind: Requisite, target: usize) {
        let mut from = Node::Run(target);
        if kind == Requisite::Prereq {
            from = self.probe_of(target);
            self.connect(Node::Run(dependent), Requisite::Require, Node::Run(target));
        }
        if self.contains(Node::Probe(dependent)) {
            self.connect(from, kind, Node::Probe(dependent));
        }
        self.connect(from, kind, Node::Run(dependent));
    }

    /// A probe waits for what its state waits for, other than the states that asked for it.
    fn probe_of(&mut self, chunk: usize) -> Node {
        let probe = Node::Probe(chunk);
        if !self.contains(probe) {
            self.0.insert(probe, Neighbours::default());
            let inherited: Vec<_> = self.dependencies(Node::Run(chunk)).collect();
            for (node, kind) in inherited.into_iter().filter(|(_, kind)| *kind != Requisite::Prereq)
            {
                self.connect(node, kind, probe);
            }
        }
        probe
    }

    fn connect(&mut self, first: Node, kind: Requisite, then: Node) {
        self.0.entry(first).or_default().dependents.entry(then).or_default().insert(kind);
        self.0.entry(then).or_default().dependencies.entry(first).or_default().insert(kind);
    }

    /// These nodes, each after all that it depends on.
    pub(super) fn with_dependencies(&self, wanted: impl Iterator<Item = Node>) -> Vec<Node> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        for start in wanted {
            let mut path = Vec::new();
            path.extend(seen.insert(start).then(|| (start, self.dependencies(start))));
            while let Some((node, rest)) = path.last_mut() {
                match rest.find(|(next, _)| seen.insert(*next)) {
                    Some((next, _)) => path.push((next, self.dependencies(next))),
                    None => {
                        order.push(*node);
                        path.pop();
                    }
                }
            }
        }
        order
    }

    /// The edges of the first cycle, as `(first, kind, then)`.
    fn cycle(&self) -> Vec<(Node, Requisite, Node)> {
        let mut finished = HashSet::new();
        for start in self.nodes() {
            let mut edges = Vec::new();
            let mut path = IndexMap::from([(start, self.dependents(start))]);
            while let Some((&node, rest)) = path.last_mut() {
                let Some((next, kind)) = rest.find(|(next, _)| !finished.contains(next)) else {
                    finished.insert(node);
                    path.pop();
                    edges.pop();
                    continue;
                };
                edges.push((node, kind, next));
                if let Some(at) = path.get_index_of(&next) {
                    return edges.split_off(at);
                }
                path.insert(next, self.dependents(next));
            }
        }
        Vec::new()
    }

    pub(super) fn describe_cycle(&self, chunks: &[Chunk], origins: &[Origin]) -> String {
        let show = |chunk: &Chunk| {
            let mut shown = map! { "SLS" => chunk.sls(), "ID" => chunk.id() };
            if chunk.name() != chunk.id() {
                shown.insert("NAME", chunk.name());
            }
            python::repr(&shown.into())
        };
        let (mut edges, mut places) = (Vec::new(), String::new());
        for (first, kind, then) in self.cycle() {
            let (target, dependent) = (&chunks[first.chunk()], &chunks[then.chunk()]);
            let is_implied = kind == Requisite::Require && dependent.get("require").is_none();
            let keyword = if is_implied { "prereq" } else { kind.keyword() };
            edges.push(format!("({}, '{keyword}', {})", show(dependent), show(target)));
            places += &origins[then.chunk()].describe(keyword);
        }
        format!("Recursive requisites were found: {}{places}", edges.join(", "))
    }
}
