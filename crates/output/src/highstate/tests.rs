use saltire_value::{Map, Value, list, map};

use crate::{Layout, Outputter, StateDisplay, Style, Tabular};

const KEYS: &str =
    "result comment changes name data warnings start_time duration __run_num__ __id__ __sls__";

fn styles() -> Vec<Style> {
    let custom = Tabular::Custom("{1}{2}{3}{6[comment]}".parse().unwrap());
    let forms = [
        ("full", Tabular::No),
        ("terse", Tabular::No),
        ("terse_id", Tabular::Yes),
        ("terse", custom),
    ];
    let style = |(mode, tabular): (&str, _)| {
        let (mode, usual) = (mode.to_owned(), StateDisplay::default());
        let states = StateDisplay { mode, tabular, compress_ids: true, percentages: true, ..usual };
        Style { terminal: true, states, ..Style::default() }
    };
    forms.map(style).into()
}

fn result() -> Map {
    map! {
        "result" => true, "comment" => "", "changes" => map! { "a" => 1 }, "name" => "n", "duration" => 1,
        "start_time" => "0", "__run_num__" => 0, "__id__" => "i", "__sls__" => "s",
    }
}

#[test]
fn whatever_a_minion_sends_is_shown_without_its_control_characters() {
    let text = "a\x1b]0;\r\x08\u{9b}b";
    let values: [Value; 9] = [
        text.into(),
        list![text],
        map! { text => text }.into(),
        map! { "out" => "highstate", "ret" => map! { text => list![text] } }.into(),
        Value::Bytes(text.into()),
        Value::Null,
        f64::NAN.into(),
        i64::MAX.into(),
        "state.sls".into(),
    ];
    let odd_tag = format!("{text}_|-{text} (4294967295)_|-state_compressed_{text}_|-{text}");
    for (style, value) in styles().iter().flat_map(|style| values.iter().map(move |it| (style, it)))
    {
        let mut all = vec![value.clone(), map! { text => result() }.into()];
        for key in KEYS.split(' ') {
            let mut odd = result();
            odd.insert(key, value.clone());
            all.push(map! { &odd_tag => odd.clone() }.into());
            all.push(map! { "a_|-i_|-1_|-f" => odd, "a_|-i_|-2_|-f" => result() }.into());
        }
        for results in all {
            let shown = Outputter::Highstate.render(&map! { text => results }.into(), 0, style);
            assert!(!shown.is_empty());
            assert!(!shown.contains(['\x1b', '\r', '\x08', '\u{9b}']), "{shown:?}");
        }
    }
}

#[test]
fn a_minion_called_data_is_shown_as_any_other() {
    let data = map! { "data" => map! { "a_|-b_|-c_|-d" => result() } }.into();
    assert!(Outputter::Highstate.render(&data, 0, &Style::default()).contains("Summary for data"));
}

#[test]
fn a_layout_with_an_unknown_field_is_refused() {
    for field in ["{7}", "{1!r}", "{1:é}", "{1", "}"] {
        assert!(field.parse::<Layout>().unwrap_err().to_string().ends_with(field));
    }
}
