//! What a case comes to: command lines, and looks at the files that they left.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use saltire_value::{Map, Value, json, python};
use sha2::{Digest, Sha256};

use super::case::Case;

/// The folder, under the node's root, in which state cases make their changes.
pub const WORK: &str = "work";

pub enum Step {
    Shell(String),
    /// A command line that prints states' results as JSON.
    States(String),
    ShowWork,
}

impl Case {
    pub fn steps(&self) -> Vec<Step> {
        let mut steps: Vec<_> = self.before.all().iter().cloned().map(Step::Shell).collect();
        if self.template.is_some() {
            let render = "slsutil.renderer salt://case.jinja default_renderer=jinja";
            steps.push(Step::Shell(format!("salt-call --local --out=json {render}")));
        }
        if self.sls.is_some() {
            let args = self.args.as_deref().unwrap_or_default();
            let apply =
                |mode| format!("salt-call --local --out=json state.apply case {mode}{args}");
            steps.extend([Step::States(apply("test=True ")), Step::ShowWork]);
            steps.extend([Step::States(apply("")), Step::States(apply("")), Step::ShowWork]);
        }
        steps.extend(self.run.all().iter().cloned().map(Step::Shell));
        steps
    }
}

/// Each state's result on a few lines, in the order of the run, without what the clock decides.
pub fn summarise(stdout: &str) -> String {
    let Ok(Value::Map(document)) = json::load(stdout) else { return stdout.to_owned() };
    let results = document.get("local").and_then(Value::as_map);
    let Some(results) =
        results.filter(|results| results.values().all(|one| one.get("result").is_some()))
    else {
        return stdout.to_owned();
    };
    let mut results: Vec<_> = results.iter().collect();
    results.sort_by_key(|(_, result)| result.get("__run_num__").and_then(Value::as_int));
    let mut text = String::new();
    for (tag, result) in results {
        let Value::Map(mut fields) = sorted(result) else { continue };
        for timed in ["start_time", "duration"] {
            fields.entry(timed.into()).and_modify(|value| *value = value.type_name().into());
        }
        let long: Map = ["comment", "changes"]
            .into_iter()
            .filter_map(|key| Some((key, fields.remove(key)?)))
            .collect();
        text += &format!("{}\n  {}\n", python::str(tag), json::dump(&fields.into()));
        text.extend(
            long.iter()
                .map(|(key, value)| format!("  {}: {}\n", python::str(key), json::dump(value))),
        );
    }
    text
}

/// Salt builds its results in a different order in each function, and no outputter keeps it.
fn sorted(value: &Value) -> Value {
    match value {
        Value::Map(map) => {
            let mut map: Map =
                map.iter().map(|(key, value)| (key.clone(), sorted(value))).collect();
            map.sort_by_cached_key(|key, _| python::str(key));
            map.into()
        }
        Value::List(items) => items.iter().map(sorted).collect(),
        scalar => scalar.clone(),
    }
}

/// All that lies under `folder`: kinds, modes, owners and contents.
pub fn show_folder(folder: &Path, prefix: &str) -> String {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let show = |path: &Path| {
        let name = format!("{prefix}{}", path.file_name().unwrap().to_string_lossy());
        let metadata = path.symlink_metadata().unwrap();
        let access =
            format!("{:o} {}:{}", metadata.mode() & 0o7777, metadata.uid(), metadata.gid());
        if metadata.is_symlink() {
            format!("{name} {access} -> {}\n", path.read_link().unwrap().display())
        } else if metadata.is_dir() {
            format!("{name}/ {access}\n{}", show_folder(path, &format!("{name}/")))
        } else if metadata.is_file() {
            let content = match String::from_utf8(fs::read(path).unwrap()) {
                Ok(text) => python::repr(&text.into()),
                Err(binary) => format!("sha256 {}", hex::encode(Sha256::digest(binary.as_bytes()))),
            };
            format!("{name} {access} {content}\n")
        } else {
            format!("{name} {access} special\n")
        }
    };
    paths.iter().map(|path| show(path)).collect()
}
