use super::{Host, assert_has, read, with_host};
use crate::support::sh;

fn with_dnf(test: impl FnOnce(&Host) + Send) {
    with_host("dnf.sh", "grains: {os: Rocky, os_family: RedHat, osarch: x86_64}", test);
}

#[test]
fn only_the_versions_that_match_are_removed() {
    with_dnf(|host| {
        let outcomes = host.apply(
            "
            before: {pkg.removed: [name: alpha]}
            cd /srv/rpm/stable; rpm -i --force alpha-*.rpm: cmd.run
            old: {pkg.removed: [name: alpha, version: <2]}",
        );
        assert_eq!(outcomes[2], "True: All targeted packages were removed.");
        assert_eq!(host.packages(), r#"{"alpha": "2.0-1"}"#);
    });
}

#[test]
fn what_dnf_could_not_do_is_not_a_success() {
    with_dnf(|host| {
        sh("cd /srv/rpm/stable; rpm -i alpha-1.0.rpm python3*.rpm");
        assert_eq!(host.state("pkg.held", "name: none"), "False: Package none was not held");
        sh("rm -r /srv/rpm/stable /var/cache/dnf/*");
        assert_has(&host.state("pkg.latest", "name: alpha, refresh: False"), "False: An error was");
        assert_has(&host.state("pkg.uptodate", "refresh: False"), "False: 'dnf list' failed");
    });
}

#[test]
fn a_repository_gains_new_settings_and_nothing_else() {
    with_dnf(|host| {
        let file = "/etc/yum.repos.d/own.repo";
        std::fs::write(file, "[own]\nname=own\n; why\nbaseurl=file:///own\n").unwrap();
        let arguments = r#"name: own, priority: 5, gpgkey: [a, b], exclude: "c\n[d]""#;
        assert_has(&host.state("pkgrepo.managed", arguments), "True: Configured");
        assert_has(&host.state("pkgrepo.managed", arguments), "already configured");
        let settings = "priority=5\ngpgkey=a\n b\nexclude=c\n [d]\nenabled=1\n# why\n\n";
        assert_eq!(read(file), format!("[own]\nname=own\nbaseurl=file:///own\n{settings}"));
        for (arguments, cause) in [
            ("name: ../own, baseurl: x", "'../own' cannot be the id of a repository"),
            ("name: own, 'a=b': c", "'a=b' cannot be the name of a setting"),
            ("copr: a/b", "does not support the argument 'copr'"),
        ] {
            assert_has(&host.state("pkgrepo.managed", arguments), cause);
        }
        std::fs::write(file, "[own]\nname\n").unwrap();
        assert_has(
            &host.state("pkgrepo.absent", "name: own"),
            "own.repo, line 2: a setting has no",
        );
    });
}
