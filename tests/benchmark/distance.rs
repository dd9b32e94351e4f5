//! A state run over a slow link.

use std::time::Duration;

use crate::figures::{Aim, Figure, heading, row};
use crate::side_by_side::Site;
use crate::support::{Cable, Fleet, Implementation, Invocation};

const ROUND_TRIP: Duration = Duration::from_millis(50);

type Command = fn(&Site) -> Invocation;

pub fn run() {
    heading("Far away", &["200 files, no change", "Loopback", "50 ms away", "Round trips", "Aim"]);
    let call: Command = |site| site.minion.command("salt-call");
    for (label, command) in [("With `salt`", Site::salt as Command), ("With `salt-call`", call)] {
        let [near, far] = [false, true].map(|is_far| {
            let fleet = Fleet::new();
            let cable = Cable::with_round_trip(&fleet, ROUND_TRIP);
            let config = if is_far { cable.config() } else { String::new() };
            Site::start(&fleet, Implementation::Saltire, &config).states(200, command)
        });
        let trips = [near, far].map(|time| time.over(Figure::Time(ROUND_TRIP)));
        row(&[&label, &near, &far, &Aim::AtMost(10.0).judge(trips[1] - trips[0], "")]);
    }
}
