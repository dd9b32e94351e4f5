//! Command-line words into a function's arguments, and the `arg` list that carries them.
//!
//! A command reads its words with [`parse_input`]; a minion takes the result apart with [`split`].

use crate::{Map, Value, map, python, yaml};

/// The key that marks a map in an `arg` list as holding keyword arguments.
pub const KWARG_MARKER: &str = "__kwarg__";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Map,
}

impl Arguments {
    /// Reads words: `name=value` is a keyword, and values are YAML unless `no_parse` names them.
    pub fn parse(words: impl IntoIterator<Item: Into<Value>>, no_parse: &[String]) -> Self {
        Self::sort(words.into_iter().map(Into::into), no_parse, |word| yamlify(&word))
    }

    /// The `arg` list of a job.
    pub fn into_wire(self) -> Vec<Value> {
        let mut arg: Vec<_> = self.positional.into_iter().map(job_id_as_text).collect();
        if !self.keywords.is_empty() {
            let mut keywords = map! { KWARG_MARKER => true };
            keywords.extend(self.keywords);
            arg.push(keywords.into());
        }
        arg
    }

    fn sort(
        items: impl Iterator<Item = Value>,
        no_parse: &[String],
        read_positional: fn(String) -> Value,
    ) -> Self {
        let Self { mut positional, mut keywords } = Self::default();
        for item in items {
            match item {
                Value::Str(word) => match split_keyword(&word) {
                    Some((name, text)) => {
                        let verbatim = no_parse.iter().any(|exempt| exempt == name);
                        keywords.insert(name, if verbatim { text.into() } else { yamlify(text) });
                    }
                    None => positional.push(read_positional(word)),
                },
                Value::Map(mut map) => match map.remove(KWARG_MARKER) {
                    Some(Value::Bool(true)) => keywords.extend(map),
                    _ => positional.push(map.into()),
                },
                other => positional.push(other),
            }
        }
        Self { positional, keywords }
    }
}

/// Command-line words as the `arg` list of a job.
pub fn parse_input(words: impl IntoIterator<Item: Into<Value>>, no_parse: &[String]) -> Vec<Value> {
    Arguments::parse(words, no_parse).into_wire()
}

/// Takes a job's `arg` list apart. Text stays text, unless it has the form `name=value`.
pub fn split(arg: impl IntoIterator<Item = Value>) -> Arguments {
    Arguments::sort(arg.into_iter(), &[], Value::Str)
}

/// The name and the value, if `word` is a keyword argument: one line, of the form `name=value`.
fn split_keyword(word: &str) -> Option<(&str, &str)> {
    let (name, text) = word.split_once('=')?;
    let text = text.strip_suffix('\n').unwrap_or(text);
    let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || "_.-".contains(character));
    (is_name && !text.starts_with('=') && !text.contains('\n')).then_some((name, text))
}

/// Reads one word as YAML, unless that would mangle what was probably meant as text.
pub fn yamlify(word: &str) -> Value {
    let trimmed = word.trim_matches(python::is_space);
    let is_grouped_digits =
        word.contains('_') && trimmed.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    if matches!(trimmed, "" | "---" | "...")
        || matches!(word, "|" | "!")
        || is_grouped_digits
        || word.contains(['\t', '\r', '\n'])
    {
        return word.into();
    }
    if word == "None" {
        return Value::Null;
    }
    let Ok(value) = yaml::load(word) else { return word.into() };
    let is_meant = match value {
        // YAML may have taken the rest for a comment.
        Value::Str(_) | Value::Null => !word.contains('#'),
        _ if word.contains('#') => true,
        Value::List(_) => word.starts_with('['),
        Value::Map(_) => word.starts_with('{'),
        Value::Bytes(_) => false,
        _ => true,
    };
    if is_meant { value } else { word.into() }
}

fn job_id_as_text(value: Value) -> Value {
    match value {
        Value::Int(number) if number.to_string().len() == 20 => number.to_string().into(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::list;

    #[test]
    fn words_that_are_meant_as_yaml_are_read() {
        for (word, expected) in [
            ("0644", "644"),
            (" 1.10", "1.1"),
            ("-1_0", "-10"),
            ("no", "False"),
            ("None", "None"),
            ("'1'", "'1'"),
            (" a ", "'a'"),
            (">", "''"),
            ("[a, {b: 1}]", "['a', {'b': 1}]"),
            ("1 # one", "1"),
            ("a: b # c", "{'a': 'b'}"),
        ] {
            assert_eq!(python::repr(&yamlify(word)), expected, "{word:?}");
        }
    }

    #[test]
    fn other_words_stay_as_typed() {
        let unparsed = ["", " ", "---", "|", "!", "1_000", "[1,\t2]", "1\n"];
        let misread = ["a: b", "- a", " [1]", "a # b", "#", "!!binary YQ==", "*", "{a: 1, a: 2}"];
        for word in unparsed.into_iter().chain(misread) {
            assert_eq!(yamlify(word), word.into());
        }
    }

    #[test]
    fn a_keyword_is_a_name_and_one_line() {
        assert_eq!(split_keyword("é_1.b-c=d=e"), Some(("é_1.b-c", "d=e")));
        assert_eq!(split_keyword("a=\n"), Some(("a", "")));
        for word in ["a==b", "1a=b", "=b", "a b=c", "a=b\nc", "--a=b"] {
            assert_eq!(split_keyword(word), None, "{word:?}");
        }
    }

    #[test]
    fn keywords_travel_last_in_a_marked_map_and_a_job_id_as_text() {
        let arg = parse_input(["a=1", "2", "b=3", "20240102030405000006"], &["b".into()]);
        let keywords = map! { "__kwarg__" => true, "a" => 1, "b" => "3" };
        assert_eq!(Value::List(arg), list![2, "20240102030405000006", keywords]);
    }

    #[test]
    fn a_minion_reads_keywords_in_both_forms_and_leaves_other_text_alone() {
        let marked = map! { "__kwarg__" => true, "b" => "2" };
        let arguments = split(["1".into(), "a=1".into(), marked.into(), map! { "c" => 3 }.into()]);
        assert_eq!(Value::List(arguments.positional), list!["1", map! { "c" => 3 }]);
        assert_eq!(arguments.keywords, map! { "a" => 1, "b" => "2" });
    }
}
