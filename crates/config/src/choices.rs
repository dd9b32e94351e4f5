//! Options that take one of a few words.

use std::fmt;
use std::str::FromStr;

use saltire_value::Value;

use crate::reader::Reader;

macro_rules! choices {
    ($(
        $(#[$attribute:meta])*
        pub enum $name:ident {
            $($(#[$variant_doc:meta])* $variant:ident = $word:literal $(| $alias:literal)?,)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// The word for this choice, as Salt spells it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                Self::read(&word.into())
            }
        }

        impl Reader for $name {
            type Output = Self;

            fn kind() -> String {
                format!("one of {}", [$($word),*].join(", "))
            }

            fn read(value: &Value) -> Result<Self, String> {
                let is = |word| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word));
                $(if is($word) $(|| is($alias))? {
                    return Ok(Self::$variant);
                })*
                Err(Self::mismatch(value))
            }
        }
    )*};
}

choices! {
    /// From the most talkative to the least.
    #[derive(PartialOrd, Ord)]
    pub enum LogLevel {
        All = "all",
        Garbage = "garbage",
        Trace = "trace",
        Debug = "debug",
        Profile = "profile",
        Info = "info",
        Warning = "warning" | "warn",
        Error = "error",
        Critical = "critical",
        Quiet = "quiet",
    }

    /// A source of the files under `salt://`.
    pub enum Backend {
        Roots = "roots",
        Gitfs = "gitfs" | "git",
    }

    pub enum RefType {
        Branch = "branch",
        Tag = "tag",
        Sha = "sha",
    }

    pub enum HashType {
        Md5 = "md5",
        Sha1 = "sha1",
        Sha224 = "sha224",
        Sha256 = "sha256",
        Sha384 = "sha384",
        Sha512 = "sha512",
    }

    pub enum SigningAlgorithm {
        Pkcs1v15Sha1 = "PKCS1v15-SHA1",
        Pkcs1v15Sha224 = "PKCS1v15-SHA224",
    }

    pub enum EncryptionAlgorithm {
        OaepSha1 = "OAEP-SHA1",
        OaepSha224 = "OAEP-SHA224",
    }

    pub enum FileClient {
        Remote = "remote",
        Local = "local",
    }

    pub enum MasterType {
        /// A link to each master at once.
        Str = "str",
        /// A link to one master at a time.
        Failover = "failover",
        /// No master at all.
        Disable = "disable",
    }

    pub enum SyndicFailover {
        Random = "random",
        Ordered = "ordered",
    }

    pub enum StartupStates {
        Highstate = "highstate",
        Sls = "sls",
        Top = "top",
    }

    pub enum TopMerging {
        Merge = "merge",
        Same = "same",
        MergeAll = "merge_all",
    }

    pub enum PillarMerging {
        Smart = "smart",
        Recurse = "recurse",
        Aggregate = "aggregate",
        Overwrite = "overwrite",
        None = "none",
    }

    pub enum PillarCacheBackend {
        Disk = "disk",
        Memory = "memory",
    }

    pub enum EventBusFraming {
        /// One msgpack value after another, as Salt 3007 and 3008 read.
        Bare = "bare",
        /// Each value after its length, as Salt 3006 reads.
        LengthPrefixed = "length_prefixed",
    }
}
