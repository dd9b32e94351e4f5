//! Turning a tree's files into text and data: renderer pipes, and Jinja as Salt sets it up.

mod error;
mod host;
mod renderer;
mod top;

pub use error::{Error, Result};
pub use host::{File, Functions, Tree};
pub use renderer::{Document, Renderer, Sls, Source};
