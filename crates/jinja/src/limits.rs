//! The bounds on what a template can do.

use std::cell::Cell;
use std::ops::Deref;
use std::time::{Duration, Instant};

use saltire_value::MAX_DEPTH;

use crate::{Error, Result};

/// Tags within tags, and brackets within brackets.
pub const MAX_NESTING: usize = 100;
/// Operators, filters and look-ups applied one to the result of another.
pub const MAX_CHAIN: usize = 400;
/// Macro calls, includes, imports, blocks and recursive loops that are open at once.
pub const MAX_RECURSION: usize = 250;
/// The length of a `range`, as in Jinja2's sandbox.
pub const MAX_RANGE: usize = 100_000;
/// The items in a list or a dict, and those visited to compare or convert one value.
pub const MAX_ITEMS: usize = 5_000_000;
/// The bytes in a string, in a template's output, and in all the strings of a value made into data.
pub const MAX_TEXT: usize = 64 << 20;
/// The digits that a float is formatted with.
pub const MAX_PRECISION: usize = 10_000;
/// Turns of loops and calls of macros and templates in one session.
pub const MAX_STEPS: usize = 100_000_000;
/// The bytes that the process may have resident. The other limits bound one value, and this their sum.
pub const MAX_MEMORY: usize = 2 << 30;

/// A value of fewer bytes or items is too small to be worth a look at the memory.
const SIZEABLE: usize = 16 << 10;

pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT {
        fail!(Limit, "text is longer than the limit of {MAX_TEXT} bytes");
    }
    if bytes < SIZEABLE { Ok(()) } else { check_memory() }
}

pub fn check_items(count: usize) -> Result<()> {
    if count > MAX_ITEMS {
        fail!(Limit, "a value has more items than the limit of {MAX_ITEMS}");
    }
    if count < SIZEABLE { Ok(()) } else { check_memory() }
}

/// Asks the kernel, but not more often than memory can grow by much.
pub(crate) fn check_memory() -> Result<()> {
    thread_local!(static LAST_LOOK: Cell<Instant> = Cell::new(Instant::now()));
    if LAST_LOOK.get().elapsed() < Duration::from_millis(20) {
        return Ok(());
    }
    LAST_LOOK.set(Instant::now());
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let resident =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next());
    if resident
        .and_then(|it| it.parse().ok())
        .is_some_and(|kilobytes: usize| kilobytes > MAX_MEMORY >> 10)
    {
        fail!(Limit, "rendering takes more memory than the limit of {MAX_MEMORY} bytes");
    }
    Ok(())
}

pub(crate) fn push_text(out: &mut String, text: &str) -> Result<()> {
    check_text(out.len() + text.len())?;
    out.push_str(text);
    Ok(())
}

pub(crate) fn repeat_text(text: &str, times: usize) -> Result<String> {
    check_text(text.len().saturating_mul(times))?;
    Ok(text.repeat(times))
}

pub(crate) fn integer_overflow() -> Error {
    error!(Limit, "an integer is larger than the limit of 128 bits")
}

/// Runs `work` with enough stack for any walk over one value, whatever thread this is.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, work)
}

/// Bounds a walk over values, which may hold themselves, or one list many times over.
#[derive(Default)]
pub struct Walk {
    depth: usize,
    visited: usize,
}

impl Walk {
    /// Goes into a container of `items` items.
    pub fn enter<T>(
        &mut self,
        items: usize,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_DEPTH {
            fail!(Limit, "a value is nested deeper than the limit of {MAX_DEPTH} levels");
        }
        self.visited += items;
        check_items(self.visited)?;
        self.depth += 1;
        let result = with_stack(|| work(self));
        self.depth -= 1;
        result
    }
}

/// Holds values that may be nested to any depth, and drops them without overflowing the stack.
#[derive(Default)]
pub(crate) struct Deep<T: Default>(pub T);

impl<T: Default> Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Default> Drop for Deep<T> {
    fn drop(&mut self) {
        let content = std::mem::take(&mut self.0);
        with_stack(|| drop(content));
    }
}
