//! What Salt 3008.4 reads and writes, and the bounds that it lacks.

use proptest::prelude::*;

use super::*;
use crate::{MAX_DEPTH, list, map, python};

fn assert_loads(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(python::repr(&load(text).unwrap()), *expected, "{text:?}");
    }
}

#[test]
fn scalars_follow_salts_rules() {
    assert_loads(&[
        ("", "None"),
        ("[~, NULL, None, yes, Off, y, tRue]", "[None, None, 'None', True, False, 'y', 'tRue']"),
        ("[0644, -0644, 000, 08, 0o7, 0x1F, 0b11]", "[644, -420, 0, '08', '0o7', 31, 3]"),
        ("[1_000, 0_17, 22:22, 22:60, 022:22]", "[1000, 17, 1342, '22:60', '022:22']"),
        ("[1.10, 1., .5, -.5, 1:30.5, -.INF, .NaN]", "[1.1, 1.0, 0.5, '-.5', 90.5, -inf, nan]"),
        ("[1e3, 1.0e3, 1.0e+3, 1.2.3]", "['1e3', '1.0e3', 1000.0, '1.2.3']"),
        ("[2020-01-02, '1', 20240102030405000006]", "['2020-01-02', '1', 20240102030405000006]"),
        ("\u{feff}a: 1\r\non: |\r\n  é\r\n=: 2", "{'a': 1, True: 'é\\n', '=': 2}"),
    ]);
}

#[test]
fn tags_decide_the_type() {
    assert_loads(&[
        ("[!!str 1, !!int '010', !!float 1, !!bool oN, ! '2']", "['1', 10, 1.0, True, 2]"),
        ("[!!python/unicode a, !!timestamp 1, !!null a]", "['a', '1', None]"),
        ("[!!binary YWJj, !!binary YQ, !!binary 'J W=W ']", "[b'abc', b'a', b'%e']"),
        ("[!!set {a}, !!omap [a: 1], !!omap {a: 1}]", "[['a'], [['a', 1]], {'a': 1}]"),
    ]);
}

#[test]
fn merged_keys_come_first_and_own_keys_win() {
    assert_loads(&[
        ("[&x {a: 1, b: 2}, {a: 3, <<: *x}]", "[{'a': 1, 'b': 2}, {'b': 2, 'a': 3}]"),
        ("{<<: [{a: 1}, {b: 2, <<: {c: 3}}], '<<': 4}", "{'c': 3, 'b': 2, 'a': 1, '<<': 4}"),
    ]);
}

