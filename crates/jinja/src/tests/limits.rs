//! Runaway templates are refused, on a thread with an ordinary stack.

use saltire_value::MAX_DEPTH;

use super::{render, session};
use crate::limits::{
    MAX_CHAIN, MAX_ITEMS, MAX_NESTING, MAX_PRECISION, MAX_RANGE, MAX_RECURSION, MAX_STEPS, MAX_TEXT,
};
use crate::{Environment, ErrorKind};

const FILES: [(&str, &str); 3] = [
    ("include", "{% include 'include' %}"),
    ("import", "{% import 'import' as m %}"),
    ("extends", "{% extends 'extends' %}"),
];

#[track_caller]
fn assert_refused(source: &str, limit: usize) {
    let error = render(&session(Environment::default(), &FILES), source).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    assert!(error.message().contains(&limit.to_string()), "{error}");
    assert!(!error.trace().is_empty(), "{error}");
}

/// Applies `step` to `o.v` many times, then does `last`.
fn grown(times: usize, step: &str, last: &str) -> String {
    format!(
        "{{% set o = namespace(v=[]) %}}{{% for _ in range({times}) %}}{{% set o.v = {step} %}}\
         {{% endfor %}}{last}"
    )
}

#[test]
fn source_is_bounded() {
    for opening in ["(", "[", "{1:", "-", "not ", "f(", "1 if 1 else ", "a["] {
        assert_refused(&format!("{{{{ {}", opening.repeat(10_000)), MAX_NESTING);
    }
    assert_refused(&"{% if 1 %}".repeat(10_000), MAX_NESTING);
    for link in ["+1", ".a", "|e", "()", " or 1", " if 1"] {
        assert_refused(&format!("{{{{ a{} }}}}", link.repeat(10_000)), MAX_CHAIN);
    }
}

#[test]
fn recursion_is_bounded_even_in_the_deepest_source() {
    for (name, _) in FILES {
        assert_refused(&format!("{{% include '{name}' %}}"), MAX_RECURSION);
    }
    assert_refused("{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", MAX_RECURSION);
    assert_refused("{% block b %}{{ self.b() }}{% endblock %}", MAX_RECURSION);
    let (open, close) =
        ("{% if 1 %}".repeat(MAX_NESTING - 3), "{% endif %}".repeat(MAX_NESTING - 3));
    let call = format!("{{{{ m(){} }}}}", "|e".repeat(MAX_CHAIN - 1));
    assert_refused(
        &format!("{{% macro m() %}}{open}{call}{close}{{% endmacro %}}{{{{ m() }}}}"),
        MAX_RECURSION,
    );
}

#[test]
fn sizes_are_bounded() {
    assert_refused("{{ range(100001) }}", MAX_RANGE);
    assert_refused("{{ '%.70000f' % 1 }}", MAX_PRECISION);
    for number in ["2 ** 127", "-(2 ** 126) * 2 // -1", "1e300|int", &"9".repeat(40)] {
        assert_refused(&format!("{{{{ {number} }}}}"), 128);
    }
    for list in ["[1] * 10 ** 12", "[1]|batch(10 ** 12, 0)", "[1]|slice(10 ** 12)"] {
        assert_refused(&format!("{{{{ {list} }}}}"), MAX_ITEMS);
    }
    for text in [
        "'a' * 10 ** 12",
        "'a'.center(10 ** 12)",
        "'1'.zfill(10 ** 12)",
        "'\\t'.expandtabs(10 ** 12)",
        "'%999999999999d' % 1",
        "'{:0999999999999,}'.format(1)",
        "'a'|indent(10 ** 12)",
        "(['a' * 1000000] * 1000000)|tojson",
        "lipsum(1, min=10 ** 12, max=10 ** 13)",
        "('a' * 40000000).encode().hex()",
        "[[1]]|tojson(10 ** 12)",
        "('a' * 10000).replace('a', 'b' * 10000)",
        "range(100)|join('a' * 1000000)",
    ] {
        assert_refused(&format!("{{{{ {text} }}}}"), MAX_TEXT);
    }
    assert_refused(&grown(100, "o.v ~ o.v", ""), MAX_TEXT);
    assert_refused("{% for _ in range(100) %}{{ 'a' * 1000000 }}{% endfor %}", MAX_TEXT);
}

#[test]
fn deep_values_are_refused_and_dropped() {
    for last in ["{{ o.v }}", "{{ o.v == [o.v] }}", "{{ o.v < [o.v] }}", "{{ o.v|tojson }}"] {
        assert_refused(&grown(1000, "[o.v]", last), MAX_DEPTH);
    }
    assert_refused(&grown(1000, "(o.v,)", "{{ {o.v: 1} }}"), MAX_DEPTH);
    for step in ["[o.v]", "{1: o.v}.values()", "[o.v]|reverse", "joiner(o.v)", "namespace(v=o.v)"] {
        let output = render(&session(Environment::default(), &[]), &grown(50_000, step, "done"));
        assert_eq!(output.unwrap(), "done");
    }
}

#[test]
fn a_walk_over_one_list_held_many_times_is_bounded() {
    let source = "{% set a, b = [[o] * 3000] * 3000, [[o] * 3000] * 3000 %}{{ a == b }}";
    assert_refused(&grown(0, "0", source), MAX_ITEMS);
}

#[test]
fn endless_work_is_bounded() {
    let session = session(Environment::default(), &[]);
    session.steps.set(MAX_STEPS - 1000);
    let error =
        render(&session, "{% set xs = [1] %}{% for x in xs %}{% do xs.append(x) %}{% endfor %}");
    assert!(error.unwrap_err().message().contains(&MAX_STEPS.to_string()));
}

#[test]
fn what_is_lacking_is_refused_by_name() {
    for (source, cause) in [
        ("{{ '\\N{DASH}' }}", "\\N escapes"),
        ("{{ (-8) ** 0.5 }}", "complex"),
        ("{{ 'a'.encode('utf-16') }}", "utf-16"),
        ("{{ [][1:2, 3] }}", "slice"),
    ] {
        let error = render(&session(Environment::default(), &[]), source).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
