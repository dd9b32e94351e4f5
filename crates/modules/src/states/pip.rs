//! Python's packages.

use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::accounts::find_user;
use crate::error::{fail, warn_unused};
use crate::execution::cmd::Finished;
use crate::execution::git::redact;
use crate::execution::pip::{
    Order, Packages, Pip, Requirement, Upgrade, Version, WITHDRAWN, normalize,
};
use crate::function::{Function, Kwargs, Named, Signature};
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![installed, removed, uptodate]
}

struct Installed;

impl Signature for Installed {
    const NAMES: &str = "pip_bin requirements bin_env use_wheel no_use_wheel log proxy timeout \
        repo editable find_links index_url extra_index_url no_index mirrors build target download \
        download_cache source upgrade force_reinstall ignore_installed exists_action no_deps \
        no_install no_download install_options global_options user cwd pre_releases cert \
        allow_all_external allow_external allow_unverified process_dependency_links env_vars \
        use_vt trusted_host no_cache_dir cache_dir no_binary extra_args";
}

/// Makes sure that the requirement `name` is met, or each of `pkgs`, or all that the files
/// `requirements` list. With `upgrade`, only the latest version that meets it will do. The other
/// arguments are those of the function `pip.install`.
///
///     site packages:
///       pip.installed:
///         - bin_env: /opt/site
///         - pkgs: ['django >= 4.2, < 5', gunicorn]
#[function(refuses = "use_vt", refuses = WITHDRAWN)]
fn installed(
    state: &State,
    name: String,
    pkgs: Option<Value>,
    given: Named<Installed>,
) -> Result<Report> {
    let wishes = match pkgs.filter(Value::is_truthy) {
        None => None,
        Some(Value::List(pkgs)) => Some(pkgs.iter().map(wish).collect::<Vec<_>>()),
        Some(_) => return fail("pkgs argument must be formatted as a list"),
    };
    let title = wishes.as_ref().map_or_else(|| name.clone(), |wishes| wishes.join(";"));
    Ok(Report::settle(install(state, &name, wishes, given.keywords))?.with("name", title))
}

/// An item of `pkgs`, which YAML may have split at a colon: `django: '>= 4'`.
fn wish(item: &Value) -> String {
    match item.as_map().and_then(|entry| entry.first()) {
        Some((name, versions)) => format!("{} {}", python::str(name), python::str(versions)),
        None => python::str(item),
    }
}

fn install(
    state: &State,
    name: &str,
    wishes: Option<Vec<String>>,
    mut given: Kwargs,
) -> Result<Report> {
    if given.flag("repo", false) {
        warn_unused("repo");
    }
    let pip_bin = given.0.remove("pip_bin");
    if !given.0.get("bin_env").is_some_and(Value::is_truthy) {
        given.0.insert("bin_env", pip_bin);
    }
    let written =
        |key| given.0.get(key).filter(|it| it.is_truthy()).map(|it| redact(&python::str(it)));
    let (requirements, editable) = (written("requirements"), written("editable"));
    given.0.insert("saltenv", state.chunk.saltenv());
    let order = Order::for_installation(&state.config, &mut given)?;
    let pip =
        Pip::new(state, given).map_err(Error::during(format!("Error installing '{name}'")))?;
    if let Some(user) = &pip.user
        && find_user(user)?.is_none()
    {
        return fail(format!("User {user} does not exist"));
    }
    let run = Installation { state, name, pip, order };
    if requirements.is_none() && editable.is_none() {
        return run.of_packages(&wishes.unwrap_or_else(|| vec![name.to_owned()]));
    } else if wishes.is_some() {
        warn_unused("pkgs");
    }
    run.of_files(requirements.as_deref(), editable.as_deref())
}

struct Installation<'a> {
    state: &'a State,
    name: &'a str,
    pip: Pip<'a>,
    order: Order,
}

/// The packages that pip says it has put in, as `name-version`.
fn newly_installed(finished: &Finished) -> impl Iterator<Item = &str> {
    let lines = finished.stdout.lines().filter_map(|it| it.strip_prefix("Successfully installed "));
    lines.flat_map(str::split_whitespace)
}

