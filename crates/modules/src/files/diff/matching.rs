//! Pairing the lines of two files as Python's `difflib` does, so that the diffs are the same.
//!
//! It takes the longest run of lines that the two share, and does the same on each side of that.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

/// From this many lines on, one that makes up over 1% of the new file cannot start a match.
const POPULARITY_FROM: usize = 200;

/// The search is cubic at worst. After this many steps it only trims what the remaining stretches
/// share at their ends, which gives a longer diff that is still correct.
const STEPS: usize = 50_000_000;

/// Lines of the old file, and those that stand in their place. One side may be empty.
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The changes in order. At least one shared line lies between any two.
pub(super) fn changes<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<Change> {
    let mut matcher = Matcher::new(old, new);
    let mut found = Vec::new();
    let mut pending = vec![Change { old: 0..old.len(), new: 0..new.len() }];
    while let Some(stretch) = pending.pop() {
        let Run { old, new, length } = matcher.shared_run(&stretch);
        if length > 0 {
            let (old_end, new_end) = (stretch.old.end, stretch.new.end);
            pending.push(Change { old: old + length..old_end, new: new + length..new_end });
            pending.push(Change { old: stretch.old.start..old, new: stretch.new.start..new });
        } else if !(stretch.old.is_empty() && stretch.new.is_empty()) {
            found.push(stretch);
        }
    }
    found
}

/// Shared lines, by where they start in each file.
struct Run {
    old: usize,
    new: usize,
    length: usize,
}

struct Matcher {
    /// Each line as a number, which equal lines share.
    old: Vec<usize>,
    new: Vec<usize>,
    /// By a line's number, where the new file has it. Empty for a popular line.
    places: Vec<Vec<usize>>,
    /// By place in the new file, the latest run that ended there: its `row`, and its length.
    endings: Vec<(usize, usize)>,
    /// Counts the old lines visited, so that `endings` need never be cleared.
    row: usize,
    steps: usize,
}

impl Matcher {
    fn new<T: Eq + Hash>(old: &[T], new: &[T]) -> Self {
        let mut numbers = HashMap::new();
        let mut number = |line| {
            let next = numbers.len();
            *numbers.entry(line).or_insert(next)
        };
        let old: Vec<_> = old.iter().map(&mut number).collect();
        let new: Vec<_> = new.iter().map(&mut number).collect();
        let mut places = vec![Vec::new(); numbers.len()];
        for (place, line) in new.iter().enumerate() {
            places[*line].push(place);
        }
        if new.len() >= POPULARITY_FROM {
            places.iter_mut().filter(|all| all.len() > new.len() / 100 + 1).for_each(Vec::clear);
        }
        Self { endings: vec![(0, 0); new.len()], old, new, places, row: 0, steps: 0 }
    }

    fn shared_run(&mut self, within: &Change) -> Run {
        let start = Run { old: within.old.start, new: within.new.start, length: 0 };
        if let Some(run) = self.longest_run(within, start) {
            return self.widen(run, within);
        }
        let head = Run { old: within.old.start, new: within.new.start, length: 0 };
        let tail = Run { old: within.old.end, new: within.new.end, length: 0 };
        let head = self.widen(head, within);
        if head.length > 0 { head } else { self.widen(tail, within) }
    }

    /// Of equally long runs, the first in the old file and then in the new. `None` if out of steps.
    fn longest_run(&mut self, within: &Change, mut best: Run) -> Option<Run> {
        if within.new.is_empty() {
            return Some(best);
        }
        // A gap, so that no run continues one of the last search.
        self.row += 1;
        for old in within.old.clone() {
            let places = &self.places[self.old[old]];
            let first = places.partition_point(|place| *place < within.new.start);
            let end = places.partition_point(|place| *place < within.new.end);
            self.row += 1;
            self.steps += 1 + end - first;
            if self.steps > STEPS {
                return None;
            }
            // Backwards, so that each ending is read before it is overwritten.
            for &new in places[first..end].iter().rev() {
                let length = match new.checked_sub(1).map(|above| self.endings[above]) {
                    Some((row, length)) if row + 1 == self.row => length + 1,
                    _ => 1,
                };
                self.endings[new] = (self.row, length);
                let run = Run { old: old + 1 - length, new: new + 1 - length, length };
                if length > best.length || (length == best.length && run.old == best.old) {
                    best = run;
                }
            }
        }
        Some(best)
    }

    /// Adds the equal lines on both sides of a run, which are the popular ones.
    fn widen(&self, run: Run, within: &Change) -> Run {
        let is_equal = |(old, new): &(&usize, &usize)| old == new;
        let old = self.old[within.old.start..run.old].iter().rev();
        let new = self.new[within.new.start..run.new].iter().rev();
        let before = old.zip(new).take_while(is_equal).count();
        let old = self.old[run.old + run.length..within.old.end].iter();
        let new = self.new[run.new + run.length..within.new.end].iter();
        let after = old.zip(new).take_while(is_equal).count();
        Run { old: run.old - before, new: run.new - before, length: before + run.length + after }
    }
}
