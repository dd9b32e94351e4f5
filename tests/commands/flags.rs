//! The flags that all commands share.

use std::io::pipe;
use std::process::Command;

use saltire_value::map;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node};

fn minion() -> Node {
    Fleet::new().keyless_minion(Saltire, "web1", "")
}

#[test]
fn the_version_names_both_salt_and_saltire() {
    for command in ["salt-call", "salt-key"] {
        let expected = format!("{command} 3008.4 (Saltire {})\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(minion().run(command, &["--version"]).success().stdout, expected);
    }
}

#[test]
fn a_flag_that_we_lack_is_refused_by_name_before_anything_runs() {
    let minion = minion();
    for flag in ["--proxyid=x", "--resources", "--out=pony"] {
        let output = minion.run("salt-call", &["--local", flag, "cmd.run", "echo ran"]);
        let output = output.exits_with(64);
        let name = flag.split('=').next().unwrap().replace("--out", "pony");
        assert!(output.stderr.contains(&name), "{output:?}");
        assert_eq!(output.stdout, "");
    }
}

/// Salt forgets them, `--local` included, and so goes to a master that was not meant.
#[test]
fn flags_on_the_command_line_survive_args_stdin() {
    let call = minion();
    let command = call.command("salt-call").args(["--local", "--out=json", "--args-stdin"]);
    let output = command.stdin("test.echo\nhello\n").run().success();
    assert_eq!(output.json(), map! {"local" => "hello"}.into());
}

/// Salt runs the function first, and then loses its result.
#[test]
fn an_output_file_that_cannot_be_written_stops_the_command_before_it_runs() {
    let minion = minion();
    let output = minion.shell("salt-call --local --out-file=no/such cmd.run \"touch $PWD/ran\"");
    assert!(output.run().exits_with(64).stderr.contains("no/such"));
    assert!(!minion.root().join("ran").exists());
}

#[test]
fn a_closed_pipe_is_not_a_fault_but_a_full_disk_is() {
    let minion = minion();
    let (reader, writer) = pipe().unwrap();
    drop(reader);
    let mut command = Command::new(Saltire.path("salt-call"));
    command.arg("-c").arg(minion.config_dir()).args(["--local", "test.ping"]).stdout(writer);
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));

    let output = minion.shell("salt-call --local test.ping >/dev/full").run().exits_with(1);
    assert!(output.stderr.contains("No space left"), "{output:?}");
}

#[test]
fn an_option_that_a_saltfile_misspells_is_named() {
    let minion = minion();
    minion.write("Saltfile", "\u{feff}salt-call:\r\n  local: true\r\n  ouput: json");
    let output = minion.run("salt-call", &["test.ping"]).success();
    assert_eq!(output.stdout, "local:\n    True\n");
    assert!(output.stderr.contains("Saltfile: salt-call has no option 'ouput'"), "{output:?}");
}
