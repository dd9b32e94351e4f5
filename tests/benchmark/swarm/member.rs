//! One of a swarm's processes. It answers each line with the number of its minions that are linked.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rand::seq::IndexedMutRandom;
use saltire_protocol::delivery::Dialect;
use saltire_value::{from_value, json};
use serde::{Deserialize, Serialize};
use tokio::runtime::Builder;
use tokio::task::JoinHandle;

use super::minion::Minion;
use crate::fan_out;

/// The first argument of a process that is to be a member.
pub const FLAG: &str = "--swarm-member";

/// The swarm stands in for other hosts, so it gives way to the master's own.
const NICENESS: i32 = 10;
const CHURNED: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Share {
    pub folder: PathBuf,
    pub port: u16,
    pub numbers: Range<usize>,
    pub dialect: Dialect,
}

#[derive(Serialize, Deserialize)]
pub enum Ask {
    Take(Share),
    Link,
    Count,
    Churn,
    DropGrains,
    Echo(u16),
}

pub fn run() -> ! {
    rustix::process::nice(NICENESS).unwrap();
    let mut builder = Builder::new_multi_thread();
    let runtime =
        builder.worker_threads(1).max_blocking_threads(4096).enable_all().build().unwrap();
    let mut minions: Vec<(Arc<Minion>, Option<JoinHandle<()>>)> = Vec::new();
    for line in std::io::stdin().lines() {
        match from_value(json::load(&line.unwrap()).unwrap()).unwrap() {
            Ask::Take(share) => minions.extend(Minion::all_in(&share).map(|it| (it, None))),
            Ask::Link => {
                for (minion, link) in &mut minions {
                    *link = Some(runtime.spawn(Arc::clone(minion).stay_linked()));
                }
            }
            Ask::Count => {}
            Ask::Churn => {
                for _ in 0..CHURNED {
                    let (minion, link) = minions.choose_mut(&mut rand::rng()).unwrap();
                    if let Some(link) = link.take() {
                        link.abort();
                        runtime.block_on(link).ok();
                    }
                    *link = Some(runtime.spawn(Arc::clone(minion).stay_linked()));
                }
            }
            Ask::DropGrains => minions.iter().for_each(|(minion, _)| minion.drop_grains()),
            Ask::Echo(port) => minions.iter().for_each(|_| _ = runtime.spawn(fan_out::echo(port))),
        }
        println!("{}", minions.iter().filter(|(minion, _)| minion.is_linked()).count());
    }
    std::process::exit(0)
}
