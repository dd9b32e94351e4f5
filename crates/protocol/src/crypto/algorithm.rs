use std::str::FromStr;

use crate::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encryption {
    #[default]
    OaepSha1,
    OaepSha224,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signing {
    #[default]
    Pkcs1v15Sha1,
    Pkcs1v15Sha224,
}

/// The minion chooses both, and names them in each request.
#[derive(Clone, Copy, Debug, Default)]
pub struct Algorithms {
    pub encryption: Encryption,
    pub signing: Signing,
}

impl Encryption {
    pub fn name(self) -> &'static str {
        match self {
            Self::OaepSha1 => "OAEP-SHA1",
            Self::OaepSha224 => "OAEP-SHA224",
        }
    }
}

impl Signing {
    pub const ALL: [Self; 2] = [Self::Pkcs1v15Sha1, Self::Pkcs1v15Sha224];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pkcs1v15Sha1 => "PKCS1v15-SHA1",
            Self::Pkcs1v15Sha224 => "PKCS1v15-SHA224",
        }
    }
}

impl FromStr for Encryption {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = [Self::OaepSha1, Self::OaepSha224].into_iter().find(|it| it.name() == name);
        known.ok_or_else(|| Error::UnknownAlgorithm(name.to_owned()))
    }
}

impl FromStr for Signing {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.into_iter().find(|it| it.name() == name);
        known.ok_or_else(|| Error::UnknownAlgorithm(name.to_owned()))
    }
}
