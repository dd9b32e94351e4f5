//! A file as text that can be edited and written back without losing a byte.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use saltire_value::pattern::{Flags, Regex};

use crate::files::backup::copy_aside;
use crate::files::encoding::Encoding;
use crate::files::{diff, replace, tree};
use crate::{Error, Result};

/// A byte that is not UTF-8 is held as the private-use character this far above it.
const STRAY: u32 = 0x10_ff00;

/// How bytes become characters.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// One for one, as Python's patterns for bytes see a file.
    Bytes,
    /// As UTF-8, with a stand-in for each byte that is not.
    Utf8,
    As(Encoding),
}

impl Reading {
    /// The text, and the reading that writes it back as it was.
    pub(crate) fn decode(self, content: &[u8]) -> Result<(String, Self)> {
        Ok(match self {
            Self::Bytes => (widen(content), self),
            Self::Utf8 => (decode_keeping_strays(content), self),
            Self::As(encoding) => {
                let (text, encoding) = encoding.decode(content)?;
                (text, Self::As(encoding))
            }
        })
    }

    fn encode(self, text: &str) -> Result<Vec<u8>> {
        match self {
            Self::As(encoding) => encoding.encode(text, "strict"),
            _ => Ok(self.to_show(text)),
        }
    }

    /// The bytes that a diff is given: the file's own, unless those are not meant to be UTF-8.
    fn to_show(self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(text.len());
        for character in text.chars() {
            let single = match self {
                Self::Bytes => u8::try_from(character).ok(),
                Self::Utf8 => stray(character),
                Self::As(_) => None,
            };
            match single {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes
    }

    /// The user's text, as it would read if it were in the file.
    pub(crate) fn adopt(self, text: &str) -> Cow<'_, str> {
        if self == Self::Bytes { widen(text.as_bytes()).into() } else { text.into() }
    }

    pub(crate) fn regex(self, pattern: &str, flags: Flags) -> Result<Regex> {
        let flags = if self == Self::Bytes { flags | Flags::ASCII } else { flags };
        Ok(Regex::with_flags(&self.adopt(pattern), flags)?)
    }
}

fn widen(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn decode_keeping_strays(content: &[u8]) -> String {
    let stand_in = |byte: &u8| char::from_u32(STRAY + u32::from(*byte));
    let mut text = String::with_capacity(content.len());
    for chunk in content.utf8_chunks() {
        for character in chunk.valid().chars() {
            match stray(character) {
                // The file has a stand-in of its own, which must not come back as one byte.
                Some(_) => text.extend(character.to_string().as_bytes().iter().flat_map(stand_in)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().flat_map(stand_in));
    }
    text
}

fn stray(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STRAY)?).ok().filter(|byte| !byte.is_ascii())
}

pub(crate) struct Document {
    pub path: PathBuf,
    pub text: String,
    pub reading: Reading,
}

impl Document {
    pub(crate) fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), text: String::new(), reading: Reading::Utf8 }
    }

    pub(crate) fn open(path: &Path, reading: Reading) -> Result<Self> {
        Self::of(path, &Self::content(path)?, reading)
    }

    /// As UTF-8. A file that does not exist is empty.
    pub(crate) fn open_or_empty(path: &Path) -> Result<Self> {
        match path.try_exists() {
            Ok(false) => Ok(Self::empty(path)),
            _ => Self::open(path, Reading::Utf8),
        }
    }

    /// As [`Self::open`], but a file that looks binary is refused unless its encoding is known.
    pub(crate) fn open_text(path: &Path, reading: Reading) -> Result<Self> {
        let content = if path.is_file() { Some(Self::content(path)?) } else { None };
        match content {
            Some(content) if matches!(reading, Reading::As(_)) || !diff::looks_binary(&content) => {
                Self::of(path, &content, reading)
            }
            _ => Err(Self::refuse_binary(path)),
        }
    }

    pub(crate) fn content(path: &Path) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        let read = tree::open_to_read(path).and_then(|mut file| file.read_to_end(&mut content));
        read.map(|_| content).map_err(Error::on(path))
    }

    pub(super) fn of(path: &Path, content: &[u8], reading: Reading) -> Result<Self> {
        let (text, reading) = reading.decode(content).map_err(Error::during(path.display()))?;
        Ok(Self { path: path.to_owned(), text, reading })
    }

    pub(super) fn refuse_binary(path: &Path) -> Error {
        let path = path.display();
        Error::Invocation(format!("Cannot perform string replacements on a binary file: {path}"))
    }

    /// The same content, as patterns for bytes see it.
    pub(crate) fn bytewise(&self) -> Self {
        let text = widen(&self.reading.to_show(&self.text));
        Self { path: self.path.clone(), text, reading: Reading::Bytes }
    }

    /// The lines of a diff between two runs of this document's lines.
    pub(crate) fn diff(&self, old: &[impl AsRef<str>], new: &[impl AsRef<str>]) -> Vec<String> {
        let old: Vec<_> = old.iter().map(|line| self.reading.to_show(line.as_ref())).collect();
        let new: Vec<_> = new.iter().map(|line| self.reading.to_show(line.as_ref())).collect();
        diff::unified_lines(&old, &new, ["", ""])
    }

    /// Part of this document, fit to be shown.
    pub(crate) fn show(&self, text: &str) -> String {
        diff::decode(&self.reading.to_show(text)).into_owned()
    }

    /// Replaces the file's content, having first copied it to its name with `backup` added.
    pub(crate) fn save(&self, text: &str, backup: Option<&str>) -> Result<()> {
        let content = self.reading.encode(text).map_err(Error::during(self.path.display()))?;
        if let Some(suffix) = backup {
            let mut copy = self.path.clone().into_os_string();
            copy.push(suffix);
            let doing = format!("Unable to create the backup file '{}'", copy.display());
            copy_aside(&self.path, Path::new(&copy)).map_err(Error::during(doing))?;
        }
        replace(&self.path, None, |file| file.write_all(&content).map_err(Error::on(&self.path)))
    }
}

/// Lines with their ends, which are `\n`, `\r\n` or `\r`.
pub(crate) fn split_lines(mut text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    while let Some(at) = text.find(['\n', '\r']) {
        let line;
        (line, text) = text.split_at(at + if text[at..].starts_with("\r\n") { 2 } else { 1 });
        lines.push(line);
    }
    lines.extend((!text.is_empty()).then_some(text));
    lines
}
