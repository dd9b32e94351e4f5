//! A journal's folder, file by file. What has not been synced may or may not survive a power cut.

use std::collections::{BTreeMap, BTreeSet};

use super::context::{Context, Tick};
use super::faults::{Defect, Fault};
use crate::MinionId;
use crate::delivery::{Entry, Journal, JournalId, Ticket};
use crate::job::{Job, JobReturn};

type Written = Result<(), &'static str>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Job,
    Result,
    Done,
    Refused,
}

#[derive(Clone, Default)]
pub struct Header {
    random: u64,
    pub floors: BTreeMap<u64, i64>,
}

#[derive(Clone)]
enum Edit {
    Header(Header),
    Create(Ticket, Kind),
    Remove(Ticket, Kind),
    RenameToDone(Ticket),
}

#[derive(Clone, Default)]
struct Files {
    header: Option<Header>,
    names: BTreeSet<(Ticket, Kind)>,
}

impl Files {
    fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Header(header) => self.header = Some(header),
            Edit::Create(ticket, kind) => _ = self.names.insert((ticket, kind)),
            Edit::Remove(ticket, kind) => _ = self.names.remove(&(ticket, kind)),
            Edit::RenameToDone(ticket) => {
                self.names.remove(&(ticket, Kind::Job));
                self.names.insert((ticket, Kind::Done));
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Disk {
    visible: Files,
    durable: Files,
    unsynced: Vec<Edit>,
    results: BTreeMap<Ticket, JobReturn>,
    /// Which master each job's file names, if that file is there.
    pub recipients: BTreeMap<Ticket, usize>,
    /// The part of the journal's id that comes from the folder and the machine.
    place: u64,
    pub full_until: Tick,
}

impl Disk {
    pub fn new(cx: &mut Context) -> Self {
        let mut disk = Self::default();
        disk.edit(Edit::Header(Header { random: cx.fresh(), ..Header::default() }));
        disk.sync();
        disk
    }

    /// Unless it `keeps_id`, the copy can tell that it is somewhere else.
    pub fn copy(&self, keeps_id: bool) -> Self {
        let mut copy = Self { place: self.place + u64::from(!keeps_id), ..self.clone() };
        copy.sync();
        copy
    }

    pub fn wipe(&mut self) {
        *self = Self { place: self.place, full_until: self.full_until, ..Self::default() };
    }

    pub fn lose_power(&mut self, cx: &mut Context) {
        for edit in self.unsynced.drain(..) {
            if cx.dice.percent(30) {
                self.durable.apply(edit);
            } else {
                cx.oracle.faults.insert(Fault::UnsyncedWriteLost);
            }
        }
        self.visible = self.durable.clone();
    }

    pub fn header(&self) -> Option<&Header> {
        self.visible.header.as_ref()
    }

    pub fn id(&self, header: &Header) -> JournalId {
        JournalId(self.place * 1_000_000 + header.random)
    }

    pub fn result(&self, ticket: Ticket) -> Option<JobReturn> {
        self.results.get(&ticket).filter(|_| self.has(ticket, Kind::Result)).cloned()
    }

    pub fn recipient(&self, ticket: Ticket) -> Option<usize> {
        self.recipients.get(&ticket).copied().filter(|_| self.has(ticket, Kind::Job))
    }

    pub fn write_result(&mut self, ticket: Ticket, result: JobReturn, cx: &mut Context) -> Written {
        self.results.insert(ticket, result);
        self.write(Edit::Create(ticket, Kind::Result), cx)
    }

    fn has(&self, ticket: Ticket, kind: Kind) -> bool {
        self.visible.names.contains(&(ticket, kind))
    }

    /// A file is renamed into place, and then its folder is synced. Either step can fail.
    fn write(&mut self, edit: Edit, cx: &mut Context) -> Written {
        // On a full disk, room comes and goes.
        if cx.now >= self.full_until || cx.dice.percent(25) {
            self.edit(edit);
            self.sync();
            return Ok(());
        }
        cx.oracle.faults.insert(Fault::MinionDiskFull);
        if cx.dice.percent(40) {
            cx.oracle.faults.insert(Fault::FailedWritePersists);
            self.edit(edit);
        }
        Err("the disk is full")
    }

    fn edit(&mut self, edit: Edit) {
        self.visible.apply(edit.clone());
        self.unsynced.push(edit);
    }

    fn sync(&mut self) {
        self.unsynced.drain(..).for_each(|edit| self.durable.apply(edit));
    }
}

/// How far a daemon is from dying in the middle of a write.
#[derive(Clone, Copy, PartialEq)]
pub enum Fuse {
    Unlit,
    Lit,
    Blown,
}

/// The journal, in the hands of the daemon.
pub struct OpenJournal<'a> {
    pub minion: &'a MinionId,
    pub header: &'a mut Header,
    pub disk: &'a mut Disk,
    pub fuse: &'a mut Fuse,
    pub cx: &'a mut Context,
}

impl OpenJournal<'_> {
    /// What a daemon finds when it starts.
    pub fn entries(
        &mut self,
        is_locked: impl Fn(Ticket) -> bool,
    ) -> Option<BTreeMap<Ticket, Entry>> {
        self.ensure_folder().ok()?;
        if !self.cx.has(Defect::JournalNotSyncedAtStart) {
            self.disk.sync();
        }
        if self.cx.has(Defect::JournalIdNotKept) {
            self.change_id().ok()?;
        }
        let mut entries = BTreeMap::new();
        for (ticket, kind) in self.disk.visible.names.clone() {
            let entry = match kind {
                Kind::Job if is_locked(ticket) => Entry::Running,
                Kind::Job => Entry::Ended,
                Kind::Done => Entry::Acknowledged,
                Kind::Refused => Entry::Refused,
                Kind::Result => continue,
            };
            // A folder lists its files in no order.
            if !entries.contains_key(&ticket) || self.cx.dice.percent(50) {
                entries.insert(ticket, entry);
            }
        }
        for (ticket, _) in
            self.disk.visible.names.clone().into_iter().filter(|it| it.1 == Kind::Result)
        {
            if *entries.entry(ticket).or_insert(Entry::Ended) == Entry::Acknowledged {
                self.edit(Edit::Remove(ticket, Kind::Result)).ok()?;
            }
        }
        Some(entries)
    }

