use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::unistd::{Uid, User};
use tempfile::TempDir;

use super::node::Role;
use super::{Implementation, Node, Port, keys, write};

/// A scratch folder and a pair of ports, for one master and its minions.
///
/// Nodes come configured but not started, each with a key, and the minions' keys are accepted.
#[derive(Clone)]
pub struct Fleet(Arc<Shared>);

struct Shared {
    folder: TempDir,
    publish_port: Port,
    request_port: Port,
}

impl Default for Fleet {
    fn default() -> Self {
        Self::new()
    }
}

impl Fleet {
    pub fn new() -> Self {
        // Not `TMPDIR`, which may be long: the path of a Unix socket must fit in 107 bytes.
        let folder = TempDir::with_prefix_in("saltire-", "/tmp").unwrap();
        Self(Arc::new(Shared {
            folder,
            publish_port: Port::reserve(),
            request_port: Port::reserve(),
        }))
    }

    pub fn path(&self) -> &Path {
        self.0.folder.path()
    }

    pub fn publish_port(&self) -> &Port {
        &self.0.publish_port
    }

    pub fn request_port(&self) -> &Port {
        &self.0.request_port
    }

    /// `config` is YAML that adds to the options below, or replaces them.
    pub fn master(&self, implementation: Implementation, config: &str) -> Node {
        let node =
            Node::new(self, implementation, Role::Master, "master", self.path().join("master"));
        let options = format!(
            "interface: 127.0.0.1\npublish_port: {}\nret_port: {}\n",
            self.publish_port().number,
            self.request_port().number,
        );
        configure(&node, &options, "worker_threads: 1\nenable_fqdns_grains: false\n", config);
        keys::install("master", &node.pki_dir().join("master"));
        node
    }

    /// `config` is YAML that adds to the options below, or replaces them.
    pub fn minion(&self, implementation: Implementation, id: &str, config: &str) -> Node {
        let node = self.unaccepted_minion(implementation, id, config);
        let accepted = self.path().join("master/etc/salt/pki/master/minions").join(id);
        write(&accepted, fs::read(node.pki_dir().join("minion.pub")).unwrap());
        node
    }

    /// A minion whose key the master has not seen. A second one with the same id has another key.
    pub fn unaccepted_minion(
        &self,
        implementation: Implementation,
        id: &str,
        config: &str,
    ) -> Node {
        let node = self.keyless_minion(implementation, id, config);
        let folder = node.root().file_name().unwrap().to_str().unwrap();
        keys::install(&format!("minion-{folder}"), &node.pki_dir().join("minion"));
        node
    }

    /// A minion that must make its own key, or that needs none because it only runs `--local`.
    pub fn keyless_minion(&self, implementation: Implementation, id: &str, config: &str) -> Node {
        self.minion_in(self.unused_folder(id), implementation, id, config)
    }

    /// A minion on the master's own host, with which it shares its folders.
    pub fn minion_beside_master(
        &self,
        implementation: Implementation,
        id: &str,
        config: &str,
    ) -> Node {
        let node = self.minion_in(self.path().join("master"), implementation, id, config);
        keys::install(&format!("minion-{id}"), &node.pki_dir().join("minion"));
        node
    }

    fn minion_in(
        &self,
        root: PathBuf,
        implementation: Implementation,
        id: &str,
        config: &str,
    ) -> Node {
        let node = Node::new(self, implementation, Role::Minion, id, root);
        let options = format!(
            "id: '{id}'\nmaster: 127.0.0.1\nmaster_port: {}\nacceptance_wait_time: 1\n\
             enable_fqdns_grains: false\n",
            self.request_port().number,
        );
        let brisk = "random_reauth_delay: 1\nrecon_default: 100\nrecon_max: 500\n";
        configure(&node, &options, brisk, config);
        node
    }

    fn unused_folder(&self, id: &str) -> PathBuf {
        let names = [id.to_owned()].into_iter().chain((2..).map(|copy| format!("{id}-{copy}")));
        let mut folders = names.filter(|name| name != "master").map(|name| self.path().join(name));
        folders.find(|folder| !folder.exists()).unwrap()
    }
}

/// Writes the node's config file. Only real Salt gets `for_salt`, of which Saltire would warn.
fn configure(node: &Node, options: &str, for_salt: &str, extra: &str) {
    let root = node.root().display();
    let user = User::from_uid(Uid::effective()).unwrap().expect("a name for this user").name;
    let mut defaults = format!(
        "root_dir: {root}\nuser: {user}\nfile_roots: {{base: [{root}/srv/salt]}}\n\
         pillar_roots: {{base: [{root}/srv/pillar]}}\n{options}"
    );
    if node.implementation != Implementation::Saltire {
        defaults += for_salt;
    }
    let option = |line: &str| line.split(':').next().map(str::to_owned);
    let replaced: Vec<_> = extra.lines().map(option).collect();
    let kept = defaults.lines().filter(|line| !replaced.contains(&option(line)));
    let config: String = kept.chain(extra.lines()).map(|line| format!("{line}\n")).collect();
    write(&node.config_file(), config);
    fs::create_dir_all(node.root().join("srv/salt")).unwrap();
}
