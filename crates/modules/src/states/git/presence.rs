//! The states that only want a repository to exist.

use std::path::Path;

use saltire_value::{Value, map};

use super::target::{Target, check_expendable, entries, name_in};
use super::{Journal, after};
use crate::error::fail;
use crate::execution::git::{AsUser, Git, Layout, StateLogin};
use crate::files::tree;
use crate::function::Named;
use crate::states::{Report, State};
use crate::{Result, function};

/// Makes sure that `target` is a clone, and on `branch` if that is given. It is never updated.
#[function]
fn cloned(
    state: &State,
    name: String,
    target: String,
    branch: Option<Value>,
    login: Named<StateLogin>,
) -> Result<Report> {
    if !target.starts_with('/') {
        return fail("'target' path must be absolute");
    }
    let branch = branch.map(|branch| name_in("branch", &branch)).transpose()?;
    let target = Target::new(state, &name, &target, login)?;
    let Target { git, url, path, .. } = &target;
    if !Path::new(path).exists() || entries(Path::new(path))?.is_empty() {
        let with = branch.as_ref().map(|it| format!(" with branch '{it}'")).unwrap_or_default();
        let report = if state.test {
            Report::pending(format!("{url} would be cloned to {path}{with}"))
        } else {
            target
                .clone_with(&branch.iter().flat_map(|it| ["--branch", it]).collect::<Vec<_>>())?;
            Report::success(format!("{url} cloned to {path}{with}"))
        };
        return Ok(report.with_changes(map! { "new" => target.arrow() }));
    }
    git.run(&["rev-parse", "--git-dir"])?;
    let exists = format!("Repository already exists at {path}");
    let Some(branch) = branch else { return Ok(Report::success(exists)) };
    let old = git.current_branch()?;
    let report = if old.as_ref() == Some(&branch) {
        return Ok(Report::success(format!("{exists} and is checked out to branch '{branch}'")));
    } else if state.test {
        Report::pending(format!("Branch would be changed to '{branch}'"))
    } else {
        let start = format!("origin/{branch}");
        let is_held = git.commit(&branch)?.is_some();
        let words = if is_held { vec![&*branch] } else { vec!["-b", &branch, &start] };
        let failed = format!("Failed to change branch to '{branch}': ");
        target.check_out(false, &words).map_err(after(&failed))?;
        Report::success(format!("Branch changed to '{branch}'"))
    };
    Ok(report.with_changes(map! { "branch" => map! { "old" => old, "new" => branch } }))
}

/// Makes sure that the folder `name` is a repository, which is bare unless `bare: False`. `force`
/// deletes a folder that is something else.
#[function]
fn present(
    state: &State,
    name: String,
    #[default(false)] force: bool,
    #[default(true)] bare: bool,
    layout: Layout,
    caller: Named<AsUser>,
) -> Result<Report> {
    let (git, folder) =
        (Git::new(state, caller)?.for_state(state.chunk.saltenv())?, Path::new(&name));
    if !folder.is_absolute() {
        return fail(format!("Target '{name}' is not an absolute path"));
    } else if folder.join(if bare { "HEAD" } else { ".git" }).exists() {
        return Ok(Report::success(""));
    }
    let kind = if bare { "bare repository" } else { "repository" };
    Journal::keep(|journal| {
        let mut foreseen = format!("New {kind} would be created");
        if folder.is_dir() && force {
            check_expendable(folder)?;
            foreseen = format!(
                "Target directory {name} exists. Since force=True, the contents of {name} would be \
                 deleted, and a {kind} would be initialized in its place."
            );
            journal.changes.insert("forced init", true);
            if !state.test {
                tree::remove_path(folder)?;
            }
        } else if folder.is_dir() && !entries(folder)?.is_empty() {
            return fail(format!(
                "Target '{name}' exists, is non-empty, and is not a git repository. Set the \
                 'force' option to True to remove this directory's contents and proceed with \
                 initializing a repository"
            ));
        }
        if !state.test {
            git.init(&name, bare, &layout)?;
        }
        journal.changes.insert("new", &name);
        journal.note(format!("Initialized {kind} in {name}"));
        journal
            .notes
            .extend(layout.template.iter().map(|it| format!("Template directory set to {it}")));
        journal
            .notes
            .extend(layout.separate_git_dir.iter().map(|it| format!("Gitdir set to {it}")));
        Ok(if state.test { Report::pending(foreseen) } else { Report::success(journal.story()) })
    })
}