    pub fn change_id(&mut self) -> Written {
        self.header.random = self.cx.fresh();
        self.write(Edit::Header(self.header.clone()))
    }

    fn ensure_folder(&mut self) -> Written {
        if self.disk.header().is_some() { Ok(()) } else { self.change_id() }
    }

    fn write(&mut self, edit: Edit) -> Written {
        match *self.fuse {
            Fuse::Unlit => return self.disk.write(edit, self.cx),
            Fuse::Lit if self.cx.dice.percent(50) => self.disk.edit(edit),
            Fuse::Lit => _ = self.disk.write(edit, self.cx),
            Fuse::Blown => {}
        }
        *self.fuse = Fuse::Blown;
        Err("the daemon is dead")
    }

    /// A change that is not synced.
    fn edit(&mut self, edit: Edit) -> Written {
        if *self.fuse == Fuse::Lit && self.cx.dice.percent(20) {
            *self.fuse = Fuse::Blown;
        }
        if *self.fuse == Fuse::Blown
            || self.cx.now < self.disk.full_until && self.cx.dice.percent(20)
        {
            return Err("the folder cannot be changed");
        }
        self.disk.edit(edit);
        Ok(())
    }
}

impl Journal for OpenJournal<'_> {
    type Error = &'static str;

    fn accept(&mut self, ticket: Ticket, _: &Job) -> Written {
        self.ensure_folder()?;
        let edit = Edit::Create(ticket, Kind::Job);
        if self.cx.has(Defect::AcceptanceNotSynced) { self.edit(edit) } else { self.write(edit) }
    }

    fn refuse(&mut self, ticket: Ticket) -> Written {
        self.ensure_folder()?;
        self.edit(Edit::Remove(ticket, Kind::Job))?;
        self.write(Edit::Create(ticket, Kind::Refused))
    }

    fn acknowledge(&mut self, ticket: Ticket) -> Written {
        if self.disk.has(ticket, Kind::Job) {
            self.edit(Edit::RenameToDone(ticket))?;
        }
        self.edit(Edit::Remove(ticket, Kind::Result))
    }

    fn prune(&mut self, floors: &BTreeMap<u64, i64>, tickets: &[Ticket]) -> Written {
        self.cx.oracle.pruned(self.minion, floors);
        self.ensure_folder()?;
        self.header.floors = floors.clone();
        self.write(Edit::Header(self.header.clone()))?;
        let mut files = tickets.iter().flat_map(|it| [(*it, Kind::Done), (*it, Kind::Refused)]);
        files.try_for_each(|(ticket, kind)| self.edit(Edit::Remove(ticket, kind)))
    }
}
