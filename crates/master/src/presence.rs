//! Who is connected. A link shows it for certain. For a classic minion it is inferred, as in Salt.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_protocol::delivery::{Absence, Gaps, Path, Roll, Standing, State};
use saltire_protocol::local::{Contact, Presence};
use saltire_value::msgpack;

use crate::daemon::Master;

/// A classic minion counts as present while something at its address is subscribed.
pub fn present(master: &Master) -> BTreeSet<MinionId> {
    let subscribed = master.broadcast.subscriber_addresses();
    let classic =
        master.sessions.addresses().into_iter().filter(|(_, address)| subscribed.contains(address));
    let linked = master.links.all().into_iter().map(|link| link.minion.id().clone());
    classic.map(|(minion, _)| minion).chain(linked).collect()
}

/// Whether `max_minions` leaves no room for `minion`.
pub fn is_full_without(master: &Master, minion: &MinionId) -> bool {
    master.config.max_minions.is_some_and(|most| {
        let present = present(master);
        present.len() >= most && !present.contains(minion)
    })
}

pub fn of(master: &Master, minion: MinionId) -> Presence {
    let contact = match (master.links.get(&minion), absence(master, &minion)) {
        (Some(link), _) => Contact::Linked { address: link.address.ip(), since: link.since },
        (None, Some(absence)) => Contact::Away(absence),
        (None, None) => match master.sessions.last_heard(&minion) {
            Some((last_heard, address)) => Contact::Classic { address, last_heard },
            // Its link went down between the two questions.
            None => return of(master, minion),
        },
    };
    Presence { minion, contact }
}

/// `None` for a minion that is linked, or that has last been heard in the classic dialect.
pub fn absence(master: &Master, minion: &MinionId) -> Option<Absence> {
    let (absence, _) = master.links.absence(minion)?;
    master
        .sessions
        .last_heard(minion)
        .is_none_or(|(heard, _)| heard < absence.since)
        .then_some(absence)
}

/// Where a job stands on a minion, by the path that says most.
pub fn standing(master: &Master, roll: &Roll, minion: &MinionId) -> Option<Standing> {
    let standing = |path: Path| Standing { absence: absence_on(master, &path), ..path.standing };
    Standing::strongest(roll.paths(minion).map(standing))
}

pub fn gaps(master: &Master, roll: &Roll) -> Gaps {
    let mut gaps = Gaps::new();
    for gap in roll.gaps() {
        let absence = if gap.via.is_some() {
            absence_on(master, &gap)
        } else {
            syndic_absence(master, gap.to)
        };
        let standings =
            gaps.remove(gap.to).into_iter().chain([Standing { absence, ..gap.standing }]);
        gaps.extend(Standing::strongest(standings).map(|it| (gap.to.clone(), it)));
    }
    gaps
}

/// Why the end of a path cannot be reached: it is away, or the syndic on the way is.
pub fn absence_on(master: &Master, Path { to, via, standing }: &Path) -> Option<Absence> {
    let Some(syndic) = via else { return absence(master, to) };
    let is_settled = !standing.state.is_open() && standing.state != State::Broadcast;
    standing.absence.clone().or_else(|| {
        let Absence { since, cause } = syndic_absence(master, syndic).filter(|_| !is_settled)?;
        Some(Absence { since, cause: format!("its syndic {syndic} is away: {cause}") })
    })
}

fn syndic_absence(master: &Master, syndic: &MinionId) -> Option<Absence> {
    let (absence, _) = master.syndics.absence(syndic)?;
    match master.sessions.last_heard(syndic).filter(|(heard, _)| *heard >= absence.since) {
        Some((_, address)) if master.broadcast.subscriber_addresses().contains(&address) => None,
        Some((since, _)) => Some(Absence { since, cause: "it is not subscribed".into() }),
        None => Some(absence),
    }
}

/// The absences that were last written down. They only improve messages, so a bad file is no fault.
pub fn recall(config: &MasterConfig) -> BTreeMap<MinionId, Absence> {
    let packed = disk::read(&absences_path(config)).ok().flatten();
    packed.and_then(|packed| msgpack::deserialize(&packed).ok()).unwrap_or_default()
}

pub fn write_down(config: &MasterConfig, absences: &BTreeMap<MinionId, Absence>) -> io::Result<()> {
    disk::write_cache(
        &absences_path(config),
        &msgpack::serialize(absences).map_err(io::Error::other)?,
    )
}

fn absences_path(config: &MasterConfig) -> PathBuf {
    config.cachedir.join("saltire/absences.1")
}
