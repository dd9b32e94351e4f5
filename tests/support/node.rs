//! One master or minion: its folders, its daemon, and commands that use its configuration.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Fleet, Implementation, Invocation, Output, Running, Signal, wait_until, write};

const COMMANDS: [&str; 7] =
    ["salt", "salt-call", "salt-cp", "salt-key", "salt-master", "salt-minion", "salt-run"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Master,
    Minion,
    Syndic,
}

/// Dropping it kills its daemon, and shows the daemon's log if the test is failing.
pub struct Node {
    /// May be changed between runs of the daemon, to take over the same folders.
    pub implementation: Implementation,
    /// The daemon's, from its next start. Waiting for a Salt minion takes `info`.
    pub log_level: &'static str,
    id: String,
    role: Role,
    root: PathBuf,
    daemon: Option<Running>,
    earlier_logs: String,
    fleet: Fleet,
}

impl Node {
    pub(super) fn new(
        fleet: &Fleet,
        implementation: Implementation,
        role: Role,
        id: &str,
        root: PathBuf,
    ) -> Self {
        let (fleet, id) = (fleet.clone(), id.to_owned());
        Self {
            implementation,
            log_level: "info",
            id,
            role,
            root,
            daemon: None,
            earlier_logs: String::new(),
            fleet,
        }
    }

    /// The syndic that has this minion's folders, and so its id and its key.
    pub fn syndic(&self) -> Self {
        Self::new(&self.fleet, self.implementation, Role::Syndic, &self.id, self.root.clone())
    }

    /// Has this master accept the key of a minion or a syndic from another fleet.
    pub fn accept(&self, other: &Node) {
        let key = fs::read(other.pki_dir().join("minion.pub")).unwrap();
        write(&self.pki_dir().join("minions").join(&other.id), key);
    }

    /// How a minion's config names this master.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.fleet.request_port().number)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its `root_dir`, where commands start. Its file root is `srv/salt` in there.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config_dir(&self) -> PathBuf {
        self.root.join("etc/salt")
    }

    pub fn config_file(&self) -> PathBuf {
        self.config_dir().join(self.role_name())
    }

    pub fn pki_dir(&self) -> PathBuf {
        self.config_dir().join("pki").join(self.role_name())
    }

    fn role_name(&self) -> &'static str {
        match self.role {
            Role::Master => "master",
            Role::Minion | Role::Syndic => "minion",
        }
    }

    /// Writes a file under its root.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.root.join(path), content);
    }

    #[track_caller]
    pub fn run(&self, command: &str, args: &[&str]) -> Output {
        self.command(command).args(args).run()
    }

    /// One of Salt's commands, with this node's configuration.
    pub fn command(&self, command: &str) -> Invocation {
        self.command_of(self.implementation, command)
    }

    pub fn command_of(&self, implementation: Implementation, command: &str) -> Invocation {
        Invocation::new(implementation.path(command), &self.root)
            .args([Path::new("-c"), &self.config_dir()])
    }

    /// A line for `sh`, in which Salt's commands are this node's and use its configuration.
    pub fn shell(&self, line: &str) -> Invocation {
        let bin = self.root.join(".bin");
        fs::remove_dir_all(&bin).ok();
        fs::create_dir(&bin).unwrap();
        for command in COMMANDS {
            symlink(self.implementation.path(command), bin.join(command)).unwrap();
        }
        Invocation::new("/bin/sh", &self.root)
            .args(["-c", line])
            .env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()))
            .env("SALT_CONFIG_DIR", self.config_dir())
    }

    /// Starts the daemon, and waits for a master to listen. For minions, see [`Self::wait_for`].
    #[track_caller]
    pub fn start(&mut self) {
        assert!(self.daemon.is_none(), "{} is running already", self.id);
        let name = if self.role == Role::Syndic { "syndic" } else { self.role_name() };
        let daemon = self.command(&format!("salt-{name}")).args(["-l", self.log_level]);
        self.daemon = Some(daemon.spawn());
        if self.role == Role::Master {
            wait_until("the master listens", || {
                assert!(self.is_running(), "the master ended as it started");
                self.fleet.request_port().is_listening() && self.fleet.publish_port().is_listening()
            });
        }
    }

    /// Waits until each of these minions answers this master.
    #[track_caller]
    pub fn wait_for(&self, minions: &[&Node]) {
        for minion in minions {
            // A ping that comes too early costs real Salt many seconds, so its log is watched first.
            if minion.implementation != Implementation::Saltire {
                wait_until(&format!("{} has signed in", minion.id), || {
                    let log = minion.daemon.as_ref().expect("a started minion").stderr();
                    log.contains("Minion is ready to receive requests")
                });
            }
        }
        let ids = minions.iter().map(|minion| minion.id()).collect::<Vec<_>>().join(",");
        wait_until(&format!("{ids} answer a ping"), || {
            let output = self.run("salt", &["--out=txt", "--timeout=2", "-L", &ids, "test.ping"]);
            output.stdout.lines().filter(|line| line.ends_with(": True")).count() == minions.len()
        });
    }

    /// Asks the daemon to end, and gives its exit code.
    #[track_caller]
    pub fn stop(&mut self) -> i32 {
        self.running().signal(Signal::TERM);
        self.wait_for_exit()
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> i32 {
        wait_until(&format!("{} ends", self.id), || !self.is_running());
        let code = self.running().process.code().unwrap();
        self.kill();
        code
    }

    /// Ends the daemon and its process group without warning.
    #[track_caller]
    pub fn kill(&mut self) {
        self.earlier_logs = self.log();
        self.daemon.take().expect("a started daemon");
        if self.role == Role::Master {
            // Real Salt's ports belong to its children, which die a moment later.
            wait_until("the master's ports are closed", || {
                !self.fleet.request_port().is_listening()
                    && !self.fleet.publish_port().is_listening()
            });
        }
    }

    #[track_caller]
    pub fn restart(&mut self) {
        self.stop();
        self.start();
    }

    /// Signals the daemon's whole process group: `STOP` freezes it, and `CONT` thaws it.
    #[track_caller]
    pub fn signal(&mut self, signal: Signal) {
        self.running().process.signal_group(signal);
    }

    #[track_caller]
    pub fn pid(&mut self) -> u32 {
        self.running().process.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.daemon.as_mut().is_some_and(|daemon| daemon.process.code().is_none())
    }

    /// All that the daemon has printed, over all its runs.
    pub fn log(&self) -> String {
        let current = self.daemon.as_ref().map(|daemon| daemon.stdout() + &daemon.stderr());
        self.earlier_logs.clone() + &current.unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for_log(&self, part: &str) {
        wait_until(&format!("{} logs {part:?}", self.id), || self.log().contains(part));
    }

    #[track_caller]
    fn running(&mut self) -> &mut Running {
        self.daemon.as_mut().expect("a started daemon")
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() && !self.log().is_empty() {
            eprintln!("---- log of {} ({}) ----\n{}", self.id, self.implementation, self.log());
        }
    }
}
