//! What Salt 3008.4 prints, and where we are stricter.

use saltire_value::{Value, json, list, map, yaml};

use crate::{Indent, Outputter, Style};

const NAMES: [&str; 10] = [
    "nested",
    "highstate",
    "json",
    "yaml",
    "txt",
    "raw",
    "pprint",
    "key",
    "newline_values_only",
    "no_return",
];

fn show(name: &str, data: &Value, style: &Style) -> String {
    Outputter::from_name(name).unwrap().render(data, 0, style)
}

fn piped(name: &str, data: &str) -> String {
    show(name, &yaml::load(data).unwrap(), &Style::default())
}

fn terminal() -> Style {
    Style { terminal: true, ..Style::default() }
}

#[test]
fn each_outputter_has_salts_layout() {
    let data = r#"{web: "a\nb", db: [1, null]}"#;
    for (name, expected) in [
        ("nested", "db:\n    - 1\n    - None\nweb:\n    a\n    b\n"),
        ("json", "{\n    \"web\": \"a\\nb\",\n    \"db\": [\n        1,\n        null\n    ]\n}\n"),
        ("yaml", "db:\n- 1\n- null\nweb: 'a\n\n  b'\n"),
        ("txt", "web: a\nweb: b\ndb: [1, None]\n"),
        ("raw", "{'web': 'a\\nb', 'db': [1, None]}\n"),
        ("pprint", "{'db': [1, None], 'web': 'a\\nb'}\n"),
        ("newline_values_only", "a\nb\n1\nNone\n"),
        ("no_return", "db:\nweb:\n    a\n    b\n"),
        ("quiet", ""),
    ] {
        assert_eq!(piped(name, data), expected, "{name}");
    }
}

#[test]
fn nested_keeps_salts_oddities() {
    for (data, expected) in [
        (
            r#"[[1], {a: {}}, "b\nc"]"#,
            "|_\n  - 1\n|_\n  ----------\n  a:\n      ----------\n- b\n  c\n",
        ),
        ("['', !!binary /w==, !!binary YQ==, 'b  ']", "- a\n- b\n"),
        ("{10: '', 9: ''}", "9:\n10:\n"),
        ("{10: '', 9: '', a: ''}", "10:\n9:\na:\n"),
        ("{}", ""),
    ] {
        assert_eq!(piped("nested", data), expected, "{data}");
    }
}

#[test]
fn nested_turns_its_keys_red_on_failure() {
    let (data, style) = (map! { "m" => list![1] }.into(), Style { color: true, ..terminal() });
    let expected = |code| format!("\x1b[0;{code}mm\x1b[0;0m:\n    \x1b[0;1;33m- 1\x1b[0;0m\n");
    assert_eq!(Outputter::Nested.render(&data, 0, &style), expected(36));
    assert_eq!(Outputter::Nested.render(&data, 1, &style), expected(31));
}

#[test]
fn txt_shows_bytes_by_the_line() {
    let data = map! { "m" => Value::Bytes(b"\xff\r\n\ra\n".into()) }.into();
    assert_eq!(show("txt", &data, &Style::default()), "m: b'\\xff'\nm: b''\nm: b'a'\n");
}

#[test]
fn keys_are_listed_under_their_states() {
    let listed = piped("key", "{minions_pre: [b, a], minions: [], local: {master.pub: 'ab:cd'}}");
    assert_eq!(listed, "Local Keys:\nmaster.pub:  ab:cd\nAccepted Keys:\nUnaccepted Keys:\na\nb\n");
    assert_eq!(piped("key", "{web: true}"), "web:\n    True\n");
}

#[test]
fn the_indent_is_heeded() {
    let data = map! { "m" => map! { "b" => 1, "a" => 2 } }.into();
    let with = |name, indent| show(name, &data, &Style { indent, ..Style::default() });
    assert_eq!(with("json", Some(-1).into()), "{\"m\": {\"b\": 1, \"a\": 2}}\n");
    assert_eq!(with("json", Some(0).into()), "{\n\"m\": {\n\"b\": 1,\n\"a\": 2\n}\n}\n");
    assert_eq!(with("yaml", Some(-1).into()), "{m: {a: 2, b: 1}}\n");
    assert_eq!(with("yaml", Some(3).into()), "m:\n   a: 2\n   b: 1\n");
}

#[test]
fn an_unknown_name_means_nested_but_one_that_we_lack_is_refused() {
    assert_eq!(Outputter::from_name("jsno"), Ok(Outputter::Nested));
    let refusal = Outputter::from_name("table").unwrap_err();
    assert_eq!(refusal.to_string(), "the table outputter is not supported");
}

#[test]
fn json_is_valid_and_complete_whatever_the_value() {
    let bytes = || Value::Bytes(vec![0xff]);
    let data = map! { bytes() => list![bytes(), f64::NAN, f64::NEG_INFINITY], list![1] => () };
    let shown = show("json", &data.into(), &Style { indent: Indent::Compact, ..Style::default() });
    assert_eq!(shown.trim_end(), r#"{"b'\\xff'": ["b'\\xff'", "NaN", "-Infinity"], "[1]": null}"#);
}

#[test]
fn no_control_character_reaches_a_terminal() {
    let controls = ('\0'..' ').chain('\x7f'..'\u{a0}').chain(['\u{2028}', '\u{202e}', '\u{2066}']);
    for control in controls.filter(|control| !matches!(control, '\n' | '\t')) {
        let text = format!("a{control}[31mb");
        let shapes: [Value; 5] = [
            text.clone().into(),
            list![&text, Value::Bytes(text.clone().into())],
            map! { &text => &text }.into(),
            map! { "minions" => list![&text] }.into(),
            map! { "minions" => map! { &text => &text } }.into(),
        ];
        for (name, data) in NAMES.iter().flat_map(|name| shapes.iter().map(move |d| (name, d))) {
            let shown = show(name, data, &terminal());
            assert!(!shown.contains(control), "{name}: {shown:?}");
        }
    }
}

#[test]
fn a_key_cannot_forge_another_minions_line() {
    let data = map! { "web" => map! { "a\ndb" => true } }.into();
    assert_eq!(
        show("nested", &data, &terminal()),
        "web:\n    ----------\n    a?db:\n        True\n"
    );
}

#[test]
fn json_means_the_same_on_a_terminal() {
    let data = "a\x7f\u{9b}\u{202e}".into();
    assert_eq!(json::load(&show("json", &data, &terminal())).unwrap(), data);
}

#[test]
fn a_pipe_loses_only_the_escapes_of_nested_output() {
    let data = map! { "\x1bk" => "\x1b[1m\x08" }.into();
    assert_eq!(show("nested", &data, &Style::default()), "?k:\n    ?[1m\x08\n");
    assert_eq!(show("txt", &data, &Style::default()), "\x1bk: \x1b[1m\x08\n");
}

#[test]
fn without_strip_colors_a_terminal_gets_colours_and_nothing_else() {
    let (data, style) = ("\x1b[1;31ma\x1b[2J\x1b]0;b\x07".into(), terminal());
    let shown = show("nested", &data, &Style { strip_colors: false, ..style });
    assert_eq!(shown, "\x1b[1;31ma?[2J?]0;b?\n");
}
