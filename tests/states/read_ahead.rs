//! A run asks the file server ahead of need, and must still see each file as it is when it gets there.

use std::fs;

use crate::daemons::pair;
use crate::support::Fleet;

#[test]
fn a_remembered_question_gets_a_fresh_answer() {
    let (master, minion) = pair(&Fleet::new(), "timeout: 60", "");
    let (served, out) = (master.root().join("srv/salt"), minion.root().join("out"));
    let (from, to) = (served.display(), out.display());
    let state = |n| format!("{to}/{n}: {{file.managed: [source: 'salt://{n}', makedirs: true]}}\n");
    let midway = format!("mv {from}/next {from}/9: {{cmd.run: [onlyif: 'test -e {from}/next']}}\n");
    master.write("srv/salt/site.sls", (0..9).map(state).collect::<String>() + &midway + &state(9));
    (0..10).for_each(|n| master.write(&format!("srv/salt/{n}"), "old"));
    let apply = || master.run("salt", &["web", "state.apply", "site"]);
    apply().success();
    apply().success();
    assert!(minion.root().join("var/cache/salt/minion/saltire/questions.1").exists());

    master.write("srv/salt/4", "new");
    master.write("srv/salt/next", "end");
    apply().success();
    let contents = [3, 4, 9].map(|n| fs::read_to_string(out.join(n.to_string())).unwrap());
    assert_eq!(contents, ["old", "new", "end"]);

    fs::remove_file(served.join("5")).unwrap();
    assert!(apply().exits_with(1).stdout.contains("salt://5 not found"));
}
