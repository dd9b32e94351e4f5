//! Salt's data, and the formats that it travels in.

pub mod args;
mod binary;
mod convert;
pub mod json;
mod map;
pub mod merge;
pub mod msgpack;
pub mod pattern;
pub mod python;
mod syntax_error;
pub mod traverse;
mod typed;
mod value;
pub mod yaml;

pub use binary::is_binary;
pub use map::Map;
pub use typed::{ShapeError, from_value, to_value};
pub use value::Value;

/// How deeply lists and maps may nest in any input. Code that recurses over a [`Value`] relies on it.
pub const MAX_DEPTH: usize = 200;
