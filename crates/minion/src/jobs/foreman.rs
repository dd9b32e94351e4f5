//! The daemon's thread that owns the journal. It starts jobs, and sees their results to the master.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use saltire_modules::Context;
use saltire_modules::function::Registry;
use saltire_protocol::delivery::{Entry, Ledger, Order, Reaction, Report, State, Ticket, Verdict};
use saltire_protocol::job::{Job, JobReturn, Return};
use saltire_transport::lock;
use saltire_value::{Value, map};

use super::process::Briefing;
use super::{DiskJournal, Listing};
use crate::daemon::Minion;
use crate::services;
use crate::uplink::Heirloom;

/// A result that has had no acknowledgement for this long is sent again.
const RESEND_AFTER: Duration = Duration::from_secs(10);

/// The way to the master, while there is one.
pub trait Outlet: Send {
    /// Whether the master understands reports other than results.
    fn is_native(&self) -> bool;
    fn has_room(&self) -> bool;
    /// Whether nothing is on its way.
    fn is_idle(&self) -> bool;
    fn send(&self, ticket: Ticket, report: Report);
    fn heirloom(&self) -> Heirloom;
}

pub enum Notice {
    Order(Order),
    Linked(Box<dyn Outlet>),
    Unlinked,
    /// A job's process is gone.
    Ended(Ticket),
    /// Another host has a copy of this journal.
    Cloned,
}

/// A journalled job that has no process yet.
struct Queued {
    ticket: Ticket,
    job: Arc<Job>,
    listing: Option<Listing>,
}

pub struct Foreman {
    minion: Arc<Minion>,
    functions: Arc<Registry<Context>>,
    journal: DiskJournal,
    ledger: Ledger,
    outlet: Option<Box<dyn Outlet>>,
    /// Jobs that `process_count_max` holds back.
    queue: VecDeque<Queued>,
    processes: usize,
    has_been_linked: bool,
    /// Ended jobs, and when the master was last told of each on this link.
    unacknowledged: BTreeMap<Ticket, Option<Instant>>,
}

impl Foreman {
    pub fn new(minion: Arc<Minion>, journal: DiskJournal, ledger: Ledger) -> Self {
        Self {
            functions: Arc::new(crate::functions()),
            unacknowledged: ledger
                .tickets(Entry::Ended)
                .into_iter()
                .map(|ticket| (ticket, None))
                .collect(),
            outlet: None,
            queue: VecDeque::new(),
            processes: 0,
            has_been_linked: false,
            minion,
            journal,
            ledger,
        }
    }

