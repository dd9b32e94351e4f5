//! Finding the pip that is meant, and asking it what there is.

use std::fs;
use std::path::Path;

use indexmap::IndexMap;
use saltire_value::{Map, Value, json, map, python};

use super::normalize;
use super::version::Version;
use crate::error::fail;
use crate::execution::cmd::{Finished, Program, is_executable, operand};
use crate::function::Kwargs;
use crate::{Context, Error, Result};

/// Versions by the normal forms of their projects' names.
pub(crate) type Packages = IndexMap<String, String>;

pub(crate) struct Pip<'a> {
    pub(super) context: &'a Context,
    pub(crate) user: Option<String>,
    program: Program<'a>,
}

/// The interpreter of an environment: `python` if it has one, or else the first that is numbered.
fn interpreter(folder: &Path) -> Option<String> {
    let bin = folder.join("bin");
    let is_numbered = |name: &String| {
        name.strip_prefix("python")
            .is_some_and(|rest| rest.chars().all(|it| it == '.' || it.is_ascii_digit()))
    };
    let names = fs::read_dir(&bin).into_iter().flatten().flatten();
    let mut names: Vec<_> = names
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(is_numbered)
        .collect();
    names.sort_by_key(|name| (name != "python", name != "python3", name.clone()));
    let mut paths =
        [folder.join("python")].into_iter().chain(names.iter().map(|name| bin.join(name)));
    paths.find(|path| is_executable(path)).map(|path| path.to_string_lossy().into_owned())
}

impl<'a> Pip<'a> {
    /// Takes `bin_env`, `user` and `env_vars`. What is left are options of `cmd.run_all`.
    pub(crate) fn new(context: &'a Context, mut given: Kwargs) -> Result<Self> {
        given.refuse("use_vt")?;
        let bin_env = given.take::<Option<String>>("bin_env")?.filter(|it| !it.is_empty());
        let user = given.take::<Option<String>>("user")?.filter(|it| !it.is_empty());
        let mut env = given.take::<Option<Map>>("env_vars")?.unwrap_or_default();
        env.extend(map! { "PIP_DISABLE_PIP_VERSION_CHECK" => "1" });
        let module = |python: &str| Program::new(context, python).args(["-m", "pip"]);
        let program = match bin_env.as_deref() {
            None => module("python3"),
            Some(folder) if Path::new(folder).is_dir() => {
                let Some(python) = interpreter(Path::new(folder)) else {
                    return fail(format!("Could not find a pip binary in virtualenv {folder}"));
                };
                env.insert("VIRTUAL_ENV", folder);
                module(&python)
            }
            Some(file) if !is_executable(Path::new(file)) => {
                return fail(format!("Access denied to {file}, could not find a pip binary"));
            }
            Some(file) if file.rsplit('/').next().is_some_and(|it| it.contains("python")) => {
                module(file)
            }
            Some(file) => Program::new(context, file),
        };
        given.0.remove("saltenv");
        let program = program.options(given.with("runas", user.clone()).0).env(env);
        Ok(Self { context, user, program })
    }

    pub(super) fn run(&self, words: impl IntoIterator<Item: AsRef<str>>) -> Result<Finished> {
        self.program.clone().args(words).run()
    }

    fn read(&self, words: &[&str]) -> Result<String> {
        let finished = self.run(words)?;
        if finished.succeeded() { Ok(finished.stdout) } else { fail(finished.complaint()) }
    }

    /// The entries of `pip list`.
    fn table(&self, options: &[&str]) -> Result<Vec<Value>> {
        let output = self.read(&[&["list", "--format=json"], options].concat())?;
        // Some versions follow it with notices.
        let line = output.lines().find(|line| line.starts_with('[')).unwrap_or(&output);
        match json::load(line).map_err(Error::during("pip gave invalid JSON"))? {
            Value::List(entries) => Ok(entries),
            other => fail(format!("pip gave a {} for its list", other.type_name())),
        }
    }

    pub(super) fn version(&self) -> Result<Option<String>> {
        let finished = self.run(["--version"])?;
        if !finished.succeeded() {
            return fail(format!("Could not find a `pip` binary: {}", finished.complaint()));
        }
        Ok(finished
            .stdout
            .strip_prefix("pip ")
            .and_then(|it| it.split(' ').next())
            .map(str::to_owned))
    }

    /// What is installed in the environment, or else in the folder `target`.
    pub(crate) fn packages(&self, target: Option<&str>) -> Result<Packages> {
        let entries =
            self.table(&target.iter().flat_map(|path| ["--path", path]).collect::<Vec<_>>())?;
        Ok(entries.iter().map(|it| (normalize(&field(it, "name")), field(it, "version"))).collect())
    }

    pub(crate) fn freeze(&self) -> Result<Vec<String>> {
        Ok(self.read(&["freeze", "--all"])?.lines().map(str::to_owned).collect())
    }

    /// The latest version, and its kind of file, for each package that has a later one.
    pub(crate) fn upgrades(&self) -> Result<Packages> {
        let latest =
            |it| format!("{} [{}]", field(it, "latest_version"), field(it, "latest_filetype"));
        Ok(self.table(&["--outdated"])?.iter().map(|it| (field(it, "name"), latest(it))).collect())
    }

    /// Upgrades these one at a time, so that one that fails holds up no other.
    pub(crate) fn upgrade(&self, names: &Packages) -> Result<Map> {
        let (old, mut comment, mut result) = (self.packages(None)?, String::new(), true);
        for name in names.keys() {
            let finished = self.run(["install", "--upgrade", "--", name])?;
            result &= finished.succeeded();
            comment += &finished.stderr;
        }
        let new = self.packages(None)?;
        let version =
            |packages: &Packages, name: &String| packages.get(name).cloned().unwrap_or_default();
        let changed = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name));
        let change =
            |name| (name, map! { "old" => version(&old, name), "new" => version(&new, name) });
        let changes: Map = changed.map(change).collect();
        Ok(map! { "changes" => changes, "result" => result, "comment" => comment })
    }

    /// A project's versions in the places that `sources` name, from the oldest. It needs pip 21.2.
    pub(crate) fn versions(
        &self,
        name: &str,
        sources: &[String],
    ) -> Result<Vec<(Version, String)>> {
        let program = self.program.clone().args(["index", "versions", "--pre"]).args(sources);
        let finished =
            program.args([operand("pkg", name)?]).option("ignore_retcode", true).run()?;
        if !finished.succeeded() && !finished.stderr.contains("No matching distribution") {
            return fail(finished.complaint());
        }
        let list = finished.stdout.lines().filter_map(|it| it.strip_prefix("Available versions: "));
        let parsed = |text: &str| Some((Version::parse(text)?, text.to_owned()));
        let mut versions: Vec<_> =
            list.flat_map(|list| list.split(", ")).filter_map(parsed).collect();
        versions.sort();
        Ok(versions)
    }
}

fn field(entry: &Value, name: &str) -> String {
    entry.get(name).map(python::str).unwrap_or_default()
}
