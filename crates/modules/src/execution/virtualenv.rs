//! Python's virtual environments, made by `virtualenv` or by the module `venv`.

use std::path::Path;

use saltire_value::{Map, Value, python};

use crate::error::{fail, warn_unused};
use crate::execution::cmd::{Finished, Program, operand};
use crate::files::tree;
use crate::function::{Function, Items, Kwargs, Parameters};
use crate::{Context, Error, Result, function, functions, system};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        create,
        get_site_packages,
        get_distribution_path,
        get_resource_path,
        get_resource_content
    ]
}

#[derive(Parameters)]
pub(crate) struct Creation {
    venv_bin: Option<String>,
    #[default(false)]
    system_site_packages: bool,
    #[default(false)]
    distribute: bool,
    #[default(false)]
    pub(crate) clear: bool,
    python: Option<String>,
    extra_search_dir: Items,
    never_download: Option<bool>,
    prompt: Option<String>,
    #[default(false)]
    pip: bool,
    symlinks: Option<bool>,
    upgrade: Option<bool>,
    pub(crate) user: Option<String>,
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

fn is_interpreter(program: &str) -> bool {
    let name = program.rsplit('/').next().unwrap_or_default().to_lowercase();
    ["python", "pypy"].contains(&name.trim_end_matches(|it: char| it == '.' || it.is_ascii_digit()))
}

fn existing(python: &str) -> Result<&str> {
    match system::installed(python).next() {
        Some(_) => Ok(python),
        None => fail(format!("Cannot find requested python ({python}).")),
    }
}

/// Fails at the first of the options that is given.
fn rule_out(program: &str, options: &[(&str, bool)]) -> Result<()> {
    options.iter().find(|(_, is_given)| *is_given).map_or(Ok(()), |(name, _)| {
        let option = name.replace('_', "-");
        fail(format!("The `{name}`(`--{option}`) option is not supported by '{program}'"))
    })
}

impl Creation {
    /// The argument, or else the pillar's or the minion's setting, or else whatever is installed.
    fn maker(&self, context: &Context) -> Result<String> {
        let pillar = context.pillar()?;
        let settings = [pillar.get("venv_bin"), context.config.raw.get("venv_bin")];
        let setting = settings.into_iter().flatten().find(|it| it.is_truthy()).map(python::str);
        let found =
            || system::installed("virtualenv").next().map(|it| it.to_string_lossy().into_owned());
        let named = given(&self.venv_bin).map(str::to_owned);
        Ok(named.or(setting).or_else(found).unwrap_or_else(|| "venv".to_owned()))
    }

    /// The command line, once the arguments have been found to suit the program.
    pub(crate) fn words(&self, context: &Context, path: &str) -> Result<Vec<String>> {
        if self.distribute {
            warn_unused("distribute");
        }
        let maker = self.maker(context)?;
        let is_venv = maker.rsplit('/').next().is_some_and(|name| name.contains("venv"));
        let mut words = if is_venv || is_interpreter(&maker) {
            self.for_venv(&maker)?
        } else {
            self.for_virtualenv(maker)?
        };
        words.extend(self.clear.then(|| "--clear".to_owned()));
        words.extend(self.system_site_packages.then(|| "--system-site-packages".to_owned()));
        words.push(operand("path", path)?.to_owned());
        Ok(words)
    }

    fn for_venv(&self, maker: &str) -> Result<Vec<String>> {
        let mut words = match (given(&self.python), is_interpreter(maker)) {
            (python, _) if maker == "venv" => {
                vec![existing(python.unwrap_or("python3"))?, "-m", "venv"]
            }
            (None, true) => vec![existing(maker)?, "-m", "venv"],
            (Some(_), true) => {
                return fail(
                    "Pass the target interpreter either as `venv_bin` or as `python`, not both.",
                );
            }
            (python, false) => {
                rule_out(maker, &[("python", python.is_some())]).map(|()| vec![maker])?
            }
        };
        let has_folders = self.extra_search_dir.0.iter().any(|folder| !folder.is_empty());
        rule_out(
            maker,
            &[("extra_search_dir", has_folders), ("never_download", self.never_download.is_some())],
        )?;
        words.extend((self.upgrade == Some(true)).then_some("--upgrade"));
        words.extend((self.symlinks == Some(true)).then_some("--symlinks"));
        words.extend(given(&self.prompt).into_iter().flat_map(|prompt| ["--prompt", prompt]));
        Ok(words.into_iter().map(str::to_owned).collect())
    }

