//! Python's versions and the requirements on them, as PEP 440 has them.

use std::sync::LazyLock;

use saltire_value::pattern::{Regex, python_regex};

static FORM: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let form = concat!(
        r"^v?(?:(\d+)!)?(\d+(?:\.\d+)*)",
        r"(?:[-_.]?(alpha|a|beta|b|preview|pre|rc|c)[-_.]?(\d*))?",
        r"(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?",
        r"(?:[-_.]?dev[-_.]?(\d*))?",
        r"(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$",
    );
    python_regex(form).ok()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// A development release that is of no other stage.
    Early,
    Alpha,
    Beta,
    Candidate,
    Final,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Text(String),
    Number(u64),
}

/// The order of the fields is that of versions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    /// The epoch, then the numbers without the zeros at their end.
    release: Vec<u64>,
    pub(crate) stage: Stage,
    serial: u64,
    post: Option<u64>,
    /// The highest number for a version that is no development release.
    dev: u64,
    local: Vec<Label>,
}

impl Version {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::parse_counting(text).map(|(version, _)| version)
    }

    /// Also gives how long its release was as written.
    fn parse_counting(text: &str) -> Option<(Self, usize)> {
        let text = text.trim().to_ascii_lowercase();
        let groups = FORM.as_ref()?.first(&text).ok()??;
        let part = |index: usize| text.get(groups.get(index)?.clone()?);
        let number = |index| part(index).map(|digits| digits.parse().unwrap_or(0));
        let numbers = part(1).or(Some("0")).into_iter().chain(part(2)?.split('.'));
        let mut release = numbers.map(|it| it.parse().ok()).collect::<Option<Vec<u64>>>()?;
        let length = release.len();
        while release.pop_if(|last| *last == 0).is_some() {}
        let (post, dev) = (number(5).or(number(6)), number(7));
        let stage = match part(3) {
            Some("a" | "alpha") => Stage::Alpha,
            Some("b" | "beta") => Stage::Beta,
            Some(_) => Stage::Candidate,
            None if dev.is_some() && post.is_none() => Stage::Early,
            None => Stage::Final,
        };
        let label =
            |it: &str| it.parse().map_or_else(|_| Label::Text(it.to_owned()), Label::Number);
        let local =
            part(8).into_iter().flat_map(|it| it.split(['-', '_', '.'])).map(label).collect();
        let (serial, dev) = (number(4).unwrap_or(0), dev.unwrap_or(u64::MAX));
        Some((Self { release, stage, serial, post, dev, local }, length))
    }

    pub(crate) fn is_prerelease(&self) -> bool {
        self.stage != Stage::Final || self.dev != u64::MAX
    }

    fn shares_start(&self, other: &Self, length: usize) -> bool {
        let number = |version: &Self, index| version.release.get(index).copied().unwrap_or(0);
        (0..length).all(|index| number(self, index) == number(other, index))
    }
}

/// One comparison, such as `>=1.2` or `==3.*`.
#[derive(Debug)]
pub(super) struct Specifier {
    operator: &'static str,
    text: String,
}

impl Specifier {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let operators = ["===", "==", "!=", "~=", "<=", ">=", "<", ">"];
        let operator = operators.into_iter().find(|operator| text.trim().starts_with(operator))?;
        let specifier = Self { operator, text: text.trim()[operator.len()..].trim().to_owned() };
        (operator == "===" || specifier.bound().is_some()).then_some(specifier)
    }

    fn bound(&self) -> Option<(Version, usize)> {
        Version::parse_counting(self.text.trim_end_matches(".*"))
    }

    pub(super) fn names_prerelease(&self) -> bool {
        self.operator != "!=" && self.bound().is_some_and(|(bound, _)| bound.is_prerelease())
    }

    pub(super) fn admits(&self, text: &str) -> bool {
        let Some((version, (bound, length))) = Version::parse(text).zip(self.bound()) else {
            return self.operator.starts_with("==") && text.eq_ignore_ascii_case(&self.text);
        };
        let public = Version { local: Vec::new(), ..version.clone() };
        let is_equal = match (self.text.ends_with(".*"), bound.local.is_empty()) {
            (true, _) => version.shares_start(&bound, length),
            (false, true) => public == bound,
            (false, false) => version == bound,
        };
        // `<2` does not mean 2's own pre-releases, nor `>2` its post-releases.
        let is_variant = |is_marked: fn(&Version) -> bool| {
            version.release == bound.release && is_marked(&version) && !is_marked(&bound)
        };
        match self.operator {
            "==" => is_equal,
            "!=" => !is_equal,
            "~=" => public >= bound && version.shares_start(&bound, length - 1),
            "<=" => public <= bound,
            ">=" => public >= bound,
            "<" => public < bound && !is_variant(Version::is_prerelease),
            ">" => public > bound && !is_variant(|it| it.post.is_some()),
            _ => text.eq_ignore_ascii_case(&self.text),
        }
    }
}
