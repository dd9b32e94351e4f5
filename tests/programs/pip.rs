use crate::packages::{Host, with_host};
use crate::support::{assert_has, sh};

const ENV: &str = "bin_env: /srv/env";

fn with_pip(test: impl FnOnce(&Host) + Send) {
    with_host("pip.sh", "", test);
}

#[test]
fn pip_installs_a_package_once() {
    with_pip(|host| {
        let apart = host.settle("pip.installed", &format!("{ENV}, name: leaf, target: /srv/apart"));
        assert_has(&apart, r#"{"leaf==1.0": "Installed"}"#);

        host.output(
            "/srv/env/bin/python -m pip install -q alpha==1.0; sed -i /find-links/d /etc/pip.conf",
        );
        let latest = format!("{ENV}, name: alpha, upgrade: true, find_links: /srv/wheels");
        assert_has(&host.settle("pip.installed", &latest), "alpha==2.0");
    });
}

#[test]
fn pip_reports_no_success_that_it_did_not_have() {
    with_pip(|host| {
        host.output("/srv/env/bin/python -m pip install -q big-tool");
        let unmet = host.state("pip.installed", &format!("{ENV}, name: 'leaf>=2', upgrade: true"));
        assert_has(&unmet, "False: Failed to install packages: leaf>=2.");
        let denied = host.state("pip.removed", &format!("{ENV}, name: leaf, user: ann"));
        assert_has(&denied, "False: Could not remove package.");
        let removed = host.outcome("pip.removed", &format!("{ENV}, name: Big_Tool"), &[]);
        assert_has(&removed, r#"{"Big_Tool": "Removed"}"#);

        host.refuses("pip.installed", &format!("{ENV}, name: '--user'"), "not a valid requirement");
        host.refuses("pip.installed", &format!("{ENV}, name: leaf, mirrors: a"), "'mirrors'");
    });
}

#[test]
fn requirements_reach_pips_user_with_what_they_include() {
    with_pip(|host| {
        sh("chown -R ann /srv/env; install -m 600 /dev/null /srv/closed; echo leaf > /srv/closed");
        host.0.write("srv/salt/site/all.txt", "-r ../base.txt  # Shared\n-c limits.txt\n");
        host.0.write("srv/salt/site/limits.txt", "alpha<2\nunwanted==1\n");
        host.0.write("srv/salt/base.txt", "alpha\n-c site/limits.txt\n");
        let site = "name: /srv/env, user: ann, requirements: 'salt://site/all.txt'";
        assert_has(&host.settle("virtualenv.managed", site), r#""new": ["alpha==1.5"]"#);

        let closed = format!("{ENV}, user: ann, requirements: /srv/closed");
        assert_has(&host.outcome("pip.installed", &closed, &[]), r#"{"requirements": true}"#);
        assert_eq!(
            host.outcome("pip.installed", &closed, &[]),
            "True: Requirements were already installed. {}"
        );
    });
}

#[test]
fn an_environment_is_made_by_the_venv_module_too() {
    with_pip(|host| {
        let made = "name: /srv/new, venv_bin: venv, python: /usr/bin/python3, pip_pkgs: [leaf]";
        assert_has(&host.outcome("virtualenv.managed", made, &[]), r#""new": ["leaf==1.0"]"#);
        let file =
            host.answer(&["virtualenv.get_resource_path", "/srv/new", "leaf", "__init__.py"]);
        let folder = host.answer(&["virtualenv.get_distribution_path", "/srv/new", "leaf"]);
        assert_eq!(file, folder.replace("site-packages", "site-packages/leaf/__init__.py"));
        assert_has(&file, "/srv/new/lib/");
        let words = ["virtualenv.get_resource_content", "/srv/new", "leaf", "__init__.py"];
        assert_eq!(host.answer(&words), r#""b''""#);
    });
}
