//! How much of each state is shown.

use saltire_value::python;

use super::Layout;
use super::entry::Entry;

/// Salt's `state_*` options. The default is Salt's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateDisplay {
    /// `state_output`, in lower case. As in Salt, only its start and an `_id` at its end count.
    pub mode: String,
    /// Whether to show the states that succeeded and changed nothing.
    pub verbose: bool,
    pub profile: bool,
    pub percentages: bool,
    pub compress_ids: bool,
    pub tabular: Tabular,
    /// For the mode `filter`: the results, such as `True`, whose states get one line.
    pub terse: Vec<String>,
    /// Likewise, those that get none.
    pub exclude: Vec<String>,
}

/// The form of a state's one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Tabular {
    #[default]
    No,
    Yes,
    Custom(Layout),
}

pub(super) enum Detail {
    Hidden,
    Terse,
    Full,
}

impl Default for StateDisplay {
    fn default() -> Self {
        Self {
            mode: "full".to_owned(),
            verbose: true,
            profile: true,
            percentages: false,
            compress_ids: false,
            tabular: Tabular::No,
            terse: Vec::new(),
            exclude: Vec::new(),
        }
    }
}

impl StateDisplay {
    pub(super) fn detail(&self, entry: &Entry, has_changes: bool) -> Detail {
        let is_clean = entry.result.is_truthy() && !has_changes;
        let mode = |start| self.mode.starts_with(start);
        let filters =
            |results: &[String]| mode("filter") && results.contains(&python::str(entry.result));
        if is_clean && !self.verbose {
            Detail::Hidden
        } else if mode("terse")
            || (mode("mixed") && !entry.has_failed())
            || (mode("changes") && is_clean)
            || filters(&self.terse)
        {
            Detail::Terse
        } else if filters(&self.exclude) {
            Detail::Hidden
        } else {
            Detail::Full
        }
    }

    pub(super) fn names_by_id(&self) -> bool {
        self.mode.ends_with("_id")
    }
}
