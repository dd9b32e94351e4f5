//! The functions that only look at a repository.

use saltire_value::{Map, Value};

use super::run::{Git, Plain, WithOpts};
use super::{if_given, with_flags};
use crate::error::{fail, warn_unused};
use crate::execution::cmd::{Program, operand};
use crate::execution::push_under;
use crate::function::{Items, Named, Parameters};
use crate::{Context, Error, Result, function};

/// Returns the branch that is checked out, or `HEAD` if none is.
#[function]
fn current_branch(context: &Context, cwd: String, given: Named<Plain>) -> Result<String> {
    Git::open(context, &cwd, given)?.run(&["rev-parse", "--abbrev-ref", "HEAD"])
}

/// Names a revision by the nearest annotated tag, or else by its short id.
#[function]
fn describe(
    context: &Context,
    cwd: String,
    #[default("HEAD")] rev: String,
    given: Named<Plain>,
) -> Result<String> {
    Git::open(context, &cwd, given)?.run(&["describe", "--always", operand("rev", &rev)?])
}

#[derive(Parameters)]
struct Compared {
    #[default(false)]
    no_index: bool,
    #[default(false)]
    cached: bool,
    paths: Items,
}

/// Returns the differences between two revisions, or between one and the files; with `cached`,
/// between one and what is staged. With `no_index`, it compares the two `paths`.
#[function]
fn diff(
    context: &Context,
    cwd: String,
    item1: Option<String>,
    item2: Option<String>,
    given: Named<WithOpts>,
    compared: Compared,
) -> Result<String> {
    let Compared { no_index, cached, paths } = compared;
    let git = Git::open(context, &cwd, given)?.merging_output();
    let room = match (no_index, cached) {
        (true, true) => return fail("The 'no_index' and 'cached' options cannot be used together"),
        (true, false) => 0,
        (false, true) => 1,
        (false, false) => 2,
    };
    let mut end = with_flags(&[], &[("--no-index", no_index), ("--cached", cached)]);
    for (index, (name, item)) in [("item1", &item1), ("item2", &item2)].into_iter().enumerate() {
        if index < room {
            end.extend(if_given(name, item)?);
        } else if item.is_some() {
            warn_unused(name);
        }
    }
    if !paths.0.is_empty() {
        end.extend(["--"].into_iter().chain(paths.0.iter().map(String::as_str)));
    }
    let words = git.line(&["diff"], &end);
    if no_index {
        // It exits with 1 if the files differ.
        return Ok(git.with_option("ignore_retcode").attempt(&words)?.stdout);
    }
    git.run(&words)
}

fn short_names(git: &Git, folder: &str) -> Result<Value> {
    Ok(git.run(&["for-each-ref", "--format", "%(refname:short)", folder])?.lines().collect())
}

/// Returns the local branches, or with `remote=True` those of the remotes.
#[function]
fn list_branches(
    context: &Context,
    cwd: String,
    #[default(false)] remote: bool,
    given: Named<Plain>,
) -> Result<Value> {
    let folder = if remote { "refs/remotes/" } else { "refs/heads/" };
    short_names(&Git::open(context, &cwd, given)?, folder)
}

/// Returns the tags.
#[function]
fn list_tags(context: &Context, cwd: String, given: Named<Plain>) -> Result<Value> {
    short_names(&Git::open(context, &cwd, given)?, "refs/tags/")
}

#[derive(Parameters)]
struct Question {
    refs: Items,
    #[default(false)]
    octopus: bool,
    #[default(false)]
    is_ancestor: bool,
    #[default(false)]
    independent: bool,
    fork_point: Option<String>,
}

impl Question {
    fn contradiction(&self, all: bool) -> Option<&'static str> {
        let (forks, count) = (self.fork_point.is_some(), self.refs.0.len());
        let modes = [self.independent, self.is_ancestor, forks].iter().filter(|it| **it).count();
        let complaints = [
            (
                all && modes > 0,
                "The 'all' argument is not compatible with 'independent', 'is_ancestor', or \
                 'fork_point'",
            ),
            (
                modes + usize::from(self.octopus) > 1,
                "Only one of 'octopus', 'independent', 'is_ancestor', and 'fork_point' is \
                 permitted",
            ),
            (
                self.is_ancestor && count != 2,
                "Two refs/commits are required if 'is_ancestor' is True",
            ),
            (
                forks && count > 1,
                "At most one ref/commit can be passed if 'fork_point' is specified",
            ),
        ];
        complaints.into_iter().find_map(|(applies, complaint)| applies.then_some(complaint))
    }
}

