//! What `iptables-save` prints.

use indexmap::IndexMap;
use saltire_value::{Map, map};

use crate::execution::push_under;
use crate::system::words;

/// The options that Salt knows by another name than the one that is printed.
const RENAMED: [(&str, &str); 15] = [
    ("-p", "protocol"),
    ("-s", "source"),
    ("-d", "destination"),
    ("-j", "jump"),
    ("-g", "goto"),
    ("-i", "in-interface"),
    ("-o", "out-interface"),
    ("-f", "fragment"),
    ("-m", "match"),
    ("--sport", "source_port"),
    ("--dport", "destination_port"),
    ("--sports", "source-ports"),
    ("--dports", "destination-ports"),
    ("--src-cc", "source-country"),
    ("--dst-cc", "destination-country"),
];

pub(crate) struct Chain {
    pub(crate) policy: String,
    counters: String,
    /// Each without its `-A` and the chain's name.
    rules: Vec<String>,
}

/// The chains of each table.
pub(crate) struct Listing(IndexMap<String, IndexMap<String, Chain>>);

impl Listing {
    pub(super) fn parse(text: &str) -> Self {
        let mut tables = IndexMap::<String, IndexMap<String, Chain>>::new();
        for line in text.lines() {
            if let Some(table) = line.strip_prefix('*') {
                tables.insert(table.to_owned(), IndexMap::new());
            }
            let Some((_, chains)) = tables.last_mut() else { continue };
            if let Some([name, policy, counters @ ..]) =
                line.strip_prefix(':').map(words).as_deref()
            {
                let (policy, counters) = ((*policy).to_owned(), counters.concat());
                chains.insert((*name).to_owned(), Chain { policy, counters, rules: Vec::new() });
            } else if let Some(rest) = line.strip_prefix("-A ") {
                let (name, rule) = rest.split_once(' ').unwrap_or((rest, ""));
                chains.entry(name.to_owned()).and_modify(|chain| chain.rules.push(rule.to_owned()));
            }
        }
        Self(tables)
    }

    pub(crate) fn chain(&self, table: &str, name: &str) -> Option<&Chain> {
        self.0.get(table)?.get(name)
    }

    /// Whether a chain is built in, or a rule leads to it.
    pub(crate) fn is_in_use(&self, table: &str, name: &str) -> bool {
        let ends = [format!("-j {name}"), format!("-g {name}")];
        let mut rules = self.0.get(table).into_iter().flatten().flat_map(|(_, chain)| &chain.rules);
        self.chain(table, name).is_some_and(|chain| chain.policy != "-")
            || rules.any(|rule| ends.iter().any(|end| rule.ends_with(end)))
    }

    /// Every rule, with its table and its chain. Only within a chain does their order count.
    pub(super) fn rules(&self) -> IndexMap<(&str, &str), &[String]> {
        let chains = self.0.iter().flat_map(|(table, chains)| {
            chains.iter().map(move |(name, it)| ((table.as_str(), name.as_str()), &it.rules[..]))
        });
        chains.filter(|(_, rules)| !rules.is_empty()).collect()
    }

    pub(super) fn describe(&self) -> Map {
        let table = |chains: &IndexMap<String, Chain>| -> Map {
            chains.iter().map(|(name, chain)| (name, chain.describe())).collect()
        };
        self.0.iter().map(|(name, chains)| (name, table(chains))).collect()
    }
}

impl Chain {
    pub(super) fn length(&self) -> usize {
        self.rules.len()
    }

    fn describe(&self) -> Map {
        let (packets, bytes) =
            self.counters.trim_matches(['[', ']']).split_once(':').unwrap_or(("0", "0"));
        let rules: Vec<_> = self.rules.iter().map(|rule| options(rule)).collect();
        let commented =
            |rule: &Map| Some((rule.get("comment")?.as_list()?.first()?.clone(), rule.clone()));
        let by_comment: Map = rules.iter().filter_map(commented).collect();
        map! {
            "policy" => &self.policy,
            "packet count" => packets,
            "byte count" => bytes,
            "rules" => rules,
            "rules_comment" => by_comment,
        }
    }
}

/// Each option of a rule, with a value for each time that it occurs. A `!` goes into the value.
fn options(rule: &str) -> Map {
    let mut words = shlex::split(rule).unwrap_or_default().into_iter().peekable();
    let mut options = Map::new();
    while words.peek().is_some() {
        let mut value = Vec::from_iter(words.next_if(|word| word == "!"));
        let option = words.next().unwrap_or_default();
        // Free text may start with a dash.
        value.extend(words.next_if(|_| option == "--comment" || option.ends_with("-prefix")));
        while let Some(word) = words.next_if(|word| word != "!" && !word.starts_with('-')) {
            value.push(word);
        }
        let renamed = RENAMED.iter().find(|(printed, _)| *printed == option);
        let name = renamed.map_or(option.trim_start_matches('-'), |(_, name)| name);
        push_under(&mut options, name, value.join(" "));
    }
    options
}
