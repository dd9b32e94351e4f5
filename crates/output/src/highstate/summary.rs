//! The counts that end a host's results.

use saltire_value::{Value, python};

use super::compress;
use super::entry::Entry;
use crate::{Color, Style};

#[derive(Default)]
pub(super) struct Summary {
    succeeded: u64,
    failed: u64,
    pending: u64,
    /// Those whose result is none of the three.
    other: u64,
    pub(super) changed: u64,
    /// Of those shown in full.
    pub(super) warnings: u64,
    serial_ms: f64,
    longest_parallel_ms: f64,
}

impl Summary {
    pub(super) fn count(&mut self, entry: &Entry, has_changes: bool, compresses: bool) {
        let group = compress::group(entry).filter(|_| compresses);
        let (states, changed) = group.unwrap_or((1, 1));
        *match entry.result {
            Value::Bool(true) | Value::Int(1) => &mut self.succeeded,
            Value::Bool(false) | Value::Int(0) => &mut self.failed,
            Value::Null => &mut self.pending,
            _ => &mut self.other,
        } += states;
        self.changed += if has_changes { changed } else { 0 };
        let took = entry.get("duration").and_then(milliseconds).unwrap_or(0.0);
        if entry.get("__parallel__").is_some() {
            self.longest_parallel_ms = self.longest_parallel_ms.max(took);
        } else {
            self.serial_ms += took;
        }
    }

    pub(super) fn lines(&self, host: &str, style: &Style) -> Vec<String> {
        let Self { succeeded, failed, pending, other, warnings, .. } = *self;
        let largest = [succeeded, failed, pending, other, warnings].into_iter().max();
        let digits = largest.and_then(u64::checked_ilog10).map_or(0, |log| log as usize + 1);
        let width = "Succeeded: ".len() + digits;
        let rule = "-".repeat(width);
        let row = |color, label: &str, count: String| {
            let room = width - label.len() - 2;
            style.paint(color, format_args!("{label}: {count:>room$}"))
        };
        let (passed, total) = (succeeded + pending, succeeded + pending + failed + other);
        let failure_color = if failed > 0 { Color::Red } else { Color::Cyan };

        let mut lines = vec![
            style.paint(Color::Cyan, format_args!("\nSummary for {host}\n{rule}")),
            row(Color::Green, "Succeeded", passed.to_string()) + &self.changes(style),
            row(failure_color, "Failed", failed.to_string()),
        ];
        if style.states.percentages && total > 0 {
            let share = |count| python::float_repr(rounded(count as f64 / total as f64 * 100.0, 2));
            lines.push(row(Color::Green, "Success %", share(passed)));
            lines.push(row(failure_color, "Failure %", share(failed)));
        }
        lines
            .extend((warnings > 0).then(|| row(Color::LightRed, "Warnings", warnings.to_string())));
        let room = width - 7;
        lines.push(
            style.paint(Color::Cyan, format_args!("{rule}\nTotal states run: {total:>room$}")),
        );
        if style.states.profile {
            let (took, room) = (self.serial_ms + self.longest_parallel_ms, width - 5);
            let (took, unit) = if took > 999.0 { (took / 1000.0, "s") } else { (took, "ms") };
            lines.push(
                style.paint(Color::Cyan, format_args!("Total run time: {took:>room$.3} {unit}")),
            );
        }
        lines
    }

    fn changes(&self, style: &Style) -> String {
        let counts = [
            (Color::LightYellow, "unchanged", self.pending),
            (Color::Green, "changed", self.changed),
        ];
        let shown = counts.into_iter().filter(|(.., count)| *count > 0);
        let shown: Vec<_> = shown
            .map(|(color, label, count)| style.paint(color, format_args!("{label}={count}")))
            .collect();
        if shown.is_empty() { String::new() } else { format!(" ({})", shown.join(", ")) }
    }
}

fn milliseconds(duration: &Value) -> Option<f64> {
    duration.as_number().or_else(|| duration.as_str()?.split(" ms").next()?.trim().parse().ok())
}

/// Python's `round`, which goes by the number's exact decimal digits.
pub(super) fn rounded(number: f64, places: usize) -> f64 {
    format!("{number:.places$}").parse().unwrap_or(number)
}
