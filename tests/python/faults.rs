//! What goes wrong in a site's Python costs only that call.

use std::fs;
use std::path::Path;

use saltire_value::{Value, list, map, python};

use super::{call, each, minion_with, value};
use crate::support::{Signal, assert_has, wait_until};

const RISKY: &str = r#"
import os, subprocess, sys, time

def fine(name):
    print("stray", flush=True)
    os.system("echo stray; cat")
    return {"name": name, "result": True, "comment": "Fine", "changes": {}}

def crashes(name):
    os.kill(os.getpid(), 9)

def crashes_inside(name):
    __salt__["test.cross_test"]("inner.crash")

def exits(name):
    sys.exit(3)

def hangs(name):
    subprocess.call(["sh", "-c", "echo $$ > sleeper; exec sleep 600"])

def raises(name):
    return {}["key"]

def is_malformed(name):
    return {"changes": {}}

def is_endless(name):
    report = {}
    report["changes"] = report
    return report
"#;

fn is_gone(pid_file: &Path) -> bool {
    let pid = fs::read_to_string(pid_file).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", pid.trim()));
    status.ok().is_none_or(|status| status.contains("zombie"))
}

#[test]
fn a_crash_a_hang_or_a_print_costs_only_its_state() {
    let faults = [
        ("crashes", "Python ended without an answer (signal: 9"),
        ("crashes_inside", "Python ended without an answer (exit status: 4"),
        ("exits", "SystemExit: 3"),
        ("hangs", "Python took over 5 s (`python_timeout`), and was ended"),
        ("raises", "KeyError: 'key'\n  in /"),
        ("is_malformed", "keys were not present in the state return: name, result, comment."),
        ("is_endless", "RecursionError"),
    ];
    let pairs = faults.map(|(name, _)| format!("{name}: risky.{name}\nafter {name}: risky.fine\n"));
    let inner = "import os\ndef crash(): os._exit(4)";
    let files =
        [("_states/risky.py", RISKY), ("_modules/inner.py", inner), ("a.sls", &pairs.concat())];
    let minion = minion_with("python_timeout: 5", &files);
    let output = call(&minion, &["state.apply", "a"]);
    let comments = each(&output, "comment");
    assert_eq!(comments.len(), faults.len() * 2);
    for ((_, cause), pair) in faults.iter().zip(comments.chunks(2)) {
        assert_has(&python::str(&pair[0]), cause);
        assert_eq!(pair[1], "Fine".into());
    }
    assert_has(&output.stderr, "stray\nstray\n");
    wait_until("what hung has gone", || is_gone(&minion.root().join("sleeper")));
}

#[test]
fn time_in_built_in_functions_does_not_count() {
    let files = [("_modules/own.py", "def wait(): return __salt__['test.sleep'](4)")];
    assert_eq!(value(&minion_with("python_timeout: 3", &files), &["own.wait"]), true.into());
}

#[test]
fn a_module_that_does_not_load_says_why_and_spoils_no_other() {
    let files = [
        ("_modules/a.py", "import os\nos._exit(5)"),
        ("_modules/b.py", "\ndef broken(:"),
        ("_modules/c.py", "import no_such_library"),
        ("_modules/d.py", "def __virtual__(): return 'good'\ndef f(): return 1"),
        ("_modules/disk.py", "raise ValueError('bad')"),
        ("_grains/a.py", "import os\ndef crash(): os._exit(1)\ndef later(): return {'rack': 7}"),
    ];
    let minion = minion_with("", &files);
    assert_eq!(value(&minion, &["good.f"]), 1.into());
    assert_eq!(value(&minion, &["grains.get", "rack"]), 7.into());
    for (function, cause) in [
        ("a.f", "'a' failed to load: Python ended without an answer (exit status: 5)"),
        ("b.f", "/b.py, line 2"),
        ("c.f", "'c' failed to load: ModuleNotFoundError: No module named 'no_such_library'"),
        ("disk.usage", "'disk' failed to load: ValueError: bad"),
    ] {
        assert_has(&call(&minion, &[function]).exits_with(255).stderr, cause);
    }
}

