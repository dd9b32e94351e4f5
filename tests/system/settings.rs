//! Settings that go through systemd's own programs.

use super::booted::{agreed, assert_changes_nothing};
use crate::support::assert_has;

#[test]
fn the_zone_the_locale_and_a_restart_go_through_systemd() {
    let lines = [
        "apply site test=True",
        "apply site",
        "apply site",
        "timedatectl show --property=Timezone; localectl status | grep LANG; sysctl net.ipv4.ip_default_ttl",
        "salt-call --out=txt timezone.get_zone; salt-call --out=txt locale.get_locale",
        "salt-call system.reboot 600 > /dev/null; grep MODE /run/systemd/shutdown/scheduled",
    ];
    let Some([.., again, settings, _, restart]) = agreed("settings", lines) else { return };
    assert_changes_nothing(&again);
    for setting in ["Timezone=Asia/Kolkata", "LANG=C.utf8", "ip_default_ttl = 77"] {
        assert_has(&settings, setting);
    }
    assert_has(&restart, "MODE=reboot");
}
