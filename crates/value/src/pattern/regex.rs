use super::translate::translate;

const BACKTRACK_LIMIT: usize = 1_000_000;

/// A regular expression in Python's syntax.
#[derive(Clone, Debug)]
pub struct Regex {
    source: String,
    compiled: fancy_regex::Regex,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegexError {
    #[error("'{pattern}' is not a valid regular expression: {cause}")]
    Invalid { pattern: String, cause: String },
    #[error("the regular expression '{pattern}' takes too many steps to match")]
    TooCostly { pattern: String },
}

/// Python's `re.compile`.
pub fn python_regex(pattern: &str) -> Result<Regex, RegexError> {
    let invalid = |cause| RegexError::Invalid { pattern: pattern.to_owned(), cause };
    let compiled = fancy_regex::RegexBuilder::new(&translate(pattern).map_err(invalid)?)
        .backtrack_limit(BACKTRACK_LIMIT)
        .build()
        .map_err(|error| match error {
            // Its position counts in the translation, which the user never saw.
            fancy_regex::Error::ParseError(_, cause) => invalid(cause.to_string()),
            other => invalid(other.to_string()),
        })?;
    Ok(Regex { source: pattern.to_owned(), compiled })
}

impl Regex {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Python's `re.match`: whether `text` begins with a match.
    pub fn matches_start(&self, text: &str) -> Result<bool, RegexError> {
        Ok(self.leftmost(text)? == Some(0))
    }

    /// Python's `re.search`: whether there is a match anywhere in `text`.
    pub fn search(&self, text: &str) -> Result<bool, RegexError> {
        Ok(self.leftmost(text)?.is_some())
    }

    fn leftmost(&self, text: &str) -> Result<Option<usize>, RegexError> {
        match self.compiled.find(text) {
            Ok(found) => Ok(found.map(|found| found.start())),
            Err(_) => Err(RegexError::TooCostly { pattern: self.source.clone() }),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn match_is_anchored_at_the_start_only() {
        let regex = python_regex("b|web").unwrap();
        assert_eq!(regex.matches_start("web1"), Ok(true));
        assert_eq!(regex.matches_start("db1"), Ok(false));
        assert_eq!(regex.search("db1"), Ok(true));
    }

    #[test]
    fn the_syntax_is_pythons() {
        let cases = [
            ("a$", "a\n", true),
            ("a$", "a\n\n", false),
            ("(?m)a$", "a\nb", true),
            (r"a\Z", "a\n", false),
            ("a{,2}b", "aab", true),
            ("a{x}", "a{x}", true),
            ("a{}", "a{}", true),
            (r"\<a\>", "<a>", true),
            ("[[:digit:]]", "1", false),
            ("[[:digit:]]", "d]", true),
            ("[a&&b]", "&", true),
            ("[]-a]", "^", true),
            (r"[\d-]+\Z", "1-2", true),
            (r"[\b]", "\u{8}", true),
            (r"\101\0\x41\u00e9", "A\0Aé", true),
            (r"(?P<x>a)(b)(?P=x)\2", "abab", true),
            ("(a)?(?(1)b|c)", "c", true),
            ("(?x) a b # comment", "ab", true),
            ("(?x)[ ]", " ", true),
            ("(?i)WEB(?-i:a)", "weba", true),
            ("(?i)WEB(?-i:a)", "webA", false),
            (r"\w", "é", true),
            (r"(?a)\w", "é", false),
            ("a(?#note)+b", "aab", true),
            ("a*+a", "aaa", false),
            ("(?!db).*", "db1", false),
        ];
        for (pattern, text, expected) in cases {
            let matched = python_regex(pattern).unwrap().matches_start(text);
            assert_eq!(matched, Ok(expected), "{pattern} on {text:?}");
        }
    }

    #[test]
    fn what_python_refuses_is_refused() {
        let patterns = r"* a** (a a) [a [z-a] \p{L} \h a\ (?<x>a) a(?i) \1 (?P=x) a{2,1} [\d-z]";
        for pattern in patterns.split(' ') {
            assert!(python_regex(pattern).is_err(), "{pattern}");
        }
        assert_eq!(
            python_regex("*web").unwrap_err().to_string(),
            "'*web' is not a valid regular expression: nothing to repeat at position 0"
        );
    }

    #[test]
    fn runaway_backtracking_is_an_error() {
        let outcome = python_regex(r"(a|aa)+\1b").unwrap().search(&"a".repeat(80));
        assert!(matches!(outcome, Err(RegexError::TooCostly { .. })), "{outcome:?}");
    }

    proptest! {
        #[test]
        fn escaped_text_matches_itself(text in "[ -~é\n]{0,12}") {
            let escape = |c: char| if c.is_alphanumeric() { c.into() } else { format!("\\{c}") };
            let pattern: String = text.chars().map(escape).collect();
            prop_assert_eq!(python_regex(&pattern).unwrap().matches_start(&text), Ok(true));
        }
    }
}
