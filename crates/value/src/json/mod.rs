//! JSON as Python's `json` module reads and writes it.

mod read;
mod write;

pub use read::load;
pub use write::{Format, dump, dump_with};

pub use crate::syntax_error::SyntaxError as Error;
