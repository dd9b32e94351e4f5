//! Paths, resolved as Salt resolves them, so that both find the same keys and sockets.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use nix::unistd::User;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map};

use crate::settings::Settings;
use crate::{Error, FileRoots, Place, Role};

/// The options that `root_dir` is put in front of.
const UNDER_ROOT: &[&str] = &[
    "pki_dir",
    "cachedir",
    "sock_dir",
    "extension_modules",
    "pidfile",
    "log_file",
    "key_logfile",
    "syndic_log_file",
    "syndic_pidfile",
    "autosign_file",
    "autoreject_file",
    "autosign_grains_dir",
];

pub(crate) fn resolve(role: Role, settings: &mut Settings) -> Result<(), Error> {
    apply_log_dir(role, settings)?;
    shorten_sock_dir(settings)?;

    let root = settings.read::<Option<PathBuf>>("root_dir")?.unwrap_or_else(|| "/".into());
    let root = absolute(&root)?;
    settings.values.insert("root_dir", to_value(&root)?);
    for key in UNDER_ROOT.iter().copied().filter(|key| role.honours(key)) {
        let Some(path) = settings.read::<Option<PathBuf>>(key)? else { continue };
        if path.to_string_lossy().contains("://") {
            continue;
        }
        // A path given as a flag is meant as it stands.
        let is_flag = settings.place(key) == Place::CommandLine;
        let path = if is_flag { absolute(&path)? } else { under_root(&root, &path) };
        settings.values.insert(key, to_value(&path)?);
    }
    expand_roots(settings, "file_roots", "/srv/salt")?;
    expand_roots(settings, "pillar_roots", "/srv/pillar")
}

fn apply_log_dir(role: Role, settings: &mut Settings) -> Result<(), Error> {
    let Some(folder) = settings.read::<Option<PathBuf>>("log_dir")? else { return Ok(()) };
    let file = match settings.place("log_file") {
        Place::CommandLine => return Ok(()),
        Place::Elsewhere => None,
        _ => settings.read::<Option<PathBuf>>("log_file")?,
    };
    let path = folder.join(file.unwrap_or_else(|| role.name().into()));
    settings.values.insert("log_file", to_value(&path)?);
    Ok(())
}

/// Salt's clients apply this odd rule when they look for the sockets.
fn shorten_sock_dir(settings: &mut Settings) -> Result<(), Error> {
    let length = |path: &Path| path.to_string_lossy().chars().count();
    let cachedir = settings.read::<PathBuf>("cachedir")?;
    let from_files = ["sock_dir", "cachedir"].map(|key| settings.place(key) != Place::CommandLine);
    if from_files == [true; 2]
        && length(&settings.read::<PathBuf>("sock_dir")?) > length(&cachedir) + 10
    {
        settings.values.insert("sock_dir", to_value(&cachedir.join(".salt-unix"))?);
    }
    Ok(())
}

pub(crate) fn under_root(root: &Path, path: &Path) -> PathBuf {
    let inside = path.strip_prefix(root).ok().filter(|rest| !rest.as_os_str().is_empty());
    let path = normalize(inside.unwrap_or(path));
    normalize(&root.join(path.strip_prefix("/").unwrap_or(&path)))
}

fn expand_roots(settings: &mut Settings, key: &str, if_null: &str) -> Result<(), Error> {
    if settings.values.get(key).is_some_and(Value::is_null) {
        settings.values.insert(key, map! { "base" => vec![if_null] });
    }
    let mut expanded = Map::new();
    for (environment, patterns) in settings.read::<FileRoots>(key)? {
        let mut folders = Vec::new();
        for pattern in patterns {
            if has_wildcard(&pattern.to_string_lossy()) {
                folders.extend(glob(Path::new(""), &pattern)?);
            } else {
                folders.push(pattern);
            }
        }
        let folders = folders.iter().map(|folder| to_value(folder));
        expanded.insert(environment, folders.collect::<Result<Value, _>>()?);
    }
    settings.values.insert(key, expanded);
    Ok(())
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Python's `glob.glob` from `folder`: matches come in the disk's order, and hidden names need a
/// leading dot. A folder that cannot be listed is an error, since it may hold settings.
pub fn glob(folder: &Path, pattern: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut found = vec![folder.to_owned()];
    for component in pattern.components() {
        let part = component.as_os_str().to_string_lossy();
        if has_wildcard(&part) {
            let glob = Glob::new(&part);
            let matches = found.iter().map(|folder| entries_matching(folder, &glob));
            found = matches.collect::<Result<Vec<_>, _>>()?.concat();
        } else {
            found.iter_mut().for_each(|path| path.push(component));
        }
    }
    let is_absent = |error: std::io::Error| matches!(error.kind(), NotFound | NotADirectory);
    found.retain(|path| !path.symlink_metadata().is_err_and(is_absent));
    Ok(found)
}

fn entries_matching(folder: &Path, glob: &Glob) -> Result<Vec<PathBuf>, Error> {
    let names = fs::read_dir(folder.join("."))
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let names: Vec<_> = match names {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Vec::new(),
        Err(error) => {
            return Err(Place::File(folder.into()).error(format!("cannot be listed: {error}")));
        }
        Ok(names) => names,
    };
    let is_wanted = |name: &str| {
        glob.matches(name) && (glob.as_str().starts_with('.') || !name.starts_with('.'))
    };
    let wanted = names.iter().filter(|name| is_wanted(&name.to_string_lossy()));
    Ok(wanted.map(|name| folder.join(name)).collect())
}

/// Replaces a leading `~` or `~user` with the home folder, if there is one.
pub(crate) fn expand_user(path: &Path) -> PathBuf {
    let mut components = path.components();
    let name = components.next().and_then(|first| first.as_os_str().to_str()?.strip_prefix('~'));
    let home = name.and_then(|name| match name {
        "" => env::home_dir(),
        name => Some(User::from_name(name).ok()??.dir),
    });
    home.map_or_else(|| path.to_owned(), |home| home.join(components))
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf, Error> {
    let absolute = std::path::absolute(Path::new(".").join(path));
    Ok(normalize(&absolute.map_err(|error| Place::File(path.into()).error(error))?))
}

/// Removes `.` and `..` without looking at the disk.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                normal.pop();
            }
            _ => normal.push(component),
        }
    }
    normal
}

pub(crate) fn to_value(path: &Path) -> Result<Value, Error> {
    let text = path.to_str().map(Value::from);
    text.ok_or_else(|| Place::File(path.into()).error("the path is not valid UTF-8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_goes_in_front_once() {
        let cases = [
            ("/", "/etc/salt", "/etc/salt"),
            ("/", "cache", "/cache"),
            ("/srv/a", "/var/log/", "/srv/a/var/log"),
            ("/srv/a", "/srv/a/pki", "/srv/a/pki"),
            ("/srv/a", "/srv/ab", "/srv/a/srv/ab"),
            ("/srv/a", "/srv/a", "/srv/a/srv/a"),
            ("/srv/a", "../pki", "/srv/pki"),
            ("/srv/a", "/../pki", "/srv/a/pki"),
        ];
        for (root, path, expected) in cases {
            assert_eq!(under_root(root.as_ref(), path.as_ref()), Path::new(expected));
        }
    }
}
