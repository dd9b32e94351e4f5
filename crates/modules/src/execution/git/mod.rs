//! git repositories, through the `git` program.

mod changing;
mod config;
mod reading;
mod remotes;
mod repository;
mod run;
mod url;
mod worktrees;

pub(crate) use self::config::{Settings, Values};
pub(crate) use self::repository::{Layout, Refs};
pub(crate) use self::run::{AsUser, Git, StateLogin};
pub(crate) use self::url::redact;
use crate::execution::cmd::operand;
use crate::function::Function;
use crate::{Context, Result, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        changing::add,
        changing::archive,
        changing::branch,
        changing::checkout,
        changing::commit,
        changing::discard_local_changes,
        changing::init,
        changing::merge,
        changing::rebase,
        changing::reset,
        changing::rm,
        changing::stash,
        changing::symbolic_ref,
        changing::tag,
        config::config_get,
        config::config_get_regexp,
        config::config_set,
        config::config_unset,
        reading::current_branch,
        reading::describe,
        reading::diff,
        reading::list_branches,
        reading::list_tags,
        reading::merge_base,
        reading::merge_tree,
        reading::rev_parse,
        reading::revision,
        reading::status,
        reading::version,
        remotes::clone,
        remotes::fetch,
        remotes::ls_remote,
        remotes::pull,
        remotes::push,
        remotes::remote_get,
        remotes::remote_refs,
        remotes::remote_set,
        remotes::remotes,
        remotes::submodule,
        worktrees::is_worktree,
        worktrees::list_worktrees,
        worktrees::worktree_add,
        worktrees::worktree_prune,
        worktrees::worktree_rm,
    ]
}

/// The word for an argument that may be left out.
fn if_given<'a>(argument: &str, value: &'a Option<String>) -> Result<Vec<&'a str>> {
    let given = value.as_deref().filter(|value| !value.is_empty());
    given.map(|value| operand(argument, value)).into_iter().collect()
}

/// A subcommand, with those of the flags that are set.
fn with_flags<'a>(subcommand: &[&'a str], flags: &[(&'a str, bool)]) -> Vec<&'a str> {
    let set = flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag);
    subcommand.iter().chain(set).copied().collect()
}
