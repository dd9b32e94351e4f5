//! JSON as Python's `json` module reads and writes it.

mod read;
mod write;

pub use read::{Error, load};
pub use write::{Format, dump, dump_with};