    fn for_virtualenv(&self, maker: String) -> Result<Vec<String>> {
        rule_out(
            &maker,
            &[("upgrade", self.upgrade.is_some()), ("symlinks", self.symlinks.is_some())],
        )?;
        let mut words = vec![maker];
        if let Some(python) = given(&self.python) {
            words.push(format!("--python={}", existing(python)?));
        }
        let folders = self.extra_search_dir.0.iter().filter(|folder| !folder.is_empty());
        words.extend(folders.map(|folder| format!("--extra-search-dir={folder}")));
        let download = |never| if never { "--never-download" } else { "--download" }.to_owned();
        words.extend(self.never_download.map(download));
        // The quotes become part of the prompt, as they do in Salt.
        words.extend(given(&self.prompt).map(|prompt| format!("--prompt='{prompt}'")));
        Ok(words)
    }

    /// `options` are those of `cmd.run_all`. What a failure leaves of a new folder is removed.
    pub(crate) fn run(&self, context: &Context, path: &str, options: Map) -> Result<Finished> {
        let run = |words: &[String]| {
            let program = Program::new(context, &words[0]).args(&words[1..]);
            program.options(options.clone()).option("runas", self.user.clone()).run()
        };
        let folder = Path::new(path);
        let is_new = folder.is_absolute() && folder.symlink_metadata().is_err();
        let finished = run(&self.words(context, path)?)?;
        if !finished.succeeded() && is_new && tree::vet(folder)?.is_some() {
            tree::remove_path(folder)?;
        } else if finished.succeeded() && self.pip && !folder.join("bin/pip").exists() {
            return run(&[interpreter(path), "-m".to_owned(), "ensurepip".to_owned()]);
        }
        Ok(finished)
    }
}

pub(crate) fn interpreter(venv: &str) -> String {
    Path::new(venv).join("bin/python").to_string_lossy().into_owned()
}

/// Makes a virtual environment, and returns what `cmd.run_all` would.
///
/// `venv_bin` is the program that makes it: `virtualenv`, an interpreter, or the word `venv` for
/// the module of `python`. The default is the setting `venv_bin`, or else `virtualenv` if it is
/// installed. `pip=True` adds pip to an environment that was made without it.
#[function]
fn create(
    context: &Context,
    path: String,
    creation: Creation,
    mut kwargs: Kwargs,
) -> Result<Value> {
    // It would only say where to find scripts that are not used.
    kwargs.0.remove("saltenv");
    Ok(creation.run(context, &path, kwargs.0)?.into())
}

/// What the environment's interpreter prints for `code`, which finds `words` in `sys.argv`.
fn evaluate(context: &Context, venv: &str, code: &str, words: &[&str]) -> Result<String> {
    let python = interpreter(venv);
    if !Path::new(&python).exists() {
        return fail(format!(
            "Path '{venv}' does not appear to be a virtualenv: '{python}' not found."
        ));
    }
    let finished = Program::new(context, &python).args(["-c", code]).args(words).run()?;
    if !finished.succeeded() {
        return Err(Error::Execution(format!("{}\n{}", finished.stdout, finished.stderr)));
    }
    Ok(finished.stdout)
}

/// Returns the folder in which an environment has its packages.
#[function]
fn get_site_packages(context: &Context, venv: String) -> Result<String> {
    evaluate(context, &venv, "import sysconfig; print(sysconfig.get_path('purelib'))", &[])
}

/// Returns the folder in which an environment has one distribution.
#[function]
fn get_distribution_path(context: &Context, venv: String, distribution: String) -> Result<String> {
    let code =
        "import sys, importlib.metadata as m; print(m.distribution(sys.argv[1]).locate_file(''))";
    evaluate(context, &venv, code, &[&distribution])
}

/// Returns the path of a file that comes with one of an environment's packages.
#[function]
fn get_resource_path(
    context: &Context,
    venv: String,
    package: String,
    resource: String,
) -> Result<String> {
    let code = "import sys, importlib.resources as r; print(r.files(sys.argv[1]) / sys.argv[2])";
    evaluate(context, &venv, code, &[&package, &resource])
}

/// Returns the content of such a file, as Python prints bytes.
#[function]
fn get_resource_content(
    context: &Context,
    venv: String,
    package: String,
    resource: String,
) -> Result<String> {
    let code = "import sys, importlib.resources as r; \
        print((r.files(sys.argv[1]) / sys.argv[2]).read_bytes())";
    evaluate(context, &venv, code, &[&package, &resource])
}
