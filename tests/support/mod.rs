//! What whole-command tests stand on: real Salt, scratch fleets, processes and waiting.
//!
//! ```text
//! if !available(&[Implementation::REFERENCE]) { return; }
//! let fleet = Fleet::new();
//! let mut master = fleet.master(Implementation::Saltire, "timeout: 9");
//! let mut web = fleet.minion(Implementation::REFERENCE, "web", "grains: {role: web}");
//! master.start();
//! web.start();
//! master.wait_for(&[&web]);
//! let output = master.run("salt", &["web", "test.ping"]).success();
//! ```

mod cable;
mod container;
mod events;
mod fleet;
mod implementation;
mod invocation;
mod jobs;
pub mod keys;
pub mod manual;
mod node;
mod peer;
mod port;
mod process;
mod throwaway;
mod venv;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

pub use cable::Cable;
pub use container::Container;
pub use events::Events;
pub use fleet::Fleet;
pub use implementation::{Implementation, available};
pub use invocation::{Invocation, Output, Running};
pub use jobs::Tally;
pub use node::Node;
pub use peer::{ClassicPeer, Peer};
pub use port::Port;
pub use rustix::process::Signal;
pub use throwaway::{in_prepared_root, in_throwaway_root, sh};
pub use venv::python_library;

/// How long anything may take. Only a failing test waits this long, so it allows for a busy host.
const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let met = poll(PATIENCE, || condition().then_some(()));
    assert!(met.is_some(), "gave up after {PATIENCE:?} of waiting until {description}");
}

fn poll<T>(limit: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = attempt();
        if found.is_some() || start.elapsed() > limit {
            return found;
        }
        let pause = start.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
}

/// Says that the running test cannot run here. In CI, that is a failure.
#[track_caller]
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "{test} cannot run: {reason}");
    // Not `eprintln!`, which the test runner would swallow.
    writeln!(std::io::stderr(), "SKIPPED {test}: {reason}").unwrap();
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
}

/// Keeps other threads and test processes out until the file is dropped.
fn lock(path: &Path) -> File {
    write(path, "");
    let file = File::open(path).unwrap();
    file.lock().unwrap();
    file
}

/// Cargo's build folder.
pub fn target_dir() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}
