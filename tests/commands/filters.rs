//! Where Jinja filters depart from Salt's.

use saltire_value::Value;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Output, assert_has};

fn render(expression: &str) -> Output {
    let fleet = Fleet::new();
    let minion = fleet.keyless_minion(Saltire, "web1", "");
    for path in ["tree/b", "tree/a/z", "tree/c"] {
        minion.write(path, "");
    }
    minion.write("case", format!("{{{{ {expression} }}}}"));
    let path = minion.root().join("case").display().to_string();
    let call = ["--local", "--out=json", "slsutil.renderer", &path, "default_renderer=jinja"];
    minion.run("salt-call", &call)
}

#[track_caller]
fn assert_renders(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let output = render(expression).success().json();
        assert_eq!(output.get("local").and_then(Value::as_str), Some(*expected), "{expression}");
    }
}

/// In Salt these follow the hashes of strings, so a file that holds them changes with every run.
#[test]
fn what_salt_keeps_in_a_set_has_a_steady_order() {
    assert_renders(&[
        ("['b', 'c', 'a', 'b']|map('upper')|unique|list", "['B', 'C', 'A']"),
        ("('b', 'c')|union(('a',))", "{'b', 'c', 'a'}"),
        ("{'c': 1}|compare_dicts({'b': 1, 'a': 1})|list", "['b', 'a', 'c']"),
        ("'tree'|list_files|join(' ')", "tree tree/a tree/a/z tree/b tree/c"),
    ]);
}

#[test]
fn sound_input_that_salt_stumbles_on_is_accepted() {
    assert_renders(&[
        ("ifelse(false, 'a', 'db*', 'b', 'web*', 'c', 'd') ~ ifelse(false, 'a', 'b')", "cb"),
        ("([[1]] * 2)|flatten", "[1, 1]"),
        ("''|to_snake_case", ""),
        ("'no\\nsize'|human_to_bytes", "0"),
        ("[1]|json|load_yaml", "[1]"),
        ("[{'k': 1}]|groupby('k')", "[(1, [{'k': 1}])]"),
        ("({'a': {'b': ['x'], 'c': []} }|xml).split()[3:]|join", "<a><b>x</b></a>"),
    ]);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    for (expression, cause) in [
        ("'first monday of next month'|strftime", "Unable to parse 'first monday of next month'"),
        ("0|strftime('%Ey')", "'%E' is not supported"),
        ("1|rand_str('blake2b')", "Invalid hash type: blake2b"),
        ("[1]|tojson(default=none)", "unexpected keyword argument 'default'"),
        ("'no-url'|http_query(cookies=true)", "does not support the argument 'cookies'"),
    ] {
        assert_has(&render(expression).exits_with(1).stderr, cause);
    }
}

/// Salt prints `! "NULL"` for the value.
#[test]
fn a_dict_that_holds_serialized_lines_keeps_them_in_print() {
    assert_renders(&[("{'k': [1, 2]|yaml(false)}", r#"{'k': "- 1\n- 2"}"#)]);
}

/// Salt goes on until the host has no memory left.
#[test]
fn a_result_too_large_to_hold_is_an_error() {
    for expression in ["'2001:db8::/64'|network_hosts", "range(5000)|product(repeat=3)|list"] {
        assert_has(&render(expression).exits_with(1).stderr, "more items than the limit");
    }
}
