//! Python's virtual environments.

use std::path::Path;

use saltire_value::{Map, Value, map};

use super::{Report, State};
use crate::error::fail;
use crate::execution::cmd::Program;
use crate::execution::git::redact;
use crate::execution::pip::{Order, Pip, Requirement, WITHDRAWN, gather};
use crate::execution::virtualenv::{Creation, interpreter};
use crate::function::{Function, Kwargs, Named, Signature};
use crate::{Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![managed]
}

/// The arguments for pip. Those that start with `pip_` are its own without that.
struct Contents;

impl Signature for Contents {
    const NAMES: &str = "requirements use_wheel cwd index_url extra_index_url pre_releases no_deps \
        pip_download pip_download_cache pip_exists_action pip_ignore_installed proxy use_vt \
        env_vars no_use_wheel pip_upgrade pip_pkgs pip_no_cache_dir pip_cache_dir \
        process_dependency_links no_binary";
}

/// Makes sure that `name` is a virtual environment, with `pip_pkgs` and all that the files
/// `requirements` list. `clear` makes it anew at each run. The other arguments are those of the
/// functions `virtualenv.create` and `pip.install`.
///
///     /opt/site:
///       virtualenv.managed:
///         - user: deploy
///         - requirements: salt://site/requirements.txt
#[function(alias = "manage", refuses = "use_vt pip_download", refuses = WITHDRAWN)]
fn managed(
    state: &State,
    name: String,
    creation: Creation,
    contents: Named<Contents>,
) -> Result<Report> {
    let mut given = contents.keywords;
    for own in Contents::NAMES.split_whitespace() {
        if let Some(usual) = own.strip_prefix("pip_")
            && let Some(value) = given.0.remove(own).filter(Value::is_truthy)
        {
            given.0.insert(usual, value);
        }
    }
    given.0.insert("saltenv", state.chunk.saltenv());
    let order = Order::for_installation(&state.config, &mut given)?;
    for url in order.requirements.iter().filter(|url| url.starts_with("salt://")) {
        if state.client().cache(url)?.is_none() {
            return fail(format!("pip requirements file '{url}' not found"));
        }
    }
    let venv = Environment { state, name: &name, creation, order, options: given.0 };
    let mut report = venv.make()?;
    if report.result != Some(true) || venv.order.is_empty() {
        return Ok(report);
    } else if state.test {
        return venv.foresee(report);
    }
    if let Err(cause) = venv.fill(&mut report.changes) {
        report.result = Some(false);
        report.comment += &format!("\n{cause}");
    }
    Ok(report)
}

struct Environment<'a> {
    state: &'a State,
    name: &'a str,
    creation: Creation,
    order: Order,
    /// `env_vars`, and the options of `cmd.run_all`.
    options: Map,
}

impl Environment<'_> {
    fn pip(&self) -> Result<Pip<'_>> {
        let given = Kwargs(self.options.clone()).with("bin_env", Some(self.name));
        Pip::new(self.state, given.with("user", self.creation.user.clone()))
    }

    /// What `python -V` says on its standard error, which since Python 3.4 is nothing.
    fn version(&self) -> Result<String> {
        let python = Program::new(self.state, &interpreter(self.name)).args(["-V"]);
        Ok(python.option("runas", self.creation.user.clone()).run()?.stderr)
    }

    fn make(&self) -> Result<Report> {
        let Self { state, name, creation, .. } = self;
        let (exists, mut changes) = (Path::new(&interpreter(name)).exists(), Map::new());
        if exists && !creation.clear {
            let already = format!("Virtualenv {name} is already created");
            return Ok(Report::success(if state.test { &already } else { "virtualenv exists" }));
        } else if exists {
            changes =
                map! { "cleared_packages" => self.pip()?.freeze()?, "old" => self.version()? };
        }
        if state.test {
            let fate = if exists { "cleared" } else { "created" };
            let report = Report::pending(format!("Virtualenv {name} is set to be {fate}"));
            return Ok(report.with_changes(changes));
        }
        let mut options = self.options.clone();
        // These two are pip's alone, and its folder may be within the environment.
        options.retain(|key, _| !matches!(key.as_str(), Some("env_vars" | "cwd")));
        let finished = creation.run(state, name, options)?;
        if !finished.succeeded() {
            return Ok(Report::failure(finished.stdout + &finished.stderr).with_changes(changes));
        }
        changes.insert("new", self.version()?);
        let comment =
            if creation.clear { "Cleared existing virtualenv" } else { "Created new virtualenv" };
        Ok(Report::success(comment).with_changes(changes))
    }

    /// Names the requirements that are plainly not met. Of the others only pip could tell.
    fn foresee(&self, otherwise: Report) -> Result<Report> {
        let mut wishes = self.order.pkgs.clone();
        let files = self.order.requirements.iter();
        for url in files.filter(|url| url.starts_with("salt://") || url.starts_with('/')) {
            let listings = gather(&self.state.client(), url)?;
            wishes.extend(listings.iter().filter(|it| it.is_wanted).flat_map(|it| it.lines()));
        }
        let packages = self.pip()?.packages(None)?;
        // Options such as `--hash` may follow a requirement.
        let parse = |line: &String| Requirement::parse(line.split(" --").next()?).ok();
        let unmet = wishes.iter().filter_map(parse).filter(|wish| {
            wish.name.is_some() && !wish.has_marker && wish.met_by(&packages).is_none()
        });
        let unmet: Vec<_> = unmet.map(|wish| redact(&wish.text)).collect();
        Ok(match &unmet[..] {
            [] => otherwise,
            _ => Report::pending(format!(
                "Virtualenv {} is set to get: {}",
                self.name,
                unmet.join(", ")
            )),
        })
    }

    fn fill(&self, changes: &mut Map) -> Result<()> {
        let pip = self.pip()?;
        let (old, finished, new) = (pip.freeze()?, self.order.install(&pip)?, pip.freeze()?);
        let only_in = |these: &[String], those: &[String]| {
            let lines: Value = these.iter().filter(|line| !those.contains(line)).collect();
            if lines.is_truthy() { lines } else { "".into() }
        };
        if old != new {
            changes.insert(
                "packages",
                map! { "new" => only_in(&new, &old), "old" => only_in(&old, &new) },
            );
        }
        if !finished.succeeded() {
            return fail(redact(&format!("{}\n{}", finished.stdout, finished.stderr)));
        }
        Ok(())
    }
}
