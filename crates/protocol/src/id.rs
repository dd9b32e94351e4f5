//! The two names that peers supply. Both end up in paths and tags, so both are checked on entry.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use saltire_value::Value;
use serde::{Deserialize, Serialize};

/// The longest name that a file can have.
const MAX_LENGTH: usize = 255;

#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a valid {what}: {why}")]
pub struct BadId {
    what: &'static str,
    text: String,
    why: &'static str,
}

fn check(what: &'static str, text: &str) -> Result<(), BadId> {
    let why = if text.is_empty() {
        "it is empty"
    } else if text.len() > MAX_LENGTH {
        "it is longer than 255 bytes"
    } else if text.starts_with('.') {
        "it starts with a dot"
    } else if text.contains(['/', '\\']) {
        "it contains a slash"
    } else if text.contains(char::is_control) {
        "it contains a control character"
    } else {
        return Ok(());
    };
    Err(BadId { what, text: text.chars().take(80).collect(), why })
}

macro_rules! checked_name {
    ($(#[$doc:meta])* $name:ident, $what:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                check($what, text).map(|()| Self(text.into()))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<&$name> for Value {
            fn from(name: &$name) -> Self {
                name.as_str().into()
            }
        }

        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

checked_name!(
    /// A minion's name, safe to use as one component of a path.
    MinionId,
    "minion id"
);

checked_name!(
    /// A job's id, safe to use as one component of a path. It is a UTC time, unless a client chose it.
    Jid,
    "job id"
);

impl Jid {
    const FORMAT: &str = "%Y%m%d%H%M%S%6f";

    pub fn at(time: Timestamp) -> Self {
        Self(time.strftime(Self::FORMAT).to_string().into())
    }

    /// The time that this id stands for, if it has Salt's form.
    pub fn time(&self) -> Option<Timestamp> {
        let time = DateTime::strptime(Self::FORMAT, self.0.get(..20)?).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_could_leave_a_folder_or_forge_a_log_line_are_refused() {
        for bad in
            ["", ".", "..", "../x", "a/b", "a\\b", "a\0", "a\nb", "\x1b[2J", &"x".repeat(256)]
        {
            assert!(bad.parse::<MinionId>().is_err(), "{bad:?}");
        }
        assert!("wéb-1.example.com".parse::<MinionId>().is_ok());
    }

    #[test]
    fn a_jid_is_its_time() {
        let time = "2024-01-02T03:04:05.00006Z".parse().unwrap();
        let jid = Jid::at(time);
        assert_eq!(jid.as_str(), "20240102030405000060");
        assert_eq!(jid.time(), Some(time));
    }
}
