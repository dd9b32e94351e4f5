//! Files that minions send to the master.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use saltire_protocol::request::{FilePiece, Push, Request};
use saltire_value::Value;

use super::mine::{call, failure, install};
use crate::support::Implementation::Saltire;
use crate::support::manual::example;
use crate::support::{ClassicPeer, Fleet, Node, assert_has};

/// The running master of the manual's example, its minion, and the folder for that minion's files.
fn site(fleet: &Fleet) -> (Node, Node, PathBuf) {
    let mut master = fleet.master(Saltire, "");
    install(&master, "/etc/salt/master.d/push.conf");
    let web = fleet.minion(Saltire, "web1", "file_buffer_size: 1000");
    master.start();
    let files = master.root().join("var/cache/salt/master/minions/web1/files");
    (master, web, files)
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// Whether the master takes a piece. Without `push`, it is as a Salt minion sends it.
fn send(
    peer: &mut ClassicPeer,
    path: &[&str],
    place: (u64, u64),
    data: &str,
    push: Option<Push>,
) -> bool {
    let (path, (loc, size)) = (path.iter().map(|it| it.to_string()).collect(), place);
    let piece = FilePiece { path, size, loc, data: Value::Bytes(data.into()), push };
    peer.ask(&Request::FileRecv(piece)).unwrap().as_bool().unwrap()
}

#[test]
fn files_are_pushed_under_their_own_paths_or_others() {
    let (master, mut web, files) = site(&Fleet::new());
    let (nginx, long) = (web.root().join("etc/nginx"), "0123456789".repeat(300));
    for (name, content) in [("nginx.conf", &*long), ("sites/a.conf", ""), ("notes", "n")] {
        web.write(&format!("etc/nginx/{name}"), content);
    }
    web.start();
    master.wait_for_links(&["web1"]);
    let commands =
        example("automation", "on the master").replace("/etc/nginx", nginx.to_str().unwrap());
    master.shell(&format!("set -e\n{commands}")).run().success();
    let copies =
        ["nginx.conf", "conf/nginx.conf", "conf/sites/a.conf"].map(|it| text(files.join(it)));
    assert_eq!(copies, [&*long, &long, ""]);
    assert!(!files.join("conf/notes").exists());

    let (link, own) = (nginx.join("link"), files.join(nginx.strip_prefix("/").unwrap()));
    symlink("notes", &link).unwrap();
    call(&web, &["cp.push", link.to_str().unwrap()]);
    assert_eq!((text(own.join("notes")), own.join("link").exists()), ("n".into(), false));
    call(&web, &["cp.push", link.to_str().unwrap(), "keep_symlinks=True", "remove_source=True"]);
    assert_eq!((text(own.join("link")), text(nginx.join("notes"))), ("n".into(), "n".into()));
    assert!(!link.exists());

    symlink("nowhere", &link).unwrap();
    assert_eq!(call(&web, &["cp.push_dir", nginx.to_str().unwrap()]), false.into());
    assert_eq!(text(own.join("nginx.conf")), long);

    // It claims a size of 0.
    call(&web, &["cp.push", "/proc/version"]);
    assert_eq!(text(files.join("proc/version")), text("/proc/version"));
}

#[test]
fn a_push_that_is_refused_says_why_and_keeps_its_source() {
    let (mut master, web, files) = site(&Fleet::new());
    web.write("large", vec![0; (2 << 20) + 1]);
    let large = web.root().join("large");
    let push = ["cp.push", large.to_str().unwrap(), "remove_source=True"];
    assert_has(&failure(&web, &push), "`file_recv_max_size`, which is 2 MiB");

    fs::remove_file(master.config_dir().join("master.d/push.conf")).unwrap();
    master.restart();
    assert_has(&failure(&web, &push), "`file_recv` is off");
    master.wait_for_log("web1 may not push");
    assert_eq!((large.exists(), files.exists()), (true, false));
}

#[test]
fn half_a_file_replaces_nothing() {
    let fleet = Fleet::new();
    let (_master, web, files) = site(&fleet);
    let peer = &mut ClassicPeer::sign_in(fleet.request_port(), &web);
    let (buffer, copy) = ("x".repeat(1024), || text(files.join("f")));
    assert!(send(peer, &["f"], (0, 4), "good", None));
    assert!(send(peer, &["f"], (0, 2048), &buffer, None));
    assert!(!send(peer, &["f"], (1500, 2048), "gap", None));
    assert_eq!(copy(), "good");

    // Two pushes at once do not mix, and one cannot go on from what another master has.
    let piece = |number, ends_here| Some(Push { number, ends_here });
    assert!(send(peer, &["f"], (0, 2), "a", piece(1, false)));
    assert!(send(peer, &["f"], (0, 2), "b", piece(2, false)));
    assert!(!send(peer, &["f"], (4, 5), "c", piece(3, true)));
    assert!(send(peer, &["f"], (1, 2), "a", piece(1, true)));
    assert_eq!(copy(), "aa");

    // A Salt minion's file may shrink or grow while it is sent.
    assert!(send(peer, &["f"], (1024, 2048), "short", None));
    assert_eq!(copy(), format!("{buffer}short"));
    assert!(send(peer, &["f"], (0, 1024), &buffer, None));
    assert!(send(peer, &["f"], (1024, 1024), "more", None));
    assert_eq!(copy(), format!("{buffer}more"));
}

#[test]
fn a_push_stays_in_its_folder() {
    let fleet = Fleet::new();
    let (master, web, files) = site(&fleet);
    let peer = &mut ClassicPeer::sign_in(fleet.request_port(), &web);
    master.write("outside/f", "kept");
    let outside = master.root().join("outside");
    fs::create_dir_all(&files).unwrap();
    symlink(&outside, files.join("folder")).unwrap();
    symlink(outside.join("f"), files.join("link")).unwrap();

    let absolute = [outside.to_str().unwrap(), "f"];
    for path in [&[][..], &["..", "f"], &["../f"], &absolute, &["folder", "f"], &[""], &["a\0"]] {
        assert!(!send(peer, path, (0, 3), "new", None), "{path:?}");
    }
    assert!(!send(peer, &["link"], (4, 4), "more", None));
    assert!(send(peer, &["link"], (0, 3), "new", None));
    assert_eq!((text(outside.join("f")), text(files.join("link"))), ("kept".into(), "new".into()));
    assert!(!files.with_file_name("f").exists());
}
