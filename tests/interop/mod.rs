//! Real Salt's daemons against ours, both ways round.

mod highstate;
mod local_client;
mod options;
mod tour;

use crate::support::Implementation::{Salt, Saltire};

macro_rules! both_ways {
    ($($ours:ident, $theirs:ident: $version:literal;)*) => {$(
        #[test]
        fn $ours() {
            tour::take(Saltire, Salt($version));
        }

        #[test]
        fn $theirs() {
            tour::take(Salt($version), Saltire);
        }
    )*};
}

both_ways! {
    our_master_serves_a_3006_minion, our_minion_serves_a_3006_master: "3006.29";
    our_master_serves_a_3007_minion, our_minion_serves_a_3007_master: "3007.16";
    our_master_serves_a_3008_minion, our_minion_serves_a_3008_master: "3008.4";
}

#[test]
fn our_master_serves_our_minion() {
    tour::take(Saltire, Saltire);
}

#[test]
fn our_minion_applies_a_highstate_from_our_master() {
    highstate::apply(Saltire, Saltire);
}

#[test]
fn our_minion_applies_a_highstate_from_a_3008_master() {
    highstate::apply(Salt("3008.4"), Saltire);
}

#[test]
fn a_3008_minion_applies_a_highstate_from_our_master() {
    highstate::apply(Saltire, Salt("3008.4"));
}

#[test]
fn a_3006_minion_applies_a_highstate_from_our_master() {
    highstate::apply(Saltire, Salt("3006.29"));
}
