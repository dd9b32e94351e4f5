use indexmap::IndexSet;
use ipnet::IpNet;
use saltire_value::pattern::{Glob, Regex, python_regex};
use saltire_value::traverse::{Comparison, DEFAULT_DELIMITER, DataPattern, PatternError};
use saltire_value::{Map, Value, python};

use crate::{Error, Target, TargetKind, compound, nodegroup, subnet};

/// What is known of one minion.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub id: &'a str,
    pub grains: &'a Map,
    pub pillar: &'a Map,
}

/// A target, compiled once to be tried on any number of minions.
#[derive(Debug)]
pub struct Matcher(Test);

#[derive(Debug)]
pub(crate) enum Test {
    Glob(Glob),
    Regex(Regex),
    List(IndexSet<String>),
    Grain(DataPattern),
    Pillar(DataPattern),
    Subnet(IpNet),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl Matcher {
    pub fn new(target: &Target, nodegroups: &Map) -> Result<Self, Error> {
        Test::new(target, nodegroups).map(Self)
    }

    /// A minion for which a pattern takes too many steps does not match, even under `not`.
    pub fn matches(&self, candidate: &Candidate) -> bool {
        self.0.passes(candidate).unwrap_or_else(|error| {
            tracing::warn!("{} is left out of a target: {error}", candidate.id);
            false
        })
    }

    /// Whether [`matches`](Self::matches) looks at grains or pillar.
    pub fn needs_data(&self) -> bool {
        self.0.has(&|test| matches!(test, Test::Grain(_) | Test::Pillar(_) | Test::Subnet(_)))
    }

    /// Whether it looks at the pillar.
    pub fn needs_pillar(&self) -> bool {
        self.0.has(&|test| matches!(test, Test::Pillar(_)))
    }

    /// The ids that match, each once, if the target simply names them.
    pub fn exact_ids(&self) -> Option<Vec<&str>> {
        match &self.0 {
            Test::Glob(glob) if glob.is_literal() => Some(vec![glob.as_str()]),
            Test::List(ids) => Some(ids.iter().map(String::as_str).collect()),
            _ => None,
        }
    }

    /// The ids that a list or an `L@` asks for, each once. Those under a `not` are left out.
    pub fn listed_ids(&self) -> Vec<&str> {
        IndexSet::<_>::from_iter(self.0.listed_ids()).into_iter().collect()
    }
}

impl Test {
    /// Compiles one word of a compound target.
    pub(crate) fn simple(target: &Target) -> Result<Self, Error> {
        Self::new(target, &Map::new())
    }

    fn new(target: &Target, nodegroups: &Map) -> Result<Self, Error> {
        let data = |comparison| {
            let word = target.text()?;
            DataPattern::new(
                word,
                target.delimiter.as_deref().unwrap_or(DEFAULT_DELIMITER),
                comparison,
            )
            .map_err(|cause| Error::Data { word: word.to_owned(), cause })
        };
        Ok(match target.kind {
            TargetKind::Glob => Self::Glob(Glob::new(target.text()?)),
            TargetKind::Pcre => Self::Regex(python_regex(target.text()?)?),
            TargetKind::List => Self::List(match &target.expression {
                Value::List(ids) => ids.iter().map(python::str).collect(),
                _ => {
                    target.text()?.split(',').filter(|id| !id.is_empty()).map(Into::into).collect()
                }
            }),
            TargetKind::Grain => Self::Grain(data(Comparison::Glob)?),
            TargetKind::GrainPcre => Self::Grain(data(Comparison::Regex)?),
            TargetKind::Pillar => Self::Pillar(data(Comparison::Glob)?),
            TargetKind::PillarPcre => Self::Pillar(data(Comparison::Regex)?),
            TargetKind::PillarExact => Self::Pillar(data(Comparison::Exact)?),
            TargetKind::Ipcidr => Self::Subnet(subnet::parse(target.text()?)?),
            TargetKind::Nodegroup | TargetKind::Compound => {
                compound::parse(&nodegroup::expand(target, nodegroups)?)?
            }
        })
    }

    fn passes(&self, candidate: &Candidate) -> Result<bool, PatternError> {
        let unless_one_is = |decisive: bool, tests: &[Self]| {
            let mut outcomes = tests.iter().map(|test| test.passes(candidate));
            outcomes.find(|outcome| *outcome != Ok(!decisive)).unwrap_or(Ok(!decisive))
        };
        Ok(match self {
            Self::Glob(glob) => glob.matches(candidate.id),
            Self::Regex(regex) => regex.matches_start(candidate.id)?,
            Self::List(ids) => ids.contains(candidate.id),
            Self::Grain(pattern) => pattern.matches(candidate.grains)?,
            Self::Pillar(pattern) => pattern.matches(candidate.pillar)?,
            Self::Subnet(network) => subnet::holds_host(network, candidate.grains),
            Self::Not(test) => !test.passes(candidate)?,
            Self::All(tests) => unless_one_is(false, tests)?,
            Self::Any(tests) => unless_one_is(true, tests)?,
        })
    }

    fn has(&self, is_wanted: &impl Fn(&Self) -> bool) -> bool {
        match self {
            Self::Not(test) => test.has(is_wanted),
            Self::All(tests) | Self::Any(tests) => tests.iter().any(|test| test.has(is_wanted)),
            simple => is_wanted(simple),
        }
    }

