//! `salt-syndic`, which stores nothing. It asks its own master over a link too.

use std::collections::VecDeque;

use super::context::{Context, Tick};
use super::faults::Defect;
use super::network::{Down, LinkId, Node, Route, Up};
use crate::MinionId;
use crate::delivery::Order;
use crate::delivery::relay::{News, Receipt, Wanted};

const GRACE: Tick = 10;

/// The way between its own master and one above. A failure on either link ends both.
#[derive(Default)]
struct Bridge {
    local: Option<LinkId>,
    upward: Option<LinkId>,
    is_linked: bool,
    /// Whether a batch of news is being fetched, sent, or struck off.
    is_carrying: bool,
    /// For each message that the master above has yet to store, its receipts if it is a batch.
    unconfirmed: VecDeque<Option<Vec<Receipt>>>,
    dials_at: Tick,
}

pub struct Syndic {
    id: MinionId,
    /// The number of its own master.
    number: usize,
    bridges: Vec<(usize, Bridge)>,
    /// From when it is clear which masters are there.
    settles_at: Tick,
}

impl Syndic {
    pub fn new(id: MinionId, number: usize, above: &[usize]) -> Self {
        let bridges = above.iter().map(|master| (*master, Bridge::default())).collect();
        Self { id, number, bridges, settles_at: 0 }
    }

    pub fn routes(&self) -> impl Iterator<Item = Route> {
        let masters = self.bridges.iter().map(|(master, _)| *master).chain([self.number]);
        masters.map(|master| (Node::Syndic(self.number), master))
    }

    pub fn tick(&mut self, cx: &mut Context) {
        for index in 0..self.bridges.len() {
            let was_linked = self.bridges[index].1.is_linked;
            if self.carry(index, cx).is_none() {
                self.bridges[index].1.hang_up(cx);
            }
            if self.bridges[index].1.is_linked != was_linked {
                self.settles_at = cx.now + GRACE;
            }
        }
    }

    pub fn crash(&mut self, cx: &mut Context) {
        self.bridges.iter_mut().for_each(|(_, bridge)| bridge.hang_up(cx));
    }

    pub fn is_linked(&self, cx: &Context) -> bool {
        self.bridges.iter().all(|(_, it)| {
            it.is_linked && it.local.iter().chain(&it.upward).all(|link| cx.network.is_whole(*link))
        })
    }

    /// Gives `None` if the bridge has failed.
    fn carry(&mut self, index: usize, cx: &mut Context) -> Option<()> {
        let (node, (master, bridge)) = (Node::Syndic(self.number), &mut self.bridges[index]);
        if cx.now < bridge.dials_at {
            return Some(());
        }
        if bridge.local.is_none() {
            bridge.local = cx.network.dial((node, self.number), &self.id, Up::Attach);
        }
        let local = bridge.local?;
        if bridge.upward.iter().chain([&local]).any(|it| cx.network.has_ended_for_minion(*it)) {
            return None;
        }
        while let Some(message) = cx.network.receive_down(local) {
            if let Down::Store(journal) = message {
                let (instance, is_twin, is_syndic) = (cx.fresh(), false, true);
                let hello = Up::Hello { instance, journal, is_twin, is_syndic };
                bridge.upward = Some(cx.network.dial((node, *master), &self.id, hello)?);
            } else {
                bridge.take_from_beneath(message, cx)?;
            }
        }
        while let Some(message) = bridge.upward.and_then(|link| cx.network.receive_down(link)) {
            bridge.take_from_above(message, *master, cx)?;
        }
        if bridge.is_linked && !std::mem::replace(&mut bridge.is_carrying, true) {
            let master = *master;
            cx.network.send_up(local, Up::Fetch(self.wanted_by(master, cx)));
        }
        Some(())
    }

    fn wanted_by(&self, master: usize, cx: &Context) -> Vec<Wanted> {
        let mut wanted = vec![Wanted::For(master.to_string())];
        let preferred = self.bridges.iter().find(|(_, it)| it.is_linked).map(|(number, _)| *number);
        if cx.now >= self.settles_at && preferred == Some(master) {
            let away = self.bridges.iter().filter(|(_, it)| !it.is_linked);
            wanted.extend(away.map(|(number, _)| Wanted::CopiesOf(number.to_string())));
            wanted.push(Wanted::Strays);
        }
        wanted
    }
}

impl Bridge {
    fn take_from_beneath(&mut self, message: Down, cx: &mut Context) -> Option<()> {
        let (news, receipts) = match message {
            Down::Account(None) => return Some(()),
            Down::Account(Some(account)) => (vec![account], None),
            Down::News(batch) if !batch.is_empty() => {
                let (receipts, news): (Vec<_>, Vec<News>) = batch.into_iter().unzip();
                if cx.has(Defect::NewsStruckOffUnstored) {
                    cx.network.send_up(self.local?, Up::Delivered(receipts));
                    (news, None)
                } else {
                    (news, Some(receipts))
                }
            }
            Down::News(_) | Down::Stored => {
                self.is_carrying = false;
                return Some(());
            }
            Down::NotStored => return None,
            _ => unreachable!("a syndic asks its own master for nothing else"),
        };
        cx.network.send_up(self.upward?, Up::News(news));
        self.unconfirmed.push_back(receipts);
        Some(())
    }

    fn take_from_above(&mut self, message: Down, master: usize, cx: &mut Context) -> Option<()> {
        match message {
            Down::Welcome => cx.network.send_up(self.upward?, Up::Subscribe),
            Down::Linked => self.is_linked = true,
            Down::Order(Order::Relay(relay)) => {
                cx.network.send_up(self.local?, Up::Relay(master.to_string(), relay))
            }
            Down::Stored => {
                if let Some(receipts) = self.unconfirmed.pop_front().unwrap() {
                    cx.network.send_up(self.local?, Up::Delivered(receipts));
                }
            }
            Down::NotStored | Down::Duplicate { .. } => return None,
            _ => unreachable!("a syndic is sent nothing else"),
        }
        Some(())
    }

    fn hang_up(&mut self, cx: &mut Context) {
        self.local.iter().chain(&self.upward).for_each(|link| cx.network.cut(*link));
        *self = Self { dials_at: cx.after(0..=4), ..Self::default() };
    }
}
