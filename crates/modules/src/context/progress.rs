//! Telling whoever waits for a job how far its states have come.

use std::cell::OnceCell;
use std::fmt;

use super::Context;

pub struct Progress {
    pub done: usize,
    pub total: usize,
    /// The state that is starting.
    pub current: String,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}/{}] {}", self.done + 1, self.total, self.current)
    }
}

type Follow = dyn Fn(Progress);

#[derive(Default)]
struct Follower(OnceCell<Box<Follow>>);

impl Context {
    /// Has `follow` called as each of the job's states starts. A job has one follower at most.
    pub fn follow_progress(&self, follow: impl Fn(Progress) + 'static) {
        self.memo::<Follower>().0.get_or_init(|| Box::new(follow));
    }

    pub(crate) fn report_progress(&self, progress: impl FnOnce() -> Progress) {
        if let Some(follow) = self.memo::<Follower>().0.get() {
            follow(progress());
        }
    }
}
