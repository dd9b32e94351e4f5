//! Turning a tree's files into text and data: renderer pipes, and Jinja as Salt sets it up.

mod error;
mod excerpt;
mod host;
mod jinja;
pub mod pillar;
mod pipe;
mod renderer;
mod top;
mod twister;

pub use error::{Error, Result};
pub use host::{CallError, File, Functions, Script, Tree};
pub use jinja::{Outliner, implied_options, merge_data, places};
pub use pipe::{Pipe, RENDERERS, shebang};
pub use renderer::{Document, Renderer, Sls, Source};
pub use twister::Twister;
