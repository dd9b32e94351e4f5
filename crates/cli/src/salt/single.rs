//! One job, sent to all its minions at once.

use std::time::Duration;

use saltire_client::Published;
use saltire_protocol::local::{Contact, Publish};
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use saltire_value::{Map, map};

use super::Salt;
use super::report::{self, NON_ZERO, nothing_matched, shown};
use super::tally::{Tally, names};
use crate::flags::{Failure, warn};

impl Salt {
    fn publish(&self, job: Publish) -> Result<(Jid, Published), Failure> {
        let published = self.client.publish(job)?;
        let Some(jid) = published.jid.clone() else {
            return Err(nothing_matched(&self.printer, &published.matched.missing));
        };
        self.sent.add(&jid);
        Ok((jid, published))
    }

    pub(super) fn publish_and_announce(&self, job: Publish) -> Result<(Jid, Published), Failure> {
        let (jid, published) = self.publish(job)?;
        if self.flags.verbose {
            let heading = format!("Executing job with jid {jid}");
            self.printer.line(format_args!("{heading}\n{}\n", "-".repeat(heading.len())))?;
        } else if self.flags.show_jid || self.config.show_jid {
            self.printer.line(format_args!("jid: {jid}"))?;
        }
        Ok((jid, published))
    }

    pub(super) fn send_and_leave(&self, job: Publish) -> Result<(), Failure> {
        let held_for = job.deliver_within.unwrap_or(job.timeout);
        let (jid, published) = self.publish(Publish { wait: false, ..job })?;
        self.printer.line(format_args!("Executed command with job ID: {jid}"))?;
        if self.printer.is_json() {
            self.printer.print(&map! { "jid" => &jid }.into(), None, 0)?;
        }
        self.name_absent(&published.matched.minions, held_for);
        report::all_known(&published.matched.missing)
    }

    /// The job is sent already, so nothing here may fail the command.
    fn name_absent(&self, minions: &[MinionId], held_for: Duration) {
        let contacts = match self.client.presence(&Target::list(minions)) {
            Ok((contacts, _)) => contacts,
            Err(error) => return tracing::debug!("Who is away is not known. {error}"),
        };
        let away = contacts.iter().filter(|it| matches!(it.contact, Contact::Away(_)));
        let away = names(away.map(|it| &it.minion));
        if !away.is_empty() {
            warn(format_args!(
                "Not connected: {away}. The job runs on them only if they are back within {} s \
                 (the timeout, or --deliver-within).",
                held_for.as_secs_f64()
            ));
        }
    }

    /// Prints each answer as it comes.
    pub(super) fn follow(&self, job: Publish) -> Result<(), Failure> {
        let runs_states = super::following::has_asked(&job);
        let (jid, published) = self.publish_and_announce(job)?;
        if !self.shows_silence() {
            report::name_unknown(&published.matched.missing);
        }
        let expected = published.matched.minions.len() + published.matched.missing.len();
        let line = self.progress_line(runs_states, expected);
        let mut tally = Tally::default();
        for answer in published {
            let answer = answer.inspect_err(|_| self.sent.report())?;
            tally.count(&answer);
            line.advance();
            if answer.result.is_ok() || self.shows_silence() {
                let result = shown(answer.result, &jid);
                let code = result.code();
                let data = map! { &answer.minion => result.value }.into();
                crate::progress::aside(|| self.printer.print(&data, result.out.as_deref(), code))?;
            }
        }
        drop(line);
        // Only the syndics could say that none of their minions matches.
        if tally.is_empty() {
            self.printer.line("No minions matched the target.")?;
            self.printer.print(&Map::new().into(), None, 0)?;
            return Err(report::no_return());
        }
        self.summarise(&tally, true)?;
        if tally.worst() == 0 { Ok(()) } else { Err(Failure::new(NON_ZERO)) }
    }
}
