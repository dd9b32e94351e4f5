use saltire_output::{Outputter, Style};
use saltire_value::{Map, map};

use crate::execution::cmd::Finished;
use crate::{Error, Result};

/// What came of running a package manager. One that fails may still have changed something.
#[derive(Default)]
pub(crate) struct Transaction {
    pub(crate) changes: Map,
    /// A sentence, and the details.
    trouble: Option<(&'static str, Map)>,
}

impl Transaction {
    /// `summary` is used only if there are errors.
    pub(super) fn new(changes: Map, summary: &'static str, errors: Vec<String>) -> Self {
        let trouble = (!errors.is_empty()).then(|| (summary, map! { "errors" => errors }));
        Self { changes, trouble }
    }

    pub(super) fn of_upgrade(changes: Map, output: Finished) -> Self {
        let summary = "Problem encountered upgrading packages";
        let trouble = (output.retcode != 0).then(|| (summary, map! { "result" => output }));
        Self { changes, trouble }
    }

    /// Why it failed, if it did, without the changes.
    pub(crate) fn failure(&self) -> Option<String> {
        self.trouble.clone().map(|(summary, details)| explain(summary, details))
    }

    /// The changes, or an error that shows them.
    pub(crate) fn into_result(self) -> Result<Map> {
        let Some((summary, mut details)) = self.trouble else { return Ok(self.changes) };
        details.insert("changes", self.changes);
        Err(Error::Execution(explain(summary, details)))
    }
}

fn explain(summary: &str, details: Map) -> String {
    let details = Outputter::Nested.render(&details.into(), 0, &Style::default());
    format!("{summary}. Additional info follows:\n\n{}", details.trim_end())
}