    fn listed_ids(&self) -> Vec<&str> {
        match self {
            Self::List(ids) => ids.iter().map(String::as_str).collect(),
            Self::All(tests) | Self::Any(tests) => {
                tests.iter().flat_map(Self::listed_ids).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, map};

    use super::*;
    use crate::TargetKind::*;

    fn compile(kind: TargetKind, expression: impl Into<Value>) -> Result<Matcher, Error> {
        Matcher::new(&Target::new(kind, expression), &map! { "front" => list!["web1", "web2"] })
    }

    fn takes(matcher: &Matcher, id: &str) -> bool {
        let grains = map! {
            "os" => "Debian",
            "osfullname" => "Debian GNU/Linux",
            "ipv4" => list!["127.0.0.1", "192.0.2.7"],
            "ipv6" => list!["2001:db8::7"],
        };
        let pillar = map! { "site" => map! { "a:b" => "east" } };
        matcher.matches(&Candidate { id, grains: &grains, pillar: &pillar })
    }

    #[test]
    fn each_kind_takes_and_leaves() {
        let cases = [
            (Glob, "web?", "web"),
            (Pcre, r"w.b\d", "eb1"),
            (List, "db1,web1", "web10,web"),
            (Grain, "os:deb*", "os:deb"),
            (GrainPcre, "os:deb", "os:bian"),
            (Pillar, "site:a:*", "os:*"),
            (PillarPcre, "site:a.b", "site:b"),
            (PillarExact, "site:a:b", "site:a*"),
            (Ipcidr, "192.0.2.7", "192.0.2.70"),
            (Ipcidr, "192.0.2.0/255.255.255.0", "192.0.2.128/0.0.0.127"),
            (Ipcidr, "2001:DB8::/32", "::1"),
            (Compound, "web* and G@os:Debian", "web* and not N@front"),
            (Compound, "web1 or a and b", "( web1 or a ) and b"),
            (Compound, "* not db*", "not web1 and db*"),
            (Compound, "I|@site|a:b|east", "X@web1"),
            (Compound, "( S@192.0.2.0/24 ) not ( E@db or L@a,b )", "(web1)"),
        ];
        for (kind, taking, leaving) in cases {
            assert!(takes(&compile(kind, taking).unwrap(), "web1"), "{taking}");
            assert!(!takes(&compile(kind, leaving).unwrap(), "web1"), "{leaving}");
        }
        assert!(takes(&compile(Nodegroup, "front").unwrap(), "web2"));
        assert!(takes(&compile(Compound, list!["G@osfullname:Debian GNU*"]).unwrap(), "a"));
    }

    #[test]
    fn a_target_can_have_its_own_delimiter() {
        let target = Target { delimiter: Some("|".into()), ..Target::new(Pillar, "site|a:b|east") };
        assert!(takes(&Matcher::new(&target, &Map::new()).unwrap(), "web1"));
    }

    /// Salt takes a bad word for false, so that `not` turns a typo into the whole fleet.
    #[test]
    fn a_bad_expression_is_an_error_that_names_the_word() {
        let cases = [
            ("and a", "'and': expected a target in its place"),
            ("a or", "'or': expected a target after it"),
            ("not not a", "'not': expected a target in its place"),
            ("a b", "'b': expected 'and' or 'or' before it"),
            ("( a or b)", "'(': it is never closed"),
            ("a )", "')': it closes nothing"),
            ("not G@os", "'os': expected a key and a value, separated by ':'"),
            ("not P@os:(", "'(' is not a valid regular expression"),
            ("not S@192.0.2.1/24", "'192.0.2.1/24': the network's address has host bits set"),
            ("not S@web1", "'web1': expected an IP address"),
            ("E@*", "'*' is not a valid regular expression"),
            ("R@%cluster", "'R@%cluster': range and resource targets are not supported"),
            ("N@back", "no nodegroup 'back'"),
            (" ", "empty"),
            (&"( ".repeat(10_000), "nests too deeply"),
        ];
        for (expression, expected) in cases {
            let error = compile(Compound, expression).unwrap_err().to_string();
            assert!(error.contains(expected), "{expression}: {error}");
        }
        assert_eq!(compile(Glob, list!["a"]).unwrap_err(), Error::WrongType("list"));
    }

    #[test]
    fn a_runaway_pattern_matches_nobody_even_when_negated() {
        assert!(!takes(&compile(Compound, r"not E@(a|aa)+\1b").unwrap(), &"a".repeat(80)));
    }

    #[test]
    fn the_master_learns_what_a_target_needs_and_names() {
        assert_eq!(compile(Glob, "web1").unwrap().exact_ids(), Some(vec!["web1"]));
        assert_eq!(compile(List, "b,a,,b").unwrap().exact_ids(), Some(vec!["b", "a"]));
        assert_eq!(compile(Nodegroup, "front").unwrap().exact_ids(), Some(vec!["web1", "web2"]));
        assert_eq!(compile(Glob, "web*").unwrap().exact_ids(), None);

        let by_id = compile(Compound, "L@a,b or c or L@b not L@d").unwrap();
        assert_eq!((by_id.listed_ids(), by_id.exact_ids()), (vec!["a", "b"], None));
        assert!(!by_id.needs_data());
        assert!(compile(Compound, "a or not S@::1").unwrap().needs_data());
    }
}
