//! What masters and minions do without being asked.

mod orchestrate;
mod runners;
mod schedule;
mod reactor;
