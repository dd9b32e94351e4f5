//! The attributes that `lsattr` shows and `chattr` sets.

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{IFlags, OFlags, ioctl_getflags, ioctl_setflags};

use super::tree::Pinned;
use crate::{Error, Result};

/// The file system chooses whether a file uses extents.
const EXTENTS: u32 = 0x8_0000;

/// Those that Salt manages, in the order in which `lsattr` prints them.
const LETTERS: [(char, u32); 15] = [
    ('s', 0x1),
    ('u', 0x2),
    ('S', 0x8),
    ('D', 0x1_0000),
    ('i', 0x10),
    ('a', 0x20),
    ('d', 0x40),
    ('A', 0x80),
    ('c', 0x4),
    ('j', 0x4000),
    ('t', 0x8000),
    ('T', 0x2_0000),
    ('e', EXTENTS),
    ('C', 0x80_0000),
    ('P', 0x2000_0000),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags(u32);

impl Flags {
    pub(crate) fn parse(letters: &str) -> Result<Self> {
        letters.chars().try_fold(Self(0), |Self(bits), letter| {
            let known = LETTERS.iter().find(|(known, _)| *known == letter);
            let unknown = || Error::Invocation(format!("'{letter}' in attrs is not an attribute"));
            Ok(Self(bits | known.ok_or_else(unknown)?.1))
        })
    }

    /// On a file system without them, a file has none.
    pub(crate) fn of(path: &Path) -> Self {
        let bits = open(path).ok().and_then(|file| ioctl_getflags(file).ok());
        Self(bits.map_or(0, |bits| bits.bits() & managed()))
    }

    pub(crate) fn are_met_by(self, actual: Self) -> bool {
        self.0 | (actual.0 & EXTENTS) == actual.0
    }

    pub(crate) fn apply(self, path: &Path) -> io::Result<()> {
        let file = open(path)?;
        let others = ioctl_getflags(&file)?.bits() & (!managed() | EXTENTS);
        Ok(ioctl_setflags(&file, IFlags::from_bits_retain(others | self.0))?)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut set = LETTERS.iter().filter(|(_, bit)| self.0 & bit != 0);
        set.try_for_each(|(letter, _)| write!(formatter, "{letter}"))
    }
}

fn managed() -> u32 {
    LETTERS.iter().fold(0, |bits, (_, bit)| bits | bit)
}

/// To a device, the same request could mean anything.
fn open(path: &Path) -> io::Result<File> {
    if !path.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Pinned::target(path)?.entry().open(OFlags::RDONLY | OFlags::NONBLOCK).map(File::from)
}
