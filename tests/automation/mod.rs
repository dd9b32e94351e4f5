//! What masters and minions do without being asked.

mod schedule;
