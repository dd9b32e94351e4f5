//! Names in the hosts file.

use std::net::IpAddr;

use indexmap::IndexSet;
use saltire_value::{Map, Value, list, map, python};

use super::{Report, State};
use crate::execution::hosts::Hosts;
use crate::function::{Function, one_or_many};
use crate::{Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![present, absent, only]
}

/// Gives the address `ip`, or each in that list, the name `name` in the hosts file.
///
/// `comment` goes at the end of the line. Other addresses with that name get a warning, or with
/// `clean` lose it.
#[function]
fn present(
    state: &State,
    name: String,
    ip: Value,
    #[default("")] comment: Option<String>,
    #[default(false)] clean: bool,
) -> Result<Report> {
    let (wanted, comment) = (addresses(&ip), comment.unwrap_or_default());
    let mut hosts = Hosts::open(state)?;
    let held = hosts.addresses_of(&name);
    let lacks_name = |address: &&String| !hosts.entry(address).has(&name);
    let lacks_comment = |address: &&String| {
        let comment = comment.trim();
        !comment.is_empty() && hosts.entry(address).comment.as_deref() != Some(comment)
    };
    let to_add: Vec<_> = wanted.iter().filter(lacks_name).collect();
    // As in Salt, a line that gains the name is said to gain the comment, even if it has that.
    let to_comment =
        wanted.iter().filter(|it| !comment.is_empty() && to_add.contains(it) || lacks_comment(it));
    let to_comment: Vec<_> = to_comment.collect();
    to_add.iter().try_for_each(|address| check_address(address, &name))?;

    let (mut lines, mut warnings, mut to_remove) = (Vec::new(), Vec::new(), Vec::new());
    for address in &held {
        if !wanted.contains(address) && clean {
            to_remove.push(address);
        } else if !wanted.contains(address) {
            warnings.push(format!(
                "Host {name} present for IP address {address}. To get rid of this warning, either \
                 run this state with 'clean' set to True to remove {name} from {address}, or add \
                 {address} to the 'ip' argument."
            ));
        } else if !to_add.contains(&address) && !to_comment.contains(&address) {
            lines.push(format!("Host {name} ({address}) already present"));
        }
    }
    let mut say = |dry, real| lines.push(if state.test { dry } else { real });
    for address in &to_add {
        hosts.add(address, &name)?;
        let pair = format!("{name} ({address})");
        say(format!("Host {pair} would be added"), format!("Added host {pair}"));
    }
    for address in &to_comment {
        hosts.set_comment(address, &comment)?;
        let pair = format!("{address} ({comment})");
        say(format!("Comment for {pair} would be added"), format!("Set comment for host {pair}"));
    }
    for address in &to_remove {
        hosts.remove(address, &name);
        let pair = format!("{name} ({address})");
        say(format!("Host {pair} would be removed"), format!("Removed host {pair}"));
    }

    let kinds = [
        ("added", to_add, &name),
        ("comment_added", to_comment, &comment),
        ("removed", to_remove, &name),
    ];
    let mut changes = Map::new();
    for (kind, addresses, what) in kinds.into_iter().filter(|kind| !kind.1.is_empty()) {
        changes.insert(kind, addresses.into_iter().map(|it| (it, list![what])).collect::<Map>());
    }
    let report = conclude(state, &hosts, !changes.is_empty(), &lines)?.with_changes(changes);
    Ok(if warnings.is_empty() { report } else { report.with("warnings", warnings) })
}

/// Takes the name `name` from the address `ip`, or from each in that list, in the hosts file.
#[function]
fn absent(state: &State, name: String, ip: Value) -> Result<Report> {
    let mut hosts = Hosts::open(state)?;
    let (mut lines, mut is_changed) = (Vec::new(), false);
    for address in addresses(&ip) {
        let is_there = hosts.entry(&address).has_any(&name);
        hosts.remove(&address, &name);
        is_changed |= is_there;
        lines.push(match (is_there, state.test) {
            (false, _) => format!("Host {name} ({address}) already absent"),
            (true, true) => format!("Host {name} ({address}) needs to be removed"),
            (true, false) => format!("Removed host {name} ({address})"),
        });
    }
    let report = conclude(state, &hosts, is_changed, &lines)?;
    Ok(if is_changed && !state.test {
        report.with_changes(map! { "host" => name })
    } else {
        report
    })
}

/// Gives the address `name` just `hostnames` in the hosts file. An empty list removes it.
#[function]
fn only(state: &State, name: String, hostnames: Value) -> Result<Report> {
    let given = one_or_many(&hostnames).iter().map(Value::as_str).collect::<Option<Vec<_>>>();
    let given =
        given.ok_or_else(|| Error::Invocation("'hostnames' must be a list of names".into()))?;
    let new = given.iter().flat_map(|it| it.split_whitespace()).collect::<Vec<_>>().join(" ");
    let mut hosts = Hosts::open(state)?;
    let old = hosts.entry(&name).names.join(" ");
    if old == new {
        return Ok(Report::success(format!("IP address {name} already set to \"{new}\"")));
    }
    if !new.is_empty() {
        check_address(&name, &new)?;
    }
    hosts.set(&name, &new, None)?;
    let change = format!("{name} from \"{old}\" to \"{new}\"");
    if state.test {
        return Ok(Report::pending(format!("Would change {change}")));
    }
    hosts.save()?;
    let changes = map! { name => map! { "old" => old, "new" => new } };
    Ok(Report::success(format!("successfully changed {change}")).with_changes(changes))
}

fn addresses(given: &Value) -> IndexSet<String> {
    one_or_many(given).iter().map(python::str).collect()
}

/// A link-local address may name its interface, after `%`.
fn check_address(address: &str, name: &str) -> Result<()> {
    let plain = address.split_once('%').map_or(address, |(plain, _)| plain);
    let invalid = |_| Error::Invocation(format!("Invalid IP Address for {name} ({address})"));
    plain.parse::<IpAddr>().map(drop).map_err(invalid)
}

fn conclude(state: &State, hosts: &Hosts, is_changed: bool, lines: &[String]) -> Result<Report> {
    if !state.test {
        hosts.save()?;
    }
    Ok(Report::new((!state.test || !is_changed).then_some(true), lines.join("\n")))
}
