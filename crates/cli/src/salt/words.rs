//! The words after the target, as a command.

use saltire_protocol::job::Command;
use saltire_value::args::parse_input;

use crate::flags::Failure;

/// Salt's exit code for a command that lacks a part.
pub const INCOMPLETE: u8 = 42;
pub const NO_TARGET: &str = "Cannot execute command without defining a target. See salt --help.";
pub const NO_FUNCTION: &str = "Incomplete options passed: name a function. See salt --help.";

/// `function` may list several, with commas; `separator` then parts their arguments.
pub fn command(
    function: &str,
    words: &[String],
    separator: &str,
    no_parse: &[String],
) -> Result<Command, Failure> {
    if !function.contains(',') {
        return Ok(Command::single(function, parse_input(words, no_parse)));
    }
    let fun: Vec<_> = function.split(',').map(str::to_owned).collect();
    let mut groups: Vec<Vec<&str>> = (words.split(|word| word == separator))
        .map(|group| group.iter().map(String::as_str).collect())
        .collect();
    if groups.len() != fun.len() {
        groups = split_inside_words(words, separator);
    }
    let fault = match groups.len().cmp(&fun.len()) {
        std::cmp::Ordering::Less => "without defining all arguments",
        std::cmp::Ordering::Greater => "with more arguments than commands",
        std::cmp::Ordering::Equal => {
            let arg = groups.into_iter().map(|group| parse_input(group, no_parse)).collect();
            return Ok(Command::Compound { fun, arg });
        }
    };
    Err(Failure::with_code(INCOMPLETE, format!("Cannot execute compound command {fault}.")))
}

/// The older form, in which a separator need not be a word of its own.
fn split_inside_words<'a>(words: &'a [String], separator: &str) -> Vec<Vec<&'a str>> {
    let (mut groups, mut group) = (Vec::new(), Vec::new());
    for word in words {
        for (index, piece) in word.split(separator).enumerate() {
            if index > 0 {
                groups.push(std::mem::take(&mut group));
            }
            if !piece.is_empty() || word.is_empty() {
                group.push(piece);
            }
        }
    }
    groups.push(group);
    groups
}

#[cfg(test)]
mod tests {
    use saltire_value::python::repr;

    use super::*;

    fn arguments(function: &str, line: &str, separator: &str) -> Result<String, Failure> {
        let words: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
        Ok(repr(&command(function, &words, separator, &[])?.arg()))
    }

    #[test]
    fn a_separator_parts_the_arguments_of_several_functions() {
        for (function, line, separator, expected) in [
            ("f", "a,b , 1", ",", "['a,b', ',', 1]"),
            ("f,g", "a,b , 1", ",", "[['a,b'], [1]]"),
            ("f,g,h", "a,,1 2", ",", "[['a'], [], [1, 2]]"),
            ("f,g", ",", ",", "[[], []]"),
            ("f,g", "a,b + x=1", "+", "[['a,b'], [{'__kwarg__': True, 'x': 1}]]"),
        ] {
            assert_eq!(arguments(function, line, separator).unwrap(), expected, "{line}");
        }
    }

    #[test]
    fn each_function_needs_exactly_one_group() {
        for line in ["", "a", "a,b,c"] {
            let outcome = arguments("f,g", line, ",");
            assert!(matches!(outcome, Err(Failure::Error { code: INCOMPLETE, .. })), "{line}");
        }
    }
}
