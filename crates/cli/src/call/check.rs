//! `salt-call --check-tree`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use saltire_check::{Finding, Report, Site, Verdict};
use saltire_value::{Map, Value, map};

use super::flags::Flags;
use crate::flags::{Failure, Printer};

/// The exit code when there is no report, as 1 says that something is unsupported.
const NOT_CHECKED: u8 = 2;

pub(super) fn run(flags: &Flags) -> Result<ExitCode, Failure> {
    let not_checked = |error| Failure::with_code(NOT_CHECKED, error);
    let site = Site::load(&flags.common.config_dir, flags.overrides()?).map_err(not_checked)?;
    let printer = Printer::new(&flags.output, site.minion())?;
    let report = site.check().map_err(not_checked)?;
    if flags.output.output.is_some() {
        printer.print(&as_data(&report).into(), None, 0)?;
    } else {
        let lines =
            as_lines(&report).into_iter().map(|line| printer.style().clean_line(&line) + "\n");
        printer.write(&lines.collect::<String>())?;
    }
    Ok(u8::from(count(&report, Verdict::Unsupported) > 0).into())
}

fn count(report: &Report, verdict: Verdict) -> usize {
    report.findings.iter().filter(|finding| finding.verdict == verdict).count()
}

fn names(folders: &[PathBuf]) -> Vec<String> {
    folders.iter().map(|folder| folder.display().to_string()).collect()
}

/// The worst comes last, where it stays on the screen.
fn as_lines(report: &Report) -> Vec<String> {
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|finding| finding.verdict);
    let mut lines: Vec<_> = findings.into_iter().map(as_line).collect();
    lines.push(String::new());
    for (tree, folders) in [("States", &report.file_roots), ("Pillar", &report.pillar_roots)] {
        let folders =
            if folders.is_empty() { "none".to_owned() } else { names(folders).join(", ") };
        lines.push(format!("{tree}: {folders}"));
    }
    let [native, python, undecided, unsupported] = Verdict::ALL.map(|it| count(report, it));
    lines.push(format!(
        "{native} native, {python} needing Python, {undecided} undecided, {unsupported} unsupported"
    ));
    lines
}

fn as_line(Finding { file, line, kind, name, function, verdict, note }: &Finding) -> String {
    let mut text = format!("{}:{line}: {} {}", file.display(), verdict.as_str(), kind.as_str());
    let name = Some(name).filter(|name| !name.is_empty());
    for (before, part) in [(" ", name), (" of ", function.as_ref()), (": ", note.as_ref())] {
        part.iter().for_each(|part| _ = write!(text, "{before}{part}"));
    }
    text
}

fn as_data(report: &Report) -> Map {
    let finding = |it: &Finding| {
        map! {
            "file" => it.file.display().to_string(),
            "line" => it.line,
            "verdict" => it.verdict.as_str(),
            "kind" => it.kind.as_str(),
            "name" => &it.name,
            "function" => it.function.as_ref(),
            "note" => it.note.as_ref(),
        }
    };
    let counts = Verdict::ALL.map(|verdict| (verdict.as_str(), count(report, verdict)));
    map! {
        "file_roots" => names(&report.file_roots),
        "pillar_roots" => names(&report.pillar_roots),
        "counts" => Map::from_iter(counts),
        "findings" => report.findings.iter().map(finding).collect::<Value>(),
    }
}
