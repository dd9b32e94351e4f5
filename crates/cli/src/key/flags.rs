use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Args, Parser, value_parser};
use saltire_value::Map;

use crate::flags::{CommonFlags, EauthFlags, LogFlags, OutputFlags};

/// List, accept, reject and delete minions' keys, and make new keys
///
/// GLOB is a pattern for minion ids, or several with commas between them.
#[derive(Parser)]
#[command(name = "salt-key", override_usage = "salt-key [options]")]
#[command(mut_arg("log_level", |flag| flag.short(None)))]
#[command(mut_arg("eauth", |flag| flag.short(None)))]
pub(super) struct Flags {
    /// List the keys in one state: accepted, unaccepted (or pre), rejected, denied, or all
    #[arg(short, long, value_name = "STATE")]
    pub list: Option<String>,
    /// List all keys, as happens when no action is given
    #[arg(short = 'L', long)]
    pub list_all: bool,

    /// Print these keys
    #[arg(short, long, value_name = "GLOB")]
    pub print: Option<String>,
    /// Print all keys
    #[arg(short = 'P', long)]
    pub print_all: bool,

    /// Print the fingerprints of these keys; master.pub gives the value for master_finger
    #[arg(short, long, value_name = "GLOB")]
    pub finger: Option<String>,
    /// Print all fingerprints
    #[arg(short = 'F', long)]
    pub finger_all: bool,

    /// Accept these unaccepted keys
    #[arg(short, long, value_name = "GLOB")]
    pub accept: Option<String>,
    /// Accept all unaccepted keys
    #[arg(short = 'A', long)]
    pub accept_all: bool,

    /// Reject these unaccepted keys
    #[arg(short, long, value_name = "GLOB")]
    pub reject: Option<String>,
    /// Reject all unaccepted keys
    #[arg(short = 'R', long)]
    pub reject_all: bool,

    /// Delete these keys, whatever their state
    #[arg(short, long, value_name = "GLOB")]
    pub delete: Option<String>,
    /// Delete all keys
    #[arg(short = 'D', long)]
    pub delete_all: bool,

    /// Reject accepted keys too
    #[arg(long)]
    pub include_accepted: bool,
    /// Accept rejected keys too
    #[arg(long)]
    pub include_rejected: bool,
    /// Accept or reject denied keys too, in place of any other key for the same id
    #[arg(long)]
    pub include_denied: bool,
    /// Both --include-accepted and --include-rejected
    #[arg(long)]
    pub include_all: bool,

    /// Do not ask before changing keys
    #[arg(short, long)]
    pub yes: bool,
    /// Do not say why an action failed; the exit code still tells
    #[arg(short, long)]
    pub quiet: bool,

    /// Whether rejecting or deleting a key replaces the key that seals jobs [default: true]
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    pub rotate_aes_key: Option<bool>,
    /// Whether a deleted minion's cached data is kept [default: false]
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    pub preserve_minions: Option<bool>,

    /// The account to run as
    #[arg(short, long)]
    user: Option<String>,

    #[arg(hide = true)]
    pub stray_words: Vec<String>,

    #[command(flatten)]
    pub common: CommonFlags,
    #[command(flatten)]
    pub generation: Generation,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub log: LogFlags,
    #[command(flatten)]
    pub eauth: EauthFlags,
    #[command(flatten)]
    unsupported: Unsupported,
}

#[derive(Args)]
#[command(next_help_heading = "Making keys")]
pub(super) struct Generation {
    /// Make a key pair, as NAME.pem and NAME.pub
    #[arg(long, value_name = "NAME")]
    pub gen_keys: Option<String>,
    /// The folder for that pair
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub gen_keys_dir: PathBuf,
    /// The size of a new key [default: the keysize option]
    #[arg(long, value_name = "BITS", value_parser = value_parser!(u32).range(2048..=32768))]
    keysize: Option<u32>,

    /// Sign the master's public key, for master_use_pubkey_signature
    #[arg(long)]
    pub gen_signature: bool,
    /// The private key to sign with [default: the master's signing key]
    #[arg(long, value_name = "FILE")]
    pub r#priv: Option<PathBuf>,
    /// The public key to sign [default: the master's]
    #[arg(long, value_name = "FILE")]
    pub r#pub: Option<PathBuf>,
    /// The folder for the signature [default: pki_dir]
    #[arg(long, value_name = "DIR")]
    pub signature_path: Option<PathBuf>,
    /// Make the master's signing key if there is none
    #[arg(long)]
    pub auto_create: bool,
}

#[derive(Args)]
struct Unsupported {
    #[arg(hide = true, long)]
    hard_crash: bool,
}

impl Flags {
    /// The options that these flags replace.
    pub fn overrides(&self) -> Map {
        let mut options = self.log.overrides("key_logfile");
        options.extend(self.user.as_ref().map(|user| ("user".into(), user.into())));
        options.extend(self.rotate_aes_key.map(|rotate| ("rotate_aes_key".into(), rotate.into())));
        if self.preserve_minions == Some(true) {
            options.insert("preserve_minion_cache", true);
        }
        options.extend(self.generation.keysize.map(|bits| ("keysize".into(), bits.into())));
        options
    }
}