/// Returns the best common ancestor of `refs`, or with `all=True` each of them. With
/// `is_ancestor=True`, returns whether the first is an ancestor of the second.
#[function]
fn merge_base(
    context: &Context,
    cwd: String,
    question: Question,
    given: Named<WithOpts>,
    #[default(false)] all: bool,
) -> Result<Value> {
    if let Some(complaint) = question.contradiction(all) {
        return Err(Error::Invocation(complaint.to_owned()));
    }
    let git = Git::open(context, &cwd, given)?;
    let flags = [
        ("--all", all),
        ("--octopus", question.octopus),
        ("--is-ancestor", question.is_ancestor),
        ("--independent", question.independent),
        ("--fork-point", question.fork_point.is_some()),
    ];
    let mut end = [with_flags(&[], &flags), if_given("fork_point", &question.fork_point)?].concat();
    for name in &question.refs.0 {
        end.push(operand("refs", name)?);
    }
    let words = git.line(&["merge-base"], &end);
    if question.is_ancestor {
        return Ok(git.attempt(&words)?.succeeded().into());
    }
    let bases = git.run(&words)?;
    Ok(if all { bases.lines().collect() } else { bases.lines().next().into() })
}

/// Returns what a merge of two refs would do, and does none of it.
#[function]
fn merge_tree(
    context: &Context,
    cwd: String,
    ref1: String,
    ref2: String,
    base: Option<String>,
    given: Named<Plain>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    let (one, other) = (operand("ref1", &ref1)?, operand("ref2", &ref2)?);
    let Some(base) =
        base.map_or_else(|| git.ask(&["merge-base", one, other]), |it| Ok(Some(it)))?
    else {
        return fail(format!("Unable to determine merge base for {one} and {other}"));
    };
    git.run(&["merge-tree", operand("base", &base)?, one, other])
}

/// Runs `git rev-parse` with `opts`, on `rev` if that is given.
#[function]
fn rev_parse(
    context: &Context,
    cwd: String,
    rev: Option<String>,
    given: Named<WithOpts>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.run(&git.line(&["rev-parse"], &if_given("rev", &rev)?))
}

/// Returns the id of a revision.
#[function]
fn revision(
    context: &Context,
    cwd: String,
    #[default("HEAD")] rev: String,
    #[default(false)] short: bool,
    given: Named<Plain>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.run(&git.line(&with_flags(&["rev-parse"], &[("--short", short)]), &[operand("rev", &rev)?]))
}

/// Returns the files that are `modified`, `new`, `deleted` and `untracked`. Others are listed under
/// git's letters for them.
#[function]
fn status(context: &Context, cwd: String, given: Named<Plain>) -> Result<Map> {
    let output = Git::open(context, &cwd, given)?.run(&["status", "-z", "--porcelain"])?;
    let (mut files, mut entries) = (Map::new(), output.split_terminator('\0'));
    while let Some((letters, name)) = entries.next().and_then(|entry| entry.split_at_checked(3)) {
        let kind = match letters.trim() {
            "M" => "modified",
            "A" => "new",
            "D" => "deleted",
            "??" => "untracked",
            other => other,
        };
        push_under(&mut files, kind, name);
        if letters.contains(['R', 'C']) {
            // The name that the file had.
            entries.next();
        }
    }
    Ok(files)
}

/// Returns git's version, or with `versioninfo=True` the list of its parts.
#[function]
fn version(context: &Context, #[default(false)] versioninfo: bool) -> Result<Value> {
    let output = Program::new(context, "git").args(["--version"]).run()?.stdout;
    let version = output.split_whitespace().nth(2).unwrap_or("unknown");
    let part = |part: &str| part.parse::<i64>().map_or_else(|_| Value::from(part), Value::from);
    Ok(if versioninfo { version.split('.').map(part).collect() } else { version.into() })
}
