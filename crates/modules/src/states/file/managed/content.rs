//! The content that a file should have, in memory or in another file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const BLOCK: usize = 64 * 1024;

pub(super) enum Content<'a> {
    Bytes(Cow<'a, [u8]>),
    File(PathBuf),
}

impl Content<'_> {
    pub(super) fn empty() -> Self {
        Self::Bytes(Vec::new().into())
    }

    fn open(&self) -> Result<(Box<dyn BufRead + '_>, u64)> {
        match self {
            Self::Bytes(bytes) => Ok((Box::new(&**bytes), bytes.len() as u64)),
            Self::File(path) => {
                let file = File::open(path).map_err(Error::on(path))?;
                let length = file.metadata().map_err(Error::on(path))?.len();
                Ok((Box::new(BufReader::with_capacity(BLOCK, file)), length))
            }
        }
    }

    /// Lengths prove nothing: those under `/proc` and `/sys` are made up.
    pub(super) fn is_in(&self, path: &Path) -> Result<bool> {
        let (mut new, mut old) = (self.open()?.0, File::open(path).map_err(Error::on(path))?);
        let mut held = Vec::new();
        let mut compare = || loop {
            let block = new.fill_buf()?;
            let length = block.len().min(BLOCK);
            held.clear();
            held.reserve(length);
            (&mut old).take(length.max(1) as u64).read_to_end(&mut held)?;
            if held != block[..length] || length == 0 {
                return Ok(held.is_empty() && length == 0);
            }
            new.consume(length);
        };
        compare().map_err(Error::on(path))
    }

    pub(super) fn length(&self) -> Result<u64> {
        Ok(self.open()?.1)
    }

    pub(super) fn start(&self, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = self.open()?.0.take(limit).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(Error::during("Cannot read the file"))
    }

    pub(super) fn write_to(&self, out: &mut File, dest: &Path) -> Result<()> {
        match self {
            Self::Bytes(bytes) => out.write_all(bytes),
            Self::File(path) => {
                io::copy(&mut File::open(path).map_err(Error::on(path))?, out).map(drop)
            }
        }
        .map_err(Error::on(dest))
    }
}
