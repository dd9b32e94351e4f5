//! The daemon's grains, and the pillar that each of its masters has given it.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use saltire_config::{FileClient, MinionConfig};
use saltire_modules::pillar::ERRORS;
use saltire_modules::{PillarQuery, grains};
use saltire_transport::lock;
use saltire_value::{Map, map, python};
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_blocking};

use super::Minion;
use crate::services::{self, Occasion};
use crate::uplink::{LinkError, Uplink};

pub struct Facts {
    grains: Mutex<Arc<Map>>,
    by_master: Mutex<BTreeMap<usize, Held>>,
    /// For what belongs to no master, such as the schedule. It is `None` until there is one.
    pub pillar: watch::Sender<Option<Arc<Map>>>,
    /// One refresh at a time, so that older grains cannot replace newer ones.
    refreshing: tokio::sync::Mutex<()>,
}

struct Held {
    pillar: Arc<Map>,
    /// What that master was told when it compiled this.
    grains: Arc<Map>,
}

impl Facts {
    pub(super) fn collect(config: &MinionConfig) -> Result<Self, LinkError> {
        let (grains, pillar) = look_around(config)?;
        Ok(Self {
            grains: grains.into(),
            by_master: Mutex::default(),
            pillar: watch::Sender::new(pillar.map(|pillar| keep_if_broken(None, pillar))),
            refreshing: tokio::sync::Mutex::default(),
        })
    }

    pub fn grains(&self) -> Arc<Map> {
        Arc::clone(&lock(&self.grains))
    }

    /// The pillar for a job of `master`, or of none.
    pub fn pillar_for(&self, master: Option<usize>) -> Arc<Map> {
        let own = master.and_then(|it| Some(Arc::clone(&lock(&self.by_master).get(&it)?.pillar)));
        own.or_else(|| self.pillar.borrow().clone()).unwrap_or_default()
    }

    /// Whether `master` has compiled a pillar since the grains last changed.
    pub(super) fn is_in_step_with(&self, master: usize) -> bool {
        lock(&self.by_master).get(&master).is_some_and(|it| Arc::ptr_eq(&it.grains, &self.grains()))
    }
}

impl Minion {
    /// Also gives that master the grains.
    pub(super) async fn fetch_pillar(
        &self,
        uplink: &Uplink,
        occasion: Occasion,
    ) -> Result<(), LinkError> {
        let (facts, grains) = (&self.facts, self.facts.grains());
        let query = PillarQuery::configured(&self.config);
        let reply = uplink.request(&services::pillar_request(&query, &grains, occasion)).await?;
        let pillar = match self.config.file_client {
            FileClient::Local => facts.pillar_for(None),
            FileClient::Remote => keep_if_broken(
                Some(facts.pillar_for(Some(uplink.number))),
                services::pillar_from(reply)?,
            ),
        };
        lock(&facts.by_master).insert(uplink.number, Held { pillar: Arc::clone(&pillar), grains });
        if self.linked.borrow().first().is_none_or(|first| uplink.number <= *first) {
            facts.pillar.send_replace(Some(pillar));
        }
        Ok(())
    }

    /// Collects the grains afresh, and has each linked master compile a pillar for them.
    /// Gives the pillar, unless no master is linked: the next link then takes the grains along.
    pub async fn refresh(self: &Arc<Self>) -> Result<Option<Arc<Map>>, LinkError> {
        let _turn = self.facts.refreshing.lock().await;
        let mut config = MinionConfig::clone(&self.current());
        let look = move || {
            // As in Salt, an edit to the `grains` option needs no restart.
            let reread = MinionConfig::load(&config.config_dir, map! { "id" => &config.id });
            config.grains = reread.map_err(io::Error::other)?.grains;
            look_around(&config)
        };
        let (grains, local) = spawn_blocking(look).await.map_err(io::Error::other)??;
        *lock(&self.facts.grains) = grains;
        let local = local.map(|fresh| keep_if_broken(Some(self.facts.pillar_for(None)), fresh));
        if local.is_some() {
            self.facts.pillar.send_replace(local.clone());
        }

        let linked = self.linked_masters();
        let mut fetches = JoinSet::new();
        for uplink in linked.iter().cloned() {
            let minion = Arc::clone(self);
            fetches.spawn(async move {
                minion.fetch_pillar(&uplink, Occasion::Refresh).await.map(|()| uplink.number)
            });
        }
        let mut outcome = Ok(local.clone());
        while let Some(fetched) = fetches.join_next().await {
            match fetched.map_err(io::Error::other)? {
                Ok(master) => {
                    let pillar = self.facts.pillar_for(Some(master));
                    self.finish_refresh(fetches, &linked).await;
                    if !self
                        .linked
                        .borrow()
                        .first()
                        .is_some_and(|it| self.facts.is_in_step_with(*it))
                    {
                        self.facts.pillar.send_replace(Some(Arc::clone(&pillar)));
                    }
                    return Ok(Some(pillar));
                }
                Err(error) if local.is_none() => outcome = Err(error),
                Err(error) => tracing::warn!("A master was not told of the grains: {error}"),
            }
        }
        outcome
    }

    /// Waits for the other masters, but leaves those that seem to be down to answer later.
    async fn finish_refresh<T: 'static>(&self, mut fetches: JoinSet<T>, linked: &[Arc<Uplink>]) {
        while !fetches.is_empty() {
            let behind = linked.iter().filter(|it| !self.facts.is_in_step_with(it.number));
            tokio::select! {
                _ = fetches.join_next() => {}
                () = all_seem_down(behind) => return fetches.detach_all(),
            }
        }
    }
}

async fn all_seem_down(masters: impl Iterator<Item = &Arc<Uplink>>) {
    for uplink in masters {
        uplink.stops_greeting().await;
    }
}

/// The grains, and the pillar if it comes from this host's files.
fn look_around(config: &MinionConfig) -> Result<(Arc<Map>, Option<Arc<Map>>), LinkError> {
    let local = |error: saltire_modules::Error| LinkError::Local(error.to_string());
    let grains = grains::collect(config).map_err(local)?;
    let pillar = (config.file_client == FileClient::Local).then(|| {
        crate::standalone(config.clone(), Arc::new(crate::functions()), grains.clone()).pillar()
    });
    Ok((Arc::new(grains), pillar.transpose().map_err(local)?))
}

/// A pillar that failed replaces none, so that a slip in one file cannot lift a blackout.
fn keep_if_broken(held: Option<Arc<Map>>, fresh: Arc<Map>) -> Arc<Map> {
    let Some(errors) = fresh.get(ERRORS) else { return fresh };
    tracing::error!("The pillar failed to render: {}", python::str(errors));
    let Some(mut held) = held.filter(|held| !held.is_empty()) else { return fresh };
    Arc::make_mut(&mut held).insert(ERRORS, errors.clone());
    held
}
