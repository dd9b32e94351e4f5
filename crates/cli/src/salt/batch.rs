//! `--batch`, and `--static`, which is a batch that prints nothing until its end.

use std::collections::BTreeMap;

use saltire_client::{Batch, Batching, Step};
use saltire_protocol::MinionId;
use saltire_protocol::delivery::Absence;
use saltire_protocol::job::Command;
use saltire_protocol::local::Publish;
use saltire_value::{Value, map, python};

use super::Salt;
use super::report::{self, NO_MATCH, NON_ZERO, shown};
use super::tally::{Tally, names};
use crate::flags::{Failure, warn};

/// The results that `--static` holds back.
type Held = BTreeMap<MinionId, Value>;

impl Salt {
    pub(super) fn run_batch(&self, job: Publish, batching: Batching) -> Result<(), Failure> {
        let runs_states = super::following::has_asked(&job);
        let outputter = self.static_outputter(&job);
        let mut batch = self.client.batch(job, batching)?;
        if batch.targeted() == 0 {
            if self.flags.r#static {
                return Err(report::nothing_matched(&self.printer, &[]));
            }
            self.printer.line(format_args!("{NO_MATCH}\nNo minions matched the target."))?;
            return Err(report::no_return());
        }

        let line = self.progress_line(runs_states, batch.targeted());
        let (mut tally, mut held, mut failure) = (Tally::default(), Held::new(), None);
        while let Some(step) = batch.next() {
            match step {
                Ok(step) => {
                    if !matches!(step, Step::Sent { .. }) {
                        line.advance();
                    }
                    let shown =
                        crate::progress::aside(|| self.take_step(step, &mut tally, &mut held));
                    if let Err(error) = shown {
                        self.report_unfinished(&batch, false);
                        return Err(error);
                    }
                }
                Err(error) => failure = failure.or(Some(Failure::from(error))),
            }
        }
        drop(line);

        if self.flags.r#static {
            let results = held.iter_mut().map(|(minion, value)| (minion, std::mem::take(value)));
            self.printer.print(&Value::Map(results.collect()), outputter, 0)?;
        }
        self.summarise(&tally, false)?;
        self.report_unfinished(&batch, failure.is_none());
        match (failure, tally.worst()) {
            (Some(failure), _) => Err(failure),
            _ if self.sent.is_empty() => Err(report::no_return()),
            (None, 0) => Ok(()),
            (None, code) => Err(Failure::with_code(code, NON_ZERO)),
        }
    }

    /// What the minions ask for counts for nothing here, as in Salt.
    fn static_outputter(&self, job: &Publish) -> Option<&'static str> {
        let named = self.flags.output.output.as_ref().or(self.config.output.as_ref());
        let runs_states =
            matches!(&job.command, Command::Single { fun, .. } if fun.starts_with("state."));
        (runs_states || named.is_some_and(|name| name == "highstate")).then_some("highstate")
    }

    fn take_step(&self, step: Step, tally: &mut Tally, held: &mut Held) -> Result<(), Failure> {
        match step {
            Step::Unknown(minion) => {
                tally.count_silence(&minion, false);
                report::name_unknown(&[minion]);
            }
            Step::Down(minion, absence) => {
                tally.count_silence(&minion, absence.is_some());
                let notice = format!("Minion {minion} did not respond. No job will be sent.");
                if self.flags.r#static || !self.shows_silence() {
                    warn(notice);
                } else {
                    self.printer.line(notice)?;
                }
                let why = match absence {
                    Some(Absence { since, cause }) => {
                        format!("has been away since {since:.0}: {cause}")
                    }
                    None => "did not answer a ping in time".to_owned(),
                };
                warn(format_args!(
                    "{minion}: Minion did not return. The job was not sent, and will not run. \
                     The minion {why}."
                ));
            }
            Step::Sent { jid, minions } => {
                self.sent.add(&jid);
                if !self.flags.r#static {
                    let minions = python::repr(&minions.iter().collect());
                    self.printer.line(format_args!("\nExecuting run on {minions}\n"))?;
                } else if self.flags.show_jid || self.flags.verbose {
                    warn(format_args!("jid: {jid}"));
                }
            }
            Step::Answered { jid, answer } => {
                tally.count(&answer);
                if answer.result.is_err() && !self.shows_silence() {
                    return Ok(());
                }
                let result = shown(answer.result, &jid);
                if self.flags.r#static {
                    held.insert(answer.minion, result.value);
                } else {
                    let data = map! {
                        "retcode" => result.retcode, "jid" => &jid, &answer.minion => result.value,
                    };
                    self.printer.print(&data.into(), result.out.as_deref(), 0)?;
                }
            }
        }
        Ok(())
    }

    fn report_unfinished(&self, batch: &Batch, by_failhard: bool) {
        let (unanswered, unsent) = (names(batch.unanswered()), names(batch.unsent()));
        if !unanswered.is_empty() {
            warn(format_args!("The job may have run on: {unanswered}"));
            self.sent.report();
        }
        if !unsent.is_empty() {
            let cause = if by_failhard { " due to failhard" } else { "" };
            warn(format_args!("Batch run stopped{cause}. The job was not sent to: {unsent}"));
        }
    }
}
