//! Links that a local user plants, or swaps in, beneath a `file` state.

use std::fs;
use std::os::unix::fs::{lchown, symlink};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use nix::unistd::Uid;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, assert_has, skip};

const DAEMON: u32 = 1;
const LISTING: &str = "find precious -printf '%p %U %m %s %T@\\n' | sort; cat precious/file";

/// Each works on the folder `home/app`, or on the `file` in it.
const STATES: [&str; 15] = [
    "file.managed: [name: %/file, contents: 'new #', user: daemon, mode: '0666']",
    "file.managed: [name: %/file, replace: false, user: daemon, mode: '06#0']",
    "file.managed: [name: %/new#/file, contents: new, makedirs: true]",
    "file.append: [name: %/file, text: 'more #']",
    "file.replace: [name: %/file, pattern: '$', repl: x]",
    "module.run: [file.replace: [%/file, '$', x]]",
    "module.run: [file.append: [%/file, more]]",
    "file.hardlink: [name: %/hard#, target: %/file]",
    "archive.extracted: [name: %, source: 'salt://site.tar', enforce_toplevel: false, overwrite: true, user: daemon]",
    "file.touch: [name: %/file]",
    "file.directory: [name: %, user: daemon, mode: '07#0', follow_symlinks: true]",
    "file.recurse: [name: %, source: 'salt://site', user: daemon]",
    "file.symlink: [name: %/link#, target: /]",
    "file.copy: [name: %/copy#, source: %/file]",
    "file.absent: [name: %/other]",
];

fn minion_with_a_user() -> Option<Node> {
    if !Uid::effective().is_root() {
        skip("only root can give files to another account");
        return None;
    }
    let minion = Fleet::new().keyless_minion(Saltire, "solo", "file_client: local");
    minion.write("srv/salt/site/file", "served\n");
    let set_up = "mkdir -p home/app precious; echo secret > precious/file; touch precious/other home/app/file
                  chown -R daemon home; tar -C srv/salt/site -cf srv/salt/site.tar file";
    minion.shell(set_up).run().success();
    Some(minion)
}

fn plant(minion: &Node, link: &str, target: &str) {
    let link = minion.root().join(link);
    symlink(minion.root().join(target), &link).unwrap();
    lchown(link, Some(DAEMON), None).unwrap();
}

fn apply(minion: &Node, states: &[&str], rounds: usize) -> String {
    let folder = minion.root().join("home/app");
    let all =
        states.iter().cycle().take(states.len() * rounds).enumerate().map(|(number, state)| {
            let state = state
                .replace('%', folder.to_str().unwrap())
                .replace('#', &(number % 8).to_string());
            format!("s{number}: {{{state}}}\n")
        });
    minion.write("srv/salt/all.sls", all.collect::<String>());
    minion.run("salt-call", &["state.apply", "all"]).stdout
}

#[test]
fn no_file_state_goes_through_a_planted_link() {
    let Some(minion) = minion_with_a_user() else { return };
    let before = minion.shell(LISTING).run().stdout;
    fs::remove_file(minion.root().join("home/app/file")).unwrap();
    plant(&minion, "home/app/file", "precious/file");
    for state in STATES.iter().filter(|state| state.contains("%/file")) {
        assert_has(&apply(&minion, &[state], 1), "Refusing to follow the link 'file'");
    }
    fs::remove_dir_all(minion.root().join("home/app")).unwrap();
    plant(&minion, "home/app", "precious");
    for state in STATES {
        assert_has(&apply(&minion, &[state], 1), "Refusing to follow the link 'app'");
    }
    assert_eq!(minion.shell(LISTING).run().stdout, before);
}

#[test]
fn a_link_that_is_swapped_in_while_a_state_works_leads_nowhere() {
    let Some(minion) = minion_with_a_user() else { return };
    let before = minion.shell(LISTING).run().stdout;
    plant(&minion, "home/decoy", "precious");
    let [folder, decoy] = ["home/app", "home/decoy"].map(|path| minion.root().join(path));
    let is_over = AtomicBool::new(false);
    let report = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                renameat_with(CWD, &folder, CWD, &decoy, RenameFlags::EXCHANGE).unwrap();
                thread::yield_now();
            }
        });
        let report = apply(&minion, &STATES, 60);
        is_over.store(true, Ordering::Relaxed);
        report
    });
    assert!(report.contains("Refusing to follow") && report.contains("Result: True"), "{report}");
    assert_eq!(minion.shell(LISTING).run().stdout, before);
    minion.shell("grep -r secret home").run().exits_with(1);
}
