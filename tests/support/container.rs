//! A throwaway Debian system that has booted systemd, with real apt and no network.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::{Implementation, Invocation, Output, PATIENCE, Running};
use super::{lock, poll, skip, target_dir, wait_until, write};

/// Installs the host's release from the host's mirror into `$1`. What tests install with apt is
/// downloaded too, into a repository on its disk.
const BUILD: &str = r#"
    release=$(. /etc/os-release && echo "$VERSION_CODENAME")
    mirror=$(apt-get update --print-uris | sed -n "s|^'\(.*\)/dists/$release/InRelease'.*|\1|p" | head -n 1)
    test -n "$mirror"
    debootstrap --variant=minbase --include=dbus,procps,python3,systemd,systemd-sysv "$release" "$1" "$mirror"
    cd "$1"
    cp /etc/hosts etc/hosts
    rm -f etc/resolv.conf var/cache/apt/archives/*.deb
    cp /etc/resolv.conf etc/resolv.conf
    chroot . sh -ec 'apt-get update; apt-get install --yes --download-only nginx'
    mkdir srv/packages
    mv var/cache/apt/archives/*.deb srv/packages
    for package in srv/packages/*.deb; do
        plain=$(echo "$package" | tr -d %)
        [ "$plain" = "$package" ] || mv "$package" "$plain"
        dpkg-deb --field "$plain"
        printf 'Filename: %s\nSize: %s\n' "${plain##*/}" "$(stat -c %s "$plain")"
        printf 'SHA256: %.64s\n\n' "$(sha256sum "$plain")"
    done > srv/packages/Packages
    echo 'deb [trusted=yes] file:/srv/packages ./' > etc/apt/sources.list
    chroot . apt-get update
    echo '127.0.0.1 localhost box' > etc/hosts
    echo box > etc/hostname
    : > etc/resolv.conf
"#;

/// Lays the scratch folder's `top` over the base, and boots that. All writes go to memory.
const BOOT: &str = r#"
    base=$1 programs=$2
    mount -t tmpfs run /run
    mkdir /run/changes /run/work root
    mount -t overlay overlay -o "lowerdir=top:$base,upperdir=/run/changes,workdir=/run/work" root
    exec systemd-nspawn --boot --register=no --keep-unit --private-network --console=passive \
        --resolv-conf=off --link-journal=no --directory=root --bind-ro="$programs:/opt/salt"
"#;

/// Every process of it is gone once this is dropped.
pub struct Container {
    // In the order in which they must go.
    nspawn: Running,
    _cgroups: Cgroups,
    scratch: TempDir,
}

impl Container {
    /// Its `salt-call` is masterless, and `tree` is its file root. `None` if the test is skipped.
    pub fn boot(implementation: Implementation, tree: &Path) -> Option<Self> {
        let base = base().inspect_err(|error| skip(&format!("no Debian root: {error}"))).ok()?;
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().join("top");
        let programs = install(implementation, &top);
        write(&top.join("etc/salt/minion"), "id: box\nfile_client: local\n");
        fs::create_dir(top.join("srv")).unwrap();
        let copy = Invocation::new("cp", &top).args(["-r"]).args([tree, Path::new("srv/salt")]);
        copy.run().success();

        let cgroups = Cgroups::new(&scratch.path().file_name().unwrap().to_string_lossy());
        let join = r#"for group in $CGROUPS; do echo $$ > "$group/cgroup.procs"; done; exec "$@""#;
        // If `unshare` dies, so does the first process of its namespace, and with that all others.
        let nspawn = Invocation::new("sh", scratch.path())
            .env(
                "CGROUPS",
                cgroups.0.iter().map(|it| format!("{} ", it.display())).collect::<String>(),
            )
            .args([
                "-ec",
                join,
                "sh",
                "unshare",
                "--mount",
                "--pid",
                "--kill-child",
                "--mount-proc",
            ])
            .args(["sh", "-ec", BOOT, "sh"])
            .args([base, programs])
            .spawn();
        let mut container = Self { nspawn, _cgroups: cgroups, scratch };
        wait_until("the container has booted", || {
            assert!(container.nspawn.process.code().is_none(), "{}", container.nspawn.stderr());
            let ask = container.enter().map(|it| it.args(["systemctl", "is-system-running"]).run());
            ask.is_some_and(|answer| matches!(answer.stdout.trim(), "running" | "degraded"))
        });
        Some(container)
    }

