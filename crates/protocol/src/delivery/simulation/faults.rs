//! All that goes wrong.

use jiff::SignedDuration;

use super::host::Host;
use super::journal::Fuse;
use super::keeper::Task;
use super::layout::Layout;
use super::network::Node;
use super::world::World;

/// What the guarantees must withstand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    CutLink,
    Delay,
    Duplicate,
    Partition,
    MasterBusy,
    MasterCrash,
    MasterCrashInCommit,
    MasterDiskFull,
    ClockForward,
    ClockBack,
    DaemonCrash,
    JobCrash,
    PowerCut,
    MinionCrashInWrite,
    MinionDiskFull,
    Cancel,
    Abandon,
    Wipe,
    Restore,
    Clone,
    Rollback,
    Revoke,
    MasterOutage,
    SyndicCrash,
    Reorder,

    FailedCommitPersists,
    FailedWritePersists,
    UnsyncedWriteLost,
    ResultBypassesJournal,
    OrderOnReplacedLink,
    ReportOnReplacedLink,
    PrunePastOpenJob,
    TwinRenamed,
    EndTakenByAnother,
    ResultCopiedAbove,
    ResultOvertakesJob,
    WithdrawalOvertakesOffer,
}

impl Fault {
    #[rustfmt::skip]
    const ANYWHERE: [Self; 17] = [
        Self::CutLink, Self::Delay, Self::Duplicate, Self::Partition,
        Self::MasterBusy, Self::MasterCrash, Self::MasterCrashInCommit, Self::MasterDiskFull,
        Self::ClockForward, Self::ClockBack,
        Self::DaemonCrash, Self::JobCrash, Self::PowerCut, Self::MinionCrashInWrite, Self::MinionDiskFull,
        Self::Cancel, Self::Abandon,
    ];

    /// These destroy evidence, and only a sole master knows all that was sent before.
    const DRASTIC: [Self; 5] =
        [Self::Wipe, Self::Restore, Self::Clone, Self::Rollback, Self::Revoke];

    pub fn injected(layout: &Layout) -> Vec<Self> {
        let particular: &[Self] = match layout.masters.len() {
            1 => &Self::DRASTIC,
            _ if layout.has_syndics() => &[Self::MasterOutage, Self::SyndicCrash, Self::Reorder],
            _ => &[Self::MasterOutage],
        };
        [&Self::ANYWHERE, particular].concat()
    }

    /// Faults that do harm only together, and that chance seldom picks together.
    pub fn conspiracies(layout: &Layout) -> &'static [&'static [Self]] {
        match layout.masters.len() {
            1 => &[
                &[Self::Rollback, Self::MasterDiskFull, Self::MasterDiskFull],
                &[Self::Rollback, Self::MasterDiskFull, Self::Delay],
                &[Self::Rollback, Self::Revoke],
                &[Self::Clone, Self::CutLink, Self::MasterBusy],
                &[
                    Self::Restore,
                    Self::CutLink,
                    Self::MinionDiskFull,
                    Self::DaemonCrash,
                    Self::Cancel,
                ],
                &[
                    Self::Restore,
                    Self::MinionCrashInWrite,
                    Self::PowerCut,
                    Self::Cancel,
                    Self::CutLink,
                ],
            ],
            _ => &[
                &[Self::Partition, Self::Partition, Self::JobCrash],
                &[Self::Partition, Self::DaemonCrash, Self::Cancel],
                &[Self::Partition, Self::MinionCrashInWrite, Self::MinionCrashInWrite],
                &[Self::Duplicate, Self::Reorder, Self::CutLink, Self::Cancel],
            ],
        }
    }

    /// These come of the others, and some seed must reach each.
    pub fn arising(layout: &Layout) -> Vec<Self> {
        #[rustfmt::skip]
        let anywhere = [
            Self::FailedCommitPersists, Self::FailedWritePersists, Self::UnsyncedWriteLost,
            Self::ResultBypassesJournal, Self::OrderOnReplacedLink,
        ];
        #[rustfmt::skip]
        let particular: &[Self] = match layout.masters.len() {
            1 => &[Self::ReportOnReplacedLink, Self::PrunePastOpenJob, Self::TwinRenamed],
            _ if layout.has_syndics() => &[
                Self::EndTakenByAnother, Self::ResultCopiedAbove, Self::ResultOvertakesJob,
                Self::WithdrawalOvertakesOffer,
            ],
            _ => &[Self::EndTakenByAnother],
        };
        [&anywhere, particular].concat()
    }
}

/// A mistake that is built into a model on purpose, to show that the invariants can fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Defect {
    AcceptanceNotSynced,
    JournalIdNotKept,
    OrdersNotDeduplicated,
    ResultsNotResent,
    ResultsNotDeduplicated,
    OrdersSentUnstored,
    RestoreUnnoticed,
    JidsReusedAfterRestore,
    StaleLinkTrusted,
    RecipientNotJournalled,
    JournalNotSyncedAtStart,
    NewsStruckOffUnstored,
    CopyTakenForDelivery,
    AccountOvertakesNames,
    RefusalNotRecorded,
}

