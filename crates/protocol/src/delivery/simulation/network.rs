//! Links, each of them two ordered streams.

use std::collections::VecDeque;
use std::sync::Arc;

use super::context::{Dice, Tick};
use crate::MinionId;
use crate::delivery::{JournalId, Order, Report, Ticket};
use crate::job::{Job, JobReturn};

pub type LinkId = usize;

#[derive(Clone)]
pub enum Up {
    /// `is_twin` marks a clone that still has its original's journal id.
    Hello {
        instance: u64,
        journal: JournalId,
        is_twin: bool,
    },
    Subscribe,
    Report(Ticket, Report),
    SubscribeClassic,
    SignInClassic,
    /// From a Salt minion, or from a job that cannot journal its result.
    Return(JobReturn),
}

#[derive(Clone)]
pub enum Down {
    Welcome,
    Duplicate {
        same_journal: bool,
    },
    Linked,
    Order(Order),
    /// Under this broadcast key, so that a Salt minion that lacks it signs in.
    Nudge(u64),
    BroadcastKey(u64),
    Broadcast(Sealed),
    Stored,
}

/// A job under the broadcast key. The ticket is only for the oracle.
#[derive(Clone)]
pub struct Sealed {
    pub key: u64,
    pub ticket: Ticket,
    pub job: Arc<Job>,
}

struct Stream<Message> {
    under_way: VecDeque<(Tick, Message)>,
    /// When its reader learns that the link is cut.
    ends: Tick,
}

impl<Message: Clone> Stream<Message> {
    fn new() -> Self {
        Self { under_way: VecDeque::new(), ends: Tick::MAX }
    }

    fn receive(&mut self, now: Tick) -> Option<Message> {
        self.under_way.pop_front_if(|(due, _)| *due <= now).map(|(_, message)| message)
    }

    fn cut(&mut self, now: Tick, dice: &mut Dice) {
        self.under_way.truncate(dice.below(self.under_way.len() + 1));
        let longest = dice.pick(&[1, 5, 40]);
        self.ends = now + dice.between(0..=longest);
    }

    fn repeat(&mut self, due: Tick, may_repeat: impl Fn(&Message) -> bool) -> bool {
        let found = self.under_way.iter().find(|(_, message)| may_repeat(message)).cloned();
        found.map(|(_, message)| self.under_way.push_back((due, message))).is_some()
    }
}

struct Link {
    up: Stream<Up>,
    down: Stream<Down>,
    latency: Tick,
    host: usize,
}

pub struct Network {
    pub now: Tick,
    dice: Dice,
    links: Vec<Link>,
    whole: Vec<LinkId>,
    /// The links that the master has yet to take, if it is listening.
    backlog: Option<Vec<(LinkId, MinionId)>>,
}

impl Network {
    pub fn new(dice: Dice) -> Self {
        Self { now: 0, dice, links: Vec::new(), whole: Vec::new(), backlog: None }
    }

    pub fn dial(&mut self, host: usize, minion: &MinionId, first: Up) -> Option<LinkId> {
        let link = self.links.len();
        self.backlog.as_mut()?.push((link, minion.clone()));
        let latency = self.dice.pick(&[0, 1, 1, 3]);
        self.links.push(Link { up: Stream::new(), down: Stream::new(), latency, host });
        self.whole.push(link);
        self.send_up(link, first);
        Some(link)
    }

    pub fn accept(&mut self) -> Vec<(LinkId, MinionId)> {
        self.backlog.replace(Vec::new()).unwrap_or_default()
    }

    pub fn stop_listening(&mut self) {
        self.backlog = None;
        self.whole.clone().into_iter().for_each(|link| self.cut(link));
    }

    pub fn send_up(&mut self, link: LinkId, message: Up) {
        if let Some(due) = self.arrival(link) {
            self.links[link].up.under_way.push_back((due, message));
        }
    }

    pub fn send_down(&mut self, link: LinkId, message: Down) {
        if let Some(due) = self.arrival(link) {
            self.links[link].down.under_way.push_back((due, message));
        }
    }

    fn arrival(&mut self, link: LinkId) -> Option<Tick> {
        self.is_whole(link).then(|| self.now + self.dice.between(0..=self.links[link].latency))
    }

    pub fn receive_up(&mut self, link: LinkId) -> Option<Up> {
        self.links[link].up.receive(self.now)
    }

    pub fn receive_down(&mut self, link: LinkId) -> Option<Down> {
        self.links[link].down.receive(self.now)
    }

    pub fn is_whole(&self, link: LinkId) -> bool {
        self.links[link].up.ends == Tick::MAX
    }

    pub fn has_ended_for_master(&self, link: LinkId) -> bool {
        self.links[link].up.ends <= self.now
    }

    pub fn has_ended_for_minion(&self, link: LinkId) -> bool {
        self.links[link].down.ends <= self.now
    }

    /// Each direction loses a suffix of its own, and each end notices in its own time.
    pub fn cut(&mut self, link: LinkId) {
        if self.is_whole(link) {
            self.whole.retain(|it| *it != link);
            self.links[link].up.cut(self.now, &mut self.dice);
            self.links[link].down.cut(self.now, &mut self.dice);
        }
    }

    /// Says whether the host had any link to cut.
    pub fn cut_host(&mut self, host: usize) -> bool {
        let links = self.links_of(host);
        links.iter().for_each(|link| self.cut(*link));
        !links.is_empty()
    }

    /// Holds up what is under way in one direction. Says whether there was anything.
    pub fn delay(&mut self, host: usize) -> bool {
        let Some(&link) = self.links_of(host).first() else { return false };
        let Link { up, down, .. } = &mut self.links[link];
        let due = match self.dice.percent(50) {
            true => up.under_way.front_mut().map(|(due, _)| due),
            false => down.under_way.front_mut().map(|(due, _)| due),
        };
        due.map(|due| *due += self.dice.between(5..=30)).is_some()
    }

    /// Sends an order and a report again, behind those that followed them.
    pub fn duplicate(&mut self, host: usize) -> bool {
        let Some(&link) = self.links_of(host).first() else { return false };
        let due = self.now + self.dice.between(0..=10);
        let Link { up, down, .. } = &mut self.links[link];
        up.repeat(due, |it| matches!(it, Up::Report(..)))
            | down.repeat(due, |it| matches!(it, Down::Order(_)))
    }

    fn links_of(&self, host: usize) -> Vec<LinkId> {
        self.whole.iter().copied().filter(|link| self.links[*link].host == host).collect()
    }
}
