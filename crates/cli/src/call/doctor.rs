//! `salt-call --doctor`.

use std::process::ExitCode;

use saltire_config::MinionConfig;
use saltire_minion::Finding;
use saltire_value::{Map, Value, map};

use crate::flags::{Failure, Printer};

/// Prints a line for each check as it ends, or with `as_data` all of them through the outputter.
pub fn run(config: &MinionConfig, printer: &Printer, as_data: bool) -> Result<ExitCode, Failure> {
    let (mut findings, mut printed) = (Vec::new(), Ok(()));
    saltire_minion::examine(config, |finding| {
        if !as_data && printed.is_ok() {
            let (word, text) =
                finding.outcome.as_ref().map_or_else(|it| ("FAIL", it), |it| ("ok", it));
            let line = format!("{word:<4}  {}  {:<16}  {text}", finding.subject, finding.check);
            printed = printer.line(printer.style().clean_line(&line));
        }
        findings.push(finding);
    })?;
    printed?;
    let is_healthy = findings.iter().all(|finding| finding.outcome.is_ok());
    if as_data {
        printer.print(&findings.into_iter().map(describe).collect::<Value>(), None, 0)?;
    }
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(Finding { subject, check, outcome }: Finding) -> Map {
    map! { "subject" => subject, "check" => check, "result" => outcome.is_ok(), "comment" => outcome.unwrap_or_else(|it| it) }
}
