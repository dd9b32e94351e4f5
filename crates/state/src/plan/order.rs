//! Salt's order: of the states whose requisites have run, the one with the lowest `order` is next.
//! A state counts as no later than those that depend on it directly.

use std::cmp::{Ordering, Reverse};
use std::collections::{BinaryHeap, HashMap};

use saltire_value::Value;

use super::{Graph, Node};
use crate::Chunk;

/// How far beyond the highest number `last` lies. Negative numbers count back from there.
const LAST: i64 = 1_000_000;

/// Gives each chunk its final `order`. `None` if there is a cycle.
pub(super) fn sort(graph: &Graph, chunks: &mut [Chunk]) -> Option<Vec<Node>> {
    let numbers = chunks.iter().filter_map(|chunk| chunk.get("order")?.as_int());
    let unnumbered =
        numbers.fold(1, |cap, order| if order >= cap { order.saturating_add(100) } else { cap });
    let mut waiting: HashMap<_, _> =
        graph.nodes().map(|node| (node, graph.dependencies(node).count())).collect();
    let mut ready = BinaryHeap::new();
    for node in graph.nodes().filter(|node| waiting[node] == 0) {
        ready.push(Reverse(Rank::of(node, graph, chunks, unnumbered)));
    }
    let mut order = Vec::new();
    while let Some(Reverse(Rank { node, .. })) = ready.pop() {
        order.push(node);
        for (dependent, _) in graph.dependents(node) {
            let count = waiting.get_mut(&dependent)?;
            *count -= 1;
            if *count == 0 {
                ready.push(Reverse(Rank::of(dependent, graph, chunks, unnumbered)));
            }
        }
    }
    (order.len() == waiting.len()).then_some(order)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    earliest: Number,
    own: Number,
    label: String,
    tag: String,
    node: Node,
}

impl Rank {
    fn of(node: Node, graph: &Graph, chunks: &mut [Chunk], unnumbered: i64) -> Self {
        let own = settle(&mut chunks[node.chunk()], unnumbered);
        let (mut earliest, mut heaviest) = (own, None);
        for (dependent, kind) in graph.dependents(node) {
            if heaviest <= Some(kind) {
                heaviest = Some(kind);
                let order = chunks[dependent.chunk()].get("order");
                earliest = order.map_or(earliest, |order| {
                    earliest.min(as_float(&numeric(Some(order), unnumbered)))
                });
            }
        }
        let chunk = &chunks[node.chunk()];
        let label = [chunk.module(), &chunk.name(), chunk.function()].concat();
        Self { earliest: Number(earliest), own: Number(own), label, tag: chunk.tag(), node }
    }
}

fn numeric(order: Option<&Value>, unnumbered: i64) -> Value {
    match order {
        Some(number @ (Value::Int(_) | Value::Float(_))) => number.clone(),
        Some(Value::Str(word)) if word == "first" => 0.into(),
        Some(Value::Str(word)) if word == "last" => unnumbered.saturating_add(LAST).into(),
        _ => unnumbered.into(),
    }
}

fn as_float(order: &Value) -> f64 {
    order.as_number().unwrap_or_default()
}

/// Makes `order` a number that is not negative, with the position among `names` as its fraction.
fn settle(chunk: &mut Chunk, unnumbered: i64) -> f64 {
    let mut order = numeric(chunk.get("order"), unnumbered);
    if let Some(position) = chunk.0.remove("name_order") {
        order = (as_float(&order) + as_float(&position) / 10_000.0).into();
    }
    let last = unnumbered.saturating_add(LAST);
    let order = match order {
        Value::Int(number) if number < 0 => Value::Int(number + i128::from(last)),
        Value::Float(number) if number < 0.0 => (number + last as f64).into(),
        other => other,
    };
    let number = as_float(&order);
    chunk.0.insert("order", order);
    number
}

#[derive(PartialEq)]
struct Number(f64);

impl Eq for Number {}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
