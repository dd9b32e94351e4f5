//! `salt -d` and `sys.doc`: the minions' help texts, merged and shown once.

use std::collections::BTreeMap;

use saltire_protocol::job::Command;
use saltire_protocol::local::Publish;
use saltire_value::{Value, map, python};

use super::Salt;
use super::report::{NON_ZERO, shown};
use crate::flags::{Failure, warn};

const FUNCTION: &str = "sys.doc";

/// The command line that `-d` stands for.
pub fn words(mut words: Vec<String>) -> Result<Vec<String>, Failure> {
    if words.is_empty() {
        words.push("*".into());
    }
    if words.get(1).is_none_or(|function| function != FUNCTION) {
        words.insert(1, FUNCTION.into());
    }
    if words.len() > 3 {
        return Err(Failure::usage("-d takes a target, and at most one module or function"));
    }
    Ok(words)
}

pub fn are_wanted(command: &Command) -> bool {
    matches!(command, Command::Single { fun, .. } if fun == FUNCTION)
}

impl Salt {
    /// One minion's help will do, so this fails only if none gives any.
    pub(super) fn show_docs(&self, job: Publish) -> Result<(), Failure> {
        let (jid, published) = self.publish_and_announce(job)?;
        let mut docs = None;
        for answer in published {
            let answer = answer?;
            match shown(answer.result, &jid).value {
                Value::Map(texts) => {
                    let docs = docs.get_or_insert_with(BTreeMap::new);
                    for (function, text) in texts.into_iter().filter(|(_, text)| text.is_truthy()) {
                        docs.entry(python::str(&function)).or_insert(text);
                    }
                }
                fault => warn(format_args!("{}: {}", answer.minion, python::repr(&fault))),
            }
        }
        for (function, text) in docs.ok_or_else(|| Failure::new(NON_ZERO))? {
            if self.flags.output.output.is_some() || self.printer.is_json() {
                self.printer.print(&map! { function => text }.into(), None, 0)?;
            } else {
                let entry = format!("{function}:\n{}\n", python::str(&text));
                self.printer.line(self.printer.style().clean_text(&entry))?;
            }
        }
        Ok(())
    }
}
