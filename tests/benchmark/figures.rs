//! Taking measurements, and printing them as Markdown tables.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

const FEWEST_RUNS: usize = 7;
const SHORTEST_SAMPLING: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub enum Figure {
    Time(Duration),
    Bytes(u64),
}

impl Figure {
    pub fn over(self, other: Self) -> f64 {
        let amount = |figure| match figure {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(bytes) => bytes as f64,
        };
        amount(self) / amount(other)
    }
}

impl Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut amount, units) = match *self {
            Self::Time(time) => (time.as_secs_f64() * 1e6, ["µs", "ms", "s"]),
            Self::Bytes(bytes) => (bytes as f64, ["B", "KB", "MB"]),
        };
        let mut unit = units[0];
        for larger in &units[1..] {
            if amount >= 1000.0 {
                (amount, unit) = (amount / 1000.0, larger);
            }
        }
        let decimals = usize::from(amount < 100.0) + usize::from(amount < 10.0);
        write!(f, "{amount:.decimals$} {unit}")
    }
}

/// The median time of `run`, which is first run once to warm the caches.
pub fn typical(mut run: impl FnMut() -> Duration) -> Figure {
    run();
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < FEWEST_RUNS || start.elapsed() < SHORTEST_SAMPLING {
        times.push(run());
    }
    percentile(&mut times, 50)
}

pub fn percentile(times: &mut [Duration], rank: usize) -> Figure {
    times.sort();
    Figure::Time(times[(times.len() - 1) * rank / 100])
}

#[derive(Clone, Copy)]
pub enum Aim {
    AtLeast(f64),
    AtMost(f64),
    None,
}

impl Aim {
    /// Two cells: `amount`, and how it stands against this aim.
    pub fn judge(self, amount: f64, unit: &str) -> String {
        let verdict = match self {
            Self::AtLeast(aim) if amount < aim => format!("at least {aim}{unit}: **missed**"),
            Self::AtMost(aim) if amount > aim => format!("at most {aim}{unit}: **missed**"),
            Self::AtLeast(aim) => format!("at least {aim}{unit}"),
            Self::AtMost(aim) => format!("at most {aim}{unit}"),
            Self::None => String::new(),
        };
        let decimals = usize::from(amount < 20.0);
        format!("{amount:.decimals$}{unit} | {verdict}")
    }
}

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[&dyn Display]) {
    println!("| {} |", cells.iter().map(ToString::to_string).collect::<Vec<_>>().join(" | "));
}

/// A row of two figures, and the first as a multiple of the second.
pub fn compare(label: &str, [first, second]: [Figure; 2], aim: Aim) {
    row(&[&label, &first, &second, &aim.judge(first.over(second), "x")]);
}
