//! The foreman's ways to its masters, and the ends of jobs that it owes them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Instant;

use saltire_protocol::delivery::{Courier, Report, State, Ticket, Verdict};
use saltire_protocol::job::{Job, JobReturn, Return};

use super::journal::Folder;
use crate::uplink::{Heirloom, Legacy};

/// A way to one master.
pub trait Outlet: Send {
    /// Whether the master understands reports other than results.
    fn is_native(&self) -> bool;
    fn has_room(&self) -> bool;
    /// Whether nothing is on its way.
    fn is_idle(&self) -> bool;
    fn send(&self, ticket: Ticket, report: Report);
}

pub struct Outgoing {
    pub courier: Courier,
    links: BTreeMap<usize, (Box<dyn Outlet>, Heirloom)>,
    /// Ways to masters for when they are not linked.
    detours: BTreeMap<usize, Box<dyn Outlet>>,
    started: Instant,
}

impl Outgoing {
    pub fn new() -> Self {
        let (courier, links, detours) = Default::default();
        Self { courier, links, detours, started: Instant::now() }
    }

    pub fn link(&mut self, master: usize, outlet: Box<dyn Outlet>, heirloom: Heirloom) {
        self.links.insert(master, (outlet, heirloom));
        self.courier.linked(master);
    }

    pub fn unlink(&mut self, master: usize) {
        self.links.remove(&master);
        self.courier.unlinked(master, self.started.elapsed());
    }

    pub fn add_detour(&mut self, master: usize, outlet: Box<dyn Outlet>) {
        self.detours.insert(master, outlet);
    }

    pub fn is_native(&self, master: usize) -> bool {
        self.links.get(&master).is_some_and(|(outlet, _)| outlet.is_native())
    }

    /// What the process of a job that came from `own` is told.
    pub fn legacy(&self, own: Option<usize>) -> Legacy {
        let linked = self.links.iter().map(|(master, (_, heirloom))| (*master, heirloom.clone()));
        Legacy { own, linked: linked.collect() }
    }

    pub fn report(&self, master: usize, ticket: Ticket, report: Report) {
        if let Some((outlet, _)) = self.links.get(&master) {
            outlet.send(ticket, report);
        }
    }

    /// Whether something may become due with no other event than the passing of time.
    pub fn is_waiting(&self) -> bool {
        !(self.links.is_empty() && self.detours.is_empty()) && self.courier.has_ends()
    }

    /// The linked masters from which an acknowledgement is due.
    pub fn awaited(&self) -> BTreeSet<usize> {
        self.links.keys().copied().filter(|master| self.courier.awaits(*master)).collect()
    }

    pub fn send_ends(&mut self, folder: &Folder) {
        let links = self.links.iter().map(|(master, (outlet, _))| (master, outlet));
        let detours = self.detours.iter().filter(|(master, _)| !self.links.contains_key(master));
        let now = self.started.elapsed();
        for (&master, outlet) in links.chain(detours) {
            let is_idle = outlet.is_idle();
            while outlet.has_room()
                && let Some(ticket) = self.courier.take_due(master, now, is_idle)
            {
                match read_end(folder, ticket, outlet.is_native()) {
                    Ok(report) => outlet.send(ticket, report),
                    Err(error) => tracing::error!("Cannot read a result: {error}"),
                }
            }
        }
    }
}

/// How a job ended. An interruption is put as a result for a master that would not know the ticket.
fn read_end(folder: &Folder, ticket: Ticket, is_native: bool) -> io::Result<Report> {
    let interrupted = || {
        let job = if is_native && ticket.is_in_series() { None } else { folder.job(ticket)? };
        io::Result::Ok(job.map(|it| failure(&it.job, Verdict::of(State::Interrupted).to_string())))
    };
    let result = folder.result(ticket)?.map_or_else(interrupted, |result| Ok(Some(result)))?;
    Ok(result.map_or(Report::Interrupted, |it| Report::Returned(for_master(ticket, it))))
}

/// The jid of a minion's own job may be another minion's too, so the master makes up its own.
pub fn for_master(ticket: Ticket, mut result: JobReturn) -> JobReturn {
    if ticket.is_own() {
        result.jid = JobReturn::NEW_JID.parse().unwrap_or(result.jid);
    }
    result
}

pub fn failure(job: &Job, reason: String) -> JobReturn {
    JobReturn::new(job, Return::failure(reason))
}