    /// Runs lines of `sh` in a unit of their own, as a minion runs in one.
    pub fn shell(&self, lines: &str) -> Output {
        let run = "systemd-run --quiet --wait --pipe --collect --unit=step -E LANG=C.UTF-8 sh";
        self.enter().unwrap().args(run.split(' ')).stdin(lines).run()
    }

    /// Nothing, until systemd has taken its place as the container's first process.
    fn enter(&self) -> Option<Invocation> {
        let is_systemd = |pid: &String| {
            fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name == "systemd\n")
        };
        let nspawn = children(&self.nspawn.process.id().to_string()).pop()?;
        let init = children(&nspawn).into_iter().find(is_systemd)?;
        let nsenter = Invocation::new("nsenter", self.scratch.path());
        Some(nsenter.args(["--all", "--root", "--wd", "--target", &init]))
    }
}

fn children(pid: &str) -> Vec<String> {
    let listing = Command::new("ps").args(["-o", "pid=", "--ppid", pid]).output().unwrap();
    String::from_utf8_lossy(&listing.stdout).split_whitespace().map(str::to_owned).collect()
}

/// Puts a `salt-call` under `top`, and gives the folder that it expects at `/opt/salt`.
fn install(implementation: Implementation, top: &Path) -> PathBuf {
    let mut folder = implementation.path("salt-call").parent().unwrap().to_owned();
    let command = if implementation == Implementation::Saltire {
        "exec /opt/salt/salt-call"
    } else {
        folder.pop();
        "PYTHONPATH=$(echo /opt/salt/lib/*/site-packages) exec python3 /opt/salt/bin/salt-call"
    };
    let wrapper = top.join("usr/local/bin/salt-call");
    write(&wrapper, format!("#!/bin/sh\n{command} \"$@\"\n"));
    fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

/// The root that every container starts from. It is built once for each version of [`BUILD`].
fn base() -> Result<PathBuf, String> {
    let folder = target_dir().join("debian");
    let _lock = lock(&folder.join("lock"));
    let base = folder.join(hex::encode(&Sha256::digest(BUILD)[..4]));
    if !base.exists() {
        let unfinished = folder.join("unfinished");
        fs::remove_dir_all(&unfinished).ok();
        // Its mounts stay in a namespace of its own, so an interrupted build is safe to remove.
        let mut build = Invocation::new("unshare", &folder).limit(Duration::from_secs(1800));
        for (name, value) in std::env::vars().filter(|(name, _)| name.ends_with("_proxy")) {
            build = build.env(&name, value);
        }
        let output = build.args(["--mount", "sh", "-ec", BUILD, "sh"]).args([&unfinished]).run();
        if output.code != 0 {
            return Err(output.stdout + &output.stderr);
        }
        fs::rename(unfinished, &base).unwrap();
    }
    Ok(base)
}

/// Below the test's own, in the hierarchies that systemd uses. Two systemds cannot share one.
struct Cgroups(Vec<PathBuf>);

impl Cgroups {
    fn new(name: &str) -> Self {
        let own = fs::read_to_string("/proc/self/cgroup").unwrap();
        let hierarchies = [(":name=systemd:", "/systemd"), ("0::", "/unified"), ("0::", "")];
        let parents = hierarchies.into_iter().filter_map(|(label, mount)| {
            let (_, path) = own.lines().find_map(|line| line.split_once(label))?;
            Some(PathBuf::from(format!("/sys/fs/cgroup{mount}{path}")))
        });
        let parents = parents.filter(|parent| parent.join("cgroup.procs").exists());
        let groups = Self(parents.map(|parent| parent.join(format!("saltire{name}"))).collect());
        groups.0.iter().for_each(|group| fs::create_dir(group).unwrap());
        groups
    }
}

impl Drop for Cgroups {
    /// The kernel refuses for as long as a process is left in one.
    fn drop(&mut self) {
        let is_gone = |group: &PathBuf| {
            Command::new("find").arg(group).args(["-type", "d", "-delete"]).output().ok();
            (!group.exists()).then_some(())
        };
        let are_gone = self.0.iter().all(|group| poll(PATIENCE, || is_gone(group)).is_some());
        assert!(are_gone || std::thread::panicking(), "processes are left in {:?}", self.0);
    }
}
