//! Python's random numbers, so that a seed gives what it gives in Salt.

use std::collections::HashSet;

use sha2::{Digest, Sha512};

const WORDS: usize = 624;

/// MT19937, seeded as Python seeds it. It is not fit for secrets.
pub struct Twister {
    state: [u32; WORDS],
    next: usize,
}

impl Twister {
    pub fn unseeded() -> Self {
        Self::from_number(&rand::random::<[u8; 32]>())
    }

    pub fn from_integer(seed: i128) -> Self {
        Self::from_number(&seed.unsigned_abs().to_be_bytes())
    }

    /// Python adds a digest to the text, and reads it all as one number.
    pub fn from_text(seed: &[u8]) -> Self {
        Self::from_number(&[seed, &Sha512::digest(seed)].concat())
    }

    /// Salt seeds a sample with a digest, in hexadecimal, of what it was given.
    pub fn for_sample(seed: &[u8]) -> Self {
        Self::from_text(hex::encode(Sha512::digest(seed)).as_bytes())
    }

    /// The key is the words of a big-endian number, from the lowest to the last that is not zero.
    fn from_number(number: &[u8]) -> Self {
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, byte| word << 8 | u32::from(*byte));
        let mut key: Vec<_> = number.rchunks(4).map(word).collect();
        key.truncate(key.iter().rposition(|word| *word != 0).unwrap_or(0) + 1);

        let spread = |word: u32, factor: u32| (word ^ (word >> 30)).wrapping_mul(factor);
        let mut state = [19_650_218; WORDS];
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        let keyed = key.len().max(WORDS);
        for (turn, at) in (1..WORDS).cycle().take(keyed + WORDS - 1).enumerate() {
            let part = turn % key.len();
            let (factor, addend) = if turn < keyed {
                (1_664_525, key[part].wrapping_add(part as u32))
            } else {
                (1_566_083_941, (at as u32).wrapping_neg())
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

    /// `limit` is above zero.
    pub fn below(&mut self, limit: u128) -> u128 {
        let bits = u128::BITS - limit.leading_zeros();
        loop {
            let part =
                |done: u32| u128::from(self.word() >> (done + 32).saturating_sub(bits)) << done;
            let number: u128 = (0..bits).step_by(32).map(part).sum();
            if number < limit {
                return number;
            }
        }
    }

    /// Python's `random.sample`. `None` if the pool is too small.
    pub fn sample<T: Clone>(mut self, mut pool: Vec<T>, size: usize) -> Option<Vec<T>> {
        if size > pool.len() {
            return None;
        }
        let mut place = |length: usize| self.below(length as u128) as usize;
        // Python picks whichever of two methods needs less memory, and they draw differently.
        let table = if size > 5 { 4_usize.pow((size * 3 - 1).ilog(4) + 1) } else { 0 };
        if pool.len() <= 21 + table {
            return Some((0..size).map(|_| pool.swap_remove(place(pool.len()))).collect());
        }
        let mut taken = HashSet::new();
        let draws = std::iter::repeat_with(|| place(pool.len())).filter(|at| taken.insert(*at));
        Some(draws.take(size).map(|at| pool[at].clone()).collect())
    }
}
