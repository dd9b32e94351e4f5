//! The minion: its link to the master, and its jobs.

pub mod key_pair;
