//! The flags that say what kind of target the first word is.

use clap::Args;
use saltire_config::MasterConfig;
use saltire_target::{Target, TargetKind};
use saltire_value::Value;

use crate::flags::Failure;

/// The kinds that `salt` and `salt-cp` share.
#[derive(Args, Debug)]
#[command(next_help_heading = "Targets (a glob, unless one of these says otherwise)")]
pub struct TargetFlags {
    /// A regular expression that matches the start of an id
    #[arg(short = 'E', long, group = "kind")]
    pcre: bool,

    /// Ids, separated by commas or spaces
    #[arg(short = 'L', long, group = "kind")]
    list: bool,

    /// A grain and a glob for its value, as in os:Deb*
    #[arg(short = 'G', long, group = "kind")]
    grain: bool,

    /// A grain and a regular expression for its value
    #[arg(short = 'P', long, group = "kind")]
    grain_pcre: bool,

    /// The name of one of the master's nodegroups
    #[arg(short = 'N', long, group = "kind")]
    nodegroup: bool,

    /// What parts the keys in a grain or pillar target [default: :]
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    delimiter: Option<String>,

    #[arg(hide = true, short = 'R', long)]
    range: bool,
    #[arg(hide = true, short = 'H', long = "hosts")]
    list_hosts: bool,
}

/// The kinds that only `salt` has.
#[derive(Args, Debug)]
#[command(next_help_heading = "Targets (a glob, unless one of these says otherwise)")]
pub struct MoreTargetFlags {
    /// Targets joined by and, or and not, as in 'web* and G@os:Debian'
    #[arg(short = 'C', long, group = "kind")]
    compound: bool,

    /// A pillar key and a glob for its value
    #[arg(short = 'I', long = "pillar", group = "kind")]
    pillar_target: bool,

    /// A pillar key and a regular expression for its value
    #[arg(short = 'J', long, group = "kind")]
    pillar_pcre: bool,

    /// An IP address, or a subnet such as 10.0.0.0/8
    #[arg(short = 'S', long, group = "kind")]
    ipcidr: bool,
}

impl MoreTargetFlags {
    pub fn kind(&self) -> Option<TargetKind> {
        chosen(&[
            (self.compound, TargetKind::Compound),
            (self.pillar_target, TargetKind::Pillar),
            (self.pillar_pcre, TargetKind::PillarPcre),
            (self.ipcidr, TargetKind::Ipcidr),
        ])
    }
}

impl TargetFlags {
    /// `other` is the kind that a command's further flags chose.
    pub fn target(&self, word: &str, other: Option<TargetKind>) -> Result<Target, Failure> {
        Failure::refuse_unsupported(&[
            ("-R/--range", self.range),
            ("-H/--hosts", self.list_hosts),
        ])?;
        let kind = chosen(&[
            (self.pcre, TargetKind::Pcre),
            (self.list, TargetKind::List),
            (self.grain, TargetKind::Grain),
            (self.grain_pcre, TargetKind::GrainPcre),
            (self.nodegroup, TargetKind::Nodegroup),
        ]);
        Ok(Target {
            expression: if self.list { ids(word) } else { word.into() },
            kind: kind.or(other).unwrap_or_default(),
            delimiter: self.delimiter.clone().filter(|delimiter| delimiter != ":"),
        })
    }
}

/// Nodegroups are read here, so that a new one works without a restart of the master.
pub fn expand(target: &Target, config: &MasterConfig) -> Result<Target, Failure> {
    target.expand_nodegroups(&config.nodegroups).map_err(|error| Failure::with_code(2, error))
}

fn chosen(flags: &[(bool, TargetKind)]) -> Option<TargetKind> {
    flags.iter().find_map(|(given, kind)| given.then_some(*kind))
}

fn ids(list: &str) -> Value {
    if list.contains(',') {
        list.replace(' ', "").split(',').filter(|id| !id.is_empty()).collect()
    } else {
        list.split_whitespace().collect()
    }
}
