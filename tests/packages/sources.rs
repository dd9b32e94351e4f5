use std::fs::write;
use std::path::Path;

use super::{Host, assert_has, read, with_apt};

const MAIN: &str = "/etc/apt/sources.list";
const LINES: &str = "/etc/apt/sources.list.d/own.list";
const STANZAS: &str = "/etc/apt/sources.list.d/own.sources";

/// The first run must make a change, and the second none.
#[track_caller]
fn configure(host: &Host, line: &str, arguments: &str) {
    let arguments = format!("name: '{line}', refresh: False, {arguments}");
    assert_has(&host.state("pkgrepo.managed", &arguments), "True: Configured");
    assert_has(&host.state("pkgrepo.managed", &arguments), "already configured");
}

#[test]
fn a_line_is_configured_once_and_its_neighbours_stay_as_they_were() {
    with_apt(|host| {
        let others = "#deb file:/a  x main\n\ndeb  [arch=s390x]\tfile:/a x other   # mine\n";
        write(MAIN, format!("{others}deb file:/a x main\n")).unwrap();
        configure(host, "deb [trusted=yes] file:/a x main contrib", "");
        configure(host, "deb file:/b x main", "signedby: /k.gpg, dist: y, architectures: 'c,d'");
        let ours = "deb [trusted=yes] file:/a x main contrib\n\
            deb [arch=c,d signed-by=/k.gpg] file:/b y main\n";
        assert_eq!(read(MAIN), format!("{others}{ours}"));
    });
}

#[test]
fn a_stanza_is_configured_once_and_keeps_what_a_line_cannot_say() {
    with_apt(|host| {
        let stanza = |components| {
            format!(
                "# Mine\nTypes: deb deb-src\nURIs: file:/a\n# Both\nSuites: x y\n\
                 Components: {components}\nSigned-By:\n a key\n .\n of lines\nX-Own: 1\n"
            )
        };
        write(STANZAS, stanza("main")).unwrap();
        configure(host, "deb file:/a y main contrib", "");
        let arguments = format!("file: {STANZAS}, suites: [x, z], trusted: True");
        configure(host, "deb file:/b x main", &arguments);
        let new = "Types: deb\nURIs: file:/b\nSuites: x z\nComponents: main\nTrusted: yes\n";
        assert_eq!(read(STANZAS), format!("{}\n{new}", stanza("main contrib")));
    });
}

#[test]
fn consolidating_loses_no_source_option_or_comment() {
    with_apt(|host| {
        let (stanza, signed) =
            ("Types: deb\nURIs: file:/c\nSuites: x\n", "deb [signed-by=/k] file:/a x own\n");
        write(MAIN, "# Mine\ndeb file:/a x main\n").unwrap();
        write(LINES, format!("deb file:/a x contrib\n{signed}")).unwrap();
        write(STANZAS, stanza).unwrap();
        let new = "deb [trusted=yes] file:/b x main";
        configure(host, new, "consolidate: True");
        assert_eq!(read(MAIN), format!("# Mine\ndeb file:/a x main contrib\n{signed}{new}\n"));
        assert_eq!((Path::new(LINES).exists(), &*read(STANZAS)), (false, stanza));
    });
}

#[test]
fn the_last_line_of_the_main_file_can_be_removed() {
    with_apt(|host| {
        write(LINES, "# deb file:/a x main\n").unwrap();
        assert_has(&host.state("pkgrepo.absent", "name: 'deb file:/srv/apt stable main'"), "True");
        assert_eq!(read(MAIN), "");
    });
}

#[test]
fn a_definition_that_fails_leaves_the_file_alone() {
    with_apt(|host| {
        write(LINES, "deb file:/old x main\n").unwrap();
        let line = format!("name: 'deb [signed-by=/k.gpg] file:/a x main', file: {LINES}");
        for (arguments, cause) in [
            ("key_url: 'salt://none'", "file not found: salt://none"),
            ("key_text: <html>", "not an OpenPGP public key"),
            ("key_text: a, key_url: 'salt://none'", "file not found: salt://none"),
            ("keyid: ABCDEF12", "both keyserver and keyid options required"),
            ("keyid: --version, keyserver: 'hkp://127.0.0.1'", "is not a key's id"),
            (r#"signedby: "a]\ndeb [b""#, "is not a valid source"),
            ("suites: [x, y]", "need a 'file' whose name ends in '.sources'"),
        ] {
            let arguments = format!("{line}, clean_file: True, aptkey: False, {arguments}");
            let outcome = host.state("pkgrepo.managed", &arguments);
            assert!(outcome.starts_with("False: ") && outcome.contains(cause), "{outcome}");
            assert_eq!(read(LINES), "deb file:/old x main\n");
        }
    });
}
