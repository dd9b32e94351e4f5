//! Target expressions, matched alike on master and minion.

mod compound;
mod error;
mod matcher;
pub mod networks;
mod nodegroup;
mod subnet;
mod target;

pub use error::Error;
pub use matcher::{Candidate, Matcher};
pub use target::{Target, TargetKind};
