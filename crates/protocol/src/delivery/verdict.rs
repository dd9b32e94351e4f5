//! What an operator is told about a minion that has not answered.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Closure, Standing, State};
use crate::MinionId;

/// Since when a minion has not been connected, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Absence {
    pub since: Timestamp,
    pub cause: String,
}

/// Why a minion's result is not here, and whether the job can still run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The target lists this id, but no key is accepted for it.
    NoSuchMinion,
    NoResult {
        state: State,
        /// For a job that is still offered, until when.
        held_until: Option<Timestamp>,
        absence: Option<Absence>,
        /// What the minion said when it could not write its journal.
        trouble: Option<String>,
    },
    /// A syndic has not said whom the job is for.
    NoAccount { syndic: MinionId, standing: Standing, held_until: Option<Timestamp> },
}

impl Verdict {
    /// A verdict that has nothing to add to the state.
    pub fn of(state: State) -> Self {
        Self::NoResult { state, held_until: None, absence: None, trouble: None }
    }

    pub fn absence(&self) -> Option<&Absence> {
        match self {
            Self::NoResult { absence, .. }
            | Self::NoAccount { standing: Standing { absence, .. }, .. } => absence.as_ref(),
            Self::NoSuchMinion => None,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Scripts look for these words.
        f.write_str("Minion did not return. ")?;
        let (state, held_until, absence, trouble) = match self {
            Self::NoResult { state, held_until, absence, trouble } => {
                (state, held_until, absence, trouble)
            }
            Self::NoAccount { syndic, standing, held_until } => {
                return write_gap(f, syndic, standing, *held_until);
            }
            Self::NoSuchMinion => {
                return f.write_str(
                    "[Unknown minion]\nNo key is accepted for this id. The job will not run.",
                );
            }
        };
        let headline = match (state, absence) {
            (State::Interrupted, _) => "Interrupted",
            (State::Withheld(Closure::Cancelled), _) => "Cancelled",
            (_, Some(_)) => "Not connected",
            (State::Waiting | State::Withheld(_), None) => "Not delivered",
            (_, None) => "No response",
        };
        writeln!(f, "[{headline}]")?;
        match (state, held_until) {
            (State::Waiting, Some(until)) => {
                write!(f, "The job is held, and runs if the minion is back by {until:.0}, unless it is a Salt one.")
            }
            (State::Waiting, None) => f.write_str(
                "The job was not delivered. It was also broadcast, so it may have run if this is \
                 a Salt minion. That is settled when the minion is back.",
            ),
            (State::Sent(_), _) => f.write_str(
                "The job was sent, but is not confirmed: it may have run. That is settled when \
                 the minion answers.",
            ),
            (State::Running(_), _) => {
                f.write_str("The job has started. Its result is stored when it comes.")
            }
            (State::Returned, _) => {
                f.write_str("The job has run. `job_cache` is off, so its result is gone.")
            }
            (State::Interrupted, _) => f.write_str(
                "The job started, and then its process was killed or its host died. It is not run again.",
            ),
            (State::Withheld(_), _) => f.write_str(
                "The job was not delivered, and will not run. It is safe to send again.",
            ),
            (State::Broadcast, _) => f.write_str(
                "The job was broadcast, and a Salt minion does not confirm: it may have run. It is \
                 not sent again.",
            ),
            (State::Unknown, _) => f.write_str(
                "The job may have run, and no more can be found out. It is not sent again.",
            ),
        }?;
        if let Some(Absence { since, cause }) = absence {
            write!(f, "\nThe minion has been away since {since:.0}: {cause}.")?;
        }
        trouble.iter().try_for_each(|it| write!(f, "\nThe minion cannot write its journal: {it}."))
    }
}

fn write_gap(
    f: &mut fmt::Formatter<'_>,
    syndic: &MinionId,
    Standing { state, absence }: &Standing,
    held_until: Option<Timestamp>,
) -> fmt::Result {
    writeln!(f, "[{}]", if absence.is_some() { "Not connected" } else { "No response" })?;
    write!(f, "The syndic {syndic} has not said which minions beneath it the job is for. ")?;
    match (state, held_until) {
        (State::Waiting, Some(until)) => write!(f, "The job is held for it until {until:.0}."),
        (State::Withheld(_), _) => {
            f.write_str("The job was not delivered, and will not go that way.")
        }
        (State::Waiting | State::Sent(_), _) => {
            f.write_str("The job may have run there. That is settled when the syndic answers.")
        }
        _ => f.write_str("The job may have run there. It is not sent again."),
    }?;
    absence.iter().try_for_each(|Absence { since, cause }| {
        write!(f, "\nThe syndic has been away since {since:.0}: {cause}.")
    })
}
