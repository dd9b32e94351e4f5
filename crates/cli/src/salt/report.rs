//! What the operator is told beside the results: notices and the summary.

use saltire_protocol::delivery::State;
use saltire_protocol::job::{Return, Verdict};
use saltire_protocol::{Jid, MinionId};
use saltire_value::Map;

use super::Salt;
use super::tally::Tally;
use crate::flags::{Failure, Printer, warn};

pub const NON_ZERO: &str = "ERROR: Minions returned with non-zero exit code";
pub const NO_MATCH: &str =
    "No minions matched the target. No command was sent, no jid was assigned.";

pub fn no_return() -> Failure {
    Failure::with_code(2, "ERROR: No return received")
}

/// Says that nothing was sent, with an empty result for whatever reads stdout.
pub fn nothing_matched(printer: &Printer, unknown: &[MinionId]) -> Failure {
    name_unknown(unknown);
    let printed = printer.line(NO_MATCH).and_then(|()| printer.print(&Map::new().into(), None, 0));
    printed.err().unwrap_or_else(no_return)
}

/// Names the ids in a list that are no minion's.
pub fn name_unknown(ids: &[MinionId]) {
    for id in ids {
        warn(format_args!("Unknown minion '{id}': no key is accepted for this id."));
    }
}

/// Such ids fail the command, even if all went well for the others.
pub fn all_known(unknown: &[MinionId]) -> Result<(), Failure> {
    name_unknown(unknown);
    if unknown.is_empty() {
        Ok(())
    } else {
        Err(Failure::new("ERROR: The target lists unknown minions"))
    }
}

/// A result, or a verdict in the form of one.
pub fn shown(result: Result<Return, Verdict>, jid: &Jid) -> Return {
    result.unwrap_or_else(|verdict| {
        let mut text = verdict.to_string();
        if let Verdict::NoResult { state, .. } = verdict
            && !matches!(state, State::Withheld(_) | State::Interrupted | State::Returned)
        {
            text += &format!("\nIf it answers later, see: salt-run jobs.lookup_jid {jid}");
        }
        Return { out: Some("no_return".into()), ..Return::failure(text) }
    })
}

impl Salt {
    pub(super) fn shows_silence(&self) -> bool {
        self.flags.show_timeout || self.config.show_timeout && !self.flags.hide_timeout
    }

    /// Where Salt would print no summary, one that was asked for goes to stderr.
    pub(super) fn summarise(&self, tally: &Tally, on_stdout: bool) -> Result<(), Failure> {
        let asked = self.flags.cli_summary || self.flags.progress;
        let summary = || tally.summary(self.flags.verbose);
        if on_stdout && self.flags.output.output.is_none() && (asked || self.config.cli_summary) {
            self.printer.line(summary())?;
        } else if asked {
            warn(summary());
        }
        Ok(())
    }
}
