//! What Salt did, kept in a file beside the cases.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use saltire_value::{Value, json, to_value};
use sha2::{Digest, Sha256};

use super::case::{Case, Suite};

pub const RECORD: &str = "cargo test --test system parity::record -- --ignored";

const HEADING: &str = "\n=== ";

pub struct Recording<'a> {
    suite: &'a Suite,
    /// By heading.
    transcripts: HashMap<String, String>,
}

impl<'a> Recording<'a> {
    pub fn load(suite: &'a Suite) -> Self {
        let text = fs::read_to_string(path(suite)).unwrap_or_default();
        let sections = text.split(HEADING).skip(1).filter_map(|section| section.split_once('\n'));
        Self { suite, transcripts: sections.map(|(key, text)| (key.into(), text.into())).collect() }
    }

    /// Nothing, if the case has changed since it was recorded.
    pub fn get(&self, case: &Case) -> Option<&str> {
        self.transcripts.get(&self.heading(case)).map(String::as_str)
    }

    pub fn insert(&mut self, case: &Case, transcript: String) {
        self.transcripts.insert(self.heading(case), transcript);
    }

    pub fn save(&self) {
        let section = |case| Some(format!("{HEADING}{}\n{}", self.heading(case), self.get(case)?));
        let sections: String = self.suite.cases.iter().filter_map(section).collect();
        if sections.is_empty() {
            fs::remove_file(path(self.suite)).ok();
        } else {
            let salt = self.suite.oracle();
            let banner = format!("Recorded from {salt} by `{RECORD}`. Do not edit.\n");
            fs::write(path(self.suite), banner + &sections).unwrap();
        }
    }

    /// The case's name, and a digest of all that goes into it.
    fn heading(&self, case: &Case) -> String {
        let Suite { setup, config, minion_config, files, normalise, .. } = self.suite;
        let shared = to_value(&(setup, config, minion_config, files, normalise)).unwrap();
        // Without the fields that are not set, so that adding a field leaves recordings valid.
        let own = to_value(case).unwrap().into_map().unwrap().into_iter();
        let own = Value::Map(own.filter(|(_, value)| value.is_truthy()).collect());
        let digest = Sha256::digest(json::dump(&vec![shared, own].into()));
        format!("{} [{}]", case.name, hex::encode(&digest[..4]))
    }
}

fn path(suite: &Suite) -> PathBuf {
    suite.path.with_extension("recorded")
}
