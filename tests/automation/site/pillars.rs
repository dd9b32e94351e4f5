use saltire_value::{list, python};

use super::{nodes, salt, start};
use crate::support::Implementation::Saltire;
use crate::support::assert_has;
use crate::support::manual::example;

#[test]
fn an_external_pillar_that_is_missing_or_fails_stops_states_until_it_is_mended() {
    let config =
        format!("python_timeout: 5\n{}", example("python", "external pillars in a config"));
    let (mut master, mut minion) = nodes(Saltire, &config, "grains: {site: ams}");
    master.write("srv/salt/nothing.sls", "nothing: test.nop");
    start(&mut master, &mut minion);
    let apply = || python::str(&salt(&master, &["state.apply", "nothing"]));
    let sync = |code: &str| {
        master.write("srv/salt/_pillar/peers.py", code);
        master.run("salt-run", &["saltutil.sync_pillar"]).success();
    };
    assert_has(&apply(), "Failed to load ext_pillar peers");
    for body in ["raise OSError('sealed')", "os._exit(9)", "time.sleep(3600)", "return 'text'"] {
        sync(&format!(
            "import os, time\ndef ext_pillar(*_, **__):\n    print('noise')\n    {body}"
        ));
        assert_has(&apply(), "Failed to load ext_pillar peers");
    }

    sync(&example("python", "_pillar/peers.py"));
    assert_has(&apply(), "Success!");
    salt(&master, &["saltutil.refresh_pillar"]);
    assert_eq!(salt(&master, &["pillar.get", "peers", "unmask=True"]), list!["ams1", "ams2"]);
}
