//! What a faulty tree is told.

use saltire_value::python;

use super::{call, minion_with};
use crate::support::assert_has;

/// What applying `a` says, given that it fails before it has changed anything.
pub(super) fn errors(files: &[(&str, &str)]) -> String {
    let first = ("first.sls", "mark: {cmd.run: [name: touch @ROOT@/mark, order: first]}");
    let minion = minion_with(&[files, &[first]].concat());
    let result = call(&minion, &["state.apply", "first,a"]).run().exits_with(1).json();
    assert!(!minion.root().join("mark").exists());
    let errors = result.get("local").unwrap().as_list().unwrap();
    errors.iter().map(python::str).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_misspelt_function_stops_the_run_and_is_shown_with_its_place() {
    let said = errors(&[
        ("a/init.sls", "include: [.b]"),
        ("a/b.sls", "include: [c]"),
        (
            "c.sls",
            "{% for n in range(3) %}\nok{{ n }}: test.nop\n{% endfor %}\nx:\n  cmd.rnu:\n    - name: ls\n",
        ),
    ]);
    let expected = "State 'cmd.rnu' was not found in SLS 'c'
  in salt://c.sls, line 5
    5 |   cmd.rnu:
  included from salt://a/b.sls
  included from salt://a/init.sls
  Did you mean 'cmd.run'?";
    assert_eq!(said, expected);
}

#[test]
fn so_does_a_missing_function_that_a_state_would_call() {
    for declaration in [
        "test.nop: [unless: [fun: test.ehco]]",
        "test.nop: [name: '__slot__:salt:test.ehco(a)']",
        "module.run: [name: test.ehco]",
        "module.run: [test.ehco: [a]]",
    ] {
        let said = errors(&[("a.sls", &format!("x: {{{declaration}}}"))]);
        assert_has(&said, "Function 'test.ehco', which 'x' in SLS 'a' calls, was not found");
        assert_has(&said, "Did you mean 'test.echo'?");
    }
}

#[test]
fn a_name_that_is_nearly_right_gets_a_suggestion() {
    for (text, meant) in [
        ("nginx: test.nop\nx: {test.nop: [require: [test: ngnix]]}", "nginx"),
        ("nginx: test.nop\nx: {test.nop: [require: [pkg: nginx]]}", "test: nginx"),
        ("nginx: test.nop\nx: {test.nop: [watch_in: [test: ngnix]]}", "nginx"),
        ("nginx: test.nop\nextend: {ngnix: {test: [order: 1]}}", "nginx"),
        ("include: [frist]", "first"),
        ("includes: [first]", "include"),
    ] {
        let said = errors(&[("a.sls", text)]);
        assert_has(&said, "\n  in salt://a.sls, line ");
        assert!(said.ends_with(&format!("Did you mean '{meant}'?")), "{said}");
    }
}

#[test]
fn a_line_that_a_template_wrote_is_shown_as_it_came_out() {
    let said = errors(&[("a.sls", "{% set verb = 'rnu' -%}\nx:\n  cmd.{{ verb }}: []")]);
    assert_has(&said, "line 2 of what it renders to\n    2 |   cmd.rnu: []");
}

#[test]
fn a_fault_in_a_template_has_its_chain_of_includes() {
    let said = errors(&[("a.sls", "include: [b]"), ("b.sls", "\n{{ nothing }}")]);
    assert_has(&said, "in salt://b.sls, line 2");
    assert!(said.ends_with("included from salt://a.sls"), "{said}");
}

/// Salt takes it for a top file that matches nothing.
#[test]
fn a_top_file_that_does_not_render_says_why() {
    let minion = minion_with(&[("top.sls", "{{ nothing }}")]);
    let said = call(&minion, &["state.apply"]).run().exits_with(1).stdout;
    assert_has(&said, "Unable to render top file: Jinja variable 'nothing' is undefined");
}

#[test]
fn a_misspelt_requisite_is_warned_of() {
    let minion = minion_with(&[("a.sls", "x: {test.nop: [required_in: [y]]}\ny: test.nop")]);
    let said = call(&minion, &["state.apply", "a"]).run().success().stderr;
    assert_has(&said, "'required_in' is no requisite");
    assert_has(&said, "Did you mean 'require_in'?");
}

/// Salt abandons the run there, and with it the results of the states before.
#[test]
fn an_argument_that_a_function_does_not_take_fails_only_its_state() {
    let tree =
        "x: {file.touch: [name: '@ROOT@/x', makedir: true]}\ny: {file.touch: [name: '@ROOT@/y']}";
    let minion = minion_with(&[("a.sls", tree)]);
    let said = call(&minion, &["state.apply", "a"]).run().exits_with(2).stdout;
    assert_has(&said, "'makedir' is an invalid keyword argument for 'file.touch'");
    assert_has(&said, "Did you mean 'makedirs'?");
    assert_eq!(["x", "y"].map(|name| minion.root().join(name).exists()), [false, true]);
}

/// Salt 3006 accepts the first. No release finds the second, which it reads as a glob alone.
#[test]
fn an_empty_file_and_a_name_with_brackets_can_be_required() {
    let tree = "include: [empty]
x: {test.nop: [require: [sls: empty, cmd: '[ -d / ]']]}
y: {cmd.run: [name: '[ -d / ]']}";
    let minion = minion_with(&[("a.sls", tree), ("empty.sls", "")]);
    let said = call(&minion, &["state.apply", "a"]).run().success().stdout;
    assert!(said.find("cmd_|-y").unwrap() < said.find("test_|-x").unwrap(), "{said}");
}

#[test]
fn the_line_that_is_shown_names_the_fault_and_does_not_just_hold_its_letters() {
    let tree = "x:\n  cmd.run:\n    - name: mysql -psecret\n    - require:\n      - pkg: mysql";
    assert_has(&errors(&[("a.sls", tree)]), "line 5\n    5 |       - pkg: mysql");
}
