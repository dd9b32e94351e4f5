//! Questions for the system's resolver, and a way to stop waiting for its answers.

use std::net::{IpAddr, SocketAddr};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use dns_lookup::AddrInfoHints;
use nix::libc;
use saltire_config::host::dotted_name;

use super::interfaces::Family;
use super::{Local, Machine};

/// Long enough for the resolver to pass over one dead name server, which by default takes it 5 s.
pub const PATIENCE: Duration = Duration::from_secs(6);

/// A look-up under way. The C library cannot cancel one, so it has a thread that can be left behind.
pub struct Lookup<T> {
    subject: String,
    deadline: Instant,
    answer: mpsc::Receiver<T>,
}

impl<T: Send + 'static> Lookup<T> {
    pub fn start(
        subject: &str,
        patience: Duration,
        ask: impl FnOnce(&str) -> T + Send + 'static,
    ) -> Self {
        let (sender, answer) = mpsc::channel();
        let question = subject.to_owned();
        if let Err(error) = thread::Builder::new().spawn(move || sender.send(ask(&question))) {
            tracing::warn!("Unable to start a look-up of '{subject}': {error}");
        }
        Self { subject: subject.to_owned(), deadline: Instant::now() + patience, answer }
    }

    /// `None` if the resolver did not answer in time.
    pub fn finish(self) -> Option<T> {
        let answer = self.answer.recv_timeout(self.deadline.duration_since(Instant::now()));
        if answer.is_err() {
            tracing::warn!("Gave up waiting for the resolver to look up '{}'", self.subject);
        }
        answer.ok()
    }
}

#[derive(Default)]
pub struct Resolved {
    pub canonical_name: Option<String>,
    /// In the resolver's order of preference. Empty if the name is unknown.
    pub addresses: Vec<SocketAddr>,
}

/// Looks up a name, and a port number or a service's name with it.
pub fn resolve(name: &str, service: Option<&str>, family: Option<Family>) -> Resolved {
    let hints = AddrInfoHints {
        flags: libc::AI_CANONNAME,
        address: family.map_or(libc::AF_UNSPEC, |family| family.raw().as_raw().into()),
        ..AddrInfoHints::default()
    };
    let mut resolved = Resolved::default();
    let answers = dns_lookup::getaddrinfo(Some(name), service, Some(hints));
    for answer in answers.into_iter().flatten().flatten() {
        resolved.canonical_name = resolved.canonical_name.or(answer.canonname);
        if !resolved.addresses.contains(&answer.sockaddr) {
            resolved.addresses.push(answer.sockaddr);
        }
    }
    resolved
}

pub fn name_of(ip: IpAddr) -> Option<String> {
    dns_lookup::lookup_addr(&ip).ok()
}

/// Python's `socket.getfqdn`: the first dotted name of the address that `name` stands for.
pub fn qualify(name: &str) -> String {
    let qualified = resolve(name, None, None).addresses.first().and_then(|address| {
        let primary = name_of(address.ip())?;
        let hosts = Local.read("/etc/hosts").unwrap_or_default();
        Some(dotted_name(&hosts, address.ip(), &primary).to_owned())
    });
    qualified.unwrap_or_else(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_resolver_is_left_behind() {
        let (_held, never) = mpsc::channel::<()>();
        let lookup = Lookup::start("web1", Duration::from_millis(1), move |_| never.recv());
        assert!(lookup.finish().is_none());
    }
}
