//! What Python does with a value. Salt's output and users' templates depend on every detail.

mod encoding;
mod order;
mod pretty;
mod repr;
mod text;

pub use encoding::{base64_lines, from_base64};
pub use order::{compare, sorted_entries};
pub use pretty::{Shape, pformat};
pub use repr::{float_repr, repr, str};
pub use text::{is_space, lines_with_ends, split_lines};
