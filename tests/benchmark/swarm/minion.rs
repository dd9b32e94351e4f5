//! One of a swarm's minions. It answers a ping at once, and runs any other job on a thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use saltire_config::MinionConfig;
use saltire_minion::link::{Attendant, keep_linked};
use saltire_minion::uplink::{Introduction, Masters, Session, Uplink};
use saltire_minion::{Caller, LinkError};
use saltire_protocol::delivery::{Dialect, JournalId, Order, Report, Ticket};
use saltire_protocol::job::{Job, JobReturn, Return};
use saltire_protocol::native::{Daemon, Hello, ToMaster};
use saltire_protocol::request::{PillarRequest, Request};
use saltire_target::{Candidate, Matcher};
use saltire_value::{Map, map};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::member::Share;

pub fn id(number: usize) -> String {
    format!("swarm-{number:05}")
}

pub struct Minion {
    config: Arc<MinionConfig>,
    card: Arc<Card>,
    masters: Arc<Masters>,
    is_linked: AtomicBool,
    turn: Mutex<Option<SemaphorePermit<'static>>>,
}

struct Card {
    id: String,
    dialect: Dialect,
    /// This host's, which all share.
    grains: Mutex<Arc<Map>>,
}

impl Minion {
    pub fn all_in(share: &Share) -> impl Iterator<Item = Arc<Self>> {
        let config = |number| {
            let options = map! {
                "id" => id(number),
                "root_dir" => share.folder.join(id(number)).to_str(),
                "master" => "127.0.0.1",
                "master_port" => share.port,
                // A real minion does not wait behind thousands of others for its own processor.
                "auth_timeout" => 300,
            };
            Arc::new(MinionConfig::load(&share.folder, options).unwrap())
        };
        let grains = Arc::new(saltire_modules::grains::collect(&config(0)).unwrap());
        share.numbers.clone().map(move |number| {
            let (config, grains) = (config(number), Arc::clone(&grains).into());
            let card = Arc::new(Card { id: id(number), dialect: share.dialect, grains });
            let masters = Arc::new(Masters::new(&config, Arc::clone(&card) as _, None).unwrap());
            Arc::new(Self { config, card, masters, is_linked: false.into(), turn: None.into() })
        })
    }

    pub async fn stay_linked(self: Arc<Self>) {
        self.is_linked.store(false, Ordering::Relaxed);
        self.masters.all()[0].hang_up().await;
        // Behind the RSA of thousands of others, a classic minion's second connection would time out.
        static CLASSIC_SIGN_INS: Semaphore = Semaphore::const_new(200);
        if self.card.dialect == Dialect::Classic {
            let turn = CLASSIC_SIGN_INS.acquire().await.ok();
            *self.turn.lock().unwrap() = turn;
        }
        panic!("{}", keep_linked(&self.masters, &self).await);
    }

    pub fn is_linked(&self) -> bool {
        self.is_linked.load(Ordering::Relaxed)
    }

    pub fn drop_grains(&self) {
        *self.card.grains.lock().unwrap() = Arc::default();
    }

    fn report(&self, session: &Session, ticket: Ticket, report: Report) {
        match (session, report) {
            (Session::Native(link), report) => {
                link.sender.send(&ToMaster::Report { ticket, report })
            }
            (Session::Classic(_), Report::Answered(result)) => {
                let uplink = Arc::clone(&self.masters.all()[0]);
                tokio::spawn(
                    async move { uplink.request(&Request::Return(result)).await.unwrap() },
                );
            }
            (Session::Classic(_), _) => {}
        }
    }

    fn is_target_of(&self, job: &Job) -> bool {
        let (matcher, nothing) = (Matcher::new(&job.target, &self.config.nodegroups), &Map::new());
        matcher.unwrap().matches(&Candidate { id: &self.card.id, grains: nothing, pillar: nothing })
    }

    fn run_on_thread(&self, session: &Session, ticket: Ticket, job: Arc<Job>) {
        let Session::Native(link) = session else { panic!("a classic swarm only answers pings") };
        self.report(session, ticket, Report::Accepted);
        let (config, grains) = (MinionConfig::clone(&self.config), self.card.own_grains());
        let sender = link.sender.clone();
        tokio::task::spawn_blocking(move || {
            let caller = Caller::new(config, job.to_map(), Some(grains)).unwrap();
            let (function, arg) = job.command.calls()[0];
            let outcome = caller.context.try_run(function, arg.to_vec()).unwrap();
            let report = Report::Returned(JobReturn::new(&job, saltire_minion::result_of(outcome)));
            sender.send(&ToMaster::Report { ticket, report });
        });
    }
}

impl Attendant for Minion {
    async fn prepare(&self, uplink: &Arc<Uplink>, session: &Session) -> Result<(), LinkError> {
        if matches!(session, Session::Native(link) if link.wants_pillar) {
            let options = map! { PillarRequest::FOR_DAEMON => true };
            let request = PillarRequest { grains: self.card.own_grains(), options };
            uplink.request(&Request::Pillar(request)).await?;
        }
        Ok(())
    }

    fn linked(&self, _: &Arc<Uplink>, _: &Session) {
        self.is_linked.store(true, Ordering::Relaxed);
        self.turn.lock().unwrap().take();
    }

    async fn attend(&self, _: &Arc<Uplink>, _: &Session) -> Result<(), LinkError> {
        Ok(())
    }

    fn obey(&self, _: &Uplink, session: &Session, order: Order) {
        match order {
            Order::Run { job, .. }
                if self.card.dialect == Dialect::Classic && !self.is_target_of(&job) => {}
            Order::Run { ticket, job } if job.command.names() == ["test.ping"] => {
                let (value, success) = (true.into(), true.into());
                let result = Return { value, success, retcode: 0.into(), out: None };
                self.report(session, ticket, Report::Answered(JobReturn::new(&job, result)));
            }
            Order::Run { ticket, job } => self.run_on_thread(session, ticket, job),
            // It has started every job that it was sent.
            Order::Withdraw { ticket, .. } => self.report(session, ticket, Report::Accepted),
            Order::Acknowledge { .. } | Order::Relay(_) => {}
        }
    }

    fn parted(&self, _: &Uplink, _: &LinkError) {
        self.is_linked.store(false, Ordering::Relaxed);
    }
}

impl Card {
    fn own_grains(&self) -> Map {
        let mut grains = Map::clone(&self.grains.lock().unwrap());
        grains.insert("id", &self.id);
        grains
    }
}

impl Introduction for Card {
    fn hello(&self) -> Hello {
        Hello::Daemon(Daemon { instance: 1, journal: JournalId(1), grains: self.own_grains() })
    }

    fn grains(&self) -> Result<Arc<Map>, LinkError> {
        Ok(Arc::new(self.own_grains()))
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }
}
