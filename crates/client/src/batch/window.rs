//! Whose turn it is in a batch. It is told the time, and touches nothing.

use std::collections::VecDeque;
use std::str::FromStr;
use std::time::{Duration, Instant};

use saltire_protocol::MinionId;

/// How many minions may work at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BatchSize {
    Count(usize),
    Percent(f64),
}

#[derive(Debug, thiserror::Error)]
#[error("'{0}' is not a batch size: give a number of minions (10) or a share of them (25%)")]
pub struct BadBatchSize(String);

impl FromStr for BatchSize {
    type Err = BadBatchSize;

    fn from_str(text: &str) -> Result<Self, BadBatchSize> {
        let size = if text.contains('%') {
            let percent = text.trim_matches('%').trim().parse::<f64>().ok();
            percent.filter(|percent| percent.is_finite()).map(Self::Percent)
        } else {
            let count = text.trim().parse::<i64>().ok();
            count.map(|count| Self::Count(count.try_into().unwrap_or(0)))
        };
        size.ok_or_else(|| BadBatchSize(text.to_owned()))
    }
}

impl BatchSize {
    /// Rounded down, but never to nothing.
    fn out_of(self, minions: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => (percent / 100.0 * minions as f64) as usize,
        }
        .max(1)
    }
}

pub(super) struct Window {
    size: usize,
    rest: Duration,
    pub waiting: VecDeque<MinionId>,
    pub working: usize,
    /// When each place that is still resting was left, oldest first.
    resting: VecDeque<Instant>,
}

impl Window {
    pub fn new(minions: Vec<MinionId>, size: BatchSize, rest: Duration) -> Self {
        let size = size.out_of(minions.len());
        Self { size, rest, waiting: minions.into(), working: 0, resting: VecDeque::new() }
    }

    /// Fills the places that are free.
    pub fn admit(&mut self, now: Instant) -> Vec<MinionId> {
        self.resting.retain(|left| now.duration_since(*left) < self.rest);
        let free = self.size.saturating_sub(self.working + self.resting.len());
        let admitted: Vec<_> = self.waiting.drain(..free.min(self.waiting.len())).collect();
        self.working += admitted.len();
        admitted
    }

    /// Undoes an admission.
    pub fn put_back(&mut self, admitted: Vec<MinionId>) {
        self.working = self.working.saturating_sub(admitted.len());
        admitted.into_iter().rev().for_each(|minion| self.waiting.push_front(minion));
    }

    pub fn leave(&mut self, places: usize, now: Instant) {
        self.working = self.working.saturating_sub(places);
        self.resting.extend(std::iter::repeat_n(now, places));
    }

    /// How long until a minion can be admitted, if no other leaves first.
    pub fn next_opening(&self, now: Instant) -> Option<Duration> {
        let left = self.resting.front().filter(|_| !self.waiting.is_empty())?;
        Some(self.rest.saturating_sub(now.duration_since(*left)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(names: &str) -> Vec<MinionId> {
        names.split_whitespace().map(|name| name.parse().unwrap()).collect()
    }

    #[test]
    fn a_size_is_a_count_or_a_share_and_at_least_one() {
        let of_ten = |text: &str| text.parse::<BatchSize>().map(|size| size.out_of(10)).ok();
        for (text, size) in
            [("3", 3), ("25%", 2), ("%50", 5), ("0.1%", 1), ("0", 1), ("-2", 1), ("200%", 20)]
        {
            assert_eq!(of_ten(text), Some(size), "{text}");
        }
        for bad in ["", "x", "1.5", "%", "1%1", "nan%"] {
            assert_eq!(of_ten(bad), None, "{bad}");
        }
    }

    #[test]
    fn each_minion_that_leaves_lets_one_more_in() {
        let now = Instant::now();
        let mut window = Window::new(ids("a b c d"), BatchSize::Count(2), Duration::ZERO);
        assert_eq!(window.admit(now), ids("a b"));
        assert_eq!(window.admit(now), []);
        window.leave(1, now);
        assert_eq!(window.admit(now), ids("c"));
        window.leave(2, now);
        assert_eq!(window.admit(now), ids("d"));
    }

    #[test]
    fn a_place_rests_before_it_is_filled_but_not_after_the_last_minion() {
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        let mut window = Window::new(ids("a b"), BatchSize::Count(1), 3 * second);
        assert_eq!(window.admit(start), ids("a"));
        window.leave(1, start);
        assert_eq!(window.admit(start + second), []);
        assert_eq!(window.next_opening(start + second), Some(2 * second));
        assert_eq!(window.admit(start + 3 * second), ids("b"));
        window.leave(1, start + 4 * second);
        assert_eq!(window.next_opening(start + 4 * second), None);
    }
}
