//! Salt's own packages, on a host where Saltire's have taken their place.

use crate::Result;
use crate::execution::pkg::Provider;
use crate::states::Report;

const STAND_INS: [(&str, &str); 5] = [
    ("salt", "saltire-common"),
    ("salt-common", "saltire-common"),
    ("salt-master", "saltire-master"),
    ("salt-minion", "saltire-minion"),
    ("salt-syndic", "saltire-master"),
];

/// What a state has asked for, and must not bring back at any version.
pub(super) struct StandIns(Vec<String>);

impl StandIns {
    /// Takes those packages out of `desired`.
    pub(super) fn among<T>(
        provider: &dyn Provider,
        desired: &mut Vec<T>,
        name_of: fn(&T) -> &str,
    ) -> Result<Self> {
        let mut remarks = Vec::new();
        for (salts, ours) in STAND_INS {
            if desired.iter().any(|it| name_of(it) == salts) && provider.installed()?.contains(ours)
            {
                desired.retain(|it| name_of(it) != salts);
                remarks.push(format!("{salts} is provided by {ours}, and is left as it is"));
            }
        }
        Ok(Self(remarks))
    }

    /// The whole report, for a state that asks for nothing else.
    pub(super) fn alone(&self, rest: &[impl Sized]) -> Option<Report> {
        (rest.is_empty() && !self.0.is_empty()).then(|| Report::success(self.0.join("\n")))
    }

    pub(super) fn mention_in(self, mut report: Report) -> Report {
        report.comment.extend(self.0.iter().flat_map(|remark| ["\n", remark]));
        report
    }
}
