use std::time::Duration;

/// Waits that double up to a limit. Each is cut by up to half, so that a fleet spreads out.
pub struct Backoff {
    first: Duration,
    longest: Duration,
    next: Duration,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Self {
        let first = first.max(Duration::from_millis(10));
        Self { first, longest: longest.max(first), next: first }
    }

    pub fn reset(&mut self) {
        self.next = self.first;
    }

    pub fn delay(&mut self) -> Duration {
        let delay = self.next.mul_f64(rand::random_range(0.5..=1.0));
        self.next = self.next.saturating_mul(2).min(self.longest);
        delay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_to_the_limit_and_start_over() {
        let mut backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(8));
        for _ in 0..2 {
            for ceiling in [2.0, 4.0, 8.0, 8.0] {
                assert!((ceiling / 2.0..=ceiling).contains(&backoff.delay().as_secs_f64()));
            }
            backoff.reset();
        }
    }
}
