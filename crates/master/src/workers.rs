//! A pool of threads for RSA, which yields the processor to everything else.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::{io, thread};

use saltire_transport::lock;
use tokio::sync::oneshot;

/// Past this, the work that has waited longest is dropped, and its minion tries again.
const MAX_WAITING: usize = 20_000;
const NICENESS: i32 = 10;

type Work = Box<dyn FnOnce() + Send>;

pub struct Workers(Arc<(Mutex<VecDeque<Work>>, Condvar)>);

impl Workers {
    pub fn start(name: &str) -> io::Result<Self> {
        let shared = Arc::<(Mutex<VecDeque<Work>>, Condvar)>::default();
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(16) {
            let shared = Arc::clone(&shared);
            thread::Builder::new().name(name.into()).spawn(move || work(&shared.0, &shared.1))?;
        }
        Ok(Self(shared))
    }

    pub fn backlog(&self) -> usize {
        lock(&self.0.0).len()
    }

    /// `None` if the work was dropped, or panicked. If this future is dropped, the work is skipped.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (done, result) = oneshot::channel();
        {
            let mut waiting = lock(&self.0.0);
            if waiting.len() >= MAX_WAITING {
                waiting.pop_front();
            }
            waiting.push_back(Box::new(move || {
                if !done.is_closed() {
                    done.send(work()).ok();
                }
            }));
        }
        self.0.1.notify_one();
        result.await.ok()
    }
}

fn work(waiting: &Mutex<VecDeque<Work>>, arrived: &Condvar) {
    // On Linux this lowers one thread, not the process.
    rustix::process::nice(NICENESS).ok();
    loop {
        // Newest first. Under overload, the oldest requests are those whose senders are about to give up.
        let next = arrived
            .wait_while(lock(waiting), |it| it.is_empty())
            .unwrap_or_else(PoisonError::into_inner)
            .pop_back();
        next.map(|work| catch_unwind(AssertUnwindSafe(work)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_costs_no_thread_and_no_other_work() {
        let workers = Workers::start("test").unwrap();
        for _ in 0..40 {
            assert_eq!(workers.run(|| panic!("a bug")).await, None::<()>);
        }
        assert_eq!(workers.run(|| 7).await, Some(7));
    }
}
