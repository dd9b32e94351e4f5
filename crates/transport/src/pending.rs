use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::oneshot;

use crate::lock;

static STRAYS: AtomicU64 = AtomicU64::new(0);

/// How many replies this process has dropped, on all its connections.
pub fn stray_replies() -> u64 {
    STRAYS.load(Ordering::Relaxed)
}

/// The requests on one connection that wait for their replies.
pub struct Pending<Reply>(Mutex<Inner<Reply>>);

struct Inner<Reply> {
    /// `None` once the connection has ended.
    waiting: Option<HashMap<u64, oneshot::Sender<Reply>>>,
    next_id: u64,
    strays: u64,
}

impl<Reply> Default for Pending<Reply> {
    fn default() -> Self {
        Self(Mutex::new(Inner { waiting: Some(HashMap::new()), next_id: 0, strays: 0 }))
    }
}

impl<Reply> Pending<Reply> {
    /// A new request's id, and its reply. That is an error if the connection ends first.
    pub fn open(&self) -> (u64, oneshot::Receiver<Reply>) {
        let mut inner = lock(&self.0);
        inner.next_id += 1;
        let (id, (sender, receiver)) = (inner.next_id, oneshot::channel());
        if let Some(waiting) = &mut inner.waiting {
            waiting.retain(|_, sender| !sender.is_closed());
            waiting.insert(id, sender);
        }
        (id, receiver)
    }

    /// Hands a reply to its request. One that is late, repeated or unknown is counted and dropped.
    pub fn resolve(&self, id: u64, reply: Reply) {
        let mut inner = lock(&self.0);
        let sender = inner.waiting.as_mut().and_then(|waiting| waiting.remove(&id));
        if sender.is_none_or(|sender| sender.send(reply).is_err()) {
            inner.strays += 1;
            STRAYS.fetch_add(1, Ordering::Relaxed);
            tracing::info!("Dropped a reply that no request waits for ({} so far)", inner.strays);
        }
    }

    /// Fails every request, present and to come.
    pub fn close(&self) {
        lock(&self.0).waiting = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_find_their_requests_and_strays_are_counted() {
        let pending = Pending::default();
        let [(first, mut one), (second, mut two), (late, given_up)] =
            [(); 3].map(|()| pending.open());
        drop(given_up);
        for (id, reply) in
            [(second, "two"), (late, "late"), (first, "one"), (first, "again"), (99, "?")]
        {
            pending.resolve(id, reply);
        }
        assert_eq!((one.try_recv(), two.try_recv()), (Ok("one"), Ok("two")));
        assert_eq!(lock(&pending.0).strays, 3);
    }

    #[test]
    fn closing_fails_every_request() {
        let pending = Pending::<()>::default();
        let (_, before) = pending.open();
        pending.close();
        assert!(before.blocking_recv().is_err() && pending.open().1.blocking_recv().is_err());
    }
}
