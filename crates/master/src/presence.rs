//! Who is connected. A link shows it for certain. For a classic minion it is inferred, as in Salt.

use std::collections::BTreeSet;

use saltire_protocol::MinionId;
use saltire_protocol::delivery::Absence;
use saltire_protocol::local::{Contact, Presence};

use crate::daemon::Master;

/// A classic minion counts as present while something at its address is subscribed.
pub fn present(master: &Master) -> BTreeSet<MinionId> {
    let subscribed = master.broadcast.subscriber_addresses();
    let classic =
        master.sessions.addresses().into_iter().filter(|(_, address)| subscribed.contains(address));
    let linked = master.links.all().into_iter().map(|link| link.minion.id().clone());
    classic.map(|(minion, _)| minion).chain(linked).collect()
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
