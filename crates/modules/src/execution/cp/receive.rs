//! The minion's end of `salt-cp`.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use saltire_value::{Map, Value, python};

use super::{make_folder, text};
use crate::files::{gunzip, replace};
use crate::{Context, Error, Result, function};

/// The most that one compressed chunk may hold.
const MAX_CHUNK: usize = 256 << 20;

/// Writes `files`, a dict of names and contents, to `dest`. This is what `salt-cp` calls.
#[function]
pub(super) fn recv(context: &Context, files: Map, dest: String) -> Value {
    let is_folder = Path::new(&dest).is_dir();
    if !is_folder && files.len() > 1 {
        return failure(
            context,
            format!("Several files cannot all be written to {dest}, which is not a folder"),
        );
    }
    let mut written = Map::new();
    for (name, content) in &files {
        let name = python::str(name);
        let name = base_name(&name);
        let path = if is_folder { Path::new(&dest).join(name) } else { dest.clone().into() };
        if name != base_name(&dest) && !path.parent().is_some_and(Path::is_dir) {
            return failure(context, "Destination unavailable");
        }
        let not_content = || Error::Invocation(format!("the content is a {}", content.type_name()));
        let result = content
            .as_bytes()
            .ok_or_else(not_content)
            .and_then(|bytes| overwrite(&path, None, bytes));
        if let Err(error) = &result {
            tracing::error!("Cannot write {}: {error}", path.display());
            context.set_retcode(1);
        }
        written.insert(text(path), result.is_ok());
    }
    written.into()
}

/// Writes one chunk, in base64, to `dest`; `None` makes a folder. `salt-cp --chunked` calls this.
#[function]
pub(super) fn recv_chunked(
    context: &Context,
    dest: String,
    chunk: Value,
    #[default(false)] append: bool,
    #[default(true)] compressed: bool,
    mode: Option<i64>,
) -> Value {
    let dest = Path::new(&dest);
    let result = match chunk {
        Value::Null if dest.is_file() => return failure(context, "Path exists and is a file"),
        Value::Null => make_folder(dest),
        chunk => decode(&chunk, compressed).and_then(|bytes| {
            dest.parent().filter(|folder| !folder.exists()).map(make_folder).transpose()?;
            if append {
                add(dest, &bytes)
            } else {
                overwrite(dest, mode.map(|mode| mode as u32), &bytes)
            }
        }),
    };
    result.map_or_else(|error| failure(context, error.to_string()), |()| true.into())
}

fn decode(chunk: &Value, compressed: bool) -> Result<Vec<u8>> {
    let encoded = chunk.as_bytes().map_or_else(|| python::str(chunk).into_bytes(), Vec::from);
    let bytes = STANDARD.decode(encoded).map_err(Error::during("The chunk is not base64"))?;
    if compressed {
        gunzip(&bytes, MAX_CHUNK).map_err(Error::during("Cannot unpack the chunk"))
    } else {
        Ok(bytes)
    }
}

fn overwrite(dest: &Path, mode: Option<u32>, bytes: &[u8]) -> Result<()> {
    replace(dest, mode, |file| file.write_all(bytes).map_err(Error::on(dest)))
}

fn add(dest: &Path, bytes: &[u8]) -> Result<()> {
    let file = OpenOptions::new().append(true).create(true).open(dest);
    file.and_then(|mut file| file.write_all(bytes)).map_err(Error::on(dest))
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `salt-cp` shows the text as the file's result.
fn failure(context: &Context, message: impl Into<Value>) -> Value {
    context.set_retcode(1);
    message.into()
}
