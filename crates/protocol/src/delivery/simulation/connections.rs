//! The master's side of each link. It runs beside the keeper, which hears of all this later.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::context::Context;
use super::faults::Fault;
use super::keeper::Task;
use super::network::{Down, LinkId, Sealed, Up};
use crate::MinionId;
use crate::delivery::JournalId;

/// One daemon's link.
#[derive(Clone, Copy, PartialEq)]
pub struct Peer {
    pub link: LinkId,
    pub journal: JournalId,
    /// When its hello came.
    pub since: u64,
    pub is_syndic: bool,
    instance: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Requester,
    Daemon(Peer),
    ClassicSubscriber,
}

#[derive(Default)]
pub struct Connections {
    master: usize,
    open: Vec<(LinkId, MinionId, Role)>,
    pub installed: BTreeMap<MinionId, Peer>,
    pub changed: BTreeSet<MinionId>,
    pub inbox: VecDeque<Task>,
    pub broadcast_key: u64,
}

impl Connections {
    pub fn new(master: usize, cx: &mut Context) -> Self {
        Self { master, broadcast_key: cx.fresh(), ..Self::default() }
    }

    pub fn serve(&mut self, accepted: &BTreeSet<MinionId>, cx: &mut Context) {
        let mut open = std::mem::take(&mut self.open);
        open.extend(
            cx.network
                .accept(self.master)
                .into_iter()
                .map(|(link, id)| (link, id, Role::Requester)),
        );
        open.retain_mut(|(link, minion, role)| {
            // A classic subscription is anonymous, so it outlasts its minion's key.
            let is_accepted = accepted.contains(minion);
            let lives = (is_accepted || *role == Role::ClassicSubscriber)
                && !cx.network.has_ended_for_master(*link);
            while lives && let Some(message) = cx.network.receive_up(*link) {
                if is_accepted {
                    self.take(message, *link, minion, role, cx);
                }
            }
            if !lives {
                self.close(minion, *link, cx);
            }
            lives
        });
        self.open = open;
    }

    fn take(
        &mut self,
        message: Up,
        link: LinkId,
        minion: &MinionId,
        role: &mut Role,
        cx: &mut Context,
    ) {
        match (message, *role) {
            (Up::Hello { instance, journal, is_twin, is_syndic }, _) => {
                let peer = Peer { link, journal, since: cx.fresh(), is_syndic, instance };
                if self.make_way(minion, peer, is_twin, cx) {
                    *role = Role::Daemon(peer);
                    cx.network.send_down(link, Down::Welcome);
                }
            }
            (Up::Subscribe, _) if self.installed.contains_key(minion) => cx.network.cut(link),
            (Up::Subscribe, Role::Daemon(peer)) => {
                cx.note("link", format_args!("{link} leads to {minion}, {:?}", peer.journal));
                self.installed.insert(minion.clone(), peer);
                self.changed.insert(minion.clone());
                cx.network.send_down(link, Down::Linked);
            }
            (Up::Report(ticket, report), Role::Daemon(peer)) => {
                if self.installed.get(minion).is_some_and(|present| *present != peer) {
                    cx.oracle.faults.insert(Fault::ReportOnReplacedLink);
                }
                self.inbox.push_back(Task::Report(minion.clone(), peer, ticket, report));
            }
            // A link is no longer read by the time that its successor has fetched any news.
            (Up::News(_), Role::Daemon(peer)) if self.installed.get(minion) != Some(&peer) => {}
            (Up::News(news), Role::Daemon(peer)) => {
                self.inbox.push_back(Task::News(minion.clone(), peer, news))
            }
            (Up::Subscribe | Up::Report(..) | Up::News(_), _) => {
                unreachable!("a daemon waits for its welcome")
            }
            (Up::Attach, _) => self.inbox.push_back(Task::Attach(link)),
            (Up::Relay(upstream, relay), _) => {
                self.inbox.push_back(Task::Relay(upstream, relay, link))
            }
            (Up::Fetch(wanted), _) => self.inbox.push_back(Task::Fetch(wanted, link)),
            (Up::Delivered(receipts), _) => self.inbox.push_back(Task::Delivered(receipts, link)),
            (Up::SubscribeClassic, _) => {
                *role = Role::ClassicSubscriber;
                cx.network.send_down(link, Down::Nudge(self.broadcast_key));
            }
            (Up::SignInClassic, _) => {
                let reply = (link, Down::BroadcastKey(self.broadcast_key));
                self.inbox.push_back(Task::SignedInClassic(minion.clone(), reply));
            }
            (Up::Return(result), _) => {
                self.inbox.push_back(Task::Return(minion.clone(), result, (link, Down::Stored)));
            }
        }
    }

    /// Closes the present link if it is dead. If it lives, the newcomer is told that it is a clone.
    fn make_way(
        &mut self,
        minion: &MinionId,
        newcomer: Peer,
        is_twin: bool,
        cx: &mut Context,
    ) -> bool {
        let present = self.installed.get(minion).copied();
        let rival = present.filter(|it| it.instance != newcomer.instance);
        // A live daemon may be too slow for the probe.
        if let Some(rival) = rival.filter(|it| cx.network.is_whole(it.link) && cx.dice.percent(90))
        {
            let same_journal = rival.journal == newcomer.journal;
            cx.network.send_down(newcomer.link, Down::Duplicate { same_journal });
            return false;
        }
        // The real master would let it in, knowing no better. That is a limit of the guarantees.
        if is_twin {
            cx.network.cut(newcomer.link);
            return false;
        }
        present.inspect(|present| self.close(minion, present.link, cx));
        true
    }

    pub fn close(&mut self, minion: &MinionId, link: LinkId, cx: &mut Context) {
        cx.network.cut(link);
        if self.installed.get(minion).is_some_and(|present| present.link == link) {
            cx.note("link", format_args!("{link} to {minion} is lost"));
            self.installed.remove(minion);
            self.changed.insert(minion.clone());
        }
    }

    pub fn has_subscribers(&self) -> bool {
        self.open.iter().any(|(.., role)| *role == Role::ClassicSubscriber)
    }

    /// Every subscriber hears it, but only those in `audience` would find that it is for them.
    pub fn broadcast(&self, sealed: &Sealed, audience: &[MinionId], cx: &mut Context) {
        for (link, minion, role) in &self.open {
            if *role == Role::ClassicSubscriber && audience.contains(minion) {
                cx.network.send_down(*link, Down::Broadcast(sealed.clone()));
            }
        }
    }
}