impl World {
    pub fn inject(&mut self, fault: Fault) {
        let Self { masters, hosts, cx, .. } = self;
        let routes = hosts.iter().flat_map(|Host { machine, .. }| {
            machine.masters.iter().map(|master| (Node::Host(machine.number), *master))
        });
        let upward = masters.iter().flat_map(|it| &it.syndic).flat_map(|syndic| syndic.routes());
        let route = cx.dice.pick(&routes.chain(upward).collect::<Vec<_>>());
        let master = &mut masters[route.1];
        let number = cx.dice.below(hosts.len());
        let minion = hosts[number].machine.minion.clone();
        let is_cloned = hosts.iter().filter(|it| it.machine.minion == minion).count() > 1;
        let (count, host) = (hosts.len(), &mut hosts[number]);
        cx.note(
            "FAULT",
            format_args!("{fault:?}, of {}, {} or {route:?}", host.machine, master.store.name),
        );

        let mut has_struck = true;
        match fault {
            Fault::CutLink => has_struck = cx.network.cut_route(route),
            Fault::Delay => has_struck = cx.network.delay(route),
            Fault::Duplicate => has_struck = cx.network.duplicate(route),
            Fault::Reorder => cx.network.reorders_until = cx.after(1..=10),
            Fault::Partition => {
                let until = cx.after(5..=40);
                cx.network.bar(route, until);
                has_struck = cx.network.cut_route(route);
            }
            Fault::MasterBusy => master.busy_until = cx.after(2..=15),
            Fault::MasterCrash => has_struck = master.crash(cx),
            Fault::MasterOutage => {
                has_struck = master.crash(cx);
                master.stay_down(cx);
            }
            Fault::SyndicCrash => {
                has_struck = master.syndic.as_mut().map(|it| it.crash(cx)).is_some()
            }
            Fault::ClockForward => master.skew += cx.dice.pick(&[10, 100, 36_000]),
            Fault::ClockBack => master.skew -= cx.dice.pick(&[10, 100, 36_000]),
            Fault::DaemonCrash => host.stop_service(cx),
            Fault::JobCrash => has_struck = host.kill_a_job(cx),
            Fault::PowerCut => host.lose_power(cx),
            Fault::Cancel => {
                let recent = master.store.jobs().nth_back(cx.dice.below(3)).map(|it| it.ticket);
                has_struck = recent.is_some_and(|ticket| master.ask(Task::Cancel(ticket)));
            }
            Fault::Abandon => has_struck = master.ask(Task::Abandon(SignedDuration::from_secs(3))),

            // These strike at the next write, if one comes.
            Fault::MasterCrashInCommit => return master.store.crashes_at_next_commit = true,
            Fault::MasterDiskFull => return master.store.full_until = cx.after(1..=10),
            Fault::MinionCrashInWrite => return host.machine.fuse = Fuse::Lit,
            Fault::MinionDiskFull => return host.machine.disk.full_until = cx.after(1..=20),

            Fault::Wipe => {
                host.machine.disk.wipe();
                cx.oracle.wiped(number);
                cx.oracle.doubt_minion(&minion);
            }
            Fault::Restore if cx.dice.percent(50) || !master.store.restore() => {
                cx.note(&master.store.name, format_args!("is backed up"));
                return master.store.back_up();
            }
            Fault::Restore => {
                cx.note(&master.store.name, format_args!("is put back from its backup"));
                master.crash(cx);
                cx.oracle.restored();
                hosts.iter().for_each(|host| cx.oracle.doubt_minion(&host.machine.minion));
            }
            Fault::Clone if is_cloned || host.has_salt_installed => return,
            Fault::Clone => {
                let original = &host.machine;
                let disk = original.disk.copy(cx.dice.percent(50));
                let mut clone =
                    Host::new(count, minion.clone(), original.masters, disk, original.keep);
                clone.machine.inherited = original.disk.header().map(|it| original.disk.id(it));
                hosts.push(clone);
                cx.oracle.doubt_minion(&minion);
            }
            Fault::Rollback if is_cloned => return,
            // Or, for a Salt minion, an upgrade.
            Fault::Rollback => {
                host.has_salt_installed ^= true;
                host.stop_service(cx);
                cx.oracle.doubt_minion(&minion);
            }
            Fault::Revoke => {
                has_struck = master.revoke(&minion, cx);
                cx.oracle.doubt_minion(&minion);
            }
            _ => unreachable!("{fault:?} is not injected"),
        }
        cx.oracle.faults.extend(has_struck.then_some(fault));
    }
}
