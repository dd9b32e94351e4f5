//! Replays the cases whose format `cases/record.py` describes.

use std::fs;
use std::rc::Rc;

use saltire_value::{Map, Value as Data, json, map, python};

use super::{Files, render};
use crate::{Environment, Options, Session};

fn source(line: &str) -> String {
    line.replace('¶', "\n").replace('␍', "\r").replace('␉', "\t")
}

fn object(text: &str) -> Map {
    json::load(text).unwrap().into_map().unwrap()
}

fn options(settings: &Map) -> Options {
    let mut options = Options::default();
    for (name, value) in settings {
        let (text, flag) = (python::str(value), value.is_truthy());
        match name.as_str().unwrap() {
            "block_start_string" => options.block_start_string = text,
            "block_end_string" => options.block_end_string = text,
            "variable_start_string" => options.variable_start_string = text,
            "variable_end_string" => options.variable_end_string = text,
            "comment_start_string" => options.comment_start_string = text,
            "comment_end_string" => options.comment_end_string = text,
            "line_statement_prefix" => options.line_statement_prefix = Some(text),
            "line_comment_prefix" => options.line_comment_prefix = Some(text),
            "newline_sequence" => options.newline_sequence = text,
            "trim_blocks" => options.trim_blocks = flag,
            "lstrip_blocks" => options.lstrip_blocks = flag,
            "keep_trailing_newline" => options.keep_trailing_newline = flag,
            "allow_undefined" => options.allow_undefined = flag,
            unknown => panic!("unknown option {unknown}"),
        }
    }
    options
}

fn outcome(session: &Session, template: &str) -> Map {
    match render(session, template) {
        Ok(output) => map! { "output" => output },
        Err(error) => {
            let places = error.trace().iter().map(|at| format!("{}:{}", at.template, at.line));
            map! {
                "error" => format!("{:?}", error.kind()),
                "message" => error.message(),
                "trace" => places.collect::<Data>(),
            }
        }
    }
}

/// For each case, how it differs from its record, if it does.
fn replay(environment: &Rc<Environment>, cases: &str) -> Vec<Option<String>> {
    let (mut variables, mut settings, mut files) = (Map::new(), Map::new(), Files::default());
    let mut differences = Vec::new();
    let mut lines = cases.lines().filter(|line| !line.is_empty());
    while let Some(line) = lines.next() {
        match line.split_once(' ') {
            Some(("##", _)) => {}
            Some(("@variables", rest)) => variables = object(rest),
            Some(("@options", rest)) => settings = object(rest),
            Some(("@file", rest)) => {
                let (name, text) = rest.split_once(' ').unwrap();
                files.0.insert(name.into(), source(text));
            }
            _ => {
                let record = lines.next().and_then(|next| next.strip_prefix("=> "));
                let record = record.unwrap_or_else(|| panic!("not recorded: {line}"));
                let session =
                    Session::new(environment.clone(), options(&settings), Rc::new(files.clone()));
                for (name, value) in &variables {
                    session.set_global(name.as_str().unwrap(), value.into());
                }
                let actual = outcome(&session, &source(line));
                let agrees =
                    object(record).iter().all(|(key, value)| actual.get(key) == Some(value));
                let actual = json::dump(&actual.into());
                differences.push(
                    (!agrees).then(|| format!("{line}\n  Jinja2: {record}\n  ours:   {actual}")),
                );
            }
        }
    }
    differences
}

#[test]
fn every_case_comes_out_as_in_jinja2() {
    let environment = Rc::new(Environment::default());
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let texts = paths.filter(|path| path.extension().is_some_and(|extension| extension == "txt"));
    let all: Vec<_> =
        texts.flat_map(|path| replay(&environment, &fs::read_to_string(path).unwrap())).collect();
    assert!(all.len() >= 400, "only {} cases were found", all.len());
    let differences: Vec<_> = all.into_iter().flatten().collect();
    assert!(
        differences.is_empty(),
        "{}\n{} cases differ",
        differences.join("\n"),
        differences.len()
    );
}
