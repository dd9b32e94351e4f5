use saltire_value::{Map, Value};

use crate::execution::cmd::Variables;
use crate::execution::pkg::provider::take_options;
use crate::execution::pkg::{APT_REFUSES, Purpose, is_true};
use crate::function::Kwargs;
use crate::{Error, Result};

fn names(purpose: &Purpose) -> &'static str {
    match purpose {
        Purpose::Refresh => "cache_valid_time failhard timeout",
        Purpose::Search => "fromrepo repo",
        Purpose::Describe => "failhard",
        Purpose::Install => {
            "debconf downloadonly env force_conf_new force_yes install_recommends only_upgrade \
             skip_verify timeout"
        }
        Purpose::Remove => "env",
        Purpose::ListUpgrades => "dist_upgrade",
        Purpose::Upgrade => {
            "allow_downgrades dist_upgrade download_only downloadonly force_conf_new force_yes \
             skip_verify"
        }
    }
}

pub(super) struct Options {
    /// In seconds, as `timeout` is.
    pub(super) cache_valid_time: Option<f64>,
    pub(super) timeout: Option<Value>,
    pub(super) failhard: Option<bool>,
    pub(super) release: Option<String>,
    pub(super) debconf: Option<String>,
    pub(super) dist_upgrade: Option<bool>,
    pub(super) env: Map,
    /// For `apt-get`, when it installs or upgrades.
    pub(super) flags: Vec<&'static str>,
}

impl Options {
    pub(super) fn read(purposes: &[Purpose], mut given: Kwargs) -> Result<Self> {
        if purposes.contains(&Purpose::Install) {
            given.refuse(APT_REFUSES)?;
        }
        let mut own = take_options(&mut given, purposes.iter().map(names));
        given.warn_unused();
        let releases: [Option<String>; 2] = [own.take("fromrepo")?, own.take("repo")?];
        let release = releases.into_iter().flatten().find(|release| !release.is_empty());
        if release.as_ref().is_some_and(|release| release.starts_with('-')) {
            return Err(Error::Invocation("'fromrepo' cannot start with '-'".to_owned()));
        }
        Ok(Self {
            cache_valid_time: own.take("cache_valid_time")?,
            timeout: own.take("timeout")?,
            failhard: own.0.get("failhard").map(is_true),
            release,
            debconf: own.take("debconf")?,
            dist_upgrade: own.take("dist_upgrade")?,
            env: own.take::<Variables>("env")?.0,
            flags: flags(own),
        })
    }
}

fn flags(mut given: Kwargs) -> Vec<&'static str> {
    let mut flags = if given.flag("force_conf_new", false) {
        vec!["-o", "DPkg::Options::=--force-confnew"]
    } else {
        vec!["-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef"]
    };
    flags.extend(given.0.get("install_recommends").map(|wanted| {
        if wanted.is_truthy() { "--install-recommends" } else { "--no-install-recommends" }
    }));
    let switches = [
        ("allow_downgrades", "--allow-downgrades"),
        ("download_only", "--download-only"),
        ("downloadonly", "--download-only"),
        ("force_yes", "--force-yes"),
        ("only_upgrade", "--only-upgrade"),
        ("skip_verify", "--allow-unauthenticated"),
    ];
    flags.extend(switches.iter().filter(|(name, _)| given.flag(name, false)).map(|(_, flag)| flag));
    flags
}
