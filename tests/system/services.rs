//! Packages and services under real systemd.

use super::booted::{agreed, assert_changes_nothing, boot};
use crate::support::{Implementation, assert_has};

const FETCH: &str = r#"python3 -c '
import time, urllib.request
for _ in range(1800):
    page = urllib.request.urlopen("http://127.0.0.1:8080/").read().decode()
    if page == open("/run/expected").read().strip(): break
    time.sleep(0.1)
print(page)'"#;

/// Kinds, modes, owners and contents, less what differs between any two boots.
const FILES: &str = r"
    set -f -- /etc /home /opt /srv /usr /var/www -xdev \( -path /opt/salt -o -name __pycache__ \
        -o -name machine-id -o -name salt-call -o -path /etc/salt -o -name '*shadow-' \) -prune -o
    find $@ -printf '%p %y %m %u:%g %l\n' | sort
    find $@ -type f ! -path '/usr/*' -print0 | sort -z | xargs -0 sha256sum
";

#[test]
fn one_tree_installs_configures_starts_and_reloads_nginx() {
    let fetch = |greeting| format!("echo {greeting} from box > /run/expected; {FETCH}");
    let lines = [
        "apply site test=True",
        "apply site",
        &fetch("Hello"),
        "apply site",
        "systemctl show -P MainPID nginx > /run/first",
        "apply site pillar='{greeting: Welcome}'",
        &fetch("Welcome"),
        "systemctl show -P MainPID nginx | cmp - /run/first",
        "apply site pillar='{greeting: Welcome}'",
        FILES,
    ];
    let Some([dry, first, hello, second, _, changed, welcome, same_process, last, files]) =
        agreed("site", lines)
    else {
        return;
    };
    assert_has(&dry, "Service is set to be started");
    assert_has(&first, "New user web created");
    assert_has(&hello, "\nHello from box\nexit 0");
    assert_changes_nothing(&second);
    assert_has(&changed, "Service reloaded");
    assert_has(&welcome, "\nWelcome from box\nexit 0");
    assert_has(&same_process, "exit 0");
    assert_changes_nothing(&last);
    assert_has(&files, "\n/etc/nginx/conf.d/site.conf f 640 root:web \n");
    assert_has(&files, "  /etc/nginx/conf.d/site.conf\n");
}

const UNITS: &str = "sh /srv/salt/units.sh";

/// What the units have logged of their starts, reloads and stops, and what systemd holds of them.
const EVIDENCE: &str = "
    until [ -z \"$(systemctl list-jobs --no-legend)\" ]; do sleep 0.1; done
    grep -r '' /run/logs | sort -s -t : -k 1,1
    systemctl list-units --all --plain --no-legend --state=active,failed 't-*' | tr -s ' '
    find /etc/systemd/system /run/systemd/system /etc/rc2.d -name '*t-*' -type l | sort
";

#[test]
fn the_service_states_do_what_salts_do() {
    let lines = [
        UNITS,
        "apply states test=True",
        EVIDENCE,
        "apply states",
        EVIDENCE,
        "apply states",
        "apply watching test=True",
        "apply watching",
        EVIDENCE,
    ];
    let Some([units, dry, _, first, .., watching, evidence]) = agreed("services", lines) else {
        return;
    };
    assert_has(&units, "exit 0");
    assert_has(&dry, "Service t-start is set to start");
    assert_has(&dry, "Service t-missing not present; if created in this state run");
    assert_has(&first, "Started service t-start");
    assert_has(&watching, "Service forcefully reloaded");
    assert_has(
        &evidence,
        "t-edited:start\n/run/logs/t-edited:stop\n/run/logs/t-edited:new start\n",
    );
}

#[test]
fn the_service_functions_do_what_salts_do() {
    let lines = [
        UNITS,
        "salt-call --out=json slsutil.renderer salt://functions.jinja default_renderer=jinja",
        "salt-call service.start t-broken 2>&1 | tail -n 2",
        "salt-call --retcode-passthrough service.stop t-missing",
        "salt-call service.status t-missing",
        EVIDENCE,
    ];
    let Some([_, rendered, ..]) = agreed("services", lines) else { return };
    assert_has(&rendered, "start t-start: True");
}

#[test]
fn a_units_name_is_taken_whole_and_never_as_an_option() {
    let Some(container) = boot(Implementation::Saltire, "services") else { return };
    // Salt takes this name for one that already has its type, and reports a failure as a success.
    let masking = container.shell("salt-call state.single service.masked t-socket").success();
    assert_has(&masking.stdout, "Service t-socket was masked");
    container.shell("test -L /etc/systemd/system/t-socket.service").success();

    let option = container.shell("salt-call service.start name=--version").exits_with(1);
    assert_has(&option.stderr, "Unit --version.service not found");
}
