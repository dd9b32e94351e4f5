//! Prometheus's text format.

use std::fmt::{Display, Write};
use std::time::Duration;

/// In seconds: from a ping to a long state run.
const BOUNDS: [f64; 10] = [0.01, 0.05, 0.25, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0];

/// Every name gets `saltire_` in front. Labels are the program's own words, and never a peer's.
#[derive(Default)]
pub struct Metrics(String);

#[derive(Clone, Default)]
pub struct Histogram {
    within: [u64; BOUNDS.len()],
    count: u64,
    sum: Duration,
}

impl Histogram {
    pub fn observe(&mut self, time: Duration) {
        let buckets = self.within.iter_mut().zip(BOUNDS);
        buckets.for_each(|(count, bound)| *count += u64::from(time.as_secs_f64() <= bound));
        (self.count, self.sum) = (self.count + 1, self.sum.saturating_add(time));
    }
}

impl Metrics {
    /// One whose name ends in `_total` is a counter, and any other a gauge.
    pub fn add(&mut self, name: &str, help: &str, value: impl Display) {
        self.declare(name, help);
        self.sample(name, value);
    }

    /// The same, with a value for each value of one label.
    pub fn add_by<'a>(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        values: impl IntoIterator<Item = (&'a str, usize)>,
    ) {
        self.declare(name, help);
        for (key, value) in values {
            self.sample(format_args!("{name}{{{label}=\"{key}\"}}"), value);
        }
    }

    pub fn add_histogram(
        &mut self,
        name: &str,
        help: &str,
        Histogram { within, count, sum }: &Histogram,
    ) {
        self.declare_as("histogram", name, help);
        let bounds = BOUNDS.iter().map(ToString::to_string).chain(["+Inf".into()]);
        for (bound, count) in bounds.zip(within.iter().chain([count])) {
            self.sample(format_args!("{name}_bucket{{le=\"{bound}\"}}"), count);
        }
        self.sample(format_args!("{name}_sum"), sum.as_secs_f64());
        self.sample(format_args!("{name}_count"), count);
    }

    pub(super) fn into_text(self) -> String {
        self.0
    }

    fn declare(&mut self, name: &str, help: &str) {
        self.declare_as(if name.ends_with("_total") { "counter" } else { "gauge" }, name, help);
    }

    fn declare_as(&mut self, kind: &str, name: &str, help: &str) {
        writeln!(self.0, "# HELP saltire_{name} {help}\n# TYPE saltire_{name} {kind}").ok();
    }

    fn sample(&mut self, name: impl Display, value: impl Display) {
        writeln!(self.0, "saltire_{name} {value}").ok();
    }
}
