//! Many jobs on many minions, while daemons are killed and links are cut.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use saltire_client::{Client, request};
use saltire_config::MasterConfig;
use saltire_master::store;
use saltire_protocol::delivery::State;
use saltire_protocol::job::Command;
use saltire_protocol::local::Publish;
use saltire_target::Target;
use saltire_value::Map;

use crate::support::Implementation::Saltire;
use crate::support::{Cable, Fleet, wait_until};

const MINIONS: usize = 20;
const JOBS: usize = 2000;

#[test]
fn the_job_store_agrees_line_for_line_with_what_ran() {
    let fleet = Fleet::new();
    let cables: Vec<_> = (0..4).map(|_| Cable::to(&fleet)).collect();
    let mut master = fleet.master(Saltire, "");
    let brisk = |number: usize| {
        cables[number % cables.len()].config() + "recon_default: 20\nrecon_max: 200"
    };
    let mut minions: Vec<_> =
        (0..MINIONS).map(|it| fleet.minion(Saltire, &format!("m{it}"), &brisk(it))).collect();
    master.start();
    minions.iter_mut().for_each(|minion| minion.start());
    master.wait_for(&minions.iter().collect::<Vec<_>>());
    let config = MasterConfig::load(master.config_dir(), Map::new()).unwrap();
    let client = Client::new(&config);

    let seed = rand::random();
    println!("seed {seed}");
    let mut random = StdRng::seed_from_u64(seed);
    let log = fleet.path().join("lines");
    let mut numbers = BTreeMap::new();
    for number in 0..JOBS {
        let target = Target::list([minions[random.random_range(0..MINIONS)].id()]);
        let line = format!("echo {number} >> {}; echo {number}", log.display());
        // Half of the jobs lapse if their minion is away for a moment.
        let within = Duration::from_millis(if number % 2 == 0 { 100 } else { 3_600_000 });
        let job = request(Command::single("cmd.shell", vec![line.into()]), target, within);
        let published =
            client.publish(Publish { wait: false, deliver_within: Some(within), ..job }).unwrap();
        numbers.insert(published.jid.unwrap(), number.to_string());

        match random.random_range(0..200) {
            0..2 => {
                master.kill();
                master.start();
            }
            2..10 => {
                let victim = &mut minions[random.random_range(0..MINIONS)];
                victim.kill();
                victim.start();
            }
            10..14 => cables[random.random_range(0..cables.len())].reset(),
            14..16 => cables[random.random_range(0..cables.len())].publish.deaden(),
            16..18 => cables[random.random_range(0..cables.len())].request.deaden(),
            _ => {}
        }
    }

    let store = store::reader(&config).unwrap();
    let delivery = |jid| store.deliveries(jid).unwrap().remove(0);
    wait_until("every job has settled", || {
        numbers.keys().all(|jid| !delivery(jid).state.is_open())
    });
    let lines = fs::read_to_string(log).unwrap();
    let ran: BTreeSet<_> = lines.lines().collect();
    assert_eq!(ran.len(), lines.lines().count(), "a job ran twice");

    let mut counts = BTreeMap::<_, usize>::new();
    for (jid, number) in &numbers {
        let (stored, has_run) = (delivery(jid), ran.contains(number.as_str()));
        *counts.entry(stored.state.name()).or_default() += 1;
        match stored.state {
            State::Returned => {
                assert!(has_run && stored.result.unwrap().value == number.into(), "job {number}")
            }
            State::Withheld(_) => {
                assert!(!has_run, "job {number} ran, though it was said that it would not")
            }
            // Only daemons are killed, so this is a job that was journalled and never began.
            State::Interrupted => assert!(!has_run, "the result of job {number} was lost"),
            other => panic!("job {number} is {other:?}"),
        }
    }
    println!("{counts:?}");
    assert!(
        counts["returned"] > JOBS / 3 && counts["expired"] > 0,
        "the faults were too many, or too few"
    );
}
