//! Particular orders of events that the simulation reaches only rarely.

use std::collections::BTreeMap;

use jiff::Timestamp;
use saltire_target::Target;

use super::*;
use crate::MinionId;
use crate::job::Command;

const TICKET: Ticket = Ticket { serial: 1, origin: 1 };
const JOURNAL: JournalId = JournalId(1);

fn web() -> MinionId {
    "web".parse().unwrap()
}

fn job() -> Arc<Job> {
    Arc::new(Job {
        command: Command::single("cmd.run", Vec::new()),
        target: Target::list([&web()]),
        jid: Jid::at(Timestamp::UNIX_EPOCH),
        user: String::new(),
        options: Default::default(),
    })
}

fn publish(dispatcher: &mut Dispatcher<()>, broadcast: bool) {
    let deadline = Timestamp::UNIX_EPOCH;
    let terms = OpenJob {
        ticket: TICKET,
        job: job(),
        token: None,
        deadline,
        broadcast,
        closure: None,
        holds: false,
        upstream: None,
    };
    dispatcher.publish(terms, &Audience { minions: vec![web()], ..Audience::default() });
}

fn with_a_running_job() -> Dispatcher<()> {
    let mut dispatcher = Dispatcher::new(Saved::default(), false);
    dispatcher.linked(&web(), (), JOURNAL);
    publish(&mut dispatcher, false);
    dispatcher.reported(&web(), ((), JOURNAL), TICKET, Report::Accepted);
    assert_eq!(new_states(&mut dispatcher), [State::Sent(JOURNAL), State::Running(JOURNAL)]);
    dispatcher
}

fn new_states(dispatcher: &mut Dispatcher<()>) -> Vec<State> {
    let changes = dispatcher.take_step().changes.into_iter();
    changes
        .filter_map(|it| if let Change::State(.., state) = it { Some(state) } else { None })
        .collect()
}

#[test]
fn a_clone_cannot_report_its_originals_job_as_interrupted() {
    let mut dispatcher = with_a_running_job();
    dispatcher.reported(&web(), ((), JournalId(2)), TICKET, Report::Interrupted);
    assert_eq!(new_states(&mut dispatcher), []);
    dispatcher.reported(&web(), ((), JOURNAL), TICKET, Report::Interrupted);
    assert_eq!(new_states(&mut dispatcher), [State::Interrupted]);
}

#[test]
fn a_running_job_is_abandoned_only_after_a_rollback_to_salt() {
    let mut dispatcher = with_a_running_job();
    dispatcher.unlinked(&web());
    dispatcher.abandon(Timestamp::MAX);
    assert_eq!(new_states(&mut dispatcher), []);
    dispatcher.signed_in_classic(&web());
    dispatcher.abandon(Timestamp::MAX);
    assert_eq!(new_states(&mut dispatcher), [State::Unknown]);
}

#[test]
fn a_salt_minion_whose_key_is_accepted_again_still_hears_broadcasts() {
    let mut dispatcher = Dispatcher::new(Saved::default(), false);
    dispatcher.signed_in_classic(&web());
    dispatcher.revoked(&web());
    publish(&mut dispatcher, true);
    dispatcher.linked(&web(), (), JOURNAL);
    assert_eq!(new_states(&mut dispatcher), [State::Broadcast]);
}

#[test]
fn a_job_that_another_path_has_withdrawn_will_not_run() {
    let mut dispatcher = Dispatcher::new(Saved::default(), false);
    dispatcher.linked(&web(), (), JOURNAL);
    publish(&mut dispatcher, false);
    dispatcher.reported(&web(), ((), JOURNAL), TICKET, Report::Refused);
    let withheld = State::Withheld(Closure::Expired);
    assert_eq!(new_states(&mut dispatcher), [State::Sent(JOURNAL), withheld]);
}

/// Counts the refusals that it has made durable.
#[derive(Default)]
struct Paper {
    is_full: bool,
    refusals: usize,
}

impl Journal for Paper {
    type Error = &'static str;

    fn accept(&mut self, _: Ticket, _: &Job) -> Result<(), Self::Error> {
        Ok(())
    }

    fn refuse(&mut self, _: Ticket) -> Result<(), Self::Error> {
        self.refusals += usize::from(!self.is_full);
        if self.is_full { Err("full") } else { Ok(()) }
    }

    fn acknowledge(&mut self, _: Ticket) -> Result<(), Self::Error> {
        Ok(())
    }

    fn prune(&mut self, _: &BTreeMap<u64, i64>, _: &[Ticket]) -> Result<(), Self::Error> {
        Ok(())
    }
}

#[test]
fn a_job_does_not_start_after_a_refusal_that_failed() {
    let mut ledger = Ledger::new(BTreeMap::new(), BTreeMap::new(), 10);
    let mut journal = Paper { is_full: true, refusals: 0 };
    let withdraw = Order::Withdraw { ticket: TICKET, job: job() };
    let trouble = Reaction::Report(Report::CannotJournal("full".into()));
    assert_eq!(ledger.obey(&withdraw, |_| false, &mut journal), trouble);
    assert_eq!(ledger.obey(&withdraw, |_| false, &mut journal), trouble);

    journal.is_full = false;
    let run = Order::Run { ticket: TICKET, job: job() };
    assert_eq!(ledger.obey(&run, |_| false, &mut journal), Reaction::Report(Report::Refused));
    assert_eq!(journal.refusals, 1);
}

#[test]
fn a_refusal_found_at_the_start_is_made_durable_before_it_is_promised() {
    let mut ledger = Ledger::new([(TICKET, Entry::Refused)].into(), BTreeMap::new(), 10);
    let mut journal = Paper::default();
    let withdraw = Order::Withdraw { ticket: TICKET, job: job() };
    let reaction = ledger.obey(&withdraw, |_| false, &mut journal);
    assert_eq!((reaction, journal.refusals), (Reaction::Report(Report::Refused), 1));
}
