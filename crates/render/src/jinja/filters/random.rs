//! Random text, and samples that a seed makes the same as Python's.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use saltire_jinja::limits::check_text;
use saltire_jinja::{Args, Optional, Result, Session, Value, error, fail};

use super::hashes::digest;
use super::{Filters, bytes, plain, string};
use crate::Twister;

pub(super) const FILTERS: Filters = &[
    plain!("random_str", |size| random_text(&size)?),
    plain!("gen_mac", |prefix| random_mac(&prefix.to_text()?)),
    ("rand_str", random_hash),
    ("random_hash", random_hash),
    ("random_sample", |_, value, args| {
        let ([size], [seed]) = args.bind("random_sample", ["size"], ["seed"])?;
        sample(&value, size.to_index()?, seed)
    }),
    ("random_shuffle", |_, value, args| {
        let ([], [seed]) = args.bind("random_shuffle", [], ["seed"])?;
        sample(&value, value.length()? as i64, seed)
    }),
];

fn natural(size: &Value) -> Result<usize> {
    size.to_index()?.try_into().map_err(|_| error!("negative argument not allowed"))
}

fn random_text(size: &Value) -> Result<String> {
    let size = natural(size)?;
    check_text(size)?;
    let mut text = STANDARD.encode(Vec::from_iter(rand::random_iter::<u8>().take(size)));
    text.truncate(size);
    Ok(text)
}

fn random_mac(prefix: &str) -> String {
    let [a, b, c]: [u8; 3] = rand::random();
    format!("{prefix}:{a:02X}:{b:02X}:{c:02X}")
}

fn random_hash(_: &Session, size: Value, args: Args) -> Result<Value> {
    let ([], [hash_type]) = args.bind("random_hash", [], ["hash_type"])?;
    let hash_type = hash_type.given().unwrap_or_else(|| "md5".into());
    let number = rand::random_range(0..=natural(&size)?);
    digest(string(&hash_type)?, number.to_string().as_bytes()).map(Value::from)
}

/// Python's `random.sample`.
fn sample(value: &Value, size: i64, seed: Option<Value>) -> Result<Value> {
    if value.is_mapping() || value.type_name() == "set" || value.length().is_err() {
        fail!("Population must be a sequence.  For dicts or sets, use sorted(d).");
    }
    let twister = match seed.given() {
        Some(seed) => Twister::for_sample(bytes(&seed)?),
        None => Twister::unseeded(),
    };
    let pool = value.to_vec()?;
    let sample = usize::try_from(size).ok().and_then(|size| twister.sample(pool, size));
    sample.map(Value::list).ok_or_else(|| error!("Sample larger than population or is negative"))
}
