//! The fuzz targets, on their seeds, on all that fuzzing has found, and on seeded changes to those.

use std::fs;
use std::panic::catch_unwind;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[path = "../fuzz/targets.rs"]
mod targets;

const ROUNDS: usize = 10_000;

#[test]
fn of_zmtp() {
    shake("zmtp", targets::zmtp);
}

#[test]
fn of_envelopes() {
    shake("envelopes", targets::envelopes);
}

#[test]
fn of_yaml() {
    shake("yaml", targets::yaml);
}

#[test]
fn of_jinja() {
    shake("jinja", targets::jinja);
}

#[test]
fn of_targets() {
    shake("targets", targets::targets);
}

fn shake(name: &str, target: fn(&[u8])) {
    let folder = fs::read_dir(format!("{}/tests/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR")));
    let mut seeds: Vec<_> =
        folder.unwrap().map(|file| fs::read(file.unwrap().path()).unwrap()).collect();
    seeds.sort();
    let mut rng =
        StdRng::seed_from_u64(std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap()));
    let changed = (0..ROUNDS).map(|_| change(&seeds, &mut rng));
    for input in seeds.iter().cloned().chain(changed) {
        assert!(catch_unwind(|| target(&input)).is_ok(), "{}", input.escape_ascii());
    }
}

/// A seed in which a few spans have been replaced, by a byte or by a span of another.
fn change(seeds: &[Vec<u8>], rng: &mut StdRng) -> Vec<u8> {
    let span = |bytes: &[u8], rng: &mut StdRng| {
        let start = rng.random_range(0..=bytes.len());
        start..bytes.len().min(start + rng.random_range(0..8))
    };
    let mut input = seeds.choose(rng).unwrap().clone();
    for _ in 0..rng.random_range(1..4) {
        let other = seeds.choose(rng).unwrap();
        let new = if rng.random() { vec![rng.random()] } else { other[span(other, rng)].to_vec() };
        input.splice(span(&input, rng), new);
    }
    input
}
