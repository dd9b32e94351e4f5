//! A site's Python under a master.

use saltire_value::{Value, map};

use super::each;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, assert_has};

#[test]
fn a_tree_with_its_own_python_applies_on_a_new_minion() {
    let fleet = Fleet::new();
    let (mut master, mut web) = (fleet.master(Saltire, ""), fleet.minion(Saltire, "web", ""));
    let pillar = "#!py\ndef run(): return {'row': __salt__['own.double'](grains.get('rack', 0))}";
    let state = "def told(name):\n \
        return dict(name=name, result=True, changes={}, comment=str(__pillar__['row']))";
    for (path, text) in [
        ("srv/pillar/top.sls", "base: {'*': [data]}"),
        ("srv/pillar/data.sls", pillar),
        ("srv/salt/top.sls", "base: {'*': [site]}"),
        ("srv/salt/site.sls", "a: own.told\nb: {own.told: [parallel: true]}"),
        ("srv/salt/_grains/rack.py", "def rack(): return {'rack': 7}"),
        ("srv/salt/_modules/own.py", "def double(n): return n * 2"),
        ("srv/salt/_modules/status.py", "import os\ndef version(): os._exit(1)"),
        ("srv/salt/_states/own.py", state),
    ] {
        master.write(path, text);
    }
    master.start();
    master.run("salt-run", &["saltutil.sync_modules"]).success();
    web.start();
    master.wait_for(&[&web]);

    let salt = |words: &[&str]| master.run("salt", &[&["--out=json"], words].concat());
    let applied = salt(&["web", "state.apply"]).success();
    assert_eq!(each(&applied, "comment"), [Value::from("14"), Value::from("14")]);
    let doubled = salt(&["-G", "rack:7", "own.double", "4"]).success();
    assert_eq!(doubled.json(), map! { "web" => 8 }.into());

    // The daemon runs the built-in function of this name itself.
    assert_has(&salt(&["web", "status.version"]).stdout, "Python ended without an answer");
    assert_has(&salt(&["web", "sys.list_functions", "own"]).success().stdout, "own.double");
}
