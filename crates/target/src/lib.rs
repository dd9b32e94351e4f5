//! Target expressions, matched alike on master and minion.

mod target;

pub use target::{Target, TargetKind};