fn failure(start: &str, finished: &Finished) -> Result<Report> {
    fail(redact(&format!("{start} Error: {} {}", finished.stdout, finished.stderr)))
}

impl Installation<'_> {
    fn packages(&self) -> Result<Packages> {
        let packages = self.pip.packages(self.order.values("--target").last());
        packages.map_err(Error::during(format!("Error installing '{}'", self.name)))
    }

    /// Only pip can tell whether there is anything to do, so a dry run expects that there is.
    fn of_files(&self, requirements: Option<&str>, editable: Option<&str>) -> Result<Report> {
        let sentences =
            |parts: [Option<String>; 2]| parts.into_iter().flatten().collect::<Vec<_>>().join(" ");
        if self.state.test {
            let mode = "editable mode (i.e. setuptools \"develop mode\")";
            return Ok(Report::pending(sentences([
                requirements.map(|it| format!("Requirements file '{it}' will be processed.")),
                editable.map(|it| format!("Package will be installed in {mode} from {it}.")),
            ])));
        }
        let old = self.packages()?;
        let failed = sentences([
            requirements.map(|it| format!("Unable to process requirements file \"{it}\"")),
            editable.map(|it| format!("Unable to install from VCS checkout {it}.")),
        ]);
        let finished =
            self.order.install(&self.pip).map_err(Error::during(format!("{failed} Error")))?;
        if !finished.succeeded() {
            return failure(&failed, &finished);
        }
        let has_changed = newly_installed(&finished).next().is_some() || self.packages()? != old;
        let comment = sentences([
            requirements.map(|it| match has_changed {
                true => format!("Successfully processed requirements file {it}."),
                false => "Requirements were already installed.".to_owned(),
            }),
            editable.map(|it| format!("Package successfully installed from VCS checkout {it}.")),
        ]);
        let changes = [
            ("requirements", requirements.is_some() && has_changed),
            ("editable", editable.is_some()),
        ];
        Ok(Report::success(comment)
            .with_changes(changes.into_iter().filter(|(_, it)| *it).collect()))
    }

    /// Why a requirement needs nothing done, if it does not.
    fn reason_to_pass(&self, wish: &Requirement, packages: &Packages) -> Option<String> {
        let Self { pip, order, .. } = self;
        let is_forced = order.has("--ignore-installed") || order.has("--force-reinstall");
        let (name, held) = (wish.name.as_ref()?, wish.met_by(packages).filter(|_| !is_forced)?);
        if order.has("--upgrade") {
            // If this pip cannot list versions, it is left to find out by installing.
            let versions = pip.versions(name, &order.sources).ok()?;
            let takes_any = order.has("--pre") || wish.names_prerelease();
            let will_do = |(it, text): &&(Version, String)| {
                (takes_any || !it.is_prerelease()) && wish.admits(text)
            };
            let Some((best, _)) = versions.iter().rfind(will_do) else {
                return Some(format!(
                    "Python package {name} was already installed and\nthe available upgrade \
                     doesn't fulfills the version requirements"
                ));
            };
            Version::parse(held).filter(|held| held >= best)?;
        }
        Some(format!("Python package {} was already installed", redact(&wish.text)))
    }

    fn of_packages(mut self, wishes: &[String]) -> Result<Report> {
        let wishes =
            wishes.iter().map(|wish| Requirement::parse(wish)).collect::<Result<Vec<_>>>()?;
        let old = self.packages()?;
        let (mut comments, mut lacking) = (Vec::new(), Vec::new());
        for wish in &wishes {
            match self.reason_to_pass(wish, &old) {
                Some(reason) => comments.push(reason),
                None => lacking.push(wish),
            }
        }
        if lacking.is_empty() {
            let more = if self.order.has("--upgrade") { " and up-to-date" } else { "" };
            comments.push(format!("All specified packages are already installed{more}"));
            return Ok(Report::success(comments.join("\n")));
        } else if self.state.test {
            let all: Vec<_> = wishes.iter().map(|wish| redact(&wish.text)).collect();
            return Ok(Report::pending(match &all[..] {
                [one] => format!("Python package {one} is set to be installed"),
                _ => format!("Python package(s) set to be installed:\n{}", all.join("\n")),
            }));
        }
        self.order.pkgs = lacking.iter().map(|wish| wish.text.clone()).collect();
        let finished = self.order.install(&self.pip)?;
        if !finished.succeeded() {
            let names: Vec<_> = self.order.pkgs.iter().map(|it| it.replace(',', ";")).collect();
            comments.push(format!("Failed to install packages: {}.", names.join(", ")));
            return failure(&comments.join("\n"), &finished);
        }
        let (changes, unseen) = outcome(&lacking, &old, &self.packages()?, &finished);
        comments.extend(
            unseen.is_empty().then(|| "All packages were successfully installed".to_owned()),
        );
        comments.extend(unseen.iter().map(|text| {
            format!(
                "There was no error installing package '{text}' although it does not show when \
                 calling 'pip.freeze'."
            )
        }));
        Ok(Report::success(comments.join("\n")).with_changes(changes))
    }
}

