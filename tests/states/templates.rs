//! What a faulty template is told, and what Saltire refuses to render.

use super::errors::errors;
use super::{call, minion_with};
use crate::support::assert_has;

fn error_of(sls: &str) -> String {
    errors(&[("a.sls", sls)])
}

#[test]
fn an_error_in_an_import_shows_its_source_and_the_way_there() {
    let said = errors(&[
        ("a.sls", "\n{% from 'web/map.jinja' import port %}"),
        ("web/map.jinja", "{% import_yaml './defaults.yaml' as defaults %}"),
        ("web/defaults.yaml", "a: 1\nb: 2\n{% set port = 80 %}\nport: {{ prot }}\nc: 3\n"),
    ]);
    let expected = "Rendering SLS 'base:a' failed: Jinja variable 'prot' is undefined
  in salt://web/defaults.yaml, line 4
    2 | b: 2
    3 | {% set port = 80 %}
  > 4 | port: {{ prot }}
    5 | c: 3
  from salt://web/map.jinja, line 1
  from salt://a.sls, line 2
  Did you mean 'port'?";
    assert_eq!(said, expected);
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (expression, meant) in [
        ("salt['pilar.get']('a')", "pillar.get"),
        ("salt.grians.get('a')", "grains"),
        ("salt.grains.fliter_by({})", "filter_by"),
        ("1|to_boll", "to_bool"),
        ("1 is maping", "mapping"),
        ("pilar", "pillar"),
        ("grains['os_famly']", "os_family"),
    ] {
        assert_has(
            &error_of(&format!("{{{{ {expression} }}}}")),
            &format!("Did you mean '{meant}'?"),
        );
    }
    assert!(!error_of("{{ unheard_of }}").contains("Did you mean"));
}

#[test]
fn a_missing_import_says_where_it_was_looked_for() {
    let said = errors(&[("a/init.sls", "{% import './map.jinja' as map %}")]);
    assert_has(&said, "There is no salt://a/map.jinja");
}

#[test]
fn a_header_does_not_shift_the_line_that_is_shown() {
    assert_has(
        &error_of("#jinja2: {}\n{{ x }}"),
        "in salt://a.sls, line 2\n    1 | #jinja2: {}\n  > 2 |",
    );
}

#[test]
fn faulty_yaml_is_traced_to_the_line_that_made_it() {
    let said =
        error_of("{% for n in 'ab' %}\n{{ n }}: test.nop\n{% endfor %}\nname: {{ 'x: y' }}\n");
    assert_has(&said, "mapping values are not allowed in this context\n");
    assert_has(&said, "in salt://a.sls, line 4, which renders to line 6\n");
    assert_has(&said, "> 6 | name: x: y");
    assert_has(&error_of("a:\n\tb: 1"), "That is a tab");
    assert_has(&error_of("#!json\n{\n\"a\" 1}"), "in salt://a.sls, line 3\n");
}

#[test]
fn a_renderer_that_is_missing_fails_the_run() {
    for (pipe, name) in
        [("pydsl", "pydsl"), ("jinja|yaml|nacl", "nacl"), ("yaml_mako", "mako"), ("jnija", "jnija")]
    {
        let said = error_of(&format!("#!{pipe}\na: test.nop"));
        assert_has(&said, &format!("does not have the renderer '{name}'"));
    }
}

#[test]
fn a_file_that_is_not_utf8_is_named_with_its_line() {
    let minion = minion_with(&[("a.sls", "{% include 'latin' %}")]);
    minion.write("srv/salt/latin", b"a\ncaf\xe9");
    let said = call(&minion, &["state.apply", "a"]).run().exits_with(1).stdout;
    assert_has(&said, r"not UTF-8 text: it has the byte 0xe9\n  in salt://latin, line 2");
}

#[test]
fn merging_a_dict_that_holds_itself_is_an_error() {
    let cycle = "{% set d = {} %}{% do d.update(d=d) %}";
    for call in ["salt['defaults.merge'](d, d)", "salt['defaults.deepcopy'](d)"] {
        assert_has(&error_of(&format!("{cycle}{{% do {call} %}}")), "nested deeper than the limit");
    }
}

/// Salt 3008 has dropped the module.
#[test]
fn the_current_alternative_is_shown() {
    crate::support::in_throwaway_root(|| {
        crate::support::sh("mkdir -p /etc/alternatives; ln -s /opt/chosen /etc/alternatives/tool");
        let minion = super::minion_with(&[]);
        let show = |name| super::call(&minion, &["alternatives.show_current", name]).run().json();
        assert_eq!(show("tool").get("local"), Some(&"/opt/chosen".into()));
        assert_eq!(show("no-such-tool").get("local"), Some(&false.into()));
    });
}
