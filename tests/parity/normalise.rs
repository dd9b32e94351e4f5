//! The only ways in which output may be changed before it is compared.

use fancy_regex::Regex;
use nix::unistd::{Uid, User};
use serde::{Deserialize, Serialize};

use super::run::{MINIONS, ROOT};
use crate::support::{Fleet, Node};

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Root,
    Port,
    User,
    Jid,
    Pid,
    Time,
    Fingerprint,
    Arrival,
    Place,
}

const JID: &str = r"\b20\d{18}\b";
const TIME: &str = r"\b\d{4}(-\d\d-\d\d[T ]|, \w{3} \d\d )\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?";
/// What stands between a key and its value, in any outputter.
const THEN: &str = r#"["']?:\s+["']?"#;

pub fn apply(rules: &[Rule], text: &str, fleet: &Fleet, node: &Node) -> String {
    rules.iter().fold(text.to_owned(), |text, rule| match rule {
        Rule::Root => text
            .replace(node.root().to_str().unwrap(), ROOT)
            .replace(fleet.path().to_str().unwrap(), "@FLEET@"),
        Rule::Port => {
            let (publish, request) = (fleet.publish_port().number, fleet.request_port().number);
            let text = replace(&text, &format!(r"\b{publish}\b"), "@PUBLISH_PORT@");
            replace(&text, &format!(r"\b{request}\b"), "@REQUEST_PORT@")
        }
        Rule::User => {
            let user = User::from_uid(Uid::effective()).unwrap().unwrap().name;
            replace(
                &text,
                &format!(r"([Uu]ser{THEN}){}\b", fancy_regex::escape(&user)),
                "${1}@USER@",
            )
        }
        Rule::Jid => replace(&text, JID, "@JID@"),
        Rule::Pid => replace(&text, &format!(r"(pid{THEN})\d+"), "${1}@PID@"),
        Rule::Time => replace(&text, TIME, "@TIME@"),
        Rule::Fingerprint => replace(&text, r"\b([0-9a-f]{2}:){15,}[0-9a-f]{2}\b", "@FINGERPRINT@"),
        Rule::Place => replace(&text, r#"\\n  (in salt://|Did you mean )(?:[^"\\]|\\.)*"#, ""),
        Rule::Arrival => in_order_of_minions(&text),
    })
}

/// Why this transcript could never be replayed on another host, if that is plain to see.
pub fn unfit_to_record(transcript: &str) -> Option<&'static str> {
    if transcript.contains("/tmp/saltire-") {
        Some("it shows the scratch folder, so it needs the rule `root`")
    } else if ["CLI Example", ".. code-block::", ".. versionadded::"]
        .iter()
        .any(|it| transcript.contains(it))
    {
        Some("it shows Salt's own help text, which is not ours to keep")
    } else {
        transcript.contains("/site-packages/").then_some("it shows where Salt is installed")
    }
}

fn replace(text: &str, pattern: &str, with: &str) -> String {
    Regex::new(pattern).unwrap().replace_all(text, with).into_owned()
}

/// Sorts each run of neighbouring answers by minion, and leaves all else in place.
fn in_order_of_minions(text: &str) -> String {
    // An answer starts at the margin, perhaps after a colour, and runs to the next line that does.
    let margin = Regex::new(r"^(\x1b\[[\d;]*m)*[^\s}\]\x1b-]").unwrap();
    let mut blocks: Vec<String> = Vec::new();
    for line in text.split_inclusive('\n') {
        match blocks.last_mut() {
            Some(block) if line != "\n" && !margin.is_match(line).unwrap() => *block += line,
            _ => blocks.push(line.to_owned()),
        }
    }
    for run in blocks.chunk_by_mut(|a, b| minion_of(a).is_some() && minion_of(b).is_some()) {
        run.sort_by_key(|block| minion_of(block));
    }
    blocks
        .iter()
        .map(|block| static_json_in_order(block).unwrap_or_else(|| block.clone()))
        .collect()
}

/// The minion whose id is the first word of `block`.
fn minion_of(block: &str) -> Option<&'static str> {
    let first_word = Regex::new(r#"^(?:\x1b\[[\d;]*m|[\s{"'])*(\w+)"#).unwrap();
    let word = first_word.captures(block).unwrap()?.get(1)?.as_str();
    MINIONS.iter().map(|(id, _)| *id).find(|id| *id == word)
}

/// Sorts the entries of one JSON document that holds several minions' answers.
fn static_json_in_order(block: &str) -> Option<String> {
    const ENTRY: &str = ",\n    \"";
    let inside = block.strip_prefix("{\n    \"")?.strip_suffix("\n}\n")?;
    let mut entries: Vec<_> = inside.split(ENTRY).collect();
    entries.sort_by_key(|entry| minion_of(entry));
    let all_are_answers = entries.iter().all(|entry| minion_of(entry).is_some());
    all_are_answers.then(|| format!("{{\n    \"{}\n}}\n", entries.join(ENTRY)))
}

#[test]
fn only_the_order_of_arrival_is_forgotten() {
    for (arrived, sorted) in [
        ("web1:\n    b\n\n    a\n", "web1:\n    b\n\n    a\n"),
        ("jid: 1\nweb1:\n- b\n- a\ndb1: x\n\nend\n", "jid: 1\ndb1: x\nweb1:\n- b\n- a\n\nend\n"),
        ("web1: b\nweb1: a\ndb1: c\n", "db1: c\nweb1: b\nweb1: a\n"),
        (
            "{\n    \"web1\": 1\n}\n{\n    \"db1\": 2\n}\n",
            "{\n    \"db1\": 2\n}\n{\n    \"web1\": 1\n}\n",
        ),
        ("{\n    \"web1\": 1,\n    \"db1\": 2\n}\n", "{\n    \"db1\": 2,\n    \"web1\": 1\n}\n"),
        ("{\n    \"b\": 1,\n    \"a\": 2\n}\n", "{\n    \"b\": 1,\n    \"a\": 2\n}\n"),
    ] {
        assert_eq!(in_order_of_minions(arrived), sorted);
    }
}