#[test]
fn an_integer_beyond_128_bits_stays_as_written() {
    let digits = "9".repeat(40);
    assert_eq!(load(&digits).unwrap(), digits.into());
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (text, expected) in [
        ("a: 1\nb: 2\na: 3", "line 3, column 1: found conflicting ID 'a'"),
        ("{1: a, true: b}", "line 1, column 8: found conflicting ID 'True'"),
        ("<<: [{a: 1}, {a: 2}]", "line 1, column 7: found conflicting ID 'a'"),
        ("a: b: c", "line 1, column 5: mapping values are not allowed in this context"),
        ("a:\n é\x01", "line 2, column 3: control characters are not allowed"),
        ("a: *x", "line 1, column 4: found undefined alias 'x'"),
        ("&x [*x]", "line 1, column 5: alias 'x' contains itself"),
        ("[&x a, &x b]", "line 1, column 8: found duplicate anchor 'x'"),
        ("a\n---\nb", "line 2, column 1: expected a single document, but found another document"),
        ("a: !b c", "line 1, column 4: could not determine a constructor for the tag '!b'"),
        ("a: {{ b }}", "line 1, column 5: found unacceptable key: a list or a map"),
        ("a: 0x_", "line 1, column 4: \"0x_\" is not an integer"),
        (
            "a: 'b\n\n",
            "line 3, column 1: found unexpected end of stream \
             (while scanning a quoted scalar that starts on line 1)",
        ),
    ] {
        assert_eq!(load(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn top_level_keys_have_their_lines() {
    let (_, lines) = load_with_lines("# note\na:\n  b: 1\n\n2: c\n").unwrap();
    assert_eq!(lines, [("a".into(), 2), (2.into(), 5)]);
}

#[test]
fn depth_is_bounded_even_through_aliases() {
    let nest = |depth, core| format!("{}{core}{}", "[".repeat(depth), "]".repeat(depth));
    let deepest = load(&nest(MAX_DEPTH, "")).unwrap();
    assert_eq!(load(&dump(&deepest)).unwrap(), deepest);
    let through_alias = format!("- &x {}\n- {}", nest(150, ""), nest(50, "*x"));
    for text in [nest(MAX_DEPTH + 1, ""), nest(1_000_000, ""), through_alias] {
        assert_eq!(load(&text).unwrap_err().cause, "lists and maps nest more than 200 levels deep");
    }
}

#[test]
fn aliases_cannot_expand_without_bound() {
    let doublings = (1..60).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1));
    let text = "- &a0 x\n".to_owned() + &doublings.collect::<String>();
    assert_eq!(load(&text).unwrap_err().cause, "aliases expand to more than 64 MiB");
}

#[test]
fn layouts_are_salts() {
    let value = map! { "b" => list![list![1, ()], map! { "c" => list![] }], "a" => 1e17 }.into();
    let written = |layout, indent, keep_order| {
        dump_with(&value, &Format { layout, indent, keep_order, ..Format::default() })
    };
    assert_eq!(dump(&value), "a: 1.0e+17\nb:\n- - 1\n  - null\n- c: []\n");
    assert_eq!(written(Layout::Block, 4, true), "b:\n-   - 1\n    - null\n-   c: []\na: 1.0e+17\n");
    assert_eq!(written(Layout::Flow, 0, false), "{a: 1.0e+17, b: [[1, null], {c: []}]}\n");
    assert_eq!(written(Layout::FlowLeaves, 0, false), "a: 1.0e+17\nb:\n- [1, null]\n- c: []\n");
}

#[test]
fn text_is_quoted_as_salt_quotes_it() {
    for (text, expected) in [
        ("é it's a:b", "é it's a:b"),
        ("08", "08"),
        ("0644", "'0644'"),
        ("", "''"),
        ("no", "'no'"),
        ("2020-01-02", "'2020-01-02'"),
        ("2020-1-2 3:04:05.6 +1", "'2020-1-2 3:04:05.6 +1'"),
        ("it's: so", "'it''s: so'"),
        ("a\nb\n", "'a\n\n  b\n\n  '"),
        ("a \nb", r#""a \nb""#),
        ("\t\x1b\x7f😀", r#""\t\e\x7F\U0001F600""#),
    ] {
        assert_eq!(dump(&text.into()), format!("{expected}\n"));
    }
}

#[test]
fn long_lines_fold_at_the_first_space_past_the_width() {
    let line = "x".repeat(78);
    assert_eq!(dump(&list![format!("{line} a b")]), format!("- {line} a\n  b\n"));
    assert_eq!(dump(&list![format!("{line}\t  b")]), format!("- \"{line}\\t\n  \\ b\"\n"));
}

#[test]
fn bytes_and_odd_keys_are_written() {
    let value = map! { Value::Bytes(b"a".into()) => Value::Bytes(vec![]), 1 => 2 }.into();
    assert_eq!(dump(&value), "? !!binary |\n  YQ==\n: !!binary \"\"\n1: 2\n");
    let flow = Format { layout: Layout::Flow, ..Format::default() };
    assert_eq!(dump_with(&value, &flow), "{? !!binary \"YQ==\\n\" : !!binary \"\", 1: 2}\n");
}

fn any_value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        "[ a0.:#'\"\n\t,\\[?=<é😀-]{0,6}|[ab ]{0,200}".prop_map(Value::Str),
        any::<Vec<u8>>().prop_map(Value::Bytes),
        any::<Option<i128>>().prop_map(Value::from),
        any::<f64>().prop_map(Value::Float),
    ];
    scalar.prop_recursive(4, 30, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
            prop::collection::vec(("[ a1:\n]{0,3}", inner), 0..4)
                .prop_map(|entries| Value::Map(entries.into_iter().collect())),
        ]
    })
}

proptest! {
    #[test]
    fn what_is_written_reads_back(value in any_value(), indent in 0..10_usize) {
        for layout in [Layout::Block, Layout::Flow, Layout::FlowLeaves] {
            let text = dump_with(&value, &Format { layout, indent, ..Format::default() });
            prop_assert_eq!(load(&text), Ok(value.clone()), "{}", text);
        }
    }
}
