//! When a job runs.

use std::fmt;
use std::ops::RangeInclusive;

use saltire_value::{Value, python};

use crate::{Error, Result};

pub(super) struct Field {
    pub(super) name: &'static str,
    /// What `random` chooses from. Every month has the first 28 days.
    choices: RangeInclusive<u32>,
}

pub(super) const FIELDS: [Field; 5] = [
    Field { name: "minute", choices: 0..=59 },
    Field { name: "hour", choices: 0..=23 },
    Field { name: "daymonth", choices: 1..=28 },
    Field { name: "month", choices: 1..=12 },
    Field { name: "dayweek", choices: 0..=6 },
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Schedule {
    /// In the order of [`FIELDS`].
    Times([String; 5]),
    /// Such as `@reboot`.
    Special(String),
}

impl Schedule {
    pub(crate) fn times(given: [Value; 5]) -> Self {
        Self::Times(given.map(|time| python::str(&time).to_lowercase()))
    }

    pub(crate) fn is_special(&self) -> bool {
        matches!(self, Self::Special(_))
    }

    /// The schedule at the start of a line, and the command after it.
    pub(super) fn split_off(mut line: &str) -> Option<(Self, &str)> {
        let mut word = || {
            let (word, rest) = line.split_once([' ', '\t'])?;
            line = rest.trim_start();
            Some(word.to_owned())
        };
        let schedule = match word()? {
            comment if comment.starts_with('#') => return None,
            special if special.starts_with('@') => Self::Special(special),
            minute => Self::Times([minute, word()?, word()?, word()?, word()?]),
        };
        (!line.is_empty()).then_some((schedule, line))
    }

    /// Makes the random choices. One that was made for `old` stands.
    pub(super) fn settled(self, old: Option<&Self>) -> Result<Self> {
        let mut times = match self {
            Self::Special(spec) if spec.starts_with('@') && is_word(&spec) => {
                return Ok(Self::Special(spec));
            }
            Self::Special(spec) => return Err(invalid("special", &spec)),
            Self::Times(times) => times,
        };
        for (index, (field, time)) in FIELDS.iter().zip(&mut times).enumerate() {
            let old = match old {
                Some(Self::Times(old)) => Some(old[index].as_str()),
                _ => None,
            };
            *time = field.settle(time, old)?;
        }
        Ok(Self::Times(times))
    }

    /// Whether it has each of the times that is given.
    pub(super) fn has_times(&self, wanted: &[Option<Value>; 5]) -> bool {
        let Self::Times(times) = self else { return false };
        let agrees = |time: &str, wanted: String| {
            time == wanted || (wanted.eq_ignore_ascii_case("random") && time != "*")
        };
        let mut pairs = times.iter().zip(wanted);
        pairs.all(|(time, wanted)| wanted.as_ref().is_none_or(|it| agrees(time, python::str(it))))
    }
}

impl Field {
    /// `wanted` may be `random`, or `low:high` for a random number in that range.
    fn settle(&self, wanted: &str, old: Option<&str>) -> Result<String> {
        let (choices, kept) = match wanted.split_once(':') {
            None if wanted == "random" => (self.choices.clone(), old.filter(|old| *old != "*")),
            None if is_word(wanted) && !wanted.contains(['#', '@', '=']) => {
                return Ok(wanted.to_owned());
            }
            ends => {
                let numbers = ends.and_then(|(a, b)| a.parse::<u32>().ok().zip(b.parse().ok()));
                let (one, other) = numbers.ok_or_else(|| invalid(self.name, wanted))?;
                let choices = one.min(other)..=one.max(other);
                let kept = old.filter(|old| old.parse().is_ok_and(|old| choices.contains(&old)));
                (choices, kept)
            }
        };
        Ok(kept.map_or_else(|| rand::random_range(choices).to_string(), str::to_owned))
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_whitespace)
}

fn invalid(argument: &str, value: &str) -> Error {
    Error::Invocation(format!("{} is not a valid '{argument}'", python::repr(&value.into())))
}

impl fmt::Display for Schedule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Times(times) => out.write_str(&times.join(" ")),
            Self::Special(spec) => out.write_str(spec),
        }
    }
}
