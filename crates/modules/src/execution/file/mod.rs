//! Local files: their names, owners and content.

mod content;
mod edit;
mod find;
mod inspect;
mod names;
mod owners;
mod tree;

use std::path::Path;

use saltire_value::Value;

use crate::files::expand_user;
use crate::function::Function;
use crate::{Context, Error, Result};

pub fn functions() -> Vec<Function<Context>> {
    [
        content::functions(),
        edit::functions(),
        find::functions(),
        inspect::functions(),
        names::functions(),
        owners::functions(),
        tree::functions(),
    ]
    .concat()
}

/// `path` with `~` expanded. Salt has a different `complaint` in each function if it is relative.
fn absolute(path: &str, complaint: &str) -> Result<String> {
    let path = expand_user(path);
    if path.starts_with('/') { Ok(path) } else { Err(Error::Invocation(complaint.to_owned())) }
}

fn text_of(path: &Path) -> Value {
    Value::text_or_bytes(path.as_os_str().as_encoded_bytes().to_vec())
}
