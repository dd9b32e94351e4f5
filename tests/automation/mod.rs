//! What masters and minions do without being asked.

mod beacons;
mod inotify;
mod mine;
mod minion_bus;
mod orchestrate;
mod publish;
mod push;
mod reactor;
mod runners;
mod schedule;
mod site;
