//! The keys with which a user may log in.

use std::fs;
use std::path::{Path, PathBuf};

use nix::unistd::User;

use super::key::{Key, decode, key_type};
use super::key_file::{KeyFile, owned_by};
use crate::accounts::find_user;
use crate::error::fail;
use crate::files::{Client, Mode, redact};
use crate::{Error, Result};

pub(crate) const USUAL_FILE: &str = ".ssh/authorized_keys";

/// How a key that is wanted stands to a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Exists,
    Add,
    Update,
}

impl Status {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Exists => "exists",
            Self::Add => "add",
            Self::Update => "update",
        }
    }
}

/// A user's file, as it is changed in memory. A user who does not exist has no keys.
pub(crate) struct Authorized {
    place: Option<(User, KeyFile)>,
    content: Vec<u8>,
}

impl Authorized {
    pub(crate) fn of(user: &str, config: &str) -> Result<Self> {
        let Some(user) = find_user(user)? else {
            return Ok(Self { place: None, content: Vec::new() });
        };
        let file = KeyFile::open(expand(config, &user)?)?;
        Ok(Self { content: file.content.clone(), place: Some((user, file)) })
    }

    pub(super) fn exists(&self) -> bool {
        self.place.as_ref().is_some_and(|(_, file)| file.exists())
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        Key::all_in(&self.content)
    }

    /// Gives the file this line for the key, which must have been [`checked`].
    pub(crate) fn set(&mut self, wanted: &Key) -> Status {
        let lines = self.content.split(|byte| *byte == b'\n');
        let old: Vec<_> = lines.filter_map(|line| line_for(&wanted.key, line)).collect();
        if old.is_empty() {
            if self.content.last().is_some_and(|last| *last != b'\n') {
                self.content.push(b'\n');
            }
            self.content.extend(format!("{wanted}\n").into_bytes());
            Status::Add
        } else if old.iter().all(|old| old.is_like(wanted)) {
            Status::Exists
        } else {
            self.substitute(&wanted.key, &format!("{wanted}\n"));
            Status::Update
        }
    }

    /// Says whether the key was there.
    pub(crate) fn remove(&mut self, key: &str) -> bool {
        let mut lines = self.content.split(|byte| *byte == b'\n');
        let is_there = lines.any(|line| line_for(key, line).is_some());
        if is_there {
            self.substitute(key, "");
        }
        is_there
    }

    /// As in Salt, this also trims the other lines, and drops those that are blank.
    fn substitute(&mut self, key: &str, text: &str) {
        let lines = self.content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        let new = lines.filter(|line| !line.is_empty()).map(|line| match line_for(key, line) {
            Some(_) => text.as_bytes().to_owned(),
            None => [line, b"\n"].concat(),
        });
        self.content = new.flatten().collect();
    }

    /// Writes what has changed. It is `false` if the user, or a home for the file, does not exist.
    pub(crate) fn save(self) -> Result<bool> {
        let Some((user, file)) = &self.place else { return Ok(self.content.is_empty()) };
        if self.content == file.content {
            return Ok(true);
        } else if file.path.starts_with(&user.dir) && !user.dir.is_dir() {
            return Ok(false);
        }
        let private = || owned_by(Some(user)).with_mode(Some(Mode(0o600)));
        file.save(&self.content, &file.permissions().unwrap_or_else(private)).map(|()| true)
    }
}

fn line_for(key: &str, line: &[u8]) -> Option<Key> {
    Key::parse(&String::from_utf8_lossy(line)).filter(|found| found.key == key)
}

/// The key with its type in full, or `None` if it is no key or would not make one line.
pub(crate) fn checked(mut key: Key) -> Result<Option<Key>> {
    key.enc = key_type(&key.enc)?.to_owned();
    key.comment.truncate(key.comment.trim_end_matches(['\r', '\n']).len());
    let line = key.to_string();
    let is_sound = decode(&key.key).is_some()
        && !line.contains(['\r', '\n'])
        && line_for(&key.key, line.as_bytes()).is_some_and(|read| read.is_like(&key));
    Ok(is_sound.then_some(key))
}

/// The keys in a source, or `None` if there is no such file.
pub(crate) fn keys_from(client: &Client, source: &str) -> Result<Option<Vec<Key>>> {
    let Some(path) = client.cache(source)?.filter(|path| path.is_file()) else { return Ok(None) };
    let keys = Key::all_in(&fs::read(&path).map_err(Error::on(&path))?);
    if keys.is_empty() {
        return fail(format!(
            "No keys detected in {}. Is file properly formatted?",
            redact(source)
        ));
    }
    Ok(Some(keys))
}

/// The file that `config` names, with `sshd`'s tokens: `%u`, `%h` and `%%`.
fn expand(config: &str, user: &User) -> Result<PathBuf> {
    let mut path = String::new();
    let mut characters = config.chars();
    while let Some(character) = characters.next() {
        if character != '%' {
            path.push(character);
            continue;
        }
        match characters.next() {
            Some('%') => path.push('%'),
            Some('u') => path.push_str(&user.name),
            Some('h') => path.push_str(&user.dir.to_string_lossy()),
            Some(other) => {
                return fail(format!(
                    "AuthorizedKeysFile path: unknown token character \"%{other}\""
                ));
            }
            None => {
                return fail("AuthorizedKeysFile path: Last character can't be escape character");
            }
        }
    }
    Ok(Path::new("/").join(&user.dir).join(path))
}
