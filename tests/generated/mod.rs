//! Templates and YAML documents, generated from a seed, must come out as they do in Salt.
//!
//! `oracle.py` makes the cases and asks Salt. Set `SEED` to try others.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_render::{CallError, File, Functions, Renderer, Source, Tree};
use saltire_value::{Map, Value, from_value, map, python, yaml};
use serde::Deserialize;

use crate::support::{Implementation, Invocation, available};

const SEED: &str = "3008";
const MOST_SHOWN: usize = 40;

#[test]
fn templates_render_as_in_salt() {
    compare("templates", 3000, render);
}

#[test]
fn yaml_is_written_as_in_salt() {
    compare("values", 2000, render);
}

#[test]
fn yaml_is_read_as_in_salt() {
    compare("documents", 10_000, |text, _, _| {
        yaml::load(text).map(|data| python::repr(&data)).map_err(|error| error.to_string())
    });
}

#[derive(Deserialize)]
struct Batch {
    variables: Map,
    /// Each source, and what Salt made of it unless it failed.
    cases: Vec<(String, Option<String>)>,
}

fn compare(kind: &str, count: usize, ours: fn(&str, &Map, &Renderer) -> Result<String, String>) {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let seed = std::env::var("SEED").unwrap_or(SEED.into());
    let Batch { variables, cases } = ask_salt(&[kind, &seed, &count.to_string()], folder.path());
    let accepted = cases.iter().filter(|(_, outcome)| outcome.is_some()).count();
    assert!(cases.len() == count && accepted > count / 2, "Salt accepted only {accepted} cases");

    let renderer = renderer(folder.path());
    let differences = Vec::from_iter(cases.iter().filter_map(|(source, salt)| {
        let ours = ours(source, &variables, &renderer);
        let agrees = ours.as_ref().ok() == salt.as_ref();
        (!agrees).then(|| format!("{source:?}\n  Salt: {salt:?}\n  ours: {ours:?}"))
    }));
    let shown = differences[..differences.len().min(MOST_SHOWN)].join("\n");
    assert!(differences.is_empty(), "{shown}\n{} differ with SEED={seed}", differences.len());
}

fn ask_salt(arguments: &[&str], folder: &Path) -> Batch {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let output = Invocation::new(Implementation::REFERENCE.path("python"), folder)
        .args([repository.join("tests/generated/oracle.py")])
        .args(arguments)
        .env("PYTHONPATH", repository.join("crates/jinja/cases"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .run();
    from_value(output.success().json()).unwrap()
}

fn renderer(folder: &Path) -> Rc<Renderer> {
    let root = folder.display().to_string();
    let config =
        Arc::new(MinionConfig::load(folder, map! { "id" => "solo", "root_dir" => root }).unwrap());
    let host = Rc::new(Host(folder.into()));
    Renderer::new(config, Arc::default(), Arc::default(), host.clone(), host)
}

fn render(text: &str, variables: &Map, renderer: &Renderer) -> Result<String, String> {
    let file = File { local: "case".into(), content: text.into() };
    let source = Source { saltenv: "base", path: "case", file: &file };
    renderer.render_text("jinja", &source, variables).map_err(|error| error.to_string())
}

/// The files that the oracle left in a folder, and no functions.
struct Host(PathBuf);

impl Tree for Host {
    fn environments(&self) -> Result<Vec<String>, String> {
        Ok(vec!["base".into()])
    }

    fn list(&self, _: &str) -> Result<Vec<String>, String> {
        Ok(Vec::new())
    }

    fn read(&self, _: &str, path: &str) -> Result<Option<File>, String> {
        let local = self.0.join(path);
        Ok(fs::read(&local).ok().map(|content| File { local, content }))
    }
}

impl Functions for Host {
    fn has(&self, _: &str) -> bool {
        false
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn call(&self, name: &str, _: Vec<Value>, _: Map) -> Result<Value, CallError> {
        Err(CallError::Failed(format!("'{name}' is not available")))
    }
}
