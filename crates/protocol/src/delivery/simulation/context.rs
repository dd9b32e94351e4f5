//! What all nodes share: chance, time, the network and the oracle.

use std::fmt::{self, Write};
use std::ops::RangeInclusive;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::faults::Defect;
use super::network::Network;
use super::oracle::Oracle;
use crate::delivery::Ticket;

/// A tenth of a second.
pub type Tick = u32;

pub const MICROSECONDS_PER_TICK: i64 = 100_000;

pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn percent(&mut self, chance: u32) -> bool {
        self.0.random_ratio(chance, 100)
    }

    pub fn between(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.random_range(range)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(..count)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

pub struct Context {
    pub dice: Dice,
    pub now: Tick,
    pub network: Network,
    pub oracle: Oracle,
    defect: Option<Defect>,
    counter: u64,
    trace: Option<String>,
}

impl Context {
    pub fn new(seed: u64, defect: Option<Defect>) -> Self {
        let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(seed));
        let network = Network::new(Dice(Xoshiro256PlusPlus::from_rng(&mut dice.0)));
        // Some of its numbers become origins, of which the lowest are reserved.
        let counter = Ticket::OWN_ORIGIN;
        Self { dice, now: 0, network, oracle: Oracle::default(), defect, counter, trace: None }
    }

    pub fn traced(self) -> Self {
        Self { trace: Some(String::new()), ..self }
    }

    pub fn into_trace(self) -> String {
        self.trace.unwrap_or_default()
    }

    pub fn note(&mut self, who: impl fmt::Display, what: fmt::Arguments) {
        if let Some(trace) = &mut self.trace {
            writeln!(trace, "{:>4} {:<8} {what}", self.now, who.to_string()).unwrap();
        }
    }

    pub fn has(&self, defect: Defect) -> bool {
        self.defect == Some(defect)
    }

    /// A number higher than any before. It stands for a random id, or for a monotonic clock.
    pub fn fresh(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub fn after(&mut self, ticks: RangeInclusive<Tick>) -> Tick {
        self.now + self.dice.between(ticks)
    }

    pub fn advance(&mut self) {
        self.now += 1;
        self.network.now = self.now;
    }
}
