//! `salt-call --doctor`: each step on the way to a master, and what to do about the ones that fail.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use saltire_config::MinionConfig;
use saltire_protocol::crypto::fingerprint;
use saltire_transport::Route;
use saltire_transport::zmtp::SocketType;

use crate::identity::Identity;
use crate::services::Visitor;
use crate::uplink::routes::{self, LARGE_PROBE};
use crate::uplink::{LinkError, Masters, Role, Session};

/// Nothing in delivery depends on clocks, but logs, job ids and `request_server_ttl` do.
const TOLERABLE_SKEW: f64 = 5.0;

pub struct Finding {
    /// The master's name, or one of its addresses.
    pub subject: String,
    pub check: &'static str,
    /// What was seen, or else what is wrong and how to mend it.
    pub outcome: Result<String, String>,
}

/// Gives `tell` each finding as it is made. Like any `salt-call`, this submits the minion's key.
pub fn examine(config: &MinionConfig, mut tell: impl FnMut(Finding)) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for (host, port) in config.masters() {
        let addresses = runtime.block_on(routes::resolve(config, host, port));
        let listed = |found: &Vec<SocketAddr>| {
            found.iter().map(|it| it.ip().to_string()).collect::<Vec<_>>().join(", ")
        };
        let outcome = addresses.as_ref().map(listed);
        let outcome = outcome
            .map_err(|error| format!("{error}. Check the `master` option, DNS and /etc/hosts."));
        tell(Finding { subject: host.to_owned(), check: "name", outcome });
        for address in addresses.unwrap_or_default() {
            let tell = |check, outcome| {
                tell(Finding { subject: address.ip().to_string(), check, outcome })
            };
            runtime.block_on(examine_address(config, address, tell));
        }
    }
    Ok(())
}

async fn examine_address(
    config: &MinionConfig,
    address: SocketAddr,
    mut tell: impl FnMut(&'static str, Result<String, String>),
) {
    let route = Route { address, segment_size: None };
    let request_port = open_port(config, route, SocketType::Dealer, "master_port").await;
    let mut is_sound = request_port.is_ok();
    tell("request port", request_port);
    if is_sound {
        let advice = "The master is frozen or overloaded; see its log.";
        let small = round_trip(config, route, 0, advice).await;
        is_sound = small.is_ok();
        tell("small round trip", small);
    }
    if is_sound {
        let advice = "Small replies arrive and large ones do not. The likely cause is a wrong MTU on the path: \
                      lower it, clamp the TCP MSS, or let ICMP \"packet too big\" through.";
        let large = round_trip(config, route, LARGE_PROBE, advice).await;
        is_sound = large.is_ok();
        tell("large round trip", large);
    }
    let announced_port =
        if is_sound { examine_keys(config, address, &mut tell).await } else { None };
    let (port, caveat) = match config.publish_port.or(announced_port) {
        Some(port) => (port, ""),
        None => (
            address.port().saturating_sub(1),
            " (This port is a guess, the request port minus one: the master has named none.)",
        ),
    };
    let opened = open_port(config, route.to_port(port), SocketType::Sub, "publish_port").await;
    tell("publish port", opened.map(|text| text + caveat).map_err(|text| text + caveat));
}

async fn open_port(
    config: &MinionConfig,
    route: Route,
    ours: SocketType,
    option: &str,
) -> Result<String, String> {
    let port = route.address.port();
    let opened = routes::open(config, route, ours).await.map(|_| format!("{port} is open"));
    opened.map_err(|error| {
        format!("{port}: {error}. Check that the master is running, its `interface`, the firewall and `{option}`.")
    })
}

async fn round_trip(
    config: &MinionConfig,
    route: Route,
    size: usize,
    advice: &str,
) -> Result<String, String> {
    let start = Instant::now();
    routes::echo(config, route, size).await.map_err(|error| format!("{error}. {advice}"))?;
    Ok(format!("{:.1} ms, connecting included", start.elapsed().as_secs_f64() * 1000.0))
}

/// Signs in at one address, and gives the publish port that the master names.
async fn examine_keys(
    config: &MinionConfig,
    address: SocketAddr,
    tell: &mut impl FnMut(&'static str, Result<String, String>),
) -> Option<u16> {
    let mut config = config.clone();
    config.master = vec![saltire_config::MasterAddress {
        host: address.ip().to_string(),
        port: Some(address.port()),
    }];
    let config = Arc::new(config);
    let only = Masters::new(&config, Arc::new(Visitor::call(Arc::clone(&config))), None);
    let session = async { only?.first_session().await.map(|(_, session)| session) }.await;
    let (own, masters) = fingerprints(&config).unwrap_or_default();
    if let Err(error @ (LinkError::SignIn(_) | LinkError::WrongFinger(_))) = &session {
        let pinned = match masters.as_str() {
            "" => "No key is pinned".to_owned(),
            finger => format!("The pinned key's fingerprint is {finger}"),
        };
        tell("master's key", Err(format!("{error}. {pinned}.")));
        return None;
    }
    let dialect = |session: &Session| {
        if matches!(session, Session::Native(_)) { "native" } else { "classic" }
    };
    tell(
        "minion's key",
        match &session {
            Ok(session) => Ok(format!(
                "accepted, in the {} dialect; its fingerprint is {own}",
                dialect(session)
            )),
            Err(error @ LinkError::Refused(_)) => {
                Err(format!("{error}. Its fingerprint is {own}."))
            }
            Err(error) => Err(format!("{error}.")),
        },
    );
    let session = session.ok()?;
    let checked = if config.master_finger.as_deref().is_some_and(|it| !it.is_empty()) {
        "as `master_finger` asks"
    } else {
        "pinned"
    };
    tell("master's key", Ok(format!("{checked}; its fingerprint is {masters}")));
    let (clock, port) = match &session {
        Session::Native(native) => {
            (Some(native.clock), native.take_subscription().map(|it| it.port))
        }
        Session::Classic(classic) => (None, Some(classic.keys.publish_port)),
    };
    tell("clock", judge_clock(clock));
    port
}

/// The minion's own, and that of the master's key that it has pinned.
fn fingerprints(config: &Arc<MinionConfig>) -> Option<(String, String)> {
    let identity = Identity::load(Arc::clone(config), Role::Minion).ok()?;
    let of = |pem: &str| fingerprint(pem, config.hash_type.as_str()).unwrap_or_default();
    let pinned = identity.trust().ok().and_then(|trust| trust.pinned);
    Some((
        of(identity.credentials.key.public().pem()),
        pinned.map(|key| of(key.pem())).unwrap_or_default(),
    ))
}

fn judge_clock(masters: Option<Timestamp>) -> Result<String, String> {
    let Some(masters) = masters else {
        return Ok("not compared: a Salt master does not tell minions its time".into());
    };
    let skew = Timestamp::now().duration_since(masters).as_secs_f64();
    let seen = format!(
        "{:.1} s {} the master's",
        skew.abs(),
        if skew < 0.0 { "behind" } else { "ahead of" }
    );
    if skew.abs() <= TOLERABLE_SKEW {
        Ok(seen)
    } else {
        Err(format!("{seen}. Run NTP on both hosts."))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_skewed_clock_is_a_fault_in_either_direction() {
        let (now, hour) = (Timestamp::now(), Duration::from_secs(3600));
        assert!(
            judge_clock(Some(now - hour)).unwrap_err().contains("ahead of the master's. Run NTP")
        );
        assert!(
            judge_clock(Some(now + hour)).unwrap_err().contains("behind the master's. Run NTP")
        );
    }
}
