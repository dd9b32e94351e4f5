//! A throwaway root with a network of its own, for tests that mount, filter packets or edit `/etc`.

use std::panic::resume_unwind;
use std::process::Command;
use std::thread;

use nix::sched::{CloneFlags, unshare};

use super::skip;

/// Loopback is made to cut its traffic into packets, as a real link does.
const SET_UP: &str = r#"
    mount --make-rprivate /
    mount -t tmpfs scratch "$1"
    cd "$1"
    mkdir changes work root
    mount -t overlay overlay -o lowerdir=/,upperdir=changes,workdir=work root
    mount -t tmpfs tmp root/tmp
    for shared in /dev /proc /sys "$2" "$3" "$4"; do mkdir -p "root$shared"; mount --rbind "$shared" "root$shared"; done
    ip link set lo up mtu 1500 gso_max_segs 1
"#;

/// Runs `test` on a thread whose root is an overlay of the host's. Its processes are in there too.
pub fn in_throwaway_root(test: impl FnOnce() + Send) {
    let scratch = tempfile::tempdir().unwrap();
    let salt = super::target_dir().join("salt");
    std::fs::create_dir_all(&salt).unwrap();
    let enter = || -> Result<(), Box<dyn std::error::Error>> {
        unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET)?;
        let mut set_up = Command::new("sh");
        let output = set_up
            .args(["-ec", SET_UP, "sh"])
            .args([scratch.path(), super::target_dir(), &salt.canonicalize()?])
            // The checkout may be under `/tmp`, and tests read the manual's examples.
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/docs"))
            .output()?;
        if !output.status.success() || Command::new("nft").arg("--version").output().is_err() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        std::os::unix::fs::chroot(scratch.path().join("root"))?;
        Ok(std::env::set_current_dir("/")?)
    };
    let name = thread::current().name().unwrap_or_default().to_owned();
    let outcome = thread::scope(|scope| {
        let inside = thread::Builder::new().name(name).spawn_scoped(scope, || match enter() {
            Ok(()) => test(),
            Err(error) => {
                skip(&format!("a throwaway root needs root, overlayfs, `ip` and `nft`: {error}"))
            }
        });
        inside.unwrap().join()
    });
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
}

/// The same, once a script in `tests/fixtures` has prepared the root.
pub fn in_prepared_root(fixture: &str, test: impl FnOnce() + Send) {
    let path = format!("{}/tests/fixtures/{fixture}", env!("CARGO_MANIFEST_DIR"));
    let script = std::fs::read_to_string(path).unwrap();
    in_throwaway_root(|| {
        sh(&script);
        test();
    });
}

/// Runs a line of `sh` that must succeed.
#[track_caller]
pub fn sh(line: &str) {
    let output = Command::new("sh").args(["-ec", line]).output().unwrap();
    assert!(output.status.success(), "`{line}`: {}", String::from_utf8_lossy(&output.stderr));
}
