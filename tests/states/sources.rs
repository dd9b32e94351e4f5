//! Sources on the web: what is trusted, and what is shown.

use std::fs;

use super::files::{apply, assert_fails, assert_prints, changes, minion_after};
use crate::support::{Node, Running, wait_until};

const CERTIFICATES: &str =
    "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
    $new -subj /CN=authority -keyout ca.key -out ca.pem &&
    $new -subj /CN=server -CA ca.pem -CAkey ca.key -keyout server.key -out server.pem \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";

/// With `tls` as its argument it speaks HTTPS. As a proxy, it answers in the place of any host.
const SERVER: &str = r#"
import http.server, ssl, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_CONNECT(self):
        print("proxy", self.headers["Proxy-Authorization"], flush=True)
        self.send_response(200)
        self.end_headers()
        self.close_connection = False
    def do_GET(self):
        body = b"{{ salt['cmd.run']('touch ' ~ name ~ '.ran') }}"
        self.send_response({"/gone": 404, "/down": 302}.get(self.path, 200))
        self.send_header("Location", "http://127.0.0.1:%d/" % self.server.server_port)
        self.send_header("Content-Length", len(body) + (self.path == "/cut"))
        self.end_headers()
        self.wfile.write(body)
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
if "tls" in sys.argv:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem", "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
"#;

/// The server, and its port.
fn serve(minion: &Node, arguments: &str) -> (Running, String) {
    minion.write("server.py", SERVER);
    let server = minion.shell(&format!("exec python3 server.py {arguments}")).spawn();
    wait_until("the web server listens", || server.stdout().ends_with('\n'));
    let port = server.stdout().trim().to_owned();
    (server, port)
}

fn configure(minion: &Node, options: &str) {
    let held = fs::read_to_string(minion.config_file()).unwrap();
    fs::write(minion.config_file(), format!("{held}\n{options}\n")).unwrap();
}

#[test]
fn https_needs_a_trusted_certificate_and_stays_https() {
    let minion = minion_after(CERTIFICATES);
    let (_server, port) = serve(&minion, "tls");
    let fetch = |path: &str, more: &str| {
        let source = format!("source=https://127.0.0.1:{port}/{path}");
        apply(&minion, "managed", path, &[&source, "skip_verify=True", more])
    };
    assert_fails(&fetch("refused", "verify_ssl=True"), "invalid peer certificate");
    changes(fetch("unchecked", "verify_ssl=False"));
    configure(&minion, &format!("ca_bundle: {}/ca.pem", minion.root().display()));
    changes(fetch("trusted", "verify_ssl=True"));
    assert_fails(&fetch("down", "verify_ssl=True"), "https only");
    assert_prints(
        &minion,
        "ls | grep -x -e refused -e unchecked -e trusted -e down",
        "trusted\nunchecked",
    );
}

#[test]
fn what_is_cut_short_or_has_the_wrong_hash_is_not_used_and_no_password_is_shown() {
    let minion = minion_after("echo old > file");
    let (_server, port) = serve(&minion, "");
    let wrong = format!("source_hash={}", "a".repeat(64));
    for (path, arguments, cause) in [
        ("cut", ["skip_verify=True", "test=False"], "Failed to cache"),
        ("gone", ["skip_verify=True", "test=False"], "HTTP 404"),
        ("plain", [&wrong, "test=False"], "does not match"),
        ("tagged", [&wrong, "use_etag=True"], "does not match"),
        ("template", [&wrong, "template=jinja"], "does not match"),
    ] {
        let source = format!("source=http://ann:s3cret@127.0.0.1:{port}/{path}");
        let result = apply(&minion, "managed", "file", &[&source, arguments[0], arguments[1]]);
        assert_fails(&result, cause);
        assert!(!format!("{result:?}").contains("s3cret"), "{result:?}");
    }
    assert_prints(&minion, "cat file*; find . -name cut", "old");
}

#[test]
fn a_source_in_a_list_may_have_its_own_hash() {
    let minion = minion_after("echo x > original");
    let sources = format!("source=[salt://gone, {{'%/original': {}}}]", "a".repeat(32));
    assert_fails(&apply(&minion, "managed", "file", &[&sources]), "Specified md5 checksum");
}

#[test]
fn a_dry_run_compares_what_it_has_no_hash_for() {
    let minion = minion_after("echo old > file");
    let (_server, port) = serve(&minion, "");
    for (path, trust) in [("a", "skip_verify=True"), ("b", "use_etag=True")] {
        let source = format!("source=http://127.0.0.1:{port}/{path}");
        let due = changes(apply(&minion, "managed", "file", &[&source, trust, "test=True"]));
        assert!(due.get("diff").is_some());
    }
}

#[test]
fn the_proxy_options_are_honoured() {
    let minion = minion_after("true");
    let (server, port) = serve(&minion, "");
    let fetch = |path: &str| {
        let source = format!("source=http://127.0.0.1:{port}/{path}");
        changes(apply(&minion, "managed", path, &[&source, "skip_verify=True"]));
    };
    configure(
        &minion,
        &format!("proxy_host: 127.0.0.1\nproxy_port: {port}\nproxy_username: a\nproxy_password: b"),
    );
    fetch("through");
    configure(&minion, "no_proxy: [127.0.0.1]");
    fetch("past");
    assert_eq!(server.stdout(), format!("{port}\nproxy Basic YTpi\n"));
}
