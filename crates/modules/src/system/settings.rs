//! The host's files of settings, which hold one on each line.

use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::files::edit::Document;
use crate::{Context, Error, Result};

/// `parallel` states share such files as `/etc/fstab`.
static ONE_EDITOR: Mutex<()> = Mutex::new(());

fn lines_of(document: &Document) -> Vec<String> {
    document.text.split_terminator('\n').map(str::to_owned).collect()
}

/// A file's lines, without their ends. One that does not exist has none.
pub fn read(path: &str) -> Result<Vec<String>> {
    Ok(lines_of(&Document::open_or_empty(path.as_ref())?))
}

/// Lets `change` at a file's lines. If it alters any, the file is replaced, or made with its folder.
pub fn edit<T>(path: &str, change: impl FnOnce(&mut Vec<String>) -> T) -> Result<T> {
    let _turn = ONE_EDITOR.lock().unwrap_or_else(PoisonError::into_inner);
    let document = Document::open_or_empty(path.as_ref())?;
    let mut lines = lines_of(&document);
    let outcome = change(&mut lines);
    if lines != lines_of(&document) {
        if let Some(folder) = Path::new(path).parent() {
            fs::create_dir_all(folder).map_err(Error::on(folder))?;
        }
        document.save(&lines.iter().map(|line| format!("{line}\n")).collect::<String>(), None)?;
    }
    Ok(outcome)
}

/// What the last `name=value` line of a file gives, without its quotes.
pub fn variable(path: &str, name: &str) -> Result<Option<String>> {
    let value = |line: &String| {
        let value = line.strip_prefix(name)?.strip_prefix('=')?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned())
    };
    Ok(read(path)?.iter().rev().find_map(value))
}

/// Makes `name=value` of each line that sets `name`, or adds that line.
pub fn set_variable(path: &str, name: &str, value: &str) -> Result<()> {
    let (start, wanted) = (format!("{name}="), format!("{name}={value}"));
    edit(path, |lines| {
        for line in lines.iter_mut().filter(|line| line.starts_with(&start)) {
            line.clone_from(&wanted);
        }
        if !lines.contains(&wanted) {
            lines.push(wanted);
        }
    })
}

/// Refuses text that would become more than one line of a file.
pub fn require_one_line(argument: &str, text: &str) -> Result<()> {
    if text.contains(['\n', '\r', '\0']) {
        return Err(Error::Invocation(format!("'{argument}' must be a single line")));
    }
    Ok(())
}

/// The `os_family` grain, which decides where many settings are kept.
pub fn os_family(context: &Context) -> Result<String> {
    Ok(context.grains()?.get_str("os_family").unwrap_or_default().to_owned())
}

/// Reads the `\040` by which the kernel, `fstab` and `getfacl` write a space, and its like.
pub fn unescape(field: &str) -> String {
    let mut parts = field.split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()) {
            Some(byte) => bytes.extend([&[byte], &part.as_bytes()[3..]].concat()),
            None => bytes.extend([b"\\", part.as_bytes()].concat()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
