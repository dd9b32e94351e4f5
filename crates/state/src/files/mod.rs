//! Finding and rendering the state files of a run.

mod gather;
mod listing;
mod reactions;
mod top;

pub use gather::{gather, gather_text};
pub use reactions::read_reactions;
pub use top::Top;

/// Names or globs of state files, by environment.
pub type Matches = indexmap::IndexMap<String, Vec<String>>;
