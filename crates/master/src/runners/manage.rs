//! Which minions are there.

use jiff::Timestamp;
use saltire_client::RollCall;
use saltire_modules::function::Function;
use saltire_modules::{Result, function, functions};
use saltire_protocol::MinionId;
use saltire_protocol::delivery::Absence;
use saltire_protocol::local::{Contact, Presence};
use saltire_target::{Target, TargetKind};
use saltire_value::{Map, Value, map};

use super::Context;
use super::arguments::{Seconds, target};
use super::context::failed;
use crate::keys::Change;

pub fn functions() -> Vec<Function<Context>> {
    functions![status, up, down, present, not_present, presence]
}

fn census(context: &Context, target: &Target, patience: Patience) -> Result<RollCall> {
    let target = target.expand_nodegroups(&context.config.nodegroups).map_err(failed)?;
    let given = |seconds: Option<Seconds>| seconds.map(|it| it.0).filter(|it| !it.is_zero());
    let timeout = given(patience.timeout).unwrap_or(context.config.timeout);
    let limit = given(patience.gather_job_timeout).map(|more| timeout.saturating_add(more));
    let roll = context.client().census(&target, timeout, limit).map_err(failed)?;
    for minion in &roll.unknown {
        tracing::warn!("Unknown minion '{minion}': no key is accepted for this id");
    }
    Ok(roll)
}

#[derive(Clone, Copy, Default)]
struct Patience {
    timeout: Option<Seconds>,
    gather_job_timeout: Option<Seconds>,
}

fn ids(minions: &[MinionId]) -> Value {
    minions.iter().collect()
}

fn listing(context: &Context, minions: &[MinionId], details: bool) -> Result<Value> {
    if details {
        contacts(context, &Target::list(minions)).map(Value::Map)
    } else {
        Ok(ids(minions))
    }
}

/// Lists the minions of the target `tgt` that are up, and those that are down.
///
/// A Saltire minion is up if it has a link. A Salt minion is pinged, and has `timeout` plus
/// `gather_job_timeout` seconds to answer. `details=True` gives each id with what
/// `manage.presence` says of it: since when, and why.
#[function]
fn status(
    context: &Context,
    #[default(true)] output: bool,
    #[default("*")] tgt: Value,
    #[default("glob")] tgt_type: String,
    timeout: Option<Seconds>,
    gather_job_timeout: Option<Seconds>,
    #[default(false)] details: bool,
) -> Result<Map> {
    if !output {
        tracing::warn!("output=False has no effect, as in Salt; use --quiet");
    }
    let roll = census(context, &target(tgt, &tgt_type)?, Patience { timeout, gather_job_timeout })?;
    let (up, down) = (listing(context, &roll.up, details)?, listing(context, &roll.down, details)?);
    Ok(map! { "up" => up, "down" => down })
}

/// Lists the minions that are up, as `manage.status` finds them, and with its `details`.
#[function]
fn up(
    context: &Context,
    #[default("*")] tgt: Value,
    #[default("glob")] tgt_type: String,
    timeout: Option<Seconds>,
    gather_job_timeout: Option<Seconds>,
    #[default(false)] details: bool,
) -> Result<Value> {
    let roll = census(context, &target(tgt, &tgt_type)?, Patience { timeout, gather_job_timeout })?;
    listing(context, &roll.up, details)
}

/// Lists the minions that are down, as `manage.status` finds them, and with its `details`.
///
/// `removekeys=True` also deletes their keys, without asking.
#[function]
fn down(
    context: &Context,
    #[default(false)] removekeys: bool,
    #[default("*")] tgt: Value,
    #[default("glob")] tgt_type: String,
    timeout: Option<Seconds>,
    gather_job_timeout: Option<Seconds>,
    #[default(false)] details: bool,
) -> Result<Value> {
    let mut roll =
        census(context, &target(tgt, &tgt_type)?, Patience { timeout, gather_job_timeout })?;
    if removekeys {
        // Just after a restart of the master, a healthy minion has no link for a moment.
        let time = timeout.map_or(context.config.timeout, |it| it.0);
        roll.down =
            context.client().roll_call(&Target::list(&roll.down), time, None).map_err(failed)?.down;
    }
    // Nothing is known of a minion once its key is gone.
    let listed = listing(context, &roll.down, details)?;
    if removekeys && !roll.down.is_empty() {
        let keys = context.keys();
        let selection = keys.select_ids(&roll.down).map_err(failed)?;
        crate::wheel::change_keys(context, Change::Delete, &selection)?;
    }
    Ok(listed)
}

/// Lists the minions that are connected, of all or of the list `subset`.
///
/// `show_ip=True` adds the address that each connects from.
#[function(
    alias = "alived",
    alias = "allowed",
    alias = "joined",
    alias = "reaped",
    alias = "list_state"
)]
pub(crate) fn present(
    context: &Context,
    subset: Option<Value>,
    #[default(false)] show_ip: bool,
) -> Result<Value> {
    let up = census(context, &among(subset), Patience::default())?.up;
    if !show_ip {
        return Ok(ids(&up));
    }
    let (contacts, _) = context.client().presence(&Target::list(&up)).map_err(failed)?;
    let addresses = contacts.iter().filter_map(|Presence { minion, contact }| match contact {
        Contact::Linked { address, .. } | Contact::Classic { address, .. } => {
            Some((minion, address.to_string()))
        }
        Contact::Away(_) => None,
    });
    Ok(Value::Map(addresses.collect()))
}

/// Lists the minions that have an accepted key and are not connected, of all or of the list `subset`.
#[function(
    alias = "not_alived",
    alias = "not_allowed",
    alias = "not_joined",
    alias = "not_reaped",
    alias = "list_not_state"
)]
fn not_present(
    context: &Context,
    subset: Option<Value>,
    #[default(false)] show_ip: bool,
) -> Result<Value> {
    if show_ip {
        tracing::warn!("show_ip has no effect here, as in Salt: an absent minion has no address");
    }
    Ok(ids(&census(context, &among(subset), Patience::default())?.down))
}

fn among(subset: Option<Value>) -> Target {
    match subset.filter(Value::is_truthy) {
        Some(ids) => Target::new(TargetKind::List, ids),
        None => Target::new(TargetKind::Glob, "*"),
    }
}

/// Says for each minion of the target `tgt` how it is connected, or since when and why it is not.
#[function]
fn presence(
    context: &Context,
    #[default("*")] tgt: Value,
    #[default("glob")] tgt_type: String,
) -> Result<Map> {
    contacts(context, &target(tgt, &tgt_type)?)
}

fn contacts(context: &Context, target: &Target) -> Result<Map> {
    let (minions, _) = context.client().presence(target).map_err(failed)?;
    let time = |time: Timestamp| format!("{time:.0}");
    let describe = |contact| match contact {
        Contact::Linked { address, since } => {
            map! { "state" => "linked", "address" => address.to_string(), "since" => time(since) }
        }
        Contact::Classic { address, last_heard } => {
            map! { "state" => "classic", "address" => address.to_string(), "last_seen" => time(last_heard) }
        }
        Contact::Away(Absence { since, cause }) => {
            map! { "state" => "away", "since" => time(since), "cause" => cause }
        }
    };
    Ok(minions.into_iter().map(|it| (Value::from(&it.minion), describe(it.contact))).collect())
}
