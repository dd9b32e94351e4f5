//! ZMTP on tokio, and requests that are paired with their replies.

mod backoff;
mod bus;
mod error;
mod outbox;
mod pending;
pub mod sealed;
mod socket;
pub mod zmtp;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backoff::Backoff;
pub use bus::BusSockets;
pub use error::Error;
pub use outbox::Outbox;
pub use pending::{Pending, stray_replies};
pub use socket::{Route, accept, is_closed, listen, listen_locally, retry_accept};

/// Locks a mutex. A panic elsewhere must cost one request, not everything that shares its lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
