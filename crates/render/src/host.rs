//! What rendering needs from the crates above it. An error is a message for the operator.

use std::path::PathBuf;

use saltire_value::{Map, Value};

/// The files of a state tree or of a pillar tree.
pub trait Tree {
    fn environments(&self) -> Result<Vec<String>, String>;

    /// Every file's path, sorted.
    fn list(&self, saltenv: &str) -> Result<Vec<String>, String>;

    /// `None` if there is no such file.
    fn read(&self, saltenv: &str, path: &str) -> Result<Option<File>, String>;
}

pub struct File {
    /// Where it lies on this host.
    pub local: PathBuf,
    pub content: Vec<u8>,
}

/// What a template calls through `salt`.
pub trait Functions {
    fn has(&self, name: &str) -> bool;

    fn call(&self, name: &str, positional: Vec<Value>, keyword: Map) -> Result<Value, String>;
}
