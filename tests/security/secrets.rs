//! Secrets stay out of logs and of other accounts' reach, and a minion's text stays text.

use saltire_value::map;

use super::log_file;
use crate::daemons::pair;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Tally, assert_has};

#[test]
fn no_log_has_a_pillar_an_argument_or_a_diff() {
    let fleet = Fleet::new();
    let (mut master, mut minion) =
        (fleet.master(Saltire, "timeout: 60"), fleet.minion(Saltire, "web", ""));
    master.write("srv/pillar/top.sls", "base: {'*': [own]}");
    master.write("srv/pillar/own.sls", "password: hush-pillar");
    minion.write("conf", "hush-old\n");
    let conf = minion.root().join("conf");
    master.write(
        "srv/salt/conf.sls",
        format!("{}: {{file.managed: [contents_pillar: password]}}", conf.display()),
    );
    for node in [&mut master, &mut minion] {
        node.log_level = "trace";
        node.start();
    }
    master.wait_for(&[&minion]);
    let run = master
        .run("salt", &["web", "state.apply", "conf", "pillar={other: hush-argument}"])
        .success();
    assert_has(&run.stdout, "+hush-pillar");
    master.run("salt", &["web", "test.echo", "hush-argument"]).success();
    assert_has(&minion.log(), "(changes: diff)");
    for log in
        [master.log(), minion.log(), log_file(&master, "master"), log_file(&minion, "minion")]
    {
        assert!(!log.contains("hush-"), "{log}");
    }
}

#[test]
fn keys_journals_caches_and_sockets_are_private_whatever_the_umask() {
    let fleet = Fleet::new();
    let master = fleet.master(Saltire, "auto_accept: true\ntimeout: 60\npillar_cache: true");
    std::fs::remove_dir_all(master.config_dir().join("pki")).unwrap();
    let minion = fleet.keyless_minion(Saltire, "web", "");
    master.write("srv/pillar/top.sls", "base: {'*': [own]}");
    master.write("srv/pillar/own.sls", "password: x");
    master.write("srv/salt/site.sls", "a: test.nop");
    let _daemons = [(&master, "master"), (&minion, "minion")]
        .map(|(node, role)| node.shell(&format!("umask 0; exec salt-{role}")).spawn());
    master.wait_for(&[&minion]);
    master.run("salt", &["web", "state.apply", "site"]).success();

    for (node, role, expected) in
        [(&master, "master", "jobs.sqlite"), (&minion, "minion", "journal/header")]
    {
        let find = |test: &str| {
            let places = format!("etc/salt/pki/{role} var/cache/salt/{role} var/run/salt/{role}");
            node.shell(&format!("find {places} {test}")).run().success().stdout
        };
        assert_has(&find(""), expected);
        assert_eq!(find("-maxdepth 0 -perm /027"), "");
        assert_eq!(find("-name files -prune -o -perm /022 -print"), "");
        let is_public = "-name '*.pub' -o -path '*/minions/*' -o -path '*/files/*'";
        assert_eq!(find(&format!("! -type d -perm /077 ! \\( {is_public} \\)")), "");
        assert_eq!(find("-type d -name files -perm /077"), "");
    }
}

#[test]
fn a_grain_is_text_in_a_pillar_and_on_a_terminal() {
    let fleet = Fleet::new();
    let tally = Tally::new(&fleet.master(Saltire, ""), "tally");
    let hostile = format!("{{{{ salt.cmd.shell('{}') }}}}", tally.command());
    let grains = format!("grains: {{motto: \"{hostile}\", title: \"\\e]0;owned\\a\"}}");
    let (master, _minion) = pair(&fleet, "timeout: 60", &grains);
    master.write("srv/pillar/top.sls", "base: {'*': [own]}");
    master.write("srv/pillar/own.sls", "motto: {{ grains.motto | json }}");
    let pillar =
        master.run("salt", &["--out=json", "web", "pillar.items", "unmask=True"]).success();
    assert_eq!(pillar.json(), map! { "web" => map! { "motto" => hostile } }.into());
    assert!(tally.runs().is_empty());

    for line in [
        "salt web grains.get title",
        "salt --out=txt web grains.get title",
        "salt-run cache.grains web",
    ] {
        let shown = master.shell(&format!("script -qec '{line}' /dev/null")).run().success().stdout;
        assert!(
            shown.contains("owned") && !shown.contains("\x1b]") && !shown.contains('\x07'),
            "{shown:?}"
        );
    }
}
