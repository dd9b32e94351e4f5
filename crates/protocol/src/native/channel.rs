//! One direction of one connection: messages in, sealed frames out, and back.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use aes_gcm::aead::{Aead, AeadInOut};
use aes_gcm::{Aes256Gcm, KeyInit};

use crate::crypto::derive;
use crate::{Error, MAX_MESSAGE};

const CHUNK: usize = 64 << 10;

/// No frame is longer: a chunk, its header and its tag.
pub const MAX_FRAME: usize = CHUNK + 5 + 16;

/// How many large messages may be under way at once.
const MAX_STREAMS: usize = 4;

/// Room for a piece of a file, which is what most large messages are.
const USUAL_STREAM: usize = (1 << 20) + CHUNK;

/// A key is replaced after this many frames, long before AES-GCM's bounds come near.
const FRAMES_PER_EPOCH: u64 = 1 << 20;

/// A plaintext frame is one of these, a 4-byte number, and data.
mod kind {
    pub const HEARTBEAT: u8 = 0;
    /// A whole message.
    pub const WHOLE: u8 = 1;
    /// A chunk of the message with this number, of which more follow.
    pub const PART: u8 = 2;
    pub const LAST_PART: u8 = 3;
    /// The frames after this one are sealed in the epoch with this number.
    pub const ROTATE: u8 = 4;
}

pub struct ChannelKey(pub(super) [u8; 32]);

struct Cipher {
    key: [u8; 32],
    epoch: u32,
    counter: u64,
}

impl Cipher {
    fn new(ChannelKey(key): ChannelKey) -> Self {
        Self { key, epoch: 0, counter: 0 }
    }

    /// An expanded key is a kilobyte, and expanding it is quick, so idle links do not keep one.
    fn next(&mut self) -> (Aes256Gcm, [u8; 12]) {
        let mut nonce = [0; 12];
        nonce[4..].copy_from_slice(&self.counter.to_be_bytes());
        self.counter += 1;
        (Aes256Gcm::new(&self.key.into()), nonce)
    }

    fn seal(&mut self, kind: u8, number: u32, data: &[u8]) -> Result<Vec<u8>, Error> {
        let (cipher, nonce) = self.next();
        let mut frame = Vec::with_capacity(data.len() + MAX_FRAME - CHUNK);
        frame.push(kind);
        frame.extend(number.to_be_bytes());
        frame.extend_from_slice(data);
        cipher.encrypt_in_place(&nonce.into(), &[], &mut frame).map_err(Error::malformed)?;
        Ok(frame)
    }

    fn rotate(&mut self) {
        let epoch = self.epoch.wrapping_add(1);
        *self = Self { key: derive(&self.key, &[b"rotate"]), epoch, counter: 0 };
    }
}

struct Stream {
    number: u32,
    message: Arc<Vec<u8>>,
    sent: usize,
}

/// Messages that wait to be sent. Large ones take turns, a chunk at a time, with all the others.
pub struct Outgoing {
    cipher: Cipher,
    queue: VecDeque<Arc<Vec<u8>>>,
    streams: VecDeque<Stream>,
    next_stream: u32,
    in_order: bool,
    is_streams_turn: bool,
    rotation_due: bool,
    backlog: usize,
}

impl Outgoing {
    /// With `in_order`, no message overtakes another.
    pub fn new(key: ChannelKey, in_order: bool) -> Self {
        Self {
            cipher: Cipher::new(key),
            queue: VecDeque::new(),
            streams: VecDeque::new(),
            next_stream: 0,
            in_order,
            is_streams_turn: false,
            rotation_due: false,
            backlog: 0,
        }
    }

    pub fn push(&mut self, message: impl Into<Arc<Vec<u8>>>) {
        let message = message.into();
        self.backlog += message.len();
        if message.len() > CHUNK {
            self.next_stream = self.next_stream.wrapping_add(1);
        }
        if message.len() > CHUNK && !self.in_order {
            self.streams.push_back(Stream { number: self.next_stream, message, sent: 0 });
        } else {
            self.queue.push_back(message);
        }
    }

    /// How many bytes wait to be sent.
    pub fn backlog(&self) -> usize {
        self.backlog
    }

    /// Makes the next frame a notice that the key changes.
    pub fn rotate(&mut self) {
        self.rotation_due = true;
    }

    pub fn heartbeat(&mut self) -> Result<Vec<u8>, Error> {
        self.cipher.seal(kind::HEARTBEAT, 0, &[])
    }

    pub fn next_frame(&mut self) -> Result<Option<Vec<u8>>, Error> {
        if std::mem::take(&mut self.rotation_due) || self.cipher.counter >= FRAMES_PER_EPOCH {
            let notice = self.cipher.seal(kind::ROTATE, self.cipher.epoch.wrapping_add(1), &[])?;
            self.cipher.rotate();
            return Ok(Some(notice));
        }
        self.is_streams_turn = self.in_order || !self.is_streams_turn;
        if (self.streams.is_empty() || !self.is_streams_turn)
            && let Some(message) = self.queue.pop_front()
        {
            if message.len() <= CHUNK {
                self.backlog -= message.len();
                return self.cipher.seal(kind::WHOLE, 0, &message).map(Some);
            }
            self.streams.push_back(Stream { number: self.next_stream, message, sent: 0 });
        }
        self.streams.pop_front().map(|stream| self.next_chunk(stream)).transpose()
    }