#[test]
fn python_is_started_only_for_python() {
    let files = [
        ("_modules/own.py", "def f(): return 1"),
        ("_modules/profile.py", "def f(): return 1"),
        ("_states/own.py", "def f(name): pass"),
        ("top.sls", "base: {'*': [a]}"),
        ("a.sls", "a: test.nop\n{{ salt.file.join('/b', 'c') }}: {test.nop: [watch: [a]]}"),
    ];
    let minion = minion_with("python_executable: /no/python", &files);
    let output = call(&minion, &["state.apply"]).success();
    assert_eq!((each(&output, "result").len(), output.stderr.as_str()), (2, ""));
    assert_has(&call(&minion, &["own.f"]).exits_with(255).stderr, "Cannot start /no/python");
}

#[test]
fn what_a_sites_module_lacks_stays_built_in() {
    let minion = minion_with("", &[("_modules/test.py", "def ping():\n 'Own.'\n return 'pong'")]);
    assert_eq!(value(&minion, &["test.ping"]), "pong".into());
    assert_eq!(value(&minion, &["test.echo", "x"]), "x".into());
    let help = value(&minion, &["sys.doc", "test.ping"]);
    assert_has(help.get("test.ping").unwrap().as_str().unwrap(), "Own.\n\nFrom the site's own /");
}

#[test]
fn a_package_is_a_module_and_has_its_help() {
    let package = "from .inner import VALUE\ndef value():\n 'Its help.'\n return VALUE";
    let files = [("_modules/own/__init__.py", package), ("_modules/own/inner.py", "VALUE = 42")];
    let minion = minion_with("", &files);
    assert_eq!(value(&minion, &["own.value"]), 42.into());
    let help = minion.run("salt-call", &["-d", "own"]).success();
    assert_has(&help.stdout, "own.value:\nIts help.");
}

#[test]
fn a_python_file_gets_the_pillar_unmasked() {
    let sls = "#!py\ndef run(): return {salt['pillar.get']('key'): 'test.nop'}";
    let minion = minion_with("", &[("a.sls", sls)]);
    let output = call(&minion, &["state.apply", "a", "pillar={key: secret}"]).success();
    assert_eq!(each(&output, "name"), [Value::from("secret")]);
}

#[test]
fn the_working_folder_is_not_searched_for_imports() {
    let minion = minion_with("", &[("_modules/own.py", "def f(): return 1")]);
    minion.write("json.py", "raise SystemExit");
    assert_eq!(value(&minion, &["own.f"]), 1.into());
}

#[test]
fn threads_may_call_at_once() {
    let module = "from concurrent.futures import ThreadPoolExecutor\n\
        def square(n): return __salt__['test.echo'](n) * n\n\
        def one(n): return __salt__['test.cross_test']('own.square', [n])\n\
        def many(): return list(ThreadPoolExecutor(8).map(one, range(200)))";
    let minion = minion_with("", &[("_modules/own.py", module)]);
    assert_eq!(value(&minion, &["own.many"]), (0..200).map(|n| n * n).collect::<Value>());
}

#[test]
fn data_crosses_unchanged() {
    let module = "DATA = [b'\\xff', {1: 2, None: 3}, {'\\0bytes': '00'}, float('inf'), -2**70]\n\
        def same(): return [__salt__['test.echo'](item) == item for item in DATA]\n\
        def name(): return __salt__['test.echo']('a\\udcff') == b'a\\xff'\n\
        def odd(): return {'set': {1}, 'object': __import__('decimal').Decimal('1.5')}";
    let minion = minion_with("", &[("_modules/own.py", module)]);
    assert_eq!(value(&minion, &["own.same"]), list![true, true, true, true, true]);
    assert_eq!(value(&minion, &["own.name"]), true.into());
    assert_eq!(value(&minion, &["own.odd"]), map! { "set" => list![1], "object" => "1.5" }.into());
}

#[test]
fn the_child_does_not_outlive_a_killed_job() {
    let module = "import os, time\n\
        def hang():\n with open('new', 'w') as f: f.write(str(os.getpid()))\n \
        os.rename('new', 'pid')\n time.sleep(600)";
    let minion = minion_with("", &[("_modules/own.py", module)]);
    let mut job = minion.command("salt-call").args(["own.hang"]).spawn();
    let pid_file = minion.root().join("pid");
    wait_until("the function runs", || pid_file.exists());
    job.signal(Signal::KILL);
    wait_until("the child has gone", || is_gone(&pid_file));
}

#[test]
fn an_error_in_a_python_file_has_its_line() {
    let minion = minion_with("", &[("a.sls", "#!py\ndef run():\n    return 1 / 0")]);
    let output = call(&minion, &["state.apply", "a"]).exits_with(1);
    assert_has(&output.stdout, "ZeroDivisionError: division by zero\\n  in salt://a.sls, line 3");
}
