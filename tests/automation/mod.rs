//! What masters and minions do without being asked.

mod orchestrate;
mod runners;
mod beacons;
mod inotify;
mod minion_bus;
mod schedule;
mod reactor;
