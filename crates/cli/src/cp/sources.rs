//! What is to be copied, and where each piece goes.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::flags::Failure;

/// Salt's exit code for a source that cannot be read.
const BAD_SOURCE: u8 = 42;

#[derive(Debug, PartialEq)]
pub enum Kind {
    File { mode: u32 },
    EmptyFolder,
}

#[derive(Debug)]
pub struct Item {
    pub source: PathBuf,
    /// The path on the minions.
    pub dest: String,
    pub kind: Kind,
}

pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| {
        let path = path.display();
        Failure::with_code(
            BAD_SOURCE,
            match error.kind() {
                io::ErrorKind::NotFound => format!("{path} does not exist"),
                _ => format!("Cannot read {path}: {error}"),
            },
        )
    }
}

/// Paths travel as text.
pub fn text(path: &Path) -> Result<&str, Failure> {
    path.to_str().ok_or_else(|| unreadable(path)(io::Error::other("its name is not UTF-8")))
}

/// Lists all that lies under `sources`, so that a bad one is found before anything is sent.
pub fn plan(sources: &[PathBuf], dest: &str) -> Result<Vec<Item>, Failure> {
    let is_folder = sources.len() > 1 || dest.ends_with(['/', '\\']);
    let mut items = Vec::new();
    for source in sources {
        let to = match source.file_name() {
            Some(name) if is_folder || source.is_dir() => Path::new(dest).join(name),
            _ => dest.into(),
        };
        walk(source, &to, &mut items)?;
    }
    Ok(items)
}

/// Follows links. One that loops ends in the system's own error, which bounds the depth.
fn walk(source: &Path, dest: &Path, items: &mut Vec<Item>) -> Result<(), Failure> {
    let metadata = fs::metadata(source).map_err(unreadable(source))?;
    let kind = if metadata.is_file() {
        fs::File::open(source).map_err(unreadable(source))?;
        Kind::File { mode: metadata.permissions().mode() & 0o7777 }
    } else if metadata.is_dir() {
        let entries = fs::read_dir(source).map_err(unreadable(source))?;
        let names = entries.map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>().map_err(unreadable(source))?;
        if !names.is_empty() {
            names.sort();
            return names
                .iter()
                .try_for_each(|name| walk(&source.join(name), &dest.join(name), items));
        }
        Kind::EmptyFolder
    } else {
        return Err(unreadable(source)(io::Error::other("it is neither a file nor a directory")));
    };
    items.push(Item { source: source.to_owned(), dest: text(dest)?.to_owned(), kind });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_destination_is_a_folder_unless_one_file_goes_to_a_plain_name() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("tree/hollow")).unwrap();
        for file in ["one", "two", "tree/leaf"] {
            fs::write(root.path().join(file), "").unwrap();
        }
        let dests = |sources: &[&str], dest| {
            let sources: Vec<_> = sources.iter().map(|name| root.path().join(name)).collect();
            plan(&sources, dest).unwrap().into_iter().map(|item| item.dest).collect::<Vec<_>>()
        };
        assert_eq!(dests(&["one"], "/to"), ["/to"]);
        assert_eq!(dests(&["one"], "/to/"), ["/to/one"]);
        assert_eq!(dests(&["one", "two"], "/to"), ["/to/one", "/to/two"]);
        assert_eq!(dests(&["tree"], "/to"), ["/to/tree/hollow", "/to/tree/leaf"]);
    }

    #[test]
    fn a_loop_of_links_is_an_error() {
        let root = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(".", root.path().join("again")).unwrap();
        let outcome = plan(&[root.path().to_owned()], "/to");
        assert!(matches!(outcome, Err(Failure::Error { code: BAD_SOURCE, .. })));
    }
}
