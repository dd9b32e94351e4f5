//! Random text, and samples that a seed makes the same as Python's.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use saltire_jinja::limits::check_text;
use saltire_jinja::{Args, Optional, Result, Session, Value, error, fail};
use sha2::{Digest, Sha512};

use super::hashes::digest;
use super::{Filters, bytes, plain, string};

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
    let mut pool = value.to_vec()?;
    let Some(size) = usize::try_from(size).ok().filter(|size| *size <= pool.len()) else {
        fail!("Sample larger than population or is negative");
    };
    let unseeded = || Ok(rand::random::<[u32; 8]>().to_vec());
    let mut twister = Twister::new(&seed.given().map_or_else(unseeded, |seed| key(&seed))?);
    // Python picks whichever of two methods needs less memory, and they draw differently.
    let table = if size > 5 { 4_usize.pow((size * 3 - 1).ilog(4) + 1) } else { 0 };
    if pool.len() <= 21 + table {
        return Ok(Value::list(
            (0..size).map(|_| pool.swap_remove(twister.below(pool.len()))).collect(),
        ));
    }
    let mut taken = HashSet::new();
    let draws = std::iter::repeat_with(|| twister.below(pool.len())).filter(|at| taken.insert(*at));
    Ok(Value::list(draws.take(size).map(|at| pool[at].clone()).collect()))
}

/// Salt seeds with a digest in hexadecimal. Python adds a digest of that, and reads it all as one
/// number, whose words it takes from the lowest.
fn key(seed: &Value) -> Result<Vec<u32>> {
    let text = digest("sha512", bytes(seed)?)?;
    let number = [text.as_bytes(), &Sha512::digest(&text)].concat();
    Ok(number.as_rchunks().1.iter().rev().map(|word| u32::from_be_bytes(*word)).collect())
}

const WORDS: usize = 624;

/// MT19937, seeded as Python seeds it.
struct Twister {
    state: [u32; WORDS],
    next: usize,
}

impl Twister {
    fn new(key: &[u32]) -> Self {
        let spread = |word: u32, factor: u32| (word ^ (word >> 30)).wrapping_mul(factor);
        let mut state = [19_650_218; WORDS];
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        for (turn, at) in (1..WORDS).cycle().take(2 * WORDS - 1).enumerate() {
            let part = turn % key.len();
            let (factor, addend) = match turn {
                ..WORDS => (1_664_525, key[part].wrapping_add(part as u32)),
                _ => (1_566_083_941, (at as u32).wrapping_neg()),
            };
            state[at] = (state[at] ^ spread(state[at - 1], factor)).wrapping_add(addend);
            if at == WORDS - 1 {
                state[0] = state[at];
            }
        }
        state[0] = 1 << 31;
        Self { state, next: 0 }
    }

    fn word(&mut self) -> u32 {
        let (at, state) = (self.next, &mut self.state);
        self.next = (at + 1) % WORDS;
        let joined = (state[at] & 0x8000_0000) | (state[self.next] & 0x7fff_ffff);
        state[at] = state[(at + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        let mut word = state[at] ^ (state[at] >> 11);
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }

    /// `limit` is the length of a list that is not empty.
    fn below(&mut self, limit: usize) -> usize {
        loop {
            let number = (self.word() >> (limit as u32).leading_zeros()) as usize;
            if number < limit {
                return number;
            }
        }
    }
}