/// The changes that an installation made, and the requirements of which it left no trace.
fn outcome(
    lacking: &[&Requirement],
    old: &Packages,
    new: &Packages,
    finished: &Finished,
) -> (Map, Vec<String>) {
    let put_in = newly_installed(finished).filter_map(|it| Some(normalize(it.rsplit_once('-')?.0)));
    let put_in: Vec<_> = put_in.collect();
    let (mut changes, mut unseen) = (Map::new(), Vec::new());
    for wish in lacking {
        let change = match wish.name.as_ref().map(|name| (name, new.get(name))) {
            Some((name, Some(version))) => {
                let is_new = old.get(name) != Some(version) || put_in.contains(name);
                is_new.then(|| format!("{name}=={version}"))
            }
            Some((_, None)) => {
                unseen.push(redact(&wish.text));
                None
            }
            None => {
                (old != new || !put_in.is_empty()).then(|| format!("{}==???", redact(&wish.text)))
            }
        };
        changes.extend(change.map(|change| (change.into(), "Installed".into())));
    }
    (changes, unseen)
}

struct Removed;

impl Signature for Removed {
    const NAMES: &str = "requirements bin_env log proxy timeout user cwd use_vt";
    const TAKES_OTHERS: bool = false;
}

/// Makes sure that a package is not installed. If it is, those in `requirements` go with it.
#[function(refuses = "use_vt")]
fn removed(state: &State, name: String, given: Named<Removed>) -> Result<Report> {
    let mut given = given.keywords.with("saltenv", Some(state.chunk.saltenv()));
    let mut order = Order::for_removal(&state.config, &mut given)?;
    let failed = || Error::during(format!("Error uninstalling '{name}'"));
    let pip = Pip::new(state, given).map_err(failed())?;
    let is_installed = || pip.packages(None).map(|all| all.contains_key(&normalize(&name)));
    if !is_installed().map_err(failed())? {
        return Ok(Report::success("Package is not installed."));
    } else if state.test {
        return Ok(Report::pending(format!("Package {name} is set to be removed")));
    }
    order.pkgs.push(name.clone());
    let finished = order.remove(&pip)?;
    // pip succeeds without removing a package that lies outside the environment.
    if !finished.succeeded() || is_installed()? {
        return failure("Could not remove package.", &finished);
    }
    let report = Report::success("Package was successfully removed.");
    Ok(report.with_changes(map! { &name => "Removed" }))
}

/// Makes sure that every package of an environment is at its latest version.
#[function(refuses = "use_vt")]
fn uptodate(state: &State, _name: Value, given: Named<Upgrade>) -> Result<Report> {
    let pip = Pip::new(state, given.keywords)?;
    let upgrades = pip.upgrades()?;
    if upgrades.is_empty() {
        return Ok(Report::success("System is already up-to-date."));
    } else if state.test {
        return Ok(Report::pending("System update will be performed"));
    }
    let mut outcome = pip.upgrade(&upgrades)?;
    if outcome.get("result").is_some_and(Value::is_truthy) {
        return Ok(Report::success("Upgrade successful.").with_changes(outcome));
    }
    let changes = outcome.remove("changes").and_then(Value::into_map).unwrap_or_default();
    Ok(Report::failure(outcome.get_str("comment").unwrap_or_default()).with_changes(changes))
}
