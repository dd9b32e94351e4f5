//! Links, each of them two ordered streams.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::context::{Dice, Tick};
use crate::MinionId;
use crate::delivery::relay::{News, Receipt, Relay, Wanted};
use crate::delivery::{JournalId, Order, Report, Ticket};
use crate::job::{Job, JobReturn};

pub type LinkId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Host(usize),
    /// By the number of its own master.
    Syndic(usize),
}

/// From a node to a master.
pub type Route = (Node, usize);

#[derive(Clone)]
pub enum Up {
    /// `is_twin` marks a clone that still has its original's journal id.
    Hello {
        instance: u64,
        journal: JournalId,
        is_twin: bool,
        is_syndic: bool,
    },
    Subscribe,
    Report(Ticket, Report),
    SubscribeClassic,
    SignInClassic,
    /// From a Salt minion, or from a job that cannot journal its result.
    Return(JobReturn),
    News(Vec<News>),

    // From a syndic to its own master.
    Attach,
    Relay(String, Relay),
    Fetch(Vec<Wanted>),
    Delivered(Vec<Receipt>),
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
    NotStored,

    // To a syndic from its own master.
    Store(JournalId),
    Account(Option<News>),
    News(Vec<(Receipt, News)>),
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
    /// One that later messages may overtake.
    straggler: Option<(Tick, Message)>,
    /// When its reader learns that the link is cut.
    ends: Tick,
}

impl<Message: Clone> Stream<Message> {
    fn new() -> Self {
        Self { under_way: VecDeque::new(), straggler: None, ends: Tick::MAX }
    }

    fn receive(&mut self, now: Tick) -> Option<Message> {
        let is_due = |(due, _): &mut (Tick, Message)| *due <= now;
        let next = self.straggler.take_if(is_due).or_else(|| self.under_way.pop_front_if(is_due));
        next.map(|(_, message)| message)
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
    route: Route,
}

pub struct Network {
    pub now: Tick,
    dice: Dice,
    links: Vec<Link>,
    whole: Vec<LinkId>,
    /// For each master that is listening, the links that it has yet to take.
    backlogs: BTreeMap<usize, Vec<(LinkId, MinionId)>>,
    barred_until: BTreeMap<Route, Tick>,
    /// Until then, an order to a syndic may be overtaken by later ones.
    pub reorders_until: Tick,
}

impl Network {
    pub fn new(dice: Dice) -> Self {
        let (links, whole, backlogs, barred_until) = Default::default();
        Self { now: 0, dice, links, whole, backlogs, barred_until, reorders_until: 0 }
    }

    pub fn dial(&mut self, route: Route, id: &MinionId, first: Up) -> Option<LinkId> {
        let link = self.links.len();
        let is_open = self.barred_until.get(&route).is_none_or(|until| self.now >= *until);
        self.backlogs.get_mut(&route.1).filter(|_| is_open)?.push((link, id.clone()));
        let latency = self.dice.pick(&[0, 1, 1, 3]);
        self.links.push(Link { up: Stream::new(), down: Stream::new(), latency, route });
        self.whole.push(link);
        self.send_up(link, first);
        Some(link)
    }

    pub fn accept(&mut self, master: usize) -> Vec<(LinkId, MinionId)> {
        std::mem::take(self.backlogs.entry(master).or_default())
    }

    pub fn stop_listening(&mut self, master: usize) {
        self.backlogs.remove(&master);
        for link in self.whole.clone() {
            if self.links[link].route.1 == master {
                self.cut(link);
            }
        }
    }

    pub fn bar(&mut self, route: Route, until: Tick) {
        self.barred_until.insert(route, until);
    }

    pub fn send_up(&mut self, link: LinkId, message: Up) {
        if let Some(due) = self.arrival(link) {
            self.links[link].up.under_way.push_back((due, message));
        }
    }

    pub fn send_down(&mut self, link: LinkId, message: Down) {
        let Some(due) = self.arrival(link) else { return };
        let Stream { under_way, straggler, .. } = &mut self.links[link].down;
        let is_relay = matches!(message, Down::Order(Order::Relay(_)));
        if is_relay && self.now < self.reorders_until && straggler.is_none() {
            *straggler = Some((due + self.dice.between(3..=20), message));
        } else {
            under_way.push_back((due, message));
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

    /// Says whether it had any link to cut.
    pub fn cut_route(&mut self, route: Route) -> bool {
        let links = self.links_of(route);
        links.iter().for_each(|link| self.cut(*link));
        !links.is_empty()
    }

    /// Holds up what is under way in one direction. Says whether there was anything.
    pub fn delay(&mut self, route: Route) -> bool {
        let Some(&link) = self.links_of(route).first() else { return false };
        let Link { up, down, .. } = &mut self.links[link];
        let due = match self.dice.percent(50) {
            true => up.under_way.front_mut().map(|(due, _)| due),
            false => down.under_way.front_mut().map(|(due, _)| due),
        };
        due.map(|due| *due += self.dice.between(5..=30)).is_some()
    }

    /// Sends an order and a report again, behind those that followed them.
    pub fn duplicate(&mut self, route: Route) -> bool {
        let Some(&link) = self.links_of(route).first() else { return false };
        let due = self.now + self.dice.between(0..=10);
        let Link { up, down, .. } = &mut self.links[link];
        up.repeat(due, |it| matches!(it, Up::Report(..)))
            | down.repeat(due, |it| matches!(it, Down::Order(_)))
    }

    fn links_of(&self, route: Route) -> Vec<LinkId> {
        self.whole.iter().copied().filter(|link| self.links[*link].route == route).collect()
    }
}
