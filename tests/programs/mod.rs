//! cron, git, pip and SSH keys, where Saltire does more than Salt or departs from it.
//!
//! What the two do alike is in the parity cases `cron`, `git_*`, `pip` and `ssh`.

mod cron;
mod git;
mod pip;
mod ssh;

use std::net::TcpStream;
use std::path::Path;

use saltire_value::{json, python};

use crate::packages::Host;
use crate::support::{Invocation, Running, sh, wait_until};

impl Host {
    /// The result, comment and changes of one state, whose arguments are a YAML list's items.
    #[track_caller]
    fn outcome(&self, function: &str, arguments: &str, words: &[&str]) -> String {
        self.0.write("srv/salt/case.sls", format!("one: {{{function}: [{arguments}]}}"));
        let output = self.call(&["state.apply", "case"]).args(words).run().json();
        let results = output.get("local").and_then(|results| results.as_map()?.first());
        let (_, result) = results.unwrap_or_else(|| panic!("{output:?}"));
        let [outcome, comment] =
            ["result", "comment"].map(|key| python::str(result.get(key).unwrap()));
        format!("{outcome}: {comment} {}", json::dump(result.get("changes").unwrap()))
    }

    #[track_caller]
    fn foresee(&self, function: &str, arguments: &str) -> String {
        self.outcome(function, arguments, &["test=True"])
    }

    /// Checks that a dry run expects a change, that a real one makes it, and that neither finds
    /// more to do afterwards. Gives the outcome of the run that made it.
    #[track_caller]
    fn settle(&self, function: &str, arguments: &str) -> String {
        let foreseen = self.foresee(function, arguments);
        assert!(foreseen.starts_with("None"), "{foreseen}");
        let first = self.outcome(function, arguments, &[]);
        assert!(first.starts_with("True") && !first.ends_with(" {}"), "{first}");
        for later in [self.foresee(function, arguments), self.outcome(function, arguments, &[])] {
            assert!(later.starts_with("True") && later.ends_with(" {}"), "{later}");
        }
        first
    }

    /// Checks that a state fails for this cause, in a dry run too.
    #[track_caller]
    fn refuses(&self, function: &str, arguments: &str, cause: &str) {
        for outcome in [self.foresee(function, arguments), self.state(function, arguments)] {
            assert!(outcome.starts_with("False") && outcome.contains(cause), "{outcome}");
        }
    }

    /// What a line of `sh` prints.
    #[track_caller]
    fn output(&self, line: &str) -> String {
        self.0.shell(line).run().success().stdout
    }
}

/// Starts `sshd` on the throwaway root's own loopback, with new keys at `/srv/host_*`.
fn ssh_server() -> Running {
    sh("mkdir -p /run/sshd; cd /srv; rm -f host_*
        for kind in ed25519 ecdsa; do ssh-keygen -q -t $kind -N '' -C '' -f host_$kind; done
        echo ListenAddress 127.0.0.1 > sshd.conf
        printf 'HostKey /srv/host_%s\\n' ed25519 ecdsa >> sshd.conf");
    let is_listening = || TcpStream::connect("127.0.0.1:22").is_ok();
    wait_until("the last sshd has gone", || !is_listening());
    let server = Invocation::new("/usr/sbin/sshd", Path::new("/"));
    let server = server.args(["-D", "-e", "-f", "/srv/sshd.conf"]).spawn();
    wait_until("sshd listens", is_listening);
    server
}
