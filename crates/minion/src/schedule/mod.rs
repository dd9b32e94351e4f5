//! The scheduler, which the minion and the master share.
//!
//! [`Agenda`] is told the time and says what is due: it has no clock and no disk. Each daemon drives
//! one, and saves its [`Records`] in a [`Store`] before it starts anything.

mod agenda;
pub(crate) mod book;
mod entry;
pub(crate) mod functions;
mod moment;
mod store;
#[cfg(test)]
mod tests;
mod timing;
mod track;

use std::sync::atomic::{AtomicI64, Ordering};

pub use agenda::{Agenda, Now, Records, Run, Status};
use jiff::{SignedDuration, Timestamp};
pub use store::Store;

/// `now`, or just after the last time given, so that each can name one job.
pub fn unique_time(now: Timestamp) -> Timestamp {
    static NEXT: AtomicI64 = AtomicI64::new(0);
    NEXT.fetch_max(now.as_microsecond(), Ordering::Relaxed);
    Timestamp::from_microsecond(NEXT.fetch_add(1, Ordering::Relaxed)).unwrap_or(now)
}

/// Stops at the ends of time, which a wrong clock or a wrong entry can reach.
fn shift(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(if by.is_negative() { Timestamp::MIN } else { Timestamp::MAX })
}
