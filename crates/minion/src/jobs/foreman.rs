//! The daemon's thread that owns the journal. It starts jobs, and sees their results to the masters.

use std::collections::{BTreeSet, VecDeque};
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use saltire_modules::Context;
use saltire_modules::function::Registry;
use saltire_modules::python::Python;
use saltire_protocol::delivery::{Entry, Ledger, Order, Reaction, Report, Ticket};
use saltire_protocol::job::{Job, JobReturn};
use saltire_value::{Value, map};
use tokio::sync::oneshot;

use super::journal::{Accepted, Folder, Recipient, Scribe};
use super::outgoing::{Outgoing, failure};
use super::process::Briefing;
use super::{DiskJournal, Listing, Outlet};
use crate::daemon::Minion;
use crate::services;
use crate::uplink::Heirloom;

/// How many unjournalled jobs are remembered, in case one comes by a second path too.
const RECENT: usize = 100;

/// Masters go by their numbers.
pub enum Notice {
    Order(usize, Order),
    Own(OwnJob),
    Linked(usize, Box<dyn Outlet>, Heirloom),
    Unlinked(usize),
    /// Whether a linked master seems to be down.
    Doubted(usize, bool),
    /// A way to a master for when it is not linked.
    Detour(usize, Box<dyn Outlet>),
    /// A job's process is gone, or is done with the job.
    Ended(Ticket),
    /// Another host has a copy of this journal.
    Cloned,
    Examine(oneshot::Sender<Workload>),
}

#[derive(Default)]
pub struct Workload {
    pub native_links: usize,
    pub classic_links: usize,
    pub running: usize,
    pub queued: usize,
    pub undelivered: usize,
}

/// A job that the minion gives itself. It is journalled like any other, and needs no link to start.
pub struct OwnJob {
    /// Names it in the journal: a serial that is still remembered there does not start again.
    pub serial: i64,
    pub job: Job,
    /// Whether one of the masters is to store its result.
    pub is_reported: bool,
    /// Hears that the job is in the journal, or why not.
    pub journalled: oneshot::Sender<Result<JobEnd, String>>,
}

/// Resolves, with an error, when the job's process is gone.
pub type JobEnd = oneshot::Receiver<()>;

/// A journalled job that has no process yet.
struct Queued {
    ticket: Ticket,
    job: Arc<Job>,
    master: Option<usize>,
    listing: Option<Listing>,
}

pub struct Foreman {
    minion: Arc<Minion>,
    functions: Arc<Registry<Context>>,
    journal: DiskJournal,
    ledger: Ledger,
    outgoing: Outgoing,
    /// Jobs whose results are for nobody.
    unreported: BTreeSet<Ticket>,
    /// Those who wait for the end of one of the minion's own jobs.
    awaited: Vec<(Ticket, oneshot::Sender<()>)>,
    /// Jobs that `process_count_max` holds back.
    queue: VecDeque<Queued>,
    processes: usize,
    answered: VecDeque<(Ticket, usize)>,
}

impl Foreman {
    /// Takes over what the last daemon left in the journal.
    pub fn new(minion: Arc<Minion>, journal: DiskJournal, ledger: Ledger) -> io::Result<Self> {
        let (running, ended) = (ledger.tickets(Entry::Running), ledger.tickets(Entry::Ended));
        let (unreported, awaited, queue, answered) = Default::default();
        let mut this = Self {
            functions: Arc::new(crate::functions()),
            outgoing: Outgoing::new(),
            processes: 0,
            minion,
            journal,
            ledger,
            unreported,
            awaited,
            queue,
            answered,
        };
        let folder = this.journal.folder.clone();
        // A result is worth sending even if its job cannot be read.
        let recipient = |ticket| match folder.job(ticket) {
            Ok(Some(accepted)) => accepted.recipient,
            _ => Recipient::AnyMaster,
        };
        for ticket in ended {
            this.owe(ticket, &recipient(ticket));
            this.end(ticket);
        }
        for ticket in running {
            if let Some(Accepted { job, recipient }) = folder.queued_job(ticket)? {
                let master = this.owe(ticket, &recipient);
                this.hold_back(ticket, Arc::new(job), master);
            } else {
                this.owe(ticket, &recipient(ticket));
                let folder = folder.clone();
                this.watch(ticket, move || {
                    folder.wait_for(ticket).ok();
                    None
                })?;
            }
        }
        Ok(this)
    }

