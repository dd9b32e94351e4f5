//! Reading the kernel's tables under `/proc`, and the units that they count in.

use std::fs;

use nix::unistd::{SysconfVar, sysconf};
use saltire_value::Map;

use crate::{Error, Result};

/// The kernel's `USER_HZ`, which is part of its interface.
const TICKS_PER_SECOND: f64 = 100.0;

/// For a system that does not say.
const USUAL_PAGE: i64 = 4096;

pub(super) fn read(path: &str) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::on(path.as_ref()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// What follows `name`, and a colon or a space, on its line.
pub(super) fn entry<'a>(table: &'a str, name: &str) -> Option<&'a str> {
    table.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix([':', ' ']))
}

pub(super) fn numbers(line: &str) -> Vec<i64> {
    line.split_whitespace().map_while(|word| word.parse().ok()).collect()
}

pub(super) fn count(table: &str, name: &str) -> i64 {
    entry(table, name).and_then(|line| numbers(line).first().copied()).unwrap_or_default()
}

pub(super) fn seconds(ticks: i64) -> f64 {
    ticks as f64 / TICKS_PER_SECOND
}

pub(super) fn page_size() -> i64 {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().map_or(USUAL_PAGE, |size| size as _)
}

/// To one decimal.
pub(super) fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 1000.0).round() / 10.0 } else { 0.0 }
}

/// Each column's name, its place in a row, and its unit.
pub(super) type Columns = [(&'static str, usize, i64)];

pub(super) fn totals(columns: &Columns, rows: &[Vec<i64>]) -> Map {
    let total = |place: usize| rows.iter().filter_map(|row| row.get(place)).sum::<i64>();
    columns.iter().map(|&(name, place, unit)| (name, total(place) * unit)).collect()
}
