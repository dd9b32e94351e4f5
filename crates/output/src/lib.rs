//! Salt's outputters: results as an operator or a script sees them.

mod documents;
mod highstate;
mod key;
mod lines;
mod nested;
mod outputter;
mod style;
mod terminal;
#[cfg(test)]
mod tests;

pub use highstate::{BadLayout, Layout, StateDisplay, Tabular};
pub use outputter::{Outputter, Unavailable};
use style::Color;
pub use style::{Indent, Style};
