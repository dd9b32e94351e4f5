//! What the masters above have yet to hear. It is queued in the commit that brings it about.

use std::collections::{BTreeMap, BTreeSet};

use super::super::context::Context;
use super::super::faults::{Defect, Fault};
use super::{Store, Tables};
use crate::delivery::relay::{self, Account, News, Receipt, Wanted};
use crate::delivery::{Change, Gaps, Standing, State};
use crate::job::JobReturn;
use crate::{Jid, MinionId};

/// Without a result, it stands for how things are when it is read.
#[derive(Clone)]
struct Item {
    version: i64,
    /// `None` if any will do.
    upstream: Option<String>,
    jid: Jid,
    /// `None` for the account of the job.
    minion: Option<MinionId>,
    result: Option<JobReturn>,
    is_copied: bool,
}

#[derive(Clone, Default)]
pub struct Queue {
    items: BTreeMap<i64, Item>,
    last: i64,
}

impl Queue {
    /// News that has changed since it was read stays.
    pub fn strike_off(&mut self, Receipt { number, version, is_copy }: Receipt, cx: &mut Context) {
        match self.items.get_mut(&number).filter(|item| item.version == version) {
            Some(item) if is_copy && !cx.has(Defect::CopyTakenForDelivery) => {
                cx.oracle.faults.insert(Fault::ResultCopiedAbove);
                item.is_copied = true;
            }
            Some(_) => _ = self.items.remove(&number),
            None => {}
        }
    }

    /// News of a minion keeps its place, and a result is not replaced by less.
    fn put(&mut self, new: Item) {
        match self.items.values_mut().find(|it| it.jid == new.jid && it.minion == new.minion) {
            Some(old) if old.result.is_some() && new.result.is_none() => {}
            Some(old) => *old = Item { version: old.version + 1, is_copied: old.is_copied, ..new },
            None => {
                self.last += 1;
                self.items.insert(self.last, new);
            }
        }
    }
}

impl Tables {
    pub fn queue_news(&mut self, changes: &[&Change], cx: &Context) {
        let mut accounts = BTreeSet::new();
        for change in changes {
            match change {
                Change::State(jid, minion, _)
                | Change::Relay(relay::Change::Beneath { jid, minion, .. }) => {
                    self.queue(jid, Some(minion), None)
                }
                Change::Result(minion, result)
                | Change::Relay(relay::Change::Forward(minion, result)) => {
                    self.queue(&result.jid, Some(minion), Some(result))
                }
                Change::Published(open) if open.closure.is_none() => {
                    if cx.has(Defect::AccountOvertakesNames) {
                        self.queue(&open.job.jid, None, None);
                    } else {
                        accounts.insert(&open.job.jid);
                    }
                }
                Change::Closed(jid, _)
                | Change::Relay(
                    relay::Change::Leg { jid, .. }
                    | relay::Change::Taken { jid, .. }
                    | relay::Change::Asked(jid),
                ) => _ = accounts.insert(jid),
                _ => {}
            }
        }
        for jid in accounts {
            self.news.items.retain(|_, it| it.jid != *jid || it.minion.is_some());
            self.queue(jid, None, None);
        }
    }

    fn queue(&mut self, jid: &Jid, minion: Option<&MinionId>, result: Option<&JobReturn>) {
        let upstream = self.jobs[jid].terms.as_ref().and_then(|terms| terms.upstream.clone());
        if upstream.is_some() || result.is_some() {
            let (jid, minion, result) = (jid.clone(), minion.cloned(), result.cloned());
            self.news.put(Item { version: 0, upstream, jid, minion, result, is_copied: false });
        }
    }
}

impl Store {
    pub fn has_news(&self) -> bool {
        !self.tables.news.items.is_empty()
    }

    /// The oldest, and at `most` so many.
    pub fn news(&self, wanted: &Wanted, most: usize) -> Vec<(Receipt, News)> {
        let (upstream, is_copy) = match wanted {
            Wanted::For(upstream) => (Some(upstream), false),
            Wanted::CopiesOf(upstream) => (Some(upstream), true),
            Wanted::Strays => (None, false),
        };
        let items = self.tables.news.items.iter().filter(|(_, it)| {
            it.upstream.as_ref() == upstream && (!is_copy || it.result.is_some() && !it.is_copied)
        });
        let read = |(&number, item): (&i64, &Item)| {
            (Receipt { number, version: item.version, is_copy }, self.describe(item.clone()))
        };
        items.take(most).map(read).collect()
    }

    fn describe(&self, Item { jid, minion, result, .. }: Item) -> News {
        let row = &self.tables.jobs[&jid];
        match (minion, result) {
            (Some(minion), Some(result)) => News::Result { minion, result },
            (Some(minion), None) => {
                let standing = Standing::strongest(row.roll.paths(&minion).map(|it| it.standing));
                News::Minion { jid, minion, standing: standing.unwrap_or(State::Unknown.into()) }
            }
            (None, _) => {
                let mut gaps = Gaps::new();
                for gap in row.roll.gaps() {
                    let standings = gaps.remove(gap.to).into_iter().chain([gap.standing]);
                    gaps.extend(Standing::strongest(standings).map(|it| (gap.to.clone(), it)));
                }
                let terms = row.terms.as_ref().unwrap();
                let account = Account::Taken { gaps, is_closed: terms.closure.is_some() };
                News::Job { ticket: terms.ticket, jid, account }
            }
        }
    }
}
