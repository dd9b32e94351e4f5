use std::ops::RangeInclusive;

/// A pattern of Python's `fnmatch`: case counts, and `*` crosses slashes and newlines.
/// Any text is a valid pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Glob {
    source: String,
    tokens: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Token {
    Literal(char),
    AnyOne,
    AnyRun,
    Set { negated: bool, ranges: Vec<RangeInclusive<char>> },
}

impl Glob {
    pub fn new(pattern: &str) -> Self {
        let characters: Vec<char> = pattern.chars().collect();
        let last_bracket = characters.iter().rposition(|character| *character == ']');
        let mut rest = characters.as_slice();
        let mut tokens = Vec::new();
        while let Some((first, after)) = rest.split_first() {
            rest = after;
            // Without this check, a long run of `[` would be searched once for each of them.
            let may_close = last_bracket >= Some(characters.len() - rest.len());
            tokens.push(match first {
                '*' => Token::AnyRun,
                '?' => Token::AnyOne,
                '[' if may_close => take_set(&mut rest).unwrap_or(Token::Literal('[')),
                literal => Token::Literal(*literal),
            });
        }
        Self { source: pattern.to_owned(), tokens }
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Whether the pattern matches its own text and nothing else.
    pub fn is_literal(&self) -> bool {
        self.tokens.iter().all(|token| matches!(token, Token::Literal(_)))
    }

    /// Whether the whole of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        let (mut tokens, mut text) = (self.tokens.iter(), text.chars());
        // Only the latest `*` ever needs to take more, so the time is at worst quadratic.
        let mut after_run = None;
        loop {
            let agreed = match tokens.next() {
                Some(Token::AnyRun) => {
                    after_run = Some((tokens.clone(), text.clone()));
                    true
                }
                Some(token) => text.next().is_some_and(|character| token.accepts(character)),
                None if text.as_str().is_empty() => return true,
                None => false,
            };
            if !agreed {
                let Some((later_tokens, later_text)) = &mut after_run else { return false };
                if later_text.next().is_none() {
                    return false;
                }
                (tokens, text) = (later_tokens.clone(), later_text.clone());
            }
        }
    }
}

impl Token {
    fn accepts(&self, character: char) -> bool {
        match self {
            Self::Literal(literal) => *literal == character,
            Self::AnyOne | Self::AnyRun => true,
            Self::Set { negated, ranges } => {
                ranges.iter().any(|range| range.contains(&character)) != *negated
            }
        }
    }
}

/// Reads what follows a `[`, unless the set is never closed.
fn take_set(rest: &mut &[char]) -> Option<Token> {
    let negated = rest.first() == Some(&'!');
    let body = rest.get(usize::from(negated)..)?;
    // A `]` in first place is a member.
    let length = 1 + body.iter().skip(1).position(|character| *character == ']')?;
    let mut members = body.get(..length)?;
    *rest = body.get(length + 1..)?;

    let mut ranges = Vec::new();
    loop {
        let (range, after) = match members {
            [low, '-', high, after @ ..] => (*low..=*high, after),
            [single, after @ ..] => (*single..=*single, after),
            [] => return Some(Token::Set { negated, ranges }),
        };
        ranges.push(range);
        members = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_as_fnmatch_does() {
        let cases = [
            ("*", "", true),
            ("web*", "web/a\nb", true),
            ("web*", "Web1", false),
            ("*a*b", "xaxbxb", true),
            ("*a*b", "xaxbx", false),
            ("w?b", "wéb", true),
            ("web[1-3]", "web2", true),
            ("web[!1-3]", "web2", false),
            ("web[^1]", "web^", true),
            ("web[1,3]", "web,", true),
            ("[]]", "]", true),
            ("[!]]", "a", true),
            ("[]", "[]", true),
            ("[a-]", "-", true),
            ("[z-a]", "m", false),
            ("[!z-a]", "m", true),
            ("web[1", "web[1", true),
            (r"a\*", r"a\b", true),
            ("{a,b}", "a", false),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(Glob::new(pattern).matches(text), expected, "{pattern} on {text}");
        }
    }

    #[test]
    fn many_stars_do_not_explode() {
        assert!(!Glob::new(&("*a".repeat(50) + "b")).matches(&"a".repeat(500)));
    }

    #[test]
    fn only_a_pattern_without_wildcards_is_literal() {
        assert!(Glob::new("web[1.example.com").is_literal());
        assert!(["web*", "web?", "web[1]"].iter().all(|pattern| !Glob::new(pattern).is_literal()));
    }
}
