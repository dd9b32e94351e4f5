//! Pushing a file to one master, piece by piece.

use std::io::{BufRead, BufReader, Read};

use saltire_modules::{Error, Result, Uploads};
use saltire_protocol::request::{FilePiece, Push, Request};
use saltire_value::Value;

use super::Remote;

impl Uploads for Remote {
    fn upload(&self, path: Vec<String>, size: u64, content: &mut dyn Read) -> Result<()> {
        let (mut master, mut content) = (self.converse(), BufReader::new(content));
        let (number, mut loc) = (rand::random(), 0);
        loop {
            let mut data = Vec::new();
            let most = self.config().file_buffer_size as u64;
            let read = content.by_ref().take(most).read_to_end(&mut data);
            let length = read.map_err(Error::during("It cannot be read"))?;
            // `size` cannot tell: a log grows, and the files in `/proc` have none.
            let ends_here =
                content.fill_buf().map_err(Error::during("It cannot be read"))?.is_empty();
            let (data, push) = (Value::Bytes(data), Some(Push { number, ends_here }));
            let piece = FilePiece { path: path.clone(), size, loc, data, push };
            if !master.ask(Request::FileRecv(piece))?.is_truthy() {
                let refusal = "the master refused it; see its `file_recv` and `file_recv_max_size`";
                return Err(Error::Execution(refusal.into()));
            }
            if ends_here {
                return Ok(());
            }
            loc += length as u64;
        }
    }
}