    pub fn run(mut self, notices: &mpsc::Receiver<Notice>) -> io::Result<()> {
        for ticket in self.ledger.tickets(Entry::Running) {
            let folder = self.journal.folder.clone();
            match folder.queued_job(ticket)? {
                Some(job) => self.hold_back(ticket, Arc::new(job)),
                None => self.watch(ticket, move || drop(folder.wait_for(ticket)))?,
            }
        }
        loop {
            let has_work = self.outlet.is_some() && !self.unacknowledged.is_empty();
            match notices.recv_timeout(if has_work {
                Duration::from_millis(200)
            } else {
                Duration::MAX
            }) {
                Ok(notice) => self.take(notice),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            self.start_queued();
            self.send_ends();
        }
    }

    fn take(&mut self, notice: Notice) {
        match notice {
            Notice::Order(order) => self.obey(order),
            Notice::Linked(outlet) => {
                (self.outlet, self.has_been_linked) = (Some(outlet), true);
                self.unacknowledged.values_mut().for_each(|sent| *sent = None);
            }
            Notice::Unlinked => self.outlet = None,
            Notice::Ended(ticket) => {
                self.processes -= 1;
                self.end(ticket);
            }
            Notice::Cloned => {
                if let Err(error) = self.journal.change_id() {
                    tracing::error!("Cannot give the journal an id of its own: {error}");
                }
                *lock(&self.minion.journal) = self.journal.id();
            }
        }
    }

    fn obey(&mut self, order: Order) {
        let functions = &self.functions;
        let is_quick = |job: &Job| {
            job.command.calls().iter().all(|(fun, _)| functions.get(fun).is_ok_and(|it| it.quick))
        };
        let reaction = self.ledger.obey(&order, is_quick, &mut self.journal);
        let (Order::Run { ticket, job } | Order::Withdraw { ticket, job }) = order else {
            if self.ledger.entry(order.ticket()) != Some(Entry::Ended) {
                self.unacknowledged.remove(&order.ticket());
            }
            return;
        };
        match reaction {
            Reaction::Start => {
                tracing::info!(
                    "User {} runs {:?} as job {}",
                    job.user,
                    job.command.names(),
                    job.jid
                );
                for option in ["ret", "module_executors"]
                    .into_iter()
                    .filter(|it| job.options.get(*it).is_some_and(Value::is_truthy))
                {
                    tracing::warn!(
                        "Job {} runs without its `{option}`, which is not supported",
                        job.jid
                    );
                }
                self.report(ticket, Report::Accepted);
                self.admit(ticket, job);
            }
            Reaction::Answer => self.report(ticket, Report::Returned(self.answer(&job))),
            Reaction::Report(Report::CannotJournal(cause)) => {
                tracing::error!(
                    "Job {} was not started, as the journal cannot be written: {cause}",
                    job.jid
                );
                // A Salt master does not ask again.
                let failure = || {
                    failed(
                        &job,
                        format!(
                            "The job was not started, as the journal cannot be written: {cause}"
                        ),
                    )
                };
                let report = if ticket.is_classic() {
                    failure()
                } else {
                    Report::CannotJournal(cause.clone())
                };
                self.report(ticket, report);
            }
            Reaction::Report(report) => self.report(ticket, report),
            Reaction::Nothing => {}
        }
    }

    fn answer(&self, job: &Job) -> JobReturn {
        let (config, (grains, pillar)) = (&self.minion.config, self.minion.facts());
        let services = services::new(config, None, Some(pillar));
        let context = Context::new(
            Arc::clone(config),
            Arc::clone(&self.functions),
            services,
            job.to_map(),
            Some(grains),
        );
        super::execute(&context, job)
    }

    fn admit(&mut self, ticket: Ticket, job: Arc<Job>) {
        // The functions that end jobs must not wait behind them.
        if self.has_free_process()
            || job.command.names().iter().all(|name| name.starts_with("saltutil."))
        {
            return self.start(ticket, job);
        }
        if let Err(error) = self.journal.folder.enqueue(ticket) {
            tracing::warn!("Job {} would not outlast a restart: {error}", job.jid);
        }
        self.hold_back(ticket, job);
    }

    fn hold_back(&mut self, ticket: Ticket, job: Arc<Job>) {
        let mut details = job.to_map();
        details.extend(map! { "pid" => 0, "queued" => true });
        let listing = Listing::add(&self.minion.config, &details);
        self.queue.push_back(Queued { ticket, job, listing });
    }

    /// Jobs from before a restart wait for the first link, which brings the pillar.
    fn start_queued(&mut self) {
        while self.has_been_linked
            && self.has_free_process()
            && let Some(Queued { ticket, job, listing }) = self.queue.pop_front()
        {
            drop(listing);
            match self.journal.folder.dequeue(ticket) {
                Ok(()) => self.start(ticket, job),
                Err(error) => self.never_began(ticket, &job, &error),
            }
        }
    }

    fn has_free_process(&self) -> bool {
        self.minion.config.process_count_max.is_none_or(|most| self.processes < most)
    }

    fn start(&mut self, ticket: Ticket, job: Arc<Job>) {
        let lock = match self.journal.folder.lock(ticket) {
            Ok(lock) => lock,
            Err(error) => return self.never_began(ticket, &job, &error),
        };
        let (grains, pillar) = self.minion.facts();
        let briefing = Briefing {
            ticket,
            job: Arc::clone(&job),
            settings: self.minion.config.raw.clone(),
            grains,
            pillar,
            heirloom: self.outlet.as_ref().map(|outlet| outlet.heirloom()),
        };
        let folder = self.journal.folder.clone();
        let watching = self.watch(ticket, move || {
            if let Err(error) = briefing.carry_out(lock) {
                record_failure_to_begin(&folder, ticket, &briefing.job, &error);
            }
        });
        if let Err(error) = watching {
            self.never_began(ticket, &job, &error);
        }
    }

    /// Has a thread say that the job has ended, once `wait` returns.
    fn watch(&mut self, ticket: Ticket, wait: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let minion = Arc::clone(&self.minion);
        thread::Builder::new().name("job".into()).spawn(move || {
            wait();
            minion.tell(Notice::Ended(ticket));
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
        self.unacknowledged.insert(ticket, None);
    }

    fn send_ends(&mut self) {
        let Some(outlet) = &self.outlet else { return };
        let is_idle = outlet.is_idle();
        for (ticket, sent) in &mut self.unacknowledged {
            if !outlet.has_room() {
                return;
            }
            if sent.is_none_or(|sent| is_idle && sent.elapsed() > RESEND_AFTER) {
                *sent = Some(Instant::now());
                match read_end(&self.journal, *ticket, outlet.is_native()) {
                    Ok(report) => outlet.send(*ticket, report),
                    Err(error) => tracing::error!("Cannot read a result: {error}"),
                }
            }
        }
    }

    fn report(&self, ticket: Ticket, report: Report) {
        if let Some(outlet) = &self.outlet {
            outlet.send(ticket, report);
        }
    }
}

/// How a job ended. An interruption is put as a result for a master that would not know the ticket.
fn read_end(journal: &DiskJournal, ticket: Ticket, is_native: bool) -> io::Result<Report> {
    if let Some(result) = journal.folder.result(ticket)? {
        return Ok(Report::Returned(result));
    }
    let job = if is_native && !ticket.is_classic() { None } else { journal.folder.job(ticket)? };
    let verdict = Verdict::NoResult {
        state: State::Interrupted,
        held_until: None,
        absence: None,
        trouble: None,
    };
    Ok(job.map_or(Report::Interrupted, |job| failed(&job, verdict.to_string())))
}

fn failed(job: &Job, reason: String) -> Report {
    Report::Returned(JobReturn::new(job, Return::failure(reason)))
}

fn record_failure_to_begin(
    folder: &super::journal::Folder,
    ticket: Ticket,
    job: &Job,
    error: &io::Error,
) {
    let reason = format!("The job did not run, as no process could be started for it: {error}");
    tracing::error!("{}: {reason}", job.jid);
    // Failing this, it is reported as interrupted.
    folder.write_result(ticket, &JobReturn::new(job, Return::failure(reason))).ok();
}
