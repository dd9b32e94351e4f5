//! Random text and numbers. With a seed they are the ones that Salt gives.

use indexmap::IndexSet;
use saltire_render::Twister;
use saltire_value::Value;

use super::hashutil::{Content, base64_b64encode, hex_digest};
use crate::accounts::crypt::{self, Algorithm};
use crate::function::{FromArgument, Function, Parameters};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get_str, hash, str_encode, shadow_hash, rand_int, seed, sample, shuffle]
}

const MAX_LENGTH: usize = 1 << 20;

#[derive(Parameters)]
struct Alphabet {
    chars: Option<String>,
    #[default(true)]
    lowercase: bool,
    #[default(true)]
    uppercase: bool,
    #[default(true)]
    digits: bool,
    #[default(true)]
    punctuation: bool,
    #[default(false)]
    whitespace: bool,
    #[default(false)]
    printable: bool,
}

impl Alphabet {
    fn letters(self) -> String {
        if let Some(chars) = self.chars.filter(|chars| !chars.is_empty() && !self.printable) {
            return chars;
        }
        let is_wanted = |letter: &char| match letter {
            'a'..='z' => self.lowercase || self.printable,
            'A'..='Z' => self.uppercase || self.printable,
            '0'..='9' => self.digits || self.printable,
            '\t'..='\r' | ' ' => self.whitespace || self.printable,
            other => other.is_ascii_punctuation() && (self.punctuation || self.printable),
        };
        ('\0'..='~').filter(is_wanted).collect()
    }
}

/// Random text that is fit for a password, from `chars` or else from the kinds that are switched on.
///
///     salt '*' random.get_str 32 punctuation=False
#[function]
fn get_str(#[default(20)] length: i64, alphabet: Alphabet) -> Result<String> {
    secret(length, &alphabet.letters())
}

/// From a generator that is fit for keys.
pub(super) fn secret(length: i64, letters: &str) -> Result<String> {
    let letters: IndexSet<_> = letters.chars().collect();
    let length = usize::try_from(length).unwrap_or_default();
    if letters.is_empty() {
        return Err(Error::Invocation("There are no characters to choose from".into()));
    }
    if length > MAX_LENGTH {
        return Err(Error::Invocation(format!("'length' is at most {MAX_LENGTH}")));
    }
    Ok((0..length).map(|_| letters[rand::random_range(..letters.len())]).collect())
}

/// The digest of a text, in hex: `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`.
#[function(quick)]
fn hash(value: Content, #[default("sha512")] algorithm: String) -> Result<String> {
    let invalid = |cause| Error::Invocation(format!("You must specify a valid algorithm: {cause}"));
    hex_digest(algorithm.parse().map_err(invalid)?, &*value.0)
}

/// A text in base64, which is the only `encoder`.
#[function(quick)]
fn str_encode(value: Content, #[default("base64")] encoder: String) -> Result<String> {
    match encoder.as_str() {
        "base64" => Ok(base64_b64encode(value)),
        other => Err(Error::Invocation(format!("'encoder' must be base64, not '{other}'"))),
    }
}

/// A hash for `/etc/shadow`, with `sha512` or `sha256`. The salt and the password are random unless given.
#[function]
fn shadow_hash(
    crypt_salt: Option<String>,
    password: Option<String>,
    #[default("sha512")] algorithm: Option<String>,
) -> Result<String> {
    let algorithm = algorithm.as_deref().map_or(Ok(Algorithm::Sha512), Algorithm::named)?;
    let password = password.unwrap_or_else(|| hex::encode(rand::random::<[u8; 16]>()));
    crypt::hash(&password, crypt_salt.as_deref(), algorithm)
}

/// What Python's generator can be seeded with.
struct Seed(Twister);

impl FromArgument for Seed {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        match value {
            Value::Int(number) => Ok(Twister::from_integer(number)),
            Value::Bool(flag) => Ok(Twister::from_integer(flag.into())),
            other => other.as_bytes().map(Twister::from_text).ok_or("text or an integer"),
        }
        .map(Self)
    }
}

/// An integer from `start` to `end`, both included. One `seed` always gives the same.
#[function(quick)]
fn rand_int(#[default(1)] start: i64, #[default(10)] end: i64, seed: Option<Seed>) -> Result<i128> {
    let twister = seed.map_or_else(Twister::unseeded, |seed| seed.0);
    draw(twister, start.into(), i128::from(end) + 1)
}

/// An integer from 0 to below `range` that depends only on `hash`, or else on the minion's id.
///
/// It spreads a job over a fleet, as in `minute: {{ salt['random.seed'](60) }}`.
#[function(quick)]
fn seed(context: &Context, #[default(10)] range: i64, hash: Option<Seed>) -> Result<i128> {
    let twister = hash.map_or_else(|| Twister::from_text(context.config.id.as_bytes()), |it| it.0);
    draw(twister, 0, range.into())
}

fn draw(mut twister: Twister, start: i128, stop: i128) -> Result<i128> {
    if stop <= start {
        return Err(Error::Invocation(format!("No integer is at least {start} and below {stop}")));
    }
    Ok(start.saturating_add_unsigned(twister.below(stop.abs_diff(start))))
}

/// The items of a list, or the characters of a text.
struct Population(Vec<Value>);

impl FromArgument for Population {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        match value {
            Value::List(items) => Ok(Self(items)),
            Value::Str(text) => Ok(Self(text.chars().map(|it| it.to_string().into()).collect())),
            _ => Err("a list"),
        }
    }
}

/// `size` different items of a list. One `seed`, which is text, always gives the same.
#[function]
fn sample(value: Population, size: i64, seed: Option<Content>) -> Result<Vec<Value>> {
    let twister = seed.map_or_else(Twister::unseeded, |seed| Twister::for_sample(&seed.0));
    let sample = usize::try_from(size).ok().and_then(|size| twister.sample(value.0, size));
    sample.ok_or_else(|| Error::Invocation("Sample larger than population or is negative".into()))
}

/// A list in a random order. One `seed`, which is text, always gives the same.
#[function]
fn shuffle(value: Population, seed: Option<Content>) -> Result<Vec<Value>> {
    let size = value.0.len() as i64;
    sample(value, size, seed)
}