    pub fn run(mut self, notices: &mpsc::Receiver<Notice>) -> io::Result<()> {
        loop {
            self.start_queued();
            self.outgoing.send_ends(&self.journal.folder);
            let awaited = self.outgoing.awaited();
            if *self.minion.awaited.borrow() != awaited {
                self.minion.awaited.send_replace(awaited);
            }
            self.settle();
            let is_waiting = self.outgoing.is_waiting();
            let nap = if is_waiting { Duration::from_millis(200) } else { Duration::MAX };
            match notices.recv_timeout(nap) {
                Ok(notice) => self.take(notice),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn take(&mut self, notice: Notice) {
        match notice {
            Notice::Order(master, Order::Acknowledge { ticket }) => {
                self.outgoing.courier.acknowledged(ticket, master)
            }
            Notice::Order(master, order) => self.obey(master, &order),
            Notice::Own(own) => self.take_own(own),
            Notice::Linked(master, outlet, heirloom) => {
                self.outgoing.link(master, outlet, heirloom)
            }
            Notice::Unlinked(master) => self.outgoing.unlink(master),
            Notice::Doubted(master, is_doubted) => self.outgoing.courier.doubt(master, is_doubted),
            Notice::Detour(master, outlet) => self.outgoing.add_detour(master, outlet),
            Notice::Ended(ticket) => {
                self.processes -= 1;
                self.end(ticket);
            }
            Notice::Examine(reply) => _ = reply.send(self.workload()),
            Notice::Cloned => {
                if let Err(error) = self.journal.change_id() {
                    tracing::error!("Cannot give the journal an id of its own: {error}");
                }
                self.minion.rename_journal(self.journal.id());
            }
        }
    }

    fn workload(&self) -> Workload {
        let linked = self.minion.linked.borrow();
        let native_links = linked.iter().filter(|master| self.outgoing.is_native(**master)).count();
        Workload {
            native_links,
            classic_links: linked.len() - native_links,
            running: self.processes,
            queued: self.queue.len(),
            undelivered: self.ledger.tickets(Entry::Ended).len(),
        }
    }

    fn obey(&mut self, master: usize, order: &Order) {
        let (Order::Run { ticket, job } | Order::Withdraw { ticket, job }) = order else { return };
        let Some(uplink) = self.minion.masters.get(master) else { return };
        let (ticket, recipient) = (*ticket, Recipient::Master(uplink.name.clone()));
        let is_answered = self.answered.iter().any(|it| it.0 == ticket && it.1 != master);
        if is_answered || !self.outgoing.courier.asked(ticket, master) {
            return self.outgoing.report(master, ticket, Report::Forgotten);
        }
        let report = match self.consult(order, &recipient) {
            Reaction::Start => {
                self.outgoing.report(master, ticket, Report::Accepted);
                return self.admit(ticket, Arc::clone(job), &recipient);
            }
            Reaction::Answer => {
                if ticket.is_classic() {
                    self.answered.truncate(RECENT);
                    self.answered.push_front((ticket, master));
                }
                Report::Answered(self.answer(job, master))
            }
            // A Salt master does not ask again.
            Reaction::Report(Report::CannotJournal(cause)) if !self.outgoing.is_native(master) => {
                let reason = "The job was not started, as the journal cannot be written";
                Report::Returned(failure(job, format!("{reason}: {cause}")))
            }
            Reaction::Report(report) => report,
            Reaction::Nothing => return,
        };
        self.outgoing.report(master, ticket, report);
    }

    fn take_own(&mut self, OwnJob { serial, job, is_reported, journalled }: OwnJob) {
        let (ticket, job) = (Ticket { serial, origin: Ticket::OWN_ORIGIN }, Arc::new(job));
        let recipient = if is_reported { Recipient::AnyMaster } else { Recipient::Nobody };
        match self.consult(&Order::Run { ticket, job: Arc::clone(&job) }, &recipient) {
            Reaction::Start => self.admit(ticket, job, &recipient),
            Reaction::Report(Report::CannotJournal(cause)) => {
                journalled.send(Err(cause)).ok();
                return;
            }
            _ => {}
        }
        let (awaited, end) = oneshot::channel();
        if self.ledger.entry(ticket) == Some(Entry::Running) {
            self.awaited.push((ticket, awaited));
        }
        journalled.send(Ok(end)).ok();
    }

    fn consult(&mut self, order: &Order, recipient: &Recipient) -> Reaction {
        let is_quick = |job: &Job| {
            // The daemon never waits for Python.
            let python = Python::new(&self.minion.config);
            let is_quick = |fun: &&str| {
                self.functions.get(fun).is_ok_and(|it| it.quick) && !python.has_a_say_in(fun)
            };
            !order.ticket().is_own()
                && job.command.names().iter().all(is_quick)
                && super::returners_of(&self.minion.config, job).is_empty()
        };
        let mut scribe = Scribe { journal: &mut self.journal, recipient };
        let reaction = self.ledger.obey(order, is_quick, &mut scribe);
        if let (Order::Run { job, .. }, Reaction::Report(Report::CannotJournal(cause))) =
            (order, &reaction)
        {
            let jid = &job.jid;
            tracing::error!("Job {jid} was not started, as the journal cannot be written: {cause}");
        }
        reaction
    }

    fn answer(&self, job: &Job, master: usize) -> JobReturn {
        let (config, facts) = (self.minion.current(), &self.minion.facts);
        let services = services::new(&config, None, Some(facts.pillar_for(Some(master))));
        let functions = Arc::clone(&self.functions);
        let context = Context::new(config, functions, services, job.to_map(), Some(facts.grains()));
        super::execute(&context, job)
    }

    /// Gives the number of the job's own master. One that is no longer configured leaves it to any.
    fn owe(&mut self, ticket: Ticket, recipient: &Recipient) -> Option<usize> {
        let mut masters = self.minion.masters.all().iter();
        let own =
            masters.find(|it| matches!(recipient, Recipient::Master(name) if *name == it.name));
        let own = own.map(|uplink| uplink.number);
        if *recipient == Recipient::Nobody || self.minion.masters.all().is_empty() {
            self.unreported.insert(ticket);
        } else {
            self.outgoing.courier.owe(ticket, own);
        }
        own
    }

    fn admit(&mut self, ticket: Ticket, job: Arc<Job>, recipient: &Recipient) {
        let Job { user, command, jid, options, .. } = &*job;
        tracing::info!("User {user} runs {:?} as job {jid}", command.names());
        if options.get("module_executors").is_some_and(Value::is_truthy) {
            tracing::warn!("Job {jid} runs without its `module_executors`, which is not supported");
        }
        let master = self.owe(ticket, recipient);
        // The functions that end jobs must not wait behind them.
        if self.has_free_process() || command.names().iter().all(|it| it.starts_with("saltutil.")) {
            return self.start(ticket, job, master);
        }
        if let Err(error) = self.journal.folder.enqueue(ticket) {
            tracing::warn!("Job {jid} would not outlast a restart: {error}");
        }
        self.hold_back(ticket, job, master);
    }

    fn hold_back(&mut self, ticket: Ticket, job: Arc<Job>, master: Option<usize>) {
        let mut details = job.to_map();
        details.extend(map! { "pid" => 0, "queued" => true });
        let listing = Listing::add(&self.minion.config, &details);
        self.queue.push_back(Queued { ticket, job, master, listing });
    }

    /// Jobs from before a restart wait for the pillar, which the first link brings.
    fn start_queued(&mut self) {
        let has_pillar = self.minion.facts.pillar.borrow().is_some();
        let is_ready = has_pillar || !self.minion.linked.borrow().is_empty();
        while self.has_free_process()
            && let Some(Queued { ticket, job, master, listing }) =
                self.queue.pop_front_if(|it| is_ready || it.ticket.is_own())
        {
            drop(listing);
            match self.journal.folder.dequeue(ticket) {
                Ok(()) => self.start(ticket, job, master),
                Err(error) => self.never_began(ticket, &job, &error),
            }
        }
    }

    fn has_free_process(&self) -> bool {
        self.minion.config.process_count_max.is_none_or(|most| self.processes < most)
    }

    fn start(&mut self, ticket: Ticket, job: Arc<Job>, master: Option<usize>) {
        let lock = match self.journal.folder.lock(ticket) {
            Ok(lock) => lock,
            Err(error) => return self.never_began(ticket, &job, &error),
        };
        let briefing = Briefing {
            ticket,
            job: Arc::clone(&job),
            settings: self.minion.current().raw.clone(),
            grains: self.minion.facts.grains(),
            pillar: self.minion.facts.pillar_for(master),
            legacy: self.outgoing.legacy(master),
            is_reported: !self.unreported.contains(&ticket),
        };
        let folder = self.journal.folder.clone();
        let watching = self.watch(ticket, move || {
            briefing.carry_out(lock).unwrap_or_else(|error| {
                record_failure_to_begin(&folder, ticket, &briefing.job, &error);
                None
            })
        });
        if let Err(error) = watching {
            self.never_began(ticket, &job, &error);
        }
    }

    /// Has a thread say that the job has ended, once `wait` returns, and reap any process that it gives.
    fn watch(
        &mut self,
        ticket: Ticket,
        wait: impl FnOnce() -> Option<Child> + Send + 'static,
    ) -> io::Result<()> {
        let minion = Arc::clone(&self.minion);
        thread::Builder::new().name("job".into()).spawn(move || {
            let lingering = wait();
            minion.tell(Notice::Ended(ticket));
            lingering.map(|mut process| process.wait())
        })?;
        self.processes += 1;
        Ok(())
    }

    fn never_began(&mut self, ticket: Ticket, job: &Job, error: &io::Error) {
        record_failure_to_begin(&self.journal.folder, ticket, job, error);
        self.end(ticket);
    }

    fn end(&mut self, ticket: Ticket) {
        self.ledger.ended(ticket);
        self.outgoing.courier.ended(ticket);
        self.awaited.retain(|(awaited, _)| *awaited != ticket);
    }

    /// Drops the ends that nobody needs any more. One that cannot be dropped is tried again.
    fn settle(&mut self) {
        let unreported = self.unreported.iter().copied();
        let unreported = unreported.filter(|it| self.ledger.entry(*it) == Some(Entry::Ended));
        for ticket in unreported.chain(self.outgoing.courier.paid()).collect::<Vec<_>>() {
            self.consult(&Order::Acknowledge { ticket }, &Recipient::Nobody);
            if self.ledger.entry(ticket) != Some(Entry::Ended) {
                self.outgoing.courier.forget(ticket);
                self.unreported.remove(&ticket);
            }
        }
    }
}

fn record_failure_to_begin(folder: &Folder, ticket: Ticket, job: &Job, error: &io::Error) {
    let reason = format!("The job did not run, as no process could be started for it: {error}");
    tracing::error!("{}: {reason}", job.jid);
    // Failing this, it is reported as interrupted.
    folder.write_result(ticket, &failure(job, reason)).ok();
}
