use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::{Fleet, Port};

/// A relay to one of a master's ports, which a test can cut.
pub struct Wire {
    port: Port,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    connections: Mutex<Vec<(TcpStream, Arc<AtomicBool>)>>,
    is_unplugged: AtomicBool,
    bytes_per_second: AtomicUsize,
    swallowed: AtomicUsize,
    /// How long a byte takes to cross.
    delay: Duration,
}

impl Wire {
    fn to(target: u16, delay: Duration) -> Self {
        let (port, shared) = (Port::reserve(), Arc::new(Shared { delay, ..Shared::default() }));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.number)).unwrap();
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || {
            while let (Ok((near, _)), Some(shared)) = (listener.accept(), weak.upgrade()) {
                // TCP's own handshake: there, back, and there again.
                thread::sleep(3 * delay);
                let mut connections = shared.connections.lock().unwrap();
                if !shared.is_unplugged.load(Ordering::SeqCst)
                    && let Ok(far) = TcpStream::connect((Ipv4Addr::LOCALHOST, target))
                {
                    let is_dead = Arc::new(AtomicBool::new(false));
                    for (from, to) in [(&near, &far), (&far, &near)] {
                        connections.push((from.try_clone().unwrap(), Arc::clone(&is_dead)));
                        let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                        let (weak, is_dead) = (weak.clone(), Arc::clone(&is_dead));
                        thread::spawn(move || relay(from, to, &weak, &is_dead));
                    }
                }
            }
        });
        Self { port, shared }
    }

    /// Closes the present connections.
    pub fn reset(&self) {
        for (connection, _) in self.shared.connections.lock().unwrap().drain(..) {
            connection.shutdown(Shutdown::Both).ok();
        }
    }

    /// Leaves the present connections open, but carrying nothing, not even the news of a close.
    pub fn deaden(&self) {
        let connections = self.shared.connections.lock().unwrap();
        connections.iter().for_each(|(_, is_dead)| is_dead.store(true, Ordering::SeqCst));
    }

    /// How many bytes dead connections have lost.
    pub fn swallowed(&self) -> usize {
        self.shared.swallowed.load(Ordering::SeqCst)
    }

    pub fn throttle(&self, bytes_per_second: usize) {
        self.shared.bytes_per_second.store(bytes_per_second, Ordering::SeqCst);
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.reset();
        // Wakes the accepting thread, which then finds that it is not wanted.
        self.shared = Arc::default();
        self.port.is_listening();
    }
}

fn relay(mut from: TcpStream, to: TcpStream, shared: &Weak<Shared>, is_dead: &AtomicBool) {
    let mut chunk = [0; 4096];
    to.set_nodelay(true).ok();
    let mut to = Line::new(to, shared.upgrade().map(|it| it.delay).unwrap_or_default());
    while let (Ok(length @ 1..), Some(shared)) = (from.read(&mut chunk), shared.upgrade()) {
        if is_dead.load(Ordering::SeqCst) {
            shared.swallowed.fetch_add(length, Ordering::SeqCst);
        } else if !to.carry(&chunk[..length]) {
            break;
        }
        if let rate @ 1.. = shared.bytes_per_second.load(Ordering::SeqCst) {
            thread::sleep(Duration::from_secs_f64(length as f64 / rate as f64));
        }
    }
    if !is_dead.load(Ordering::SeqCst) {
        to.carry(&[]);
    }
}

/// One direction of a connection.
enum Line {
    Short(TcpStream),
    /// Takes bytes, and the time at which they arrive.
    Long(mpsc::Sender<(Vec<u8>, Instant)>, Duration),
}

impl Line {
    fn new(to: TcpStream, delay: Duration) -> Self {
        let mut end = Self::Short(to);
        if delay.is_zero() {
            return end;
        }
        let (sender, under_way) = mpsc::channel::<(Vec<u8>, Instant)>();
        thread::spawn(move || {
            under_way.into_iter().all(|(bytes, arrival)| {
                thread::sleep(arrival.saturating_duration_since(Instant::now()));
                end.carry(&bytes)
            })
        });
        Self::Long(sender, delay)
    }

    /// Says whether the connection lives. No bytes at all close it.
    fn carry(&mut self, bytes: &[u8]) -> bool {
        match self {
            Self::Short(to) if bytes.is_empty() => to.shutdown(Shutdown::Both).is_ok(),
            Self::Short(to) => to.write_all(bytes).is_ok(),
            Self::Long(line, delay) => line.send((bytes.into(), Instant::now() + *delay)).is_ok(),
        }
    }
}

/// The network between a master and the minions that are configured with [`Cable::config`].
pub struct Cable {
    pub publish: Wire,
    pub request: Wire,
}

impl Cable {
    pub fn to(fleet: &Fleet) -> Self {
        Self::with_round_trip(fleet, Duration::ZERO)
    }

    pub fn with_round_trip(fleet: &Fleet, time: Duration) -> Self {
        Self {
            publish: Wire::to(fleet.publish_port().number, time / 2),
            request: Wire::to(fleet.request_port().number, time / 2),
        }
    }

    pub fn config(&self) -> String {
        format!(
            "master_port: {}\npublish_port: {}\n",
            self.request.port.number, self.publish.port.number
        )
    }

    pub fn reset(&self) {
        self.publish.reset();
        self.request.reset();
    }

    /// Closes the present connections, and every new one until [`Self::plug_in`].
    pub fn unplug(&self) {
        self.set_unplugged(true);
        self.reset();
    }

    pub fn plug_in(&self) {
        self.set_unplugged(false);
    }

    fn set_unplugged(&self, is_unplugged: bool) {
        for wire in [&self.publish, &self.request] {
            wire.shared.is_unplugged.store(is_unplugged, Ordering::SeqCst);
        }
    }
}
