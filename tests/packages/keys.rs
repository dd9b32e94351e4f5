//! Keys from text and from servers. The keyserver and Launchpad are mocks on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::thread;

use super::{Host, add_program, assert_has, read, with_apt, with_host};
use crate::support::sh;

/// Free, since a throwaway root has a network of its own.
const SERVER: &str = "127.0.0.1:11371";

const INSTALLED: &str = "True: The following packages were installed/updated: product";

/// Signs the vendor's repository, serves the key, and returns its id.
fn serve_key() -> String {
    sh("/srv/apt/sign");
    let (id, key) = (read("/srv/apt/id").trim().to_owned(), read("/srv/apt/key.asc"));
    let archive = format!(r#"{{"signing_key_fingerprint": "{id}"}}"#);
    let listener = TcpListener::bind(SERVER).unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let body = if request.contains("/~vendor/+archive/tools ") { &archive } else { &key };
            write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).ok();
        }
    });
    id
}

/// The outcome of installing a package that only the key can vouch for.
fn install_with(host: &Host, options: &str, arguments: &str) -> String {
    let line = format!("deb {options} file:/srv/apt vendor main");
    let outcomes = host.apply(&format!(
        "
        gone: {{pkg.purged: [name: product]}}
        '{line}': {{pkgrepo.managed: [{arguments}]}}
        product: pkg.installed"
    ));
    assert_has(&outcomes[1], "True: Configured");
    outcomes[2].clone()
}

#[test]
fn a_key_from_anywhere_is_stored_in_the_form_that_apt_reads() {
    with_apt(|host| {
        let id = serve_key();
        let text = saltire_value::json::dump(&read("/srv/apt/key.asc").into());
        for (file, origin) in [
            ("text.gpg", format!("key_text: {text}")),
            ("bytes.asc", "key_url: /srv/apt/key.gpg".to_owned()),
            ("web.asc", format!("key_url: 'http://{SERVER}/key'")),
            ("served.gpg", format!("keyid: '{id}', keyserver: 'hkp://{SERVER}'")),
        ] {
            let options = format!("[signed-by=/etc/apt/keyrings/{file}]");
            assert_eq!(
                install_with(host, &options, &format!("aptkey: False, {origin}")),
                INSTALLED
            );
            sh("rm -r /etc/apt/keyrings /var/lib/apt/lists/*vendor*");
        }
    });
}

#[test]
fn a_keyserver_cannot_substitute_another_key() {
    with_apt(|host| {
        serve_key();
        let arguments = format!(
            "name: 'deb [signed-by=/k.gpg] file:/srv/apt vendor main', aptkey: False, \
             keyid: ABCDEF0123456789, keyserver: 'hkp://{SERVER}'"
        );
        assert_has(&host.state("pkgrepo.managed", &arguments), "False");
        assert!(!Path::new("/k.gpg").exists() && !read("/etc/apt/sources.list").contains("vendor"));
    });
}

/// Debian 13 has no `apt-key`, and there the source is refused for lack of `signed-by`.
#[test]
fn apt_key_is_used_where_the_host_has_it() {
    with_apt(|host| {
        let id = serve_key();
        let name = "name: 'deb file:/srv/apt vendor main'";
        let key = format!("keyid: '{id}', keyserver: 'hkp://{SERVER}'");
        if Path::new("/usr/bin/apt-key").exists() {
            assert_eq!(install_with(host, "", &key), INSTALLED);
            assert_has(&host.answer(&["pkg.get_repo_keys"]), &id);
            let outcome = host.state("pkgrepo.absent", &format!("{name}, keyid: '{id}'"));
            assert_has(&outcome, &format!("vendor main, and keyid {id}"));
            assert_eq!(host.answer(&["pkg.get_repo_keys"]), "{}");
            sh("rm /usr/bin/apt-key");
        }
        assert_has(&host.state("pkgrepo.managed", &format!("{name}, {key}")), "missing 'signedby'");
    });
}

#[test]
fn a_ppa_is_added_once_with_or_without_ubuntus_tool() {
    let config = format!(
        "grains: {{os: Ubuntu, oscodename: noble, \
         pkg.launchpad_api: 'http://{SERVER}', pkg.ppa_keyserver: 'hkp://{SERVER}'}}"
    );
    with_host("apt.sh", &config, |host| {
        for setting in ["pkg.launchpad_api", "pkg.ppa_keyserver"] {
            assert_has(&host.answer(&["config.get", setting]), SERVER);
        }
        let id = serve_key();
        let file = "/etc/apt/sources.list.d/vendor-tools-noble.list";
        // The sources name Launchpad's hosts, so the indexes are never fetched.
        let add_and_remove = |arguments: &str, expected: &str| {
            let arguments = format!("ppa: vendor/tools, refresh: False, {arguments}");
            assert_has(&host.state("pkgrepo.managed", &arguments), "True: Configured");
            assert_has(&host.state("pkgrepo.managed", &arguments), "already configured");
            assert_eq!(read(file), format!("{expected}/vendor/tools/ubuntu noble main\n"));
            assert_has(
                &host.state("pkgrepo.absent", &arguments),
                "True: Removed repo ppa:vendor/tools",
            );
            assert!(!Path::new(file).exists());
        };
        sh("rm -f /usr/bin/apt-add-repository");
        let signed = "deb [signed-by=/etc/apt/keyrings/k.gpg] http://ppa.launchpad.net";
        add_and_remove("aptkey: False, signedby: /etc/apt/keyrings/k.gpg", signed);
        assert_has(&host.answer(&["pkg.get_repo_keys", "aptkey=False"]), &id);

        let start = "deb https://ppa.launchpadcontent.net";
        add_program(
            "apt-add-repository",
            &format!("echo {start}/${{2#ppa:}}/ubuntu noble main > {file}"),
        );
        add_and_remove("", start);
    });
}
