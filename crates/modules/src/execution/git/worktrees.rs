//! Further checkouts of one repository.

use std::fs;
use std::path::{Path, PathBuf};

use saltire_value::{Map, Value, map};

use super::run::{AsUser, Git, WithOpts};
use super::{if_given, with_flags};
use crate::error::fail;
use crate::execution::cmd::operand;
use crate::files::tree;
use crate::function::{Named, Parameters};
use crate::{Context, Error, Result, function};

/// The top of the linked worktree that `cwd` is in, if it is in one.
fn top(git: &Git, cwd: &str) -> Result<Option<PathBuf>> {
    if !git.path(cwd).is_dir() {
        return Ok(None);
    }
    let top = git.at(cwd).ask(&["rev-parse", "--show-toplevel"])?.map(PathBuf::from);
    let link = |top: &PathBuf| fs::read_to_string(top.join(".git"));
    Ok(top.filter(|top| link(top).is_ok_and(|link| link.starts_with("gitdir: /"))))
}

/// Whether `cwd` is in a worktree that `git worktree add` made.
#[function]
fn is_worktree(context: &Context, cwd: String, given: Named<AsUser>) -> Result<bool> {
    Ok(top(&Git::new(context, given)?, &cwd)?.is_some())
}

/// Returns a repository's worktrees by path. `stale=True` gives those whose folders are gone, and
/// `all=True` both kinds.
#[function]
fn list_worktrees(
    context: &Context,
    cwd: String,
    #[default(false)] stale: bool,
    given: Named<AsUser>,
    #[default(false)] all: bool,
) -> Result<Map> {
    if all && stale {
        return fail("'all' and 'stale' cannot both be set to True");
    }
    let git = Git::open(context, &cwd, given)?;
    let mut worktrees = Map::new();
    for entry in git.run(&["worktree", "list", "--porcelain"])?.split("\n\n") {
        let field = |label| entry.lines().find_map(|line| line.strip_prefix(label));
        let Some((path, head)) = field("worktree ").zip(field("HEAD ")) else { continue };
        let (is_stale, branch) = (!Path::new(path).is_dir(), field("branch refs/heads/"));
        if is_stale != stale && !all {
            continue;
        }
        let mut facts = map! {
            "stale" => is_stale, "HEAD" => head, "detached" => branch.is_none(), "branch" => branch
        };
        if branch.is_none() {
            let tags: Value = git.run(&["tag", "--points-at", head])?.lines().collect();
            facts.extend(tags.is_truthy().then(|| ("tags".into(), tags)));
        }
        worktrees.insert(path, facts);
    }
    Ok(worktrees)
}

#[derive(Parameters)]
struct Start {
    r#ref: Option<String>,
    #[default(false)]
    reset_branch: bool,
    #[default(false)]
    force: bool,
    #[default(false)]
    detach: bool,
}

/// Adds a worktree at `ref`, on a new `branch` that is named for its folder by default.
#[function]
fn worktree_add(
    context: &Context,
    cwd: String,
    worktree_path: String,
    start: Start,
    given: Named<WithOpts>,
    branch: Option<String>,
) -> Result<String> {
    if branch.is_some() && start.detach {
        return Err(Error::Invocation("Only one of 'branch' and 'detach' is allowed".to_owned()));
    }
    let git = Git::open(context, &cwd, given)?.merging_output();
    let flags = [("--detach", start.detach), ("--force", start.force)];
    let mut words = with_flags(&["worktree", "add"], &flags);
    if !start.detach {
        let branch = branch.as_deref().or(worktree_path.rsplit('/').next()).unwrap_or_default();
        words.extend([if start.reset_branch { "-B" } else { "-b" }, operand("branch", branch)?]);
    }
    let end = [vec![operand("worktree_path", &worktree_path)?], if_given("ref", &start.r#ref)?];
    git.run(&git.line(&words, &end.concat()))
}

/// Forgets the worktrees whose folders are gone, and says which.
#[function]
fn worktree_prune(
    context: &Context,
    cwd: String,
    #[default(false)] dry_run: bool,
    #[default(true)] verbose: bool,
    expire: Option<String>,
    given: Named<WithOpts>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?.merging_output();
    let flags = [("--dry-run", dry_run), ("--verbose", verbose)];
    let mut start = with_flags(&["worktree", "prune"], &flags);
    start.extend(expire.iter().flat_map(|expire| ["--expire", expire]));
    git.run(&git.line(&start, &[]))
}

/// Removes a worktree's folder, with all that is in it.
#[function]
fn worktree_rm(context: &Context, cwd: String, given: Named<AsUser>) -> Result<bool> {
    let git = Git::new(context, given)?;
    let path = git.path(&cwd);
    if tree::vet(&path)?.is_none() {
        return fail(format!("{} does not exist", path.display()));
    } else if top(&git, &cwd)?.is_none() {
        return fail(format!("{} is not a git worktree", path.display()));
    }
    tree::remove_path(&path).map(|()| true)
}
