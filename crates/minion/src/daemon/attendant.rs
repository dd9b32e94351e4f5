//! What the minion does as its links come and go, and with what comes over them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use saltire_config::MasterType;
use saltire_protocol::delivery::Order;
use saltire_protocol::job::Job;
use saltire_target::{Candidate, Matcher};
use saltire_transport::lock;
use saltire_value::{Map, map};

use super::outlets::{NativeOutlet, RequestOutlet};
use super::{Minion, vigil};
use crate::jobs::{Notice, Outlet};
use crate::link::Attendant;
use crate::services::{self, Occasion, Visitor};
use crate::uplink::{LinkError, Masters, Session, Uplink};

pub struct Links {
    minion: Arc<Minion>,
    /// The masters that have had the start events.
    greeted: Mutex<BTreeSet<usize>>,
}

impl Links {
    pub fn new(minion: &Arc<Minion>) -> Result<Self, LinkError> {
        // The minion may never link again to a master that it has left, so it calls there with what it owes.
        if minion.config.master_type == MasterType::Failover {
            let visitor = Arc::new(Visitor::job(Arc::clone(&minion.config)));
            for uplink in Masters::new(&minion.config, visitor, None)?.all() {
                let outlet = RequestOutlet::new(minion, uplink);
                minion.tell(Notice::Detour(uplink.number, Box::new(outlet)));
            }
        }
        Ok(Self { minion: Arc::clone(minion), greeted: Mutex::default() })
    }

    /// A master that cannot make the pillar must still be able to send the job that mends it.
    async fn try_for_pillar(&self, uplink: &Uplink) -> Result<(), LinkError> {
        match self.minion.fetch_pillar(uplink, Occasion::Link).await {
            Err(error @ LinkError::Master(_)) => {
                tracing::error!("The pillar was not refreshed: {error}");
                Ok(())
            }
            other => other,
        }
    }

    async fn catch_up(&self, uplink: &Uplink) -> Result<(), LinkError> {
        // The grains may have changed while the link was being made.
        if !self.minion.facts.is_in_step_with(uplink.number) {
            self.try_for_pillar(uplink).await?;
        }
        if !lock(&self.greeted).contains(&uplink.number) {
            self.fire_start_events(uplink).await?;
            lock(&self.greeted).insert(uplink.number);
        }
        Ok(())
    }

    async fn fire_start_events(&self, uplink: &Uplink) -> Result<(), LinkError> {
        let config = &self.minion.config;
        let mut extra = Map::new();
        if !config.start_event_grains.is_empty() {
            let mut grains = Map::clone(&self.minion.facts.grains());
            grains.retain(|name, _| {
                config.start_event_grains.iter().any(|it| name.as_str() == Some(it))
            });
            extra = map! { "grains" => grains };
        }
        services::fire_start_events(uplink, extra).await
    }

    fn is_for_this_minion(&self, job: &Job, master: usize) -> bool {
        let (config, facts) = (self.minion.current(), &self.minion.facts);
        let (grains, pillar) = (facts.grains(), facts.pillar_for(Some(master)));
        match Matcher::new(&job.target, &config.nodegroups) {
            Ok(matcher) => {
                matcher.matches(&Candidate { id: &config.id, grains: &grains, pillar: &pillar })
            }
            Err(error) => {
                tracing::warn!("Job {} has a target that matches nothing: {error}", job.jid);
                false
            }
        }
    }
}

impl Attendant for Links {
    async fn prepare(&self, uplink: &Arc<Uplink>, session: &Session) -> Result<(), LinkError> {
        // Our master got the grains with the hello, and a pillar does not go stale with a connection.
        let is_current = matches!(session, Session::Native(native) if !native.wants_pillar)
            && self.minion.facts.is_in_step_with(uplink.number);
        if is_current { Ok(()) } else { self.try_for_pillar(uplink).await }
    }

    fn linked(&self, uplink: &Arc<Uplink>, session: &Session) {
        let (dialect, outlet): (_, Box<dyn Outlet>) = match session {
            Session::Native(native) => ("native", Box::new(NativeOutlet(native.sender.clone()))),
            Session::Classic(_) => ("classic", Box::new(RequestOutlet::new(&self.minion, uplink))),
        };
        self.minion.tell(Notice::Linked(uplink.number, outlet, session.heirloom()));
        self.minion.linked.send_modify(|linked| _ = linked.insert(uplink.number));
        self.minion.announce_link(uplink, true);
        let route = session.route();
        tracing::info!("Minion is ready to receive requests, over a {dialect} link to {route}");
    }

    async fn attend(&self, uplink: &Arc<Uplink>, session: &Session) -> Result<(), LinkError> {
        let vigil = vigil::keep(&self.minion, uplink, session);
        tokio::try_join!(self.catch_up(uplink), vigil).map(drop)
    }

    fn obey(&self, uplink: &Uplink, session: &Session, order: Order) {
        match (session, &order) {
            (Session::Classic(_), Order::Run { job, .. })
                if !self.is_for_this_minion(job, uplink.number) => {}
            _ => self.minion.tell(Notice::Order(uplink.number, order)),
        }
    }

    fn parted(&self, uplink: &Uplink, why: &LinkError) {
        if self.minion.linked.send_if_modified(|linked| linked.remove(&uplink.number)) {
            self.minion.tell(Notice::Unlinked(uplink.number));
            self.minion.announce_link(uplink, false);
        }
        if matches!(why, LinkError::Duplicate { same_journal: true, .. }) {
            self.minion.tell(Notice::Cloned);
        }
    }
}
