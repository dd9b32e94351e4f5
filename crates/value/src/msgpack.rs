//! msgpack, in the two styles that Salt uses.
//!
//! On the network Salt packs bytes as `str` and guesses at the far end which were text:
//! [`to_wire`] and [`from_wire`]. The event bus and stored files keep the two apart:
//! [`pack`] and [`deserialize`].

use std::io;

use rmp::Marker;
use rmp::encode::{self, ByteBuf};
use rmp_serde::decode;
use serde::{Deserialize, Serialize};

use crate::{MAX_DEPTH, Map, Value};

/// A value that is one byte long takes up to a hundred once it is unpacked.
pub const MAX_VALUES: usize = 10_000_000;

const DATETIME_EXTENSION: i8 = 78;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("msgpack data nests more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("msgpack data holds more than {MAX_VALUES} values")]
    TooMany,
    #[error("bad msgpack: {0}")]
    Decode(decode::Error),
    #[error("cannot be packed: {0}")]
    Encode(#[from] rmp_serde::encode::Error),
}

impl From<decode::Error> for Error {
    fn from(error: decode::Error) -> Self {
        match error {
            decode::Error::DepthLimitExceeded => Self::TooDeep,
            other => Self::Decode(other),
        }
    }
}

/// Packs a typed value, with its fields by name so that either side can add one.
pub fn serialize<T: Serialize + ?Sized>(typed: &T) -> Result<Vec<u8>, Error> {
    Ok(rmp_serde::to_vec_named(typed)?)
}

/// The length of what [`serialize`] would give.
pub fn length<T: Serialize + ?Sized>(typed: &T) -> Result<usize, Error> {
    struct Counter(usize);

    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    rmp_serde::encode::write_named(&mut counter, typed)?;
    Ok(counter.0)
}

/// Unpacks a typed value, or a [`Value`] whose `bin` items stay bytes.
pub fn deserialize<'a, T: Deserialize<'a>>(packed: &'a [u8]) -> Result<T, Error> {
    let mut rest = packed;
    if packed.len() > MAX_VALUES
        && std::iter::from_fn(|| pass_value(&mut rest)).nth(MAX_VALUES).is_some()
    {
        return Err(Error::TooMany);
    }
    let mut reader = rmp_serde::Deserializer::from_read_ref(packed);
    reader.set_max_depth(MAX_DEPTH + 1);
    Ok(T::deserialize(&mut reader)?)
}

/// Moves past one scalar, or past the start of a list or a map.
fn pass_value(packed: &mut &[u8]) -> Option<()> {
    use Marker::*;
    let marker = Marker::from_u8(*packed.split_off_first()?);
    let mut length = |width| {
        Some(packed.split_off(..width)?.iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
    };
    let rest = match marker {
        FixPos(_) | FixNeg(_) | FixMap(_) | FixArray(_) | Null | True | False | Reserved => 0,
        FixStr(length) => length.into(),
        U8 | I8 => 1,
        U16 | I16 | Array16 | Map16 | FixExt1 => 2,
        FixExt2 => 3,
        U32 | I32 | F32 | Array32 | Map32 => 4,
        FixExt4 => 5,
        U64 | I64 | F64 => 8,
        FixExt8 => 9,
        FixExt16 => 17,
        Str8 | Bin8 => length(1)?,
        Str16 | Bin16 => length(2)?,
        Str32 | Bin32 => length(4)?,
        Ext8 => length(1)? + 1,
        Ext16 => length(2)? + 1,
        Ext32 => length(4)? + 1,
    };
    packed.split_off(..rest).map(drop)
}

/// The first value in a stream, and its length in bytes. `None` if it has not all arrived.
pub fn first(stream: &[u8]) -> Result<Option<(Value, usize)>, Error> {
    let mut reader = rmp_serde::Deserializer::new(io::Cursor::new(stream));
    reader.set_max_depth(MAX_DEPTH + 1);
    match Value::deserialize(&mut reader) {
        Ok(value) => Ok(Some((value, reader.position() as usize))),
        Err(decode::Error::InvalidMarkerRead(_) | decode::Error::InvalidDataRead(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Packs a value with bytes as `bin`, in the shortest forms, exactly as Python does.
pub fn pack(value: &Value) -> Vec<u8> {
    Packer::run(value, BytesAs::Bin)
}

/// Packs a value for Salt's network protocol.
pub fn to_wire(value: &Value) -> Vec<u8> {
    Packer::run(value, BytesAs::Str)
}

/// Unpacks a value from Salt's network protocol: whatever is valid UTF-8 becomes text.
pub fn from_wire(packed: &[u8]) -> Result<Value, Error> {
    deserialize(packed).map(prefer_text)
}

fn prefer_text(value: Value) -> Value {
    match value {
        Value::Bytes(bytes) => Value::text_or_bytes(bytes),
        Value::List(items) => items.into_iter().map(prefer_text).collect(),
        Value::Map(map) => {
            let pairs = map.into_iter().map(|(key, value)| (prefer_text(key), prefer_text(value)));
            pairs.collect::<Map>().into()
        }
        other => other,
    }
}

/// A Python `datetime` becomes the text that it prints as; any other extension stays bytes.
pub(crate) fn extension(code: i8, data: Value) -> Value {
    let datetime = || {
        let (date, time) = str::from_utf8(data.as_bytes()?).ok()?.split_once('T')?;
        let (year, month, day) = (date.get(..4)?, date.get(4..6)?, date.get(6..)?);
        Some(format!("{year}-{month}-{day} {}", time.strip_suffix(".000000").unwrap_or(time)))
    };
    (code == DATETIME_EXTENSION).then(datetime).flatten().map_or(data, Value::Str)
}

#[derive(Clone, Copy, PartialEq)]
enum BytesAs {
    Str,
    Bin,
}

struct Packer {
    out: ByteBuf,
    bytes_as: BytesAs,
}

impl Packer {
    fn run(value: &Value, bytes_as: BytesAs) -> Vec<u8> {
        let mut packer = Self { out: ByteBuf::new(), bytes_as };
        packer.value(value);
        packer.out.into_vec()
    }

    // Writing to memory cannot fail, which the irrefutable patterns prove.
    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => {
                let Ok(()) = encode::write_nil(&mut self.out);
            }
            Value::Bool(flag) => {
                let Ok(()) = encode::write_bool(&mut self.out, *flag);
            }
            Value::Int(number) => self.integer(*number),
            Value::Float(number) => {
                let Ok(()) = encode::write_f64(&mut self.out, *number);
            }
            Value::Str(text) => self.string(text.as_bytes()),
            Value::Bytes(bytes) if self.bytes_as == BytesAs::Str => self.string(bytes),
            Value::Bytes(bytes) => {
                let Ok(()) = encode::write_bin(&mut self.out, bytes);
            }
            Value::List(items) => {
                let Ok(_) = encode::write_array_len(&mut self.out, items.len() as u32);
                items.iter().for_each(|item| self.value(item));
            }
            Value::Map(map) => {
                let Ok(_) = encode::write_map_len(&mut self.out, map.len() as u32);
                for (key, value) in map {
                    self.value(key);
                    self.value(value);
                }
            }
        }
    }

    fn integer(&mut self, number: i128) {
        if let Ok(unsigned) = u64::try_from(number) {
            let Ok(_) = encode::write_uint(&mut self.out, unsigned);
        } else if let Ok(signed) = i64::try_from(number) {
            let Ok(_) = encode::write_sint(&mut self.out, signed);
        } else {
            self.string(number.to_string().as_bytes());
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        let Ok(_) = encode::write_str_len(&mut self.out, bytes.len() as u32);
        self.out.as_mut_vec().extend_from_slice(bytes);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{list, map};

    #[test]
    fn the_wire_packs_bytes_as_str_and_reads_them_back() {
        let binary = Value::Bytes(vec![0xff, 0x00]);
        assert_eq!(to_wire(&binary), b"\xa2\xff\x00");
        assert_eq!(pack(&binary), b"\xc4\x02\xff\x00");
        assert_eq!(from_wire(b"\xa2\xff\x00").unwrap(), binary);
    }

    #[test]
    fn only_the_wire_takes_utf8_bytes_for_text() {
        assert_eq!(from_wire(b"\x91\xc4\x02hi").unwrap(), list!["hi"]);
        assert_eq!(deserialize::<Value>(b"\xc4\x02hi").unwrap(), Value::Bytes(b"hi".to_vec()));
    }

    #[test]
    fn maps_keep_their_order_and_their_integer_keys() {
        let packed = to_wire(&map! { 2 => -1, "a" => 1.5, 1 => () }.into());
        let keys: Value = from_wire(&packed).unwrap().as_map().unwrap().keys().cloned().collect();
        assert_eq!(keys, list![2, "a", 1]);
    }

    #[test]
    fn integers_beyond_64_bits_travel_as_digits() {
        let packed = to_wire(&list![u64::MAX, 1_i128 << 64]);
        assert_eq!(from_wire(&packed).unwrap(), list![u64::MAX, "18446744073709551616"]);
    }

    #[test]
    fn a_python_datetime_becomes_text() {
        let packed = b"\xc7\x18\x4e20240102T03:04:05.000006";
        assert_eq!(from_wire(packed).unwrap(), "2024-01-02 03:04:05.000006".into());
    }

    #[test]
    fn deep_nesting_is_refused() {
        let nested = |depth| [vec![0x91; depth], vec![0xc0]].concat();
        assert!(from_wire(&nested(MAX_DEPTH)).is_ok());
        assert!(matches!(from_wire(&nested(MAX_DEPTH + 1)), Err(Error::TooDeep)));
    }

    #[test]
    fn values_are_counted_before_they_are_unpacked() {
        let empty_maps = [&b"\xdd\x01\0\0\0"[..], &vec![0x80; 1 << 24]].concat();
        assert!(matches!(from_wire(&empty_maps), Err(Error::TooMany)));
        let long = list![1.5, 300, "x".repeat(MAX_VALUES + 1), Value::Bytes(vec![0xff; 300])];
        assert!(deserialize::<Value>(&pack(&long)).unwrap() == long);
    }

    #[test]
    fn a_huge_declared_length_is_an_error() {
        for marker in [0xdb, 0xc6, 0xdd, 0xdf] {
            assert!(from_wire(&[marker, 0xff, 0xff, 0xff, 0xff]).is_err());
        }
    }

    proptest! {
        #[test]
        fn whatever_unpacks_packs_again(bytes: Vec<u8>) {
            if let Ok(value) = from_wire(&bytes) {
                prop_assert_eq!(from_wire(&to_wire(&value)).unwrap(), value);
            }
        }
    }
}
