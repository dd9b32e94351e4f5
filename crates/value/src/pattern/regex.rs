use std::ops::Range;
use std::sync::OnceLock;

use super::Flags;
use super::translate::translate;

const BACKTRACK_LIMIT: usize = 1_000_000;
/// Each place where a match fails to start counts as a step, and a whole file has many.
const BACKTRACK_LIMIT_IN_FILES: usize = 200_000_000;

/// A regular expression in Python's syntax.
#[derive(Clone, Debug)]
pub struct Regex {
    source: String,
    names: Vec<Option<String>>,
    compiled: fancy_regex::Regex,
    /// The same without empty matches, which is tried wherever one was just found.
    not_empty: OnceLock<Option<Box<fancy_regex::Regex>>>,
}

/// Where a whole match lies, then each group that took part in it.
pub type Groups = Vec<Option<Range<usize>>>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegexError {
    #[error("'{pattern}' is not a valid regular expression: {cause}")]
    Invalid { pattern: String, cause: String },
    #[error("the regular expression '{pattern}' takes too many steps to match")]
    TooCostly { pattern: String },
    #[error("'{replacement}' is not a valid replacement: {cause}")]
    Replacement { replacement: String, cause: String },
    #[error("the replacements add more than the limit of {0} bytes")]
    TooMuch(usize),
}

/// Python's `re.compile`.
pub fn python_regex(pattern: &str) -> Result<Regex, RegexError> {
    compile(pattern, Flags::default(), BACKTRACK_LIMIT)
}

/// Python's `re.escape`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if matches!(character, ' ' | '\t'..='\r') || r"()[]{}?*+-|^$\.&~#".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn compile(pattern: &str, flags: Flags, limit: usize) -> Result<Regex, RegexError> {
    let invalid = |cause| RegexError::Invalid { pattern: pattern.to_owned(), cause };
    let (translation, names) = translate(pattern, flags).map_err(invalid)?;
    let compiled = fancy_regex::RegexBuilder::new(&translation)
        .backtrack_limit(limit)
        .build()
        .map_err(|error| match error {
            // Its position counts in the translation, which the user never saw.
            fancy_regex::Error::ParseError(_, cause) => invalid(cause.to_string()),
            other => invalid(other.to_string()),
        })?;
    Ok(Regex { source: pattern.to_owned(), names, compiled, not_empty: OnceLock::new() })
}

impl Regex {
    /// Python's `re.compile` with flags, and with steps enough to search a large file.
    pub fn with_flags(pattern: &str, flags: Flags) -> Result<Self, RegexError> {
        compile(pattern, flags, BACKTRACK_LIMIT_IN_FILES)
    }

    /// The name, if any, of each group from the first on.
    pub(super) fn group_names(&self) -> &[Option<String>] {
        &self.names
    }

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

    /// The groups of the first match, as Python's `re.search` finds it.
    pub fn first(&self, text: &str) -> Result<Option<Groups>, RegexError> {
        self.groups_from(&self.compiled, text, 0)
    }

    /// The groups of every match, as Python's `re.finditer` finds them.
    pub fn all(&self, text: &str) -> impl Iterator<Item = Result<Groups, RegexError>> {
        let mut previous = None;
        std::iter::from_fn(move || {
            let found = match &previous {
                None => self.first(text),
                Some(Range { start, end }) if start == end => self.after_empty(text, *end),
                Some(Range { end, .. }) => self.groups_from(&self.compiled, text, *end),
            };
            if let Ok(Some(groups)) = &found {
                previous.clone_from(&groups[0]);
            }
            found.transpose()
        })
    }

    fn after_empty(&self, text: &str, at: usize) -> Result<Option<Groups>, RegexError> {
        let Some(next) = text[at..].chars().next() else { return Ok(None) };
        let not_empty = self.not_empty.get_or_init(|| {
            let mut builder = fancy_regex::RegexBuilder::new(&format!(r"\G(?:{})", self.compiled));
            builder.backtrack_limit(BACKTRACK_LIMIT).find_not_empty(true).build().ok().map(Box::new)
        });
        match not_empty {
            Some(regex) if let Some(groups) = self.groups_from(regex, text, at)? => {
                Ok(Some(groups))
            }
            _ => self.groups_from(&self.compiled, text, at + next.len_utf8()),
        }
    }

    fn groups_from(
        &self,
        regex: &fancy_regex::Regex,
        text: &str,
        at: usize,
    ) -> Result<Option<Groups>, RegexError> {
        let found = regex.captures_from_pos(text, at).map_err(|_| self.too_costly())?;
        let groups = 0..=self.names.len();
        Ok(found.map(|found| groups.map(|group| Some(found.get(group)?.range())).collect()))
    }

    fn too_costly(&self) -> RegexError {
        RegexError::TooCostly { pattern: self.source.clone() }
    }

    fn leftmost(&self, text: &str) -> Result<Option<usize>, RegexError> {
        Ok(self.compiled.find(text).map_err(|_| self.too_costly())?.map(|found| found.start()))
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
