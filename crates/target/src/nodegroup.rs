//! Replacing the names of nodegroups with the words that define them.

use saltire_value::{Map, Value, python};

use crate::compound::{MAX_NESTING, is_operator};
use crate::{Error, Target, TargetKind};

/// Groups that each name the next one twice would otherwise double at every level.
const MAX_WORDS: usize = 200_000;

/// The words of a compound or nodegroup target, with no `N@` left among them.
pub(crate) fn expand(target: &Target, nodegroups: &Map) -> Result<Vec<String>, Error> {
    let mut expansion = Expansion { nodegroups, open: Vec::new(), words_read: 0 };
    if target.kind == TargetKind::Nodegroup {
        return expansion.group(target.text()?);
    }
    let wrong_type = Error::WrongType(target.expression.type_name());
    expansion.words(words_of(&target.expression).ok_or(wrong_type)?)
}

fn words_of(expression: &Value) -> Option<Vec<String>> {
    match expression {
        Value::Str(text) => {
            let words = text.split(python::is_space).filter(|word| !word.is_empty());
            Some(words.map(str::to_owned).collect())
        }
        Value::List(words) => Some(words.iter().map(python::str).collect()),
        _ => None,
    }
}

fn group_named_by(word: &str) -> Option<&str> {
    word.strip_prefix("N@").filter(|name| !name.is_empty())
}

struct Expansion<'a> {
    nodegroups: &'a Map,
    /// The groups being expanded, outermost first.
    open: Vec<String>,
    words_read: usize,
}

impl Expansion<'_> {
    fn words(&mut self, words: Vec<String>) -> Result<Vec<String>, Error> {
        self.spend(words.len())?;
        let mut expanded = Vec::new();
        for word in words {
            match group_named_by(&word) {
                Some(name) => expanded.extend(self.group(name)?),
                None => expanded.push(word),
            }
        }
        Ok(expanded)
    }

    fn group(&mut self, name: &str) -> Result<Vec<String>, Error> {
        if self.open.iter().any(|open| open == name) {
            return Err(Error::CyclicNodegroup(name.to_owned()));
        }
        let definition =
            self.nodegroups.get(name).ok_or_else(|| Error::UnknownNodegroup(name.to_owned()))?;
        let words = words_of(definition).ok_or_else(|| Error::BadNodegroup(name.to_owned()))?;
        if let Some(word) = as_one_word(&words) {
            self.spend(words.len())?;
            return Ok(vec![word]);
        }
        // Salt brackets a group only if it holds another or lies within one. So with `g: a or b`,
        // `N@g and c` means `a or b and c`, and top files depend on that.
        let is_bare = self.open.is_empty() && words.iter().all(|w| group_named_by(w).is_none());
        self.open.push(name.to_owned());
        let words = self.words(words)?;
        self.open.pop();
        Ok(if is_bare { words } else { [vec!["(".into()], words, vec![")".into()]].concat() })
    }

    fn spend(&mut self, words: usize) -> Result<(), Error> {
        self.words_read += words;
        let is_within_bounds = self.words_read <= MAX_WORDS && self.open.len() <= MAX_NESTING;
        if is_within_bounds { Ok(()) } else { Err(Error::TooLarge) }
    }
}

/// Plain words are a list of ids; Salt takes them for a regular expression if they look like one.
fn as_one_word(words: &[String]) -> Option<String> {
    let is_compound = |word: &String| {
        is_operator(word)
            || word.contains('*')
            || matches!(word.as_bytes(), [b'A'..=b'Z', b'@', ..])
    };
    if words.iter().any(is_compound) {
        return None;
    }
    let joined = words.join(",");
    let is_regex = joined.contains(['(', ')', '[', ']', '{', '}', '\\', '?']);
    Some(format!("{}@{joined}", if is_regex { 'E' } else { 'L' }))
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, map};

    use super::*;

    fn on_the_wire(kind: TargetKind, expression: &str) -> Result<Value, Error> {
        let groups = map! {
            "ids" => list!["a", 7],
            "range" => "web[1-3]",
            "either" => "web* or db*",
            "nested" => list!["N@either", "and", "not", "N@ids"],
            "twice" => "N@ids or N@ids",
            "ping" => "N@pong",
            "pong" => "a or N@ping",
            "typo" => "N@idz not a",
            "blank" => (),
        };
        Target::new(kind, expression).expand_nodegroups(&groups).map(|target| target.expression)
    }

    #[test]
    fn groups_expand_as_in_salts_client() {
        let cases = [
            ("N@ids", "L@a,7"),
            ("N@range", "E@web[1-3]"),
            ("N@either  and c", "web* or db* and c"),
            ("N@nested", "( ( web* or db* ) and not L@a,7 )"),
            ("N@twice", "( L@a,7 or L@a,7 )"),
        ];
        for (expression, expected) in cases {
            assert_eq!(on_the_wire(TargetKind::Compound, expression), Ok(expected.into()));
        }
        assert_eq!(on_the_wire(TargetKind::Nodegroup, "either"), Ok("web* or db*".into()));
        assert_eq!(on_the_wire(TargetKind::Glob, "N@ids"), Ok("N@ids".into()));
    }

    /// Salt drops such a group from the expression, so `typo` would reach nearly every minion.
    #[test]
    fn a_group_that_cannot_be_expanded_is_an_error() {
        let error = |name| on_the_wire(TargetKind::Nodegroup, name).unwrap_err();
        assert_eq!(error("typo"), Error::UnknownNodegroup("idz".into()));
        assert_eq!(error("ping"), Error::CyclicNodegroup("ping".into()));
        assert_eq!(error("blank"), Error::BadNodegroup("blank".into()));
    }

    #[test]
    fn expansion_is_bounded() {
        for (depth, definition) in [(40, "N@{} or N@{}"), (5000, "N@{}")] {
            let link = |n: usize| (n.to_string(), definition.replace("{}", &(n + 1).to_string()));
            let groups = (0..depth).map(link).chain([(depth.to_string(), "a".into())]).collect();
            let target = Target::new(TargetKind::Nodegroup, "0");
            assert_eq!(expand(&target, &groups), Err(Error::TooLarge));
        }
    }
}
