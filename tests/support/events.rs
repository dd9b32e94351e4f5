use std::io::Read;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};

use saltire_protocol::event::{Event, PUB_SOCKET};
use saltire_value::Map;
use saltire_value::pattern::Glob;

use super::{Node, wait_until};

/// Everything on a running master's event bus from now on, until that master stops.
pub struct Events(Arc<Mutex<Vec<Event>>>);

impl Events {
    pub fn of(master: &Node) -> Self {
        let mut bus =
            UnixStream::connect(master.root().join("var/run/salt/master").join(PUB_SOCKET))
                .unwrap();
        let events = Arc::<Mutex<Vec<Event>>>::default();
        let heard = Arc::clone(&events);
        std::thread::spawn(move || {
            let (mut buffer, mut chunk) = (Vec::new(), vec![0; 1 << 20]);
            while let Ok(length @ 1..) = bus.read(&mut chunk) {
                buffer.extend(&chunk[..length]);
                heard
                    .lock()
                    .unwrap()
                    .extend(std::iter::from_fn(|| Event::take(&mut buffer).unwrap()));
            }
        });
        Self(events)
    }

    /// The data of each event so far whose tag matches a glob.
    pub fn tagged(&self, tag: &str) -> Vec<Map> {
        let (tag, events) = (Glob::new(tag), self.0.lock().unwrap());
        events
            .iter()
            .filter(|event| tag.matches(&event.tag))
            .map(|event| event.data.clone())
            .collect()
    }

    /// The tag of each event so far.
    pub fn tags(&self) -> Vec<String> {
        self.0.lock().unwrap().iter().map(|event| event.tag.clone()).collect()
    }

    #[track_caller]
    pub fn wait_for(&self, tag: &str) -> Map {
        wait_until(&format!("an event {tag} is fired"), || !self.tagged(tag).is_empty());
        self.tagged(tag).remove(0)
    }
}
