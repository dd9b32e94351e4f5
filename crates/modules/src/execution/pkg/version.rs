//! The order of versions, and the requirements that states put on them.

use std::cmp::Ordering;

use saltire_value::pattern::Glob;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    Dpkg,
    Rpm,
}

impl Scheme {
    /// `None` if either cannot be a version.
    pub(super) fn compare(self, left: &str, right: &str, ignore_epoch: bool) -> Option<Ordering> {
        let [left, right] =
            [left, right].map(|it| if ignore_epoch { without_epoch(it) } else { it });
        match self {
            Self::Dpkg => dpkg(left.trim(), right.trim()),
            Self::Rpm => Some(rpm(left, right)),
        }
    }

    pub(super) fn is_at_least(self, left: &str, right: &str) -> bool {
        self.compare(left, right, false).is_some_and(Ordering::is_ge)
    }
}

pub(super) fn without_epoch(version: &str) -> &str {
    version.split_once(':').map_or(version, |(_, rest)| rest)
}

/// Takes the leading characters that pass `test` off `text`.
fn take<'a>(text: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

/// A number of any length, in a form that sorts.
fn take_number<'a>(text: &mut &'a str) -> (usize, &'a str) {
    let digits = take(text, |c| c.is_ascii_digit()).trim_start_matches('0');
    (digits.len(), digits)
}

fn dpkg(left: &str, right: &str) -> Option<Ordering> {
    if left.is_empty() || right.is_empty() {
        return Some(left.len().cmp(&right.len()));
    }
    let (left, right) = (dpkg_parts(left)?, dpkg_parts(right)?);
    Some(left.0.cmp(&right.0).then(dpkg_part(left.1, right.1)).then(dpkg_part(left.2, right.2)))
}

/// The epoch, the upstream version and the revision.
fn dpkg_parts(version: &str) -> Option<(u32, &str, &str)> {
    let (epoch, rest) = version.split_once(':').unwrap_or(("0", version));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, "0"));
    let is_whole = !upstream.is_empty() && !revision.is_empty() && !rest.contains([' ', '\t']);
    is_whole.then_some((epoch.parse().ok()?, upstream, revision))
}

fn dpkg_part(mut left: &str, mut right: &str) -> Ordering {
    // A tilde sorts before the end, letters after it, and everything else after letters.
    let weight = |byte: u8| match byte {
        b'~' => -1,
        letter if letter.is_ascii_alphabetic() => i32::from(letter),
        other => i32::from(other) + 256,
    };
    let is_text = |c: char| !c.is_ascii_digit();
    let mut order = Ordering::Equal;
    while order.is_eq() && !(left.is_empty() && right.is_empty()) {
        let ours = take(&mut left, is_text).bytes().map(weight).chain([0]);
        let theirs = take(&mut right, is_text).bytes().map(weight).chain([0]);
        order = ours.cmp(theirs).then(take_number(&mut left).cmp(&take_number(&mut right)));
    }
    order
}

/// A version without a release equals any release of itself.
fn rpm(left: &str, right: &str) -> Ordering {
    let (left, right) = (rpm_parts(left), rpm_parts(right));
    let compare = |left, right| rpm_segments(left).cmp(&rpm_segments(right));
    let has_releases = !left.2.is_empty() && !right.2.is_empty();
    let releases = if has_releases { compare(left.2, right.2) } else { Ordering::Equal };
    left.0.cmp(&right.0).then(compare(left.1, right.1)).then(releases)
}

/// The epoch, the version and the release.
fn rpm_parts(version: &str) -> (u64, &str, &str) {
    let (epoch, rest) = version.split_once(':').unwrap_or(("0", version));
    let (version, release) = rest.split_once('-').unwrap_or((rest, ""));
    (epoch.parse().unwrap_or(0), version, release)
}

/// In the order in which they sort.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'a> {
    Tilde,
    End,
    Caret,
    Letters(&'a str),
    Number((usize, &'a str)),
}

fn rpm_segments(mut text: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    while let Some(first) = text.chars().next() {
        if first.is_ascii_digit() {
            segments.push(Segment::Number(take_number(&mut text)));
        } else if first.is_ascii_alphabetic() {
            segments.push(Segment::Letters(take(&mut text, |c| c.is_ascii_alphabetic())));
        } else {
            segments.extend((first == '~').then_some(Segment::Tilde));
            segments.extend((first == '^').then_some(Segment::Caret));
            text = &text[first.len_utf8()..];
        }
    }
    segments.push(Segment::End);
    segments
}

/// Longer ones come first. Each has the orders that satisfy it.
const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("==", EQUAL),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    (">=", AT_LEAST),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">", &[Ordering::Greater]),
    ("<", &[Ordering::Less]),
    ("=", EQUAL),
];
const EQUAL: &[Ordering] = &[Ordering::Equal];
const AT_LEAST: &[Ordering] = &[Ordering::Greater, Ordering::Equal];

/// Conditions on a version that must all hold, such as `1.2*` or `>=1.2,<2`.
pub(crate) struct Requirement<'a> {
    conditions: Vec<(&'static [Ordering], &'a str)>,
    ignore_epoch: Option<bool>,
}

impl<'a> Requirement<'a> {
    pub(crate) fn new(text: &'a str, ignore_epoch: Option<bool>) -> Self {
        let condition = |text: &'a str| {
            let split = |(sign, orders): (&str, _)| Some((orders, text.strip_prefix(sign)?.trim()));
            OPERATORS.into_iter().find_map(split).unwrap_or((EQUAL, text))
        };
        let conditions = text.split(',').map(str::trim).filter(|text| !text.is_empty());
        Self { conditions: conditions.map(condition).collect(), ignore_epoch }
    }

    /// Has a single version stand for itself and all that are newer.
    pub(crate) fn or_newer(mut self) -> Self {
        if let Some(version) = self.single() {
            self.conditions = vec![(AT_LEAST, version)];
        }
        self
    }

    /// The version, or the glob, if that is all there is to it.
    pub(super) fn single(&self) -> Option<&'a str> {
        match self.conditions[..] {
            [(EQUAL, version)] => Some(version),
            _ => None,
        }
    }

    pub(crate) fn is_met_by(&self, scheme: Scheme, version: &str) -> bool {
        self.conditions.iter().all(|&(orders, wanted)| {
            let is_range = orders.contains(&Ordering::Less) != orders.contains(&Ordering::Greater);
            let ignore_epoch = self.ignore_epoch.unwrap_or(!is_range && !wanted.contains(':'));
            let order = scheme.compare(version, wanted, ignore_epoch);
            order.is_some_and(|order| orders.contains(&order))
                || (orders == EQUAL && Glob::new(wanted).matches(version))
        })
    }
}