    fn next_chunk(&mut self, mut stream: Stream) -> Result<Vec<u8>, Error> {
        let end = stream.message.len().min(stream.sent + CHUNK);
        let kind = if end < stream.message.len() { kind::PART } else { kind::LAST_PART };
        let frame = self.cipher.seal(kind, stream.number, &stream.message[stream.sent..end]);
        self.backlog -= end - stream.sent;
        stream.sent = end;
        if kind == kind::PART {
            self.streams.insert(self.streams.len().min(MAX_STREAMS - 1), stream);
        }
        frame
    }
}

pub struct Incoming {
    cipher: Cipher,
    streams: HashMap<u32, Vec<u8>>,
}

impl Incoming {
    pub fn new(key: ChannelKey) -> Self {
        Self { cipher: Cipher::new(key), streams: HashMap::new() }
    }

    /// The message that this frame completes, if any. After an error the channel is useless.
    pub fn open(&mut self, frame: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let (cipher, nonce) = self.cipher.next();
        let plaintext = cipher.decrypt(&nonce.into(), frame).map_err(|_| Error::WrongKey)?;
        let Some(([kind, number @ ..], data)) = plaintext.split_first_chunk::<5>() else {
            return Err(Error::malformed("a frame has no header"));
        };
        let number = u32::from_be_bytes(*number);
        match *kind {
            kind::HEARTBEAT => Ok(None),
            kind::WHOLE => Ok(Some(data.to_vec())),
            kind::PART => self.extend(number, data).map(|()| None),
            kind::LAST_PART => self.extend(number, data).map(|()| self.streams.remove(&number)),
            kind::ROTATE if number == self.cipher.epoch.wrapping_add(1) => {
                self.cipher.rotate();
                Ok(None)
            }
            _ => Err(Error::malformed(format!("unexpected frame of kind {kind}, number {number}"))),
        }
    }

    fn extend(&mut self, number: u32, data: &[u8]) -> Result<(), Error> {
        let message =
            self.streams.entry(number).or_insert_with(|| Vec::with_capacity(USUAL_STREAM));
        message.extend_from_slice(data);
        if message.len() > MAX_MESSAGE {
            Err(Error::malformed(format!("a message is over {MAX_MESSAGE} bytes")))
        } else if self.streams.len() > MAX_STREAMS {
            Err(Error::malformed(format!("more than {MAX_STREAMS} large messages are under way")))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn channel(in_order: bool) -> (Outgoing, Incoming) {
        (Outgoing::new(ChannelKey([7; 32]), in_order), Incoming::new(ChannelKey([7; 32])))
    }

    fn drain(outgoing: &mut Outgoing, incoming: &mut Incoming) -> Vec<Vec<u8>> {
        let frames = std::iter::from_fn(|| outgoing.next_frame().unwrap());
        let frames = frames.inspect(|frame| assert!(frame.len() <= MAX_FRAME));
        frames.filter_map(|frame| incoming.open(&frame).unwrap()).collect()
    }

    #[test]
    fn a_small_message_overtakes_a_large_one_unless_order_is_asked_for() {
        for (in_order, lengths) in [(false, [1, 3 * CHUNK]), (true, [3 * CHUNK, 1])] {
            let (mut outgoing, mut incoming) = channel(in_order);
            outgoing.push(vec![0; 3 * CHUNK]);
            outgoing.push(vec![0]);
            let received = drain(&mut outgoing, &mut incoming);
            assert_eq!(received.iter().map(Vec::len).collect::<Vec<_>>(), lengths);
        }
    }

    #[test]
    fn a_frame_opens_only_once_and_in_its_place() {
        let (mut outgoing, mut incoming) = channel(true);
        let [first, second] = [(); 2].map(|()| outgoing.heartbeat().unwrap());
        assert!(channel(true).1.open(&second).is_err());
        assert!(incoming.open(&first).is_ok());
        assert!(incoming.open(&first).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]

        #[test]
        fn nothing_is_lost_across_rotations(
            in_order: bool,
            steps in prop::collection::vec((0..4 * CHUNK, any::<bool>()), 0..12),
        ) {
            let (mut outgoing, mut incoming) = channel(in_order);
            let (mut sent, mut received) = (Vec::new(), Vec::new());
            for (index, (length, rotate)) in steps.into_iter().enumerate() {
                sent.push(vec![index as u8; length]);
                outgoing.push(vec![index as u8; length]);
                if rotate {
                    outgoing.rotate();
                }
                received.extend(incoming.open(&outgoing.next_frame().unwrap().unwrap()).unwrap());
            }
            received.extend(drain(&mut outgoing, &mut incoming));
            if !in_order {
                sent.sort();
                received.sort();
            }
            prop_assert!(sent == received);
            prop_assert_eq!(outgoing.backlog(), 0);
        }
    }
}
