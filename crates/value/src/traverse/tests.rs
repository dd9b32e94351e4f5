use super::*;
use crate::{list, map};

fn data() -> Map {
    map! {
        "os" => "Debian",
        "virtual" => true,
        "mac" => "AA:bb:cc",
        "roles" => list!["web", map! { "db" => map! { "port" => 5432 } }, map! { 0 => "zero" }],
        "ports" => map! { 80 => "http", "a:b" => list!["x", "y"] },
        "empty" => map! {},
    }
}

#[test]
fn a_path_crosses_maps_lists_and_typed_keys() {
    let cases = [
        ("roles:db:port", Some(5432.into())),
        ("roles:0", Some("zero".into())),
        ("roles:-3", Some("web".into())),
        ("ports:80", Some("http".into())),
        ("roles:false", None),
        ("ports:80.0", Some("http".into())),
        ("roles:-4", None),
        ("roles:3", None),
        ("os:0", None),
        ("ports:a:b", None),
    ];
    for (path, expected) in cases {
        assert_eq!(get(&data(), path, ":").cloned(), expected, "{path}");
    }
    assert_eq!(get(&data(), "ports|a:b|1", "|"), Some(&"y".into()));
}

#[test]
fn patterns_match_as_in_salt() {
    use Comparison::{Exact, Glob, Regex};
    let cases = [
        ("os:deb*", Glob, true),
        ("OS:Debian", Glob, false),
        ("virtual:true", Glob, true),
        ("mac:aa:BB:*", Glob, true),
        ("roles:web", Glob, true),
        ("roles:db", Glob, true),
        ("roles:db:port:54??", Glob, true),
        ("ports:8*", Glob, true),
        ("ports:*:y", Glob, true),
        ("*:Debian", Glob, true),
        ("empty:*", Glob, false),
        ("absent:*", Glob, false),
        ("os:(?:ubuntu|deb)", Regex, true),
        ("os:bian", Regex, false),
        // The pattern is put in lower case, so this is `\d`.
        (r"os:\D", Regex, false),
        ("ports:*", Regex, true),
        ("os:DEBIAN", Exact, true),
        ("os:deb*", Exact, false),
    ];
    for (expression, comparison, expected) in cases {
        let pattern = DataPattern::new(expression, ":", comparison).unwrap();
        assert_eq!(pattern.matches(&data()), Ok(expected), "{expression}");
    }
}

#[test]
fn a_pattern_that_makes_no_sense_is_an_error() {
    let error = |text: &str, mark| DataPattern::new(text, mark, Comparison::Regex).unwrap_err();
    assert_eq!(error("os", ":"), PatternError::NoDelimiter(":".into()));
    assert_eq!(error("os:x", ""), PatternError::EmptyDelimiter);
    assert_eq!(error(&"a:".repeat(100), ":"), PatternError::TooComplex);
    assert!(matches!(error("os:*ian", ":"), PatternError::Regex(_)));
}

#[test]
fn a_search_that_branches_without_end_is_stopped() {
    let deep = (0..30).fold(Map::new(), |inner, _| map! { "k" => inner });
    let pattern = DataPattern::new(&("*:".repeat(30) + "x"), ":", Comparison::Exact).unwrap();
    assert_eq!(pattern.matches(&deep), Err(PatternError::TooComplex));
}
