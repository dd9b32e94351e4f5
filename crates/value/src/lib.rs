//! Salt's data, and the formats that it travels in.

mod convert;
mod map;
pub mod msgpack;
mod typed;
mod value;

pub use map::Map;
pub use typed::{ShapeError, from_value, to_value};
pub use value::Value;

/// How deeply lists and maps may nest in any input. Code that recurses over a [`Value`] relies on it.
pub const MAX_DEPTH: usize = 200;
