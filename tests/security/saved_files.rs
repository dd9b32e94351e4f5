//! Config, state and pillar files as people really save them.

use saltire_value::{Value, map};

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, Output, assert_has};

const FILES: [(&str, &str); 5] = [
    ("etc/salt/minion.d/site.conf", "# Café\ngrains:\n  town: Zürich\n"),
    ("srv/pillar/top.sls", "base:\n  '*':\n    - site\n"),
    ("srv/pillar/site.sls", "greeting:\n  text: Grüezi {{ grains.town }}\n"),
    ("srv/salt/top.sls", "base:\n  '*':\n    - site\n"),
    (
        "srv/salt/site.sls",
        "#!jinja|yaml\nhello:\n  test.nop:\n    - name: {{ pillar.greeting.text }}\n",
    ),
];

/// The highstate, with one file saved in another way.
fn highstate(minion: &Node, changed: &str, content: &[u8]) -> Output {
    FILES.iter().for_each(|(path, text)| minion.write(path, text));
    minion.write(changed, content);
    minion.run("salt-call", &["--out=json", "state.apply"])
}

fn minion() -> Node {
    Fleet::new().keyless_minion(Saltire, "solo", "file_client: local")
}

#[test]
fn a_file_gives_the_clean_files_result_however_it_was_saved() {
    let minion = minion();
    for (path, text) in FILES {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for saved in [
            text.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            text.replace('\n', "  \n").into_bytes(),
            text.trim_end().into(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            let output = highstate(&minion, path, &saved);
            let is_refused =
                output.code != 0 && format!("{output:?}").contains("UTF-16") && saved.contains(&0);
            let name =
                output.json().get("local").and_then(|it| it.as_map()?[0].get("name")).cloned();
            assert!(
                is_refused || name == Some("Grüezi Zürich".into()),
                "{path}, {saved:?}: {output:?}"
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    let minion = minion();
    for (path, text) in FILES {
        let latin: Vec<_> = format!("# é\n{text}").chars().map(|it| it as u8).collect();
        for (saved, cause) in [(text.replace("  ", "\t").into_bytes(), "tab"), (latin, "UTF-8")] {
            let output = highstate(&minion, path, &saved).exits_with(1);
            let said = output.stdout + &output.stderr;
            assert_has(&said, cause);
            assert_has(&said, path.rsplit('/').next().unwrap());
        }
    }
}

#[test]
fn a_file_with_nothing_in_it_adds_nothing() {
    let minion = minion();
    for empty in ["", "\u{feff}", "\r\n  \r\n", "# nothing yet\n"] {
        highstate(&minion, "etc/salt/minion.d/more.conf", empty.as_bytes()).success();
        minion.write("srv/pillar/site.sls", empty);
        minion.write("srv/salt/site.sls", empty);
        // As in Salt, a run of no states has failed.
        for (call, code) in [(&["pillar.items"][..], 0), (&["state.apply", "site"], 1)] {
            let output = minion.command("salt-call").args(["--out=json"]).args(call).run();
            assert_eq!(output.exits_with(code).json(), Value::from(map! { "local" => map! {} }));
        }
    }
}
