//! What rendering needs from the crates above it. An error is a message for the operator.

use std::path::PathBuf;

use saltire_value::{Map, Value};

use crate::Error;

/// The files of a state tree or of a pillar tree.
pub trait Tree {
    fn environments(&self) -> Result<Vec<String>, String>;

    /// Every file's path, sorted.
    fn list(&self, saltenv: &str) -> Result<Vec<String>, String>;

    /// `None` if there is no such file.
    fn read(&self, saltenv: &str, path: &str) -> Result<Option<File>, String>;

    /// What errors call a file.
    fn describe(&self, saltenv: &str, path: &str) -> String {
        match saltenv {
            "base" => format!("salt://{path}"),
            _ => format!("salt://{path}?saltenv={saltenv}"),
        }
    }
}

pub struct File {
    /// Where it lies on this host.
    pub local: PathBuf,
    pub content: Vec<u8>,
}

impl File {
    /// The content, which must be UTF-8. An error calls the file `name`.
    pub(crate) fn text(&self, name: &str) -> Result<&str, Error> {
        str::from_utf8(&self.content).map_err(|error| {
            let (valid, rest) = self.content.split_at(error.valid_up_to());
            let line = valid.split(|byte| *byte == b'\n').count();
            let cause = match rest {
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] if valid.is_empty() => {
                    "it is UTF-16".to_owned()
                }
                _ => format!("it has the byte 0x{}", hex::encode(&rest[..1])),
            };
            Error(format!("The file is not UTF-8 text: {cause}\n  in {name}, line {line}"))
        })
    }
}

/// What a template calls through `salt`.
pub trait Functions {
    fn has(&self, name: &str) -> bool;

    fn has_module(&self, module: &str) -> bool {
        self.names().iter().any(|name| name.split('.').next() == Some(module))
    }

    /// Whether a site's own function stands in for this built-in one.
    fn is_replaced(&self, _name: &str) -> bool {
        false
    }

    /// Gives what the script's function `run` returns.
    fn run_python(&self, script: &Script) -> Result<Value, String> {
        Err(format!("No Python can run here\n  in {}", script.name))
    }

    /// Every function's name.
    fn names(&self) -> Vec<String>;

    fn call(&self, name: &str, positional: Vec<Value>, keyword: Map) -> Result<Value, CallError>;

    /// The `gpg` renderer: `data`, with each PGP message in its values replaced by what it says.
    fn decrypt(&self, _data: Value) -> Result<Value, String> {
        Err("Nothing can be decrypted here".to_owned())
    }
}

/// A file for the `py` renderer.
pub struct Script<'a> {
    /// What errors call it.
    pub name: &'a str,
    /// Where it lies on this host.
    pub local: &'a str,
    pub text: &'a str,
    pub variables: &'a Map,
}

/// Why a function gave no result. Salt words the two in different ways.
pub enum CallError {
    /// It refused, or its work failed.
    Failed(String),
    /// What is any other exception in Salt, such as a `TypeError`.
    Raised(String),
}
