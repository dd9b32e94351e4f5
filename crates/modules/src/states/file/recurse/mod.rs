//! `file.recurse`.

mod manifest;

use std::path::Path;

use indexmap::IndexMap;
use saltire_value::{Map, Value, map};

pub(super) use self::manifest::Manifest;
use self::manifest::Scope;
use super::arguments::{Owners, REFUSED, absolute, on_path, parent};
use super::clean::Cleaning;
use super::directory::Folder;
use super::link::Link;
use super::managed::{Batch, Options, is_keep};
use crate::error::fail;
use crate::files::{Mode, make_folders, tree};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Given {
    scope: Scope,
    #[default(false)]
    clean: bool,
    owners: Owners,
    dir_mode: Option<Value>,
    file_mode: Option<Value>,
    sym_mode: Option<Value>,
    #[default(false)]
    force_symlinks: bool,
    options: Options,
}

/// Copies a `salt://` folder, managing each file as `file.managed` does, with `file_mode` (or
/// `keep`) and `dir_mode`.
///
/// Of a list of sources the first that exists is used, or with `merge` all of them, the earlier ones
/// winning. `include_pat` and `exclude_pat` (globs, or regular expressions after `E@`) and `maxdepth`
/// choose the files. `clean` removes all else, unless `exclude_pat` matches it or it belongs to a file
/// state that this one requires.
///
///     /etc/nginx/sites:
///       file.recurse:
///         - source: salt://nginx/sites
///         - clean: True
#[function(refuses = REFUSED)]
fn recurse(state: &State, name: String, given: Given, kwargs: Kwargs) -> Result<Report> {
    on_path(&name, |name| copy_tree(state, name, given, kwargs))
}

fn copy_tree(state: &State, name: &str, given: Given, mut kwargs: Kwargs) -> Result<Report> {
    let Given { scope, clean, owners, dir_mode, file_mode, sym_mode, force_symlinks, options } =
        given;
    if kwargs.0.contains_key("mode") {
        return fail(
            "'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.",
        );
    }
    // Folders are always made.
    kwargs.0.remove("makedirs");
    let owners = owners.or_alias(&mut kwargs);
    let leftovers = &options.leftovers(kwargs);
    let keeps_mode = file_mode.as_ref().is_some_and(is_keep);
    let for_files = owners.permissions(state, file_mode.as_ref().filter(|_| !keeps_mode))?;
    let for_folders = for_files.with_mode(Mode::parse(dir_mode.as_ref())?);
    let sym_mode = Mode::parse(sym_mode.as_ref())?;
    for_files.require_accounts(state.test)?;
    let root = absolute(name)?;
    let trees =
        scope.trees(state, state.chunk.saltenv()).map_err(Error::during("Recurse failed"))?;
    if root.exists() && !root.is_dir() {
        return fail(format!("The path {name} exists and is not a directory"));
    }
    let manifest = Manifest::new(name, &scope, &trees)?;
    let cleaning =
        clean.then(|| Cleaning::new(state, root, scope.exclude_pat.as_ref())).transpose()?;
    if tree::vet(root)?.is_none() && !state.test {
        make_folders(root, &for_folders)?;
    }

    let mut tally = Tally { state, report: Report::success(""), comments: IndexMap::new() };
    for folder in &manifest.folders {
        let path = Path::new(folder);
        let obstacle = (clean && path.exists() && !path.is_dir()).then(|| {
            (format!("Replacing {folder} with a directory"), "Replaced file with a directory")
        });
        tally.step(folder, path, obstacle, || {
            Folder::plain(folder, &for_folders).run(state, Map::new())
        })?;
    }
    let batch = Batch { state, permissions: &for_files, keeps_mode, options: &options, leftovers };
    for (file, url) in &manifest.files {
        let path = Path::new(file);
        let obstacle = (clean && options.replace && path.is_dir()).then(|| {
            (
                format!("Replacing directory {file} with a file"),
                "Replaced directory with a new file",
            )
        });
        tally.step(file, path, obstacle, || batch.manage(file, url))?;
    }
    for (link, target) in &manifest.links {
        tally.step(link, parent(link.as_ref()), None, || {
            let permissions = owners.or_minions(state)?.with_mode(sym_mode);
            Link::plain(link, target, permissions, force_symlinks).run(state)
        })?;
    }
    if let Some(mut cleaning) = cleaning {
        manifest.kept().for_each(|path| cleaning.keep(path));
        tally.clean(&cleaning);
    }
    Ok(tally.conclude(name))
}

/// The reports on single paths, as one.
struct Tally<'a> {
    state: &'a State,
    report: Report,
    comments: IndexMap<String, Vec<String>>,
}

impl Tally<'_> {
    /// Manages `name`, unless the way to `reached` is unsafe. If something must be removed first,
    /// `obstacle` says so as a plan and as a deed.
    fn step(
        &mut self,
        name: &str,
        reached: &Path,
        obstacle: Option<(String, &str)>,
        manage: impl FnOnce() -> Result<Report>,
    ) -> Result<()> {
        let outcome = tree::vet(reached).and_then(|_| match obstacle {
            None => manage(),
            Some((plan, _)) if self.state.test => Ok(Report::pending(plan)),
            Some((_, deed)) => {
                tree::remove_path(reached)?;
                self.add(name, Report::success("").with_changes(map! { "diff" => deed }));
                manage()
            }
        });
        Report::settle(outcome).map(|report| self.add(name, report))
    }

    fn add(&mut self, name: &str, Report { result, comment, changes, .. }: Report) {
        if result == Some(false) || self.report.result == Some(true) {
            self.report.result = result;
        }
        if result != Some(true) && !comment.is_empty() {
            self.comments.entry(name.to_owned()).or_default().push(comment);
        }
        if !changes.is_empty() {
            self.report.changes.insert(name, changes);
        }
    }

    fn clean(&mut self, cleaning: &Cleaning) {
        match if self.state.test { cleaning.foresee() } else { cleaning.run() } {
            Err(error) => self.add("removed", Report::failure(error.to_string())),
            Ok(paths) if paths.is_empty() => {}
            Ok(paths) if self.state.test => self.add("removed", Report::pending(paths.join("\n"))),
            Ok(paths) => drop(self.report.changes.insert("removed", paths)),
        }
    }

    fn conclude(self, name: &str) -> Report {
        let Self { mut report, comments, .. } = self;
        let sections =
            comments.iter().map(|(path, lines)| format!("#### {path} ####\n{}", lines.join("\n")));
        report.comment = match sections.collect::<Vec<_>>().join("\n\n").trim() {
            _ if report.changes.is_empty() && report.result == Some(true) => {
                format!("The directory {name} is in the correct state")
            }
            "" => format!("Recursively updated {name}"),
            sections => sections.to_owned(),
        };
        report
    }
}
